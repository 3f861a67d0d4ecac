"""The local router, then what has been learned, then the LLM."""

import time
from dataclasses import dataclass, replace
from functools import partial

from routerchain.classifier.arrays import Floats
from routerchain.classifier.features import Embedded
from routerchain.classifier.passages import WHOLE_CHARACTERS
from routerchain.core.decision import Decision
from routerchain.core.deletions import mark_of
from routerchain.core.router import Question, Router
from routerchain.core.steps import Steps, drive, threaded
from routerchain.core.workers import workers_for
from routerchain.routing.cascade import Cascade, weighed
from routerchain.routing.doubts import reason_to_doubt
from routerchain.routing.learning.learner import Learner
from routerchain.routing.learning.lessons import Lesson, Source
from routerchain.routing.learning.student import Opinion
from routerchain.routing.local import LocalRouter


@dataclass(frozen=True)
class Attempt:
    """What became of a question without the LLM."""

    question: Question
    decision: Decision
    kind: str = "catalog"
    """Who decided: the catalog's classifier, what was learned, or a person."""
    poolings: Floats | None = None
    """The question's vectors, if the LLM's answer to it may be a lesson."""
    suspected: bool = False
    """Whether the decision would be sure, but for a failed check."""


@dataclass(frozen=True)
class LearningCascade(Router):
    local: LocalRouter
    llm: Router | None
    learner: Learner

    def _decisions(self, questions: list[Question]) -> Steps[list[Decision]]:
        self.learner.keep_up()
        decisions = yield from self.local.keywords.before(self._corrected_or_not, questions)
        self._settled(questions, decisions)
        return decisions

    def _settled(self, questions: list[Question], decisions: list[Decision]) -> None:
        self.local._settled(questions, decisions)

    def _corrected_or_not(self, questions: list[Question]) -> Steps[list[Decision]]:
        corrected = [self._correction(question) for question in questions]
        rest = [each for each, said in zip(questions, corrected, strict=True) if said is None]
        others = iter((yield from self._by_meaning(rest)) if rest else ())
        return [said or next(others) for said in corrected]

    def _correction(self, question: Question) -> Decision | None:
        notebook = self.learner.notebook
        said = notebook.correction(question.text, question.caller, _session_of(question))
        if said is None or not self.learner.menu.has_destination(said):
            return None
        self._count(question, "corrected")
        return Decision(said.destination, reason="corrected")

    def _by_meaning(self, questions: list[Question]) -> Steps[list[Decision]]:
        began, characters = time.time(), sum(len(question.text) for question in questions)
        workers = workers_for(characters, remote=self.local.is_remote)
        attempts: list[Attempt] = yield threaded(partial(self._attempts, questions), workers)
        decisions = [attempt.decision for attempt in attempts]
        unsure = {}
        for number, attempt in enumerate(attempts):
            if self.llm and not attempt.decision.sure:
                unsure[number] = replace(attempt.question, earlier=attempt.decision)
                continue
            self._count(attempt.question, attempt.kind)
            if self.llm and attempt.poolings is not None:
                self._follow_up(self.llm, attempt, began)
        if self.llm and unsure:
            answers = yield from self.llm._decisions(list(unsure.values()))
            for (number, question), answer in zip(unsure.items(), answers, strict=True):
                self._count(question, "llm")
                decisions[number] = weighed(answer, question)
                self._teach(attempts[number], answer, "llm", began)
        return decisions

    def _follow_up(self, llm: Router, attempt: Attempt, began: float) -> None:
        """Check a local decision, or else perhaps keep it as an example."""
        student = self.learner.student(attempt.question.caller)
        if self.learner.watch(attempt.question.caller).is_due():
            self.learner.check(partial(self._check, llm, attempt, began))
        elif student and student.has_room and student.bar.is_open:
            self._teach(attempt, attempt.decision, "own", began)

    def _count(self, question: Question, kind: str) -> None:
        if question.teaches:
            self.learner.notebook.count(kind)

    def _attempts(self, questions: list[Question]) -> list[Attempt]:
        embedded: Embedded = {}
        decisions = self.local.alone(questions, embedded)
        attempts = map(partial(self._attempt, embedded), questions, decisions)
        return [self._in_conversation(embedded, attempt) for attempt in attempts]

    def _in_conversation(self, embedded: Embedded, attempt: Attempt) -> Attempt:
        """Where the LLM's answer may be owed to the conversation, it isn't a lesson."""
        question = attempt.question
        if not question.history:
            return attempt
        decision = self.local.in_conversation(question, attempt.decision, embedded)
        if question.history.latest(1) and decision.stands_alone:
            return replace(attempt, decision=decision)
        return Attempt(question, decision)

    def _attempt(self, embedded: Embedded, question: Question, first: Decision) -> Attempt:
        learner, text, caller = self.learner, question.text, question.caller
        is_readable = text.strip() and len(text) <= WHOLE_CHARACTERS
        student = learner.student(caller)
        is_a_lesson = self.llm and question.teaches
        if not (is_readable and (student or is_a_lesson)) or self.local.classifier.is_example(text):
            return Attempt(question, first)
        poolings = learner.reader.embed(text, embedded)
        attempt = Attempt(question, first, poolings=poolings if is_a_lesson else None)
        if student:
            point = learner.reader.point(text, poolings)
            attempt = self._with_opinion(attempt, student.opinion(text, point, first.destination))
        decision = attempt.decision
        is_watched = self.llm and decision.sure and attempt.kind != "corrected"
        if is_watched and learner.watch(caller).suspects(decision.destination):
            doubted = _unsure(decision, "a recent check disagreed")
            return replace(attempt, decision=doubted, suspected=True)
        return attempt

    def _with_opinion(self, attempt: Attempt, opinion: Opinion) -> Attempt:
        first, agrees = attempt.decision, opinion.destination == attempt.decision.destination
        if opinion.corrected:
            kind, reason = "corrected", "learned: a like question was corrected"
        elif first.sure:  # the student never overturns the catalog, but it may ask the LLM to
            if agrees or not (opinion.leaning and self.llm):
                return attempt
            return replace(attempt, decision=_unsure(first, "like questions went elsewhere"))
        else:
            kind, reason = (
                "learned",
                "learned" + ("" if opinion.destination else ": no expert fits"),
            )
        learned = Decision(*opinion[:3], reason, nearest=first.nearest)
        is_likely = opinion.sure and opinion.confidence >= self.local.classifier.threshold
        if not is_likely or self._is_doubted(attempt, learned):
            return attempt
        return replace(
            attempt,
            decision=learned,
            kind=kind,
            poolings=None if opinion.corrected else attempt.poolings,
        )

    def _is_doubted(self, attempt: Attempt, decision: Decision) -> bool:
        text, local = attempt.question.text, self.local
        return reason_to_doubt(text, decision, self.learner.catalog, local.classifier) is not None

    def _check(self, llm: Router, attempt: Attempt, began: float) -> None:
        question = Question(attempt.question.text, earlier=attempt.decision)
        self.learner.notebook.count("checks")
        (answer,) = drive(llm._decisions([question]))
        if answer.sure:
            agreed = answer.destination == attempt.decision.destination
            self.learner.notebook.count("agreed" if agreed else "disagreed")
            self._teach(attempt, answer, "check", began)

    def _teach(self, attempt: Attempt, answer: Decision, source: Source, began: float) -> None:
        question, guess = attempt.question, attempt.decision
        if not answer.sure or attempt.poolings is None:
            return
        lesson = Lesson(
            question.text,
            answer.destination,
            source,
            question.caller,
            _session_of(question),
            guess.destination,
            guess.confidence,
            self.learner.menu.shown(guess, answer.destination),
            self.learner.menu.digest,
            created=began,
        )
        self.learner.teach(lesson, attempt.poolings, source == "check" or attempt.suspected)


def learners_of(router: Router) -> list[Learner]:
    """Those of a router, and of the routers that it is made of."""
    if isinstance(router, Cascade):
        return [learner for each in router.routers for learner in learners_of(each)]
    return [router.learner] if isinstance(router, LearningCascade) else []


def _session_of(question: Question) -> str | None:
    return mark_of(question.session) if question.session else None


def _unsure(decision: Decision, why: str) -> Decision:
    return replace(decision, reason=f"{decision.reason}, but {why}", sure=False)
