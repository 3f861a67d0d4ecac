"""The rows of a CSV, TSV, xlsx or JSON Lines file, as people and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from os import PathLike
from pathlib import Path

from routerchain.catalog.formats.nodes import Node, parse_json, refuse
from routerchain.catalog.formats.syntax import read_source, reporting
from routerchain.catalog.formats.workbooks import Cells, Unreadable, read_sheets
from routerchain.catalog.problems import CatalogError, Problem, Report
from routerchain.core.errors import excerpt
from routerchain.limits import FILE_VALUES, QUESTION_CHARACTERS

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".jsonl", ".ndjson")

_PROMPT_HEADERS = "prompt prompttemplate template systemprompt"
# Of each column's groups of names, the first that a table has is taken.
_OTHER_HEADERS = {
    "input": (
        "question example utterance text query message",
        "sentence phrase pattern trainingphrase userinput usermessage userquery request",
    ),
    "destination": (
        "labeltext labelname intentname",
        "expert route intent label name",
        "category",
        "class tag topic target",
    ),
    "prompt": (_PROMPT_HEADERS,),
    "name": ("destination expert route promptname", "act title", "role persona agent assistant"),
    "instructions": (_PROMPT_HEADERS, "prompttext systemmessage system content"),
}
_TITLE_ROWS = 20
_NO_DELIMITER = "\x1f"
_NO_COLUMN = _NO_HEADER, _NO_KEY = "No row at the top names", "There is no"


@dataclass(frozen=True, slots=True)
class Row:
    """`row[column]` is text without surrounding space, and "" for an empty cell or a null."""

    line: int
    values: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.values.get(column, "")


@dataclass(frozen=True, slots=True)
class Table:
    """`ignored` holds the headers of the columns that were not asked for."""

    rows: list[Row]
    ignored: tuple[str, ...] = ()

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)


class MissingColumnsError(CatalogError):
    """The file is not a table of the columns that were asked for."""


def read_table(path: str | PathLike[str], *columns: str, optional: Sequence[str] = ()) -> Table:
    """Read the named columns, leaving out blank rows and any title above the header.

    Headers match in any case, and also under their usual other names.
    Raises CatalogError, with the line of each row that can't be read.
    """
    path = Path(path)
    report = Report(path)
    reader = _Reader(columns, optional, report)
    with reporting(report):
        match path.suffix.lower():
            case ".xlsx":
                table = reader.workbook(path)
            case ".jsonl" | ".ndjson" | ".json":
                table = reader.json(read_source(path))
            case ".xls" | ".ods" | ".numbers":
                refuse(None, "This kind of spreadsheet can't be read.", "Save it as .xlsx or .csv.")
            case _:
                table = reader.delimited(read_source(path))
    if report.problems:
        lacks_columns = all(each.message.startswith(_NO_COLUMN) for each in report.problems)
        raise (MissingColumnsError if lacks_columns else CatalogError)(report.problems)
    return table


@dataclass(frozen=True, slots=True)
class _Reader:
    required: Sequence[str]
    optional: Sequence[str]
    report: Report

    def delimited(self, text: str) -> Table:
        """The delimiter is the one that splits the header into the required columns."""
        for delimiter in ",;\t|":
            if header := self._find_header(_split(text, delimiter, strict=False)):
                # A spreadsheet doesn't quote the commas of another locale in a lone column.
                delimiter = delimiter if len(header[1]) > 1 else _NO_DELIMITER
                return self._table(header, _split(text, delimiter, strict=True))
        raise self._no_header()

    def workbook(self, path: Path) -> Table:
        sheets, unread = read_sheets(path)
        found = {name: top for name, rows in sheets.items() if (top := self._find_header(rows))}
        if not found:
            raise self._no_header()
        if len(found) > 1:
            names = ", ".join(map(excerpt, found))
            refuse(None, f"The sheets {names} all have these columns.", "Keep one, or join them.")
        name, header = found.popitem()
        table = self._table(header, sheets[name])
        others = [f"sheet {other}" for other, rows in sheets.items() if other != name and rows]
        return replace(table, ignored=(*table.ignored, *others, *unread))

    def json(self, text: str) -> Table:
        rows = []
        ignored: dict[str, None] = {}
        for node in self._json_records(text):
            record = node.value if isinstance(node.value, dict) else {}
            places = self._places(list(record), node.line)
            values = [item.value for item in record.values()]
            if missing := [name for name in self.required if name not in places]:
                fix = f"Give every line an object with: {', '.join(self.required)}."
                self.report.add(node.line, f"{_NO_KEY} {missing[0]!r} here.", fix)
            elif any(isinstance(values[place], list | dict) for place in places.values()):
                self.report.add(node.line, "A list or object stands for text here.", "Give text.")
            else:
                row = {name: str(values[place] or "").strip() for name, place in places.items()}
                rows.append(Row(node.line or 1, row))
                ignored |= dict.fromkeys(_unread(list(record), places))
        return Table(rows, tuple(ignored))

    def _json_records(self, text: str) -> Iterator[Node]:
        if text.lstrip().startswith("["):
            records = parse_json(text).value
            yield from records if isinstance(records, list) else ()
            return
        for number, line in enumerate(text.split("\n"), 1):
            try:
                if line := line.strip(" \t\ufeff"):
                    yield replace(parse_json(line), line=number)
            except CatalogError as error:
                self.report.add(number, error.problems[0].message, "Put one object on each line.")

    def _table(self, header: Cells, rows: Iterable[Cells]) -> Table:
        header_line, headers = header
        places = self._places(headers, header_line)
        width = max(place for place, name in enumerate(headers) if name.strip()) + 1
        found = []
        for line, cells in rows:
            is_unsplit = len(cells) == 1 < width and re.search(r"\t|[,;]\S*$", cells[0])
            cells = cells + [""] * (width - len(cells))
            values = {name: cells[place].strip() for name, place in places.items()}
            repeats_header = all(
                _plain(cells[place]) == _plain(headers[place]) for place in places.values()
            )
            if line <= header_line or (repeats_header and width > 1) or cells[0] == "```":
                continue
            if lost := [cells[at] for at in places.values() if isinstance(cells[at], Unreadable)]:
                fix = "Format the cell as text and type it again."
                self.report.add(line, f"A cell here holds {lost[0]}, not text.", fix)
            elif "".join(cells[width:]).strip():
                self.report.add(
                    line,
                    "This row has more cells than the header.",
                    'Put "double quotes" around text that holds the separator, or name the column.',
                )
            elif is_unsplit:
                fix = "Use the header's separator; end the row with one if its last cell is empty."
                self.report.add(line, "This row seems to have another separator.", fix)
            elif any(values.values()):
                found.append(Row(line, values))
        return Table(found, _unread(headers, places))

    def _find_header(self, rows: Iterable[Cells]) -> Cells | None:
        filled = (row for row in rows if any(cell.strip() for cell in row[1]))
        for line, cells in islice(filled, _TITLE_ROWS):
            if all(_candidates(name, tuple(cells)) for name in self.required):
                return line, cells
        return None

    def _places(self, headers: list[str], line: int | None) -> dict[str, int]:
        places = {}
        for name in (*self.required, *self.optional):
            candidates = _candidates(name, tuple(headers))
            if len(candidates) > 1:
                both = " and ".join(excerpt(headers[place]) for place in candidates[:2])
                refuse(line, f"{both} could each be the {name}.", f"Name just one {name!r}.")
            if candidates:
                places[name] = candidates[0]
        return places

    def _no_header(self) -> CatalogError:
        names = " and ".join(map(repr, self.required))
        fix = f"Add a first row that does: {','.join(self.required)}"
        return CatalogError([Problem(None, 1, f"{_NO_HEADER} {names}.", fix)])


def _split(text: str, delimiter: str, *, strict: bool) -> Iterator[Cells]:
    # The csv module has only this process-wide limit, and a question may be longer than it.
    csv.field_size_limit(max(csv.field_size_limit(), QUESTION_CHARACTERS))
    reader = csv.reader(
        io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict
    )
    line = 1
    try:
        for cells in reader:
            if len(cells) > FILE_VALUES:
                refuse(line, f"This row is past the limit of {FILE_VALUES:,} values.", "Split it.")
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        refuse(
            line,
            f"This row can't be read: {error}.",
            'Put double quotes around the whole cell, and write each one inside it twice ("").',
        )


@lru_cache(maxsize=256)
def _plain(header: str) -> str:
    """`Input`, ` input: ` and `INPUTS` are the same header."""
    return re.sub(r"[\W_]", "", header[:100]).casefold().removesuffix("s")


@lru_cache(maxsize=64)  # every record of a JSON table has headers of its own
def _candidates(name: str, headers: tuple[str, ...]) -> list[int]:
    """The places of the headers that match a column's own name, or else its other names."""
    plain = [_plain(header) for header in headers]
    for group in (name, *_OTHER_HEADERS.get(name, ())):
        names = set(map(_plain, group.split()))
        if places := [place for place, header in enumerate(plain) if header in names]:
            return places
    return []


def _unread(headers: list[str], places: dict[str, int]) -> tuple[str, ...]:
    read = set(places.values())
    return tuple(
        name.strip() for place, name in enumerate(headers) if place not in read and name.strip()
    )
