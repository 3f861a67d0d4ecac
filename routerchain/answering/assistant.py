"""The one path from a question to its answer: history, decide, answer, store."""

from __future__ import annotations

import secrets
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self, TypeGuard

from routerchain.answering import handoff
from routerchain.answering.client_tools import for_the_caller, resumed
from routerchain.answering.expert import answerers_for, expert_of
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
from routerchain.sessions.sessions import OpenTurn
from routerchain.sessions.store import NotWaiting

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
    on_handoff: handoff.OnHandoff | None = None

    @classmethod
    def from_catalog(
        cls,
        catalog: Catalog,
        llm: Any = None,
        router: RouterKind | Router = "cascade",
        embeddings: Any = None,
        sessions: Sessions | None = None,
        learn: Learn = False,
        tools: Iterable[Any] | None = (),
    ) -> Self:
        model = resolve_model(llm, catalog)
        experts, default = answerers_for(catalog, model, embeddings, tools)
        chooser = build_router(router, catalog, model, embeddings, learn=learn)
        return cls(chooser, experts, default, sessions, model)

    def respond(self, request: Request, run: Run) -> Steps[Answer]:
        """Answer a question in its conversation, and add the turn to that."""
        return traced("turn", self._respond(request, run))

    def _respond(self, request: Request, run: Run) -> Steps[Answer]:
        begun = None
        if self.sessions is not None and request.session is not None:
            begun = yield threaded(partial(self.sessions.begin, request.session), DATABASE)
            if request.history is None:
                request = replace(request, history=begun.history)
            elif any(turn.tool_runs for turn in begun.history.turns):
                request = _with_stored_calls(request, begun.history)
            if begun.head and begun.head.handed_off_by:
                try:
                    return (yield from self._leave_to_a_person(request, begun))
                except NotWaiting:  # it was handed back just now
                    pass

        decision = resumed(request, self.experts)
        if decision is None:
            routed = request
            if begun and any(turn.handoff == "ended" for turn in begun.history.turns):
                routed = replace(request, history=begun.history)  # a client's own can't show that
            decision = yield from self.decide(routed, run.child(NOSTREAM))
        if decision.next_inputs is not None:
            request = replace(request, next_inputs=decision.next_inputs)
            decision = replace(decision, next_inputs=None)
        if self.streams_decision:
            yield {"decision": decision}
        return (yield from self.conclude(decision, request, run, begun))

    def conclude(
        self, decision: Decision, request: Request, run: Run, begun: OpenTurn | None = None
    ) -> Steps[Answer]:
        """The rest of a turn, once it is known whose it is."""
        run = replace(run, tool_runs=[])
        try:
            steps = self.answer(decision, request, run)
            answer = yield from traced_answer(decision.destination, steps)
        except BaseException as error:
            # What a tool did is not undone, and a person is still needed, if the model fails.
            expert, runs = expert_of(self.answerer_for(decision)), [*map(dict, run.tool_runs)]
            broken = Answer("", "error", decision=decision, tool_runs=runs)
            if expert and expert.handoff:
                broken = replace(broken, handoff=handoff.state("started", None, expert.name))
            if broken.acts:
                vars(error).update((yield from self._keep(request, broken, begun, run)).acts)
            raise
        answer = replace(for_the_caller(answer, request, decision.destination), decision=decision)
        # A turn that waits for the caller's tools is stored once, when it has its answer.
        if answer.tool_calls or not (begun or answer.handoff):
            return answer
        return (yield from self._keep(request, answer, begun, run))

    def _keep(
        self, request: Request, answer: Answer, begun: OpenTurn | None, run: Run
    ) -> Steps[Answer]:
        """Store the turn, and start the hand-off that it may call for."""
        assert answer.decision
        turn = Turn(
            request.text,
            answer.text,
            answer.decision,
            finish_reason=answer.finish_reason,
            sources=answer.sources if _are_names(answer.sources) else (),
            tool_runs=answer.tool_runs,
            output=answer.output,
        )
        if not answer.handoff:
            yield from self._store(request, turn, begun)
            return answer
        if self.sessions is not None and request.session is None:
            # A person needs somewhere to read and reply, so the conversation is given a session.
            request = replace(request, session=f"{request.owner}handoff-{secrets.token_hex(12)}")
            for earlier in (request.history or History()).turns:
                yield from self._store(request, replace(earlier, handoff=None), None)
        state = handoff.state("started", request.session, answer.decision.destination)
        answer = replace(answer, handoff=state)
        is_first = yield from self._store(request, replace(turn, handoff="started"), begun)
        if is_first or self.sessions is None:
            yield from handoff.tell(self.on_handoff, request, answer, run.config)
        return answer

    def _leave_to_a_person(self, request: Request, begun: OpenTurn) -> Steps[Answer]:
        yield from self._store(request, Turn(request.text, "", handoff="waiting"), begun)
        name = begun.head.handed_off_by if begun.head else None
        decision = Decision(name if name in self.experts else None, reason=handoff.WAITING)
        if self.streams_decision:
            yield {"decision": decision}
        return Answer(
            "", decision=decision, handoff=handoff.state("waiting", request.session, name)
        )

    def _store(self, request: Request, turn: Turn, begun: OpenTurn | None) -> Steps[bool]:
        if self.sessions is None or request.session is None:
            return False
        append = partial(self.sessions.append, llm=self.summary_llm, begun=begun)
        started: bool = yield threaded(partial(append, request.session, turn), DATABASE)
        return started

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
                handoff.since_the_last(request.history or History()),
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


def _with_stored_calls(request: Request, stored: History) -> Request:
    """A caller's own history has only words. An expert who isn't shown its calls repeats them."""
    assert request.history is not None
    runs = {(turn.input, turn.text): turn.tool_runs for turn in stored.turns}
    turns = [
        replace(turn, tool_runs=turn.tool_runs or runs.pop((turn.input, turn.text), ()))
        for turn in reversed(request.history.turns)
    ][::-1]
    last = stored.turns[-1]
    # The caller has left out a turn that broke off, and is probably asking again.
    is_left_out = last.finish_reason == "error" and runs.get((last.input, last.text))
    if is_left_out and not any(request.earlier_tool_messages):
        turns.append(last)
    return replace(request, history=History(tuple(turns), request.history.summary))


def _are_names(sources: Any) -> TypeGuard[list[str]]:
    """A chain of the user's own may give anything under that key."""
    return isinstance(sources, list) and all(isinstance(each, str) for each in sources)
