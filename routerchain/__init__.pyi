from .answering.mcp import mcp_tools as mcp_tools
from .answering.request import Request as Request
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
from .chains.faiss import FAISS as FAISS
from .chains.faiss import InMemoryDocstore as InMemoryDocstore
from .chains.llm import ConversationChain as ConversationChain
from .chains.llm import LLMChain as LLMChain
from .chains.memory import BaseChatMemory as BaseChatMemory
from .chains.memory import BaseMemory as BaseMemory
from .chains.memory import ChatMessageHistory as ChatMessageHistory
from .chains.memory import ConversationBufferMemory as ConversationBufferMemory
from .chains.pipeline_prompt import PipelinePromptTemplate as PipelinePromptTemplate
from .chains.retrieval import RetrievalQA as RetrievalQA
from .chains.routers.base import Route as Route
from .chains.routers.base import RouterChain as RouterChain
from .chains.routers.cascade import CascadeRouterChain as CascadeRouterChain
from .chains.routers.embedding import EmbeddingRouterChain as EmbeddingRouterChain
from .chains.routers.fan_out import FanOutChain as FanOutChain
from .chains.routers.llm import LLMRouterChain as LLMRouterChain
from .chains.routers.multi_prompt import MultiPromptChain as MultiPromptChain
from .chains.routers.multi_retrieval import (
    MULTI_RETRIEVAL_ROUTER_TEMPLATE as MULTI_RETRIEVAL_ROUTER_TEMPLATE,
)
from .chains.routers.multi_retrieval import MultiRetrievalQAChain as MultiRetrievalQAChain
from .chains.routers.multi_route import MultiRouteChain as MultiRouteChain
from .chains.routers.parser import RouterOutputParser as RouterOutputParser
from .chains.routers.prompts import MULTI_PROMPT_ROUTER_TEMPLATE as MULTI_PROMPT_ROUTER_TEMPLATE
from .chains.routers.rules import RuleRouterChain as RuleRouterChain
from .chains.routers.tool_call import OpenAIFunction as OpenAIFunction
from .chains.routers.tool_call import OpenAIFunctionsRouter as OpenAIFunctionsRouter
from .chains.routers.tool_call import ToolCallRouter as ToolCallRouter
from .chains.sequential import SequentialChain as SequentialChain
from .chains.sequential import SimpleSequentialChain as SimpleSequentialChain
from .chains.sequential import TransformChain as TransformChain
from .classifier import Classifier as Classifier
from .core.decision import Decision as Decision
from .core.errors import InputError as InputError
from .core.errors import LimitError as LimitError
from .core.errors import OutputError as OutputError
from .core.errors import RouterChainError as RouterChainError
from .core.errors import SetupError as SetupError
from .core.history import History as History
from .core.history import Turn as Turn
from .core.router import Question as Question
from .core.router import Router as Router
from .evaluation.answers.results import AnswerEvaluation as AnswerEvaluation
from .evaluation.answers.running import evaluate_answers as evaluate_answers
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
from .sessions import Sessions as Sessions

__version__: str
