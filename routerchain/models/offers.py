"""Offering a model tools, and asking it for JSON, in the way that its provider wants."""

import json
import logging
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from langchain_core.language_models import BaseChatModel, BaseLanguageModel
from langchain_core.messages import SystemMessage
from langchain_core.prompt_values import ChatPromptValue

from routerchain.core.errors import InputError, SetupError
from routerchain.core.steps import Steps
from routerchain.models.failures import failure_of
from routerchain.models.loading import each_part
from routerchain.models.providers import provider_of
from routerchain.models.settings import Habits

logger = logging.getLogger(__name__)

_NO_TOOLS = re.compile(
    r"(?:not|n't) support (?:tool|function)|tool.choice requires|tools param requires"
    r"|no endpoints found that support tool",
    re.I,
)
"""What Ollama, Bedrock, vLLM, llama.cpp and OpenRouter say of a model that calls no tools."""
_CANNOT_CALL = "This expert has tools, but its model can't call any. Give it another model."


@dataclass(frozen=True, slots=True)
class Offer:
    tools: Sequence[Any] = ()
    """In any form that `bind_tools` takes."""
    required: bool = False
    """Whether the model must call one of them."""
    response_format: Mapping[str, Any] | None = None
    """In OpenAI's form: of the type "json_object" or "json_schema"."""
    essential: bool = False
    """Whether an answer without the tools would be made up, as when they are the expert's own."""

    def sent(
        self, send: Callable[[Any, Any], Steps[Any]], llm: Any, prompt: Any, habits: Habits
    ) -> Steps[Any]:
        """`send` with this offer, and without its tools if they are optional and were declined."""
        if self.required or self.essential or not habits.declines_tools:
            try:
                return (yield from send(*self._made_to(llm, prompt)))
            except Exception as error:
                failure = failure_of(error)
                if self.required or not (failure and _NO_TOOLS.search(failure.said)):
                    raise
                if self.essential:
                    raise SetupError(_CANNOT_CALL) from error
            logger.warning("The model doesn't take tools, so it is asked without.")
            habits.declines_tools = True
        return (yield from send(*replace(self, tools=())._made_to(llm, prompt)))

    def _made_to(self, llm: Any, prompt: ChatPromptValue) -> tuple[Any, ChatPromptValue]:
        """The model with all this bound, and the prompt, which says what can't be bound."""
        bound_formats = []

        def bind(part: Any) -> Any:
            if not isinstance(part, BaseLanguageModel):
                return part
            keywords = self._format_for(part)
            bound_formats.append(bool(keywords))
            return self._with_tools(part).bind(**keywords)

        bound = each_part(llm, bind)
        if not bound_formats:  # a Runnable with no model in sight
            bound, bound_formats = self._with_tools(llm), [False]
        if self.response_format and not all(bound_formats):
            prompt = _instructed(prompt, self.response_format)
        return bound, prompt

    def _with_tools(self, model: Any) -> Any:
        if not self.tools:
            return model
        if _calls_tools(model):
            choice = {"tool_choice": provider_of(model).any_tool} if self.required else {}
            return model.bind_tools(self.tools, **choice)
        if self.required:
            raise InputError("A tool call is required, but the expert's model can't call tools.")
        if self.essential:
            raise SetupError(_CANNOT_CALL)
        return model

    def _format_for(self, model: Any) -> dict[str, Any]:
        wanted = self.response_format
        if not wanted or not isinstance(model, BaseChatModel):
            return {}
        if wanted["type"] not in provider_of(model).formats:
            return {}
        keyword = {"response_format": wanted}
        uses_responses = getattr(model, "_use_responses_api", None)
        if uses_responses and not uses_responses({"tools": self.tools}):
            # As a keyword, it has OpenAI's client parse the reply, which raises on an answer
            # that was cut, and on any tool that isn't strict.
            return {"extra_body": {**(getattr(model, "extra_body", None) or {}), **keyword}}
        return keyword


def _calls_tools(model: Any) -> bool:
    unwritten = getattr(type(model), "bind_tools", None) in (None, BaseChatModel.bind_tools)
    return not unwritten and provider_of(model).any_tool is not None


def _instructed(prompt: ChatPromptValue, wanted: Mapping[str, Any]) -> ChatPromptValue:
    words = "Reply with one JSON object and nothing else, not even a code fence."
    if schema := wanted.get("json_schema", {}).get("schema"):
        words += f" It must follow this JSON Schema: {json.dumps(schema, ensure_ascii=False)}"
    messages = list(prompt.messages)
    if messages[0].type == "system":
        if schema and json.dumps(schema, ensure_ascii=False) in messages[0].text:
            return prompt
        words = f"{messages.pop(0).text}\n\n{words}"
    return ChatPromptValue(messages=[SystemMessage(words), *messages])
