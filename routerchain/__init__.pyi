from .catalog import Catalog as Catalog
from .catalog import CatalogError as CatalogError
from .catalog import Expert as Expert
from .chains.base import Chain as Chain
from .chains.bounded_memory import ConversationBufferWindowMemory as ConversationBufferWindowMemory
from .chains.bounded_memory import (
    ConversationSummaryBufferMemory as ConversationSummaryBufferMemory,
)
from .chains.bounded_memory import ConversationSummaryMemory as ConversationSummaryMemory
from .chains.bounded_memory import ConversationTokenBufferMemory as ConversationTokenBufferMemory
from .chains.llm import ConversationChain as ConversationChain
from .chains.llm import LLMChain as LLMChain
from .chains.memory import BaseChatMemory as BaseChatMemory
from .chains.memory import BaseMemory as BaseMemory
from .chains.memory import ChatMessageHistory as ChatMessageHistory
from .chains.memory import ConversationBufferMemory as ConversationBufferMemory
from .chains.pipeline_prompt import PipelinePromptTemplate as PipelinePromptTemplate
from .chains.retrieval import RetrievalQA as RetrievalQA
from .chains.sequential import SequentialChain as SequentialChain
from .chains.sequential import SimpleSequentialChain as SimpleSequentialChain
from .chains.sequential import TransformChain as TransformChain
from .classifier import Classifier as Classifier
from .core.decision import Decision as Decision
from .core.errors import InputError as InputError
from .core.errors import LimitError as LimitError
from .core.errors import RouterChainError as RouterChainError
from .core.errors import SetupError as SetupError
from .core.history import History as History
from .core.history import Turn as Turn
from .evaluation.checking import check_catalog as check_catalog
from .evaluation.comparing import diff_catalogs as diff_catalogs
from .evaluation.drafting import suggest_examples as suggest_examples
from .evaluation.grouping import suggest_experts as suggest_experts
from .evaluation.results import Evaluation as Evaluation
from .evaluation.running import evaluate as evaluate
from .graph.catalog import catalog_graph as catalog_graph
from .graph.decision_models import DecisionModelRouter as DecisionModelRouter
from .graph.decision_models import RouterDecisionModel as RouterDecisionModel
from .graph.middleware import ExpertMiddleware as ExpertMiddleware
from .graph.routing import RouterNode as RouterNode
from .graph.routing import router_edge as router_edge
from .migrate.old_openai import OpenAI as OpenAI
from .migrate.old_prompts import DEFAULT_TEMPLATE as DEFAULT_TEMPLATE
from .migrate.runner import enable_legacy as enable_legacy
from .models.loading import load_model as load_model
from .routers.base import Route as Route
from .routers.base import RouterChain as RouterChain
from .routers.cascade import CascadeRouterChain as CascadeRouterChain
from .routers.embedding import EmbeddingRouterChain as EmbeddingRouterChain
from .routers.fan_out import FanOutChain as FanOutChain
from .routers.llm import LLMRouterChain as LLMRouterChain
from .routers.multi_prompt import MultiPromptChain as MultiPromptChain
from .routers.multi_retrieval import (
    MULTI_RETRIEVAL_ROUTER_TEMPLATE as MULTI_RETRIEVAL_ROUTER_TEMPLATE,
)
from .routers.multi_retrieval import MultiRetrievalQAChain as MultiRetrievalQAChain
from .routers.multi_route import MultiRouteChain as MultiRouteChain
from .routers.parser import RouterOutputParser as RouterOutputParser
from .routers.prompts import MULTI_PROMPT_ROUTER_TEMPLATE as MULTI_PROMPT_ROUTER_TEMPLATE
from .routers.rules import RuleRouterChain as RuleRouterChain
from .routers.tool_call import OpenAIFunctionsRouter as OpenAIFunctionsRouter
from .routers.tool_call import ToolCallRouter as ToolCallRouter
from .sessions import Sessions as Sessions
from .vectorstore import FAISS as FAISS
from .vectorstore import InMemoryDocstore as InMemoryDocstore

__version__: str
