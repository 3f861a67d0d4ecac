"""Stored responses. Each holds its own input and output, and names the response before it.

So a conversation takes room in proportion to its length, and branches share their past. A deleted
response keeps its place in that line, with nothing in it.
"""

import threading
import time
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Collection
from typing import NamedTuple, Protocol

from routerchain import limits
from routerchain.core import deletions


class Entry(NamedTuple):
    owner: str
    id: str
    previous: str | None
    session: str | None
    """The mark of the session that it was asked in, with which it is deleted."""
    created: float
    record: str
    """JSON in ASCII. It is empty once the response has been deleted."""

    @property
    def size(self) -> int:
        return len(self.record) + 500  # what it weighs beside its text


class Archive(Protocol):
    def add(self, entry: Entry) -> None: ...

    def read(self, owner: str, ids: Collection[str]) -> list[Entry]: ...

    def line(self, owner: str, id: str) -> list[Entry]:
        """The response and those before it that are still kept, oldest first."""

    def delete(self, owner: str, id: str) -> bool: ...

    def check(self) -> None:
        """Raise `StorageError` unless sessions and responses can be written."""

    def close(self) -> None: ...


def open_archive(url: str | None) -> Archive:
    if url is None:
        return MemoryArchive()
    from routerchain.server.responses_api.database import DatabaseArchive

    return DatabaseArchive(url)


def oldest_kept() -> float:
    return time.time() - limits.STORED_RESPONSE_DAYS * 24 * 3600


class MemoryArchive:
    """When a key's share is full, its own oldest responses are forgotten, and nobody else's."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._entries: defaultdict[str, OrderedDict[str, Entry]] = defaultdict(OrderedDict)
        self._sizes: Counter[str] = Counter()
        deletions.listeners.add(self)

    def add(self, entry: Entry) -> None:
        with self._lock:
            self._entries[entry.owner][entry.id] = entry
            self._sizes[entry.owner] += entry.size
            self._kept(entry.owner)

    def read(self, owner: str, ids: Collection[str]) -> list[Entry]:
        with self._lock:
            kept = self._kept(owner)
            return [kept[id] for id in ids if id in kept]

    def line(self, owner: str, id: str) -> list[Entry]:
        with self._lock:
            kept, line = self._kept(owner), list[Entry]()
            while entry := kept.get((line[-1].previous or "") if line else id):
                line.append(entry)
            return line[::-1]

    def delete(self, owner: str, id: str) -> bool:
        with self._lock:
            entry = self._kept(owner).get(id)
            if entry is None or not entry.record:
                return False
            self._entries[owner][id] = entry._replace(record="")
            self._sizes[owner] -= len(entry.record)
            return True

    def forget(self, deleted: dict[str, float]) -> None:
        with self._lock:
            entries = (entry for kept in self._entries.values() for entry in kept.values())
            for entry in [e for e in entries if e.created <= deleted.get(e.session or "", 0)]:
                self.delete(entry.owner, entry.id)

    def check(self) -> None:
        """Memory is always there."""

    def close(self) -> None:
        deletions.listeners.discard(self)

    def _kept(self, owner: str) -> OrderedDict[str, Entry]:
        entries, cutoff = self._entries[owner], oldest_kept()
        while (oldest := next(iter(entries.values()), None)) and (
            oldest.created < cutoff or self._sizes[owner] > limits.MEMORY_RESPONSE_BYTES
        ):
            self._sizes[owner] -= entries.pop(oldest.id).size
        return entries
