"""How much of the LLM's work a router has taken over."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any, Self


@dataclass(frozen=True, slots=True)
class Progress:
    """The questions that each part decided, and the checks that were made of local decisions."""

    catalog: int = 0
    learned: int = 0
    corrected: int = 0
    llm: int = 0
    checks: int = 0
    agreed: int = 0
    disagreed: int = 0

    @classmethod
    def of(cls, counts: Mapping[str, int]) -> Self:
        return cls(*(counts.get(field.name, 0) for field in fields(cls)))

    @property
    def questions(self) -> int:
        return self.catalog + self.learned + self.corrected + self.llm

    @property
    def calls_saved(self) -> int:
        """Compared with asking the LLM every time. A check is a call."""
        return max(self.questions - self.llm - self.checks, 0)

    @property
    def local_share(self) -> float | None:
        return self.calls_saved / self.questions if self.questions else None

    @property
    def agreement(self) -> float | None:
        """The share of checks in which the LLM chose as the router had."""
        return (
            self.agreed / (self.agreed + self.disagreed) if self.agreed + self.disagreed else None
        )

    def to_dict(self) -> dict[str, Any]:
        derived = ("questions", "calls_saved", "local_share", "agreement")
        return asdict(self) | {name: getattr(self, name) for name in derived}
