"""The differences between two catalogs, as data and as Markdown for a pull request."""

import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from routerchain.evaluation.wording import counted, one_line

_LISTED = 25  # of each kind, so that the whole fits in a comment on GitHub


@dataclass(frozen=True, slots=True)
class ExpertChange:
    name: str
    fields: list[str]
    """The keys that differ, other than examples and tests."""
    examples_added: list[str]
    examples_removed: list[str]
    tests_added: list[str]
    tests_removed: list[str]


@dataclass(frozen=True, slots=True)
class Cause:
    """A new example or description that is among the nearest texts to a question."""

    expert: str
    text: str


@dataclass(frozen=True, slots=True)
class Move:
    """A question that changes route."""

    input: str
    old: str
    new: str
    expected: str | None
    """None if no test or case says."""
    effect: str
    """`broken` if only the old route was right, `fixed` if only the new is, and else `moved`."""
    cause: Cause | None


@dataclass(frozen=True, slots=True)
class CatalogDiff:
    """What changed between two catalogs, and the questions that change route."""

    old: str
    new: str
    added: list[str]
    removed: list[str]
    changed: list[ExpertChange]
    settings: list[str]
    """The settings that differ, and the shared variables, in braces."""
    questions: int
    """How many were routed through both."""
    moves: list[Move]

    def to_dict(self) -> dict[str, Any]:
        """Plain data, as `routerchain diff --json` prints it."""
        return asdict(self)

    def to_markdown(self) -> str:
        """A summary to paste into a pull request."""
        edits = [
            *_some([f"- Added {_code(name)}" for name in self.added]),
            *_some([f"- Removed {_code(name)}" for name in self.removed]),
            *_some([f"- Changed {_code(each.name)}: {_edits(each)}" for each in self.changed]),
        ]
        if self.settings:
            edits.append(f"- Changed in the settings: {', '.join(map(_code, self.settings))}")
        moves = {
            effect: [_move(move) for move in self.moves if move.effect == effect]
            for effect in ("broken", "fixed", "moved")
        }
        blocks = [
            f"### Catalog changes from {_code(self.old)} to {_code(self.new)}",
            "\n".join(edits) or "No expert or setting changed.",
            self._headline(moves),
        ]
        for effect, lines in moves.items():
            blocks += [f"#### {effect.title()}", "\n".join(_some(lines))] if lines else []
        return "\n\n".join(blocks) + "\n"

    def _headline(self, moves: dict[str, list[str]]) -> str:
        if not self.questions:
            return "There are no questions to route. Add `tests` to the experts, or give cases."
        if not self.moves:
            return f"No route changes, in {counted(self.questions, 'question')}."
        tally = ", ".join(f"{len(lines):,} {effect}" for effect, lines in moves.items() if lines)
        share = f"{len(self.moves):,} of {counted(self.questions, 'question')}"
        return f"**The route changes for {share}: {tally}.**"


def _edits(change: ExpertChange) -> str:
    def parts() -> Iterator[str]:
        yield from change.fields
        for texts, noun, verb in (
            (change.examples_added, "example", "added"),
            (change.examples_removed, "example", "removed"),
            (change.tests_added, "test", "added"),
            (change.tests_removed, "test", "removed"),
        ):
            if texts:
                yield f"{counted(len(texts), noun)} {verb}"

    return ", ".join(parts())


def _move(move: Move) -> str:
    line = f"- {_code(move.old)} → {_code(move.new)}: {_code(move.input)}"
    if move.expected not in (None, move.old, move.new):
        line += f" (should be {_code(move.expected or '')})"
    if move.cause:
        line += f"\n  - new in {_code(move.cause.expert)}: {_code(move.cause.text)}"
    return line


def _some(lines: list[str]) -> list[str]:
    rest = len(lines) - _LISTED
    return [*lines[:_LISTED], f"- … and {rest:,} more, listed by `--json`"] if rest > 0 else lines


def _code(text: str) -> str:
    """Only a code span stops GitHub from reading @names, #numbers and addresses as links."""
    text = one_line(text)
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
