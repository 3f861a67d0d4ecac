"""What every report page is made of: one dated file, which makes no request."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from routerchain.catalog import Catalog
from routerchain.catalog.problems import place_of
from routerchain.evaluation.reports.markup import tag


def document(title: str, *body: Element, style: str = "", script: str = "") -> str:
    """`style` adds to the shared style sheet. No script can run but `script`."""
    policy = "default-src 'none'; style-src 'unsafe-inline'"
    if script:
        policy += f"; script-src 'sha256-{b64encode(sha256(script.encode()).digest()).decode()}'"
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", asset("page.css"), style),
        *([tag("script", script)] if script else []),
    )
    page = tag("html", head, tag("body", *body), lang="en")
    return f"<!doctype html>\n{tostring(page, 'unicode', 'html')}\n"


def unfinished_page(why: str) -> str:
    """Stands in for the report of a run that has no result."""
    title = "No result"
    return document(title, header(title, None, [], tag("p", why, class_="note")))


def asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


def name_of(catalog: Catalog) -> str:
    return catalog.path.resolve().name if catalog.path else "catalog"


def place(file: Path | None, line: int | None) -> str:
    """Without the folder, since a page is read on other machines."""
    return place_of(file.name, line) if file else ""


def header(name: str, verdict: str | None, facts: Sequence[str], *content: Element) -> Element:
    now = datetime.now(UTC)
    date = tag("time", f"{now:%Y-%m-%d %H:%M} UTC", datetime=now.isoformat(timespec="seconds"))
    title = tag("h1", name, " ", badge(verdict)) if verdict else tag("h1", name)
    return tag("header", title, tag("p", *(f"{fact} · " for fact in facts), date), *content)


def badge(status: str) -> Element:
    return tag("span", status, class_=f"badge {status}")


def cards(figures: Iterable[tuple[str, str, str]]) -> Element:
    """Each figure is a label, a value and a few words about it."""
    each = (
        tag("div", tag("dt", label), tag("dd", value), tag("dd", detail, class_="quiet"))
        for label, value, detail in figures
    )
    return tag("dl", *each, class_="figures")


def section(name: str, title: str, about: str, *content: Element) -> Element:
    return tag("section", tag("h2", title, tabindex=-1), tag("p", about), *content, id=name)


def table(headings: Iterable[str], rows: Iterable[Element]) -> Element:
    head = tag("tr", *(tag("th", heading, scope="col") for heading in headings))
    return tag("table", tag("thead", head), tag("tbody", *rows))
