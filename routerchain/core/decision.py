"""What a router decided, and why."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self


class Neighbour(NamedTuple):
    """A catalog example that resembles the question."""

    text: str
    destination: str | None
    similarity: float


@dataclass(frozen=True, slots=True)
class Decision:
    """Where a question goes, and why.

    Example:
        ```python
        from routerchain import Decision, EmbeddingRouterChain

        decision = EmbeddingRouterChain.from_catalog("experts").decide("Write me a haiku")
        print(decision.destination, decision.confidence, decision.ranking)

        own = Decision("lawyer", reason="an open case")  # as a router of your own returns
        ```
    """

    destination: str | None
    """An expert's name, or None for the default."""
    confidence: float = 1.0
    """The probability that `destination` is right, a fallback included."""
    ranking: tuple[tuple[str, float], ...] = ()
    """The likeliest experts and their scores, best first, also on a fallback."""
    reason: str = ""
    """Which router decided, or why it fell back."""
    sure: bool = True
    """False when a second opinion is worth its cost: a cascade then asks its next router."""
    nearest: tuple[Neighbour, ...] = ()
    """The examples that drew the question; filled when asked for with `explain=True`."""
    next_inputs: Any = field(default=None, compare=False, repr=False)
    """What a router in LangChain's style sends on in place of the question."""
    stands_alone: bool = field(default=True, compare=False, repr=False)
    """False if the local router found that the message may lean on the conversation before it.

    Its words then say nothing reliable about its expert, so nothing should be learned from them.
    """

    def __post_init__(self) -> None:
        if self.destination is not None and not self.ranking:
            object.__setattr__(self, "ranking", ((self.destination, self.confidence),))

    @classmethod
    def undecided(cls, reason: str) -> Self:
        """No opinion, as opposed to a decision that no expert fits. A cascade then asks on."""
        return cls(None, 0.0, (), reason, sure=False)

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
        """Read what `to_dict` wrote, such as a graph's `decision`."""
        ranking = tuple((name, score) for name, score in fields["ranking"])
        nearest = tuple(Neighbour(**neighbour) for neighbour in fields["nearest"])
        return cls(**{**fields, "ranking": ranking, "nearest": nearest})
