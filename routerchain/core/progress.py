"""A bar on standard error, for work that takes a while."""

import sys
from collections.abc import Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")


def tracked(items: Iterable[T], total: int, label: str, progress: bool | None) -> Iterable[T]:
    """`progress=None` shows the bar if standard error is a terminal."""
    if not (sys.stderr and sys.stderr.isatty() if progress is None else progress):
        return items
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    return track(items, label, total, console=console, transient=console.is_terminal)


def in_batches(
    items: Sequence[T], size: int, label: str, progress: bool | None = None
) -> Iterable[Sequence[T]]:
    """A single batch is too quick to need a bar."""
    batches = [items[start : start + size] for start in range(0, len(items), size)]
    return tracked(batches, len(batches), label, len(batches) > 1 and progress)
