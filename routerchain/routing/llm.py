"""Asking a language model for the name of an expert."""

import logging
from dataclasses import replace
from functools import partial
from typing import Any, Self

from routerchain.catalog import Catalog, Expert
from routerchain.core.deadline import Deadline, routing_seconds
from routerchain.core.decision import Decision
from routerchain.core.errors import excerpt
from routerchain.core.names import route_meant
from routerchain.core.router import Question, Router, one_by_one
from routerchain.core.steps import Steps
from routerchain.models.failures import failure_name
from routerchain.models.loading import load_model, resolve_model
from routerchain.models.naming import DEFAULT, Namer
from routerchain.models.run import Run
from routerchain.routing.prompts import NAME_ONLY_TEMPLATE, recent_conversation, shortlist
from routerchain.routing.replies import UnreadableReply, read_reply

logger = logging.getLogger(__name__)


class LLMRouter(Router):
    """Alone, it falls back on a reply that it can't use, and lets a provider's failure through.

    In a cascade it chooses from the earlier router's ranking, and has no opinion if it can't.
    """

    def __init__(self, catalog: Catalog, llm: Any) -> None:
        self._catalog, self._namer, self._deadline = catalog, Namer(llm), Deadline()

    @classmethod
    def from_catalog(cls, catalog: Catalog, llm: Any = None) -> Self:
        return cls(catalog, resolve_model(llm, catalog) or load_model())

    def _decisions(self, questions: list[Question]) -> Steps[list[Decision]]:
        return one_by_one(self._decision, questions)

    def _decision(self, question: Question) -> Steps[Decision]:
        if not question.text.strip():
            return Decision(None, reason="the question is empty")
        if question.earlier is None or not question.has_a_guess:
            return (yield from self._ask(question))

        seconds = routing_seconds(question.timeout)
        trial = partial(self._ask, replace(question, config={}))
        try:
            choice = yield from self._deadline.attempt(self._ask(question), seconds, trial)
        except Exception as error:
            return _failure(f"llm: the call failed ({failure_name(error)})")
        if choice is None:
            return _failure(f"llm: no reply within {seconds:g} s")
        return _with_scores_of(question.earlier, choice) if choice.sure else choice

    def _ask(self, question: Question) -> Steps[Decision]:
        catalog, names = self._catalog, shortlist(question, self._catalog)
        prompt = partial(
            NAME_ONLY_TEMPLATE.format,
            experts="\n".join(_menu_line(catalog[name]) for name in names),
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
        return Decision(name, reason="llm" if name else "llm: no expert fits")


def _failure(reason: str) -> Decision:
    logger.warning("%s, so the local decision stands", reason)
    return Decision.undecided(reason)


def _with_scores_of(earlier: Decision, choice: Decision) -> Decision:
    """A model gives a name and no score."""
    scores: dict[str | None, float] = dict(earlier.ranking)
    scores[earlier.destination] = earlier.confidence
    scores.setdefault(None, max(0.0, 1 - sum(scores.values())))
    confidence = scores.get(choice.destination, 0.0)
    ranking = sorted(earlier.ranking, key=lambda pair: pair[0] != choice.destination)
    return replace(choice, confidence=confidence, ranking=tuple(ranking), nearest=earlier.nearest)


def _menu_line(expert: Expert) -> str:
    about = expert.description or "questions like " + " / ".join(expert.examples[:3])
    return f"- {expert.name}: {' '.join(about.split())}"
