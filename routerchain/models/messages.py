"""Between LangChain's messages and our `History`."""

from typing import Any

from langchain_core.messages import BaseMessage, convert_to_messages

from routerchain.core.errors import InputError
from routerchain.core.history import History, Turn


def text_of(reply: Any) -> str:
    """The text of a chat model's message, or of its refusal, or a completion model's string."""
    if not isinstance(reply, BaseMessage):
        return str(reply)
    return str(reply.text or reply.additional_kwargs.get("refusal") or "")


def as_history(value: Any) -> History:
    """Read a History, a transcript, or a list of turns or of messages in any LangChain form."""
    if isinstance(value, History):
        return value
    if value is None or isinstance(value, str):
        return History(summary=value or "")
    if not isinstance(value, list | tuple):
        raise InputError(f"history must be text or a list of messages, not {type(value).__name__}.")
    if all(isinstance(item, Turn) for item in value):
        return History(tuple(value))
    turns: list[Turn] = []
    notes = []
    for message in convert_to_messages(value):
        text = text_of(message)
        if message.type == "system":
            notes.append(text)
        elif message.type == "human":
            turns.append(Turn(text, ""))
        elif message.type != "tool" and text:
            unanswered = turns.pop().input if turns and not turns[-1].text else ""
            turns.append(Turn(unanswered, text))
    return History(tuple(turns), "\n".join(notes))
