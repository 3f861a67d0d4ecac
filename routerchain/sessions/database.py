"""Turns kept in an append-only table, in SQLite or PostgreSQL."""

import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from sqlalchemy import bindparam

from routerchain.core import deletions
from routerchain.core.database import Database
from routerchain.core.history import Turn
from routerchain.core.workers import stop_if_caller_left
from routerchain.sessions import schema
from routerchain.sessions.schema import handoffs, sessions, turns
from routerchain.sessions.store import (
    Head,
    NotWaiting,
    SessionInfo,
    Waiting,
    fell_back,
    needs_a_handoff,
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
# Where lessons share the database, they go with their session even if no router is running.
_FORGET_LESSONS = (
    sql.text("UPDATE routerchain_lessons_counts SET total = total + 1 WHERE name = 'edition'"),
    sql.text("DELETE FROM routerchain_lessons WHERE session = :mark"),
)
_HEAD: sql.Select[Any, Any, Any, Any, Any] = (
    sql.select(*sessions.c["key", "turns", "summary", "summarised"], handoffs.c.expert)
    .outerjoin_from(sessions, handoffs)
    .where(sessions.c.id == bindparam("id"))
)
_READ = (
    sql.select(turns.c.turn)
    .where(turns.c.session == bindparam("key"))
    .where(turns.c.number > bindparam("after"), turns.c.number <= bindparam("through"))
    .order_by(turns.c.number)
)


class DatabaseStore:
    def __init__(self, location: str | Path) -> None:
        self._database = Database(location, "session", schema.versions, schema.VERSION)
        self._transaction = self._database.transaction
        deletions.logs.add(self)

    @property
    def url(self) -> str:
        return self._database.url

    def __reduce__(self) -> tuple[object, ...]:
        return DatabaseStore, (self.url,)

    def append(self, session_id: str, turn: Turn, head: Head | None) -> bool:
        session = {"id": session_id, "now": time.time(), "key": head and head.key}
        row = {"id": session_id, "fell_back": fell_back(turn), "turn": turn_to_dict(turn)}
        with self._transaction() as connection:
            if not connection.execute(_COUNT if head else _START_OR_COUNT, session).rowcount:
                return False
            started = bool(turn.handoff) and _change_handoff(connection, session_id, turn)
            connection.execute(_ADD_TURN, row)
            if not (turn.tool_runs or turn.handoff):  # what has had an effect is always kept
                stop_if_caller_left()  # as it may have, while the database was locked
        return started

    def waiting(self, prefix: str) -> list[Waiting]:
        query = (
            sql.select(
                sessions.c.id, *handoffs.c["expert", "since"], *sessions.c["updated", "turns"]
            )
            .join_from(handoffs, sessions)
            .where(_starts_with(prefix))
            .order_by(handoffs.c.since)
        )
        with self._transaction() as connection:
            return [
                Waiting(session_id, expert, _moment(since), _moment(updated), count)
                for session_id, expert, since, updated, count in connection.execute(query)
            ]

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
            .where(_starts_with(prefix))
            .order_by(sessions.c.updated.desc())
        )
        with self._transaction() as connection:
            return [
                SessionInfo(session_id, count, _moment(updated))
                for session_id, count, updated in connection.execute(query)
            ]

    def fallbacks(self) -> list[str]:
        query = sql.select(turns.c.turn).where(turns.c.fell_back).order_by(*turns.primary_key)
        with self._transaction() as connection:
            rows = connection.scalars(query.execution_options(yield_per=1000))
            return [fields["input"] for fields in rows]

    def delete(self, session_id: str) -> bool:
        log, now = schema.deletions, time.time()
        with self._transaction() as connection:
            result = connection.execute(sessions.delete().where(sessions.c.id == session_id))
            connection.execute(log.delete().where(log.c.deleted < now - deletions.KEPT_SECONDS))
            connection.execute(log.insert().values((deletions.mark_of(session_id), now)))
            if sql.inspect(connection).has_table("routerchain_lessons"):
                for statement in _FORGET_LESSONS:
                    connection.execute(statement, {"mark": deletions.mark_of(session_id)})
        self._database.purge()
        return result.rowcount > 0

    def deleted_since(self, moment: float) -> dict[str, float]:
        log = schema.deletions
        query = log.select().where(log.c.deleted > moment).order_by(log.c.deleted)
        with self._transaction() as connection:
            return {row.session: row.deleted for row in connection.execute(query)}

    def close(self) -> None:
        deletions.logs.discard(self)
        self._database.close()


def _change_handoff(connection: sql.Connection, session_id: str, turn: Turn) -> bool:
    """The session's row is locked by now, so only one process can start or end a hand-off."""
    head = Head(*connection.execute(_HEAD, {"id": session_id}).one())
    if head.handed_off_by is None:
        if needs_a_handoff(turn):
            raise NotWaiting
        row = head.key, turn.destination or "default", time.time()
        connection.execute(handoffs.insert().values(row))
    elif turn.handoff == "ended":
        connection.execute(handoffs.delete().where(handoffs.c.session == head.key))
    return head.handed_off_by is None


def _starts_with(prefix: str) -> sql.ColumnElement[bool]:
    """LIKE would ignore case."""
    return sql.func.substr(sessions.c.id, 1, sql.func.length(prefix)) == prefix


def _moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
