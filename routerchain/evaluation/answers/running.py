"""Putting answer tests to the assistant that serves a catalog."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Any, Self

from langchain_core.runnables.config import ContextThreadPoolExecutor

from routerchain.answering.assistant import Assistant
from routerchain.answering.expert import ExpertAnswerer, answerers_for
from routerchain.answering.request import Answer, Request
from routerchain.catalog import Catalog, CatalogError, CatalogSource
from routerchain.catalog.checks import impossible_answers
from routerchain.catalog.expert import DEFAULT
from routerchain.catalog.problems import closest
from routerchain.core.decision import Decision
from routerchain.core.errors import InputError, RouterChainError, excerpt
from routerchain.core.history import History, Turn
from routerchain.core.progress import tracked
from routerchain.core.router import MAX_CONCURRENCY, Question, Router
from routerchain.core.steps import Steps, drive
from routerchain.evaluation.answers.checks import filled, plain_checks
from routerchain.evaluation.answers.judge import judged
from routerchain.evaluation.answers.outcomes import (
    AnswerCase,
    AnswerOutcome,
    Check,
    Exchange,
    Unfinished,
)
from routerchain.evaluation.answers.replies import Replies
from routerchain.evaluation.answers.results import AnswerEvaluation
from routerchain.models.failures import failure_name, failure_of
from routerchain.models.loading import load_model, resolve_model
from routerchain.models.run import Run
from routerchain.routing.building import RouterKind, build_router

_FAILURES_IN_A_ROW = 10
_STOPPED = {
    "length": "The answer was cut off at the model's length limit.",
    "content_filter": "The provider's content filter stopped the answer.",
    "refusal": "The model refused to answer.",
}


def evaluate_answers(
    catalog: CatalogSource,
    llm: Any = None,
    *,
    judge: Any = None,
    router: RouterKind | Router = "cascade",
    embeddings: Any = None,
    tools: Iterable[Any] = (),
    experts: Iterable[str] | None = None,
    refresh: bool = False,
    concurrency: int = MAX_CONCURRENCY,
    progress: bool | None = None,
) -> AnswerEvaluation:
    """Run a catalog's `answers`: route each test's messages, answer them, and check the answer.

    Replies are cached on disk, so a second run calls a model only for what has changed. The router
    learns nothing, no session is stored, and nobody is told of a hand-off. Tools are really run.

    Args:
        catalog: A `Catalog`, or its path or name.
        llm: A model or `provider:name`. Otherwise the catalog's, then `ROUTERCHAIN_MODEL`.
        judge: The model for `judge` sentences. Otherwise `llm`, or else the expert's own.
        router: "cascade", "embedding", "llm", or any router.
        embeddings: An encoder's name, such as "multilingual", or a LangChain `Embeddings`.
        tools: The functions and LangChain tools that the experts name.
        experts: The names of the experts to test. Otherwise all are.
        refresh: Whether to ask the models again, and replace what is cached.
        concurrency: How many tests run at once.
        progress: Whether to show a progress bar. By default it shows on a terminal.

    Example:
        ```python
        from routerchain import evaluate_answers

        result = evaluate_answers("support", "openai:gpt-5.5", experts=["hours"])
        assert result.passed, [outcome.problems for outcome in result.outcomes]
        ```
    """
    catalog = Catalog.load(catalog)
    cases = _cases_of(catalog, experts)
    replies = Replies(refresh=refresh)
    runner = Runner.for_catalog(catalog, replies, llm, judge, router, embeddings, tools)
    outcomes = runner.run(cases, concurrency, progress)
    return AnswerEvaluation(catalog, runner.router, outcomes, replies.usage)


def _cases_of(catalog: Catalog, names: Iterable[str] | None) -> list[AnswerCase]:
    experts = {expert.name: expert for expert in catalog.with_default()}
    if names is not None:
        names = [names] if isinstance(names, str) else list(names)
        for name in names:
            if name not in experts:
                advice = f" Did you mean {match!r}?" if (match := closest(name, experts)) else ""
                raise InputError(f"There is no expert named {excerpt(name)}.{advice}")
            if not experts[name].answers:
                raise InputError(f"{excerpt(name)} has no answer tests. Add 'answers' to it.")
        experts = {name: experts[name] for name in names}
    if problems := [each for e in experts.values() for each in impossible_answers(e, catalog)]:
        raise CatalogError(problems)
    if not (
        cases := [AnswerCase(each, test) for each in experts.values() for test in each.answers]
    ):
        raise InputError("There are no answer tests to run. Add 'answers' to an expert.")
    return cases


@dataclass
class Runner:
    catalog: Catalog
    assistant: Assistant
    """It has no sessions and no listener, so a hand-off goes no further than the answer."""
    router: str
    judges: dict[str, Any]
    """For each expert's tests, the model that judges them, if there is one."""
    replies: Replies
    failures_in_a_row: int = 0

    @classmethod
    def for_catalog(
        cls,
        catalog: Catalog,
        replies: Replies,
        llm: Any,
        judge: Any,
        router: RouterKind | Router,
        embeddings: Any,
        tools: Iterable[Any],
    ) -> Self:
        model = resolve_model(llm, catalog)
        judge = model if judge is None else resolve_model(judge, catalog)
        if model is None and router in ("cascade", "llm"):
            router, model = ("embedding", None) if router == "cascade" else (router, load_model())
        experts, default = answerers_for(catalog, model, embeddings, tools)
        judges = {
            name: replies.through(judge or each.llm, "judging")
            for name, each in {**experts, DEFAULT: default}.items()
        }

        def cached(each: ExpertAnswerer) -> ExpertAnswerer:
            return replace(
                each, llm=replies.through(each.llm, "answering", each.expert.temperature)
            )

        chooser = build_router(router, catalog, replies.through(model, "routing"), embeddings)
        assistant = Assistant(
            _Unteaching(chooser), {n: cached(e) for n, e in experts.items()}, cached(default)
        )
        name = router if isinstance(router, str) else type(router).__name__
        return cls(catalog, assistant, name, judges, replies)

    def run(
        self, cases: Sequence[AnswerCase], concurrency: int, progress: bool | None
    ) -> list[AnswerOutcome]:
        if concurrency < 1:
            raise InputError(f"concurrency must be at least 1, not {concurrency}.")
        if any(map(self._lacks_a_model, cases)):
            load_model()  # says how to configure one
        # Tests that open alike go one after another, and so share one reply and not two.
        groups: dict[str, list[AnswerCase]] = {}
        for case in cases:
            groups.setdefault(case.test.messages[0], []).append(case)
        pool = ContextThreadPoolExecutor(concurrency)
        try:
            done = pool.map(lambda group: list(map(self._outcome, group)), groups.values())
            outcomes = dict(
                zip(groups, tracked(done, len(groups), "Answering", progress), strict=True)
            )
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        self.replies.prune()
        return [outcomes[case.test.messages[0]].pop(0) for case in cases]

    def _lacks_a_model(self, case: AnswerCase) -> bool:
        answerer: Any = self.assistant.experts.get(case.expert.name, self.assistant.default)
        if case.test.judge and self._judge_for(case) is None:
            return True
        return answerer.llm is None and answerer.expert.response is None

    def _judge_for(self, case: AnswerCase) -> Any:
        return self.judges.get(case.expert.name, self.judges[DEFAULT])

    def _outcome(self, case: AnswerCase) -> AnswerOutcome:
        if self.failures_in_a_row >= _FAILURES_IN_A_ROW:
            return AnswerOutcome(case, error="Not run, since the model's calls keep failing.")
        start, error, cause = perf_counter(), None, None
        exchanges: list[Exchange] = []
        checks: list[Check] = []
        try:
            exchanges.extend(self._conversation(case))
            test = filled(case.test, self.catalog.variables)
            checks.extend(plain_checks(case.expert.name, test, exchanges[-1]))
            for sentence in test.judge if all(check.passed for check in checks) else ():
                with self._calls_by("The judge"):
                    checks.append(judged(self._judge_for(case), sentence, exchanges))
        except Unfinished as unfinished:
            error = str(unfinished)
            cause = unfinished.__cause__ if isinstance(unfinished, _CallFailed) else None
        self.failures_in_a_row = self.failures_in_a_row + 1 if cause else 0
        assert isinstance(cause, Exception | None)
        return AnswerOutcome(case, exchanges, checks, error, perf_counter() - start, cause)

    def _conversation(self, case: AnswerCase) -> Iterator[Exchange]:
        turns: list[Turn] = []
        for message in case.test.messages:
            history, variables = History(tuple(turns)), dict(case.test.variables)
            with self._calls_by("The model"):
                request = Request(
                    message, history=history, variables=variables, user=case.test.user
                )
                answer = drive(self.assistant.respond(request, Run()))
                self._refuse_unsound(answer)
            assert answer.decision
            name = answer.decision.destination or DEFAULT
            yield Exchange(message, name, answer.text, answer.tool_runs, answer.sources or ())
            if answer.handoff and len(turns) + 1 < len(case.test.messages):
                raise Unfinished(f"{name} handed over to a person before the last message.")
            turns.append(Turn(message, answer.text, answer.decision, tool_runs=answer.tool_runs))

    def _refuse_unsound(self, answer: Answer) -> None:
        """Half an answer excludes every phrase, and a route by chance may not come again."""
        if self.router in ("cascade", "llm") and answer.decision and not answer.decision.sure:
            raise Unfinished(f"The router's model gave no decision ({answer.decision.reason}).")
        if answer.finish_reason in _STOPPED:
            raise Unfinished(_STOPPED[answer.finish_reason])
        if not answer.text.strip():
            raise Unfinished("The model gave an empty answer.")

    @contextmanager
    def _calls_by(self, who: str) -> Iterator[None]:
        try:
            with self.replies.kept_if_sound():
                yield
        except RouterChainError as error:
            raise Unfinished(str(error)) from error
        except Exception as error:
            if failure_of(error) is None:
                raise
            raise _CallFailed(f"{who}'s call failed ({failure_name(error)}).") from error


@dataclass(frozen=True)
class _Unteaching(Router):
    """The caller's own router may be one that learns, and must not learn its tests."""

    router: Router

    def _decisions(self, questions: list[Question]) -> Steps[list[Decision]]:
        return self.router._decisions([replace(each, teaches=False) for each in questions])


class _CallFailed(Unfinished):
    """Its cause is a provider's failure."""
