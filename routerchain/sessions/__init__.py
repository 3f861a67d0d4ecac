"""Conversations: a log of turns for each session, and the part of it that a prompt gets."""

from routerchain.core.errors import StorageError
from routerchain.sessions.sessions import Sessions, default_url
from routerchain.sessions.store import SessionInfo

__all__ = ["SessionInfo", "Sessions", "StorageError", "default_url"]
