"""Whether a model finished its reply, which the reply's text doesn't say."""

from collections.abc import Mapping
from typing import Any, Literal
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.exceptions import IncompleteStreamError
from langchain_core.outputs import LLMResult
from langchain_core.runnables import RunnableConfig, ensure_config

from routerchain.models.run import with_callbacks

EarlyStop = Literal["length", "content_filter", "refusal"]

_KEYS = ("finish_reason", "stop_reason", "stopReason", "done_reason", "normalized_finish_reason")
_BROKE_OFF = "The model's stream ended before its answer did."
_ALWAYS_FINISH = {"ChatOpenAI", "AzureChatOpenAI"}
"""They check their own streams only if `require_finish_signal` is set, or at OpenAI's address."""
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
    for key in _KEYS:
        if key in metadata and (stop := _EARLY_STOPS.get(str(metadata[key]).lower())):
            return stop
    return None


def check_whole(metadata: Mapping[str, Any]) -> None:
    """Raise on OpenRouter's word for a provider that failed halfway."""
    if metadata.get("finish_reason") == "error":
        raise IncompleteStreamError(_BROKE_OFF)


class FinishWatcher(BaseCallbackHandler):
    """Notes how the last model call ended. Chains and completion models return text alone."""

    def __init__(self, ignoring: str | None = None) -> None:
        """`ignoring` is the tag of calls that don't count."""
        self.ignoring = ignoring
        self.saw_a_call = False
        self.stop: EarlyStop | None = None
        self.metadata: Mapping[str, Any] = {}
        self._streamed: set[UUID] = set()
        self._unchecked: set[UUID] = set()
        self._lacks_an_ending = False

    def check_stream(self) -> None:
        """Raise if the last call's stream broke off, and its model didn't notice."""
        check_whole(self.metadata)
        if self._lacks_an_ending:
            raise IncompleteStreamError(
                f"{_BROKE_OFF} If its server never gives a finish reason, build the chat model "
                "with require_finish_signal=False."
            )

    def added_to(self, config: RunnableConfig) -> RunnableConfig:
        return with_callbacks(ensure_config(config), [self])

    @property
    def ignore_chain(self) -> bool:
        return True

    def on_chat_model_start(self, serialized: Any, *args: Any, **kwargs: Any) -> None:
        """Be told of tokens inline, which saves a thread for each; but only during a chat call.

        Beside an inline handler, LangChain tells no other that an async completion has begun.
        """
        self.run_inline = True
        described = serialized or {}
        is_checked = described.get("kwargs", {}).get("require_finish_signal") is not None
        if not is_checked and _ALWAYS_FINISH.intersection(described.get("id", ())):
            self._unchecked.add(kwargs["run_id"])

    def on_llm_new_token(self, token: Any, **kwargs: Any) -> None:
        self._streamed.add(kwargs["run_id"])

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
                # OpenAI's completions have a finish reason of None until their last piece.
                is_completion = not hasattr(generation, "message")
                is_due = kwargs["run_id"] in self._unchecked or (
                    is_completion and "finish_reason" in self.metadata
                )
                has_ended = any(map(self.metadata.get, (*_KEYS, "status")))
                streamed = kwargs["run_id"] in self._streamed
                self._lacks_an_ending = streamed and is_due and not has_ended
