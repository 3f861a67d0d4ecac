"""The one path from a question to its answer: history, decide, answer, store."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from routerchain.answering.client_tools import for_the_caller, resumed
from routerchain.answering.expert import answerers_for
from routerchain.answering.request import Answer, Answerer, Request, traced_answer
from routerchain.catalog import Catalog
from routerchain.core.decision import Decision
from routerchain.core.history import History, Turn
from routerchain.core.router import NOSTREAM, Question, Router
from routerchain.core.steps import Rest, Steps, threaded
from routerchain.core.tracing import traced
from routerchain.core.workers import DATABASE
from routerchain.models.loading import resolve_model
from routerchain.routing.building import Learn, RouterKind, build_router
from routerchain.routing.deciding import Failure, decide_all
from routerchain.sessions import Sessions

if TYPE_CHECKING:
    from routerchain.models.run import Run


@dataclass(frozen=True)
class Assistant:
    router: Router
    experts: Mapping[str, Answerer]
    default: Answerer
    sessions: Sessions | None = None
    summary_llm: Any = None
    fall_back_on: Collection[Failure] = ()
    streams_decision: bool = True

    @classmethod
    def from_catalog(
        cls,
        catalog: Catalog,
        llm: Any = None,
        router: RouterKind | Router = "cascade",
        embeddings: Any = None,
        sessions: Sessions | None = None,
        learn: Learn = False,
    ) -> Self:
        model = resolve_model(llm, catalog)
        experts, default = answerers_for(catalog, model, embeddings)
        chooser = build_router(router, catalog, model, embeddings, learn=learn)
        return cls(chooser, experts, default, sessions, model)

    def respond(self, request: Request, run: Run) -> Steps[Answer]:
        """Answer a question in its conversation, and add the turn to that."""
        return traced("turn", self._respond(request, run))

    def _respond(self, request: Request, run: Run) -> Steps[Answer]:
        sessions, session, begun = self.sessions, request.session, None
        if sessions is not None and session is not None:
            begun = yield threaded(partial(sessions.begin, session), DATABASE)
            if request.history is None:
                request = replace(request, history=begun.history)

        decision = resumed(request, self.experts)
        if decision is None:
            decision = yield from self.decide(request, run.child(NOSTREAM))
        if decision.next_inputs is not None:
            request = replace(request, next_inputs=decision.next_inputs)
            decision = replace(decision, next_inputs=None)
        if self.streams_decision:
            yield {"decision": decision}

        answer = yield from traced_answer(decision.destination, self.answer(decision, request, run))
        answer = for_the_caller(answer, request, decision.destination)

        # A turn that waits for the caller's tools is stored once, when it has its answer.
        if sessions is not None and session is not None and not answer.tool_calls:
            turn = Turn(request.text, answer.text, decision, finish_reason=answer.finish_reason)
            store = partial(sessions.append, session, turn, llm=self.summary_llm, begun=begun)
            yield threaded(store, DATABASE)
        return replace(answer, decision=decision)

    def stream(self, request: Request, run: Run) -> Steps[None]:
        """`respond`, ending with a chunk that has the whole `answer`, and any unstreamed text."""
        answer = yield from self.respond(request, replace(run, streaming=True))
        yield Rest({"text": answer.text, "answer": answer})

    def decide(self, request: Request, config: Any = None) -> Steps[Decision]:
        return (yield from self.decide_each([request], config))[0]

    def decide_each(self, requests: Sequence[Request], config: Any = None) -> Steps[list[Decision]]:
        questions = [
            Question(
                request.text,
                request.history or History(),
                request.variables,
                request.session,
                names=self.experts,
                explain=request.explain,
                timeout=request.timeout,
                config=config or {},
                caller=request.caller,
            )
            for request in requests
        ]
        return decide_all(self.router, questions, self.fall_back_on)

    def answer(self, decision: Decision, request: Request, run: Run) -> Steps[Answer]:
        return self.answerer_for(decision).answer(request, run)

    def answerer_for(self, decision: Decision) -> Answerer:
        return self.default if decision.destination is None else self.experts[decision.destination]
