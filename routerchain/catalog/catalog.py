"""The catalog: named experts, a default, and the settings that they share."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from types import MappingProxyType
from typing import TypeAlias

from routerchain.catalog.consistency import find_conflicts, misspelt_arguments
from routerchain.catalog.editing.transaction import settle
from routerchain.catalog.expert import DEFAULT, DEFAULT_PROMPT, Expert
from routerchain.catalog.formats.nodes import from_python
from routerchain.catalog.formats.paths import MARKDOWN_SUFFIXES
from routerchain.catalog.formats.reading import (
    README,
    SETTINGS_FILES,
    Contents,
    document_problems,
    read_path,
    read_prompt_infos,
)
from routerchain.catalog.problems import CatalogError, Problem, closest, errors_in, in_file_order
from routerchain.catalog.settings import Settings

BUNDLED = ("experts", "tutor", "support")


class Catalog(Mapping[str, Expert]):
    """Named experts to route among, and a default for the questions that none of them takes.

    A catalog is an immutable mapping of names to experts, with the default apart in `default`.
    Make one with `load` or `from_prompt_infos`, which check it. The constructor checks nothing.

    Args:
        experts: The experts. One named "default" becomes the default.
        settings: The model, threshold and variables that they share.
        path: The folder or file that they were read from.

    Example:
        ```python
        from routerchain import Catalog

        catalog = Catalog.load("support", variables={"company": "Example Ltd"})
        print(list(catalog), catalog["billing"].description)
        ```
    """

    def __init__(
        self, experts: Iterable[Expert], settings: Settings | None = None, path: Path | None = None
    ) -> None:
        self._settings = settings or Settings()
        self._path = path
        shared = tuple(self._settings.variables.items())
        self._experts: dict[str, Expert] = {}
        for expert in experts:
            self._experts.setdefault(expert.name, replace(expert, variables=shared))
        default = self._experts.pop(DEFAULT, Expert(DEFAULT, variables=shared))
        self._default = replace(default, prompt=default.prompt or DEFAULT_PROMPT)

    @classmethod
    def load(
        cls, source: "CatalogSource", variables: Mapping[str, object] | None = None
    ) -> "Catalog":
        """Load a catalog and check it.

        Args:
            source: A folder, a JSON or YAML file, a `Catalog`, or the bare name of a bundled
                catalog: "experts", "tutor" or "support". A `Path` object is always a path.
            variables: Values for the prompts' variables, which add to or replace the catalog's.

        Raises:
            CatalogError: With every problem that stops the catalog from being used.
        """
        if isinstance(source, Catalog) and not variables:
            return source
        return _sound(*cls.inspect(source, variables))

    @classmethod
    def inspect(
        cls, source: "CatalogSource", variables: Mapping[str, object] | None = None
    ) -> "tuple[Catalog, list[Problem]]":
        """Whatever part of a catalog can be read, and the problems that `load` raises or logs."""
        if isinstance(source, Catalog):
            contents = Contents(source.with_default(), source.settings)
            return cls.from_contents(contents, source.path, variables)
        path = locate(source)
        return cls.from_contents(read_path(path), path, variables)

    @classmethod
    def from_prompt_infos(
        cls,
        prompt_infos: Iterable[Mapping[str, object]],
        variables: Mapping[str, object] | None = None,
    ) -> "Catalog":
        """Build a catalog from LangChain's list of prompt infos, and check it.

        Args:
            prompt_infos: A dict for each expert, with `name`, `description`, `prompt_template`
                and any other key of an expert. `documents` are named from the working folder.
            variables: Values for the prompts' variables.
        """
        contents = Contents()
        infos = prompt_infos if isinstance(prompt_infos, Mapping | str) else list(prompt_infos)
        read_prompt_infos(from_python(infos), Path.cwd(), None, contents)
        return _sound(*cls.from_contents(contents, None, variables))

    @classmethod
    def from_contents(
        cls, contents: Contents, path: Path | None, variables: Mapping[str, object] | None = None
    ) -> "tuple[Catalog, list[Problem]]":
        """A catalog of what a reader or an importer found, and its problems."""
        given = {name: str(value) for name, value in (variables or {}).items()}
        settings = replace(contents.settings, variables=contents.settings.variables | given)
        catalog = cls(contents.experts, settings, path)
        problems = [*contents.problems, *find_conflicts(contents.experts, settings)]
        problems += misspelt_arguments(given, contents.experts, contents.settings)
        problems += document_problems(contents.experts)
        if not catalog and not errors_in(problems):
            fix = "Add one as a Markdown file or a prompt info, or start with `routerchain init`."
            problems.append(Problem(path, None, "This catalog has no experts.", fix))
        return catalog, in_file_order(problems)

    @property
    def default(self) -> Expert:
        """Answers when no expert fits. Its examples and tests are questions that should."""
        return self._default

    @property
    def settings(self) -> Settings:
        """A copy of what catalog.yaml holds."""
        return replace(self._settings, variables=dict(self._settings.variables))

    @property
    def variables(self) -> Mapping[str, str]:
        """The values that any prompt or fixed response may use, by name."""
        return MappingProxyType(self._settings.variables)

    @property
    def model(self) -> str | None:
        """The `provider:name` of the model for experts that name none."""
        return self._settings.model

    @property
    def threshold(self) -> float | None:
        """The probability that the best expert needs, if the catalog sets one."""
        return self._settings.threshold

    @property
    def path(self) -> Path | None:
        """The folder or file that this was loaded from."""
        return self._path

    @property
    def folder(self) -> Path:
        """The folder that `documents` are named from."""
        path = self._path or Path.cwd()
        return (path if path.is_dir() else path.parent).resolve()

    def with_default(self) -> list[Expert]:
        """Every expert, the default last."""
        return [*self._experts.values(), self._default]

    def __getitem__(self, name: str) -> Expert:
        return self._experts[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._experts)

    def __len__(self) -> int:
        return len(self._experts)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Catalog):
            return NotImplemented
        mine = (self._experts, self._default, self._settings)
        return mine == (other._experts, other._default, other._settings)

    def __hash__(self) -> int:
        return hash(frozenset(self._experts))

    def __repr__(self) -> str:
        return f"<Catalog of {', '.join(list(self)[:8])}{', ...' if len(self) > 8 else ''}>"


CatalogSource: TypeAlias = Catalog | str | PathLike[str]
"""A catalog, its path, or the bare name of a bundled one."""


def bundled_path(name: str) -> Path:
    return Path(__file__).parent.parent / "templates" / name


def locate(source: str | PathLike[str]) -> Path:
    """The path of a catalog. Only a bare name, given as text, can mean a bundled one."""
    path = Path(source).expanduser()
    if source != "":
        settle(path.parent if path.is_file() else path)
    if isinstance(source, str) and source in BUNDLED and not _is_meant_as_catalog(path):
        return bundled_path(source)
    if source != "" and (path.is_dir() or path.is_file()):
        return path
    fix = f"Give a folder, a JSON or YAML file, or one of: {', '.join(BUNDLED)}."
    if path.name in BUNDLED:
        fix = f"Check the path. For the bundled catalog, give just the text {path.name!r}."
    elif match := closest(str(source), BUNDLED):
        fix = f"Did you mean {match!r}?"
    raise CatalogError([Problem(None, None, f"There is no catalog at {str(source)!r}.", fix)])


def _is_meant_as_catalog(path: Path) -> bool:
    """A project may well have a package called `support`, which hides no bundled catalog.

    An empty folder or a broken link does: it is a submodule or a volume that hasn't arrived.
    """
    if not path.is_dir():
        return path.is_symlink() and not path.exists()
    files = [file for file in path.iterdir() if not file.name.startswith(".")]
    return not files or any(
        file.name.lower().endswith((*MARKDOWN_SUFFIXES, ".md.txt", *SETTINGS_FILES))
        for file in files
        if not README.fullmatch(file.stem)
    )


def _sound(catalog: Catalog, problems: list[Problem]) -> Catalog:
    if errors := errors_in(problems):
        raise CatalogError(errors)
    for problem in problems:
        logging.getLogger("routerchain").warning("%s", problem)
    return catalog
