"""Routing in this process: the classifier, and what the conversation adds to it."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

from routerchain.catalog import Catalog
from routerchain.classifier import Classifier, load_encoder
from routerchain.classifier.features import Embedded
from routerchain.core.decision import Decision
from routerchain.core.router import Question, Router
from routerchain.core.steps import Steps, threaded
from routerchain.core.workers import workers_for
from routerchain.routing.doubts import doubted
from routerchain.routing.follow_ups import FollowUps
from routerchain.routing.keywords import Keywords


@dataclass(frozen=True)
class LocalRouter(Router):
    catalog: Catalog
    classifier: Classifier
    follow_ups: FollowUps
    is_remote: bool
    """True with the caller's own embeddings, which may wait for a provider."""
    keywords: Keywords

    @classmethod
    def from_catalog(
        cls,
        catalog: Catalog,
        embeddings: Any = None,
        *,
        threshold: float | None = None,
        progress: bool | None = None,
    ) -> Self:
        encoder = load_encoder(embeddings, catalog)
        classifier = Classifier.from_catalog(
            catalog, encoder, threshold=threshold, progress=progress
        )
        follow_ups = FollowUps(catalog, classifier, encoder)
        return cls(catalog, classifier, follow_ups, encoder.is_remote, Keywords(catalog))

    def with_threshold(self, threshold: float | None) -> Self:
        if threshold in (None, self.classifier.threshold):
            return self
        return replace(self, classifier=self.classifier.with_threshold(threshold))

    def _decisions(self, questions: list[Question]) -> Steps[list[Decision]]:
        return self.keywords.before(self._by_meaning, questions)

    def _by_meaning(self, questions: list[Question]) -> Steps[list[Decision]]:
        characters = sum(len(question.text) for question in questions)
        workers = workers_for(characters, remote=self.is_remote)
        decisions: list[Decision] = yield threaded(partial(self._classify, questions), workers)
        return decisions

    def _classify(
        self, questions: list[Question], embedded: Embedded | None = None
    ) -> list[Decision]:
        texts = [question.text for question in questions]
        explain = any(question.explain for question in questions)
        alone = self.classifier.decide_many(texts, explain=explain, embedded=embedded)
        alone = [
            doubted(text, decision, self.catalog, self.classifier)
            for text, decision in zip(texts, alone, strict=True)
        ]
        return [
            self.follow_ups.reconsider(question.text, decision, question.history)
            for question, decision in zip(questions, alone, strict=True)
        ]
