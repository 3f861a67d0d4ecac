"""The differences between two catalogs, as data and as Markdown for a pull request."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any

from routerchain.evaluation.answers.comparing import EFFECTS, AnswerChange, AnswersDiff
from routerchain.evaluation.answers.outcomes import AnswerOutcome
from routerchain.evaluation.markdown import block, code, side_by_side
from routerchain.evaluation.wording import counted

_LISTED = 25  # of each kind, so that the whole fits in a comment on GitHub
_SECTION_CHARACTERS = 20_000


@dataclass(frozen=True, slots=True)
class ExpertChange:
    name: str
    fields: list[str]
    """The keys that differ, other than examples and both kinds of test."""
    examples_added: list[str]
    examples_removed: list[str]
    tests_added: list[str]
    tests_removed: list[str]
    answers_added: list[dict[str, Any]]
    answers_removed: list[dict[str, Any]]
    """An answer test that was edited is among both."""


@dataclass(frozen=True, slots=True)
class TextChange:
    """An edit to a prompt, a fixed response, a description or a shared variable."""

    name: str
    """The expert's, or the variable's in braces."""
    field: str
    lines: list[str]
    """A unified diff, without line numbers."""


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
    router: str
    texts: list[TextChange]
    answers: AnswersDiff | None
    """None unless answers were asked for."""

    def to_dict(self) -> dict[str, Any]:
        """Plain data, as `routerchain diff --json` prints it."""
        answers = self.answers and self.answers.to_dict()
        return asdict(replace(self, answers=None)) | {"answers": answers}

    def to_markdown(self) -> str:
        """A summary to paste into a pull request."""
        edits = [
            *_some([f"- Added {code(name)}" for name in self.added]),
            *_some([f"- Removed {code(name)}" for name in self.removed]),
            *_some([f"- Changed {code(each.name)}: {_edits(each)}" for each in self.changed]),
        ]
        if self.settings:
            edits.append(f"- Changed in the settings: {', '.join(map(code, self.settings))}")
        moves = {
            effect: [_move(move) for move in self.moves if move.effect == effect]
            for effect in ("broken", "fixed", "moved")
        }
        blocks = [
            f"### Catalog changes from {code(self.old)} to {code(self.new)}",
            "\n".join(edits) or "No expert or setting changed.",
            self._headline(moves),
        ]
        for effect, lines in moves.items():
            blocks += [f"#### {effect.title()}", "\n".join(_some(lines))] if lines else []
        if self.texts:
            blocks += ["#### Changed text", *_fitting(map(_text, self.texts), len(self.texts))]
        if self.answers:
            blocks += _answers(self.answers)
        blocks.append(f"Routed with the {self.router} router.")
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
            (change.answers_added, "answer test", "added"),
            (change.answers_removed, "answer test", "removed"),
        ):
            if texts:
                yield f"{counted(len(texts), noun)} {verb}"

    return ", ".join(parts())


def _move(move: Move) -> str:
    line = f"- {code(move.old)} → {code(move.new)}: {code(move.input)}"
    if move.expected not in (None, move.old, move.new):
        line += f" (should be {code(move.expected or '')})"
    if move.cause:
        line += f"\n  - new in {code(move.cause.expert)}: {code(move.cause.text)}"
    return line


def _text(change: TextChange) -> str:
    return f"The {change.field} of {code(change.name)}:\n\n{block(change.lines, 'diff')}"


def _answers(answers: AnswersDiff) -> list[str]:
    changes = sorted(answers.changes, key=lambda change: EFFECTS.index(change.effect or ""))
    counts = Counter(change.effect for change in changes)
    tally = ", ".join(
        counted(count, "error") if effect == "error" else f"{count:,} {effect}"
        for effect, count in counts.items()
    )
    asked, usage = counted(answers.asked, "question"), answers.usage
    headline = f"**The answer differs for {len(changes):,} of {asked}: {tally}.**"
    if not changes:
        headline = f"No answer changes, in the {asked} that the edit could affect."
    cost = f"{counted(usage.calls, 'model call')}, and {usage.cached:,} from the cache."
    return [
        "#### Answers",
        headline,
        *_fitting(map(_answer, changes), len(changes)),
        f"{cost} Tokens: {usage.about_tokens}.",
    ]


def _answer(change: AnswerChange) -> str:
    def heading(side: str, outcome: AnswerOutcome | None) -> str:
        return f"{side}: {outcome.answer.expert}" if outcome and outcome.answer else side

    def said(outcome: AnswerOutcome | None) -> str:
        if outcome is None or outcome.answer is None:
            return (outcome and outcome.error) or "(no catalog)"
        calls = [f"[calls {run['name']}]" for run in outcome.answer.tool_runs]
        return "\n".join([*calls, outcome.answer.text])

    old, new = change.old, change.new
    columns = side_by_side((heading("Old", old), heading("New", new)), (said(old), said(new)))
    problems = new.problems or ([old.error] if old and old.error else [])
    title = f"**{str(change.effect).title()}** in {code(new.case.expert.name)}"
    parts = [
        f"{title}: {code(new.case.test.title)}",
        "\n".join(f"- {code(problem)}" for problem in problems),
        block(columns, "text"),
    ]
    return "\n\n".join(filter(None, parts))


def _fitting(blocks: Iterable[str], count: int) -> Iterator[str]:
    room = _SECTION_CHARACTERS
    for shown, each in enumerate(blocks):
        if (room := room - len(each)) < 0:
            yield f"… and {count - shown:,} more, listed by `--json`."
            return
        yield each


def _some(lines: list[str]) -> list[str]:
    rest = len(lines) - _LISTED
    return [*lines[:_LISTED], f"- … and {rest:,} more, listed by `--json`"] if rest > 0 else lines
