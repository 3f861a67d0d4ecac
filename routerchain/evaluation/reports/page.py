"""An evaluation as one HTML page."""

from xml.etree.ElementTree import Element

from routerchain.catalog.expert import DEFAULT
from routerchain.evaluation.reports.charts import confusion_matrix
from routerchain.evaluation.reports.document import (
    asset,
    cards,
    document,
    header,
    name_of,
    section,
    table,
)
from routerchain.evaluation.reports.markup import breakable, tag
from routerchain.evaluation.reports.misses import misses_section
from routerchain.evaluation.reports.thresholds import threshold_section
from routerchain.evaluation.scores import Score, Scores
from routerchain.evaluation.wording import counted, milliseconds, percent


def html_report(evaluation: Scores) -> str:
    parts = misses_section, threshold_section, _confusion, _experts
    sections = [part(evaluation) for part in parts]
    links = (tag("a", each.findtext("h2", ""), href=f"#{each.get('id')}") for each in sections)
    return document(
        f"{name_of(evaluation.catalog)}: routing evaluation",
        _header(evaluation),
        tag("nav", *links, aria_label="Sections"),
        tag("main", *sections),
        script=asset("page.js"),
    )


def _header(evaluation: Scores) -> Element:
    verdict = None
    if evaluation.own_tests or evaluation.min_accuracy is not None or evaluation.failures:
        verdict = "passed" if evaluation.passed else "failed"
    file = evaluation.outcomes[0].case.file
    source = " from its own tests" if evaluation.own_tests else f" from {file.name}" if file else ""
    facts = [
        counted(len(evaluation.catalog), "expert"),
        counted(len(evaluation.outcomes), "case") + source,
        f"{evaluation.router} router",
    ]
    notes = (tag("p", note, class_="note") for note in evaluation.notes)
    return header(name_of(evaluation.catalog), verdict, facts, *notes, _figures(evaluation))


def _figures(evaluation: Scores) -> Element:
    cases, latency, calls = len(evaluation.outcomes), evaluation.latency_ms, evaluation.llm_calls
    right = f"{cases - len(evaluation.misses):,} of {cases:,}"
    fallbacks = (
        f"{evaluation.confusion[DEFAULT, DEFAULT]:,} of {evaluation.experts[DEFAULT].cases:,}"
    )
    figures = [
        ("Accuracy", percent(evaluation.accuracy), f"{right} right"),
        ("Coverage", percent(evaluation.coverage), "sent to an expert"),
        ("Precision", percent(evaluation.precision), "of those, right"),
        ("Fallback recall", percent(evaluation.fallback_recall), f"{fallbacks} right"),
        ("LLM calls", f"{calls:,}", f"{calls / cases:.2g} a case"),
        ("Median latency", milliseconds(latency["median"]), f"p95 {milliseconds(latency['p95'])}"),
    ]
    return cards(figures)


def _confusion(evaluation: Scores) -> Element:
    about = (
        "Rows are where cases belong, and columns where they went. The most confused come first. "
        "Choose a red cell for its misses; the arrow keys move between them."
    )
    return section("confusion", "Confusion matrix", about, confusion_matrix(evaluation))


def _experts(evaluation: Scores) -> Element:
    def bar(share: float | None) -> Element:
        return tag("td", percent(share), class_="bar", style=f"--share:{share or 0:.0%}")

    def row(name: str, score: Score) -> Element:
        label = breakable(name)
        if score.weakest < 1:
            label = [tag("button", *label, data_expert=name)]
        cases = tag("td", f"{score.cases:,}")
        return tag("tr", tag("td", *label), cases, bar(score.precision), bar(score.recall))

    about = (
        "The weakest first. One with low recall loses its questions; one with low precision "
        "takes others'. Choose a name for its misses."
    )
    scores = sorted(evaluation.experts.items(), key=lambda item: item[1].weakest)
    rows = table(["Expert", "Cases", "Precision", "Recall"], (row(*each) for each in scores))
    return section("experts", "Experts", about, tag("div", rows, class_="scroll"))
