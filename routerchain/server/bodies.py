"""The requests' bodies. A field that isn't declared here is refused."""

from collections.abc import Callable
from itertools import islice
from typing import Annotated, Any, Literal

from pydantic import (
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
from routerchain.limits import REQUEST_BYTES, REQUEST_ITEMS

# Chat UIs send these whether or not they use the feature. With such a value, they ask for nothing.
_HARMLESS: dict[str, tuple[Any, ...]] = {
    "n": (1,),
    "logprobs": (False,),
    "top_logprobs": (0,),
    "logit_bias": ({},),
    "tools": ([],),
    "functions": ([],),
    "tool_calls": ([],),
    "annotations": ([],),
    "tool_choice": ("none", "auto"),
    "function_call": ("none", "auto"),
    "parallel_tool_calls": (True, False),
    "response_format": ({"type": "text"},),
    "modalities": (["text"],),
    "service_tier": ("auto",),
    "store": (False,),
    "metadata": ({},),
    "include_obfuscation": (False,),
    "presence_penalty": (0,),
    "frequency_penalty": (0,),
    "stop": ([], ""),
}
_BOUNDED = Field(max_length=REQUEST_ITEMS, fail_fast=True)
_EXPLAIN = "Fill the decision's `nearest` with the closest examples."
_IN_THE_RESULT = ("text", "decision", "reasoning", "finish_reason")
_NO_TEXT = "(attachment)"


def _at_most(keys: int) -> BeforeValidator:
    """Checked first, since each wrong item of a mapping would cost an error object."""

    def check(mapping: Any) -> Any:
        if isinstance(mapping, dict) and len(mapping) > keys:
            raise ValueError(f"send at most {keys:,} keys")
        return mapping

    return BeforeValidator(check)


class Body(BaseModel):
    # Any constraint on strings has pydantic refuse half of a surrogate pair, which no model takes.
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, str_max_length=REQUEST_BYTES)

    @model_validator(mode="before")
    @classmethod
    def _without_harmless_fields(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return fields
        kept = (
            (k, v) for k, v in fields.items() if v is not None and v not in _HARMLESS.get(k, ())
        )
        # Any more are sure to include an unknown one, and each would cost an error object.
        return dict(islice(kept, len(cls.model_fields) + 1))


class Image(Body):
    url: Annotated[str, Field(pattern="^(https?://|data:image/)")]
    detail: str | None = None


class Part(Body):
    """Holds the field that its `type` names."""

    type: Literal["text", "refusal", "image_url", "input_audio", "file"]
    text: str | None = None
    refusal: str | None = None
    image_url: Image | None = None
    input_audio: Annotated[dict[Literal["data", "format"], str], _at_most(2)] | None = None
    # No file_id: it would name a file in the operator's account, not in the client's.
    file: Annotated[dict[Literal["file_data", "filename"], str], _at_most(2)] | None = None

    @model_validator(mode="after")
    def _holds_its_type(self) -> "Part":
        if self.model_fields_set != {"type", self.type}:
            raise ValueError(f"a part of type '{self.type}' holds '{self.type}' and nothing else")
        return self

    @property
    def words(self) -> str | None:
        return self.refusal if self.text is None else self.text


class Message(Body):
    role: Literal["system", "developer", "user", "assistant"]
    content: Annotated[list[Part], _BOUNDED] = []
    name: str | None = Field(None, description="Put before the text, as the speaker's name.")
    refusal: str | None = None
    reasoning_content: str | None = Field(None, description="An earlier answer's. It is not used.")

    @field_validator("content", mode="before", json_schema_input_type=str | list[Part])
    @classmethod
    def _as_parts(cls, content: Any) -> Any:
        return [{"type": "text", "text": content}] if isinstance(content, str) else content

    @model_validator(mode="after")
    def _attached_by_a_user(self) -> "Message":
        if self.role != "user" and self.attachments:
            raise ValueError("only a user's message can hold an image, a sound or a file")
        return self

    @property
    def text(self) -> str:
        words = [part.words for part in self.content if part.words is not None]
        text = "\n".join(words) or self.refusal or (_NO_TEXT if self.attachments else "")
        return f"{self.name}: {text}" if self.name and self.role == "user" else text

    @property
    def attachments(self) -> list[dict[str, Any]]:
        return [part.model_dump(exclude_none=True) for part in self.content if part.words is None]


def _few_parts(messages: Any) -> Any:
    """Checked first, since validating the parts is what takes the time."""
    if isinstance(messages, list):
        contents = (each.get("content") for each in messages if isinstance(each, dict))
        if sum(len(each) if isinstance(each, list) else 1 for each in contents) > REQUEST_ITEMS:
            raise ValueError(f"send at most {REQUEST_ITEMS:,} messages and content parts")
    return messages


Messages = Annotated[list[Message], _BOUNDED, BeforeValidator(_few_parts)]


def _spoken(messages: list[Message]) -> list[Message]:
    return [message for message in messages if message.role in ("user", "assistant")]


def history_of(messages: list[Message]) -> History:
    return History.of([(message.role, message.text) for message in _spoken(messages)])


class StreamOptions(Body):
    include_usage: bool = False


class Sampling(Body):
    """What is handed on to the expert's model."""

    temperature: float | None = Field(None, ge=0, le=2)
    top_p: float | None = Field(None, ge=0, le=1)
    presence_penalty: float | None = Field(None, ge=-2, le=2)
    frequency_penalty: float | None = Field(None, ge=-2, le=2)
    max_tokens: int | None = Field(None, ge=1)
    max_completion_tokens: int | None = Field(None, ge=1)
    stop: Annotated[list[str], _BOUNDED] | None = None
    seed: int | None = None
    reasoning_effort: str | None = None

    @field_validator("stop", mode="before", json_schema_input_type=str | list[str] | None)
    @classmethod
    def _as_list(cls, stop: Any) -> Any:
        return [stop] if isinstance(stop, str) else stop

    def model_kwargs(self) -> dict[str, Any]:
        """Under the names in `models.providers.SETTINGS`."""
        given = {name: getattr(self, name) for name in self.model_fields_set & SAMPLING}
        if "max_completion_tokens" in given:
            given["max_tokens"] = given.pop("max_completion_tokens")
        return given


SAMPLING = frozenset(Sampling.model_fields)


class ChatRequest(Sampling):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"messages": [{"role": "user", "content": "A haiku?"}]}]}
    )

    messages: Messages
    model: str | None = Field(None, description="Any name: the catalog chooses the model.")
    stream: bool = False
    stream_options: StreamOptions = StreamOptions()
    user: str | None = Field(None, description="A label of the client's. It names no session.")
    session_id: str | None = Field(
        None,
        min_length=1,
        max_length=256,
        pattern=r"^[^\x00]*$",
        description="Store the turn here.",
    )
    explain: bool = Field(False, description=_EXPLAIN)
    variables: Annotated[dict[str, str], _at_most(REQUEST_ITEMS)] = Field(
        {}, description="For those that the catalog leaves open."
    )

    @field_validator("messages")
    @classmethod
    def _end_with_a_question(cls, messages: list[Message]) -> list[Message]:
        spoken = _spoken(messages)
        if not spoken or spoken[-1].role != "user" or not spoken[-1].text.strip():
            raise ValueError("the conversation must end with a user's message that is not empty")
        return messages

    @field_validator("variables")
    @classmethod
    def _not_built_in(cls, variables: dict[str, str]) -> dict[str, str]:
        if taken := sorted({*RESERVED, *_IN_THE_RESULT}.intersection(variables)):
            raise ValueError(f"'{taken[0]}' is filled by the server")
        return variables

    @property
    def spoken(self) -> list[Message]:
        return _spoken(self.messages)


class RouteRequest(Body):
    model_config = ConfigDict(json_schema_extra={"examples": [{"input": "A haiku?"}]})

    input: str | Annotated[list[str], _BOUNDED] = Field(
        description="A question, or a list of them."
    )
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


class DecisionBody(BaseModel):
    """Where a question goes. A `destination` of null is the default."""

    destination: str | None
    confidence: float
    ranking: list[tuple[str, float]]
    reason: str
    sure: bool
    nearest: list[dict[str, str | float | None]]
