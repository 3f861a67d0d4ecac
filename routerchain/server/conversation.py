"""From a client's messages to what the assistant is asked."""

import json
from contextlib import suppress
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage

from routerchain.answering.request import Request
from routerchain.server.bodies import Asking, Message, ToolCall, history_of
from routerchain.server.failures import ApiError


def request_for(
    body: Asking, messages: list[Message], owner: str, timeout: float, param: str
) -> Request:
    """`param` is the field that the messages came in."""
    system = [each.text for each in messages if each.role in ("system", "developer")]
    *earlier, (question, *since) = _turns(messages)
    ends_well = not since or since[-1].role == "tool"
    if not (question.role == "user" and question.text.strip() and ends_well):
        message = (
            f"{param}: the conversation must end with a user's message that is not empty, "
            "or with that and then tool calls and their results."
        )
        raise ApiError(400, "invalid_value", message, param)
    asked = [turn for turn in earlier if turn[0].role == "user" and turn[0].text]
    attachments = [*(turn[0].attachments for turn in asked), question.attachments]
    if body.session_id and any(attachments):
        message = "A stored session holds only text. Send attachments without session_id."
        raise ApiError(400, "unsupported_parameter", message, "session_id")
    answered = [_answered(turn) for turn in asked]
    apart = {id(each) for calls in answered for each in calls}
    spoken = [each for turn in earlier for each in turn if id(each) not in apart]
    return Request(
        question.text,
        session=body.session_id and owner + body.session_id,
        history=history_of(spoken) if spoken else None,  # and then it is the stored one
        variables=body.variables,
        instructions="\n\n".join(filter(None, [*system, body.style()])),
        attachments=attachments,
        settings=body.model_kwargs(),
        tool_messages=[*map(_for_a_model, since)],
        earlier_tool_messages=[[*map(_for_a_model, calls)] for calls in answered],
        explain=body.explain,
        timeout=timeout,
        owner=owner,
        user=body.user,
        **body.tool_fields(),
    )


def _turns(messages: list[Message]) -> list[list[Message]]:
    """Each user's message, with what followed it. An assistant's placeholder says nothing."""
    turns: list[list[Message]] = []
    for message in messages:
        is_empty = message.role == "assistant" and not (message.tool_calls or message.text.strip())
        if message.role in ("system", "developer") or is_empty:
            continue
        if message.role == "user" or not turns:
            turns.append([])
        turns[-1].append(message)
    return turns or [[Message(role="user")]]


def _answered(turn: list[Message]) -> list[Message]:
    """An earlier turn's calls and results. Providers refuse either without the other, as when
    the user has moved on before a tool ran."""
    results = {message.tool_call_id for message in turn}
    kept, calls = [], set[str | None]()
    for message in turn:
        ids = {call.id for call in message.tool_calls}
        if (ids and ids <= results) or message.tool_call_id in calls:
            kept.append(message)
            calls |= ids
    return kept


def _for_a_model(message: Message) -> BaseMessage:
    if message.role == "assistant":
        return AIMessage(message.text, tool_calls=[*map(_call, message.tool_calls)])
    content: Any = message.text
    if message.attachments:
        content = [{"type": "text", "text": content}, *message.attachments]
    return ToolMessage(content, tool_call_id=message.tool_call_id)


def _call(call: ToolCall) -> dict[str, Any]:
    """Most providers can't be shown arguments that aren't JSON, though their model wrote them."""
    given = None
    with suppress(ValueError, RecursionError):
        given = json.loads(call.function.arguments)
    args = given if isinstance(given, dict) else {}
    return {"id": call.id, "name": call.function.name, "args": args}
