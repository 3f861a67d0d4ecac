"""Migrating files: finding them, working out their new bytes, and showing the difference."""

import difflib
import json
import os
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import accumulate
from pathlib import Path

from routerchain.core.errors import InputError
from routerchain.core.files import read_bytes, write_atomically
from routerchain.migrate import notebooks
from routerchain.migrate.calls import CallRewriter
from routerchain.migrate.imports import ImportRewriter
from routerchain.migrate.kinds import Kinds
from routerchain.migrate.openai_settings import rewrite_api_base
from routerchain.migrate.scopes import Scopes
from routerchain.migrate.source import UNREADABLE, Note, Source, apply, decode, parse
from routerchain.migrate.subclasses import rewrite_subclasses

_SUFFIXES = (".py", ".ipynb")

_CELL_BREAK = b" \n\n"
_MAY_BE_OLD = re.compile(
    rb"langchain|llm\(|chat\(|predict(_messages)?\(|get_relevant_documents|api_base"
)
_NOT_YOURS = ("site-packages", "dist-packages", "node_modules", "__pycache__")
_INSTALL = re.compile(rb"(?m)^\s*[%!]?[\w {}.-]*\b(pip3?|conda)\b.* install\b")
_OLD_PIN = re.compile(
    rb"(?<![\w-])(langchain([-_](core|openai|text.splitters))?|openai)"
    rb"(\[[\w,]*\])? ?(([=~<]?=|<) ?0\.[\w.*]+|< ?1(\.0)*(?![\d.]))"
)


@dataclass
class Migration:
    """What one file becomes. `content` is None when it stays as it is."""

    path: Path
    content: bytes | None = None
    diff: str = ""
    notes: list[Note] = field(default_factory=list)
    error: str | None = None

    @property
    def is_done(self) -> bool:
        return self.content is None and all(note.kind != "manual" for note in self.notes)

    def save(self) -> None:
        try:
            if self.content is not None:
                write_atomically(self.path, self.content)
        except OSError as error:
            self.content, self.error = None, describe(error)


def migrate_all(paths: list[Path]) -> list[Migration]:
    named = set(paths)
    return [migrate(file, named=file in named) for file in _find_programs(paths)]


def _find_programs(paths: Iterable[Path]) -> list[Path]:
    """The files named, and those in the folders named, outside hidden and virtual environments."""
    found: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist.")
        if not path.is_dir() and path.suffix.lower() not in _SUFFIXES:
            raise InputError(f"{path} is neither a .py file, a notebook nor a folder.")
        for file in _walk(path) if path.is_dir() else [path]:
            found.setdefault(file.resolve(), file)
    return list(found.values())


def _walk(top: Path) -> Iterator[Path]:
    for folder, folders, files in os.walk(top):
        folders[:] = sorted(name for name in folders if _is_yours(Path(folder, name)))
        programs = (
            Path(folder, name) for name in sorted(files) if name.lower().endswith(_SUFFIXES)
        )
        yield from filter(Path.is_file, programs)


def _is_yours(folder: Path) -> bool:
    is_environment = any((folder / mark).exists() for mark in ("pyvenv.cfg", "conda-meta"))
    return not (folder.name.startswith(".") or folder.name in _NOT_YOURS or is_environment)


def migrate(path: Path, *, named: bool = True) -> Migration:
    """Nothing is written. Unless `named`, a file with no sign of LangChain is not parsed."""
    try:
        data = read_bytes(path)
        if not named and not _MAY_BE_OLD.search(data):
            return Migration(path)
        return (_migrate_notebook if notebooks.is_notebook(path) else _migrate_script)(path, data)
    except UNREADABLE as error:
        return Migration(path, error=describe(error))


def read_program(path: Path) -> Source:
    data = read_bytes(path)
    if not notebooks.is_notebook(path):
        return Source(decode(data)[0])
    return _join(notebooks.code_cells(data.decode("utf-8-sig")))[0]


def _migrate_script(path: Path, data: bytes) -> Migration:
    code, encoding = decode(data)
    source = _revise(Source(code), path)
    result = Migration(path, notes=sorted(source.notes))
    if source.edits:
        new = apply(source.edits, code)
        result.content, result.diff = new.decode().encode(encoding), _diff(str(path), code, new)
    return result


def _migrate_notebook(path: Path, data: bytes) -> Migration:
    text = data.decode("utf-8-sig")
    cells = notebooks.code_cells(text)
    source, notes = _join(cells)
    _revise(source, path)
    starts = [0, *accumulate(len(cell.code) + len(_CELL_BREAK) for cell in cells)]
    lines = [0, *accumulate(len((cell.code + _CELL_BREAK).splitlines()) for cell in cells)]
    for note in source.notes:
        index = bisect_right(lines, note.line - 1) - 1
        notes.append(replace(note, line=note.line - lines[index], cell=cells[index].number))
    changed = {}
    for cell, start in zip(cells, starts, strict=False):
        if edits := [each for each in source.edits if 0 <= each.start - start <= len(cell.code)]:
            changed[cell] = apply(edits, cell.code, start)
    result = Migration(path, notes=sorted(notes, key=lambda note: (note.cell, note)))
    if changed:
        mark = data[: len(data) - len(text.encode())]
        result.content = mark + notebooks.with_cells(text, changed).encode()
        result.diff = "".join(
            _diff(f"{path} (cell {cell.number})", cell.code, new) for cell, new in changed.items()
        )
    return result


def _join(cells: list[notebooks.Cell]) -> tuple[Source, list[Note]]:
    """The cells as one program, since they share variables, and notes on what isn't Python."""
    programs, notes = [], []
    for cell in cells:
        try:
            program = notebooks.as_python(cell.code)
        except SyntaxError as error:
            program = notebooks.blank(cell.code)
            if b"langchain" in cell.code:
                message = f"The cell is not valid Python ({error.msg}). Mend it and migrate again"
                notes.append(Note(error.lineno or 1, "manual", message, cell.number))
        programs.append(program)
        for number, line in enumerate(cell.code.splitlines(), 1):
            if (pin := _OLD_PIN.search(line.partition(b"#")[0])) and _INSTALL.search(cell.code):
                message = f"Installing {pin[0].decode()} would break routerchain. Remove that pin"
                notes.append(Note(number, "manual", message, cell.number))
    return Source(_CELL_BREAK.join(programs)), notes


def _revise(source: Source, path: Path) -> Source:
    scopes = Scopes(source.tree, path)
    kinds = Kinds(scopes)
    ImportRewriter(source, scopes).rewrite()
    CallRewriter(source, scopes, kinds).rewrite()
    rewrite_subclasses(source, scopes, kinds)
    rewrite_api_base(source, scopes)
    if source.edits:
        parse(apply(source.edits, source.code))  # whatever went wrong, never write broken code
    return source


def _diff(name: str, old: bytes, new: bytes) -> str:
    before, after = ([line.decode() for line in code.splitlines()] for code in (old, new))
    lines = difflib.unified_diff(before, after, name, name, lineterm="", n=1)
    return "".join(f"{line}\n" for line in lines)


def describe(error: BaseException) -> str:
    if isinstance(error, SyntaxError):
        return f"line {error.lineno or 1} is not valid Python: {error.msg}"
    if isinstance(error, json.JSONDecodeError):
        return f"it is not a notebook, since its JSON is broken: {error}"
    if isinstance(error, UnicodeError):
        return "it is not UTF-8 text. Save it again as UTF-8"
    if isinstance(error, RecursionError | MemoryError):
        return "its code is nested too deeply to read"
    return getattr(error, "strerror", None) or str(error)
