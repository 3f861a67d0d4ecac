"""Writes catalogs: a new folder, or more examples and experts in one that exists."""

import codecs
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path

from routerchain.catalog.catalog import BUNDLED, Catalog, bundled_path, locate
from routerchain.catalog.editing.examples import with_examples
from routerchain.catalog.editing.insertions import apply, extend_list
from routerchain.catalog.editing.new_files import files_of
from routerchain.catalog.editing.transaction import Transaction, transaction
from routerchain.catalog.expert import DEFAULT, Expert
from routerchain.catalog.formats.reading import README, SETTINGS_FILES
from routerchain.catalog.formats.rendering import (
    is_built_in,
    settings_data,
    to_yaml,
)
from routerchain.catalog.formats.syntax import parse_data, unix_newlines
from routerchain.catalog.names import name_key
from routerchain.catalog.problems import CatalogError, errors_in
from routerchain.core.errors import InputError, excerpt
from routerchain.core.files import read_bytes


def init_catalog(folder: str | PathLike[str], source: str = "experts") -> list[Path]:
    """Start a catalog as a copy of a bundled one, comments and all.

    Args:
        folder: A new or empty folder.
        source: The catalog to copy: "experts", "tutor" or "support".

    Returns:
        The new files.

    Example:
        ```python
        from routerchain.catalog.writing import init_catalog

        print(init_catalog("help-desk", "support"))
        ```
    """
    if source not in BUNDLED:
        raise InputError(
            f"No bundled catalog is named {excerpt(source)}. Choose one of: {', '.join(BUNDLED)}."
        )
    files = sorted(bundled_path(source).iterdir())
    return _create_catalog(Path(folder), {file.name: read_bytes(file) for file in files})


def write_catalog(catalog: Catalog, folder: str | PathLike[str]) -> list[Path]:
    """Write a catalog as a folder of Markdown files, with its settings and documents.

    Args:
        catalog: The catalog to write.
        folder: A new or empty folder.

    Returns:
        The new files.

    Example:
        ```python
        from routerchain import Catalog
        from routerchain.catalog.writing import write_catalog

        catalog = Catalog.from_prompt_infos([{"name": "poet", "description": "Poems"}])
        print(write_catalog(catalog, "my-catalog"))
        ```
    """
    experts = [expert for expert in catalog.with_default() if not is_built_in(expert)]
    settings = {SETTINGS_FILES[0]: to_yaml(settings_data(catalog.settings)).encode()}
    return _create_catalog(Path(folder), settings | files_of(experts, catalog.folder, taken=[]))


def add_examples(catalog: Catalog, name: str, examples: Iterable[str]) -> list[str]:
    """Add examples to an expert in its own file, and change nothing else there.

    The catalog object stays as it was, so load it again to see them.

    Args:
        catalog: A catalog that was loaded from your own files.
        name: The expert's name, or "default".
        examples: The questions to add.

    Returns:
        The examples that were new.

    Example:
        ```python
        from routerchain import Catalog
        from routerchain.catalog.writing import add_examples, init_catalog

        init_catalog("my-desk", "support")
        print(add_examples(Catalog.load("my-desk"), "billing", ["Can I pay by cheque?"]))
        ```
    """
    with edit_catalog(catalog) as edit:
        return edit.add_examples(name, examples)


class CatalogEdit:
    """Additions to a catalog's files. `catalog` is as they stood when the lock was taken."""

    def __init__(self, path: Path, changes: Transaction) -> None:
        self._path, self._changes = path, changes
        self.catalog, problems = Catalog.inspect(path)
        self._errors = errors_in(problems)

    @property
    def files(self) -> list[Path]:
        """The files that the edit writes."""
        return list(self._changes.new)

    def add_experts(self, experts: Sequence[Expert], documents: Path) -> None:
        """Give each new expert a file. Their documents are under `documents`."""
        folder = self._path
        if not folder.is_dir():
            raise InputError(f"{folder} is one file. Make it a folder with `routerchain import`.")
        names = {name_key(expert.name) for expert in self.catalog.with_default() if expert.path}
        if clash := next((expert for expert in experts if name_key(expert.name) in names), None):
            raise InputError(f"{folder} already has an expert named {excerpt(clash.name)}.")
        taken = [path.name for path in (*folder.iterdir(), *self.files)]
        for name, data in files_of(experts, documents, taken).items():
            self._changes.create(folder / name, data)

    def add_inputs(self, names: list[str]) -> None:
        """List more variables under `inputs`, in the settings of a catalog that is a folder."""
        files = (path for path in self._path.iterdir() if path.name.lower() in SETTINGS_FILES)
        file = next(files, self._path / SETTINGS_FILES[0])
        data = self._changes.read(file) or b""
        encoding = "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8"
        source = data.decode(encoding)
        root = parse_data(text := unix_newlines(source), ".yaml")
        if root.value is None:
            source += "\n" * bool(source) + to_yaml({"inputs": names})
        else:
            source = apply(source, extend_list(text.split("\n"), root, "inputs", names))
        self._changes.write(file, source.encode(encoding))

    def add_examples(self, name: str, examples: Iterable[str], key: str = "examples") -> list[str]:
        """Insert examples or tests in an expert's file, and return those that were new."""
        path, catalog = self._path, self.catalog
        if name != DEFAULT and name not in catalog:
            if self._errors:  # its file may be the one that can't be read
                raise CatalogError(self._errors)
            raise InputError(f"{path} has no expert named {excerpt(name)}.")
        expert = catalog.get(name, catalog.default)
        examples = [examples] if isinstance(examples, str) else list(examples)
        file = expert.path or (path / f"{DEFAULT}.md" if path.is_dir() else path)
        if expert.path is None and any(each.file == file for each in self._errors):
            raise CatalogError(self._errors)
        data = self._changes.read(file) or b""
        encoding = "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8"
        try:
            edited, added = with_examples(
                data.decode(encoding), file.suffix.lower(), name, examples, key
            )
        except CatalogError as error:
            raise CatalogError(replace(each, file=file) for each in error.problems) from error
        if added:
            self._changes.write(file, edited.encode(encoding))
        return added


@contextmanager
def edit_catalog(catalog: Catalog) -> Iterator[CatalogEdit]:
    """Lock a catalog's files, and write all of the block's additions when it ends, or none."""
    path = editable_path(catalog)
    with transaction(path if path.is_dir() else path.parent) as changes:
        yield CatalogEdit(path, changes)


def editable_path(catalog: Catalog) -> Path:
    """The path of a catalog that may be changed. Any other is refused."""
    if catalog.path is None:
        raise InputError("This catalog has no files. Write it with write_catalog(), and load that.")
    if catalog.path in map(bundled_path, BUNDLED):
        raise InputError(
            "A bundled catalog can't be changed. Copy it first: "
            f"routerchain init DIR --from {catalog.path.name}"
        )
    return locate(catalog.path)


def _create_catalog(folder: Path, files: Mapping[str, bytes]) -> list[Path]:
    folder = folder.expanduser()
    with transaction(folder) as changes:
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file. Name a new or empty folder.")
        for path in folder.iterdir() if folder.exists() else ():
            if not path.name.startswith(".") and not README.fullmatch(path.stem):
                raise InputError(f"{folder} already holds {path.name}. Name a new or empty folder.")
        for name, data in files.items():
            changes.create(folder / name, data)
    return [folder / name for name in files]
