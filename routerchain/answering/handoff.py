"""A conversation that waits for a person, and telling the operator of it."""

import contextvars
import inspect
import json
import logging
import secrets
import threading
import time
import urllib.request
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

from routerchain import limits
from routerchain.answering.request import Answer, Request
from routerchain.core.errors import InputError
from routerchain.core.history import TURNS_READ_AT_ONCE, History, Turn
from routerchain.core.loop import on_shared_loop
from routerchain.core.steps import Call, Steps, in_time, threaded

logger = logging.getLogger("routerchain.handoff")

OnHandoff: TypeAlias = Callable[[dict[str, Any]], Any] | str
"""A function, or the URL of a webhook."""

WAITING = "the session waits for a person"
RETRY_SECONDS = (1.0, 4.0)


def checked_listener(listener: OnHandoff | None) -> OnHandoff | None:
    is_url = isinstance(listener, str) and listener.startswith(("http://", "https://"))
    if not (listener is None or is_url or callable(listener)):
        raise InputError("A hand-off is told to a function, or to an http:// or https:// URL.")
    return listener


def state(status: str, session: str | None, expert: str | None) -> dict[str, Any]:
    return {"status": status, "session": session, "expert": expert or "default"}


def since_the_last(history: History) -> History:
    """What a router reads. A message after a hand-off mustn't follow its topic back to a person."""
    turns = history._as_given(TURNS_READ_AT_ONCE)
    ends = [place for place, turn in enumerate(turns) if turn.handoff == "ended"]
    return History(turns[ends[-1] + 1 :]) if ends else history


def tell(listener: OnHandoff | None, request: Request, answer: Answer, config: Any) -> Steps[None]:
    """Never raises: the session is on the waiting list by now, whatever becomes of this."""
    notice = _notice(request, answer, config) if listener else {}
    if isinstance(listener, str):  # no daemon, so that a short-lived process still delivers it
        run = contextvars.Context().run
        threading.Thread(target=run, args=(_post, listener, notice), daemon=False).start()
    elif listener is not None:
        try:
            if (yield from in_time(_calling(listener, notice), limits.HANDOFF_SECONDS)) is None:
                _report("it is still running")
        except Exception as error:
            _report(type(error).__name__)


def _notice(request: Request, answer: Answer, config: Any) -> dict[str, Any]:
    """What a person needs to take the conversation over."""
    from routerchain.answering.tools import known_to_tools

    assert answer.handoff
    history, known = request.history or History(), known_to_tools(request, config)
    whole = History((*history.turns, Turn(request.text, answer.text)), history.summary)
    return {
        "id": f"handoff_{secrets.token_hex(12)}",
        "session": answer.handoff["session"],
        "expert": answer.handoff["expert"],
        "caller": known["caller"],
        "user": known["user"],
        "messages": [{"role": role, "content": text} for role, text in whole.messages()],
        "output": answer.output,
    }


def _calling(listener: Callable[[dict[str, Any]], Any], notice: dict[str, Any]) -> Steps[bool]:
    result = yield threaded(partial(listener, notice))
    if inspect.iscoroutine(result):
        yield Call(lambda: on_shared_loop(result).result(), lambda: result)
    return True


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """urllib would follow one with a GET that has no body, and take that for a delivery."""

    def redirect_request(self, *args: Any, **kwargs: Any) -> None:
        return None


def _post(url: str, notice: dict[str, Any]) -> None:
    body, headers = json.dumps(notice, default=str).encode(), {"Content-Type": "application/json"}
    for pause in (0, *RETRY_SECONDS):
        time.sleep(pause)
        try:
            request = urllib.request.Request(url, body, headers | {"Idempotency-Key": notice["id"]})
            urllib.request.build_opener(_NoRedirects).open(
                request, None, limits.HANDOFF_SECONDS
            ).close()
            return
        except Exception as error:  # only its kind is logged: a webhook's URL is often its secret
            cause = f"status {error.code}" if hasattr(error, "code") else type(error).__name__
            getattr(error, "close", str)()
    _report(cause)


def _report(cause: str) -> None:
    logger.error("A hand-off may not have been announced (%s). Its session is waiting.", cause)
