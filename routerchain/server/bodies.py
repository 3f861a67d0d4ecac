"""The requests' bodies. `fields` says what becomes of a field that isn't declared here."""

import json
from collections.abc import Callable
from functools import cache
from itertools import islice
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from routerchain.catalog.template import RESERVED
from routerchain.core.history import History
from routerchain.limits import NESTING_DEPTH, REQUEST_BYTES, REQUEST_ITEMS
from routerchain.server.fields import check_unknown

BOUNDED = Field(max_length=REQUEST_ITEMS, fail_fast=True)
_EXPLAIN = "Fill the decision's `nearest` with the closest examples."
_IN_THE_RESULT = ("text", "decision", "reasoning", "finish_reason")
_NO_TEXT = "(attachment)"
_VERBOSITY = {"low": "Keep your answer short.", "high": "Answer in full detail."}


def at_most(keys: int) -> BeforeValidator:
    """Checked first, since each wrong item of a mapping would cost an error object."""

    def check(mapping: Any) -> Any:
        if isinstance(mapping, dict) and len(mapping) > keys:
            raise ValueError(f"send at most {keys:,} keys")
        return mapping

    return BeforeValidator(check)


def _sendable(schema: dict[str, Any]) -> dict[str, Any]:
    """Each provider's client walks a schema by recursion, and sends it as strict JSON."""
    level: list[Any] = [schema]
    for _ in range(NESTING_DEPTH):
        inside = (each.values() if isinstance(each, dict) else each for each in level)
        level = [item for items in inside for item in items if isinstance(item, dict | list)]
    if level:
        raise ValueError(f"it is nested more than {NESTING_DEPTH} levels deep")
    try:
        json.dumps(schema, allow_nan=False, ensure_ascii=False).encode()
    except ValueError:
        raise ValueError("it holds NaN, or half of a surrogate pair") from None
    return schema


Schema = Annotated[dict[str, Any], AfterValidator(_sendable)]


class Body(BaseModel):
    """For the server's own endpoints, where an unknown field is a mistake."""

    # Any constraint on strings has pydantic refuse half of a surrogate pair, which no model takes.
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, str_max_length=REQUEST_BYTES)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return fields
        kept = ((name, value) for name, value in fields.items() if value is not None)
        if cls.model_config["extra"] == "ignore":
            return dict(kept)
        # Any more are sure to include an unknown one, and each would cost an error object.
        return dict(islice(kept, len(cls.model_fields) + 1))


class Lenient(Body):
    """For OpenAI's shapes, to which clients add ids, cache marks and the like."""

    model_config = ConfigDict(extra="ignore")


class Image(Lenient):
    url: Annotated[str, Field(pattern="^(https?://|data:image/)")]
    detail: str | None = None


class Part(Lenient):
    """Holds the field that its `type` names."""

    type: Literal["text", "refusal", "image_url", "input_audio", "file"]
    text: str | None = None
    refusal: str | None = None
    image_url: Image | None = None
    input_audio: Annotated[dict[Literal["data", "format"], str], at_most(2)] | None = None
    # No file_id: it would name a file in the operator's account, not in the client's.
    file: Annotated[dict[Literal["file_data", "filename"], str], at_most(2)] | None = None

    @model_validator(mode="after")
    def _holds_its_type(self) -> "Part":
        if self.model_fields_set != {"type", self.type}:
            raise ValueError(f"a part of type '{self.type}' holds '{self.type}' and nothing else")
        return self

    @property
    def words(self) -> str | None:
        return self.refusal if self.text is None else self.text


class Call(Lenient):
    name: str
    arguments: str = ""


class ToolCall(Lenient):
    id: str
    type: Literal["function"] = "function"
    function: Call


class Message(Lenient):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: Annotated[list[Part], BOUNDED] = []
    name: str | None = Field(default=None, description="Put before a user's text.")
    refusal: str | None = None
    tool_calls: Annotated[list[ToolCall], BOUNDED] = []
    tool_call_id: str | None = None

    @field_validator("content", mode="before", json_schema_input_type=str | list[Part])
    @classmethod
    def _as_parts(cls, content: Any) -> Any:
        return [{"type": "text", "text": content}] if isinstance(content, str) else content

    @model_validator(mode="after")
    def _attached_by_a_user(self) -> "Message":
        if self.role not in ("user", "tool") and self.attachments:
            raise ValueError("only a user or a tool can send an image, a sound or a file")
        if (self.role == "tool") != (self.tool_call_id is not None):
            raise ValueError("a tool's message has a tool_call_id, and no other message has")
        if self.tool_calls and self.role != "assistant":
            raise ValueError("only an assistant's message has tool_calls")
        return self

    @property
    def text(self) -> str:
        words = [part.words for part in self.content if part.words is not None]
        text = "\n".join(words) or self.refusal or (_NO_TEXT if self.attachments else "")
        return f"{self.name}: {text}" if self.name and self.role == "user" else text

    @property
    def attachments(self) -> list[dict[str, Any]]:
        return [part.model_dump(exclude_none=True) for part in self.content if part.words is None]


def few_parts(messages: Any) -> Any:
    """Checked first, since validating the parts is what takes the time."""
    if isinstance(messages, list):
        given = (each for each in messages if isinstance(each, dict))
        lists = ([each.get(key) for key in ("content", "tool_calls", "output")] for each in given)
        sizes = (sum(len(part) for part in each if isinstance(part, list)) or 1 for each in lists)
        if sum(sizes) > REQUEST_ITEMS:
            raise ValueError(f"send at most {REQUEST_ITEMS:,} messages and content parts")
    return messages


Messages = Annotated[list[Message], BOUNDED, BeforeValidator(few_parts)]


def history_of(messages: list[Message]) -> History:
    spoken = (message for message in messages if message.role in ("user", "assistant"))
    return History.of([(message.role, message.text) for message in spoken])


class Function(Lenient):
    name: str = Field(min_length=1)
    description: str = ""
    parameters: Schema = {"type": "object", "properties": {}}
    strict: bool | None = None


class Tool(Lenient):
    type: Literal["function"] = "function"
    function: Function


class ToolChoice(Lenient):
    """One function, or the set of those allowed, as either of OpenAI's APIs writes it."""

    type: Literal["function", "allowed_tools"]
    name: str | None = None
    mode: Literal["auto", "required"] = "auto"
    tools: Annotated[list[Function], BOUNDED] = []

    @model_validator(mode="before")
    @classmethod
    def _flat(cls, fields: Any) -> Any:
        fields = _unwrapped(fields)
        if isinstance(fields, dict) and isinstance(tools := fields.get("tools"), list):
            return fields | {"tools": [_unwrapped(tool) for tool in tools[: REQUEST_ITEMS + 1]]}
        return fields


def _unwrapped(fields: Any) -> Any:
    """Chat completions keep under the key that `type` names what responses keep beside it."""
    inner = fields.get(str(fields.get("type"))) if isinstance(fields, dict) else None
    return inner | {"type": fields["type"]} if isinstance(inner, dict) else fields


class Format(Lenient):
    """As either of OpenAI's APIs writes it."""

    type: Literal["text", "json_object", "json_schema"] = "text"
    name: str = "answer"
    description: str | None = None
    schema_: Schema | None = Field(default=None, alias="schema")
    strict: bool | None = None

    @model_validator(mode="before")
    @classmethod
    def _flat(cls, fields: Any) -> Any:
        return _unwrapped(fields)

    @model_validator(mode="after")
    def _has_its_schema(self) -> "Format":
        if self.type == "json_schema" and self.schema_ is None:
            raise ValueError("the type 'json_schema' needs a schema")
        return self

    def for_a_model(self) -> dict[str, Any] | None:
        if self.type != "json_schema":
            return None if self.type == "text" else {"type": self.type}
        schema = self.model_dump(by_alias=True, exclude_none=True, exclude={"type"})
        return {"type": self.type, self.type: schema}


class StreamOptions(Lenient):
    include_usage: bool = False


class Sampling(Lenient):
    """What is handed on to the expert's model."""

    temperature: float | None = Field(None, ge=0, le=2)
    top_p: float | None = Field(None, ge=0, le=1)
    presence_penalty: float | None = Field(None, ge=-2, le=2)
    frequency_penalty: float | None = Field(None, ge=-2, le=2)
    max_tokens: int | None = Field(None, ge=1)
    max_completion_tokens: int | None = Field(None, ge=1)
    stop: Annotated[list[str], BOUNDED] | None = None
    seed: int | None = None
    reasoning_effort: str | None = None

    @field_validator("stop", mode="before", json_schema_input_type=str | list[str] | None)
    @classmethod
    def _as_list(cls, stop: Any) -> Any:
        return [stop] if stop and isinstance(stop, str) else stop or None

    def model_kwargs(self) -> dict[str, Any]:
        """Under the names in `models.providers.SETTINGS`."""
        given = {name: getattr(self, name) for name in self.model_fields_set & SAMPLING}
        if "max_completion_tokens" in given:
            given["max_tokens"] = given.pop("max_completion_tokens")
        unset = [name for name in _OFF_WHEN_EMPTY if not given.get(name)]
        return {name: value for name, value in given.items() if name not in unset}


SAMPLING = frozenset(Sampling.model_fields)
_OFF_WHEN_EMPTY = ("stop", "presence_penalty", "frequency_penalty")


class Asking(Sampling):
    """What both of OpenAI's APIs take."""

    model: str | None = Field(None, description="Any name: the catalog chooses the model.")
    stream: bool = False
    tool_choice: Literal["auto", "none", "required"] | ToolChoice = "auto"
    parallel_tool_calls: bool = True
    verbosity: Literal["low", "medium", "high"] = "medium"
    user: str | None = Field(None, description="A label of the client's. It names no session.")
    session_id: str | None = Field(
        None,
        min_length=1,
        max_length=256,
        pattern=r"^[^\x00]*$",
        description="Store the turn here.",
    )
    explain: bool = Field(False, description=_EXPLAIN)
    variables: Annotated[dict[str, str], at_most(REQUEST_ITEMS)] = Field(
        {}, description="For those that the catalog leaves open."
    )

    @model_validator(mode="before")
    @classmethod
    def _nothing_passed_over(cls, fields: Any) -> Any:
        if isinstance(fields, dict):
            check_unknown(fields, _names_of(cls))
        return fields

    @field_validator("tool_choice", mode="wrap")
    @classmethod
    def _one_message_for_any_form(cls, value: Any, validate: Callable[[Any], Any]) -> Any:
        try:
            return validate(value)
        except ValidationError:
            raise ValueError("give 'auto', 'none', 'required', or a function by name") from None

    @field_validator("variables")
    @classmethod
    def _not_built_in(cls, variables: dict[str, str]) -> dict[str, str]:
        if taken := sorted({*RESERVED, *_IN_THE_RESULT}.intersection(variables)):
            raise ValueError(f"'{taken[0]}' is filled by the server")
        return variables

    def functions(self) -> list[Function]:
        raise NotImplementedError

    def format(self) -> Format | None:
        raise NotImplementedError

    def style(self) -> str:
        """`verbosity` in words, since few models have the setting."""
        return _VERBOSITY.get(self.verbosity, "")

    def tool_fields(self) -> dict[str, Any]:
        """Under the names that an assistant's `Request` has."""
        functions, choice, wanted = self.functions(), self.tool_choice, self.format()
        if isinstance(choice, str):
            chosen: str = choice
        elif choice.type == "function":
            chosen = choice.name or ""
        else:
            allowed, chosen = {tool.name for tool in choice.tools}, choice.mode
            functions = [function for function in functions if function.name in allowed]
        given = (each.model_dump(exclude_none=True, exclude={"type"}) for each in functions)
        return {
            "tools": [{"type": "function", "function": function} for function in given],
            "tool_choice": chosen,
            "parallel_tool_calls": self.parallel_tool_calls,
            "response_format": wanted and wanted.for_a_model(),
        }


@cache
def _names_of(body: type[BaseModel]) -> frozenset[str]:
    return frozenset(body.model_fields)


class ChatRequest(Asking):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"messages": [{"role": "user", "content": "A haiku?"}]}]}
    )

    messages: Messages
    stream_options: StreamOptions | None = None
    tools: Annotated[list[Tool], BOUNDED] = []
    response_format: Format | None = None

    def functions(self) -> list[Function]:
        return [tool.function for tool in self.tools]

    def format(self) -> Format | None:
        return self.response_format


class RouteRequest(Body):
    model_config = ConfigDict(json_schema_extra={"examples": [{"input": "A haiku?"}]})

    input: str | Annotated[list[str], BOUNDED] = Field(description="A question, or a list of them.")
    history: Messages = Field([], description="The messages before a single question.")
    explain: bool = Field(False, description=_EXPLAIN)

    @field_validator("input", mode="wrap")
    @classmethod
    def _one_message_for_either_form(cls, value: Any, validate: Callable[[Any], Any]) -> Any:
        try:
            return validate(value)
        except ValidationError:
            message = f"give a Unicode string, or a list of at most {REQUEST_ITEMS:,}"
            raise ValueError(message) from None

    @field_validator("history")
    @classmethod
    def _for_one_question(cls, history: list[Message], given: ValidationInfo) -> list[Message]:
        if history and isinstance(given.data.get("input"), list):
            raise ValueError("a list of questions can't have one; send them one at a time")
        return history
