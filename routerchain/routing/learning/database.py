"""Lessons kept in SQLite or PostgreSQL, where replicas share them."""

from collections.abc import Collection, Mapping
from dataclasses import asdict
from itertools import islice
from pathlib import Path

import sqlalchemy as sql
from sqlalchemy import Column

from routerchain.core.database import Database
from routerchain.routing.learning.lessons import Lesson

VERSION = 1
_EDITION = "edition"
"""The count that goes up with each change to the lessons, so that a poll reads one row."""
_IDS_AT_ONCE = 500

_metadata = sql.MetaData()
_versions = sql.Table("routerchain_lessons_schema", _metadata, Column("version", sql.Integer))
_lessons = sql.Table(
    "routerchain_lessons",
    _metadata,
    Column("id", sql.Text, primary_key=True),
    Column("session", sql.Text, index=True),
    Column("created", sql.Double, nullable=False),
    Column("lesson", sql.JSON, nullable=False),
)
_counts = sql.Table(
    "routerchain_lessons_counts",
    _metadata,
    Column("name", sql.Text, primary_key=True),
    Column("total", sql.BigInteger, nullable=False),
)
_ADD_TO_COUNT = sql.text(
    "INSERT INTO routerchain_lessons_counts (name, total) VALUES (:name, :more) ON CONFLICT (name) "
    "DO UPDATE SET total = routerchain_lessons_counts.total + :more"
)


class LessonDatabase:
    def __init__(self, location: str | Path) -> None:
        self._database = Database(location, "lesson", _versions, VERSION)

    def __reduce__(self) -> tuple[object, ...]:
        return LessonDatabase, (self._database.url,)

    def write(self, changes: Mapping[str, Lesson | None], counts: Mapping[str, int]) -> None:
        """Store or remove the lessons with these ids, and add to the counts."""
        rows = [
            {"id": key, "session": each.session, "created": each.created, "lesson": asdict(each)}
            for key, each in changes.items()
            if each is not None
        ]
        with self._database.transaction() as connection:
            # The edition's row comes first: its lock makes replicas write one at a time.
            more = {_EDITION: int(bool(changes)), **counts}
            connection.execute(_ADD_TO_COUNT, [{"name": n, "more": m} for n, m in more.items()])
            if changes:
                remove = _lessons.delete().where(_lessons.c.id == sql.bindparam("key"))
                connection.execute(remove, [{"key": key} for key in changes])
            if rows:
                connection.execute(_lessons.insert(), rows)

    def forget(self, deleted: Mapping[str, float]) -> None:
        """Remove what these sessions had taught by these times."""
        taught = _lessons.delete().where(
            _lessons.c.session == sql.bindparam("mark"), _lessons.c.created <= sql.bindparam("by")
        )
        with self._database.transaction() as connection:
            connection.execute(_ADD_TO_COUNT, {"name": _EDITION, "more": 1})
            connection.execute(taught, [{"mark": mark, "by": by} for mark, by in deleted.items()])
        self._database.purge()

    def edition(self) -> int:
        return self._totals().get(_EDITION, 0)

    def counts(self) -> dict[str, int]:
        return {name: total for name, total in self._totals().items() if name != _EDITION}

    def listing(self) -> dict[str, float]:
        """Each lesson's id, and when it was made."""
        with self._database.transaction() as connection:
            rows = connection.execute(sql.select(*_lessons.c["id", "created"]))
            return {row.id: row.created for row in rows}

    def read(self, ids: Collection[str]) -> list[Lesson]:
        lessons, remaining = [], iter(ids)
        with self._database.transaction() as connection:
            while some := list(islice(remaining, _IDS_AT_ONCE)):
                query = sql.select(_lessons.c.lesson).where(_lessons.c.id.in_(some))
                for fields in connection.scalars(query):
                    lessons.append(Lesson(**{**fields, "menu": tuple(fields["menu"])}))
        return lessons

    def _totals(self) -> dict[str, int]:
        with self._database.transaction() as connection:
            return {row.name: row.total for row in connection.execute(_counts.select())}
