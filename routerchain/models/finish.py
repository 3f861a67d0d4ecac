"""Whether a model finished its reply, which the reply's text doesn't say."""

from collections.abc import Mapping
from typing import Any, Literal

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.exceptions import IncompleteStreamError
from langchain_core.messages import AIMessage
from langchain_core.outputs import LLMResult
from langchain_core.runnables import RunnableConfig, ensure_config

from routerchain.models.run import with_callbacks

EarlyStop = Literal["length", "content_filter", "refusal"]

_KEYS = ("finish_reason", "stop_reason", "stopReason", "done_reason", "normalized_finish_reason")
_FILTERS = (
    "content_filter content_filtered guardrail_intervened safety recitation blocklist"
    " prohibited_content spii image_safety"
)
_EARLY_STOPS: dict[str, EarlyStop] = {
    "length": "length",
    "max_tokens": "length",
    "model_length": "length",
    "model_context_window_exceeded": "length",
    "refusal": "refusal",
    **dict.fromkeys(_FILTERS.split(), "content_filter"),
}


def early_stop(metadata: Mapping[str, Any]) -> EarlyStop | None:
    """Why the model stopped before the end of its reply, in whichever provider's words."""
    if (metadata.get("prompt_feedback") or {}).get("block_reason"):  # Gemini
        return "content_filter"
    stops = (_EARLY_STOPS.get(str(metadata.get(key)).lower()) for key in _KEYS)
    return next(filter(None, stops), None)


def check_stream(said: Any, watched: Mapping[str, Any]) -> None:
    """Raise in the two cases that `require_finish_signal` misses.

    `said` is what was streamed, and `watched` is a `FinishWatcher`'s metadata. "error" is
    OpenRouter's word for a provider that failed halfway, and OpenAI's completions have None
    until their last piece.
    """
    is_chat = isinstance(said, AIMessage)
    reason = (said.response_metadata if is_chat else watched).get("finish_reason", "")
    if reason == "error" or (reason is None and not is_chat):
        raise IncompleteStreamError("The model's stream ended before its answer did.")


class FinishWatcher(BaseCallbackHandler):
    """Notes how the last model call ended. Chains and completion models return text alone."""

    def __init__(self, ignoring: str | None = None) -> None:
        """`ignoring` is the tag of calls that don't count."""
        self.ignoring = ignoring
        self.saw_a_call = False
        self.stop: EarlyStop | None = None
        self.metadata: Mapping[str, Any] = {}

    def added_to(self, config: RunnableConfig) -> RunnableConfig:
        return with_callbacks(ensure_config(config), [self])

    @property
    def ignore_chain(self) -> bool:
        return True

    def on_chat_model_start(self, *args: Any, **kwargs: Any) -> None:
        """Be told of tokens inline, which saves a thread for each; but only during a chat call.

        Beside an inline handler, LangChain tells no other that an async completion has begun.
        """
        self.run_inline = True

    def on_llm_end(self, response: LLMResult, **kwargs: Any) -> None:
        self.run_inline = False
        if self.ignoring in (kwargs.get("tags") or ()):
            return
        self.saw_a_call, self.stop = True, None
        for generations in response.generations:
            for generation in generations:
                metadata = getattr(getattr(generation, "message", None), "response_metadata", {})
                self.metadata = metadata or generation.generation_info or {}
                self.stop = self.stop or early_stop(self.metadata)
