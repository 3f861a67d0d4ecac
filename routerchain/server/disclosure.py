"""How much of an expert's tool calls a client is shown.

A tool's result may hold more than the expert tells the user, and so may the arguments of the next
call. Chat programs pass a response on to the browser as it is.
"""

from collections.abc import Iterable
from typing import Any

from fastapi import Request

from routerchain.server.service import owner_of


def is_operator(request: Request) -> bool:
    """Whoever has a staff key; or, with no keys, whoever is on the server's own machine."""
    owner = owner_of(request)
    return not owner or owner in request.app.state.staff


def in_outline(runs: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    """Which tools were called, and whether each failed."""
    return [
        run | {"args": None, "result": None, "error": run["error"] and "The call failed."}
        for run in runs
    ]


def session_for(request: Request, session: dict[str, Any], session_id: str) -> dict[str, Any]:
    """An exported session, under the id by which the caller knows it."""
    if not is_operator(request):
        for turn in session["turns"]:
            if "tool_runs" in turn:
                turn["tool_runs"] = in_outline(turn["tool_runs"])
    return session | {"id": session_id}
