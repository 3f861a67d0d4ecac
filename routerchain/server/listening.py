"""The socket, and uvicorn on it."""

import logging
import socket

import uvicorn
from fastapi import FastAPI

from routerchain.core.errors import InputError, SetupError
from routerchain.server.access import is_loopback
from routerchain.server.failures import logger, with_request_id

DRAIN_SECONDS = 30


def listen(host: str, port: int, *, has_keys: bool) -> socket.socket:
    """Open the socket. Doing so before the catalog loads gets a mistake reported at once."""
    if not has_keys and not is_loopback(host):
        raise InputError(
            f"Anyone who can reach {host!r} could use your model. Set ROUTERCHAIN_API_KEYS or "
            "--api-key to serve there, or leave --host out to serve this machine alone."
        )
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise SetupError(f"Can't listen: {error.strerror}. Try another --port.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # each token leaves at once
    return listener


def serve(app: FastAPI, listener: socket.socket) -> None:
    """Run until interrupted, then let the answers under way finish."""
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    handler.addFilter(with_request_id)
    logging.getLogger("routerchain").addHandler(handler)
    logger.setLevel(logging.INFO)
    config = uvicorn.Config(
        app,
        access_log=False,  # it prints paths and queries; the guard logs each request without them
        log_level="warning",
        ws="none",
        server_header=False,
        proxy_headers=False,
        timeout_keep_alive=75,  # longer than clients and load balancers keep an idle connection
        timeout_graceful_shutdown=DRAIN_SECONDS,
    )
    uvicorn.Server(config).run([listener])
