"""Counting the tokens of one request's model calls."""

from collections import Counter
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.outputs import LLMResult
from langchain_core.runnables import RunnableConfig

from routerchain.models.run import with_callbacks
from routerchain.server.metrics import Metrics


class Meter(BaseCallbackHandler):
    """Calls that begin before `expert` is set are the router's.

    A model is named as the operator configured it, never by its reply, so the labels are bounded.
    """

    run_inline = True

    def __init__(self, metrics: Metrics) -> None:
        self._metrics = metrics
        self._labels: dict[UUID, tuple[str, str, str]] = {}
        self.expert: str | None = None
        self.tokens: Counter[str] = Counter()

    def added_to(self, config: RunnableConfig) -> RunnableConfig:
        return with_callbacks(config, [self])

    @property
    def ignore_chain(self) -> bool:
        return True

    def on_chat_model_start(self, *args: Any, run_id: UUID, **kwargs: Any) -> None:
        model = str((kwargs.get("metadata") or {}).get("ls_model_name") or "unknown")
        purpose = "routing" if self.expert is None else "answering"
        self._labels[run_id] = purpose, self.expert or "", model

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **kwargs: Any) -> None:
        message = getattr(response.generations[0][0], "message", None)
        if not (usage := getattr(message, "usage_metadata", None)) or run_id not in self._labels:
            return
        labels = self._labels.pop(run_id)
        for kind, key in (("prompt", "input_tokens"), ("completion", "output_tokens")):
            self.tokens[kind] += usage[key]
            self._metrics.tokens.labels(kind, *labels).inc(usage[key])
        self.tokens["cached"] += usage.get("input_token_details", {}).get("cache_read") or 0
        self.tokens["reasoning"] += usage.get("output_token_details", {}).get("reasoning") or 0
