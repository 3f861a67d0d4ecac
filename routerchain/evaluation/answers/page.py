"""Answer tests as one HTML page, in the routing report's style."""

from importlib.resources import files
from xml.etree.ElementTree import Element, tostring

from routerchain.evaluation import reports
from routerchain.evaluation.answers.outcomes import AnswerOutcome, AnswerScores, Status
from routerchain.evaluation.reports.markup import tag
from routerchain.evaluation.wording import counted, one_line, some

_WORST_FIRST: tuple[Status, ...] = ("failed", "error", "passed")


def html_report(scores: AnswerScores) -> str:
    style = "".join(
        files(p).joinpath("page.css").read_text("utf-8") for p in (reports, __package__)
    )
    name = scores.catalog.path.resolve().name if scores.catalog.path else "catalog"
    policy = "default-src 'none'; style-src 'unsafe-inline'"
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"{name}: answer tests"),
        tag("style", style),
    )
    outcomes = sorted(scores.outcomes, key=lambda outcome: _WORST_FIRST.index(outcome.status))
    about = tag("p", "Failures and errors come first. Open any test for its conversation.")
    tests = tag("section", tag("h2", "Tests"), about, *map(_test, outcomes), id="tests")
    body = tag("body", _heading(scores, name), tag("main", tests, _experts(scores)))
    return f"<!doctype html>\n{tostring(tag('html', head, body, lang='en'), 'unicode', 'html')}\n"


def _heading(scores: AnswerScores, name: str) -> Element:
    tests, usage = len(scores.outcomes), scores.usage
    failures, errors = len(scores.failures), len(scores.errors)
    figures = [
        ("Passed", tests - failures - errors, f"of {tests:,}"),
        ("Failed", failures, "a wrong answer"),
        ("Errors", errors, "no answer, or no verdict"),
        ("Model calls", usage.calls, f"and {usage.cached:,} from the cache"),
        ("Tokens", usage.tokens, usage.about_tokens),
    ]
    cards = (
        tag("div", tag("dt", label), tag("dd", f"{value:,}"), tag("dd", detail, class_="quiet"))
        for label, value, detail in figures
    )
    return tag(
        "header",
        tag("h1", name, _badge("failed" if failures else "error" if errors else "passed")),
        tag("p", f"{counted(tests, 'answer test')} · {scores.router} router"),
        tag("dl", *cards, class_="figures"),
    )


def _test(outcome: AnswerOutcome) -> Element:
    expert, test = outcome.case
    title = tag(
        "summary", _badge(outcome.status), tag("b", expert.name), f" {one_line(test.title)}"
    )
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
    findings = tag("div", tag("small", outcome.case.place), tag("ul", *checks, class_="checks"))
    content = tag("div", tag("dl", *said, class_="said"), findings, class_="test")
    return tag("details", title, content, open="" if outcome.problems else None)


def _experts(scores: AnswerScores) -> Element:
    head = tag("tr", *(tag("th", text) for text in ("Expert", "Failed", "Errors", "Passed")))
    rows = (
        tag("tr", tag("td", name), *(tag("td", f"{counts[status]:,}") for status in _WORST_FIRST))
        for name, counts in scores.experts.items()
    )
    about = "Every expert has answer tests."
    if scores.untested:
        about = f"These have no answer tests: {some(scores.untested)}."
    table = tag("table", tag("thead", head), tag("tbody", *rows))
    return tag("section", tag("h2", "Experts"), tag("p", about), table, id="tested")


def _badge(status: Status) -> Element:
    return tag("span", status, class_=f"badge {status}")
