"""Tools that the caller runs itself, and the form in which it wants its answer.

A call's id names the expert who made it. Its result so finds that expert again with nothing
stored, on any replica.
"""

from __future__ import annotations

import hashlib
import json
import secrets
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from routerchain.answering.request import Answer, Request
from routerchain.core.decision import Decision

RESUMED = "the results of its own tool calls"
_RANDOM_DIGITS = 16


def resumed(request: Request, experts: Iterable[str]) -> Decision | None:
    """The expert whose calls the request answers. None if they are no expert's of these."""
    if not request.tool_messages:
        return None
    mark = getattr(request.tool_messages[-1], "tool_call_id", "")[:-_RANDOM_DIGITS]
    found = (Decision(name, reason=RESUMED) for name in (None, *experts) if _mark(name) == mark)
    return next(found, None)


def for_the_caller(answer: Answer, request: Request, expert: str | None) -> Answer:
    """The answer with its calls marked. One that lacks the required form is a refusal, as in
    OpenAI's API: a fixed response is never reworded to fit, and never passes for a fit."""
    if answer.tool_calls:
        calls = answer.tool_calls if request.parallel_tool_calls else answer.tool_calls[:1]
        ids = (_mark(expert) + secrets.token_hex(_RANDOM_DIGITS // 2) for _ in calls)
        marked = [{**call, "id": next(ids)} for call in calls]
        return replace(answer, tool_calls=marked, finish_reason="tool_calls")
    unfit = request.requires_a_tool or not _fits(answer.text, request.response_format)
    if unfit and answer.finish_reason in ("stop", None):
        return replace(answer, finish_reason="refusal")
    return answer


def _mark(expert: str | None) -> str:
    """Providers take ids of up to 40 letters, digits and underscores."""
    return "call_" + hashlib.sha256((expert or "").encode(errors="replace")).hexdigest()[:12]


def _fits(text: str, wanted: Mapping[str, Any] | None) -> bool:
    """Whether it is JSON with the required keys. The rest of a schema is the provider's to
    enforce: here, a stranger's patterns and references could take any time to check."""
    if not wanted:
        return True
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return False
    schema: Mapping[str, Any] = wanted.get("json_schema", {}).get("schema", {"type": "object"})
    required = schema.get("required")
    if not isinstance(value, dict):
        return schema.get("type") != "object"
    return not isinstance(required, list) or all(str(key) in value for key in required)
