"""Matching the name that a model wrote to one of the names it was offered."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import islice

from routerchain.core.errors import InputError

_WRAPPING = " \t\r\n\"'`*“”‘’「」«»<>[]【】"
_BEFORE_DESCRIPTION = re.compile(r"[:.][\s*]|[：。]|\s[-–]\s|—|\s\(|（")
_SEPARATORS = re.compile(r"(?<=[^\s_-])[\s_-]++(?=.)")
_OR = re.compile(r"^\s*(?:or|and)\s", re.I)


def match_name(name: str, names: Collection[str]) -> str | None:
    """Find the one of `names` that `name` means, or None if there isn't exactly one.

    An exact match wins. After that, case, separators, surrounding quotes and a description
    after the name are ignored. A name that merely resembles another never matches it:
    `metaphysics` is not `physics`, and `plan_2025` is not `plan_2024`.
    """
    if name in names:
        return name
    by_spelling = _by_spelling(tuple(names))
    for reading, description in _readings(name):
        if fits := by_spelling.get(_spelling(reading)):
            # "physics (or math)" is two names, and "billing (EU)" may be billing_eu.
            rest = _OR.sub("", description).strip(" .)）")
            if any(
                by_spelling.get(_spelling(each), fits) != fits for each in (rest, reading + rest)
            ):
                return None
            fits = [fit for fit in fits if fit.strip() == reading] or fits
            return fits[0] if len(fits) == 1 else None
    return None


def route_meant(written: str | None, names: Collection[str], default: str) -> str | None:
    """The route that a model meant, None for the default, or an unknown name as it was written."""
    if written is None or written in names:
        return written
    if match_name(written, [default]):
        return None
    return match_name(written, names) or written


def check_names(names: list[str]) -> None:
    if not names:
        raise InputError("A router needs at least one route.")
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"Two routes are named {twice[0]!r}. Rename or merge them.")


def _readings(text: str) -> Iterator[tuple[str, str]]:
    """Ways to split text into a name and a description, the longest name first."""
    # A name may itself hold a colon or a dash, so the first break isn't always the one.
    breaks = list(islice(_BEFORE_DESCRIPTION.finditer(text), 3))
    splits = [(text[: found.start()], text[found.end() :]) for found in reversed(breaks)]
    for name, description in [(text, ""), *splits]:
        yield name.strip(), description
        yield name.lstrip(_WRAPPING).rstrip(_WRAPPING + ".。!,:"), description


@lru_cache(maxsize=8)
def _by_spelling(names: tuple[str, ...]) -> dict[str, list[str]]:
    index: dict[str, list[str]] = {}
    for name in dict.fromkeys(names):
        index.setdefault(_spelling(name), []).append(name)
    return index


def _spelling(name: str) -> str:
    """Drop case and separators, except between digits: `v1_2` is not `v12`."""
    text = unicodedata.normalize("NFKC", name).casefold().strip().replace("\\_", "_")
    return _SEPARATORS.sub(
        lambda gap: " " if (text[gap.start() - 1] + text[gap.end()]).isdigit() else "", text
    )
