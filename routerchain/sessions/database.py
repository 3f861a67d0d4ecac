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
from routerchain.core.workers import stop_if_caller_left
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

# Counting locks the session's row until the turn is committed. Turns so become visible in the
# order of their numbers, and a summary can't skip one that was still on its way.
_START_OR_COUNT = sql.text(
    "INSERT INTO routerchain_sessions (id, turns, updated) VALUES (:id, 1, :now) ON CONFLICT (id) "
    "DO UPDATE SET turns = routerchain_sessions.turns + 1, updated = :now"
)
_COUNT = sql.text(
    "UPDATE routerchain_sessions SET turns = turns + 1, updated = :now WHERE key = :key"
)
_ADD_TURN = sql.text(
    "INSERT INTO routerchain_turns (session, number, fell_back, turn) "
    "SELECT key, turns, :fell_back, :turn FROM routerchain_sessions WHERE id = :id"
).bindparams(bindparam("turn", type_=sql.JSON), bindparam("fell_back", type_=sql.Boolean))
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

    def __reduce__(self) -> tuple[object, ...]:
        return DatabaseStore, (self._engine.url.render_as_string(hide_password=False),)

    def append(self, session_id: str, turn: Turn, head: Head | None) -> None:
        session = {"id": session_id, "now": time.time(), "key": head and head.key}
        row = {"id": session_id, "fell_back": fell_back(turn), "turn": turn_to_dict(turn)}
        with self._transaction() as connection:
            if connection.execute(_COUNT if head else _START_OR_COUNT, session).rowcount:
                connection.execute(_ADD_TURN, row)
            stop_if_caller_left()  # as it may have, while the database was locked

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
        start = sql.func.substr(sessions.c.id, 1, sql.func.length(prefix))  # LIKE ignores case
        query = (
            sql.select(*sessions.c["id", "turns", "updated"])
            .where(start == prefix)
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
