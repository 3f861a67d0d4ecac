"""YAML as a tree of nodes. It is read as events, so no tag can construct an object."""

import re
from dataclasses import replace
from typing import Any

import yaml

from routerchain.catalog.formats.as_typed import space_advice
from routerchain.catalog.formats.nodes import (
    Node,
    TreeBuilder,
    check_values,
    refuse,
    refuse_nesting,
)
from routerchain.core.errors import excerpt
from routerchain.limits import FILE_BYTES, NESTING_DEPTH, YAML_ALIAS_NODES

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NULLS = ("", "~", "null")
_HASH_IN_TEXT = re.compile(r"[ \t]+#\d")


def parse_yaml(text: str) -> Node:
    check_values(text)
    reader = _EventReader(text.split("\n"))
    try:
        for event in yaml.parse(text, _LOADER):
            reader.read(event)
    except yaml.MarkedYAMLError as error:
        # The parser notices an unclosed quote or a missing colon only on a later line.
        unfinished = error.context and error.context.startswith(("while scan", "while parsing a f"))
        is_tab = "tab character" in str(error.problem)
        mark = error.context_mark if unfinished and not is_tab else error.problem_mark
        line = min(mark.line + 1, len(reader.lines)) if mark else 1
        if "nesting depth" in str(error.problem):  # libyaml reads ahead, to a limit of its own
            refuse_nesting(line)
        refuse(line, f"This is not valid YAML: {error.problem}.", _advice(reader.lines[line - 1]))
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, max(text.find(chr(error.character)), 0)) + 1
        refuse(line, "This line holds a control character.", "Remove it; save the file as UTF-8.")
    return reader.tree.root


def _advice(line: str) -> str:
    if advice := space_advice(line):
        return advice
    if line.startswith("```"):
        return "Remove the ``` lines."
    if "\\" in line:
        return "Put text with a backslash in single quotes."
    return "Write 'key: value' and '- item', each with its space, and line up a list's dashes."


class _EventReader:
    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        self.tree = TreeBuilder()
        self._anchors: dict[str, Node] = {}
        self._open_anchors: list[str | None] = []
        self._aliased_nodes = 0
        self._aliased_characters = 0

    def read(self, event: Any) -> None:
        line = event.start_mark.line + 1
        end = (event.end_mark.line + 1, event.end_mark.column)
        if getattr(event, "tag", None) not in (None, "tag:yaml.org,2002:str"):
            refuse(
                line,
                f"A catalog is plain data, but this has the YAML tag {excerpt(event.tag)}.",
                "Remove the tag, or put the text in quotes.",
            )
        if isinstance(event, yaml.ScalarEvent):
            node = Node(
                self._scalar(event, end), line, end, unquoted=not (event.style or event.tag)
            )
            self.tree.add(node)
            self._remember(event.anchor, node)
        elif isinstance(event, yaml.CollectionStartEvent):
            is_list = isinstance(event, yaml.SequenceStartEvent)
            self.tree.open(Node([] if is_list else {}, line, bracketed=bool(event.flow_style)))
            self._open_anchors.append(event.anchor)
        elif isinstance(event, yaml.CollectionEndEvent):
            self._remember(self._open_anchors.pop(), self.tree.close(end))
        elif isinstance(event, yaml.AliasEvent):
            self.tree.add(replace(self._aliased(str(event.anchor), line), line=line, end=end))
        elif isinstance(event, yaml.DocumentStartEvent) and self.tree.root.value is not None:
            refuse(line, "A second YAML document starts here.", "Remove the '---' line.")

    def _scalar(self, event: Any, end: tuple[int, int]) -> str | None:
        if event.style or event.tag:
            return str(event.value)
        if event.value in _NULLS:
            return None
        line, column = end
        if line <= len(self.lines) and _HASH_IN_TEXT.match(self.lines[line - 1], column):
            refuse(line, "YAML would drop the text from '#' on.", "Put the text in quotes.")
        return str(event.value)

    def _remember(self, anchor: str | None, node: Node) -> None:
        if anchor:
            self._anchors[anchor] = node

    def _aliased(self, anchor: str, line: int) -> Node:
        if anchor not in self._anchors:
            refuse(line, f"No anchor above is named {excerpt(anchor)}.", "Put text in quotes.")
        pending = [(self._anchors[anchor], len(self._open_anchors))]
        while pending:
            node, depth = pending.pop()
            self._aliased_nodes += 1
            if isinstance(node.value, str):
                self._aliased_characters += len(node.value)
            elif node.value:
                children = node.value.values() if isinstance(node.value, dict) else node.value
                pending.extend((child, depth + 1) for child in children)
            too_large = self._aliased_characters > FILE_BYTES or depth > NESTING_DEPTH
            if too_large or self._aliased_nodes > YAML_ALIAS_NODES:
                refuse(
                    line,
                    f"YAML aliases expand past the limit of {YAML_ALIAS_NODES:,} values, "
                    f"{NESTING_DEPTH} levels or {FILE_BYTES >> 20} MiB.",
                    "Use fewer aliases.",
                )
        return self._anchors[anchor]
