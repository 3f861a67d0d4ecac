"""The regular expressions of answer tests, which can hang neither loading nor a run."""

import math

import regex

from routerchain.core.errors import excerpt
from routerchain.limits import PATTERN_SECONDS, PATTERN_SIZE

_COUNT = regex.compile(r"(\)?)\s*\{\s*(\d+)")


def pattern_problem(pattern: str) -> tuple[str, str] | None:
    """A message and a fix, if answers can't be searched with this."""
    if len(pattern) > PATTERN_SIZE or _written_out(pattern) > PATTERN_SIZE:
        message = f"The pattern {excerpt(pattern)} is larger than the limit of {PATTERN_SIZE:,}."
        return message, "Use smaller counts, or + and *."
    try:
        regex.compile(pattern)
    except (regex.error, RecursionError, OverflowError, ValueError) as error:
        fix = "Correct it, or use 'contains' for plain text."
        return f"{excerpt(pattern)} is not a regular expression: {error}.", fix
    return None


def is_found(pattern: str, text: str) -> bool:
    """Raises TimeoutError if the search backtracks for too long."""
    return regex.search(pattern, text, timeout=PATTERN_SECONDS) is not None


def _written_out(pattern: str) -> int:
    """At most how many repeats there are. Compiling unrolls each `{n}`, and has no timeout."""
    counts = [(group, int(digits[:10]) or 1) for group, digits in _COUNT.findall(pattern)]
    longest = max((count for group, count in counts if not group), default=1)
    return longest * math.prod(count for group, count in counts if group)
