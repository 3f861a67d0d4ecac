"""A catalog being put together from other formats, and what could not be carried over."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from routerchain.catalog.expert import DEFAULT, Expert
from routerchain.catalog.formats.nodes import Node, refuse
from routerchain.catalog.formats.reading import check_count
from routerchain.catalog.formats.rendering import own_prompt
from routerchain.catalog.names import name_key, usable_name
from routerchain.catalog.problems import Problem
from routerchain.catalog.settings import Settings
from routerchain.core.errors import excerpt

SINGLE_VALUES = (
    *("description", "prompt", "model", "temperature", "response", "documents"),
    *("tools", "output", "handoff", "keywords"),
)
_KIND_IN_A_NAME = re.compile(r"\.(?:agent|chatmode|prompt|instructions)$", re.IGNORECASE)


def stem_of(path: Path) -> str:
    """`plan.agent.md` is `plan`. Fabric's patterns and skills are named by their folders."""
    if path.name.lower() in ("system.md", "skill.md"):
        return path.absolute().parent.resolve().name or path.stem
    return _KIND_IN_A_NAME.sub("", path.stem)


@dataclass(slots=True)
class Draft:
    experts: dict[str, Expert] = field(default_factory=dict)
    settings: Settings = field(default_factory=Settings)
    notes: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    documents_folder: Path | None = None
    included: set[Path] = field(default_factory=set)  # files that another source has taken in
    names: dict[Path, str] = field(default_factory=dict)  # of the files that were found in folders
    rasa: dict[Path, dict[str, Any]] = field(default_factory=dict)  # these refer to each other
    _namesakes: Counter[str] = field(default_factory=Counter)

    def name_of(self, path: Path) -> str:
        return self.names.get(path) or stem_of(path)

    def note(self, file: Path | None, text: str) -> None:
        self.notes.append(f"{file}: {text}" if file else text)

    def note_left_out(self, file: Path | None, what: str, keys: Iterable[str]) -> None:
        """Names the keys but never their values, which may be secrets."""
        if names := ", ".join(dict.fromkeys(keys)):
            self.note(file, f"{what} not carried over: {names}.")

    def add(self, expert: Expert) -> None:
        """Add an expert, or fill in the one of that name from an earlier source."""
        name = usable_name(expert.name)
        if name is None:
            refuse(expert.lines.start, "This has no usable name.", "Give it a one-line name.")
        name = self._name_for(expert, name)
        earlier = self.experts.get(name_key(name))
        if earlier is None:
            self.experts[name_key(name)] = replace(expert, name=name)
            check_count(len(self.experts))
            return
        changes: dict[str, Any] = {
            "examples": tuple(dict.fromkeys(earlier.examples + expert.examples)),
            "tests": tuple(dict.fromkeys(earlier.tests + expert.tests)),
            "answers": tuple(dict.fromkeys(earlier.answers + expert.answers)),
        }
        for key in SINGLE_VALUES:
            old, new = getattr(earlier, key), getattr(expert, key)
            if not has_value(old):
                changes[key] = new
            elif has_value(new) and new != old:
                self.note(expert.path, f"{excerpt(name)} keeps the {key} that it already has.")
        merged = replace(earlier, **changes)
        if own_prompt(earlier) and own_prompt(expert):
            self.note(expert.path, f"{excerpt(name)} is there already, with the same prompt.")
        elif merged.response and own_prompt(merged) and not _has_both(earlier, expert):
            # A fixed response would mean that the prompt is never used.
            response, merged = excerpt(merged.response), replace(merged, response=None)
            self.note(expert.path, f"{excerpt(name)} has a prompt, so it won't say {response}.")
        self.experts[name_key(name)] = merged

    def _name_for(self, expert: Expert, name: str) -> str:
        """Two that answer differently are two experts, so the later one needs another name."""
        if (first := self.experts.get(name_key(name))) is None or not _clash(first, expert):
            return name
        if name == DEFAULT:
            refuse(expert.lines.start, "An earlier source has another default.", "Keep only one.")
        ours, theirs = (_folder_of(each, name) for each in (expert, first))
        free = base = (ours != theirs and usable_name(f"{ours.name}-{name}")) or name
        while name_key(free) in self.experts:
            self._namesakes[base] += 1
            free = f"{base}-{self._namesakes[base] + 1}"
        self.note(
            expert.path, f"Another prompt is named {excerpt(name)}, so this is {excerpt(free)}."
        )
        return free

    def share(self, name: str, value: str) -> bool:
        """Set a variable of the catalog. False if it has another value already."""
        return self.settings.variables.setdefault(name, value) == value

    def expect_inputs(self, names: Iterable[str]) -> None:
        inputs = tuple(dict.fromkeys((*self.settings.inputs, *names)))
        self.settings = replace(self.settings, inputs=inputs)


def _folder_of(expert: Expert, name: str) -> Path:
    """The nearest folder whose name says more than the expert's own."""
    folder = Path(os.path.abspath(expert.path or "")).parent  # noqa: PTH100 (no link is followed)
    return folder.parent if folder.name == name else folder


def _clash(one: Expert, other: Expert) -> bool:
    pairs = [(own_prompt(one), own_prompt(other)), (one.response, other.response)]
    if all(pairs[0]):
        pairs.append((one.description, other.description))
    return any(first and second and first != second for first, second in pairs)


def _has_both(*experts: Expert) -> bool:
    return any(expert.response and own_prompt(expert) for expert in experts)


def listed(names: Iterable[str], most: int = 5) -> str:
    """A count and the first few, for a note on something that every one of them shows."""
    names = list(names)
    return f"{len(names):,} ({', '.join(names[:most])}{', ...' if len(names) > most else ''})"


def texts_of(value: Any) -> list[str]:
    """The texts of a list that aren't blank. A lone text is a list of one."""
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, str) and item.strip()]


def has_value(value: object) -> bool:
    return value is not False and value not in (None, "", (), [], {})


class Keys:
    """A mapping from another format, which remembers the keys that were read."""

    def __init__(self, node: Node) -> None:
        self.line = node.line
        self._unread = node.plain() if isinstance(node.value, dict) else {}

    def take(self, *paths: str) -> Any:
        """The value at the first of these dotted paths that has one."""
        for path in paths:
            *parents, last = path.split(".")
            mapping = self._unread
            for parent in parents:
                mapping = mapping.get(parent) if isinstance(mapping, dict) else None
            if isinstance(mapping, dict) and has_value(mapping.get(last)):
                return mapping.pop(last)
        return None

    def text(self, *paths: str) -> str:
        value = self.take(*paths)
        if isinstance(value, list | dict):
            refuse(self.line, f"'{paths[0]}' must be one piece of text.", "Put it in quotes.")
        return value or ""

    def texts(self, *paths: str) -> list[str]:
        """A list of texts. One that holds other things too still counts as unread."""
        for path in paths:
            if has_value(value := self._unread.get(path)):
                items = value if isinstance(value, list) else [value]
                self._unread[path] = [item for item in items if isinstance(item, list | dict)]
                return texts_of(items)
        return []

    def unread(self) -> list[str]:
        names = []
        for key, value in self._unread.items():
            inner = value if isinstance(value, dict) else {"": value}
            names += [f"{key}.{name}".rstrip(".") for name, item in inner.items() if _holds(item)]
        return names


def _holds(value: object) -> bool:
    return any(map(_holds, value.values())) if isinstance(value, dict) else has_value(value)
