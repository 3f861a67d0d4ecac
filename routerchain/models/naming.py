"""Asking a model for one name out of several."""

import inspect
import json
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import RunnableBinding

from routerchain.core.router import NOSTREAM
from routerchain.core.steps import Steps
from routerchain.models.failures import failure_of
from routerchain.models.finish import EarlyStop, FinishWatcher
from routerchain.models.loading import without_streaming
from routerchain.models.messages import text_of
from routerchain.models.run import Run
from routerchain.models.settings import configured, with_settings

AS_NAME = "Don't answer the message. Reply with only the name of one expert, or DEFAULT."
# Local servers enforce a schema without showing it to the model.
AS_JSON = 'Reply as JSON: {"destination": "<name>"}'
DEFAULT = "DEFAULT"
_MAX_ENUM = 250  # past this, OpenAI limits the total length of the values as well
_MOST_CALLS_TO_SKIP = 500
_NEEDS_ESCAPING = re.compile(r'["\\\n]')  # which OpenAI refuses in a strict schema's values
_TOOLS_ONLY = re.compile(r"gpt-3|gpt-4(?:-|$)")  # older than JSON schemas
_ABOUT_THE_SCHEMA = re.compile(
    r"(?:response|output).?format|schema|structured.output|grammar"
    r"|tool.?(?:use|choice|config)|support tools",
    re.I,
)
_MADE_UP_KEY = re.compile(r'^\s*\{\s*"(?:expert|name|expert_name)"(?=\s*:\s*"[^"]*"\s*\}\s*$)')
# Under a JSON schema, the openai client raises these in place of returning the reply.
_STOPPED: dict[str, EarlyStop] = {
    "LengthFinishReasonError": "length",
    "ContentFilterFinishReasonError": "content_filter",
}


class Reply(NamedTuple):
    text: str
    stop: EarlyStop | None


class Namer:
    """Uses the model's structured output, unless it has none or its server turns that down.

    A refusal that doesn't blame the schema may be of the temperature, or of that one question. So
    plainer forms are tried in turn, and the best again later: less often each time that it fails.
    """

    def __init__(self, llm: Any) -> None:
        self.llm = without_streaming(llm)
        self._forms: list[dict[str, Any]] = []
        """The settings to try with a schema, best first. Plain text, with none, comes after."""
        # A wrapper, as from `bind`, may have `with_structured_output` too, but loses its settings.
        if isinstance(llm, BaseChatModel):
            has_temperature = "temperature" in type(llm).model_fields
            self._forms = [{"temperature": 0}, {}] if has_temperature else [{}]
        self._worked = self._calls_to_skip = self._next_skip = 0

    def ask(self, prompt: Callable[..., str], names: Sequence[str], run: Run) -> Steps[Reply]:
        """`prompt(reply_format=...)` gives the text to send."""
        finish = FinishWatcher()
        config = finish.added_to(run.child(NOSTREAM))

        def with_schema(llm: Any) -> Steps[Any]:
            if (constrained := _constrained(llm, names)) is None:
                return None
            return (yield from run.invoke(constrained, prompt(reply_format=AS_JSON), config))

        forms, first = self._forms, self._worked if self._calls_to_skip > 0 else 0
        self._calls_to_skip -= 1
        has_no_schemas = False
        for place, settings in enumerate(forms[first:], first):
            try:
                message = yield from with_settings(self.llm, settings, with_schema)
            except Exception as error:
                if stop := _STOPPED.get(type(error).__name__):
                    return Reply("", stop)
                if not _is_refused_request(error):
                    raise
                if not _ABOUT_THE_SCHEMA.search(str(error)):
                    continue
                message = None
            if has_no_schemas := message is None:
                break
            self._note(first, place)
            return Reply(_written(message, whole=finish.stop is None), finish.stop)
        plain = prompt(reply_format=AS_NAME) + "\n\nExpert:"  # or a completion model writes on
        text = text_of((yield from run.invoke(configured(self.llm, {}), plain, config)))
        if has_no_schemas:
            self._forms = []
        self._note(first, len(forms))
        return Reply(text, finish.stop)

    def _note(self, first: int, worked: int) -> None:
        """A call began with one of the forms, and that or a later one worked."""
        if worked == 0:
            self._next_skip = 0
        elif worked > first:
            self._worked, self._calls_to_skip = worked, self._next_skip
            self._next_skip = min(4 * self._next_skip + 4, _MOST_CALLS_TO_SKIP)


def _constrained(llm: Any, names: Sequence[str]) -> Any:
    listable = len(names) < _MAX_ENUM and not any(map(_NEEDS_ESCAPING.search, names))
    choices = {"enum": [*names, DEFAULT]} if listable else {}
    schema = {
        "title": "route",
        "description": "The expert who should answer.",
        "type": "object",
        "properties": {"destination": {"type": "string", **choices}},
        "required": ["destination"],
        "additionalProperties": False,
    }
    build = llm.with_structured_output
    options: dict[str, Any] = {}
    if "strict" in inspect.signature(build).parameters:
        options["strict"] = True
    if _TOOLS_ONLY.match(str(getattr(llm, "model_name", ""))):
        options["method"] = "function_calling"
    try:
        model = getattr(build(schema, **options), "first", None)
    except (NotImplementedError, ValueError):
        return None
    # The model without the parser after it, which would complete a name that was cut off.
    return model if isinstance(model, RunnableBinding) else None


def _written(message: Any, *, whole: bool) -> str:
    """A structured reply as text. A tool call is parsed as if complete, even when it isn't."""
    if message.tool_calls and whole:
        return "\n".join(json.dumps(tool["args"]) for tool in message.tool_calls)
    text = text_of(message)
    # Some servers take a schema to mean any JSON, and the model then makes up the key.
    return _MADE_UP_KEY.sub('{"destination"', text)


def _is_refused_request(error: Exception) -> bool:
    """Servers refuse a schema with any status; with some of them, only the words can tell."""
    if (failure := failure_of(error)) is None:
        return False
    if failure.kind == "invalid" or failure.status in (415, 501):
        return True
    return failure.status in (404, 500) and _ABOUT_THE_SCHEMA.search(str(error)) is not None
