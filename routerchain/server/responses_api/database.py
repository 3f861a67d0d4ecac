"""Responses kept in the session database, where they outlast a restart and replicas share them."""

import time
from collections.abc import Collection

import sqlalchemy as sql
from sqlalchemy import Column, bindparam

from routerchain import limits
from routerchain.core import deletions
from routerchain.core.database import Database
from routerchain.server.responses_api.archive import Entry, oldest_kept
from routerchain.sessions import schema

VERSION = 1
_TIDY_SECONDS = 3600
_CLOCKS_DIFFER_SECONDS = 60

_metadata = sql.MetaData()
_versions = sql.Table("routerchain_responses_schema", _metadata, Column("version", sql.Integer))
_responses = sql.Table(
    "routerchain_responses",
    _metadata,
    Column("id", sql.Text, primary_key=True),
    Column("owner", sql.Text, nullable=False),
    Column("previous", sql.Text),
    Column("session", sql.Text, index=True),
    Column("created", sql.Double, nullable=False),
    Column("size", sql.Integer, nullable=False),
    Column("record", sql.Text, nullable=False),
    sql.Index("routerchain_responses_by_age", "owner", "created", "size"),
)
_c = _responses.c
_KEPT = sql.select(*_c[Entry._fields]).where(
    _c.owner == bindparam("owner"), _c.created >= bindparam("cutoff")
)
_READ = _KEPT.where(_c.id.in_(bindparam("ids", expanding=True)))
_newest = _KEPT.add_columns(sql.literal(0).label("depth")).where(_c.id == bindparam("id"))
_line = _newest.cte("line", recursive=True)
_line = _line.union_all(_KEPT.add_columns(_line.c.depth + 1).where(_c.id == _line.c.previous))
_LINE = sql.select(*_line.c[Entry._fields]).order_by(_line.c.depth.desc())
_EMPTY = _responses.update().where(_c.record != "").values(record="")


class DatabaseArchive:
    def __init__(self, url: str) -> None:
        self._database = Database(url, "session", _versions, VERSION)
        self._transaction = self._database.transaction
        self._heard = self._tidied = 0.0
        self._added = 0
        deletions.listeners.add(self)

    def add(self, entry: Entry) -> None:
        with self._transaction() as connection:
            connection.execute(_responses.insert(), {**entry._asdict(), "size": entry.size})
        self._added += entry.size

    def read(self, owner: str, ids: Collection[str]) -> list[Entry]:
        return self._entries(_READ, owner=owner, ids=list(ids))

    def line(self, owner: str, id: str) -> list[Entry]:
        return self._entries(_LINE, owner=owner, id=id)

    def delete(self, owner: str, id: str) -> bool:
        return self._empty((_c.owner == owner) & (_c.id == id))

    def forget(self, deleted: dict[str, float]) -> None:
        for mark, moment in deleted.items():
            self._empty((_c.session == mark) & (_c.created <= moment))

    def check(self) -> None:
        """Also hears of the sessions that other processes have deleted, and keeps the limits."""
        now, log = time.time(), schema.deletions
        news = log.select().where(log.c.deleted > self._heard - _CLOCKS_DIFFER_SECONDS)
        with self._transaction() as connection:
            # These change nothing, but wait for the locks that a turn would wait for.
            for table in (schema.sessions, schema.turns, _responses):
                connection.execute(table.delete().where(sql.false()))
            kept = sql.exists().where(_c.session == log.c.session, _c.record != "")
            rows = connection.execute(news.where(kept).order_by(log.c.deleted)).all()
        self.forget({row.session: row.deleted for row in rows})
        self._heard = now
        if now - self._tidied > _TIDY_SECONDS or self._added > limits.STORED_RESPONSE_BYTES / 100:
            self._tidied, self._added = now, 0
            self._tidy()

    def close(self) -> None:
        deletions.listeners.discard(self)
        self._database.close()

    def _entries(self, query: sql.Executable, **values: object) -> list[Entry]:
        with self._transaction() as connection:
            rows = connection.execute(query, {**values, "cutoff": oldest_kept()})
            return [Entry(*row) for row in rows]

    def _empty(self, which: sql.ColumnElement[bool]) -> bool:
        with self._transaction() as connection:
            found = connection.execute(_EMPTY.where(which)).rowcount > 0
        if found:
            self._database.purge()
        return found

    def _tidy(self) -> None:
        """Of each key's responses, remove those that are too old, and the oldest past its share."""
        with self._transaction() as connection:
            sizes = connection.execute(
                sql.select(_c.owner, sql.func.sum(_c.size)).group_by(_c.owner)
            )
            totals = sizes.all()
        for owner, total in totals:
            cutoff = oldest_kept()
            by_age = sql.select(_c.created, _c.size).where(_c.owner == owner).order_by(_c.created)
            with self._transaction() as connection:
                with connection.execute(by_age.execution_options(yield_per=1000)) as rows:
                    for created, size in rows:
                        if total <= limits.STORED_RESPONSE_BYTES:
                            break
                        total, cutoff = total - size, max(cutoff, created)
                connection.execute(
                    _responses.delete().where(_c.owner == owner, _c.created <= cutoff)
                )
