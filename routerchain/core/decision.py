"""What a router decided, and why."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self


class Neighbour(NamedTuple):
    """A catalog example that resembles the question."""

    text: str
    destination: str | None
    similarity: float


@dataclass(frozen=True, slots=True)
class Decision:
    """Where a question goes."""

    destination: str | None
    """An expert's name, or None for the default."""
    confidence: float
    """The probability that `destination` is right, a fallback included."""
    ranking: tuple[tuple[str, float], ...]
    """The likeliest experts and their scores, best first, also on a fallback."""
    reason: str
    """Which router decided, or why it fell back."""
    sure: bool = True
    """False when a second opinion is worth its cost: a cascade then asks its next router."""
    nearest: tuple[Neighbour, ...] = ()
    """The examples that drew the question; filled when asked for with `explain=True`."""

    def to_dict(self) -> dict[str, Any]:
        """The fields as JSON types."""
        return {
            "destination": self.destination,
            "confidence": self.confidence,
            "ranking": [list(pair) for pair in self.ranking],
            "reason": self.reason,
            "sure": self.sure,
            "nearest": [neighbour._asdict() for neighbour in self.nearest],
        }

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Self:
        ranking = tuple((name, score) for name, score in fields["ranking"])
        nearest = tuple(Neighbour(**neighbour) for neighbour in fields["nearest"])
        return cls(**{**fields, "ranking": ranking, "nearest": nearest})
