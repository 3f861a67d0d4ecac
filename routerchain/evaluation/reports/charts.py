"""The two charts of the HTML report."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from routerchain.catalog.expert import DEFAULT
from routerchain.evaluation.reports.markup import breakable, tag
from routerchain.evaluation.scores import Point, Scores

_ROOMY_MATRIX = 10
_LABEL_END = 18
_LEAST_COVERAGE = 0.01
_LINES = ("accuracy", "coverage", "precision")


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
        for kind in ("row", "column"):
            label = tag("span", *breakable(_shortened(name)))
            cells.append(tag("span", label, title=name, class_=kind, style=f"grid-{kind}:{place}"))
    for expected, actual in sorted(evaluation.confusion, key=lambda pair: [*map(places.get, pair)]):
        count, cases = evaluation.confusion[expected, actual], evaluation.experts[expected].cases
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
    return tag("div", grid, class_="scroll")


def threshold_chart(points: Sequence[Point], now: Point) -> list[Element]:
    """A legend and a plot. Only the lines stretch, so that the text is legible at any width."""
    lines = tag(
        "svg",
        *(_line(points, name) for name in _LINES),
        viewBox="0 0 1 1",
        preserveAspectRatio="none",
    )
    axes = []
    for share in (0, 0.25, 0.5, 0.75, 1):
        x, y = f"{share:.0%}", f"{1 - share:.0%}"
        axes += [
            tag("line", x1=0, x2="100%", y1=y, y2=y),
            tag("text", x, x=-22, y=y, dy=4),
            tag("text", f"{share:g}", x=x, y="100%", dy=18),
        ]
    x = f"{now.threshold:.1%}"
    markers = [
        tag("text", "this run", x=x, y=-8),
        *(tag("line", x1=x, x2=x, y1=0, y2="100%", class_=kind) for kind in ("now", "chosen")),
    ]
    label = "Accuracy, coverage and precision at each threshold"
    legend = (tag("li", name.capitalize(), class_=name) for name in _LINES)
    plot = tag("svg", *axes, *markers, lines, role="img", aria_label=label)
    return [tag("ul", *legend, class_="legend"), plot]


def _line(points: Sequence[Point], figure: str) -> Element:
    if figure == "precision":  # among a handful of cases, one miss would draw a cliff
        points = [point for point in points if point.coverage >= _LEAST_COVERAGE]
    shares = ((point.threshold, getattr(point, figure)) for point in points)
    corners = (f"{x},{1 - share:.4f}" for x, share in shares)
    return tag("polyline", points=" ".join(corners), class_=figure)


def _shortened(name: str) -> str:
    """Names that are alike differ at one end or the other, so it is the middle that goes."""
    return f"{name[:_LABEL_END]}…{name[-_LABEL_END:]}" if len(name) > 2 * _LABEL_END + 1 else name
