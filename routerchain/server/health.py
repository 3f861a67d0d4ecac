"""Whether the routing model and the session database work, for /health and the metrics."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from routerchain.core import outcomes
from routerchain.core.deadline import routing_seconds
from routerchain.core.steps import adrive
from routerchain.core.workers import DATABASE
from routerchain.server.failures import logger
from routerchain.server.metrics import Metrics
from routerchain.sessions import StorageError

RETRY_SECONDS = 5.0
CHECK_SECONDS = 2.0
"""The pause between checks of the database, and the time after which one counts as locked."""


class Health:
    def __init__(self, metrics: Metrics, check_database: Callable[[], None] | None) -> None:
        self._metrics, self._check_database = metrics, check_database
        self._states = {"routing_model": "ok", "sessions": "ok"}
        self._retry: outcomes.Retry | None = None
        for part in self._states:
            metrics.up.labels(part).set_function(partial(self._is_up, part))

    @property
    def problems(self) -> dict[str, str]:
        return {part: state for part, state in self._states.items() if state != "ok"}

    def hear(self, outcome: outcomes.Outcome, retry: outcomes.Retry) -> None:
        """Be told how a question to the routing model ended."""
        self._metrics.routing_calls.labels(outcome).inc()
        self._retry = None if outcome == "ok" else retry
        self._set("routing_model", outcome)

    async def watch(self) -> None:
        await asyncio.gather(self._watch_routing_model(), self._watch_database())

    async def _watch_routing_model(self) -> None:
        """A cascade may not need its model again for hours, so recovery isn't left to traffic."""
        outcomes.listener.set(self.hear)
        while True:
            await asyncio.sleep(RETRY_SECONDS)
            if self._retry:
                with suppress(Exception):  # `hear` is told
                    await asyncio.wait_for(adrive(self._retry()), 2 * routing_seconds())

    async def _watch_database(self) -> None:
        while self._check_database:
            check = asyncio.ensure_future(DATABASE.run(self._check_database))
            try:
                if not (await asyncio.wait([check], timeout=CHECK_SECONDS))[0]:
                    self._set("sessions", "locked")
                await check
                self._set("sessions", "ok")
            except StorageError as error:
                self._set("sessions", "locked" if "lock" in str(error.__cause__) else "down")
            finally:
                check.cancel()
            await asyncio.sleep(CHECK_SECONDS)

    def _is_up(self, part: str) -> bool:
        return self._states[part] == "ok"

    def _set(self, part: str, state: str) -> None:
        if self._states[part] != state:
            self._states[part] = state
            (logger.info if state == "ok" else logger.warning)("Health: %s is %s.", part, state)
