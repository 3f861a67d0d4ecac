"""Routing cases whose right destination is known."""

from collections.abc import Sequence
from dataclasses import replace
from time import perf_counter
from typing import Any

from routerchain.catalog import Catalog, CatalogSource
from routerchain.classifier import Classifier
from routerchain.core.decision import Decision
from routerchain.core.errors import InputError
from routerchain.core.progress import in_batches, tracked
from routerchain.core.router import Router
from routerchain.evaluation.cases import Case, CaseSource, load_cases, tests_of
from routerchain.evaluation.results import Evaluation
from routerchain.evaluation.scores import Outcome
from routerchain.routing.building import RouterKind
from routerchain.routing.local import LocalRouter

_BATCH = 256
_TIMED_CASES = 100


def evaluate(
    catalog: CatalogSource,
    cases: CaseSource | None = None,
    *,
    router: RouterKind | Router = "embedding",
    llm: Any = None,
    embeddings: Any = None,
    min_accuracy: float | None = None,
    progress: bool | None = None,
) -> Evaluation:
    """Route questions whose experts are known, and score the result. Nothing is answered.

    Args:
        catalog: A `Catalog`, or its path or name.
        cases: A table's path, or `(question, expert)` pairs with None for the default. Otherwise
            the catalog's own tests.
        router: "embedding", "cascade", "llm", or any router.
        llm: A model or `provider:name`, for a router that needs one.
        embeddings: An encoder's name, such as "multilingual", or a LangChain `Embeddings`.
        min_accuracy: The share of cases that must be right for the result to have `passed`.
        progress: Whether to show a progress bar. By default it shows on a terminal.

    Example:
        ```python
        from routerchain import evaluate

        result = evaluate("support", [("Where is my parcel?", "shipping")], min_accuracy=1)
        assert result.passed
        ```
    """
    if min_accuracy is not None and not 0 <= min_accuracy <= 1:
        raise InputError(f"The minimum accuracy is a share, such as 0.9, not {min_accuracy:g}.")
    if llm is not None and router == "embedding":
        raise InputError("The embedding router uses no model. Choose the cascade or llm router.")
    if embeddings is not None and router == "llm":
        raise InputError("The llm router uses no encoder. Choose the embedding or cascade router.")
    catalog = Catalog.load(catalog)
    loaded = tests_of(catalog) if cases is None else load_cases(cases, catalog)
    if not loaded:
        raise InputError("This catalog has no tests. Add 'tests' to an expert, or give a file.")

    if router == "embedding":
        local = LocalRouter.from_catalog(catalog, embeddings, progress=progress)
        outcomes, threshold = _classified(local, loaded, progress), local.classifier.threshold
    else:
        from routerchain.evaluation.metering import metered  # only this path needs LangChain

        routed = metered(router, catalog, llm, embeddings, loaded)
        outcomes, threshold = list(tracked(routed, len(loaded), "Routing", progress)), None
    name = router if isinstance(router, str) else type(router).__name__
    return Evaluation(catalog, name, outcomes, cases is None, min_accuracy, threshold)


def decide_all(
    router: Router | Classifier, texts: Sequence[str], progress: bool | None
) -> list[Decision]:
    batches = in_batches(texts, _BATCH, "Routing", progress)
    return [decision for batch in batches for decision in router.decide_many(batch)]


def _classified(router: LocalRouter, cases: list[Case], progress: bool | None) -> list[Outcome]:
    """Batches are quickest, but say nothing of latency: an even sample goes one at a time."""
    router.classifier.nearest("warm up")  # loading the encoder is not a decision's latency
    outcomes = {}
    for index in range(0, len(cases), len(cases) // _TIMED_CASES + 1):
        start = perf_counter()
        decision = router.decide(cases[index].input)
        outcomes[index] = Outcome(cases[index], decision, perf_counter() - start)

    rest = [index for index in range(len(cases)) if index not in outcomes]
    decisions = decide_all(router, [cases[index].input for index in rest], progress)
    for index, decision in zip(rest, decisions, strict=True):
        outcomes[index] = Outcome(cases[index], decision)

    missed = [(index, outcome) for index, outcome in outcomes.items() if not outcome.right]
    for index, miss in tracked(
        missed, len(missed), "Explaining", len(missed) > _BATCH and progress
    ):
        decision = replace(miss.decision, nearest=router.classifier.nearest(miss.case.input))
        outcomes[index] = replace(miss, decision=decision)
    return [
        replace(outcome, candidate=router.candidate(outcome.case.input, outcome.decision))
        for _, outcome in sorted(outcomes.items())
    ]
