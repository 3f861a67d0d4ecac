"""How calls to a routing model end. A cascade hides their failures, so a server asks to be told."""

import time
from collections.abc import Callable
from contextvars import ContextVar
from typing import Literal, TypeAlias, TypeVar

from routerchain.core.steps import Steps

T = TypeVar("T")

Outcome: TypeAlias = Literal["ok", "failing", "hanging"]
Retry: TypeAlias = Callable[[], Steps[object]]

listener: ContextVar[Callable[[Outcome, Retry], None] | None] = ContextVar("listener", default=None)


def reported(steps: Steps[T], seconds: float, retry: Retry) -> Steps[T]:
    """Steps that give None, or are given up after `seconds`, have hung. `retry` makes a call like
    theirs on no user's behalf, to learn whether the model has recovered."""
    if (tell := listener.get()) is None:
        return (yield from steps)
    began = time.monotonic()
    try:
        result = yield from steps
    except BaseException as error:
        if time.monotonic() - began >= seconds:
            tell("hanging", retry)
        elif isinstance(error, Exception):  # and not a caller who left
            tell("failing", retry)
        raise
    tell("hanging" if result is None else "ok", retry)
    return result
