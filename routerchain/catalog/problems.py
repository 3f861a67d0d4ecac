"""What is wrong with a catalog, where, and what to do about it."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from routerchain.core.errors import InputError

_PROBLEMS_SHOWN = 50


@dataclass(frozen=True, slots=True)
class Problem:
    """`file` and `line` are None for prompt infos given in Python. A warning may be intended."""

    file: Path | None
    line: int | None
    message: str
    fix: str
    warning: bool = False

    def __str__(self) -> str:
        place = place_of(self.file, self.line)
        return f"{place}{': ' if place else ''}{self.message} {self.fix}"


class CatalogError(InputError):
    """A catalog, or a table of cases, can't be used until each of its problems is fixed.

    Args:
        problems: Each has a `file`, a `line`, a `message` and a `fix`. They are kept in `problems`.

    Example:
        ```python
        from routerchain import Catalog, CatalogError

        try:
            Catalog.from_prompt_infos([{"name": "poet", "descripton": "Poems"}])
        except CatalogError as error:
            for problem in error.problems:
                print(problem.message, problem.fix)
        ```
    """

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(problems)
        super().__init__(self.problems)

    def __str__(self) -> str:
        count = len(self.problems)
        lines = [str(problem) for problem in self.problems[:_PROBLEMS_SHOWN]]
        if count > _PROBLEMS_SHOWN:
            lines.append(f"... and {count - _PROBLEMS_SHOWN:,} more.")
        return "\n  ".join([f"{count:,} problems:", *lines]) if count > 1 else "".join(lines)


@dataclass(frozen=True, slots=True)
class Report:
    """Adds one file's problems to a list, so that all can be shown at once."""

    file: Path | None
    problems: list[Problem] = field(default_factory=list)
    subject: str = ""  # says which entry is meant, where there are no lines to point at

    def add(self, line: int | None, message: str, fix: str) -> None:
        self.problems.append(Problem(self.file, line, self.subject + message, fix))

    def add_error(self, line: int | None, error: InputError) -> None:
        """An error's last sentence is its fix."""
        text = str(error)
        if self.file:  # the error may name it as it was given, or by its real path
            for name in (os.path.realpath(self.file), self.file):
                if text.startswith(f"{name} "):
                    text = "This file" + text.removeprefix(str(name))
        message, stop, fix = text.rpartition(". ")
        self.add(line, message + stop.strip(), fix)


def place_of(file: Path | str | None, line: int | None) -> str:
    return ":".join(str(part) for part in (file, line) if part)


def errors_in(problems: Iterable[Problem]) -> list[Problem]:
    return [problem for problem in problems if not problem.warning]


def in_file_order(problems: Iterable[Problem]) -> list[Problem]:
    return sorted(problems, key=lambda problem: (str(problem.file), problem.line or 0))


def closest(word: str, known: Iterable[str], cutoff: float = 0.7) -> str | None:
    """The known word that `word` is probably a misspelling of."""
    from difflib import get_close_matches

    spellings = {name.casefold(): name for name in known}
    matches = get_close_matches(word[:100].casefold(), spellings, n=1, cutoff=cutoff)
    return spellings[matches[0]] if matches else None
