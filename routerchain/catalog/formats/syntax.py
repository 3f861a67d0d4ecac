"""From a file's text to nodes: JSON, YAML, or Markdown with YAML between two `---` lines."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from routerchain.catalog.formats.as_typed import quote_text
from routerchain.catalog.formats.nodes import Node, parse_json, refuse
from routerchain.catalog.problems import CatalogError, Problem, Report
from routerchain.core.errors import InputError, LimitError
from routerchain.core.files import read_text
from routerchain.limits import FILE_VALUES

_OPENING = re.compile(r"\s*+---[ \t]*+(?:\n|\Z)")
_CLOSING = re.compile(r"^---[ \t]*+(?:\n|\Z)", re.MULTILINE)
# One marker is enough, since a merge may be half tidied. Two things only look like one: the SEARCH
# and REPLACE that coding prompts teach, and a sentence that an email quotes seven deep.
_CONFLICT_MARKER = re.compile(
    r"^<{7} (?!SEARCH\b)\S|^>{7} (?!REPLACE\b)(?:\S++(?: \(.*)?|Stashed changes)$", re.MULTILINE
)


@dataclass(frozen=True, slots=True)
class Markdown:
    """`header` is None if the file has no front matter."""

    header: Node | None
    body: str
    body_line: int


def read_source(path: Path) -> str:
    text = unix_newlines(read_text(path))
    if text.count("\n") > FILE_VALUES:
        raise LimitError(f"{path} has more lines than the limit of {FILE_VALUES:,}. Split it.")
    refuse_conflict_markers(text, path)
    return text


def refuse_conflict_markers(text: str, file: Path | None) -> None:
    if ("<<<<<<<" in text or ">>>>>>>" in text) and (marker := _CONFLICT_MARKER.search(text)):
        line = text.count("\n", 0, marker.start()) + 1
        fix = "Finish the merge. If the line is meant as text, put a space before it."
        raise CatalogError([Problem(file, line, "This line is a git conflict marker.", fix)])


def unix_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def parse_data(text: str, suffix: str, *, as_typed: bool = True) -> Node:
    """`as_typed` is for a catalog's own keys: see `as_typed.py`."""
    if suffix.lower() == ".json":
        return parse_json(text)
    from routerchain.catalog.formats.yaml_nodes import (
        parse_yaml,
    )  # a JSON catalog starts without PyYAML

    return parse_yaml(quote_text(text) if as_typed else text)


def has_front_matter(text: str) -> bool:
    return _OPENING.match(text) is not None


def parse_markdown(text: str, *, as_typed: bool = True) -> Markdown:
    opening = _OPENING.match(text)
    if opening is None:
        return Markdown(None, text, 1)
    lines_above = opening[0].count("\n")
    closing = _CLOSING.search(text, opening.end())
    if closing is None:
        refuse(lines_above, "This '---' is never closed.", "Add a '---' line above the prompt.")
    front_matter = "\n" * lines_above + text[opening.end() : closing.start()]
    header = parse_data(front_matter, ".yaml", as_typed=as_typed)
    return Markdown(header, text[closing.end() :], text.count("\n", 0, closing.end()) + 1)


@contextmanager
def reporting(report: Report) -> Iterator[None]:
    """Turn a failure to read a file into its problems, and carry on after the block."""
    try:
        yield
    except CatalogError as error:
        report.problems.extend(replace(problem, file=report.file) for problem in error.problems)
    except InputError as error:
        report.add_error(None, error)
    except OSError as error:
        report.add(None, f"This file can't be read: {error.strerror}.", "Check its permissions.")
