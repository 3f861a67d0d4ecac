"""Users' and models' text in Markdown, where it stays text and reads well in a terminal."""

import re
from difflib import unified_diff
from io import StringIO
from itertools import islice

from routerchain.evaluation.wording import one_line, visible

_LINES = 40
_LINE_CHARACTERS = 240
_COLUMN = 48
# A sentence, or else as much of one as fits a line.
_PART = re.compile(rf".{{1,{_LINE_CHARACTERS}}}?(?:[.!?] |[。！？]|$)|.{{{_LINE_CHARACTERS}}}")


def code(text: str) -> str:
    """Only a code span stops GitHub from reading @names, #numbers and addresses as links."""
    text = one_line(text)
    fence = _fence(text, 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def block(lines: list[str], language: str) -> str:
    rest = len(lines) - _LINES
    more = [f"… and {rest:,} more lines, given by --json"] * (rest > 0)
    text = visible("\n".join([*lines[:_LINES], *more]))
    return f"{_fence(text, 3)}{language}\n{text}\n{_fence(text, 3)}"


def changed_lines(old: str, new: str) -> list[str]:
    """A unified diff. A paragraph on one long line is compared sentence by sentence."""

    def lines(text: str) -> list[str]:
        return [
            part
            for line in text.splitlines()
            for part in (_PART.findall(line) if len(line) > _LINE_CHARACTERS else [line])
        ]

    changed = islice(unified_diff(lines(old), lines(new), n=1, lineterm=""), 3, None)
    return ["@@" if line.startswith("@@") else line for line in changed]


def side_by_side(headings: tuple[str, str], texts: tuple[str, str]) -> list[str]:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.MINIMAL, show_edge=False, pad_edge=False, safe_box=False)
    for heading in headings:
        table.add_column(Text(heading), width=_COLUMN, overflow="fold")
    table.add_row(*(Text(visible(text[: 2 * _LINES * _COLUMN])) for text in texts))
    Console(file=(page := StringIO()), width=2 * _COLUMN + 3, color_system=None).print(table)
    return [line.rstrip() for line in page.getvalue().splitlines()]


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
