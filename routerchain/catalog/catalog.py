"""The catalog: named experts, a default, and the settings that they share."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from types import MappingProxyType

from routerchain.catalog.consistency import find_conflicts
from routerchain.catalog.expert import DEFAULT, DEFAULT_PROMPT, Expert
from routerchain.catalog.fields import Settings
from routerchain.catalog.nodes import from_python
from routerchain.catalog.problems import CatalogError, Problem, closest, in_file_order
from routerchain.catalog.reading import README, Contents, read_path, read_prompt_infos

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
        if not catalog and not problems:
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
    """The path of a catalog. A folder of experts comes before a bundled name."""
    path = Path(source).expanduser()
    if path.name in BUNDLED and path.parent in (Path(), Path("templates")):
        # A project may well have a package called `experts` or `support`.
        has_experts = any(not README.fullmatch(file.stem) for file in path.glob("*.[mM][dD]"))
        return path if has_experts else bundled_path(path.name)
    if source != "" and (path.is_dir() or path.is_file()):
        return path
    fix = f"Give a folder, a JSON or YAML file, or one of: {', '.join(BUNDLED)}."
    if match := closest(str(source), BUNDLED):
        fix = f"Did you mean {match!r}?"
    raise CatalogError([Problem(None, None, f"There is no catalog at {str(source)!r}.", fix)])


def _sound(catalog: Catalog, problems: list[Problem]) -> Catalog:
    if problems:
        raise CatalogError(problems)
    return catalog
