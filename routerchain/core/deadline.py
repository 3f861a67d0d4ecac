"""How long a question waits for a second opinion, when it already has a first."""

import contextvars
import math
import os
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from routerchain.core.errors import InputError, RouterChainError
from routerchain.core.steps import Steps, drive, in_time
from routerchain.core.workers import in_background

T = TypeVar("T")

ROUTING_SECONDS = 10.0
_MISSES_TO_STOP_WAITING = 3
_missed: contextvars.ContextVar[list[str] | None] = contextvars.ContextVar("missed", default=None)


class MissedDeadline(RouterChainError, TimeoutError):
    """A router that was being tested gave no opinion in time."""


def routing_seconds(request_seconds: float | None = None) -> float:
    """$ROUTERCHAIN_ROUTING_TIMEOUT, else 10; at most half of the time that a request has."""
    seconds = seconds_in("ROUTERCHAIN_ROUTING_TIMEOUT", ROUTING_SECONDS)
    return min(seconds, (request_seconds or seconds_in("ROUTERCHAIN_TIMEOUT", math.inf)) / 2)


def missed(who: str, seconds: float) -> str:
    """The reason to give for a second opinion that didn't come in time."""
    reason = f"{who}: no reply within {seconds:g} s"
    if (reasons := _missed.get()) is not None:
        reasons.append(reason)
    return reason


def without_misses(steps: Steps[T]) -> Steps[T]:
    """For a test of a router, in which a first opinion must not pass for the whole router's."""
    reasons: list[str] = []
    token = _missed.set(reasons)
    try:
        result = yield from steps
    finally:
        _missed.reset(token)
    if reasons:
        raise MissedDeadline(
            f"Routing timed out ({reasons[0]}). Allow more with ROUTERCHAIN_ROUTING_TIMEOUT."
        )
    return result


def seconds_in(variable: str, default: float) -> float:
    """The number of seconds in an environment variable."""
    if not (value := os.getenv(variable)):
        return default
    with suppress(ValueError):
        if 0 < float(value) < math.inf:
            return float(value)
    raise InputError(f"{variable} must be a number of seconds, above 0.")


class Deadline:
    """A circuit breaker. Once a service has missed several deadlines in a row, nobody waits for
    it: now and then a call is tried in the background, until one ends in time."""

    def __init__(self) -> None:
        self._misses = 0
        self._next_trial = 0.0

    @property
    def given_up(self) -> bool:
        return self._misses >= _MISSES_TO_STOP_WAITING

    def attempt(
        self, steps: Steps[T], seconds: float, trial: Callable[[], Steps[object]]
    ) -> Steps[T | None]:
        """The steps' result, or None. `trial` makes the same call on no caller's behalf."""
        if not self.given_up:
            result = yield from in_time(steps, seconds)
            self._misses = self._misses + 1 if result is None else 0
            return result
        if time.monotonic() >= self._next_trial:
            self._next_trial = time.monotonic() + seconds
            contextvars.Context().run(in_background, lambda: self._try(trial(), seconds))
        return None

    def _try(self, steps: Steps[object], seconds: float) -> None:
        began = time.monotonic()
        with suppress(Exception):  # a prompt failure is no hang, and the next caller reports it
            drive(steps)
        if time.monotonic() - began <= seconds:
            self._misses = 0
