"""Whether a model finished its reply, which the reply's text doesn't say."""

from collections.abc import Mapping
from typing import Any, Literal

from langchain_core.callbacks import BaseCallbackHandler, BaseCallbackManager
from langchain_core.outputs import LLMResult
from langchain_core.runnables import RunnableConfig, ensure_config

EarlyStop = Literal["length", "content_filter", "refusal"]

_KEYS = ("normalized_finish_reason", "finish_reason", "stop_reason", "done_reason")
_EARLY_STOPS: dict[str, EarlyStop] = {
    "length": "length",
    "max_tokens": "length",
    "content_filter": "content_filter",
    "refusal": "refusal",
}


def early_stop(metadata: Mapping[str, Any]) -> EarlyStop | None:
    """Why the model stopped before the end of its reply, in whichever provider's words."""
    stops = (_EARLY_STOPS.get(str(metadata.get(key)).lower()) for key in _KEYS)
    return next(filter(None, stops), None)


class FinishWatcher(BaseCallbackHandler):
    """Notes how the last model call ended. Chains and completion models return text alone."""

    run_inline = True

    def __init__(self, ignoring: str | None = None) -> None:
        """`ignoring` is the tag of calls that don't count."""
        self.ignoring = ignoring
        self.stop: EarlyStop | None = None

    def added_to(self, config: RunnableConfig) -> RunnableConfig:
        config = ensure_config(config)
        callbacks = config.get("callbacks") or []
        if isinstance(callbacks, BaseCallbackManager):
            callbacks = callbacks.copy()
            callbacks.add_handler(self)
        else:
            callbacks = [*callbacks, self]
        return config | {"callbacks": callbacks}

    def on_chat_model_start(self, *args: Any, **kwargs: Any) -> None:
        """Without this, LangChain formats every prompt as text for `on_llm_start`."""

    def on_llm_end(self, response: LLMResult, **kwargs: Any) -> None:
        if self.ignoring in (kwargs.get("tags") or ()):
            return
        self.stop = None
        for generations in response.generations:
            for generation in generations:
                metadata = getattr(getattr(generation, "message", None), "response_metadata", {})
                self.stop = self.stop or early_stop(metadata or generation.generation_info or {})
