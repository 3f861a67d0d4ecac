"""Carries a context variable into threads and thread pools, which Python starts without it."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from functools import cache, partial, wraps
from typing import Any


@cache
def carry_into_threads(variable: ContextVar[Any]) -> None:
    """From now on, work that is handed to a thread sees the value that `variable` had then."""
    start = threading.Thread.start
    submit: Any = ThreadPoolExecutor.submit

    def holding(value: Any, work: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        token = variable.set(value)
        try:
            return work(*args, **kwargs)
        finally:
            variable.reset(token)

    @wraps(start)
    def start_with_value(thread: Any) -> None:
        if (value := variable.get()) is not None:
            thread.run = partial(holding, value, thread.run)
        start(thread)

    @wraps(submit)
    def submit_with_value(pool: Any, work: Any, /, *args: Any, **kwargs: Any) -> Any:
        # A worker outlives the job that starts it, so the value goes with the job alone.
        job = partial(holding, variable.get(), work)
        return holding(None, submit, pool, job, *args, **kwargs)

    threading.Thread.start = start_with_value  # type: ignore[method-assign,assignment]
    ThreadPoolExecutor.submit = submit_with_value  # type: ignore[method-assign]
