"""The routing tests that an edit breaks.

Only the local classifier is asked, as by `routerchain eval`. So a reload calls no language model,
and its verdict doesn't depend on what the server has learned.
"""

from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from routerchain.catalog import Catalog, Expert, Problem
from routerchain.catalog.expert import DEFAULT
from routerchain.core.decision import Decision
from routerchain.core.errors import excerpt
from routerchain.core.progress import in_batches
from routerchain.core.router import Router
from routerchain.routing.building import route_alike
from routerchain.routing.cascade import Cascade
from routerchain.routing.learning.cascade import LearningCascade
from routerchain.routing.local import LocalRouter

_BATCH = 256


class _Test(NamedTuple):
    expert: Expert
    text: str
    line: int | None


def broken_tests(old_router: Router, new_router: Router) -> list[Problem]:
    """The tests that both catalogs have under one expert, and that pass only with the old."""
    old, new = _local_part(old_router), _local_part(new_router)
    if old is None or new is None or route_alike(old.catalog, new.catalog):
        return []
    known = {(test.expert.name, test.text) for test in _tests(old.catalog)}
    kept = [test for test in _tests(new.catalog) if (test.expert.name, test.text) in known]
    failing = _misses(new, kept)
    failed_before = _misses(old, list(failing))
    return [
        Problem(
            test.expert.path,
            test.line,
            f"This edit breaks the test {excerpt(test.text)} of {excerpt(test.expert.name)}, "
            f"which would go to {excerpt(decision.destination or DEFAULT)}.",
            "Run `routerchain eval` to see why. If you meant it, move or remove the test.",
        )
        for test, decision in failing.items()
        if test not in failed_before
    ]


def _local_part(router: Router) -> LocalRouter | None:
    if isinstance(router, Cascade):
        return next(filter(None, map(_local_part, router.routers)), None)
    if isinstance(router, LearningCascade):
        return router.local
    return router if isinstance(router, LocalRouter) else None


def _tests(catalog: Catalog) -> Iterator[_Test]:
    for expert in catalog.with_default():
        for text, line in zip_longest(expert.tests, expert.lines.tests):
            yield _Test(expert, text, line)


def _misses(router: LocalRouter, tests: list[_Test]) -> dict[_Test, Decision]:
    return {
        test: decision
        for batch in in_batches(tests, _BATCH, "", progress=False)
        for test, decision in zip(batch, router.decide_many(t.text for t in batch), strict=True)
        if (decision.destination or DEFAULT) != test.expert.name
    }
