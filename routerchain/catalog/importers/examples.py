"""Sources that are lists of experts: prompt infos, semantic-router's routes, and tables."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from routerchain.catalog.consistency import find_conflicts
from routerchain.catalog.expert import DEFAULT, Expert, Lines
from routerchain.catalog.formats.nodes import Node, refuse
from routerchain.catalog.formats.reading import INFO_KEYS, Contents, read_prompt_infos
from routerchain.catalog.formats.tables import Row, read_table
from routerchain.catalog.importers.draft import Draft, Keys, has_value
from routerchain.catalog.names import name_key, text_key
from routerchain.catalog.problems import CatalogError, closest, errors_in
from routerchain.catalog.template import from_format_string
from routerchain.core.errors import excerpt

_EXPERT_COLUMNS = ("description", "prompt", "response")
_CONTENT_COLUMNS = ("input", *_EXPERT_COLUMNS)


def import_prompt_infos(node: Node, path: Path, draft: Draft) -> None:
    """As `Catalog.load` would, except that a key of the user's own is named and left out."""
    infos = node.value["experts"] if isinstance(node.value, dict) else node
    foreign = []
    for info in infos.value if isinstance(infos.value, list) else ():
        keys = info.value if isinstance(info.value, dict) else {}
        for other in ("template", "prompt"):
            if other in keys and "prompt_template" not in keys:
                keys["prompt_template"] = keys.pop(other)
        for key in [key for key in keys if key not in INFO_KEYS]:
            if closest(key, set(INFO_KEYS) - keys.keys()) is None:  # a misspelling is an error
                foreign.append(key)
                del keys[key]
    draft.note_left_out(path, "Keys", foreign)
    contents = Contents()
    read_prompt_infos(node, path.parent, path, contents)
    import_contents(contents, path, draft)


def import_contents(contents: Contents, path: Path, draft: Draft) -> None:
    """Take in what was read from a catalog of our own."""
    problems = [*contents.problems, *find_conflicts(contents.experts, contents.settings)]
    draft.notes += [str(problem) for problem in problems if problem.warning]
    if errors := errors_in(problems):
        draft.problems += errors
        return
    if any(expert.documents for expert in contents.experts):
        folder = (path if path.is_dir() else path.parent).resolve()
        if draft.documents_folder not in (None, folder):
            refuse(
                None, "An earlier source has documents too.", "Import this one after, with --add."
            )
        draft.documents_folder = folder
    for expert in contents.experts:
        draft.add(expert)

    new = contents.settings
    clashes = [name for name, value in new.variables.items() if not draft.share(name, value)]
    for key in ("model", "encoder", "threshold"):
        if getattr(draft.settings, key) is None:
            draft.settings = replace(draft.settings, **{key: getattr(new, key)})
        elif getattr(new, key) not in (None, getattr(draft.settings, key)):
            clashes.append(key)
    draft.expect_inputs(new.inputs)
    draft.note_left_out(path, "Settings that an earlier source gave otherwise, and are", clashes)


def import_routes(node: Node, path: Path, draft: Draft) -> None:
    """A file that semantic-router saved, or a bare list of its routes."""
    routes, left_out = _routes_of(node)
    if not routes:
        refuse(
            node.line,
            "This semantic-router file holds no routes; they may be in its remote index.",
            "Save the router with a local index, or export the routes to CSV.",
        )
    for route in routes:
        keys = Keys(route)
        name, utterances = keys.text("name"), keys.take("utterances") or []
        utterances = utterances if isinstance(utterances, list) else [utterances]
        texts = tuple(each for each in utterances if isinstance(each, str) and each.strip())
        if any(isinstance(each, list | dict) for each in utterances):
            left_out.append(f"utterances of {excerpt(name)} that are not text")
        if name_key(name) == DEFAULT:
            draft.note(path, f"The route {excerpt(name)} became the default expert.")
        draft.add(Expert(name, keys.text("description"), texts, path=path, lines=Lines(route.line)))
        left_out += keys.unread()
    draft.note_left_out(path, "Settings", left_out)


def _routes_of(node: Node) -> tuple[list[Node], list[str]]:
    """The routes of a router and of those chained or merged in it, and its other keys."""
    if not isinstance(node.value, dict):
        return node.value if isinstance(node.value, list) else [], []
    routes, others = [], []
    for key, child in node.value.items():
        children = child.value if isinstance(child.value, list) else []
        if key == "routes":
            routes += children
        elif key == "routers":
            for inner_routes, inner_others in map(_routes_of, children):
                routes += inner_routes
                others += inner_others
        elif has_value(child.value):
            others.append(key)
    return routes, others


def import_table(path: Path, draft: Draft) -> None:
    """A row for each example or, with descriptions and no examples, for each expert."""
    try:
        table = read_table(path, "input", "destination", optional=_EXPERT_COLUMNS)
    except CatalogError as error:
        try:
            table = read_table(path, "destination", "description", optional=_EXPERT_COLUMNS)
        except CatalogError:
            raise error from None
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
        draft.add(_table_expert(rows, path, draft))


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


def _table_expert(rows: list[Row], path: Path, draft: Draft) -> Expert:
    spellings = Counter(row["destination"] or DEFAULT for row in rows)
    name = max(spellings, key=lambda each: (spellings[each], each.isascii(), -len(each)))
    values = {}
    for column in _EXPERT_COLUMNS:
        distinct = list(dict.fromkeys(row[column] for row in rows if row[column]))
        values[column] = distinct[0] if len(distinct) == 1 else ""
        if len(distinct) > 1:
            draft.note(path, f"The {column} of {excerpt(name)} differs by row; none was taken.")
    return Expert(
        name,
        values["description"],
        tuple(dict.fromkeys(row["input"] for row in rows if row["input"])),
        prompt=from_format_string(values["prompt"]),
        response=values["response"] or None,
        path=path,
        lines=Lines(rows[0].line),
    )
