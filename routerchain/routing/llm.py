"""Asking a language model for the name of an expert."""

import logging
import math
from dataclasses import replace
from functools import partial
from typing import Any, Self

from routerchain.catalog import Catalog
from routerchain.core.deadline import Deadline, missed, routing_seconds
from routerchain.core.decision import Decision
from routerchain.core.errors import excerpt
from routerchain.core.names import route_meant
from routerchain.core.outcomes import reported
from routerchain.core.router import Question, Router, one_by_one
from routerchain.core.steps import Steps, threaded
from routerchain.core.workers import QUICK
from routerchain.models.failures import failure_name
from routerchain.models.loading import load_model, resolve_model
from routerchain.models.naming import DEFAULT, Namer
from routerchain.models.run import Run
from routerchain.routing.keywords import Keywords
from routerchain.routing.prompts import (
    NAME_ONLY_TEMPLATE,
    CatalogExamples,
    menu,
    recent_conversation,
    shortlist,
)
from routerchain.routing.replies import UnreadableReply, read_reply

logger = logging.getLogger(__name__)

# A model gives a name and no score. These follow how often GPT-4 is right on BANKING77: alone, and
# as the classifier's probability for its choice goes from 0 to 1.
CONFIDENCE_ALONE = 0.85
CONFIDENCE_OPPOSED, MOST_GAIN = 0.5, 0.45
_LEADERS = 3


class LLMRouter(Router):
    """Alone, it falls back on a reply that it can't use, and lets a provider's failure through.

    In a cascade it chooses from the earlier router's ranking, and has no opinion if it can't.
    """

    def __init__(self, catalog: Catalog, llm: Any) -> None:
        self._catalog, self._namer, self._deadline = catalog, Namer(llm), Deadline()
        self._keywords = Keywords(catalog)
        self._examples = CatalogExamples(catalog, DEFAULT)

    @classmethod
    def from_catalog(cls, catalog: Catalog, llm: Any = None) -> Self:
        return cls(catalog, resolve_model(llm, catalog) or load_model())

    def _decisions(self, questions: list[Question]) -> Steps[list[Decision]]:
        return self._keywords.before(partial(one_by_one, self._decision), questions)

    def _decision(self, question: Question) -> Steps[Decision]:
        if not question.text.strip():
            return Decision(None, reason="the question is empty")
        names = shortlist(question, self._catalog)
        leaders = names[:_LEADERS] if question.has_a_guess else []
        find = partial(self._examples.shown_for, question.text, names, leaders)
        ask = partial(self._ask, names, (yield threaded(find, QUICK)))
        seconds = routing_seconds(question.timeout)
        retry = partial(self._greet, question.has_a_guess, question.timeout)
        if question.earlier is None or not question.has_a_guess:
            return (yield from reported(ask(question), seconds, retry))

        trial = partial(ask, replace(question, config={}))
        try:
            attempt = self._deadline.attempt(ask(question), seconds, trial)
            choice = yield from reported(attempt, seconds, retry)
        except Exception as error:
            return _failure(f"llm: the call failed ({failure_name(error)})")
        if choice is None:
            return _failure(missed("llm", seconds))
        return _with_scores_of(question.earlier, choice) if choice.sure else choice

    def _greet(self, in_a_cascade: bool, timeout: float | None) -> Steps[Decision]:
        guess = Decision(next(iter(self._catalog), None), sure=False) if in_a_cascade else None
        return self._decision(Question("Hello", earlier=guess, timeout=timeout))

    def _ask(self, names: list[str], examples: str, question: Question) -> Steps[Decision]:
        catalog = self._catalog
        prompt = partial(
            NAME_ONLY_TEMPLATE.format,
            experts=menu(catalog, names, DEFAULT),
            examples=examples,
            conversation=recent_conversation(question.history),
            input=question.text,
        )
        text, stop = yield from self._namer.ask(prompt, names, Run(question.config))
        try:
            reply = read_reply(text, question=question.text, names=catalog, cut_off=bool(stop))
        except UnreadableReply:
            why = f" (stopped: {stop})" if stop else ""
            return Decision.undecided(f"llm: unreadable reply {excerpt(text, 60)}{why}")
        name = route_meant(reply["destination"], catalog, DEFAULT)
        if name is not None and name not in catalog:
            return Decision.undecided(f"llm: unknown name {excerpt(name, 60)}")
        return Decision(name, CONFIDENCE_ALONE, reason="llm" if name else "llm: no expert fits")


def _failure(reason: str) -> Decision:
    logger.warning("%s, so the local decision stands", reason)
    return Decision.undecided(reason)


def _with_scores_of(earlier: Decision, choice: Decision) -> Decision:
    """The more the earlier router believed in the model's choice, the likelier it is right."""
    scores: dict[str | None, float] = dict(earlier.ranking)
    scores[earlier.destination] = earlier.confidence
    scores.setdefault(None, max(0.0, 1 - sum(scores.values())))
    support = min(max(scores.pop(choice.destination, 0.0), 0.0), 1.0)
    confidence = CONFIDENCE_OPPOSED + MOST_GAIN * math.sqrt(support)
    # The others share what is left, as they did before.
    share = (1 - confidence) / max(sum(scores.values()), 1 - support, 1e-9)
    ranking = [(name, score * share) for name, score in earlier.ranking if name in scores]
    if choice.destination is not None:
        ranking.insert(0, (choice.destination, confidence))
    return replace(choice, confidence=confidence, ranking=tuple(ranking), nearest=earlier.nearest)
