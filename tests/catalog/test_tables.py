import datetime
import zipfile

import openpyxl
import pytest

from routerchain.catalog import CatalogError
from routerchain.catalog.formats.tables import read_table
from routerchain.limits import FILE_BYTES, FILE_VALUES

ROWS = [("Où, déjà?", "法律"), ("007", "")]


def read(path):
    return [(row["input"], row["destination"]) for row in read_table(path, "input", "destination")]


def workbook(path, *sheets, merge=None):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    if merge:
        sheet.merge_cells(merge)
    book.save(path / "a.xlsx")
    return path / "a.xlsx"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", 'input,destination\n"Où, déjà?",法律\n007,\n'),
        (
            "a.csv",
            "\ufeffsep=;\r\nCases, May\r\n;\r\n INPUT ;Destination;\r\nOù, déjà?;法律;\r\n007",
        ),
        ("a.csv", 'id, Intent, Question\n1, 法律, "Où, déjà?"\nid, Intent, Question\n\n2, , 007'),
        ("a.tsv", "input\tdestination\rOù, déjà?\t法律\r007\t\r"),
        (
            "a.jsonl",
            '{"Input": "Où, déjà?", "destination": "法律"}\n\n{"input": "007", "route": null}',
        ),
        ("a.json", '[{"text": "Où, déjà?", "label": "法律"}, {"text": "007", "label": ""}]'),
    ],
)
def test_files_as_people_save_them(folder, name, text):
    assert read(folder({name: text}) / name) == ROWS


def test_rows_know_their_lines_and_unread_columns_are_named(folder):
    path = folder({"a.csv": 'Title\n\ninput,notes\n"two\nlines",x\n\nlast,y'}) / "a.csv"
    table = read_table(path, "input", optional=["destination"])
    assert [(row.line, row["destination"]) for row in table] == [(4, ""), (7, "")]
    assert table.ignored == ("notes",)


def test_a_lone_column_keeps_its_commas(folder):
    path = folder({"a.csv": "Question\nHi, there; you\n"}) / "a.csv"
    assert [row["input"] for row in read_table(path, "input")] == ["Hi, there; you"]


@pytest.mark.parametrize(
    ("name", "text", "says"),
    [
        ("a.csv", "hello,billing\n", ":1: No row at the top names 'input' and 'destination'"),
        ("a.csv", "input,destination\nHi, you,billing\n", ":2: This row has more cells"),
        ("a.csv", 'input,destination\na,b\n"open,c\nd,e\n', ":3: This row can't be read"),
        ("a.csv", "input,destination\nHi;billing\n", ":2: This row seems to have another"),
        ("a.csv", "text,question,route\n", "could each be the input"),
        ("a.csv", "input,destination\né,a".encode("cp1252"), "not UTF-8"),
        ("a.jsonl", '{"input": "a", "destination": "b"}\n{"input": "a"}', ":2: There is no 'dest"),
        ("a.jsonl", '{"input": ["a"], "destination": "b"}', ":1: A list or object"),
        ("a.jsonl", '\n{"input": "a",', ":2: This is not valid JSON"),
        ("a.xlsx", "not a workbook", "not a readable workbook"),
        ("a.xls", "", "Save it as .xlsx"),
    ],
)
def test_what_could_be_misread_is_refused(folder, name, text, says):
    with pytest.raises(CatalogError, match=says):
        read(folder({name: text}) / name)


def test_a_workbook(tmp_path):
    rows = [["Cases"], [], [None, "Input", "Route"], [None, "a", "x"], [None, 404], [None, "c"]]
    path = workbook(tmp_path, [["Notes"]], rows, merge="C4:C5")
    assert read(path) == [("a", "x"), ("404", "x"), ("c", "")]


def test_workbooks_that_are_refused(tmp_path):
    header = ["input", "destination"]
    with pytest.raises(CatalogError, match=":2: A cell here holds a date"):
        read(workbook(tmp_path, [header, [datetime.date(2024, 1, 2), "x"]]))
    with pytest.raises(CatalogError, match=":2: A cell here holds a formula"):
        read(workbook(tmp_path, [header, ["a", "=LOWER(A2)"]]))
    with pytest.raises(CatalogError, match="all have these columns"):
        read(workbook(tmp_path, [header], [header]))
    with zipfile.ZipFile(tmp_path / "a.xlsx", "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding", bytes(FILE_BYTES))
    with pytest.raises(CatalogError, match="unpacks to more than the limit"):
        read(tmp_path / "a.xlsx")


def test_a_hidden_sheet_is_named(tmp_path):
    path = workbook(tmp_path, [["input"], ["a"]], [["input"], ["b"]])
    book = openpyxl.load_workbook(path)
    book["Sheet2"].sheet_state = "hidden"
    book.save(path)
    table = read_table(path, "input")
    assert ([row["input"] for row in table], table.ignored) == (["a"], ("sheet Sheet2",))


@pytest.mark.parametrize("piece", ["a,\n", ","])
def test_too_many_rows_or_cells_are_refused(folder, piece):
    with pytest.raises(CatalogError, match="limit of 1,048,576"):
        read(folder({"a.csv": "input,destination\n" + piece * FILE_VALUES}) / "a.csv")


def test_a_workbook_with_too_many_cells_is_refused(tmp_path):
    path = workbook(tmp_path, [["input", "destination"]])
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet9.xml", "<c><v>1</v></c>" * FILE_VALUES)
    with pytest.raises(CatalogError, match="more cells than the limit"):
        read(path)
