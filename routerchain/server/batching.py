"""Deciding together the questions that arrive together."""

import asyncio
from itertools import accumulate
from typing import Any

from routerchain.answering.assistant import Assistant
from routerchain.answering.request import Request
from routerchain.core.decision import Decision
from routerchain.core.router import Router
from routerchain.core.steps import adrive
from routerchain.core.workers import QUICK_CHARACTERS
from routerchain.routing.learning.cascade import LearningCascade
from routerchain.routing.local import LocalRouter

SHORT_CHARACTERS = 1_000
BATCHES_AT_ONCE = 3
"""The encoder lets go of the GIL, so some batches are encoded while another runs Python."""


class Batcher:
    """A thread for each question spends much of its time fighting the others for the GIL. Here,
    questions that come while a batch is being decided make up the next, so a lone one never waits.
    """

    def __init__(self, assistant: Assistant) -> None:
        self._assistant = assistant
        self._waiting: list[tuple[Request, asyncio.Future[Decision]]] = []
        self._workers: set[asyncio.Task[None]] = set()

    async def decide(self, request: Request, config: Any) -> Decision:
        is_quick = len(request.text) <= SHORT_CHARACTERS and not (
            request.history or request.explain
        )
        if not (is_quick and _is_local(self._assistant.router)):
            return await adrive(
                self._assistant.decide(request, config)
            )  # it would hold up the rest
        outcome: asyncio.Future[Decision] = asyncio.Future()
        self._waiting.append((request, outcome))
        self._workers = {worker for worker in self._workers if not worker.done()}
        if len(self._workers) < BATCHES_AT_ONCE:
            self._workers.add(asyncio.create_task(self._work()))
        return await outcome

    async def _work(self) -> None:
        while self._waiting:
            sizes = accumulate(len(request.text) for request, _ in self._waiting)
            count = sum(size <= QUICK_CHARACTERS for size in sizes)  # more would wait as long work
            batch, self._waiting = self._waiting[:count], self._waiting[count:]
            try:
                decisions = await adrive(self._assistant.decide_each([each for each, _ in batch]))
            except Exception as error:
                for _, outcome in batch:
                    if not outcome.cancelled():
                        outcome.set_exception(error)
            else:
                for (_, outcome), decision in zip(batch, decisions, strict=True):
                    if not outcome.cancelled():
                        outcome.set_result(decision)


def _is_local(router: Router) -> bool:
    return (
        router.llm is None
        if isinstance(router, LearningCascade)
        else isinstance(router, LocalRouter)
    )
