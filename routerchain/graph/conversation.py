"""Reading a graph's state: the question, and what was said before it."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, convert_to_messages
from langgraph.errors import GraphBubbleUp

from routerchain.answering.request import Request
from routerchain.catalog import Catalog
from routerchain.core.decision import Decision
from routerchain.core.errors import InputError
from routerchain.core.history import History, Turn
from routerchain.core.router import Question
from routerchain.core.text import clip
from routerchain.limits import checked_question
from routerchain.models.messages import text_of
from routerchain.sessions.window import Window

logger = logging.getLogger("routerchain.handoff")

# Nothing here summarises, so this keeps more turns than a session does, in the same space.
_FOR_EXPERTS = Window(turns=50, characters=24_000)
_FOR_ROUTERS = Window(turns=10, characters=24_000)
_ANSWER_FOR_ROUTERS = 1_200
"""Its characters. Whole answers would push earlier topics out of the window."""
_MESSAGES_A_TURN = 4  # with one tool call


@dataclass(frozen=True, slots=True)
class Conversation:
    """Messages, split at the user's latest."""

    earlier: Sequence[Any]
    latest: BaseMessage
    later: list[BaseMessage]
    """An agent's tool calls and their results, while it works on `latest`."""

    @classmethod
    def of(cls, messages: Sequence[Any]) -> "Conversation":
        later: list[BaseMessage] = []
        for index in reversed(range(len(messages))):
            if not isinstance(message := messages[index], BaseMessage):
                (message,) = convert_to_messages([message])
            if isinstance(message, HumanMessage):
                return cls(messages[:index], message, later[::-1])
            later.append(message)
        raise InputError("There is no message from the user to route.")

    @property
    def text(self) -> str:
        return checked_question(text_of(self.latest))

    def instructions(self) -> list[BaseMessage]:
        """The system messages that the thread opens with, however long ago that was."""
        return list(takewhile(lambda message: message.type == "system", self.earlier))

    def history(self) -> History:
        """The recent turns, at a cost that doesn't grow with the thread."""
        if not self.earlier:
            return History()
        return History(_FOR_EXPERTS.latest(self._turns(_FOR_EXPERTS.turns)))

    def question(self, previous: Mapping[str, Any] | None = None) -> Question:
        """`previous` is the stored decision of the turn before, which a follow-up may keep."""
        recent = self._turns(_FOR_ROUTERS.turns)
        turns = _FOR_ROUTERS.latest(
            [replace(t, text=clip(t.text, _ANSWER_FOR_ROUTERS)) for t in recent]
        )
        if previous and turns:
            turns[-1] = replace(turns[-1], decision=Decision.from_dict(dict(previous)))
        return Question(self.text, History(turns))

    def _turns(self, count: int) -> tuple[Turn, ...]:
        return History(self.earlier[-_MESSAGES_A_TURN * count :]).latest(count)

    def request(self, state: Any, session: str | None = None, instructions: str = "") -> Request:
        """What an expert is asked."""
        variables = value_in(state, "variables") or {}
        return Request(
            self.text, session, self.history(), variables, instructions, message=self.latest
        )


def any_acts(catalog: Catalog) -> bool:
    """If none does, the state has no keys for that: each key slows every step of a graph."""
    return any(e.tools or e.handoff or e.output is not None for e in catalog.with_default())


def cleared(state: Mapping[str, Any]) -> dict[str, Any]:
    """An update, without which the last turn's results would seem to be this one's."""
    blank: dict[str, Any] = {"sources": [], "tool_runs": [], "output": None}
    return {key: value for key, value in blank.items() if state.get(key) not in (None, [])}


def was_handed_off(state: Mapping[str, Any], catalog: Catalog) -> bool:
    """Whether the last turn went to a person. The next mustn't follow its topic back there."""
    if not (decision := state.get("decision")):
        return False
    return catalog.get(decision["destination"] or "", catalog.default).handoff


def unanswered(error: Exception) -> AIMessage:
    """Stands for the answer of an expert who hands off, and whose model has failed.

    A node that raises writes nothing to the state, so the thread would not wait.
    """
    if isinstance(error, GraphBubbleUp):
        raise error
    logger.error("An expert failed (%s). Its thread waits for a person.", type(error).__name__)
    return AIMessage("", response_metadata={"finish_reason": "error"})


def value_in(state: Any, key: str) -> Any:
    """A state is a dict, a dataclass or a pydantic model."""
    return state.get(key) if isinstance(state, Mapping) else getattr(state, key, None)


def question_in(state: Any, key: str, previous: Mapping[str, Any] | None = None) -> Question:
    """The question under `key`, which holds text or messages."""
    value = value_in(state, key)
    if value is None:
        raise InputError(f"The state has no {key!r}. Name the one with the question, as key=...")
    if isinstance(value, BaseMessage):
        value = text_of(value)
    is_thread = isinstance(value, list | tuple)
    asked = (
        Conversation.of(value).question(previous)
        if is_thread
        else Question(checked_question(value))
    )
    variables = value_in(state, "variables")
    return replace(asked, variables=variables) if isinstance(variables, Mapping) else asked
