"""What an assistant is asked, what it gives back, and what answers in between."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from routerchain.core.decision import Decision
from routerchain.core.errors import InputError
from routerchain.core.history import History
from routerchain.core.steps import Steps
from routerchain.limits import checked_question
from routerchain.models.providers import SETTINGS

if TYPE_CHECKING:
    from langchain_core.messages import AIMessage, BaseMessage

    from routerchain.models.run import Run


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
    explain: bool = False
    """Whether to add the nearest examples to the decision."""
    timeout: float | None = None
    """The seconds that the caller will wait, of which routing may take half."""
    next_inputs: Any = None
    """What a router in LangChain's style made of the question, for a destination in that style."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "text", checked_question(self.text))
        if self.history is not None:
            object.__setattr__(self, "history", History.of(self.history))
        if unknown := self.settings.keys() - SETTINGS:
            known = ", ".join(sorted(SETTINGS))
            raise InputError(f"There is no setting {min(unknown)!r}. The settings are: {known}.")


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
    """The answer under the id of the model's own message."""
    extras: Mapping[str, Any] = field(default_factory=dict)
    """Other keys for the result, such as those of a chain that answered."""
    decision: Decision | None = None

    def to_dict(self) -> dict[str, Any]:
        """As a chain's result, without the decision."""
        optional = {
            "reasoning": self.reasoning or None,
            "finish_reason": self.finish_reason,
            "sources": self.sources,
        }
        known = {key: value for key, value in optional.items() if value is not None}
        return {"text": self.text, **known, **self.extras}


class Answerer(Protocol):
    def answer(self, request: Request, run: Run) -> Steps[Answer]:
        """The answer, whose pieces also go out as chunks if the caller is streaming."""
