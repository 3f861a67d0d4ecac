"""The tables, and opening a SQLite or PostgreSQL database that has them."""

import os
import sqlite3
import time
import weakref
from contextlib import closing
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from sqlalchemy import Column

from routerchain import limits
from routerchain.core.errors import InputError, needs_extra
from routerchain.sessions.store import StorageError

VERSION = 1
_OLDEST_SQLITE = (3, 24)

_metadata = sql.MetaData()
_Key = sql.BigInteger().with_variant(sql.Integer, "sqlite")

versions = sql.Table("routerchain_schema", _metadata, Column("version", sql.Integer))

# People's text goes in JSON columns, because TEXT can't hold a NUL or half of a surrogate pair.
sessions = sql.Table(
    "routerchain_sessions",
    _metadata,
    Column("key", _Key, primary_key=True),
    Column("id", sql.Text, nullable=False, unique=True),
    Column("turns", sql.Integer, nullable=False),
    Column("updated", sql.Double, nullable=False),
    Column("summary", sql.JSON, nullable=False, server_default='""'),
    Column("summarised", sql.Integer, nullable=False, server_default="0"),
    sqlite_autoincrement=True,
)
turns = sql.Table(
    "routerchain_turns",
    _metadata,
    Column("session", sql.ForeignKey(sessions.c.key, ondelete="CASCADE"), primary_key=True),
    Column("number", sql.Integer, primary_key=True),
    Column("fell_back", sql.Boolean, nullable=False),
    Column("turn", sql.JSON, nullable=False),
)

_engines: weakref.WeakSet[sql.Engine] = weakref.WeakSet()


def _leave_connections_to_parent() -> None:
    for engine in _engines:
        engine.dispose(close=False)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_connections_to_parent)


def parse_url(location: str | Path) -> sql.URL:
    """A database URL, or a path to a SQLite file, with the driver that we support."""
    if location and "://" not in str(location):
        return sql.URL.create("sqlite", database=str(location))
    try:
        url = sql.make_url(str(location))
    except (sql.exc.ArgumentError, ValueError):
        url = sql.URL.create("unreadable")  # never quoted, since it may hold a password
    if url.drivername in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.drivername not in ("sqlite", "postgresql+psycopg", "postgresql+psycopg2"):
        raise InputError(
            "Sessions are kept in SQLite or PostgreSQL. Give a file's path, sqlite:///PATH or "
            "postgresql://USER:PASSWORD@HOST/DATABASE."
        )
    return url


def make_engine(url: sql.URL) -> sql.Engine:
    engine = _sqlite_engine(url) if url.drivername == "sqlite" else _postgres_engine(url)
    engine.hide_parameters = True  # keeps the conversation out of errors, and so out of logs
    _engines.add(engine)
    return engine


def _sqlite_engine(url: sql.URL) -> sql.Engine:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise StorageError(
            f"Sessions need SQLite 3.24 or later, and this Python has {sqlite3.sqlite_version}. "
            "Use a newer one, or PostgreSQL."
        )
    path = _prepare_file(Path(url.database or "").expanduser().absolute())
    url = sql.URL.create("sqlite", database=str(path))
    # With a bounded pool, writers that wait for a lock would leave readers no connection.
    return sql.create_engine(url, creator=lambda: _connect(path), max_overflow=-1)


def _postgres_engine(url: sql.URL) -> sql.Engine:
    seconds = limits.DATABASE_WAIT_SECONDS
    milliseconds = str(round(seconds * 1000))
    # Without an encoding, the driver gives bytes for the text of a SQL_ASCII database.
    usual = {"client_encoding": "utf8", "connect_timeout": "10", "tcp_user_timeout": milliseconds}
    url = url.update_query_dict({**usual, **url.query})
    with needs_extra("postgres"):
        engine = sql.create_engine(url, pool_pre_ping=True, pool_timeout=seconds)

    @sql.event.listens_for(engine, "connect")
    def bound_waits(connection: Any, record: object) -> None:  # PgBouncer refuses it in the URL
        connection.cursor().execute(f"SET lock_timeout = {milliseconds}")
        connection.commit()

    return engine


def _prepare_file(path: Path) -> Path:
    """Create the file for its owner alone. An existing one is opened only by SQLite: closing any
    other handle on it would drop the locks that this process holds."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(mode=0o600)
    return path


def _connect(path: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(
        path, timeout=limits.DATABASE_WAIT_SECONDS, check_same_thread=False
    )
    connection.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;")
    return connection


def use_write_ahead_log(path: Path) -> None:
    """Let readers and a writer work at once. SQLite doesn't wait for the lock that this needs."""
    deadline = time.monotonic() + limits.DATABASE_WAIT_SECONDS
    with closing(_connect(path)) as connection:
        while True:
            try:
                connection.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)


def ensure_tables(connection: sql.Connection) -> None:
    """Create the tables, even as other processes start too; refuse those of a later release."""
    if not sql.inspect(connection).has_table(versions.name):
        if connection.dialect.name == "sqlite":
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            connection.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext('routerchain'))")
        _metadata.create_all(connection)
        if connection.scalar(sql.select(versions)) is None:
            connection.execute(versions.insert(), {"version": VERSION})
    found = connection.scalar(sql.select(versions))
    if found != VERSION:
        raise StorageError(
            f"This session database has version {found}, and this release reads version "
            f"{VERSION}. Upgrade routerchain."
        )
