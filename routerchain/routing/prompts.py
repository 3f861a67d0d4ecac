"""What a routing model is shown."""

from collections.abc import Collection

from routerchain.core.history import History
from routerchain.core.router import Question

# The message comes last: small models then route better, and servers can cache what precedes it.
NAME_ONLY_TEMPLATE = """\
Choose the expert who should answer the message.

{experts}
- DEFAULT: anything else

{reply_format}

{conversation}Message: {input}"""

_RECENT_TURNS = 2
_TURN_CHARACTERS = 300


def shortlist(question: Question, experts: Collection[str]) -> list[str]:
    """The earlier router's candidates and the last turn's expert; without those, every expert."""
    ranked = [name for name, _ in question.earlier.ranking] if question.earlier else []
    last = [turn.destination for turn in question.history.turns[-1:] if turn.destination]
    names = [name for name in dict.fromkeys(ranked + last) if name in experts]
    return names if len(ranked) > 1 and names else list(experts)  # one name is no shortlist


def recent_conversation(history: History) -> str:
    """A little context, so that a follow-up can be told from a new topic."""
    lines = []
    for turn in history.turns[-_RECENT_TURNS:]:
        speaker = f"Expert {turn.destination}" if turn.destination else "Assistant"
        lines += [f"User: {_clipped(turn.input)}", f"{speaker}: {_clipped(turn.text)}"]
    recent = "\n".join(lines) or history.summary[-2 * _RECENT_TURNS * _TURN_CHARACTERS :]
    return f"The conversation so far, for context only:\n{recent}\n\n" if recent else ""


def _clipped(text: str) -> str:
    return " ".join(text[:_TURN_CHARACTERS].split()) + "…" * (len(text) > _TURN_CHARACTERS)
