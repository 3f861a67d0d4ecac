"""JSON, YAML and Python data as one kind of tree, whose nodes know their lines.

Every scalar is text, as it was written: `007` and `no` are not a number and a boolean. Only a
JSON Schema needs those types, and `Node.typed` gives them.
"""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Any, NoReturn

from routerchain.catalog.problems import CatalogError, Problem
from routerchain.core.errors import excerpt
from routerchain.limits import FILE_VALUES, NESTING_DEPTH

_SURROGATE = re.compile(r"[\ud800-\udfff]")
_LITERAL = re.compile(
    r"true|false|-?(?:0|[1-9][0-9]{0,99})(?:\.[0-9]+)?(?:e[-+]?[0-9]{1,2})?", re.I
)
_JSON = json.JSONDecoder(parse_int=str)
_JSON_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[\[\]{}]|[^\s,:\[\]{}"]++')


@dataclass(slots=True)
class Node:
    """A value, the line where it (or its key) starts, and the line and column just past it."""

    value: "str | list[Node] | dict[str, Node] | None"
    line: int | None = None
    end: tuple[int, int] = (0, 0)
    bracketed: bool = False
    unquoted: bool = False

    def plain(self) -> Any:
        if isinstance(self.value, list):
            return [item.plain() for item in self.value]
        if isinstance(self.value, dict):
            return {key: item.plain() for key, item in self.value.items()}
        return self.value

    def typed(self) -> Any:
        """As `plain`, but with JSON's numbers and booleans where those were not in quotes."""
        if isinstance(self.value, list):
            return [item.typed() for item in self.value]
        if isinstance(self.value, dict):
            return {key: item.typed() for key, item in self.value.items()}
        if self.unquoted and self.value and _LITERAL.fullmatch(self.value):
            return json.loads(self.value.lower())
        return self.value


def refuse(line: int | None, message: str, fix: str) -> NoReturn:
    """Give up on a text. Whoever knows its file adds that to the problem."""
    raise CatalogError([Problem(None, line, message, fix)])


class TreeBuilder:
    """Builds a tree from its nodes in reading order, keys and values alike."""

    def __init__(self) -> None:
        self.root = Node(None, 1)
        self._open: list[Node] = []
        self._key: Node | None = None

    def add(self, node: Node) -> None:
        parent = self._open[-1].value if self._open else None
        if isinstance(parent, list):
            parent.append(node)
        elif not isinstance(parent, dict):
            self.root = node
        elif self._key is not None:
            node.line = self._key.line
            parent[str(self._key.value)] = node
            self._key = None
        elif not isinstance(node.value, str):
            refuse(node.line, "This is not a key.", "Write 'key: value', with text in quotes.")
        elif node.value in parent:
            refuse(node.line, f"The key {excerpt(node.value)} appears twice.", "Merge the two.")
        else:
            self._key = node

    def open(self, node: Node) -> None:
        if len(self._open) >= NESTING_DEPTH:
            refuse_nesting(node.line)
        self.add(node)
        self._open.append(node)

    def close(self, end: tuple[int, int]) -> Node:
        node = self._open.pop()
        node.end = end
        return node


def check_values(text: str) -> None:
    """Counting punctuation is rough, but takes no time or memory, which parsing would."""
    if len(text) > FILE_VALUES and max(map(text.count, ",[{")) > FILE_VALUES:
        refuse(None, f"There are more values than the limit of {FILE_VALUES:,}.", "Split the file.")


def parse_json(text: str) -> Node:
    check_values(text)
    try:
        _JSON.decode(text)
    except json.JSONDecodeError as error:
        refuse(
            error.lineno,
            f"This is not valid JSON: {error.msg} (column {error.colno}).",
            "Look there, or just before, for a stray comma, quote, bracket, comment or ```.",
        )
    except RecursionError:
        refuse_nesting(None)

    # The text is valid, so a plain scan is enough to find the line of each value.
    tree = TreeBuilder()
    for token, line, column in _json_tokens(text):
        end = (line, column + len(token))
        if token[0] == '"':
            value = _whole(json.loads(token), line) if "\\" in token else token[1:-1]
            tree.add(Node(value, line, end))
        elif token in "[{":
            tree.open(Node([] if token == "[" else {}, line, bracketed=True))
        elif token in "]}":
            tree.close(end)
        else:
            tree.add(Node(None if token == "null" else token, line, end, unquoted=True))
    return tree.root


def from_python(value: object, depth: int = 0) -> Node:
    if depth > NESTING_DEPTH:
        refuse_nesting(None)
    if value is None:
        return Node(None)
    if isinstance(value, str | int | float | PathLike):
        return Node(_whole(str(value), None), unquoted=isinstance(value, int | float))
    if isinstance(value, Mapping):
        return Node({str(key): from_python(item, depth + 1) for key, item in value.items()})
    if isinstance(value, list | tuple):
        return Node([from_python(item, depth + 1) for item in value])
    refuse(
        None,
        f"A prompt info holds a {type(value).__name__}.",
        "Use only text, numbers, lists and dicts; for a PromptTemplate, give its .template.",
    )


def _whole(text: str, line: int | None) -> str:
    """A lone surrogate could be neither encoded for routing nor written to a file."""
    if _SURROGATE.search(text):
        refuse(line, f"{excerpt(text)} holds half of a character.", "Type it again.")
    return text


def _json_tokens(text: str) -> Iterator[tuple[str, int, int]]:
    for number, line in enumerate(text.split("\n"), 1):
        for match in _JSON_TOKEN.finditer(line):
            yield match[0], number, match.start()


def refuse_nesting(line: int | None) -> NoReturn:
    refuse(line, f"This is nested deeper than the limit of {NESTING_DEPTH} levels.", "Flatten it.")
