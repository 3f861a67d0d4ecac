"""The two charts of the HTML report."""

import math
from xml.etree.ElementTree import Element

from routerchain.catalog.expert import DEFAULT
from routerchain.evaluation.reports.markup import tag
from routerchain.evaluation.scores import Scores
from routerchain.evaluation.wording import percent

_ROOMY_MATRIX = 10
_LEAST_COVERAGE = 0.02
_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 500, 14, 270


def confusion_matrix(evaluation: Scores) -> Element:
    """A grid in which only the cells that have cases exist, so that its size follows theirs."""
    confused = [name for pair, _ in evaluation.mistakes if DEFAULT not in pair for name in pair]
    used = {name for pair in evaluation.confusion for name in pair}
    names = [
        name for name in dict.fromkeys([DEFAULT, *confused, *evaluation.catalog]) if name in used
    ]
    places = {name: place for place, name in enumerate(names, 2)}

    cells = [tag("span", class_="corner")]
    for name, place in places.items():
        cells.append(tag("span", name, title=name, class_="row", style=f"grid-row:{place}"))
        cells.append(tag("span", name, title=name, class_="column", style=f"grid-column:{place}"))
    for (expected, actual), count in evaluation.confusion.items():
        cases = evaluation.experts[expected].cases
        share = count / cases
        wrong = {} if expected == actual else {"data_from": expected, "data_to": actual}
        cell = tag(
            "button" if wrong else "span",
            str(count),
            class_="cell",
            title=f"{expected} → {actual}: {count:,} of {cases:,}",
            style=f"grid-area:{places[expected]}/{places[actual]};--share:{share**0.5:.2f}",
            **wrong,
        )
        cells.append(cell)
    size = "roomy" if len(names) <= _ROOMY_MATRIX else "dense"
    grid = tag("div", *cells, class_=f"matrix {size}", style=f"--experts:{len(names)}")
    return tag("div", grid, class_="scroll", tabindex=0)


def coverage_curve(evaluation: Scores) -> Element:
    # The first points rest on a handful of cases, and one miss there would set the whole scale.
    points = [point for point in evaluation.curve if point.coverage >= _LEAST_COVERAGE]
    precision = evaluation.precision
    lowest = min(
        [0.9, *(point.precision for point in points), 1 if precision is None else precision]
    )
    floor = math.floor(lowest * 5) / 5

    def x(coverage: float) -> float:
        return round(_LEFT + coverage * (_RIGHT - _LEFT), 1)

    def y(share: float) -> float:
        return round(_TOP + (1 - share) / (1 - floor) * (_BOTTOM - _TOP), 1)

    def dot(coverage: float, share: float, label: str, kind: str) -> Element:
        title = tag("title", f"{label}: coverage {percent(coverage)}, precision {percent(share)}")
        return tag("circle", title, cx=x(coverage), cy=y(share), r=5, class_=kind)

    parts = [
        tag("text", "Coverage", x=x(0.5), y=_BOTTOM + 40),
        tag("text", "Precision", transform=f"translate(12 {(_TOP + _BOTTOM) / 2}) rotate(-90)"),
    ]
    for step in (0, 0.25, 0.5, 0.75, 1):
        share = floor + step * (1 - floor)
        parts += [
            tag("line", x1=_LEFT, x2=_RIGHT, y1=y(share), y2=y(share)),
            tag("text", f"{share:.0%}", x=_LEFT - 22, y=y(share) + 4),
            tag("text", f"{step:.0%}", x=x(step), y=_BOTTOM + 20),
        ]
    line = " ".join(f"{x(point.coverage)},{y(point.precision)}" for point in points)
    parts.append(tag("polyline", points=line))
    parts += (dot(p.coverage, p.precision, f"Threshold {p.threshold:g}", "step") for p in points)
    if precision is not None:
        now = evaluation.coverage
        parts.append(dot(now, precision, "This run", "now"))
        parts.append(tag("text", "this run", x=x(now) - 34, y=y(precision) + 16, class_="now"))
    label = "Precision at each level of coverage"
    return tag("svg", *parts, viewBox="0 0 520 316", role="img", aria_label=label)
