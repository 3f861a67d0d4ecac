"""A router of keywords, patterns and functions, for the cases that need no model."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self, TypeAlias

import regex
from langchain_core.runnables import Runnable, RunnableLambda
from pydantic import ConfigDict, InstanceOf

from routerchain.core.decision import Decision
from routerchain.core.errors import InputError, excerpt
from routerchain.core.steps import Steps
from routerchain.models.run import NOSTREAM, Run
from routerchain.routers.base import Question, RouterChain, chosen, undecided

Rule: TypeAlias = str | re.Pattern[str] | Callable[[str], Any]
"""A keyword or phrase, a compiled pattern, or a function that says whether a text matches."""

# Chinese, Japanese and Thai put no space between words, and Korean none before a particle, so
# each of their characters is a word here. A trailing + or # belongs to its word: c++ is not c.
_WORD = regex.compile(
    r"[\w--[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}ー\p{Line_Break=Complex_Context}]]++"
    r"(?:[+#]++(?!\w))?|\S",
    regex.V1,
)


class _Words:
    """A text as keywords see it: with no regard to case, width or spacing."""

    def __init__(self, text: str) -> None:
        words = _WORD.findall(unicodedata.normalize("NFKC", text).casefold().replace("’", "'"))
        self.distinct = frozenset(words)
        self.in_order = f" {' '.join(words)} "

    def __contains__(self, phrase: "_Words") -> bool:
        return phrase.distinct <= self.distinct and phrase.in_order in self.in_order


class _Test:
    """One rule, ready to try, and the route that it leads to."""

    def __init__(self, destination: str | None, rule: Rule) -> None:
        self.destination = destination
        self.matcher: _Words | re.Pattern[str] | Runnable[str, Any]
        if isinstance(rule, str) and rule.strip():
            self.matcher, self.label = _Words(rule), f"the keyword {excerpt(rule)}"
        elif isinstance(rule, re.Pattern):
            self.matcher, self.label = rule, f"the pattern {excerpt(rule.pattern)}"
        elif callable(rule):
            self.matcher = RunnableLambda(rule)
            self.label = f"the function {self.matcher.get_name()}"
        else:
            raise InputError(
                f"The route {destination!r} has the rule {rule!r}. "
                "Give a keyword, a pattern from re.compile, or a function."
            )


class RuleRouterChain(RouterChain):
    """The first rule that matches decides. If none does, a cascade asks its next router."""

    model_config = ConfigDict(extra="forbid")

    tests: list[InstanceOf[_Test]]
    function: Runnable[Any, Any] | None = None

    @classmethod
    def from_rules(cls, rules: Mapping[str | None, Rule | Iterable[Rule]], **kwargs: Any) -> Self:
        """`rules` has one rule or a list for each route. The route None is the default."""
        tests = [_Test(name, rule) for name, given in rules.items() for rule in _listed(given)]
        if not tests:
            raise InputError("A rule router needs at least one rule.")
        return cls(tests=tests, **kwargs)

    @classmethod
    def from_function(cls, function: Callable[[str], Any], **kwargs: Any) -> Self:
        """`function` takes the question and returns a route's name, or None for no opinion."""
        return cls(tests=[], function=RunnableLambda(function), **kwargs)

    @property
    def forwarded_key(self) -> str:
        return "input"

    def _decide_all(self, questions: list[Question], run: Run) -> Steps[list[Decision]]:
        decisions = []
        for question in questions:  # a rule takes less time than starting a thread
            decisions.append((yield from self._decide(question, run)))
        return decisions

    def _decide(self, question: Question, run: Run) -> Steps[Decision]:
        if self.function is not None:
            name = yield from run.invoke(self.function, question.text, run.child(NOSTREAM))
            if not isinstance(name, str | None):
                raise InputError(f"A routing function must return a name or None, not {name!r}.")
            if name:
                return chosen(name, f"rules: the function {self.function.get_name()}")
        words = _Words(question.text)
        for test in self.tests:
            if isinstance(test.matcher, _Words):
                matched = test.matcher in words
            elif isinstance(test.matcher, re.Pattern):
                matched = test.matcher.search(question.text) is not None
            else:
                matched = yield from run.invoke(test.matcher, question.text, run.child(NOSTREAM))
            if matched:
                return chosen(test.destination, f"rules: {test.label}")
        return undecided("rules: none matches")


def _listed(rules: Rule | Iterable[Rule]) -> Iterable[Rule]:
    return rules if isinstance(rules, Iterable) and not isinstance(rules, str) else [rules]
