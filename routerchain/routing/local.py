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
from routerchain.routing.conversations.tracker import Tracker
from routerchain.routing.doubts import doubted
from routerchain.routing.keywords import Keywords


@dataclass(frozen=True)
class LocalRouter(Router):
    catalog: Catalog
    classifier: Classifier
    tracker: Tracker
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
        keywords = Keywords(catalog)
        tracker = Tracker(catalog, encoder, classifier, keywords)
        return cls(catalog, classifier, tracker, encoder.is_remote, keywords)

    def with_threshold(self, threshold: float | None) -> Self:
        if threshold in (None, self.classifier.threshold):
            return self
        return replace(self, classifier=self.classifier.with_threshold(threshold))

    def alone(self, questions: list[Question], embedded: Embedded) -> list[Decision]:
        """The classifier's decision on each question's own words. It blocks."""
        for question in filter(_has_turns, questions):
            self.tracker.prefetch(question, embedded)
        texts = [question.text for question in questions]
        explain = any(question.explain for question in questions)
        decisions = self.classifier.decide_many(texts, explain=explain, embedded=embedded)
        return list(map(self._doubted, questions, decisions))

    def _doubted(self, question: Question, decision: Decision) -> Decision:
        decision = doubted(question.text, decision, self.catalog, self.classifier)
        if _has_turns(question):
            self.tracker.remember_alone(question.text, decision, self.classifier.threshold)
        return decision

    def in_conversation(self, question: Question, alone: Decision, embedded: Embedded) -> Decision:
        """Revise a decision made on the question's own words, whoever made it. It blocks."""
        if not _has_turns(question):
            return alone
        return self.tracker.revise(question, alone, self.classifier, embedded)

    def candidate(self, text: str, decision: Decision) -> tuple[str, float] | None:
        """The expert that gets a question at every threshold up to the probability beside it.

        `decision` is this router's, with no history. None means that no threshold routes it.
        """
        if not decision.ranking:
            return None
        name, chance = decision.ranking[0]
        # Only the default's own examples, and a fixed response that is withheld, always fall back.
        may_be_barred = chance == 0 or self.catalog[name].response is not None
        if decision.destination is None and may_be_barred:
            return (name, chance) if self.with_threshold(0).decide(text).destination else None
        return name, chance

    def _decisions(self, questions: list[Question]) -> Steps[list[Decision]]:
        decisions = yield from self.keywords.before(self._by_meaning, questions)
        self._settled(questions, decisions)
        return decisions

    def _settled(self, questions: list[Question], decisions: list[Decision]) -> None:
        for question, decision in zip(questions, decisions, strict=True):
            self.tracker.remember(question, decision, self.classifier.threshold)

    def _by_meaning(self, questions: list[Question]) -> Steps[list[Decision]]:
        characters = sum(len(question.text) for question in questions)
        workers = workers_for(characters, remote=self.is_remote)
        decisions: list[Decision] = yield threaded(partial(self._classify, questions), workers)
        return decisions

    def _classify(self, questions: list[Question]) -> list[Decision]:
        embedded: Embedded = {}
        pairs = zip(questions, self.alone(questions, embedded), strict=True)
        return [self.in_conversation(question, alone, embedded) for question, alone in pairs]


def _has_turns(question: Question) -> bool:
    return bool(question.history._as_given(1) and question.text.strip())
