"""Prompt templates: `{identifier}` is a variable, and other braces are text.

Doubling the braces, `{{identifier}}`, gives the text `{identifier}`. Unlike in a Python format
string, braces around anything else are never doubled, so JSON can be pasted into a prompt.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from routerchain.core.errors import InputError

RESERVED = frozenset({"input", "history"})
"""Filled from the conversation alone. A caller may give a `context` of their own."""
BUILT_IN = RESERVED | {"context"}

NAME = r"[^\W\d]\w*+"
# The look behind comes second, since a pattern that starts with a literal is searched for quickly.
_BRACED_NAME = re.compile(rf"(\{{(?<!\{{\{{)\{{*+)({NAME})(\}}++)")
FORMATTED_VARIABLE = re.compile(rf"(?<!\{{)\{{{NAME}(?:![rsa]|:(?:,|[<>^]\d++|,?\.\d++[f%]))\}}")
_FORMAT_TOKEN = re.compile(rf"\{{\{{|\}}\}}|\{{({NAME})\}}|[^{{}}]++|[{{}}]")


class Part(NamedTuple):
    """A run of literal text, or the name of a variable."""

    text: str
    is_variable: bool = False


def variables_of(text: str) -> frozenset[str]:
    return frozenset(part.text for part in parse(text) if part.is_variable)


def fill(text: str, values: Mapping[str, object]) -> str:
    """Replace each variable, in one pass: braces inside a value stay as they are."""
    parts = list(parse(text))
    if missing := sorted({part.text for part in parts if part.is_variable} - values.keys()):
        names = ", ".join(f"{{{name}}}" for name in missing)
        raise InputError(
            f"The prompt needs a value for {names}. Pass it with the question, "
            "or set it under 'variables' in catalog.yaml."
        )
    return "".join(str(values[part.text]) if part.is_variable else part.text for part in parts)


def parse(text: str) -> Iterator[Part]:
    position = 0
    for match in _BRACED_NAME.finditer(text):
        opening, name, closing = match.groups()
        pairs = min(len(opening), len(closing))
        dropped = pairs - pairs // 2
        yield Part(text[position : match.start()] + opening[dropped:])
        yield Part(name, is_variable=pairs % 2 == 1)
        yield Part(closing[dropped:])
        position = match.end()
    yield Part(text[position:])


def compose(parts: Iterable[Part]) -> str:
    """The template that `parse` reads as these parts."""
    pieces: list[str] = []
    variables: set[int] = set()
    length = 0
    for part in parts:
        if part.is_variable:
            variables.add(length + 1)
        pieces.append(f"{{{part.text}}}" if part.is_variable else part.text)
        length += len(pieces[-1])

    def escape(match: re.Match[str]) -> str:
        literal_pairs = min(len(match[1]), len(match[3])) - (match.start(2) in variables)
        return "{" * literal_pairs + match[0] + "}" * literal_pairs

    return _BRACED_NAME.sub(escape, "".join(pieces))


def replace_variables(text: str, changes: Mapping[str, Part]) -> str:
    """Rename some variables, or fix their text. The result is still a template."""
    return compose(
        changes.get(part.text, part) if part.is_variable else part for part in parse(text)
    )


def from_format_string(text: str) -> str:
    """Convert one of LangChain's f-string templates, in which every literal brace is doubled.

    Text with a lone brace was not written that way, and is already a template of ours.
    """
    parts = []
    for match in _FORMAT_TOKEN.finditer(text):
        token = match[0]
        if token in ("{", "}"):
            return text
        literal = token[0] if token in ("{{", "}}") else token
        parts.append(Part(match[1], is_variable=True) if match[1] else Part(literal))
    return compose(parts)


def to_format_string(text: str) -> str:
    return "".join(
        f"{{{part.text}}}" if part.is_variable else part.text.replace("{", "{{").replace("}", "}}")
        for part in parse(text)
    )
