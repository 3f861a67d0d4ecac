"""A test of what an expert says."""

from dataclasses import dataclass, field
from typing import Any

CHECKS = ("contains", "excludes", "matches", "calls", "judge")


@dataclass(frozen=True, slots=True)
class AnswerTest:
    """One of an expert's `answers`. Every check is of the answer to the last message."""

    messages: tuple[str, ...]
    """What the user says: one question, or each message of a short conversation."""
    contains: tuple[str, ...] = ()
    excludes: tuple[str, ...] = ()
    matches: tuple[str, ...] = ()
    """Regular expressions."""
    calls: tuple[str, ...] = ()
    """The tools that must be called."""
    judge: tuple[str, ...] = ()
    """Sentences that a judging model must find true."""
    variables: tuple[tuple[str, str], ...] = ()
    """The caller's values for the prompts' variables."""
    user: str | None = None
    """Who asks, as the tools learn it."""
    line: int | None = field(default=None, compare=False)

    @property
    def title(self) -> str:
        return " → ".join(self.messages)

    def to_dict(self) -> dict[str, Any]:
        """As a catalog's file has it."""
        first = self.messages[0]
        # A lone text that starts like a bullet would be taken for a mistyped list.
        data = {
            "input": first
            if len(self.messages) == 1 and first[0] not in "-*•–"
            else list(self.messages),
            "user": self.user,
            "variables": dict(self.variables),
            **{check: list(getattr(self, check)) for check in CHECKS},
        }
        return {key: value for key, value in data.items() if value}
