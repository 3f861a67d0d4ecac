"""The text of LangChain's messages."""

from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage

ROLES: dict[str, type[BaseMessage]] = {
    "system": SystemMessage,
    "user": HumanMessage,
    "assistant": AIMessage,
}


def text_of(reply: Any) -> str:
    """The text of a chat model's message, or of its refusal, or a completion model's string."""
    if not isinstance(reply, BaseMessage):
        return str(reply)
    return str(reply.text or reply.additional_kwargs.get("refusal") or "")


def reworded(message: BaseMessage, text: str) -> BaseMessage:
    """The message with other text, and with its images and files still attached."""
    if text == text_of(message):
        return message
    parts = [] if isinstance(message.content, str) else message.content
    # Bedrock's cachePoint has no type.
    attached = [part for part in parts if isinstance(part, dict) and part.get("type") != "text"]
    content = [{"type": "text", "text": text}, *attached] if attached else text
    return message.model_copy(update={"content": content})
