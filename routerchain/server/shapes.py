"""What the endpoints return, for /docs. Bodies are built as plain dicts, which is quicker."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from routerchain.server.bodies import ToolCall

STREAMED: dict[int | str, dict[str, Any]] = {
    200: {
        "description": "The answer. With `stream`, OpenAI's server-sent events.",
        "content": {"text/event-stream": {"schema": {"type": "string"}}},
    }
}


class Decision(BaseModel):
    """Where a question goes. A `destination` of null is the default."""

    destination: str | None
    confidence: float
    ranking: list[tuple[str, float]]
    reason: str
    sure: bool
    nearest: list[dict[str, str | float | None]]


class Decisions(BaseModel):
    object: Literal["list"]
    data: list[Decision]


class ToolRun(BaseModel):
    """A call that the expert made to one of its own tools. Only an operator is shown its `args`,
    its `result` and the words of its `error`."""

    id: str
    name: str
    args: dict[str, Any] | None
    result: str | None
    error: str | None


class Handoff(BaseModel):
    status: Literal["started", "waiting"]
    session: str = Field(description="Send it as `session_id`, and read a person's replies in it.")
    expert: str


class Answered(BaseModel):
    id: str
    model: str = Field(description="routerchain/EXPERT")
    decision: Decision
    sources: list[str] = Field([], description="From an expert with documents.")
    tool_runs: list[ToolRun] = []
    parsed: dict[str, Any] | None = Field(None, description="From an expert with an `output`.")
    handoff: Handoff | None = None


class AssistantMessage(BaseModel):
    role: Literal["assistant"]
    content: str | None
    refusal: str | None = Field(description="An answer that isn't the required call or JSON.")
    reasoning_content: str = ""
    tool_calls: list[ToolCall] = []


class Choice(BaseModel):
    index: int
    message: AssistantMessage
    logprobs: None
    finish_reason: Literal["stop", "length", "content_filter", "tool_calls"]


class ChatUsage(BaseModel):
    prompt_tokens: int
    completion_tokens: int
    total_tokens: int


class ChatCompletion(Answered):
    object: Literal["chat.completion"]
    created: int
    choices: list[Choice]
    usage: ChatUsage


class OutputPart(BaseModel):
    type: Literal["output_text", "refusal", "summary_text"]
    text: str = ""
    refusal: str = ""


class OutputItem(BaseModel):
    """A message has `content`, reasoning has a `summary`, and a call has the rest."""

    id: str
    type: Literal["message", "reasoning", "function_call"]
    status: Literal["completed", "incomplete"]
    content: list[OutputPart] = []
    summary: list[OutputPart] = []
    call_id: str = ""
    name: str = ""
    arguments: str = ""


class ResponseUsage(BaseModel):
    input_tokens: int
    output_tokens: int
    total_tokens: int


class ModelResponse(Answered):
    """It also repeats the request's settings, as OpenAI's does."""

    object: Literal["response"]
    created_at: int
    status: Literal["completed", "incomplete"]
    incomplete_details: dict[Literal["reason"], str] | None
    output: list[OutputItem]
    previous_response_id: str | None
    store: bool
    usage: ResponseUsage


class Model(BaseModel):
    id: str
    object: Literal["model"]
    created: int
    owned_by: str


class Models(BaseModel):
    object: Literal["list"]
    data: list[Model]


class Expert(BaseModel):
    name: str
    description: str
    example: str | None
    variables: list[str]
    can_answer: bool


class Catalog(BaseModel):
    experts: list[Expert]
    problem: str | None


class SessionInfo(BaseModel):
    id: str
    turns: int
    updated: str


class Sessions(BaseModel):
    object: Literal["list"]
    data: list[SessionInfo]


class Turn(BaseModel):
    input: str
    text: str
    decision: Decision | None
    created: str
    finish_reason: str = "stop"
    sources: list[str] = []
    tool_runs: list[ToolRun] = []
    output: dict[str, Any] | None = None
    handoff: Literal["started", "waiting", "reply", "ended"] | None = None
    author: str | None = None


class Session(BaseModel):
    version: int
    id: str
    summary: str
    turns: list[Turn]
    waiting: bool = False


class Deleted(BaseModel):
    id: str
    deleted: Literal[True]


class Health(BaseModel):
    """A part that works is left out."""

    status: Literal["ok", "degraded"]
    catalog: Literal["current", "stale"] = Field(description="Stale after a broken edit.")
    routing_model: Literal["failing", "hanging"] | None = None
    sessions: Literal["locked", "down"] | None = None


class Error(BaseModel):
    message: str
    type: str
    param: str | None
    code: str
    request_id: str
    tool_runs: list[ToolRun] = []
    handoff: Handoff | None = None


class Failure(BaseModel):
    error: Error
