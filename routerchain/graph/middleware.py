"""Middleware that makes an agent answer each turn as the right expert."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Annotated, Any, NotRequired, TypeAlias

from langchain.agents.middleware import (
    AgentMiddleware,
    AgentState,
    ExtendedModelResponse,
    ModelRequest,
    ModelResponse,
)
from langchain.agents.middleware.types import OmitFromInput
from langchain_core.embeddings import Embeddings
from langchain_core.language_models import LanguageModelLike
from langchain_core.messages import AIMessage, SystemMessage
from langchain_core.runnables import ensure_config
from langgraph.types import Command

from routerchain.answering.expert import ExpertAnswerer, Prompt, answerers_for
from routerchain.catalog import Catalog, CatalogSource
from routerchain.catalog.expert import DEFAULT_PROMPT
from routerchain.catalog.template import variables_of
from routerchain.chains.routers.base import router_of
from routerchain.core.router import Router
from routerchain.core.steps import Call, Steps, adrive, drive
from routerchain.graph.conversation import Conversation
from routerchain.graph.routing import decide
from routerchain.models.messages import reworded
from routerchain.models.run import Run
from routerchain.models.settings import with_settings
from routerchain.routing.building import Learn, RouterKind, build_router

Request: TypeAlias = ModelRequest[Any]
Response: TypeAlias = ModelResponse[Any]


class ExpertState(AgentState[Any]):
    decision: NotRequired[Annotated[dict[str, Any], OmitFromInput]]
    """The latest turn's `Decision`, as a dict."""
    variables: NotRequired[dict[str, Any]]
    """Values for the prompts' own variables, such as {today}."""
    sources: NotRequired[Annotated[list[str], OmitFromInput]]
    """The files that the latest answer drew on, if its expert has documents."""


class ExpertMiddleware(AgentMiddleware[ExpertState, Any]):
    """Makes a LangChain agent answer each of the user's messages as the right expert.

    Args:
        catalog: A `Catalog`, its path, or the name of a bundled one.
        llm: The router's model. The agent answers with its own, unless the expert names one.
        router: "cascade", "embedding", "llm", or any router.
        embeddings: An encoder's name, such as "multilingual", or a LangChain `Embeddings`.
        learn: Whether a cascade learns, in memory; or a database's path or URL, to keep that.

    Example:
        ```python
        from langchain.agents import create_agent

        from routerchain import ExpertMiddleware, load_model

        agent = create_agent(load_model("openai:gpt-5.5"), middleware=[ExpertMiddleware("support")])
        print(agent.invoke({"messages": ["Where is my parcel?"]})["decision"]["destination"])
        ```
    """

    state_schema = ExpertState

    def __init__(
        self,
        catalog: CatalogSource,
        llm: LanguageModelLike | str | None = None,
        *,
        router: RouterKind | Router = "cascade",
        embeddings: Embeddings | str | None = None,
        learn: Learn = True,
    ) -> None:
        self.catalog = Catalog.load(catalog)
        chooser = router if isinstance(router, str) else router_of(router)
        self.router = build_router(chooser, self.catalog, llm, embeddings, learn=learn)
        self._experts, self._default = answerers_for(self.catalog, None, embeddings)

    def wrap_model_call(
        self, request: Request, handler: Callable[[Request], Response]
    ) -> ExtendedModelResponse[Any]:
        return drive(self._steps(request, handler))

    async def awrap_model_call(
        self, request: Request, handler: Callable[[Request], Awaitable[Response]]
    ) -> ExtendedModelResponse[Any]:
        return await adrive(self._steps(request, handler))

    # Routing here, and not in `before_agent`, comes after other middleware has redacted the text.
    def _steps(
        self, request: Request, handler: Callable[[Request], Any]
    ) -> Steps[ExtendedModelResponse[Any]]:
        run, state = Run(ensure_config()), dict[str, Any](request.state)
        conversation, decision = Conversation.of(request.messages), state.get("decision")
        update: dict[str, Any] = {"sources": []} if state.get("sources") else {}
        if decision is None or not any(message.type == "ai" for message in conversation.later):
            question = conversation.question(decision)
            decided = yield from decide(self.router, question, self.catalog, run)
            decision = update["decision"] = decided.to_dict()
        expert = self._experts.get(decision["destination"], self._default)

        asked = conversation.request(state)
        if (fixed := expert.fixed_response(asked)) is None:
            prompt = yield from expert.prompt(asked)
            request = _as_expert(expert, request, prompt)
            update |= {"sources": prompt.sources} if prompt.sources else {}
        elif request.response_format is None:
            return ExtendedModelResponse(ModelResponse([AIMessage(fixed)]), Command(update=update))
        else:  # the agent can't end until a model has filled in its format
            request = _instructed(request, f"Give this as your answer, word for word:\n{fixed}")

        def attempt(model: Any) -> Steps[Any]:
            ask = partial(handler, request.override(model=model))
            return (yield Call(ask, ask))

        settings = {"temperature": expert.expert.temperature}
        response = yield from with_settings(request.model, settings, attempt)
        return ExtendedModelResponse(response, Command(update=update))


def _as_expert(expert: ExpertAnswerer, request: Request, finished: Prompt) -> Request:
    conversation = Conversation.of(request.messages)
    (role, prompt), (_, question) = finished.messages[0], finished.messages[-1]
    # The built-in default prompt could only contradict one that the agent has.
    if role == "system" and (prompt != DEFAULT_PROMPT or request.system_message is None):
        request = _instructed(request, prompt)
    # The agent's own messages stay, with their tool calls, unless the prompt has the transcript.
    quoted = "history" in variables_of(expert.expert.prompt)
    earlier = conversation.instructions() if quoted else conversation.earlier
    model = request.model if expert.llm is None else expert.llm
    return request.override(
        model=model,
        messages=[*earlier, reworded(conversation.latest, question), *conversation.later],  # type: ignore[list-item]
    )


def _instructed(request: Request, text: str) -> Request:
    """The request with `text` after the agent's own system prompt."""
    system = request.system_message or SystemMessage("")
    content = system.content
    if isinstance(content, str):
        content = f"{content}\n\n{text}" if content else text
    else:
        content = [*content, {"type": "text", "text": text}]
    return request.override(system_message=system.model_copy(update={"content": content}))
