"""A router of keywords, patterns and functions, for the cases that need no model."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

from routerchain.core.decision import Decision
from routerchain.core.errors import InputError, excerpt
from routerchain.core.router import Question, Router
from routerchain.core.steps import Steps, either_way, threaded
from routerchain.core.terms import words_of
from routerchain.core.workers import QUICK, workers_for

Rule: TypeAlias = str | re.Pattern[str] | Callable[[str], Any]
"""A keyword or phrase, a compiled pattern, or a function that says whether a text matches."""

_NO_MATCH = Decision.undecided("rules: none matches")


class _Words:
    """A text as keywords see it: with no regard to case, width or spacing."""

    def __init__(self, text: str) -> None:
        words = words_of(text)
        self.distinct = frozenset(words)
        self.in_order = f" {' '.join(words)} "

    def __contains__(self, phrase: "_Words") -> bool:
        return phrase.distinct <= self.distinct and phrase.in_order in self.in_order


class RuleRouter(Router):
    """The first rule that matches decides."""

    def __init__(
        self, rules: Mapping[str | None, Rule | Iterable[Rule]] | list[tuple[str | None, str]]
    ) -> None:
        self._tests = [
            (_matcher(name, rule), Decision(name, reason=f"rules: {_label(rule)}"))
            for name, given in (rules if isinstance(rules, list) else rules.items())
            for rule in _listed(given)
        ]
        if not self._tests:
            raise InputError("A rule router needs at least one rule.")

    def _decisions(self, questions: list[Question]) -> Steps[list[Decision]]:
        decisions = []
        for question in questions:
            decisions.append((yield from self._decision(question.text)))
        return decisions

    def _decision(self, text: str) -> Steps[Decision]:
        words = yield from _computed(_Words, text)
        for matcher, decision in self._tests:
            if isinstance(matcher, _Words):
                matched = matcher in words
            elif isinstance(matcher, re.Pattern):
                matched = yield from _computed(matcher.search, text)
            else:
                matched = yield either_way(matcher, text)
            if matched:
                return decision
        return _NO_MATCH


@dataclass(frozen=True)
class FunctionRouter(Router):
    function: Callable[[str], Any]

    def _decisions(self, questions: list[Question]) -> Steps[list[Decision]]:
        decisions = []
        for question in questions:
            name = yield either_way(self.function, question.text)
            if not isinstance(name, str | None):
                raise InputError(f"A routing function must return a name or None, not {name!r}.")
            reason = f"rules: {_label(self.function)}"
            decisions.append(Decision(name, reason=reason) if name else _NO_MATCH)
        return decisions


def _computed(function: Callable[[str], Any], text: str) -> Steps[Any]:
    """On a short text, a rule takes less time than handing it to a thread."""
    if (workers := workers_for(len(text))) is QUICK:
        return function(text)
    return (yield threaded(partial(function, text), workers))


def _matcher(name: str | None, rule: Rule) -> _Words | re.Pattern[str] | Callable[[str], Any]:
    if isinstance(rule, str) and rule.strip():
        return _Words(rule)
    if isinstance(rule, re.Pattern) or callable(rule):
        return rule
    raise InputError(
        f"The route {name!r} has the rule {rule!r}. "
        "Give a keyword, a pattern from re.compile, or a function."
    )


def _label(rule: Rule) -> str:
    if isinstance(rule, str):
        return f"the keyword {excerpt(rule)}"
    if isinstance(rule, re.Pattern):
        return f"the pattern {excerpt(rule.pattern)}"
    return f"the function {getattr(rule, '__name__', type(rule).__name__)}"


def _listed(rules: Rule | Iterable[Rule]) -> Iterable[Rule]:
    return rules if isinstance(rules, Iterable) and not isinstance(rules, str) else [rules]
