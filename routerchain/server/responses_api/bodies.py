"""A request for a response, and its items as the messages of a chat."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field, field_validator, model_validator

from routerchain.server.bodies import (
    BOUNDED,
    Asking,
    Call,
    Format,
    Function,
    Lenient,
    Message,
    Part,
    Schema,
    ToolCall,
    few_parts,
)
from routerchain.server.fields import unsupported

_NEEDS = {
    "message": ("role",),
    "function_call": ("call_id", "name"),
    "function_call_output": ("call_id",),
    "item_reference": ("id",),
}


def _as_chat_parts(content: Any) -> Any:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [*map(_as_chat_part, content)] if isinstance(content, list) else content


def _as_chat_part(part: Any) -> Any:
    match part:
        case {"type": "input_text" | "output_text" | "reasoning_text"}:
            return {"type": "text", "text": part.get("text")}
        case {"file_id": str()} | {"file_url": str()}:
            raise ValueError("send a file's data, not its id or its address")
        case {"type": "input_image"}:
            image = {"url": part.get("image_url"), "detail": part.get("detail")}
            return {"type": "image_url", "image_url": image}
        case {"type": "input_file"}:
            file = {key: part[key] for key in ("file_data", "filename") if part.get(key)}
            return {"type": "file", "file": file}
    return part


Parts = Annotated[
    list[Part],
    BOUNDED,
    BeforeValidator(_as_chat_parts, json_schema_input_type=str | list[dict[str, Any]]),
]


class Item(Lenient):
    type: Literal["message", "function_call", "function_call_output", "reasoning", "item_reference"]
    id: str | None = None
    role: Literal["system", "developer", "user", "assistant"] | None = None
    content: Parts = Field(default=[])
    call_id: str | None = None
    name: str | None = None
    arguments: str = ""
    output: Parts = Field(default=[])

    @model_validator(mode="before")
    @classmethod
    def _typed(cls, fields: Any) -> Any:
        if not isinstance(fields, dict) or fields.get("type"):
            return fields
        return fields | {"type": "item_reference" if fields.keys() == {"id"} else "message"}

    @model_validator(mode="after")
    def _is_whole(self) -> "Item":
        if missing := [name for name in _NEEDS.get(self.type, ()) if getattr(self, name) is None]:
            raise ValueError(f"an item of type '{self.type}' needs '{missing[0]}'")
        if self.role != "user" and any(part.words is None for part in self.content):
            raise ValueError("only a user or a tool can send an image, a sound or a file")
        return self


def messages_of(items: Iterable[Item]) -> list[Message]:
    """Calls that were made together, and the words before them, are one message of a chat."""
    messages: list[Message] = []
    for item in items:
        if item.type == "function_call":
            if not messages or messages[-1].role != "assistant":
                messages.append(Message(role="assistant"))
            call = Call(name=item.name or "", arguments=item.arguments)
            messages[-1].tool_calls.append(ToolCall(id=item.call_id or "", function=call))
        elif item.type == "function_call_output":
            messages.append(Message(role="tool", content=item.output, tool_call_id=item.call_id))
        elif item.role == "assistant" and messages and messages[-1].role == "assistant":
            messages[-1].content.extend(item.content)
        elif item.type == "message" and item.role:
            messages.append(Message(role=item.role, content=item.content))
    return messages


class FunctionTool(Function):
    type: Literal["function"] = "function"

    @model_validator(mode="before")
    @classmethod
    def _is_not_hosted(cls, fields: Any) -> Any:
        if isinstance(fields, dict) and fields.get("type", "function") != "function":
            raise ValueError("the only tools are functions, which the client runs")
        return fields


class Text(Lenient):
    format: Format = Format()
    verbosity: Literal["low", "medium", "high"] | None = None


class Reasoning(Lenient):
    effort: str | None = None


class ResponseRequest(Asking):
    model_config = ConfigDict(json_schema_extra={"examples": [{"input": "A haiku?"}]})

    input: Annotated[list[Item], BOUNDED, BeforeValidator(few_parts)]
    instructions: str | None = Field(None, description="For this response alone.")
    previous_response_id: str | None = Field(None, description="The conversation to continue.")
    store: bool = True
    tools: Annotated[list[FunctionTool], BOUNDED] = Field(default=[])
    text: Text = Text()
    reasoning: Reasoning = Reasoning()
    max_output_tokens: int | None = Field(None, ge=1)
    metadata: Schema = Field({}, description="Returned with the response.")
    include: Annotated[list[str], BOUNDED] = Field(default=[])

    @field_validator("input", mode="before", json_schema_input_type=str | list[Item])
    @classmethod
    def _as_items(cls, given: Any) -> Any:
        return [{"role": "user", "content": given}] if isinstance(given, str) else given

    @model_validator(mode="after")
    def _as_a_chat_names_them(self) -> "ResponseRequest":
        if any(name.endswith("logprobs") for name in self.include):
            raise unsupported("include", "There are no log probabilities.")
        self.verbosity = self.text.verbosity or self.verbosity
        if self.max_output_tokens:
            self.max_tokens = self.max_output_tokens
        if self.reasoning.effort:
            self.reasoning_effort = self.reasoning.effort
        return self

    def functions(self) -> list[Function]:
        return list(self.tools)

    def format(self) -> Format:
        return self.text.format

    def repeated(self) -> dict[str, Any]:
        """The settings that a response repeats."""
        given = self.model_dump(include=_IF_GIVEN, by_alias=True, exclude_unset=True)
        tools = [tool.model_dump() for tool in self.tools]
        choice = given.get("tool_choice", "auto")
        text = {"format": {"type": "text"}, **given.get("text", {})}
        always = self.model_dump(include=_ALWAYS)
        return {**always, "tools": tools, "tool_choice": choice, "text": text}


_IF_GIVEN = {"tool_choice", "text"}
_ALWAYS = {
    *("instructions", "previous_response_id", "store", "metadata", "parallel_tool_calls"),
    *("temperature", "top_p", "max_output_tokens", "reasoning"),
}
