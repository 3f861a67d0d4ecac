"""An assistant that follows the edits to its catalog."""

import asyncio
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from routerchain.answering.assistant import Assistant
from routerchain.catalog import Catalog, CatalogError, Expert
from routerchain.catalog.formats.paths import DATA_SUFFIXES, DOCUMENT_SUFFIXES
from routerchain.core.errors import RouterChainError
from routerchain.routing.learning.cascade import learners_of
from routerchain.server.batching import Batcher
from routerchain.server.failures import logger
from routerchain.server.metrics import Metrics
from routerchain.server.regressions import broken_tests

POLL_SECONDS = 0.5
_SUFFIXES = (*DOCUMENT_SUFFIXES, *DATA_SUFFIXES)


class Served:
    """One state of the catalog, and its assistant."""

    def __init__(self, catalog: Catalog, assistant: Assistant) -> None:
        self.catalog, self.assistant, self.batcher = catalog, assistant, Batcher(assistant)
        self.learner = next(iter(learners_of(assistant.router)), None)

    def has_model(self, expert: Expert) -> bool:
        answerer = self.assistant.experts.get(expert.name, self.assistant.default)
        return getattr(answerer, "llm", answerer) is not None


class LiveCatalog:
    """`current` is replaced whole, so a request that has read it finishes on one catalog.

    Files are polled, since change events miss network drives and the swapped links of deployments.
    """

    def __init__(self, source: str | Path | Catalog, build: Callable[[Catalog], Assistant]) -> None:
        self._build = build
        catalog = Catalog.load(source)
        # A Catalog object may hold variables that its files don't, so it is served as it is.
        # A name is resolved here, once: a Path is never taken for a bundled catalog.
        self.path = None if isinstance(source, Catalog) else catalog.path
        self._loaded = self._stamps(catalog)
        self.current = Served(catalog, build(catalog))
        self.problem: str | None = None
        """Why the files, as they now are, aren't being served."""

    async def watch(self, metrics: Metrics) -> None:
        seen = self._loaded
        while self.path:
            await asyncio.sleep(POLL_SECONDS)
            before, seen = seen, await asyncio.to_thread(self._stamps, self.current.catalog)
            # Files that are still changing may be halfway through a save or a checkout.
            if seen == before != self._loaded and await self._reload(self.path, seen):
                metrics.reloads.labels("failed" if self.problem else "loaded").inc()

    async def _reload(self, path: Path, stamps: object) -> bool:
        """Load the files, unless they change meanwhile. Say whether they were judged."""
        try:
            catalog = await asyncio.to_thread(Catalog.load, path)
            served = Served(catalog, await asyncio.to_thread(self._build, catalog))
            routers = self.current.assistant.router, served.assistant.router
            if broken := await asyncio.to_thread(broken_tests, *routers):
                raise CatalogError(broken)
        except Exception as error:
            known = isinstance(error, RouterChainError | OSError)
            self.problem = str(error) if known else f"Loading failed ({type(error).__name__})."
            logger.error("Still serving the last good catalog. %s", self.problem)
        else:
            if await asyncio.to_thread(self._stamps, self.current.catalog) != stamps:
                return False
            self.current, self.problem = served, None
            logger.info("Reloaded the catalog: %d experts.", len(catalog))
        self._loaded = stamps
        return True

    def _stamps(self, catalog: Catalog) -> object:
        stamps = {}
        for file in self._files(catalog):
            with suppress(OSError):  # a file that is gone has no stamp
                status = file.stat()
                stamps[file] = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        return stamps

    def _files(self, catalog: Catalog) -> Iterator[Path]:
        if self.path is None:
            return
        if not self.path.is_dir():
            yield self.path
            for expert in (*catalog.values(), catalog.default):
                for file in expert.documents:  # and its folders, which a new document changes
                    yield from (p for p in (file, *file.parents) if catalog.folder in p.parents)
        for folder, folders, names in os.walk(self.path):
            folders[:] = [name for name in folders if not name.startswith(".")]
            for name in names:
                if not name.startswith(".") and name.lower().endswith(_SUFFIXES):
                    yield Path(folder, name)
