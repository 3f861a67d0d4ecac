"""Migrating files: working out their new bytes and notes, and showing the difference."""

import difflib
import json
import re
from bisect import bisect_right
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import accumulate
from pathlib import Path

from routerchain.core.files import read_bytes, write_atomically
from routerchain.migrate import notebooks
from routerchain.migrate.calls import CallRewriter
from routerchain.migrate.finding import Found
from routerchain.migrate.hazards import note_hazards
from routerchain.migrate.imports import ImportRewriter
from routerchain.migrate.kinds import Kinds
from routerchain.migrate.openai_settings import rewrite_api_base
from routerchain.migrate.pins import note_pins
from routerchain.migrate.scopes import Scopes, scopes_of
from routerchain.migrate.source import (
    CELL_BREAK,
    UNREADABLE,
    Note,
    Source,
    apply,
    decode,
    parse,
    undismissed,
)
from routerchain.migrate.subclasses import rewrite_subclasses

# Given a module that a program imports, the files behind it that need migrating and won't be.
LeftBehind = Callable[[Path], list[Path]]

_MAY_BE_OLD = re.compile(
    rb"langchain|routerchain|openai|pinecone|pydantic"
    rb"|llm\(|chat\(|predict(_messages)?\(|get_relevant_documents"
)
_INSTALL = re.compile(rb"(?m)^\s*[%!]?[\w {}.-]*\b(pip3?|conda)\b.* install\b")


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
        return self.content is None and not self.notes and not self.error

    def save(self) -> None:
        try:
            if self.content is not None:
                write_atomically(self.path, self.content)
        except OSError as error:
            self.content, self.error = None, describe(error)


def migrate_all(found: Found, named: list[Path], *, write: bool = False) -> list[Migration]:
    """With `write`, the files are saved, and notes give the lines of the new files."""
    left_behind, is_named = _left_behind_by(found.programs), set(named).__contains__
    results = [migrate(each, left_behind, named=is_named(each)) for each in found.programs]
    for result in results if write else ():
        result.save()
    for result in results if write else ():
        if result.content is not None and result.notes:
            result.notes = migrate(result.path, left_behind).notes
    for path in found.requirements:
        data = read_bytes(path)
        results.append(Migration(path, notes=undismissed(note_pins(data), data)))
    return results


def _left_behind_by(programs: list[Path]) -> LeftBehind:
    covered = {each.resolve() for each in programs}

    @cache
    def imports_of(module: Path) -> list[Path]:
        with suppress(*UNREADABLE):
            return [file.resolve() for _, file in scopes_of(module).own_modules()]
        return []

    @cache
    def is_old(module: Path) -> bool:
        return not migrate(module, named=False).is_done

    @cache
    def left_behind(module: Path) -> list[Path]:
        reached = [] if module.resolve() in covered else [module.resolve()]
        for each in reached:
            reached += {file for file in imports_of(each) if file not in covered} - {*reached}
        return sorted(filter(is_old, reached))

    return left_behind


def migrate(path: Path, left_behind: LeftBehind | None = None, *, named: bool = True) -> Migration:
    """Nothing is written. Unless `named`, a file with no sign of LangChain is not parsed."""
    try:
        data = read_bytes(path)
        if not named and not _MAY_BE_OLD.search(data):
            return Migration(path)
        revise = _migrate_notebook if notebooks.is_notebook(path) else _migrate_script
        return revise(path, data, left_behind)
    except UNREADABLE as error:
        return Migration(path, error=describe(error))


def read_program(path: Path) -> Source:
    data = read_bytes(path)
    if not notebooks.is_notebook(path):
        return Source(decode(data)[0])
    return _join(notebooks.code_cells(data.decode("utf-8-sig")))[0]


def _migrate_script(path: Path, data: bytes, left_behind: LeftBehind | None) -> Migration:
    code, encoding = decode(data)
    source = _revise(Source(code), path, left_behind)
    pins = note_pins(code) if path.name == "setup.py" else ()
    result = Migration(path, notes=undismissed([*source.notes, *pins], code))
    if source.edits:
        new = apply(source.edits, code)
        result.content, result.diff = new.decode().encode(encoding), _diff(str(path), code, new)
    return result


def _migrate_notebook(path: Path, data: bytes, left_behind: LeftBehind | None) -> Migration:
    text = data.decode("utf-8-sig")
    cells = notebooks.code_cells(text)
    source, notes = _join(cells)
    _revise(source, path, left_behind)
    starts = [0, *accumulate(len(cell.code) + len(CELL_BREAK) for cell in cells)]
    lines = [0, *accumulate(len((cell.code + CELL_BREAK).splitlines()) for cell in cells)]
    for note in undismissed(source.notes, source.code):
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
        if _INSTALL.search(cell.code):
            notes += undismissed(note_pins(cell.code, cell.number), cell.code)
    return Source(CELL_BREAK.join(programs)), notes


def _revise(source: Source, path: Path, left_behind: LeftBehind | None) -> Source:
    scopes = Scopes(source.tree, path)
    kinds = Kinds(scopes)
    ImportRewriter(source, scopes).rewrite()
    CallRewriter(source, scopes, kinds).rewrite()
    rewrite_subclasses(source, scopes, kinds)
    rewrite_api_base(source, scopes)
    note_hazards(source, scopes)
    if left_behind:
        for statement, module in scopes.own_modules():
            for file in left_behind(module):
                source.note(statement, "manual", f"This imports {file}, which needs migrating too")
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
