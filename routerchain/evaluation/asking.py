"""Putting the same questions to an old catalog and a new one."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from routerchain.catalog import Catalog
from routerchain.catalog.expert import DEFAULT
from routerchain.classifier import Classifier
from routerchain.core.errors import RouterChainError, excerpt
from routerchain.core.progress import tracked
from routerchain.evaluation.answers.comparing import AnswerChange, AnswersDiff
from routerchain.evaluation.answers.outcomes import AnswerCase, AnswerOutcome, Usage
from routerchain.evaluation.cases import Case
from routerchain.evaluation.running import decide_all
from routerchain.models.loading import load_model, resolve_model
from routerchain.routing.building import RouterKind, checked_kind, route_alike
from routerchain.routing.local import LocalRouter

if TYPE_CHECKING:
    from routerchain.evaluation.answers.replies import Replies


@dataclass
class Asking:
    """Both catalogs share one cache, so a model's whim can't pass for an effect of the edit."""

    router: RouterKind
    llm: Any
    embeddings: Any
    progress: bool | None
    refresh: bool
    _local_routers: dict[int, LocalRouter] = field(default_factory=dict)

    def moved(
        self, texts: list[str], before: Catalog, after: Catalog
    ) -> dict[str, tuple[str, str]]:
        """The old and the new destination of each text that changes route."""
        if checked_kind(self.router) != "embedding":
            self._model_for(after)  # a missing one is an error, whatever the edit was
        if route_alike(before, after):
            return {}
        was, now = self._destinations(texts, before), self._destinations(texts, after)
        routes = zip(texts, was, now, strict=True)
        return {text: (old, new) for text, old, new in routes if old != new}

    def classifier(self, catalog: Catalog) -> Classifier | None:
        return self._local(catalog).classifier if catalog and self.router != "llm" else None

    def answers(
        self,
        cases: Sequence[AnswerCase],
        before: Catalog,
        after: Catalog,
        judge: Any,
        tools: list[Any],
        concurrency: int,
    ) -> AnswersDiff:
        from routerchain.evaluation.answers.running import Runner

        def outcomes(catalog: Catalog) -> list[AnswerOutcome]:
            options = self.llm, judge, self.router, self.embeddings, tools
            runner = Runner.for_catalog(catalog, self._replies, *options)
            return runner.run(cases, concurrency, self.progress)

        new = outcomes(after) if cases else []
        old = outcomes(before) if cases and before else [None] * len(cases)
        changes = [change for change in map(AnswerChange, old, new) if change.effect]
        return AnswersDiff(len(cases), changes, Usage.total(self._replies.usage))

    @cached_property
    def _replies(self) -> "Replies":
        from routerchain.evaluation.answers.replies import Replies  # it imports LangChain

        return Replies(refresh=self.refresh)

    def _model_for(self, catalog: Catalog) -> Any:
        return resolve_model(self.llm, catalog) or load_model()

    def _local(self, catalog: Catalog) -> LocalRouter:
        if id(catalog) not in self._local_routers:
            router = LocalRouter.from_catalog(catalog, self.embeddings, progress=self.progress)
            self._local_routers[id(catalog)] = router
        return self._local_routers[id(catalog)]

    def _destinations(self, texts: list[str], catalog: Catalog) -> list[str]:
        if not catalog:
            return [DEFAULT] * len(texts)
        if self.router == "embedding":
            decisions = decide_all(self._local(catalog), texts, self.progress)
            return [decision.destination or DEFAULT for decision in decisions]

        from routerchain.evaluation.metering import metered

        model = self._replies.through(self._model_for(catalog), "routing")
        cases = [Case(text, None) for text in texts]
        routed = metered(self.router, catalog, model, self.embeddings, cases)
        outcomes = list(tracked(routed, len(cases), "Routing", self.progress))
        if failed := next((outcome for outcome in outcomes if outcome.failure), None):
            raise RouterChainError(
                f"The model call failed for {excerpt(failed.case.input)} ({failed.failure}), "
                "so the routes can't be compared. Try again."
            )
        return [outcome.decision.destination or DEFAULT for outcome in outcomes]
