"""How much of a conversation fits in a prompt."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from routerchain.core.history import Turn
from routerchain.core.text import clip


def size(turn: Turn) -> int:
    return len(turn.input) + len(turn.text)


@dataclass(frozen=True, slots=True)
class Window:
    turns: int
    characters: int

    def shorten(self, turn: Turn) -> Turn:
        """Hold a turn to half of the window, so that a huge one leaves room for others."""
        turn, room = turn.for_a_prompt(), self.characters // 2
        if size(turn) <= room:
            return turn
        question = clip(turn.input, max(room // 2, room - len(turn.text)))
        return replace(turn, input=question, text=clip(turn.text, room - len(question)))

    def fit(self, turns: Sequence[Turn]) -> list[Turn]:
        """As many of `turns` as fit, counted from the start."""
        kept, room = [], self.characters
        for turn in map(self.shorten, turns[: self.turns]):
            room -= size(turn)
            if room < 0:
                break
            kept.append(turn)
        return kept

    def latest(self, turns: Sequence[Turn]) -> list[Turn]:
        """As many of `turns` as fit, counted from the end."""
        return self.fit(turns[::-1])[::-1]
