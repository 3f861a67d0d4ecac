"""The catalog: named experts, a default, and the settings that they share."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from types import MappingProxyType

from routerchain.catalog.consistency import find_conflicts, misspelt_arguments
from routerchain.catalog.expert import DEFAULT, DEFAULT_PROMPT, Expert
from routerchain.catalog.fields import Settings
from routerchain.catalog.nodes import from_python
from routerchain.catalog.paths import MARKDOWN_SUFFIXES
from routerchain.catalog.problems import CatalogError, Problem, closest, in_file_order
from routerchain.catalog.reading import (
    README,
    SETTINGS_FILES,
    Contents,
    document_problems,
    read_path,
    read_prompt_infos,
)
from routerchain.catalog.transaction import settle

BUNDLED = ("experts", "tutor", "support")


class Catalog(Mapping[str, Expert]):
    """An immutable mapping of names to experts. The default expert is apart, in `default`."""

    def __init__(
        self, experts: Iterable[Expert], settings: Settings | None = None, path: Path | None = None
    ) -> None:
        """Hold experts as they are. `load` and `from_prompt_infos` check them first."""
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
        cls, source: "str | PathLike[str] | Catalog", variables: Mapping[str, object] | None = None
    ) -> "Catalog":
        """Load a folder, a JSON or YAML file, or a bundled catalog by its name.

        `variables` add to the catalog's own, or replace them.
        """
        if isinstance(source, Catalog) and not variables:
            return source
        return _sound(*cls.inspect(source, variables))

    @classmethod
    def inspect(
        cls, source: "str | PathLike[str] | Catalog", variables: Mapping[str, object] | None = None
    ) -> "tuple[Catalog, list[Problem]]":
        """Whatever part of a catalog can be read, and the problems that `load` would raise."""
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
        """Build from LangChain's list of dicts. Any `documents` are under the working folder."""
        contents = Contents()
        infos = prompt_infos if isinstance(prompt_infos, Mapping | str) else list(prompt_infos)
        read_prompt_infos(from_python(infos), Path.cwd(), None, contents)
        return _sound(*cls.from_contents(contents, None, variables))

    @classmethod
    def from_contents(
        cls, contents: Contents, path: Path | None, variables: Mapping[str, object] | None = None
    ) -> "tuple[Catalog, list[Problem]]":
        given = {name: str(value) for name, value in (variables or {}).items()}
        settings = replace(contents.settings, variables=contents.settings.variables | given)
        catalog = cls(contents.experts, settings, path)
        problems = [*contents.problems, *find_conflicts(contents.experts, settings)]
        problems += misspelt_arguments(given, contents.experts, contents.settings)
        problems += document_problems(contents.experts)
        if not catalog and all(problem.warning for problem in problems):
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
        return MappingProxyType(self._settings.variables)

    @property
    def model(self) -> str | None:
        return self._settings.model

    @property
    def threshold(self) -> float | None:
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
    if errors := [problem for problem in problems if not problem.warning]:
        raise CatalogError(errors)
    for problem in problems:
        logging.getLogger("routerchain").warning("%s", problem)
    return catalog
