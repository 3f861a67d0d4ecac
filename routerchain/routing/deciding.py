"""From a router's word to a destination that the caller has."""

import logging
from collections.abc import Collection
from dataclasses import replace
from typing import Literal, TypeAlias

from routerchain.core.decision import Decision
from routerchain.core.errors import InputError, RouterChainError, excerpt
from routerchain.core.names import match_name
from routerchain.core.router import Question, Router
from routerchain.core.steps import Steps
from routerchain.core.tracing import traced

logger = logging.getLogger(__name__)

Failure: TypeAlias = Literal["unknown_name", "unreadable_reply", "provider_error"]

BAD_REPLIES: frozenset[Failure] = frozenset({"unknown_name", "unreadable_reply"})


def decide_all(
    router: Router, questions: list[Question], fall_back_on: Collection[Failure] = ()
) -> Steps[list[Decision]]:
    """For each question, one of its `names` or the default. Failures raise, unless listed."""
    steps = _resolved(router, questions, fall_back_on)
    return traced("decide", steps, _for_a_span, questions=len(questions))


def _for_a_span(decisions: list[Decision]) -> dict[str, object]:
    """Without the reason, which may quote the question or a model's reply."""
    if len(decisions) != 1:
        return {}
    [decision] = decisions
    expert = decision.destination or "default"
    return {"expert": expert, "confidence": decision.confidence, "sure": decision.sure}


def _resolved(
    router: Router, questions: list[Question], fall_back_on: Collection[Failure]
) -> Steps[list[Decision]]:
    try:
        decisions = yield from router._decisions(questions)
    except Exception as error:
        return [fallback_after(error, fall_back_on)] * len(questions)
    return [
        decision if question.names is None else resolve(decision, question.names, fall_back_on)
        for question, decision in zip(questions, decisions, strict=True)
    ]


def resolve(
    decision: Decision, names: Collection[str], fall_back_on: Collection[Failure] = ()
) -> Decision:
    """The decision with its name as it is spelt in `names`."""
    if decision.destination is None:
        return decision
    written = str(decision.destination)
    if (name := match_name(written, names)) is not None:
        return decision if name == decision.destination else replace(decision, destination=name)
    if "unknown_name" not in fall_back_on:
        raise InputError(
            f"Received invalid destination chain name {excerpt(written)}. "
            f"The destinations are: {excerpt(', '.join(names), 400)}."
        )
    fallback = _fallback(f"the router chose the unknown name {excerpt(written, 60)}")
    return replace(fallback, ranking=decision.ranking, next_inputs=decision.next_inputs)


def fallback_after(error: Exception, fall_back_on: Collection[Failure]) -> Decision:
    """The default, if the router's failure is of a kind to fall back on. Otherwise it is raised."""
    from langchain_core.exceptions import OutputParserException

    from routerchain.models.failures import failure_name

    if isinstance(error, OutputParserException):
        if "unreadable_reply" in fall_back_on:
            return _fallback("the router's reply is unreadable")
    elif "provider_error" in fall_back_on and not isinstance(error, RouterChainError):
        return _fallback(f"the router's call failed ({failure_name(error)})")
    raise error


def _fallback(reason: str) -> Decision:
    logger.warning("Using the default: %s", reason)
    return Decision.undecided(reason)
