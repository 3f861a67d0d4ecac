"""Answer tests as one HTML page, in the routing report's style."""

from importlib.resources import files
from xml.etree.ElementTree import Element

from routerchain.evaluation.answers.outcomes import AnswerOutcome, AnswerScores, Status
from routerchain.evaluation.reports.document import (
    badge,
    cards,
    document,
    header,
    name_of,
    place,
    section,
    table,
)
from routerchain.evaluation.reports.markup import tag
from routerchain.evaluation.wording import counted, one_line, some

_WORST_FIRST: tuple[Status, ...] = ("failed", "error", "passed")


def html_report(scores: AnswerScores) -> str:
    outcomes = sorted(scores.outcomes, key=lambda outcome: _WORST_FIRST.index(outcome.status))
    about = "Failures and errors come first. Open any test for its conversation."
    return document(
        f"{name_of(scores.catalog)}: answer tests",
        _header(scores),
        tag("main", section("tests", "Tests", about, *map(_test, outcomes)), _experts(scores)),
        style=files(__package__).joinpath("page.css").read_text("utf-8"),
    )


def _header(scores: AnswerScores) -> Element:
    tests, usage = len(scores.outcomes), scores.usage
    failures, errors = len(scores.failures), len(scores.errors)
    figures = [
        ("Passed", tests - failures - errors, f"of {tests:,}"),
        ("Failed", failures, "a wrong answer"),
        ("Errors", errors, "no answer, or no verdict"),
        ("Model calls", usage.calls, f"and {usage.cached:,} from the cache"),
        ("Tokens", usage.tokens, usage.about_tokens),
    ]
    return header(
        name_of(scores.catalog),
        "failed" if failures else "error" if errors else "passed",
        [counted(tests, "answer test"), f"{scores.router} router"],
        cards((label, f"{value:,}", detail) for label, value, detail in figures),
    )


def _test(outcome: AnswerOutcome) -> Element:
    expert, test = outcome.case
    title = tag("summary", badge(outcome.status), tag("b", expert.name), f" {one_line(test.title)}")
    said = (
        part
        for speaker, text in outcome.transcript()
        for part in (tag("dt", speaker), tag("dd", text, dir="auto"))
    )
    checks = [tag("li", c.message, class_=None if c.passed else "failed") for c in outcome.checks]
    if outcome.error:
        checks.append(tag("li", outcome.error, class_="error"))
    judged = sum(check.kind == "judge" for check in outcome.checks)
    checks += (tag("li", f"Not judged: {each}", class_="quiet") for each in test.judge[judged:])
    findings = tag(
        "div", tag("small", place(expert.path, test.line)), tag("ul", *checks, class_="checks")
    )
    content = tag("div", tag("dl", *said, class_="said"), findings, class_="test")
    return tag("details", title, content, open="" if outcome.problems else None)


def _experts(scores: AnswerScores) -> Element:
    rows = (
        tag("tr", tag("td", name), *(tag("td", f"{counts[status]:,}") for status in _WORST_FIRST))
        for name, counts in scores.experts.items()
    )
    about = "Every expert has answer tests."
    if scores.untested:
        about = f"These have no answer tests: {some(scores.untested)}."
    headings = "Expert", "Failed", "Errors", "Passed"
    return section("tested", "Experts", about, table(headings, rows))
