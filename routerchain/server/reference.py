"""A hand-off for a client that names no session, and sends the whole conversation each time.

All that such a client sends back is the answers' text, so that is where the session's id goes. The
conversation alone would not do: two people who wrote the same words would share a session.
"""

import re
from dataclasses import replace
from functools import partial

from routerchain.answering.request import Answer, Request
from routerchain.core.history import History, Turn
from routerchain.core.steps import Steps, threaded
from routerchain.core.workers import DATABASE
from routerchain.sessions import Sessions

_REFERENCE = re.compile(r"\[(handoff-[0-9a-f]{24})\]")


def followed(request: Request, sessions: Sessions | None) -> Steps[tuple[Request, str]]:
    """The request, in its session while that waits; and a person's replies not yet delivered."""
    turns = request.history.turns if request.history else ()
    if sessions is None or not any(_REFERENCE.search(turn.text) for turn in turns):
        return request, ""
    earlier, replies = [*map(_without_reference, turns)], list[str]()
    last = next(turn.text for turn in reversed(turns) if turn.text)
    if request.session is None and (names := _REFERENCE.findall(last)):
        session = request.owner + names[-1]
        is_waiting, replies = yield threaded(partial(_news, sessions, session), DATABASE)
        earlier += [Turn("", reply, handoff="ended") for reply in replies]
        request = replace(request, session=session if is_waiting else None)
    if request.tool_messages:  # they were delivered with the calls
        replies = []
    return replace(request, history=History(tuple(earlier))), "\n\n".join(replies)


def reference_to(answer: Answer, owner: str) -> str:
    """What ends the answer's text while the conversation waits. JSON has no room for it."""
    if not answer.handoff or answer.output is not None:
        return ""
    return f"[{answer.handoff['session'].removeprefix(owner)}]"


def _without_reference(turn: Turn) -> Turn:
    """A model might copy it. If an expert is asked at all, that hand-off has ended."""
    text, found = _REFERENCE.subn("", turn.text)
    return replace(turn, text=text.strip(), handoff="ended") if found else turn


def _news(sessions: Sessions, session: str) -> tuple[bool, list[str]]:
    """Whether it waits, and what a person has written since the user last did."""
    stored = sessions.export(session) or {"turns": []}
    replies: list[str] = []
    for turn in stored["turns"]:
        if turn.get("handoff") == "reply":
            replies.append(": ".join(filter(None, [turn.get("author"), turn["text"]])))
        elif turn["input"]:
            replies = []
    return "waiting" in stored, replies
