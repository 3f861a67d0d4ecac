"""The tables that sessions are kept in."""

import sqlalchemy as sql
from sqlalchemy import Column

VERSION = 1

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
# A row for each session that waits for a person.
handoffs = sql.Table(
    "routerchain_handoffs",
    _metadata,
    Column("session", sql.ForeignKey(sessions.c.key, ondelete="CASCADE"), primary_key=True),
    Column("expert", sql.Text, nullable=False),
    Column("since", sql.Double, nullable=False),
)
# How other processes hear of a deletion. It names the session by a digest.
deletions = sql.Table(
    "routerchain_deletions",
    _metadata,
    Column("session", sql.Text, nullable=False),
    Column("deleted", sql.Double, nullable=False, index=True),
)
