"""The same questions put to two catalogs, where an edit may have changed the answer."""

from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass
from typing import Any

from routerchain.catalog import Catalog
from routerchain.catalog.answers import AnswerTest
from routerchain.evaluation.answers.outcomes import AnswerCase, AnswerOutcome, Usage

EFFECTS = ("broken", "error", "fixed", "changed")
_STAND_INS = 3


@dataclass(frozen=True, slots=True)
class AnswerChange:
    old: AnswerOutcome | None
    """None if there was no catalog."""
    new: AnswerOutcome

    @property
    def effect(self) -> str | None:
        """One of `EFFECTS`, or None if the same expert said the same."""
        old, new = self.old, self.new
        if new.error or (old and old.error):
            return "error"
        if old and old.status != new.status:
            return "fixed" if new.status == "passed" else "broken"
        return None if old and old.transcript() == new.transcript() else "changed"

    def to_dict(self) -> dict[str, Any]:
        def side(outcome: AnswerOutcome) -> dict[str, Any]:
            return {k: v for k, v in outcome.to_dict().items() if k not in ("file", "line")}

        return {"effect": self.effect, "old": self.old and side(self.old), "new": side(self.new)}


@dataclass(frozen=True, slots=True)
class AnswersDiff:
    asked: int
    """How many questions both catalogs answered."""
    changes: list[AnswerChange]
    usage: Usage

    @property
    def errors(self) -> list[AnswerOutcome]:
        sides = (side for change in self.changes for side in (change.old, change.new))
        return [side for side in sides if side and side.error]

    def to_dict(self) -> dict[str, Any]:
        changes = [change.to_dict() for change in self.changes]
        return {"asked": self.asked, "changes": changes, "usage": asdict(self.usage)}


def cases_of_both(before: Catalog, after: Catalog, edited: Collection[str]) -> Iterator[AnswerCase]:
    """The new catalog's answer tests, and the old one's that were weakened or taken out.

    An edited expert with none is asked a few of its routing tests or examples, with no checks.
    """
    old = {expert.name: expert for expert in before.with_default()}
    for expert in after.with_default():
        earlier = old[expert.name].answers if expert.name in old else ()
        tests = list(dict.fromkeys(expert.answers + earlier))
        if expert.name in edited and not (tests or expert.inputs):
            tests = [AnswerTest((text,)) for text in (expert.tests + expert.examples)[:_STAND_INS]]
        yield from (AnswerCase(expert, test) for test in tests)
