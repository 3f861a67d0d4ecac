"""An evaluation as one HTML page."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from xml.etree.ElementTree import Element, tostring

from routerchain.catalog.expert import DEFAULT
from routerchain.evaluation.reports.charts import confusion_matrix, coverage_curve
from routerchain.evaluation.reports.markup import tag
from routerchain.evaluation.scores import Outcome, Score, Scores
from routerchain.evaluation.wording import counted, milliseconds, one_line, percent

_PAIRS_SHOWN = 8


def html_report(evaluation: Scores) -> str:
    style, script = (
        files(__package__).joinpath(name).read_text("utf-8") for name in ("page.css", "page.js")
    )
    digest = b64encode(sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    name = evaluation.catalog.path.resolve().name if evaluation.catalog.path else "catalog"
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"{name}: routing evaluation"),
        tag("style", style),
    )
    sections = _sections(evaluation)
    body = tag("body", _heading(evaluation, name), tag("main", *sections), tag("script", script))
    return f"<!doctype html>\n{tostring(tag('html', head, body, lang='en'), 'unicode', 'html')}\n"


def _heading(evaluation: Scores, name: str) -> Element:
    title = tag("h1", name)
    if evaluation.own_tests or evaluation.min_accuracy is not None or evaluation.failures:
        verdict = "passed" if evaluation.passed else "failed"
        title.append(tag("span", verdict, class_=f"badge {verdict}"))
    file = evaluation.outcomes[0].case.file
    source = " from its own tests" if evaluation.own_tests else f" from {file.name}" if file else ""
    about = (
        f"{counted(len(evaluation.catalog), 'expert')} · "
        f"{counted(len(evaluation.outcomes), 'case')}{source} · {evaluation.router} router"
    )
    notes = (tag("p", note, class_="note") for note in evaluation.notes)
    return tag("header", title, tag("p", about), *notes, _figures(evaluation))


def _figures(evaluation: Scores) -> Element:
    cases, latency = len(evaluation.outcomes), evaluation.latency_ms
    fallbacks = (
        f"{evaluation.confusion[DEFAULT, DEFAULT]:,} of {evaluation.experts[DEFAULT].cases:,}"
    )
    figures = [
        (
            "Accuracy",
            percent(evaluation.accuracy),
            f"{cases - len(evaluation.misses):,} of {cases:,} right",
        ),
        ("Fallback recall", percent(evaluation.fallback_recall), f"{fallbacks} right"),
        ("Coverage", percent(evaluation.coverage), "sent to an expert"),
        ("Precision", percent(evaluation.precision), "of those, right"),
        ("LLM calls", f"{evaluation.llm_calls:,}", f"{evaluation.llm_calls / cases:.2g} a case"),
        ("Median latency", milliseconds(latency["median"]), f"p95 {milliseconds(latency['p95'])}"),
    ]
    cards = (
        tag("div", tag("dt", label), tag("dd", value), tag("dd", detail, class_="quiet"))
        for label, value, detail in figures
    )
    return tag("dl", *cards, class_="figures")


def _sections(evaluation: Scores) -> list[Element]:
    def section(name: str, title: str, about: str, *content: Element) -> Element:
        return tag("section", tag("h2", title), tag("p", about), *content, id=name)

    return [
        section(
            "confusion",
            "Confusion matrix",
            "Rows are where cases belong, and columns where they went. The most confused come "
            "first; scroll for any others. Choose a red cell for its misses.",
            confusion_matrix(evaluation),
        ),
        section(
            "curve",
            "Coverage against precision",
            "A higher threshold sends fewer cases to an expert, and more of them to the right one."
            + _best_threshold(evaluation),
            coverage_curve(evaluation),
        ),
        section(
            "experts",
            "Experts",
            "The weakest first. One with low recall loses its questions; one with low precision "
            "takes others'.",
            _experts(evaluation),
        ),
        section(
            "misses",
            "Misses",
            "Those that went to a wrong expert come first, then the fallbacks, each by confidence."
            if evaluation.misses
            else "None: every case went where it should.",
            *(_misses(evaluation) if evaluation.misses else ()),
        ),
    ]


def _best_threshold(evaluation: Scores) -> str:
    best = max(evaluation.curve, key=lambda point: point.accuracy, default=None)
    if evaluation.router != "embedding" or best is None or best.accuracy <= evaluation.accuracy:
        return ""
    return f" On these cases, accuracy peaks at {percent(best.accuracy)} with {best.threshold:g}."


def _experts(evaluation: Scores) -> Element:
    def bar(share: float | None) -> Element:
        return tag("td", percent(share), class_="bar", style=f"--share:{share or 0:.0%}")

    def row(name: str, score: Score) -> Element:
        label = tag("button", name, data_expert=name) if score.weakest < 1 else name
        cases = tag("td", f"{score.cases:,}", class_="number")
        return tag("tr", tag("td", label), cases, bar(score.precision), bar(score.recall))

    scores = sorted(evaluation.experts.items(), key=lambda item: item[1].weakest)
    rows = [row(name, score) for name, score in scores]
    return tag("div", _table(["Expert", "Cases", "Precision", "Recall"], rows), class_="scroll")


def _misses(evaluation: Scores) -> list[Element]:
    pairs = (
        tag("button", f"{wanted} → {got} ", tag("b", f"{count:,}"), data_from=wanted, data_to=got)
        for (wanted, got), count in evaluation.mistakes[:_PAIRS_SHOWN]
    )
    controls = tag(
        "div",
        tag("input", type="search", placeholder="Search the misses", aria_label="Search"),
        tag("output"),
        tag("button", "Show all", id="all", hidden=""),
        class_="controls",
    )
    misses = sorted(
        evaluation.misses, key=lambda miss: (miss.actual == DEFAULT, -miss.decision.confidence)
    )
    table = _table(["Question", "Expected", "Went to", "Nearest examples"], [*map(_miss, misses)])
    more = tag("button", "Show more", id="more", hidden="")
    return [tag("div", *pairs, class_="pairs"), controls, table, more]


def _miss(outcome: Outcome) -> Element:
    case, decision = outcome.case, outcome.decision
    place = f"{case.file.name}:{case.line}" if case.file else ""
    how = f"{decision.confidence:.0%} · {decision.reason}" if outcome.actual else decision.reason
    nearest = (
        tag(
            "li",
            tag("span", f"{similarity:.2f} ", class_="quiet"),
            tag("b", name or DEFAULT, class_="good" if name == case.destination else None),
            f" {one_line(text)}",
        )
        for text, name, similarity in decision.nearest
    )
    return tag(
        "tr",
        tag("td", tag("bdi", one_line(case.input, 2000)), tag("small", place)),
        tag("td", tag("b", outcome.expected, class_="good")),
        tag("td", tag("b", outcome.actual or "no decision", class_="bad"), tag("small", how)),
        tag("td", tag("ul", *nearest)),
        data_from=outcome.expected,
        data_to=outcome.actual,
    )


def _table(headers: list[str], rows: list[Element]) -> Element:
    head = tag("tr", *(tag("th", header, scope="col") for header in headers))
    return tag("table", tag("thead", head), tag("tbody", *rows))
