"""Python source under revision: its syntax tree, the edits to make and the notes to leave."""

import ast
import tokenize
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Literal

from routerchain.limits import PROGRAM_BYTES

# manual: the program can't work until someone edits it. install: it needs a package.
# review: it may be fine, but that can't be told without running it.
NoteKind = Literal["manual", "install", "review"]


CELL_BREAK = b" \n\n"  # between the cells of a notebook, which are read as one program


@dataclass(frozen=True, order=True)
class Note:
    line: int
    kind: NoteKind
    message: str
    cell: int | None = None
    package: str | None = None  # to install


@dataclass(frozen=True, order=True)
class Edit:
    start: int
    end: int
    rank: int  # among insertions at one place, the innermost expression's comes first
    text: str


# Python raises the last two for code that is nested too deeply.
UNREADABLE = (OSError, SyntaxError, ValueError, RecursionError, MemoryError)


def undismissed(notes: Iterable[Note], code: bytes) -> list[Note]:
    """Leave out the notes on lines that end in `# routerchain: ok`."""
    lines = enumerate(code.splitlines(), 1)
    dismissed = {number for number, line in lines if b"routerchain: ok" in line.partition(b"#")[2]}
    return sorted(note for note in notes if note.line not in dismissed)


def check_size(size: int) -> None:
    """A syntax tree takes some hundred times the memory of its code."""
    if size > PROGRAM_BYTES:
        raise ValueError(f"its code is past the limit of {PROGRAM_BYTES >> 20} MiB. Split it")


def decode(script: bytes) -> tuple[bytes, str]:
    """A script as UTF-8, and the encoding that Python reads it in."""
    check_size(len(script))
    encoding = tokenize.detect_encoding(iter(script.splitlines(keepends=True)).__next__)[0]
    return script.decode(encoding).encode(), encoding


def parse(code: bytes) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):  # such as "\d" in the user's strings
        return ast.parse(code.decode())


def apply(edits: list[Edit], code: bytes, offset: int = 0) -> bytes:
    """Make the edits in `code`, which began at `offset` in the source that they were made for."""
    pieces, done = [], 0
    for edit in sorted(edits):
        pieces += [code[done : edit.start - offset], edit.text.encode()]
        done = edit.end - offset
    return b"".join([*pieces, code[done:]])


class Source:
    """Positions count bytes of UTF-8, as the syntax tree's columns do."""

    def __init__(self, code: bytes) -> None:
        self.code = code
        self.tree = parse(code)
        self.edits: list[Edit] = []
        self.notes: set[Note] = set()
        self._lines = code.splitlines(keepends=True)
        self._line_starts = [0, *accumulate(map(len, self._lines))]

    def start(self, node: Any) -> int:
        return int(self._line_starts[node.lineno - 1] + node.col_offset)

    def end(self, node: Any) -> int:
        return int(self._line_starts[node.end_lineno - 1] + node.end_col_offset)

    def text(self, node: ast.AST) -> str:
        return self.code[self.start(node) : self.end(node)].decode()

    def line_break(self, statement: ast.stmt) -> str:
        """What starts another line at the indentation of the statement's own."""
        line = self._lines[statement.lineno - 1]
        endings = (each[len(each.rstrip(b"\r\n")) :] for each in (line, self._lines[0]))
        return (
            next(filter(None, endings), b"\n") + line[: len(line) - len(line.lstrip())]
        ).decode()

    def starts_line(self, statement: ast.stmt) -> bool:
        above = self._lines[statement.lineno - 2] if statement.lineno > 1 else b""
        before = self._lines[statement.lineno - 1][: statement.col_offset]
        return not before.strip() and not above.rstrip().endswith(b"\\")

    def stands_alone(self, statement: ast.stmt) -> bool:
        """Whether its lines hold nothing else, not even a comment."""
        lines = self._lines[statement.lineno - 1 : statement.end_lineno]
        text = b"".join(lines).strip().decode()
        return self.starts_line(statement) and text == self.text(statement) and "#" not in text

    def between(self, first: ast.AST, second: ast.AST) -> bytes:
        return self.code[self.end(first) : self.start(second)]

    def remove_line(self, statement: ast.stmt) -> None:
        """The line break above goes with it, since a cell may have none below."""
        above = self._lines[statement.lineno - 2]
        start = self._line_starts[statement.lineno - 2] + len(above.rstrip(b"\r\n"))
        self.splice(start, self.end(statement), "")

    def splice(self, start: int, end: int, text: str) -> None:
        self.edits.append(Edit(start, end, 0, text))

    def replace(self, node: ast.AST, text: str) -> None:
        self.splice(self.start(node), self.end(node), text)

    def prepend(self, node: ast.AST, text: str) -> None:
        self.splice(self.start(node), self.start(node), text)

    def append(self, node: ast.AST, text: str) -> None:
        self.edits.append(Edit(self.end(node), self.end(node), -self.start(node), text))

    def note(self, node: Any, kind: NoteKind, message: str, package: str | None = None) -> None:
        self.notes.add(Note(node.lineno, kind, message, package=package))
