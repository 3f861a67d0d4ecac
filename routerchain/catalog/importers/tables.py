"""Tables of questions and their labels, or of names and prompts."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from routerchain.catalog.expert import DEFAULT, Expert, Lines
from routerchain.catalog.formats.nodes import refuse
from routerchain.catalog.formats.tables import MissingColumnsError, Row, Table, read_table
from routerchain.catalog.importers.draft import Draft
from routerchain.catalog.importers.prompts import Prompt, add_prompt, as_text, from_plain_text
from routerchain.catalog.names import text_key
from routerchain.core.errors import excerpt

_CONTENT_COLUMNS = ("input", "description", "prompt", "response")
_SHAPES = (
    ("input", "destination"),
    ("name", "instructions"),
    ("destination", "description"),
    ("destination", "instructions"),
)


def import_table(path: Path, draft: Draft) -> None:
    table = _read(path, draft)
    _refuse_headings(table.rows)
    draft.note_left_out(path, "Columns", table.ignored)
    if unnamed := [row.line for row in table if not row["destination"]]:
        draft.note(
            path,
            f"Rows with no destination went to the default: {len(unnamed):,}, "
            f"the first on line {unnamed[0]}.",
        )
    if empty := [row.line for row in table if not any(map(row.values.get, _CONTENT_COLUMNS))]:
        draft.note(path, f"Rows with only a destination: {len(empty):,}, from line {empty[0]}.")
    groups: dict[str, list[Row]] = {}
    for row in table:
        groups.setdefault(text_key(row["destination"] or DEFAULT), []).append(row)
    for rows in groups.values():
        spellings = Counter(row["destination"] or DEFAULT for row in rows)
        name = max(spellings, key=lambda each: (spellings[each], each.isascii(), -len(each)))
        first = next((row["prompt"] for row in rows if row["prompt"]), "")
        by_prompt: dict[str, list[Row]] = {}
        for row in rows:
            by_prompt.setdefault(row["prompt"] or first, []).append(row)
        for prompt, own_rows in by_prompt.items():
            _add(name, prompt, own_rows, path, draft)


def _read(path: Path, draft: Draft) -> Table:
    """The table in the first shape that fits it, under the first shape's names for its columns."""
    errors = []
    for shape in _SHAPES:
        optional = ("description", "response", *([] if "instructions" in shape else ["prompt"]))
        try:
            table = read_table(path, *shape, optional=optional)
        except MissingColumnsError as error:
            errors.append(error)
            continue
        names = {"name": "destination", "instructions": "prompt"}
        if shape == _SHAPES[-1] and len({row["destination"] for row in table}) < len(table):
            names["instructions"] = "input"  # as data sets call what a user types
            draft.note(path, "Its labels repeat, so its prompts are taken for users' questions.")
        for row in table:
            for old in names.keys() & row.values.keys():
                row.values[names[old]] = row.values.pop(old)
            if "name" in shape and not row["destination"]:  # a prompt must not become the default
                row.values["destination"] = f"{path.stem}-{row.line}"
        return table
    problems = min((error.problems for error in errors), key=len)
    other = "For a table of prompts: name,prompt"
    raise MissingColumnsError(
        replace(each, fix=f"{each.fix.rstrip('.')}. {other}") for each in problems
    )


def _refuse_headings(rows: list[Row]) -> None:
    """People name an expert once, on its first row. An empty cell would mean the default."""
    names = [row["destination"] for row in rows if row["destination"]]
    below = [
        row for above, row in pairwise(rows) if above["destination"] and not row["destination"]
    ]
    if len(below) > 1 and len(names) == len(set(names)):
        refuse(
            below[0].line,
            "This empty destination could mean the one above it, or the default.",
            "Fill the name down, or write 'default'.",
        )


def _add(name: str, prompt: str, rows: list[Row], path: Path, draft: Draft) -> None:
    values = {}
    for column in ("description", "response"):
        distinct = list(dict.fromkeys(row[column] for row in rows if row[column]))
        values[column] = distinct[0] if len(distinct) == 1 else ""
        if len(distinct) > 1:
            draft.note(path, f"The {column} of {excerpt(name)} differs by row; none was taken.")
    expert = Expert(
        name,
        values["description"],
        tuple(dict.fromkeys(row["input"] for row in rows if row["input"])),
        response=as_text(values["response"]) or None,
        path=path,
        lines=Lines(rows[0].line),
    )
    # Bare names and prompts are collected for pasting into a chat, not for a program to fill in.
    is_for_routing = bool({"input", "description"} & rows[0].values.keys())
    logic: list[str] = []
    template = from_plain_text(prompt, logic, may_be_f_string=is_for_routing)
    add_prompt(expert, Prompt([("", template)]), logic, draft)
