"""Experts and settings as plain data, and that data as YAML that any parser reads back."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from routerchain.catalog.expert import DEFAULT, DEFAULT_PROMPT, Expert
from routerchain.catalog.formats.as_typed import double_quoted
from routerchain.catalog.formats.fields import FORMAT
from routerchain.catalog.settings import Settings

_NEEDS_QUOTES = re.compile(
    r"^(?![^\W\d_])|: | #|[: ]$|^(?:y|n|yes|no|on|off|true|false|null)$", re.IGNORECASE
)


def expert_data(expert: Expert, folder: Path) -> dict[str, Any]:
    """The keys that have a value, without the prompt. Documents are named from `folder`."""
    data = {
        "name": expert.name,
        "description": expert.description or None,
        "model": expert.model,
        "temperature": expert.temperature,
        "response": expert.response,
        "documents": [path.relative_to(folder).as_posix() for path in expert.documents] or None,
        "tools": list(expert.tools) or None,
        "output": expert.output,
        "handoff": expert.handoff or None,
        "keywords": list(expert.keywords) or None,
        "examples": list(expert.examples) or None,
        "tests": list(expert.tests) or None,
        "answers": [test.to_dict() for test in expert.answers] or None,
    }
    return {key: value for key, value in data.items() if value is not None}


def settings_data(settings: Settings) -> dict[str, Any]:
    data = {
        "format": FORMAT,
        "model": settings.model,
        "encoder": settings.encoder,
        "threshold": settings.threshold,
        "variables": settings.variables or None,
        "inputs": list(settings.inputs) or None,
    }
    return {key: value for key, value in data.items() if value is not None}


def own_prompt(expert: Expert) -> str:
    """The prompt that the author wrote: the built-in default's is not theirs."""
    return "" if expert.name == DEFAULT and expert.prompt == DEFAULT_PROMPT else expert.prompt


def is_built_in(expert: Expert) -> bool:
    return expert == Expert(DEFAULT, prompt=DEFAULT_PROMPT, variables=expert.variables)


def to_yaml(data: Mapping[str, Any] | list[Any], indent: int = 0) -> str:
    """PyYAML would fold long lines and quote Chinese; this writes what a person would."""
    return "".join(f"{' ' * indent if line else ''}{line}\n" for line in _lines(data))


def _lines(data: Mapping[str, Any] | list[Any]) -> Iterator[str]:
    if isinstance(data, list):
        for item in data:
            first, *rest = _lines(item) if _has_items(item) else [_one_line(item)]
            yield f"- {first}"
            yield from _indented(rest)
        return
    for key, value in data.items():
        if _has_items(value):
            yield f"{_one_line(key)}:"
            yield from _indented(list(_lines(value)))
        elif isinstance(value, str) and _fits_a_block(value):
            yield f"{_one_line(key)}: " + ("|" if value.endswith("\n") else "|-")
            yield from _indented(value.removesuffix("\n").split("\n"))
        else:
            yield f"{_one_line(key)}: {_one_line(value)}"


def _has_items(value: object) -> bool:
    return isinstance(value, Mapping | list) and bool(value)


def _indented(lines: list[str]) -> Iterator[str]:
    return (f"  {line}" if line else "" for line in lines)


def _fits_a_block(text: str) -> bool:
    lines = text.removesuffix("\n").split("\n")
    return (
        "\n" in text
        and bool(lines[0][:1].strip() and lines[-1])
        and all(line.isprintable() and not line.endswith(" ") for line in lines)
    )


def _one_line(value: object) -> str:
    if not isinstance(value, str):
        return json.dumps(value)
    if not value.isprintable():
        return double_quoted(value)
    if not _NEEDS_QUOTES.search(value):
        return value
    if '"' in value or "\\" in value:
        return "'" + value.replace("'", "''") + "'"
    return f'"{value}"'
