"""The report's part for choosing a threshold, and for setting it."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from routerchain.catalog import Catalog
from routerchain.catalog.catalog import bundled_path
from routerchain.catalog.expert import DEFAULT
from routerchain.evaluation.reports.charts import threshold_chart
from routerchain.evaluation.reports.document import section, table
from routerchain.evaluation.reports.markup import tag
from routerchain.evaluation.scores import Point, Scores
from routerchain.evaluation.wording import percent

_LISTED = {step / 10 for step in range(11)}
"""The other rows show only while the slider is on them."""


def threshold_section(evaluation: Scores) -> Element:
    if evaluation.threshold is None:
        about = (
            f"There is no curve for the {evaluation.router} router, because this run can't show "
            "what it would decide at another threshold. Only the embedding router has one."
        )
        return section("threshold", "Threshold", about)

    points = evaluation.curve[::-1]
    now = next(point for point in points if point.threshold == evaluation.threshold)
    best = max(points, key=lambda point: (point.accuracy, -abs(point.threshold - now.threshold)))
    if not evaluation.experts[DEFAULT].cases:
        best = now  # it would always be the lowest
    rows = table(
        ["Threshold", "Accuracy", "Coverage", "Precision"], (_row(p, now, best) for p in points)
    )
    slider = tag(
        "input", type="range", max=len(points) - 1, value=points.index(now), aria_label="Threshold"
    )
    chart = tag("div", *threshold_chart(points, now), slider, class_="chart")
    setting = _setting(evaluation.catalog, now.threshold)
    chooser = tag("div", chart, setting, rows, class_="chooser")
    return section("threshold", "Threshold", " ".join(_advice(evaluation, now, best)), chooser)


def _advice(evaluation: Scores, now: Point, best: Point) -> Iterator[str]:
    yield "These are the figures that the embedding router gives on these cases at each threshold."
    if not evaluation.experts[DEFAULT].cases:
        yield "Every case has an expert, so accuracy favours a low one. Add some that fit none."
    elif best is now:
        yield f"None is more accurate than this run's {now.threshold}."
    else:
        yield f"Accuracy peaks at {percent(best.accuracy)} with {best.threshold}."


def _row(point: Point, now: Point, best: Point) -> Element:
    threshold = point.threshold
    mark = "this run" if point is now else "best" if point is best else ""
    label = f"{threshold:.2f}" if round(threshold, 2) == threshold else str(threshold)
    shares = point.accuracy, point.coverage, point.precision
    return tag(
        "tr",
        tag("td", tag("button", label), " ", tag("mark", mark) if mark else ""),
        *(tag("td", percent(share)) for share in shares),
        class_=None if mark or threshold in _LISTED else "between",
        aria_current="true" if point is now else "false",
        data_threshold=threshold,
    )


def _setting(catalog: Catalog, threshold: float) -> Element:
    """The line that sets a threshold, which depends on how the catalog is kept."""
    path, before, after = catalog.path, "threshold: ", ""
    if path is None or path == bundled_path(path.name):
        where, before = "Pass this to the router's from_catalog.", "threshold="
    elif path.is_dir():
        name = "catalog.yml" if (path / "catalog.yml").exists() else "catalog.yaml"
        where = f"Put this in {path.resolve().name}/{name}."
    else:
        where = f"Put this at the top of {path.name}, with its list of experts under “experts”."
        if path.suffix.lower() == ".json":
            before, after = '"threshold": ', ","
    if catalog.threshold is not None:
        where += f" It replaces {catalog.threshold}."
    line = tag("code", before, tag("span", str(threshold)), after)
    parts = tag("output", aria_live="off"), line, tag("button", "Copy"), tag("small", where)
    return tag("div", *parts, class_="setting")
