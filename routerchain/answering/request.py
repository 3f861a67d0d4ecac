"""What an assistant is asked, what it gives back, and what answers in between."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from routerchain.core.decision import Decision
from routerchain.core.errors import InputError, excerpt
from routerchain.core.history import History
from routerchain.core.steps import Steps
from routerchain.core.tracing import traced
from routerchain.limits import checked_question
from routerchain.models.providers import SETTINGS

if TYPE_CHECKING:
    from langchain_core.messages import AIMessage, BaseMessage

    from routerchain.models.run import Run

_FORMATS = ("json_object", "json_schema")


@dataclass(frozen=True, slots=True)
class Request:
    """A question, with everything that may come with it. A router chain takes one as its input.

    Example:
        ```python
        from routerchain import MultiPromptChain, Request

        chain = MultiPromptChain.from_catalog("experts", "openai:gpt-5.5")
        request = Request("A haiku on rain", session="u1", settings={"max_tokens": 50})
        print(chain.invoke(request)["text"])
        ```
    """

    text: str
    """The user's message."""
    session: str | None = None
    """The conversation that it belongs to."""
    history: History | None = None
    """The conversation so far, if the caller brings it. Otherwise it is the session's."""
    variables: Mapping[str, Any] = field(default_factory=dict)
    """Values for the prompts' own variables."""
    instructions: str = ""
    """The caller's system prompt, which follows the expert's own."""
    attachments: Sequence[list[dict[str, Any]]] = ()
    """The images, sounds and files of each of the conversation's user messages."""
    message: BaseMessage | None = None
    """The question as the caller's own message, which is sent as it is where it can be."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Sampling settings for the answer, under OpenAI's names. They win over the expert's."""
    tools: Sequence[Any] = ()
    """Tools that the caller runs itself, in any form that LangChain's `bind_tools` takes. The
    expert's calls to them come back as the result's `tool_calls`."""
    tool_choice: str = "auto"
    """Or "none", or "required", or the name of the one tool that must be called."""
    parallel_tool_calls: bool = True
    """Whether an answer may have more than one call."""
    tool_messages: Sequence[Any] = ()
    """What has followed the question: messages with `tool_calls`, and the tools' results. They go
    back to the expert who made the calls."""
    earlier_tool_messages: Sequence[Sequence[BaseMessage]] = ()
    """The same, for each of the history's user messages."""
    response_format: Mapping[str, Any] | None = None
    """The JSON that the answer must be, in OpenAI's form: "json_object" or "json_schema"."""
    explain: bool = False
    """Whether to add the nearest examples to the decision."""
    timeout: float | None = None
    """The seconds that the caller will wait, of which routing may take half."""
    caller: str = ""
    """Which of several clients asks. What the router learns from one moves no other's routes."""
    owner: str = ""
    """On a server, what the stored ids of the client's sessions start with."""
    user: str | None = None
    """The person who asks, by the caller's name for them. Tools learn it, and no model does."""
    next_inputs: Any = None
    """What a router in LangChain's style made of the question, for a destination in that style."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "text", checked_question(self.text))
        if self.history is not None:
            object.__setattr__(self, "history", History.of(self.history))
        if unknown := self.settings.keys() - SETTINGS:
            known = ", ".join(sorted(SETTINGS))
            raise InputError(f"There is no setting {min(unknown)!r}. The settings are: {known}.")
        if self.tools or self.tool_messages or self.requires_a_tool:
            self._read_tools()
        if self.response_format and self.response_format.get("type") not in _FORMATS:
            raise InputError("response_format's type must be 'json_object' or 'json_schema'.")

    @property
    def requires_a_tool(self) -> bool:
        return self.tool_choice not in ("auto", "none")

    @property
    def offered_tools(self) -> list[dict[str, Any]]:
        """Those that `tool_choice` leaves the model."""
        if self.tool_choice in ("auto", "required"):
            return list(self.tools)
        return [tool for tool in self.tools if _name_of(tool) == self.tool_choice != "none"]

    def _read_tools(self) -> None:
        from langchain_core.messages import convert_to_messages
        from langchain_core.utils.function_calling import convert_to_openai_tool

        object.__setattr__(self, "tools", [convert_to_openai_tool(tool) for tool in self.tools])
        object.__setattr__(self, "tool_messages", convert_to_messages(self.tool_messages))
        if self.requires_a_tool and not self.offered_tools:
            raise InputError(
                f"tool_choice is {excerpt(self.tool_choice)}, but no such tool is given."
            )
        calls = (call for each in self.tool_messages for call in getattr(each, "tool_calls", ()))
        results = {each.tool_call_id for each in self.tool_messages if each.type == "tool"}
        if unpaired := results.symmetric_difference(call["id"] for call in calls):
            first = excerpt(min(map(str, unpaired)))
            raise InputError(f"Send each tool call with its result: {first} has only one of them.")


def _name_of(tool: Mapping[str, Any]) -> str | None:
    return tool.get("function", tool).get("name")  # type: ignore[no-any-return]


@dataclass(frozen=True, slots=True)
class Answer:
    text: str
    finish_reason: str | None = "stop"
    """None where no model was seen to answer, as for a function."""
    reasoning: str = ""
    sources: list[str] | None = None
    """The files that it drew on, if its expert has documents."""
    fixed: bool = False
    """Whether it is an expert's fixed response."""
    message: AIMessage | None = None
    """The answer under the id of the model's own message, if the question was a `message`."""
    extras: Mapping[str, Any] = field(default_factory=dict)
    """Other keys for the result, such as those of a chain that answered."""
    decision: Decision | None = None
    tool_calls: Sequence[dict[str, Any]] = ()
    """Calls for the caller to make, each with a `name`, `args` and an `id`."""
    tool_runs: Sequence[dict[str, Any]] = ()
    """The calls that the expert made to its own tools, with their results."""
    output: dict[str, Any] | None = None
    """The answer as an object, once it has been checked against the expert's schema."""
    handoff: dict[str, Any] | None = None
    """Set while the conversation waits for a person: its `status`, `session` and `expert`."""

    @property
    def acts(self) -> dict[str, Any]:
        """What the expert did beside talking, as JSON types."""
        acts = {"tool_runs": self.tool_runs or None, "output": self.output, "handoff": self.handoff}
        return {key: value for key, value in acts.items() if value is not None}

    def to_dict(self) -> dict[str, Any]:
        """As a chain's result, without the decision."""
        optional = {
            "reasoning": self.reasoning or None,
            "finish_reason": self.finish_reason,
            "sources": self.sources,
            "tool_calls": self.tool_calls or None,
        }
        known = {key: value for key, value in optional.items() if value is not None}
        return {"text": self.text, **known, **self.acts, **self.extras}


def acts_before(error: BaseException) -> dict[str, Any]:
    """What the expert had done when its turn failed, which the assistant notes on the error."""
    return {key: value for key, value in vars(error).items() if key in ("tool_runs", "handoff")}


class Answerer(Protocol):
    def answer(self, request: Request, run: Run) -> Steps[Answer]:
        """The answer, whose pieces also go out as chunks if the caller is streaming."""


def traced_answer(expert: str | None, steps: Steps[Answer]) -> Steps[Answer]:
    def outcome(answer: Answer) -> dict[str, Any]:
        calls = len(answer.tool_calls)
        return {"finish_reason": answer.finish_reason, "fixed": answer.fixed, "client_calls": calls}

    return traced("answer", steps, outcome, expert=expert or "default")
