"""An expert's own tools, run by LangChain's agent until the model has its answer.

The agent keeps the messages and dispatches the calls. The model is asked as for any other expert,
so that its settings, its reasoning and how it ended mean the same.
"""

import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import aclosing, closing
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.config import get_config
from langgraph.errors import GraphBubbleUp

from routerchain import limits
from routerchain.answering.request import Request
from routerchain.answering.tools import (
    OVER_THE_LIMIT,
    callable_both_ways,
    failed,
    guarded,
    known_to_tools,
    tool_run,
    tool_seconds,
)
from routerchain.core.history import History
from routerchain.core.steps import Relay, Steps, adrive, adrive_stream, call, drive, drive_stream
from routerchain.core.text import clip
from routerchain.models.calling import Reply
from routerchain.models.offers import Offer
from routerchain.models.run import Run

Speak = Callable[[Sequence[BaseMessage], Offer | None, Run], Steps[Reply]]

_TURN = "__routerchain_turn"
_RECALLED_RUNS, _RECALLED_CHARACTERS = 10, 1_000


class ToolLoop:
    def __init__(self, given: Sequence[Any], llm: Any, name: str) -> None:
        self._given, self._llm, self._name = given, llm, name
        tools = [callable_both_ways(each) for each in given]
        self.offered = {each.name: convert_to_openai_tool(each) for each in tools}
        self._agent = create_agent(llm, tools, middleware=[_AsTheExpert()], checkpointer=False)

    def __reduce__(self) -> tuple[Any, ...]:
        """A compiled agent can't be pickled or copied, so it is built again."""
        return ToolLoop, (self._given, self._llm, self._name)

    def __deepcopy__(self, memo: dict[int, Any]) -> "ToolLoop":
        """It keeps nothing between turns, and a tool may hold a connection."""
        return self

    def reply(
        self, messages: Sequence[BaseMessage], speak: Speak, request: Request, run: Run, whole: bool
    ) -> Steps[Reply]:
        """All that the model said between its calls; or, if it must be `whole`, only the last."""
        turn = _Turn(self.offered, speak, request, run, whole)
        config = run.child(**known_to_tools(request, run.config), **{_TURN: turn})
        # Under a graph node's own name, LangGraph would stream the agent's prompt as an answer.
        config |= {
            "run_name": f"{self._name}: tools",
            "recursion_limit": 2 * limits.TOOL_ROUNDS + 10,
        }
        state: Any = {"messages": messages}
        if run.streaming:
            stream = partial(self._agent.stream, state, config, stream_mode="custom")
            astream = partial(self._agent.astream, state, config, stream_mode="custom")
            yield Relay(partial(turn.until_left, stream), astream, _our_chunk)
        else:
            yield call(self._agent, "invoke", state, config)
        return (yield from turn.ending())

    def recalled(self, history: History) -> list[list[BaseMessage]]:
        """For each earlier question, its latest calls to these tools. Without them a model would
        repeat what it has done, above all after a turn that broke off."""
        recalled: list[list[BaseMessage]] = []
        room = _RECALLED_RUNS
        for turn in reversed([turn for turn in history.turns if turn.input]):
            runs = [run for run in turn.tool_runs if run["name"] in self.offered][:room]
            room -= len(runs)
            recalled.insert(0, self.replayed(runs, _RECALLED_CHARACTERS))
        return recalled

    @staticmethod
    def replayed(
        runs: Sequence[dict[str, Any]], length: int = limits.TOOL_RESULT_CHARACTERS
    ) -> list[BaseMessage]:
        """Recorded calls as messages again."""
        calls = [{key: run[key] for key in ("name", "args", "id")} for run in runs]
        results = [
            ToolMessage(clip(run["error"] or run["result"], length), tool_call_id=run["id"])
            for run in runs
        ]
        return [AIMessage("", tool_calls=calls), *results] if runs else []


@dataclass
class _Turn:
    own: dict[str, dict[str, Any]]
    speak: Speak
    request: Request
    run: Run
    whole: bool
    replies: list[Reply] = field(default_factory=list)
    runs: dict[str, dict[str, Any]] = field(default_factory=dict)
    refused: dict[str, str] = field(default_factory=dict)
    """The calls that are not to be made, and why."""
    shown: int = 0
    spoke_in: int | None = None
    """The last reply of which some text has been streamed."""
    left: bool = False
    began: float = field(default_factory=time.monotonic)
    next_message: AIMessage = field(default_factory=lambda: AIMessage(""))

    def model_step(self, messages: Sequence[BaseMessage]) -> Steps[None]:
        """Ask the model, and leave the agent only those calls that it is to dispatch."""
        yield from self._new_runs()
        # The caller would send back its own results alone, and what our tools did would be lost.
        theirs = {} if self.runs else self._callers_tools()
        tools = [*self.own.values(), *theirs.values()]
        offer = Offer(tools, response_format=self.request.response_format, essential=True)
        reply = yield from self.speak(messages, offer, self.run)
        self.next_message, calls = AIMessage(""), reply.tool_calls
        if for_caller := [call for call in calls if call["name"] in theirs]:
            reply = _with_calls(reply, for_caller)
        elif calls and OVER_THE_LIMIT in self.refused.values():
            reply = replace(_with_calls(reply, []), finish_reason="length")
        elif calls:
            self.next_message = _with_calls(reply, list(map(self._accepted, calls))).message  # type: ignore[assignment]
            reply = _with_calls(reply, [])
        self.replies.append(reply)

    def tool_step(self, request: Any, handler: Callable[[Any], Any]) -> Steps[Any]:
        call = request.tool_call
        if why := self.refused.get(call["id"]):
            result = failed(call, why)
        else:
            try:
                result = yield from guarded(request, handler, tool_seconds(self.request.timeout))
            except GraphBubbleUp:  # on resuming, the turn's other calls would be made again
                result = None
        if not isinstance(result, ToolMessage):
            result = failed(
                call, f"The tool {call['name']} tried to pause or steer a graph, and can't here."
            )
        self.runs[call["id"]].update(tool_run(call, result, request.tool))
        return result

    def ending(self) -> Steps[Reply]:
        yield from self._new_runs()
        if direct := self.next_message.tool_calls:  # tools whose results are the answer
            results = (self.runs[str(call["id"])] for call in direct)
            text = "\n\n".join(run["error"] or run["result"] for run in results)
            if self.run.streaming:
                yield self.spaced({"text": text})
            self.replies.append(Reply(text))
        said = self.replies[-1:] if self.whole else self.replies
        return replace(
            self.replies[-1],
            text="\n\n".join(reply.text for reply in said if reply.text),
            reasoning="".join(reply.reasoning for reply in self.replies),
        )

    def spaced(self, chunk: dict[str, Any]) -> dict[str, Any]:
        """The first words of a reply, set apart from those of the reply before."""
        if chunk.get("text") and self.spoke_in != (now := len(self.replies)):
            chunk = chunk | {"text": ("" if self.spoke_in is None else "\n\n") + chunk["text"]}
            self.spoke_in = now
        return chunk

    def until_left(self, stream: Callable[[], Any]) -> Iterator[Any]:
        """A blocking agent's step runs on another thread, and must be told that nobody listens."""
        with closing(stream()) as items:
            try:
                for item in items:  # noqa: UP028 (`yield from` would close it first)
                    yield item
            finally:
                self.left = True

    def _callers_tools(self) -> dict[str, Any]:
        named = {
            each.get("function", each).get("name"): each for each in self.request.offered_tools
        }
        return {name: each for name, each in named.items() if name not in self.own}

    def _accepted(self, call: dict[str, Any]) -> dict[str, Any]:
        """It is on record before it is made, in case the turn breaks off meanwhile."""
        if not call["id"] or call["id"] in self.runs:
            call = call | {"id": f"call_{secrets.token_hex(8)}"}
        if not isinstance(call["args"], dict):
            self.refused[call["id"]] = "Not run: the arguments were not a JSON object."
            call = call | {"args": {}, "name": call["name"] or "unnamed"}
        if (
            len(self.replies) >= limits.TOOL_ROUNDS
            or len(self.runs) >= limits.TOOL_CALLS
            or time.monotonic() - self.began > limits.TOOL_TURN_SECONDS
        ):
            self.refused[call["id"]] = OVER_THE_LIMIT
        self.runs[call["id"]] = record = tool_run(call)
        self.run.tool_runs.append(record)
        return call

    def _new_runs(self) -> Steps[None]:
        runs, self.shown = list(self.runs.values())[self.shown :], len(self.runs)
        if runs:
            yield {"tool_runs": runs}


class _AsTheExpert(AgentMiddleware[Any, Any]):
    def wrap_model_call(self, request: Any, handler: Any) -> AIMessage:
        turn = _current_turn()
        with closing(drive_stream(turn.model_step(request.messages))) as chunks:
            for chunk in chunks:
                if turn.left:
                    return AIMessage("")
                request.runtime.stream_writer({_TURN: turn.spaced(chunk)})
        return turn.next_message

    async def awrap_model_call(self, request: Any, handler: Any) -> AIMessage:
        turn = _current_turn()
        async with aclosing(adrive_stream(turn.model_step(request.messages))) as chunks:
            async for chunk in chunks:
                request.runtime.stream_writer({_TURN: turn.spaced(chunk)})
        return turn.next_message

    def wrap_tool_call(self, request: Any, handler: Any) -> Any:
        return drive(_current_turn().tool_step(request, handler))

    async def awrap_tool_call(self, request: Any, handler: Any) -> Any:
        return await adrive(_current_turn().tool_step(request, handler))


def _current_turn() -> _Turn:
    turn: _Turn = get_config()["configurable"][_TURN]
    return turn


def _our_chunk(item: Any) -> dict[str, Any]:
    """A tool may write to the agent's stream too."""
    return item.get(_TURN, {}) if isinstance(item, dict) else {}


def _with_calls(reply: Reply, calls: list[dict[str, Any]]) -> Reply:
    assert reply.message is not None
    calls = [{**call, "type": "tool_call"} for call in calls]
    update: dict[str, Any] = {"tool_calls": calls, "invalid_tool_calls": []}
    if not calls:  # some providers repeat them among the content's blocks
        update |= {"content": reply.text, "additional_kwargs": {}}
    return replace(reply, message=reply.message.model_copy(update=update))
