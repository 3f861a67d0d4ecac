"""An OpenAI-compatible HTTP server in front of a catalog. Needs the `server` extra."""

from routerchain.core.errors import needs_extra

with needs_extra("server"):
    from routerchain.server.app import create_app
    from routerchain.server.listening import listen, serve

__all__ = ["create_app", "listen", "serve"]
