"""Numbers and users' text, as the reports write them."""

import re

# What XML forbids, a terminal obeys, or UTF-8 can't encode.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def percent(share: float | None) -> str:
    """Never 100.0% unless it is."""
    return "–" if share is None else f"{share if share == 1 else min(share, 0.999):.1%}"


def milliseconds(value: float) -> str:
    return f"{value:,.{1 if value < 100 else 0}f} ms"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some(names: list[str], shown: int = 10) -> str:
    rest = len(names) - shown
    return ", ".join(names[:shown]) + f" and {rest:,} more" * (rest > 0)


def visible(text: str) -> str:
    """Text with its control characters spelt out."""
    return _UNWRITABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(text: str, length: int = 200) -> str:
    text = " ".join(text.split())
    return visible(text[:length]) + "…" * (len(text) > length)
