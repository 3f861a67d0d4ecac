"""What an evaluation found, and the figures that follow from it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from routerchain.catalog import Catalog
from routerchain.catalog.expert import DEFAULT
from routerchain.catalog.names import text_key
from routerchain.core.decision import Decision
from routerchain.evaluation.cases import Case
from routerchain.evaluation.wording import counted, one_line

_THRESHOLDS = [step / 100 for step in range(101)]


@dataclass(frozen=True, slots=True)
class Outcome:
    """Where one case went."""

    case: Case
    decision: Decision
    seconds: float | None = None
    """How long it took, if it was routed alone and not in a batch."""
    llm_calls: int = 0
    failure: str | None = None
    """How the model's provider failed, if it did."""
    candidate: tuple[str, float] | None = None
    """The expert that the embedding router gives it to, at any threshold up to this probability."""

    @property
    def expected(self) -> str:
        return self.case.destination or DEFAULT

    @property
    def actual(self) -> str | None:
        """None if nothing was decided. A failed call or an unreadable reply is not a fallback."""
        decision = self.decision
        if self.failure or not (decision.destination or decision.confidence or decision.ranking):
            return None
        return decision.destination or DEFAULT

    @property
    def right(self) -> bool:
        return self.actual == self.expected

    @property
    def verdict(self) -> str:
        if self.actual is None:
            return f"expected {self.expected}, got no decision ({self.decision.reason})"
        return f"expected {self.expected}, got {self.actual} ({self.decision.confidence:.0%})"

    @property
    def evidence(self) -> list[str]:
        """A line for each of the examples that drew the question."""
        return [
            f"{similarity:.2f}  {name or DEFAULT}: {one_line(text)}"
            for text, name, similarity in self.decision.nearest
        ]

    def to_dict(self) -> dict[str, Any]:
        return {
            "input": self.case.input,
            "expected": self.expected,
            "actual": self.actual,
            "file": self.case.file and str(self.case.file),
            "line": self.case.line,
            "failure": self.failure,
            "decision": self.decision.to_dict(),
        }


class Score(NamedTuple):
    """One expert's figures. A share of nothing is None."""

    cases: int
    precision: float | None
    recall: float | None

    @property
    def weakest(self) -> float:
        return min(1 if share is None else share for share in (self.precision, self.recall))


class Point(NamedTuple):
    """The figures of a run with this threshold. `precision` is None if no case is routed."""

    threshold: float
    coverage: float
    precision: float | None
    accuracy: float


@dataclass(frozen=True, repr=False)
class Scores:
    """Every case's outcome, and the figures that reports show."""

    catalog: Catalog
    router: str
    outcomes: Sequence[Outcome]
    own_tests: bool
    """Whether the cases are the catalog's `tests`, of which every one must pass."""
    min_accuracy: float | None = None
    threshold: float | None = None
    """The embedding router's. No other router's decisions follow from a threshold alone."""

    @property
    def passed(self) -> bool:
        """Whether no model call failed, no own test missed, and `min_accuracy` was reached."""
        failed_test = self.own_tests and self.misses
        return not (self.failures or failed_test or self.accuracy < (self.min_accuracy or 0))

    @cached_property
    def misses(self) -> list[Outcome]:
        """The cases that didn't go where they should."""
        return [outcome for outcome in self.outcomes if not outcome.right]

    @property
    def failures(self) -> list[Outcome]:
        """The misses for which the model's provider failed."""
        return [outcome for outcome in self.misses if outcome.failure]

    @property
    def accuracy(self) -> float:
        """The share of cases that went where they should, the default included."""
        return (len(self.outcomes) - len(self.misses)) / len(self.outcomes)

    @property
    def fallback_recall(self) -> float | None:
        """Of the cases that no expert should get, the share that fell back."""
        return self.experts[DEFAULT].recall

    @property
    def coverage(self) -> float:
        """The share of all cases that went to a named expert."""
        return len(self._routed) / len(self.outcomes)

    @property
    def precision(self) -> float | None:
        """Of the cases that went to a named expert, the share that went to the right one."""
        return _share(sum(outcome.right for outcome in self._routed), len(self._routed))

    @property
    def llm_calls(self) -> int:
        """How many times the router called a language model."""
        return sum(outcome.llm_calls for outcome in self.outcomes)

    @property
    def latency_ms(self) -> dict[str, float]:
        """The median and the 95th percentile of one decision."""
        times = sorted(each.seconds * 1000 for each in self.outcomes if each.seconds is not None)
        return {"median": times[len(times) // 2], "p95": times[int(len(times) * 0.95)]}

    @cached_property
    def confusion(self) -> Counter[tuple[str, str]]:
        """The number of cases for each (expected, actual)."""
        return Counter((each.expected, each.actual) for each in self.outcomes if each.actual)

    @property
    def mistakes(self) -> list[tuple[tuple[str, str], int]]:
        """The entries of `confusion` that are wrong, the commonest first."""
        return [(pair, count) for pair, count in self.confusion.most_common() if pair[0] != pair[1]]

    @cached_property
    def experts(self) -> dict[str, Score]:
        """Every expert's figures, the default's last."""
        expected = Counter(outcome.expected for outcome in self.outcomes)
        actual = Counter(outcome.actual for outcome in self.outcomes)
        right = {name: self.confusion[name, name] for name in (*self.catalog, DEFAULT)}
        return {
            name: Score(expected[name], _share(count, actual[name]), _share(count, expected[name]))
            for name, count in right.items()
        }

    @cached_property
    def curve(self) -> list[Point]:
        """What a rerun gives at each threshold from 1 to 0. Only the embedding router has one."""
        if self.threshold is None:
            return []
        waiting = sorted(
            (each.candidate[1], each.candidate[0] == each.expected, each.expected == DEFAULT)
            for each in self.outcomes
            if each.candidate
        )
        cases, points, routed, right = len(self.outcomes), [], 0, 0
        fell_back = self.experts[DEFAULT].cases
        for threshold in sorted({self.threshold, *_THRESHOLDS}, reverse=True):
            while waiting and waiting[-1][0] >= threshold:
                _, is_right, should_fall_back = waiting.pop()
                routed += 1
                right += is_right
                fell_back -= should_fall_back
            accuracy = (right + fell_back) / cases
            points.append(Point(threshold, routed / cases, _share(right, routed), accuracy))
        return points

    @cached_property
    def notes(self) -> list[str]:
        """What a reader should know before trusting the figures."""
        known = {text_key(text) for each in self.catalog.with_default() for text in each.examples}
        notes = []
        if seen := sum(text_key(outcome.case.input) in known for outcome in self.outcomes):
            notes.append(f"Cases that are also examples, and so flatter the router: {seen:,}.")
        if failures := self.failures:
            notes.append(
                f"The model call failed for {counted(len(failures), 'case')} "
                f"({failures[0].failure}). They count as misses, never as fallbacks."
            )
        if self.min_accuracy and self.accuracy < self.min_accuracy:
            notes.append(
                f"Accuracy {self.accuracy:.4f} is below the minimum of {self.min_accuracy:g}."
            )
        return notes

    def to_dict(self) -> dict[str, Any]:
        """The figures and the misses as plain data, as `routerchain eval --json` prints them."""
        return {
            "passed": self.passed,
            "router": self.router,
            "threshold": self.threshold,
            "cases": len(self.outcomes),
            "accuracy": self.accuracy,
            "fallback_recall": self.fallback_recall,
            "coverage": self.coverage,
            "precision": self.precision,
            "llm_calls": self.llm_calls,
            "failures": len(self.failures),
            "latency_ms": self.latency_ms,
            "notes": self.notes,
            "experts": {name: score._asdict() for name, score in self.experts.items()},
            "curve": [point._asdict() for point in self.curve],
            "misses": [outcome.to_dict() for outcome in self.misses],
        }

    @property
    def _routed(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.actual not in (None, DEFAULT)]


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
