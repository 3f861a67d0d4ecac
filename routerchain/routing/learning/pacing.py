"""Sharing the GIL with the decisions that are made during a refit."""

import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

STRETCH_SECONDS = 0.0002


def paced(values: Iterable[T]) -> Iterator[T]:
    """The values, with a pause after each short stretch of work on them.

    A decision gives up the GIL many times, and each time Python would let a busy thread keep it for
    5 ms. A lower priority would be no cure: a thread that is set aside may be holding the GIL.
    """
    due = 0.0
    for value in values:
        if time.perf_counter() > due:
            time.sleep(1e-6)
            due = time.perf_counter() + STRETCH_SECONDS
        yield value
