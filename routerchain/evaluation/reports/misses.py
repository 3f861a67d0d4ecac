"""The report's list of the cases that went wrong, and of what drew each one away."""

from collections.abc import Iterator, Mapping
from itertools import zip_longest
from typing import TypeAlias
from xml.etree.ElementTree import Element

from routerchain.catalog import Catalog
from routerchain.catalog.expert import DEFAULT
from routerchain.evaluation.reports.document import place, section, table
from routerchain.evaluation.reports.markup import breakable, tag
from routerchain.evaluation.scores import Outcome, Scores
from routerchain.evaluation.wording import one_line

_PAIRS_SHOWN, _FALLBACKS_SHOWN = 6, 3
_QUESTION_CHARACTERS = 2000

_Places: TypeAlias = Mapping[tuple[str, str], str]


def misses_section(evaluation: Scores) -> Element:
    title = "Failed tests" if evaluation.own_tests else "Misses"
    if not evaluation.misses:
        return section("misses", title, "None: every case went where it should.")
    about = "Those that went to a wrong expert come before the fallbacks, the most confident first."
    misses = sorted(
        evaluation.misses, key=lambda miss: (miss.actual == DEFAULT, -miss.decision.confidence)
    )
    places = _places(evaluation.catalog)
    rows = (_row(miss, evaluation.catalog, places) for miss in misses)
    return section(
        "misses",
        title,
        about,
        *_commonest(evaluation),
        _controls(evaluation),
        table(["Question", "Expected", "Went to", "Nearest examples"], rows),
        tag("button", "Show more", id="more", hidden=""),
    )


def _commonest(evaluation: Scores) -> Iterator[Element]:
    """Fallbacks are apart, since they would crowd out the experts that take each other's cases."""
    repeated = [pair for pair, count in evaluation.mistakes if count > 1]
    groups = {
        "Most confused": [pair for pair in repeated if DEFAULT not in pair][:_PAIRS_SHOWN],
        "Fell back most": [pair for pair in repeated if pair[1] == DEFAULT][:_FALLBACKS_SHOWN],
        "Should fall back": [pair for pair in repeated if pair[0] == DEFAULT][:_FALLBACKS_SHOWN],
    }
    for label, pairs in groups.items():
        if pairs:
            buttons = (_pair(*pair, evaluation.confusion[pair]) for pair in pairs)
            yield tag("div", tag("h3", label), tag("div", *buttons), class_="pairs")


def _pair(expected: str, actual: str, count: int) -> Element:
    label = breakable(f"{expected} → {actual} ")
    return tag("button", *label, tag("b", f"{count:,}"), data_from=expected, data_to=actual)


def _controls(evaluation: Scores) -> Element:
    names = sorted(name for name, score in evaluation.experts.items() if score.weakest < 1)
    options = (tag("option", name, value=name) for name in names)
    return tag(
        "div",
        tag("input", type="search", placeholder="Find words", aria_label="Search the questions"),
        tag("select", tag("option", "Every expert", value=""), *options, aria_label="Expert"),
        tag("button", "Clear", id="clear", hidden=""),
        tag("output"),
        class_="controls",
    )


def _row(miss: Outcome, catalog: Catalog, places: _Places) -> Element:
    case, decision = miss.case, miss.decision
    how = f"{decision.confidence:.0%} · {decision.reason}" if miss.actual else decision.reason
    taker = catalog.get(decision.destination or "", catalog.default)
    if taker.keywords and decision.reason.startswith("rules: the keyword"):
        how += f" {place(taker.path, taker.lines.keywords)}"
    nearest = (
        tag(
            "li",
            tag("span", f"{similarity:.2f} ", class_="quiet"),
            tag("b", name or DEFAULT, class_="good" if name == case.destination else None),
            f" {one_line(text)} ",
            tag("cite", places.get((name or DEFAULT, text), "")),
        )
        for text, name, similarity in decision.nearest
    )
    question = tag("bdi", one_line(case.input, _QUESTION_CHARACTERS))
    actual = tag("b", *breakable(miss.actual or "no decision"), class_="bad")
    return tag(
        "tr",
        tag("td", question, tag("small", place(case.file, case.line))),
        tag("td", tag("b", *breakable(miss.expected), class_="good")),
        tag("td", actual, tag("small", how)),
        tag("td", tag("ul", *nearest)) if decision.nearest else tag("td"),
        data_from=miss.expected,
        data_to=miss.actual,
    )


def _places(catalog: Catalog) -> _Places:
    """Where each text that a router learns from is written, by its expert's name and itself."""
    return {
        (expert.name, text): place(expert.path, line)
        for expert in catalog.with_default()
        for text, line in [
            (expert.description, expert.lines.start),
            *zip_longest(expert.examples, expert.lines.examples),
        ]
    }
