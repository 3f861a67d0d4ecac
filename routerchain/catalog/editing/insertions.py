"""Adds to a JSON or YAML text by inserting lines, so that its comments and layout stay."""

import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from routerchain.catalog.formats.as_typed import double_quoted
from routerchain.catalog.formats.nodes import Node
from routerchain.catalog.formats.rendering import to_yaml

_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n|\Z)")
_LIST_INDENT = re.compile(r"[ \t]*")
_KEY_INDENT = re.compile(r" *(?:- +)?")


class Edit(NamedTuple):
    """Put `text` at a place, where `removed` characters stood."""

    line: int
    column: int
    text: str
    removed: int = 0


def apply(source: str, edits: list[Edit]) -> str:
    """Make the edits, with the kind of line ending that the source has."""
    lines = _LINE.findall(source)
    newline = ending[0] if (ending := re.search(r"\r\n?|\n", source)) else "\n"
    for line, column, text, removed in sorted(edits, reverse=True):
        old = lines[line - 1]
        lines[line - 1] = old[:column] + text.replace("\n", newline) + old[column + removed :]
    return "".join(lines)


def extend_list(lines: list[str], owner: Node, key: str, items: list[str]) -> list[Edit]:
    """The edits that add items to the list under a key, which may not be there yet."""
    assert isinstance(owner.value, dict)
    node = owner.value.get(key)
    if node is None:
        return [append(lines, owner, {key: items})]
    if isinstance(node.value, list):
        return [append(lines, node, items)]

    line, column = node.end
    if node.value is None and (null := re.search(r" *(?:null|~)$", lines[line - 1][:column])):
        return [Edit(line, null.start(), f" {_bracketed(items)}", removed=len(null[0]))]
    indent = _indent(lines, node, _KEY_INDENT) + 2
    edits = [_below(lines, node, to_yaml(items, indent))]
    if node.value is not None and node.line:  # a lone text becomes the first item
        edits.append(Edit(node.line, lines[node.line - 1].find(":") + 1, f"\n{' ' * indent}-"))
    return edits


def append(lines: list[str], container: Node, more: list[Any] | dict[str, Any]) -> Edit:
    """The edit that adds items to a list, or keys to a mapping."""
    last = _last_child(container)
    if last is None:
        line, column = container.end
        return Edit(line, column - 1, _bracketed(more)[1:-1])
    if not container.bracketed:
        indent = _indent(lines, last, _LIST_INDENT if isinstance(more, list) else _KEY_INDENT)
        return _below(lines, last, to_yaml(more, indent))

    margin = lines[(last.line or 1) - 1][: _indent(lines, last, _LIST_INDENT)]
    separator = ", " if last.line == container.line else f",\n{margin}"
    return Edit(*last.end, "".join(separator + entry for entry in _entries(more)))


def _below(lines: list[str], node: Node, text: str) -> Edit:
    while not node.bracketed and (last := _last_child(node)):
        node = last
    line, column = node.end
    if column == 0:  # a `|` block ends at the start of the next line
        return Edit(line, 0, text)
    return Edit(line, len(lines[line - 1]), "\n" + text.removesuffix("\n"))


def _last_child(node: Node) -> Node | None:
    if isinstance(node.value, dict):
        return next(reversed(node.value.values()), None)
    return node.value[-1] if isinstance(node.value, list) and node.value else None


def _indent(lines: list[str], node: Node, margin: re.Pattern[str]) -> int:
    found = margin.match(lines[(node.line or 1) - 1])
    return found.end() if found else 0


def _entries(data: list[Any] | Mapping[str, Any]) -> list[str]:
    if isinstance(data, list):
        return [_bracketed(item) for item in data]
    return [f"{json.dumps(key)}: {_bracketed(value)}" for key, value in data.items()]


def _bracketed(value: Any) -> str:
    """In the syntax that JSON and YAML share."""
    if isinstance(value, str):
        return double_quoted(value)
    inside = ", ".join(_entries(value))
    return f"[{inside}]" if isinstance(value, list) else f"{{{inside}}}"
