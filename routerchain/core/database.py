"""Opening a SQLite or PostgreSQL database. Sessions and lessons may share one."""

import os
import sqlite3
import time
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sql

from routerchain import limits
from routerchain.core.errors import InputError, StorageError, needs_extra

_OLDEST_SQLITE = (3, 24)


class Database:
    """A database with the tables of one part of the product, which `kind` names in messages.

    `versions` is the one of those tables that says which format they are in.
    """

    def __init__(self, location: str | Path, kind: str, versions: sql.Table, version: int) -> None:
        url = _parse_url(location)
        self._name = f"{kind} database {url.database}"  # the rest of a URL may hold a password
        with self._explained():
            self._engine = _make_engine(url)
            weakref.finalize(self, self._engine.dispose)
            if url.drivername == "sqlite":
                _use_write_ahead_log(Path(str(self._engine.url.database)))
        with self.transaction() as connection:
            found = _ensure_tables(connection, versions, version)
        if found != version:
            raise StorageError(
                f"This {kind} database has version {found}, and this release reads version "
                f"{version}. Upgrade routerchain."
            )

    @property
    def url(self) -> str:
        return self._engine.url.render_as_string(hide_password=False)

    @contextmanager
    def transaction(self) -> Iterator[sql.Connection]:
        with self._explained(), self._engine.begin() as connection:
            yield connection

    def purge(self) -> None:
        """SQLite's write-ahead log would otherwise hold deleted text until it is next reused."""
        if self._engine.dialect.name == "sqlite":
            with self.transaction() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").close()

    def close(self) -> None:
        # The engine would start a new pool, and lose a connection that is still in use elsewhere.
        self._engine.pool.dispose()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sql.exc.DBAPIError, sql.exc.TimeoutError, sqlite3.Error, OSError) as error:
            cause = str(getattr(error, "orig", error)).partition("\n")[0]
            raise StorageError(f"Can't use the {self._name}: {cause}") from error


_engines: weakref.WeakSet[sql.Engine] = weakref.WeakSet()


def _leave_connections_to_parent() -> None:
    for engine in _engines:
        engine.dispose(close=False)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_connections_to_parent)


def _parse_url(location: str | Path) -> sql.URL:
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
            "The database must be SQLite or PostgreSQL. Give a file's path, sqlite:///PATH or "
            "postgresql://USER:PASSWORD@HOST/DATABASE."
        )
    return url


def _make_engine(url: sql.URL) -> sql.Engine:
    engine = _sqlite_engine(url) if url.drivername == "sqlite" else _postgres_engine(url)
    engine.hide_parameters = True  # keeps the conversation out of errors, and so out of logs
    _engines.add(engine)
    return engine


def _sqlite_engine(url: sql.URL) -> sql.Engine:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise StorageError(
            f"SQLite must be 3.24 or later, and this Python has {sqlite3.sqlite_version}. "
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


def _use_write_ahead_log(path: Path) -> None:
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


def _ensure_tables(connection: sql.Connection, versions: sql.Table, version: int) -> object:
    """Create the missing tables, even as other processes start too. Returns their version."""
    inspector = sql.inspect(connection)
    if inspector.has_table(versions.name):
        found = connection.scalar(sql.select(versions))
        if found != version or all(map(inspector.has_table, versions.metadata.tables)):
            return found
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        connection.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext('routerchain'))")
    versions.metadata.create_all(connection)
    if connection.scalar(sql.select(versions)) is None:
        connection.execute(versions.insert(), {"version": version})
    return connection.scalar(sql.select(versions))
