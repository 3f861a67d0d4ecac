"""What became of an answer test, and what the calls cost."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

from routerchain.catalog import Catalog, Expert
from routerchain.catalog.answers import AnswerTest
from routerchain.catalog.problems import place_of
from routerchain.evaluation.wording import counted

Status = Literal["passed", "failed", "error"]
Role = Literal["answering", "routing", "judging"]


class AnswerCase(NamedTuple):
    expert: Expert
    test: AnswerTest

    @property
    def place(self) -> str:
        return place_of(self.expert.path, self.test.line) or self.expert.name


@dataclass(frozen=True, slots=True)
class Exchange:
    """One message of a test, and the chain's answer to it."""

    input: str
    expert: str
    text: str
    tool_runs: Sequence[dict[str, Any]] = ()
    sources: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class Check:
    kind: str
    """The test's key, or `route`."""
    wanted: str
    passed: bool
    message: str
    """What was found, as a sentence."""


@dataclass(frozen=True, slots=True)
class AnswerOutcome:
    case: AnswerCase
    exchanges: Sequence[Exchange] = ()
    checks: Sequence[Check] = ()
    error: str | None = None
    """Why the test couldn't be finished. It never quotes a provider, since reports get shared."""
    seconds: float = 0.0
    cause: Exception | None = field(default=None, repr=False, compare=False)
    """The provider's own failure, if that is the error."""

    @property
    def status(self) -> Status:
        return "error" if self.error else "failed" if self.problems else "passed"

    @property
    def problems(self) -> list[str]:
        failed = [check.message for check in self.checks if not check.passed]
        return [*failed, self.error] if self.error else failed

    @property
    def answer(self) -> Exchange | None:
        """The answer to the last message, if the conversation got that far."""
        return self.exchanges[-1] if len(self.exchanges) == len(self.case.test.messages) else None

    def transcript(self) -> list[tuple[str, str]]:
        """Each speaker, and what they said or did."""
        lines = []
        for exchange in self.exchanges:
            lines.append(("user", exchange.input))
            for run in exchange.tool_runs:
                arguments = ", ".join(f"{name}={value!r}" for name, value in run["args"].items())
                result = run["error"] or run["result"]
                lines.append(("tool", f"{run['name']}({arguments}) → {result}"))
            lines.append((exchange.expert, exchange.text))
        return lines + [("user", text) for text in self.case.test.messages[len(self.exchanges) :]]

    def to_dict(self) -> dict[str, Any]:
        expert, test = self.case
        return {
            "expert": expert.name,
            "input": test.to_dict()["input"],
            "file": expert.path and str(expert.path),
            "line": test.line,
            "status": self.status,
            "answer": self.answer and self.answer.text,
            "checks": [asdict(check) for check in self.checks],
            "error": self.error,
            "conversation": [asdict(exchange) for exchange in self.exchanges],
            "seconds": self.seconds,
        }


@dataclass(slots=True)
class Usage:
    """The calls that one run sent to models. A reply from the cache costs no tokens."""

    calls: int = 0
    cached: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    unmetered: int = 0
    """The replies that came with no count of tokens."""

    @classmethod
    def total(cls, parts: "Mapping[Role, Usage]") -> "Usage":
        return cls(*map(sum, zip(*(asdict(part).values() for part in parts.values()), strict=True)))

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def about_tokens(self) -> str:
        unknown = f", and none reported for {counted(self.unmetered, 'call')}"
        return (
            f"{self.input_tokens:,} in, {self.output_tokens:,} out{unknown * bool(self.unmetered)}"
        )


@dataclass(frozen=True, repr=False)
class AnswerScores:
    """Every answer test's outcome, and the figures that reports show."""

    catalog: Catalog
    router: str
    outcomes: Sequence[AnswerOutcome]
    usage_by_role: Mapping[Role, Usage]

    @property
    def passed(self) -> bool:
        """Whether every test passed. An error is never a pass."""
        return not (self.failures or self.errors)

    @property
    def failures(self) -> list[AnswerOutcome]:
        """The tests whose answer was wrong."""
        return [outcome for outcome in self.outcomes if outcome.status == "failed"]

    @property
    def errors(self) -> list[AnswerOutcome]:
        """The tests that got no whole answer, or no verdict."""
        return [outcome for outcome in self.outcomes if outcome.status == "error"]

    @property
    def usage(self) -> Usage:
        """The `calls` made, the replies that were `cached`, and the `tokens` spent."""
        return Usage.total(self.usage_by_role)

    @cached_property
    def experts(self) -> dict[str, Counter[Status]]:
        """For each expert that was tested, how many of its tests ended in each way."""
        counts: dict[str, Counter[Status]] = {}
        for outcome in self.outcomes:
            counts.setdefault(outcome.case.expert.name, Counter())[outcome.status] += 1
        return counts

    @property
    def untested(self) -> list[str]:
        """The experts that have no answer tests, so that nothing guards their prompts."""
        return [name for name, expert in self.catalog.items() if not expert.answers]

    @property
    def summary(self) -> str:
        """The verdict, in one line."""
        counts = Counter(outcome.status for outcome in self.outcomes)
        return (
            f"{counted(len(self.outcomes), 'answer test')}: {counts['passed']:,} passed, "
            f"{counts['failed']:,} failed, {counted(counts['error'], 'error')}."
        )

    def to_dict(self) -> dict[str, Any]:
        """Plain data, as `routerchain eval --answers --json` prints it."""
        roles = {role: asdict(usage) for role, usage in self.usage_by_role.items()}
        return {
            "passed": self.passed,
            "router": self.router,
            "tests": len(self.outcomes),
            "failures": len(self.failures),
            "errors": len(self.errors),
            "usage": {**asdict(self.usage), **roles},
            "untested": self.untested,
            "results": [outcome.to_dict() for outcome in self.outcomes],
        }


class Unfinished(Exception):
    """A test can be neither passed nor failed. The message is its `error`."""
