"""Turns kept in an append-only table, in SQLite or PostgreSQL."""

import sqlite3
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import sqlalchemy as sql
from sqlalchemy import bindparam

from routerchain.core.history import Turn
from routerchain.sessions import schema
from routerchain.sessions.schema import sessions, turns
from routerchain.sessions.store import (
    Head,
    SessionInfo,
    StorageError,
    fell_back,
    turn_from_dict,
    turn_to_dict,
)

# This locks the session's row until the turn is committed. Turns therefore become visible in the
# order of their numbers, and a summary can't skip one that was still on its way.
_NEXT_NUMBER = sql.text(
    "INSERT INTO routerchain_sessions (id, turns, updated) VALUES (:id, 1, :now) ON CONFLICT (id) "
    "DO UPDATE SET turns = routerchain_sessions.turns + 1, updated = :now RETURNING key, turns"
)
_HEAD = sql.select(*sessions.c["key", "turns", "summary", "summarised"]).where(
    sessions.c.id == bindparam("id")
)
_READ = (
    sql.select(turns.c.turn)
    .where(turns.c.session == bindparam("key"))
    .where(turns.c.number > bindparam("after"), turns.c.number <= bindparam("through"))
    .order_by(turns.c.number)
)


class DatabaseStore:
    def __init__(self, location: str | Path) -> None:
        url = schema.parse_url(location)
        self._name = url.database  # for messages: the rest of a URL may hold a password
        with self._explained():
            self._engine = schema.make_engine(url)
            weakref.finalize(self, self._engine.dispose)
            if url.drivername == "sqlite":
                schema.use_write_ahead_log(Path(str(self._engine.url.database)))
        with self._transaction() as connection:
            schema.ensure_tables(connection)

    def append(self, session_id: str, turn: Turn) -> None:
        row = {"fell_back": fell_back(turn), "turn": turn_to_dict(turn)}
        with self._transaction() as connection:
            now = {"id": session_id, "now": time.time()}
            key, number = connection.execute(_NEXT_NUMBER, now).one()
            connection.execute(turns.insert(), {"session": key, "number": number, **row})

    def head(self, session_id: str) -> Head | None:
        with self._transaction() as connection:
            row = connection.execute(_HEAD, {"id": session_id}).first()
        return Head(*row) if row else None

    def read(self, head: Head, after: int, through: int) -> list[Turn]:
        with self._transaction() as connection:
            rows = connection.scalars(_READ, {"key": head.key, "after": after, "through": through})
            return [turn_from_dict(fields) for fields in rows]

    def save_summary(self, head: Head, summary: str, through: int) -> None:
        unchanged = (sessions.c.key == head.key) & (sessions.c.summarised == head.summarised)
        update = sessions.update().where(unchanged).values(summary=summary, summarised=through)
        with self._transaction() as connection:
            connection.execute(update)

    def listing(self, prefix: str) -> list[SessionInfo]:
        query = (
            sql.select(*sessions.c["id", "turns", "updated"])
            .where(sql.func.substr(sessions.c.id, 1, len(prefix)) == prefix)  # LIKE ignores case
            .order_by(sessions.c.updated.desc())
        )
        with self._transaction() as connection:
            return [
                SessionInfo(session_id, count, datetime.fromtimestamp(updated, UTC))
                for session_id, count, updated in connection.execute(query)
            ]

    def fallbacks(self) -> list[str]:
        query = sql.select(turns.c.turn).where(turns.c.fell_back).order_by(*turns.primary_key)
        with self._transaction() as connection:
            rows = connection.scalars(query.execution_options(yield_per=1000))
            return [fields["input"] for fields in rows]

    def delete(self, session_id: str) -> bool:
        with self._transaction() as connection:
            result = connection.execute(sessions.delete().where(sessions.c.id == session_id))
        if self._engine.dialect.name == "sqlite":
            # The write-ahead log would otherwise hold the deleted text until it is next reused.
            with self._transaction() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").close()
        return result.rowcount > 0

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _transaction(self) -> Iterator[sql.Connection]:
        with self._explained(), self._engine.begin() as connection:
            yield connection

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sql.exc.DBAPIError, sql.exc.TimeoutError, sqlite3.Error, OSError) as error:
            cause = str(getattr(error, "orig", error)).partition("\n")[0]
            raise StorageError(f"Can't use the session database {self._name}: {cause}") from error
