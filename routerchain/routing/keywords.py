"""A catalog's `keywords`, which decide before any model is asked."""

from collections.abc import Callable
from dataclasses import dataclass

from routerchain.catalog import Catalog
from routerchain.core.decision import Decision
from routerchain.core.router import Question, Router
from routerchain.core.steps import Steps
from routerchain.routing.rules import RuleRouter


class Keywords:
    """Where several match, a hand-off's keyword wins, and then the longest."""

    def __init__(self, catalog: Catalog) -> None:
        found = [(expert, word) for expert in catalog.with_default() for word in expert.keywords]
        found.sort(key=lambda pair: (not pair[0].handoff, -len(pair[1])))
        rules = [(each.name if each.name in catalog else None, word) for each, word in found]
        self._rules = RuleRouter(rules) if rules else None

    def __bool__(self) -> bool:
        return self._rules is not None

    def decide(self, text: str) -> Decision:
        """The decision is `sure` only if a keyword matches."""
        return self._rules.decide(text) if self._rules else Decision.undecided("no keywords")

    def before(
        self, decide: Callable[[list[Question]], Steps[list[Decision]]], questions: list[Question]
    ) -> Steps[list[Decision]]:
        """`decide` never sees a question that has a keyword, and so can't learn from one."""
        if self._rules is None:
            return (yield from decide(questions))
        matches = yield from self._rules._decisions(questions)
        rest = [each for each, match in zip(questions, matches, strict=True) if not match.sure]
        others = iter((yield from decide(rest)) if rest else ())
        return [match if match.sure else next(others) for match in matches]


@dataclass(frozen=True)
class KeywordsFirst(Router):
    keywords: Keywords
    router: Router

    def _decisions(self, questions: list[Question]) -> Steps[list[Decision]]:
        decisions = yield from self.keywords.before(self.router._decisions, questions)
        self._settled(questions, decisions)
        return decisions

    def _settled(self, questions: list[Question], decisions: list[Decision]) -> None:
        self.router._settled(questions, decisions)


def keywords_first(catalog: Catalog, router: Router) -> Router:
    """For a router that doesn't read the catalog's keywords itself."""
    return KeywordsFirst(keywords, router) if (keywords := Keywords(catalog)) else router
