"""Middleware that makes an agent answer each turn as the right expert."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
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
from langchain_core.messages import AIMessage, BaseMessage, SystemMessage, ToolMessage
from langchain_core.runnables import ensure_config
from langchain_core.tools import BaseTool
from langgraph.types import Command

from routerchain import limits
from routerchain.answering import handoff, output
from routerchain.answering.expert import ExpertAnswerer, Prompt, answerers_for
from routerchain.answering.handoff import OnHandoff, checked_listener
from routerchain.answering.request import Answer
from routerchain.answering.request import Request as Asked
from routerchain.answering.tools import (
    OVER_THE_LIMIT,
    callable_both_ways,
    failed,
    guarded,
    known_to_tools,
    tool_run,
    tool_seconds,
    tools_for,
)
from routerchain.catalog import Catalog, CatalogError, CatalogSource, Expert
from routerchain.catalog.consistency import unknown_tools
from routerchain.catalog.expert import DEFAULT_PROMPT
from routerchain.catalog.template import variables_of
from routerchain.chains.routers.base import router_of
from routerchain.core.router import Question, Router
from routerchain.core.steps import Call, Steps, adrive, drive
from routerchain.graph.conversation import (
    Conversation,
    any_acts,
    cleared,
    unanswered,
    was_handed_off,
)
from routerchain.graph.routing import decide
from routerchain.models.calling import Reply, reply_of
from routerchain.models.finish import check_whole
from routerchain.models.loading import each_part
from routerchain.models.mending import splitting_reasoning
from routerchain.models.messages import reworded
from routerchain.models.run import Run, session_of
from routerchain.models.settings import with_settings
from routerchain.routing.building import Learn, RouterKind, build_router

Request: TypeAlias = ModelRequest[Any]
Response: TypeAlias = ModelResponse[Any]


class _TalkingState(AgentState[Any]):
    decision: NotRequired[Annotated[dict[str, Any], OmitFromInput]]
    """The latest turn's `Decision`, as a dict."""
    variables: NotRequired[dict[str, Any]]
    """Values for the prompts' own variables, such as {today}."""
    sources: NotRequired[Annotated[list[str], OmitFromInput]]
    """The files that the latest answer drew on, if its expert has documents."""


class ExpertState(_TalkingState):
    tool_runs: NotRequired[Annotated[list[dict[str, Any]], OmitFromInput]]
    """The latest turn's calls to its expert's tools, with their results."""
    output: NotRequired[Annotated[dict[str, Any] | None, OmitFromInput]]
    """The latest answer as an object, if its expert has an `output` schema."""
    handoff: NotRequired[dict[str, Any] | None]
    """While this is set, the thread waits for a person. Set it to None to hand the thread back."""


class ExpertMiddleware(AgentMiddleware[ExpertState, Any]):
    """Makes a LangChain agent answer each of the user's messages as the right expert.

    Once any expert names `tools`, each is offered only its own. Until then, all have the agent's.

    Args:
        catalog: A `Catalog`, its path, or the name of a bundled one.
        llm: The router's model. The agent answers with its own, unless the expert names one.
        router: "cascade", "embedding", "llm", or any router.
        embeddings: An encoder's name, such as "multilingual", or a LangChain `Embeddings`.
        learn: Whether a cascade learns, in memory; or a database's path or URL, to keep that.
        tools: The tools that the experts name, if they aren't given to the agent itself.
        on_handoff: A function, or a webhook's URL, that is told of each hand-off.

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
        tools: Sequence[Any] = (),
        on_handoff: OnHandoff | None = None,
    ) -> None:
        self.catalog = Catalog.load(catalog)
        chooser = router if isinstance(router, str) else router_of(router)
        self.router = build_router(chooser, self.catalog, llm, embeddings, learn=learn)
        self._experts, self._default = answerers_for(self.catalog, None, embeddings, None)
        named = tools_for(self.catalog, tools) if tools else {}
        self.tools = [callable_both_ways(each) for each in named.values()]
        self._on_handoff = checked_listener(on_handoff)
        self._names_tools = any(expert.tools for expert in self.catalog.with_default())
        if self._names_tools:
            self.__class__ = type(type(self).__name__, (type(self), _OwnToolsOnly), {})
        if not any_acts(self.catalog):
            self.state_schema = _TalkingState  # type: ignore[assignment]
        self._hands_off = any(expert.handoff for expert in self.catalog.with_default())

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
        if self._hands_off and state.get("handoff"):
            return ExtendedModelResponse(ModelResponse([]), Command(update=cleared(state)))
        conversation, decision = Conversation.of(request.messages), state.get("decision")
        update = cleared(state)
        if decision is None or not any(message.type == "ai" for message in conversation.later):
            is_afresh = self._hands_off and was_handed_off(state, self.catalog)
            question = Question(conversation.text) if is_afresh else conversation.question(decision)
            decided = yield from decide(self.router, question, self.catalog, run)
            decision = update["decision"] = decided.to_dict()
        expert = self._experts.get(decision["destination"], self._default)

        asked = conversation.request(state)
        if request.response_format is not None:  # it takes the place of an expert's `output`
            asked = replace(asked, response_format={"type": "json_object"})
        if self._names_tools:
            runs = _runs_in(conversation.later, request.tools)
            update |= {"tool_runs": runs} if runs else {}
            request = request.override(tools=_own_tools(expert.expert, request.tools))
        try:
            answer, response = yield from _answering(expert, asked, request, handler, update)
        except Exception as error:
            if not expert.expert.handoff:
                raise
            answer, response = Answer(""), ModelResponse([unanswered(error)])
        if answer and expert.expert.handoff:
            begun = handoff.state("started", session_of(run.config), expert.expert.name)
            answer = replace(answer, handoff=begun)
            yield from handoff.tell(self._on_handoff, asked, answer, run.config)
        update |= answer.acts if answer else {}
        return ExtendedModelResponse(response, Command(update=update))


class _OwnToolsOnly(AgentMiddleware[ExpertState, Any]):
    """Mixed in only for a catalog that names tools: these hooks give any agent a node for tools."""

    catalog: Catalog

    def wrap_tool_call(self, request: Any, handler: Callable[[Any], Any]) -> Any:
        return drive(self._tool_steps(request, handler))

    async def awrap_tool_call(self, request: Any, handler: Callable[[Any], Any]) -> Any:
        return await adrive(self._tool_steps(request, handler))

    def _tool_steps(self, request: Any, handler: Callable[[Any], Any]) -> Steps[Any]:
        """A model can call a tool that it wasn't offered, such as one that it saw used earlier."""
        call, state, config = request.tool_call, request.state, request.runtime.config
        name = (state.get("decision") or {}).get("destination") or ""
        if call["name"] not in self.catalog.get(name, self.catalog.default).tools:
            return failed(call, "Not run: you have no tool of that name.")
        conversation = Conversation.of(state["messages"])
        rounds = [each.tool_calls for each in conversation.later if isinstance(each, AIMessage)]
        if len(rounds) > limits.TOOL_ROUNDS or sum(map(len, rounds)) > limits.TOOL_CALLS:
            return failed(call, OVER_THE_LIMIT)
        known = known_to_tools(conversation.request(state), config)
        config["configurable"] = {**config["configurable"], **known}  # this call's own config
        return (yield from guarded(request, handler, tool_seconds()))


def _answering(
    expert: ExpertAnswerer,
    asked: Asked,
    request: Request,
    handler: Callable[[Request], Any],
    update: dict[str, Any],
) -> Steps[tuple[Answer | None, Response]]:
    """One step of the agent's, and the turn's answer if this is the last. Adds to `update`."""
    if (fixed := expert.fixed_response(asked)) is None:
        prompt = yield from expert.prompt(asked)
        request = _as_expert(expert, request, prompt)
        update |= {"sources": prompt.sources} if prompt.sources else {}
    elif request.response_format is not None:
        # The agent can't end until a model has filled in its format.
        request = _instructed(request, f"Give this as your answer, word for word:\n{fixed}")

    if fixed is not None and request.response_format is None:
        response: Response = ModelResponse([AIMessage(fixed)])
    else:
        response = yield from _asking(expert.expert, request, handler)
    said = response.result[0] if response.result else None
    calls = said.tool_calls if isinstance(said, AIMessage) else []
    errors = (run["error"] for run in update.get("tool_runs", ()))
    if said and calls and OVER_THE_LIMIT in errors:
        cut = AIMessage(said.text, response_metadata={"finish_reason": "length"})
        return Answer(said.text), ModelResponse([cut])
    if said and (not calls or response.structured_response is not None):
        return (yield from _checked(expert.expert, request, handler, response))
    return None, response


def _asking(expert: Expert, request: Request, handler: Callable[[Request], Any]) -> Steps[Response]:
    def attempt(model: Any) -> "Steps[Any]":
        ask = partial(handler, request.override(model=each_part(model, splitting_reasoning)))
        return (yield Call(ask, ask))

    settings = {"temperature": expert.temperature}
    response: Response = yield from with_settings(request.model, settings, attempt)
    for said in response.result:
        check_whole(said.response_metadata)
    return replace(response, result=[_without_reasoning(each) for each in response.result])


def _without_reasoning(said: BaseMessage) -> BaseMessage:
    """Tagged reasoning would stay in the agent's messages, and be sent again with each."""
    if not isinstance(said, AIMessage):
        return said
    reply = reply_of(said)
    return said if (reply.text, reply.finish_reason) == (said.text, "stop") else reply.as_message()


def _checked(
    expert: Expert, request: Request, handler: Callable[[Request], Any], response: Response
) -> Steps[tuple[Answer, Response]]:
    """The turn's answer. The agent's own `response_format` takes the place of an `output`."""
    if expert.output is None or request.response_format is not None:
        return Answer(response.result[0].text), response

    def again(messages: list[Any]) -> Steps[Reply]:
        second = yield from _asking(expert, request.override(messages=messages), handler)
        return reply_of(second.result[0])

    first = reply_of(response.result[0])
    reply, value = yield from output.checked(first, expert, list(request.messages), again)
    return Answer(reply.text, output=value), ModelResponse([reply.as_message()])


def _own_tools(expert: Expert, tools: Sequence[Any]) -> list[Any]:
    named = {each.name if isinstance(each, BaseTool) else _dicts_name(each): each for each in tools}
    if problems := list(unknown_tools([expert], named)):
        raise CatalogError(problems)
    return [named[name] for name in expert.tools]


def _dicts_name(tool: dict[str, Any]) -> str:
    """A provider's own tool, such as a web search, may have only a type."""
    return str(tool.get("function", tool).get("name") or tool.get("type"))


def _runs_in(messages: Sequence[BaseMessage], tools: Sequence[Any]) -> list[dict[str, Any]]:
    named = {each.name: each for each in tools if isinstance(each, BaseTool)}
    runs, calls = [], {}
    for message in messages:
        if isinstance(message, AIMessage):
            calls = {call["id"]: call for call in message.tool_calls}
        elif isinstance(message, ToolMessage) and (call := calls.get(message.tool_call_id)):
            runs.append(tool_run(call, message, named.get(call["name"])))
    return runs


def _as_expert(expert: ExpertAnswerer, request: Request, finished: Prompt) -> Request:
    conversation = Conversation.of(request.messages)
    (role, prompt), (_, question) = finished.messages[0], finished.messages[-1]
    # The built-in default prompt could only contradict one that the agent has.
    if role == "system" and (prompt != DEFAULT_PROMPT or request.system_message is None):
        request = _instructed(request, prompt)
    # The agent's own messages stay, with their tool calls, unless the prompt has the transcript.
    quoted = "history" in variables_of(expert.expert.prompt)
    earlier = (
        conversation.instructions() if quoted else map(_without_reasoning, conversation.earlier)
    )
    model = request.model if expert.llm is None else expert.llm
    return request.override(
        model=model,
        messages=[*earlier, reworded(conversation.latest, question), *conversation.later],  # type: ignore[list-item]
    )


def _instructed(request: Request, text: str) -> Request:
    """The request with `text` after the agent's own system prompt."""
    if (system := request.system_message) is None:
        return request.override(system_message=SystemMessage(text))
    content = system.content
    if isinstance(content, str):
        content = f"{content}\n\n{text}" if content else text
    else:
        content = [*content, {"type": "text", "text": text}]
    return request.override(system_message=system.model_copy(update={"content": content}))
