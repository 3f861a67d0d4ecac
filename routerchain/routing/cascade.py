"""A router made of routers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from routerchain.core.decision import Decision
from routerchain.core.router import Question, Router
from routerchain.core.steps import Steps


@dataclass(frozen=True)
class Cascade(Router):
    """Asks each router in turn, until one is sure."""

    routers: Sequence[Router]

    def _decisions(self, questions: list[Question]) -> Steps[list[Decision]]:
        decisions: dict[int, Decision] = {}
        unsure = dict(enumerate(questions))
        for router in self.routers:
            opinions = yield from router._decisions(list(unsure.values()))
            for index, opinion in zip(list(unsure), opinions, strict=True):
                question = unsure.pop(index)
                decisions[index] = decision = weighed(opinion, question)
                if not decision.sure:
                    unsure[index] = replace(question, earlier=decision)
            if not unsure:
                break
        self._settled(questions, list(decisions.values()))
        return list(decisions.values())

    def _settled(self, questions: list[Question], decisions: list[Decision]) -> None:
        for router in self.routers:
            router._settled(questions, decisions)


def weighed(opinion: Decision, question: Question) -> Decision:
    """A router with no opinion, such as rules that don't match, overturns nothing."""
    if opinion.sure or opinion.ranking or not (question.earlier and question.has_a_guess):
        return opinion
    reason = f"{question.earlier.reason}; {opinion.reason}, so this stands"
    return replace(question.earlier, reason=reason)
