"""Routing cases through a router that may call a model, counting its calls and its failures."""

from collections.abc import Iterator, Sequence
from functools import partial
from time import perf_counter
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.runnables.config import ContextThreadPoolExecutor

from routerchain.catalog import Catalog
from routerchain.core.deadline import MissedDeadline, without_misses
from routerchain.core.decision import Decision
from routerchain.core.router import MAX_CONCURRENCY, Question, Router
from routerchain.core.steps import drive
from routerchain.evaluation.cases import Case
from routerchain.evaluation.scores import Outcome
from routerchain.limits import checked_question
from routerchain.models.failures import failure_name
from routerchain.models.loading import load_model, resolve_model
from routerchain.routing.building import RouterKind, build_router

_FAILURES_IN_A_ROW = 10


class _Meter(BaseCallbackHandler):
    """Watches one decision. A cascade gets over a failed call, so only a callback sees it."""

    calls = 0
    error: BaseException | None = None

    def on_llm_start(self, *args: Any, **kwargs: Any) -> None:
        self.calls += 1
        self.error = None  # a refused request that is made again in another form hasn't failed

    def on_llm_error(self, error: BaseException, **kwargs: Any) -> None:
        self.error = error


def metered(
    router: RouterKind | Router,
    catalog: Catalog,
    llm: Any,
    embeddings: Any,
    cases: Sequence[Case],
) -> Iterator[Outcome]:
    """One failed call doesn't waste the others. A provider that keeps failing ends the run."""
    if isinstance(router, str):
        # With no model, a cascade would be the embedding router under another name.
        llm = resolve_model(llm, catalog) or load_model(None)
    route = partial(_route, build_router(router, catalog, llm, embeddings))
    errors: list[BaseException] = []
    worked = False
    pool = ContextThreadPoolExecutor(MAX_CONCURRENCY)
    try:
        for outcome, error in pool.map(route, cases):
            if error:
                errors.append(error)
            elif outcome.llm_calls:
                errors, worked = [], True
            if len(errors) == _FAILURES_IN_A_ROW:
                raise errors[-1]
            yield outcome
    finally:
        pool.shutdown(cancel_futures=True)
    if errors and not worked:
        raise errors[-1]


def _route(router: Router, case: Case) -> tuple[Outcome, BaseException | None]:
    meter, start = _Meter(), perf_counter()
    try:
        question = Question(
            checked_question(case.input), explain=True, config={"callbacks": [meter]}, teaches=False
        )
        (decision,) = drive(without_misses(router._decisions([question])))
        error = meter.error
    except MissedDeadline as late:
        error = late
    except Exception:
        if (error := meter.error) is None:
            raise
    failure = None
    if error:
        failure = failure_name(error)
        decision = Decision.undecided(f"the model call failed: {failure}")
    return Outcome(case, decision, perf_counter() - start, meter.calls, failure), error
