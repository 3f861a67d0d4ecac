"""Writes catalogs: a new folder, or more examples and experts in one that exists."""

import codecs
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path

from routerchain.catalog import editing
from routerchain.catalog.catalog import BUNDLED, Catalog, bundled_path, locate
from routerchain.catalog.expert import DEFAULT, Expert
from routerchain.catalog.fields import name_key, text_key
from routerchain.catalog.nodes import Node
from routerchain.catalog.paths import MARKDOWN_SUFFIXES
from routerchain.catalog.problems import CatalogError
from routerchain.catalog.reading import README, SETTINGS_FILES
from routerchain.catalog.rendering import (
    expert_data,
    is_built_in,
    own_prompt,
    settings_data,
    to_yaml,
)
from routerchain.catalog.syntax import (
    parse_data,
    parse_markdown,
    refuse_conflict_markers,
    unix_newlines,
)
from routerchain.catalog.transaction import Transaction, transaction
from routerchain.core.errors import InputError, excerpt
from routerchain.core.files import read_bytes

_UNSAFE_IN_A_FILE_NAME = re.compile(r"[^\w +#&()-]")
_RESERVED_ON_WINDOWS = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)


def init_catalog(folder: str | PathLike[str], source: str = "experts") -> list[Path]:
    """Start a catalog as a copy of a bundled one, comments and all. Returns the new files."""
    if source not in BUNDLED:
        raise InputError(
            f"No bundled catalog is named {excerpt(source)}. Choose one of: {', '.join(BUNDLED)}."
        )
    files = sorted(bundled_path(source).iterdir())
    return _create_catalog(Path(folder), {file.name: read_bytes(file) for file in files})


def write_catalog(catalog: Catalog, folder: str | PathLike[str]) -> list[Path]:
    """Write a catalog, with its documents, to a new or empty folder. Returns the new files."""
    experts = [expert for expert in catalog.with_default() if not is_built_in(expert)]
    settings = {SETTINGS_FILES[0]: to_yaml(settings_data(catalog.settings)).encode()}
    return _create_catalog(Path(folder), settings | _files_of(experts, catalog.folder, taken=[]))


def add_examples(catalog: Catalog, name: str, examples: Iterable[str]) -> list[str]:
    """Add examples to an expert, or to "default", in its own file, changing nothing else there.

    Returns those that were new. The catalog object stays as it was: load it again to see them.
    """
    with edit_catalog(catalog) as edit:
        return edit.add_examples(name, examples)


class CatalogEdit:
    """Additions to a catalog's files. `catalog` is as they stood when the lock was taken."""

    def __init__(self, path: Path, changes: Transaction) -> None:
        self._path, self._changes = path, changes
        self.catalog, self._problems = Catalog.inspect(path)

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
        for name, data in _files_of(experts, documents, taken).items():
            self._changes.create(folder / name, data)

    def add_examples(self, name: str, examples: Iterable[str]) -> list[str]:
        """Insert examples in an expert's file, and return those that were new."""
        path, catalog = self._path, self.catalog
        if name != DEFAULT and name not in catalog:
            if errors := [problem for problem in self._problems if not problem.warning]:
                raise CatalogError(errors)
            raise InputError(f"{path} has no expert named {excerpt(name)}.")
        expert = catalog.get(name, catalog.default)
        examples = [examples] if isinstance(examples, str) else list(examples)
        file = expert.path or (path / f"{DEFAULT}.md" if path.is_dir() else path)
        if expert.path is None and (
            errors := [p for p in self._problems if p.file == file and not p.warning]
        ):
            raise CatalogError(errors)
        data = self._changes.read(file) or b""
        encoding = "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8"
        try:
            edited, added = _with_examples(
                data.decode(encoding), file.suffix.lower(), name, examples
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


def _files_of(experts: Sequence[Expert], folder: Path, taken: list[str]) -> dict[str, bytes]:
    files = {
        document.relative_to(folder).as_posix(): read_bytes(document)
        for document in dict.fromkeys(file for expert in experts for file in expert.documents)
    }
    used = {name_key(name) for name in (*taken, *files)}
    for expert in experts:
        stem = _free_stem(expert.name, used)
        used.add(name_key(f"{stem}.md"))
        files[f"{stem}.md"] = _markdown(expert, stem, folder).encode()
    return files


def _free_stem(name: str, used: set[str]) -> str:
    """A file name that works on every system and that no other file has, in any case."""
    stem = base = _UNSAFE_IN_A_FILE_NAME.sub("_", name)[:60].strip(" -") or "expert"
    number = 1
    while (
        name_key(f"{stem}.md") in used
        or README.fullmatch(stem)
        or _RESERVED_ON_WINDOWS.fullmatch(stem)
    ):
        number += 1
        stem = f"{base}-{number}"
    return stem


def _markdown(expert: Expert, stem: str, folder: Path) -> str:
    header, prompt = expert_data(expert, folder), own_prompt(expert)
    refuse_conflict_markers(prompt, expert.path)  # or the file would be written, and never load
    if stem == expert.name:
        del header["name"]
    if prompt != prompt.strip():
        header["trim"] = False
    return f"---\n{to_yaml(header)}---\n" + (f"{prompt}\n" if prompt else "")


def _with_examples(
    source: str, suffix: str, name: str, examples: list[str]
) -> tuple[str, list[str]]:
    text = unix_newlines(source)
    root, owner = _find_expert(text, suffix, name)
    before = _examples_of(owner)
    seen = {"", *map(text_key, before)}
    added = []
    for example in examples:
        if text_key(example) not in seen:
            seen.add(text_key(example))
            added.append(example)
    if not added:
        return source, []

    try:
        edited = editing.apply(source, _edits(text.split("\n"), root, owner, added))
        new_root, new_owner = _find_expert(unix_newlines(edited), suffix, name)
    except (CatalogError, IndexError):  # YAML also starts a new line at U+2028 and the like
        new_root = new_owner = None
    # Through a YAML alias, an edit could reach further than this list.
    if _examples_of(new_owner) != before + added or _rest(new_root, new_owner) != _rest(
        root, owner
    ):
        raise InputError(
            f"Examples can't be added to {excerpt(name)} as its file is written. "
            "Give it an 'examples' list of its own, and try again."
        )
    return edited, added


def _edits(
    lines: list[str], root: Node | None, owner: Node | None, examples: list[str]
) -> list[editing.Edit]:
    if owner is not None:
        return editing.extend_list(lines, owner, "examples", examples)
    # Only the default can be without keys of its own.
    if root is None:
        return [editing.Edit(1, 0, f"---\n{to_yaml({'examples': examples})}---\n")]
    if isinstance(root.value, list):
        return [editing.append(lines, root, [{"name": DEFAULT, "examples": examples}])]
    opening = next(number for number, line in enumerate(lines, 1) if line.strip())
    return [editing.Edit(opening + 1, 0, to_yaml({"examples": examples}))]


def _find_expert(text: str, suffix: str, name: str) -> tuple[Node | None, Node | None]:
    """A file's front matter or list of experts, and the mapping of the named one."""
    if suffix in MARKDOWN_SUFFIXES:
        header = parse_markdown(text).header
        return header, header if header and isinstance(header.value, dict) else None
    root = parse_data(text, suffix)
    if isinstance(root.value, dict):
        root = root.value.get("experts", root)
    for info in root.value if isinstance(root.value, list) else ():
        found = info.value.get("name") if isinstance(info.value, dict) else None
        if found and name_key(str(found.value)) == name_key(name):
            return root, info
    return root, None


def _examples_of(owner: Node | None) -> list[str]:
    examples = (owner.plain().get("examples") if owner else None) or []
    items = examples if isinstance(examples, list) else [examples]
    return [item for item in items if isinstance(item, str)]


def _rest(root: Node | None, owner: Node | None) -> list[object]:
    """All that adding examples must leave as it is."""
    own = owner.plain() if owner else {}
    others = root.value if root and isinstance(root.value, list) else []
    return [
        {key: value for key, value in own.items() if key not in ("name", "examples")},
        *(info.plain() for info in others if info is not owner),
    ]
