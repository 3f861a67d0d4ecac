"""A catalog being put together from other formats, and what could not be carried over."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import chain, count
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


@dataclass(slots=True)
class Draft:
    experts: dict[str, Expert] = field(default_factory=dict)
    settings: Settings = field(default_factory=Settings)
    notes: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    documents_folder: Path | None = None
    included: set[Path] = field(default_factory=set)  # files that another source has taken in

    def note(self, file: Path | None, text: str) -> None:
        self.notes.append(f"{file}: {text}" if file else text)

    def note_left_out(self, file: Path, what: str, keys: Iterable[str]) -> None:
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
        self.experts[name_key(name)] = replace(earlier, **changes)

    def _name_for(self, expert: Expert, name: str) -> str:
        """Two that answer differently are two experts, so the later one needs another name."""
        if (first := self.experts.get(name_key(name))) is None or not _clash(first, expert):
            return name
        if name == DEFAULT:
            refuse(expert.lines.start, "An earlier source has another default.", "Keep only one.")
        ours, theirs = (
            each.path.absolute().parent if each.path else Path() for each in (expert, first)
        )
        base = (ours != theirs and usable_name(f"{ours.resolve().name}-{name}")) or name
        for free in chain([base], (f"{base}-{number}" for number in count(2))):
            if (other := self.experts.get(name_key(free))) is None or not _clash(other, expert):
                break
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

    def described(self, expert: Expert) -> Expert:
        """An expert with nothing to route by is described by its name, so that it loads."""
        if expert.description or expert.examples or expert.name == DEFAULT:
            return expert
        self.note(
            expert.path,
            f"{excerpt(expert.name)} had no description, so its name stands in. "
            "Say which questions it takes, and add examples.",
        )
        return replace(expert, description=expert.name.replace("_", " "))


def _clash(one: Expert, other: Expert) -> bool:
    pairs = (own_prompt(one), own_prompt(other)), (one.response, other.response)
    return any(first and second and first != second for first, second in pairs)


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

    def unread(self) -> list[str]:
        names = []
        for key, value in self._unread.items():
            inner = value if isinstance(value, dict) else {"": value}
            names += [f"{key}.{name}".rstrip(".") for name, item in inner.items() if _holds(item)]
        return names


def _holds(value: object) -> bool:
    return any(map(_holds, value.values())) if isinstance(value, dict) else has_value(value)
