"""Deciding together the questions that arrive together."""

import asyncio

from routerchain.core.decision import Decision
from routerchain.routers.base import RouterChain
from routerchain.routers.embedding import CatalogEmbeddingRouter

SHORT_CHARACTERS = 1_000
BATCHES_AT_ONCE = 3
"""The encoder lets go of the GIL, so some batches are encoded while another runs Python."""


class Batcher:
    """A thread for each question spends much of its time fighting the others for the GIL. Here,
    questions that come while a batch is being decided make up the next, so a lone one never waits.
    """

    def __init__(self, router: RouterChain) -> None:
        self._router = router
        stages = getattr(router, "routers", [router])
        self._local = all(isinstance(stage, CatalogEmbeddingRouter) for stage in stages)
        self._waiting: list[tuple[str, asyncio.Future[Decision]]] = []
        self._workers: set[asyncio.Task[None]] = set()

    async def decide(self, text: str) -> Decision:
        if not self._local or len(text) > SHORT_CHARACTERS:  # it would hold up the rest
            return await self._router.adecide(text)
        outcome: asyncio.Future[Decision] = asyncio.Future()
        self._waiting.append((text, outcome))
        self._workers = {worker for worker in self._workers if not worker.done()}
        if len(self._workers) < BATCHES_AT_ONCE:
            self._workers.add(asyncio.create_task(self._work()))
        return await outcome

    async def _work(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting, []
            try:
                decisions = await self._router.adecide_many([text for text, _ in batch])
            except Exception as error:
                for _, outcome in batch:
                    if not outcome.cancelled():
                        outcome.set_exception(error)
            else:
                for (_, outcome), decision in zip(batch, decisions, strict=True):
                    if not outcome.cancelled():
                        outcome.set_result(decision)
