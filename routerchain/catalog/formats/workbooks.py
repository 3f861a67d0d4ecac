"""The cells of an xlsx workbook, as text."""

import io
import re
import warnings
import zipfile
from datetime import date, time, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

from routerchain.catalog.formats.nodes import refuse
from routerchain.core.errors import InputError, LimitError
from routerchain.core.files import read_bytes
from routerchain.limits import FILE_BYTES, FILE_VALUES

_EXCEL_ROWS = 2**20
_COLUMNS_READ = 64
_FAR_CELL = re.compile(rb'c r="(?:B[M-Z]|[C-Z][A-Z]|[A-Z]{3})\d+"[^<>/]*>')  # BL is the 64th
_UNCALCULATED = re.compile(
    rb'<c r="([A-Z]+\d+)"(?![^<>]*t="str")[^<>]*><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>'
)
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')

Cells = tuple[int, list[str]]  # a row's line, and its cells


class Unreadable(str):
    """Stands for a cell whose text is lost, and says what it holds instead."""


def read_sheets(path: Path) -> tuple[dict[str, list[Cells]], list[str]]:
    """The rows of each visible sheet that are not blank, and the parts that were not read."""
    import openpyxl

    data = io.BytesIO(read_bytes(path))
    try:
        with zipfile.ZipFile(data) as archive, warnings.catch_warnings():
            _check_size(path, archive)
            warnings.simplefilter("ignore")  # openpyxl warns of styles that it doesn't know
            book = openpyxl.load_workbook(data, read_only=True, data_only=True)
            hidden = [sheet.title for sheet in book.worksheets if sheet.sheet_state != "visible"]
            visible: list[Any] = [sheet for sheet in book.worksheets if sheet.title not in hidden]
            unread = [f"sheet {title}" for title in hidden]
            if any(_FAR_CELL.search(archive.read(sheet._worksheet_path)) for sheet in visible):
                unread.append(f"those after the first {_COLUMNS_READ}")
            return {sheet.title: _rows(sheet, archive) for sheet in visible}, unread
    except InputError:
        raise
    except Exception:  # a damaged workbook can raise almost anything, from zip, XML or openpyxl
        refuse(
            None, "This is not a readable workbook.", "Save it again as .xlsx, with no password."
        )


def _check_size(path: Path, archive: zipfile.ZipFile) -> None:
    members = archive.infolist()
    if sum(member.file_size for member in members) > FILE_BYTES:
        raise LimitError(
            f"{path} unpacks to more than the limit of {FILE_BYTES >> 20} MiB. Split it."
        )
    sheets = (archive.read(member) for member in members if "worksheets/" in member.filename)
    if sum(xml.count(b"</c>") + xml.count(b":c>") for xml in sheets) > FILE_VALUES:
        raise LimitError(f"{path} has more cells than the limit of {FILE_VALUES:,}. Split it.")


def _rows(sheet: Any, archive: zipfile.ZipFile) -> list[Cells]:
    sheet.reset_dimensions()  # some programs record the wrong size
    numbered = enumerate(islice(sheet.iter_rows(max_col=_COLUMNS_READ), _EXCEL_ROWS), 1)
    rows = {
        number: filled
        for number, cells in numbered
        if (filled := {cell.column: _text(cell) for cell in cells if cell.value is not None})
    }
    # A read-only sheet shows neither of these, so they are looked up in its XML.
    xml = archive.read(sheet._worksheet_path)
    for column, number, _, _ in map(_bounds, _UNCALCULATED.findall(xml)):
        if column <= _COLUMNS_READ:
            rows.setdefault(number, {})[column] = Unreadable("a formula that was never calculated")
    _fill_merged(rows, sorted(map(_bounds, _MERGED.findall(xml))))
    width = max(map(max, rows.values()), default=0)
    return [
        (number, [rows[number].get(column, "") for column in range(1, width + 1)])
        for number in sorted(rows)
    ]


def _fill_merged(rows: dict[int, dict[int, str]], ranges: list[tuple[int, ...]]) -> None:
    """A name that is merged down several rows applies to each of them."""
    filled_to = [0] * _COLUMNS_READ
    for left, top, _, bottom in ranges:
        if top in rows and left <= _COLUMNS_READ and top > filled_to[left - 1]:
            filled_to[left - 1] = bottom
            for number in rows.keys() & range(top + 1, min(bottom, _EXCEL_ROWS) + 1):
                rows[number][left] = rows[top].get(left, "")


def _bounds(reference: bytes) -> tuple[int, ...]:
    from openpyxl.utils import range_boundaries

    return tuple(bound or 0 for bound in range_boundaries(reference.decode()))


def _text(cell: Any) -> str:
    value = cell.value
    if cell.data_type == "e":
        return Unreadable(f"the error {value}")
    if isinstance(value, date | time | timedelta):
        return Unreadable("a date or time")
    if isinstance(value, bool):
        return str(value).upper()
    return str(value).replace("_x000D_", "")  # an escaped carriage return
