"""The settings that a catalog's experts share."""

import re
from dataclasses import dataclass, field

from routerchain.catalog.template import NAME, RESERVED
from routerchain.core.errors import excerpt

ENCODERS = ("english", "multilingual")
"""A catalog can name no other, since that would let it choose what is downloaded or called."""


@dataclass(frozen=True, slots=True)
class Settings:
    """What catalog.yaml holds."""

    model: str | None = None
    threshold: float | None = None
    variables: dict[str, str] = field(default_factory=dict)
    inputs: tuple[str, ...] = ()  # variables that the author says the caller will supply
    encoder: str | None = None


def variable_name_problem(name: str) -> tuple[str, str] | None:
    """A message and a fix, if a catalog's variable can't have this name."""
    if name in RESERVED:
        return f"The variable {name!r} is built in.", "Give yours another name."
    if not re.fullmatch(NAME, name):
        return f"{excerpt(name)} can't be a variable's name.", "Use letters, digits and '_'."
    return None
