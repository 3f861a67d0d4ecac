"""Questions to route, from a file or from a catalog's own `tests`."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import zip_longest
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from routerchain.catalog import Catalog, CatalogError, Problem
from routerchain.catalog.expert import DEFAULT
from routerchain.catalog.formats.syntax import read_source
from routerchain.catalog.formats.tables import read_table
from routerchain.catalog.names import name_key
from routerchain.catalog.problems import closest, place_of
from routerchain.core.errors import InputError, excerpt
from routerchain.limits import QUESTION_CHARACTERS

CaseSource: TypeAlias = str | PathLike[str] | Iterable[tuple[str, str | None]]
"""A table with `input` and `destination`, or such pairs."""


@dataclass(frozen=True, slots=True)
class Case:
    """A question, and the expert that should get it: None for the default."""

    input: str
    destination: str | None
    file: Path | None = None
    line: int | None = None

    @property
    def place(self) -> str:
        return place_of(self.file, self.line)


def tests_of(catalog: Catalog) -> list[Case]:
    return [
        Case(text, None if expert is catalog.default else expert.name, expert.path, line)
        for expert in catalog.with_default()
        for text, line in zip_longest(expert.tests, expert.lines.tests)
    ]


def load_cases(source: CaseSource, names: Collection[str]) -> list[Case]:
    """Read cases, and refuse at once every one that can't be scored against these experts."""
    spellings = {"": None, DEFAULT: None} | {name_key(name): name for name in names}

    @cache
    def advice(name: str) -> str:
        if match := closest(name, [*names, DEFAULT]):
            return f"Did you mean {match!r}?"
        return "Name one of the catalog's, or leave it empty if none fits."

    cases, problems = [], []
    for case in _as_written(source):
        name = case.destination or ""
        if name_key(name) not in spellings:
            fault = f"There is no expert named {excerpt(name)}.", advice(name)
        elif not case.input.strip():
            fault = "This case has no input.", "Add the question, or remove the case."
        elif len(case.input) > QUESTION_CHARACTERS:
            fault = f"This input is over {QUESTION_CHARACTERS:,} characters.", "Shorten it."
        else:
            cases.append(replace(case, destination=spellings[name_key(name)]))
            continue
        problems.append(Problem(case.file, case.line, *fault))
    if problems:
        raise CatalogError(problems)
    if not cases:
        raise InputError("There are no cases. Add some, each with an input and a destination.")
    return cases


def load_questions(source: str | PathLike[str] | Iterable[str]) -> list[str]:
    """Questions with no destination: a .txt file's lines, a table's `input`, or a list."""
    if isinstance(source, str | PathLike):
        path = _existing(source)
        if path.suffix.lower() in (".txt", ""):
            source = read_source(path).split("\n")
        else:
            source = [row["input"] for row in read_table(path, "input")]
    return [question for text in source if (question := text.strip())]


def _as_written(source: CaseSource) -> Iterator[Case]:
    if isinstance(source, str | PathLike):
        path = _existing(source)
        for row in read_table(path, "input", "destination"):
            yield Case(row["input"], row["destination"], path, row.line)
        return
    for number, pair in enumerate(source, 1):
        match pair:
            case (str(text), str() | None as destination):
                yield Case(text, destination, line=number)
            case _:
                raise InputError(f"Case {number} must be a pair: a question, and a name or None.")


def _existing(source: str | PathLike[str]) -> Path:
    path = Path(source).expanduser()
    if path.is_dir():
        raise InputError(f"{path} is a folder, not a file of questions. Name a catalog with -c.")
    if not path.exists():
        raise InputError(f"There is no file {path}.")
    return path
