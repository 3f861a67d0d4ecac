"""OpenTelemetry spans, for a program that has set up its SDK.

A span holds names from the catalog, numbers and the types of errors. It never holds a question,
an answer or an error's message, which may quote either.
"""

import sys
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import AbstractContextManager, aclosing
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from routerchain.core.steps import Call, Relay, Steps

T = TypeVar("T")
_Current = Callable[[], AbstractContextManager[Any]]

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)
"""Of the HTTP request that is being served."""

_END = object()


def traced(
    name: str,
    steps: Steps[T],
    outcome: Callable[[T], Mapping[str, Any]] | None = None,
    **attributes: Any,
) -> Steps[T]:
    """The steps in the span `routerchain.NAME`. `outcome` gives attributes from their result."""
    trace = sys.modules.get("opentelemetry.trace")  # setting up an SDK imports it
    if trace is None or isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):
        return steps
    return _in_a_span(trace, name, steps, outcome, attributes)


def _in_a_span(
    trace: Any, name: str, steps: Steps[T], outcome: Any, attributes: dict[str, Any]
) -> Steps[T]:
    span = trace.get_tracer("routerchain").start_span(f"routerchain.{name}")
    current = partial(trace.use_span, span, record_exception=False, set_status_on_exception=False)
    try:
        result = yield from _under(current, steps)
        attributes |= outcome(result) if outcome else {}
        return result
    except BaseException as error:
        span.set_attribute("error.type", type(error).__name__)
        span.set_status(trace.StatusCode.ERROR)
        raise
    finally:
        attributes["request_id"] = request_id.get()
        span.set_attributes({f"routerchain.{k}": v for k, v in attributes.items() if v is not None})
        span.end()


def _under(current: _Current, steps: Steps[T]) -> Steps[T]:
    """The span is current only while its own work runs. Between a stream's chunks, the reader's
    code runs in the same thread, and would otherwise find itself inside the span."""
    resume: Callable[[Any], Any] = steps.send
    value = None
    while True:
        try:
            with current():
                step = resume(value)
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]
        try:
            resume, value = steps.send, (yield _step_under(current, step))
        except BaseException as error:
            resume, value = steps.throw, error


def _step_under(current: _Current, step: Any) -> Any:
    def blocking() -> Any:
        with current():
            return step.blocking()

    async def awaitable() -> Any:
        with current():
            return await step.awaitable()

    def items() -> Iterator[Any]:
        source = iter(blocking())
        while True:
            with current():
                item = next(source, _END)
            if item is _END:
                return
            yield item

    async def async_items() -> AsyncIterator[Any]:
        async with aclosing(step.awaitable()) as source:
            while True:
                with current():
                    item = await anext(source, _END)
                if item is _END:
                    return
                yield item

    if isinstance(step, Relay):
        return replace(step, blocking=items, awaitable=async_items)
    return Call(blocking, awaitable) if isinstance(step, Call) else step
