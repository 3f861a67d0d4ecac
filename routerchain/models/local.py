"""`--model local`: a small instruct model in this process. The one place that needs torch."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import torch  # noqa: F401 (so that a missing extra is noticed here, and not deep in a pipeline)
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langchain_huggingface import ChatHuggingFace, HuggingFacePipeline
from transformers.utils import logging

from routerchain.core.errors import SetupError

DEFAULT_NAME = "HuggingFaceTB/SmolLM2-360M-Instruct"
MAX_NEW_TOKENS = 512


class _TokenCounter:
    """A logits processor that changes nothing: a pipeline doesn't say why it stopped."""

    def __init__(self, limit: int) -> None:
        self.limit, self.count = limit, 0

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        self.count += 1
        return scores

    def ending(self) -> dict[str, str]:
        return {"finish_reason": "length" if self.count >= self.limit else "stop"}


class LocalChatModel(ChatHuggingFace):  # type: ignore[misc]
    """For a pipeline, ChatHuggingFace has no settings, no finish reason and no async form."""

    _agenerate = BaseChatModel._agenerate  # which uses a thread
    _astream = BaseChatModel._astream

    def _generate(self, *args: Any, **kwargs: Any) -> ChatResult:
        counter, options = self._options()
        result: ChatResult = super()._generate(*args, pipeline_kwargs=options, **kwargs)
        result.generations[0].generation_info = counter.ending()
        return result

    def _stream(self, *args: Any, **kwargs: Any) -> Iterator[ChatGenerationChunk]:
        counter, options = self._options()
        yield from super()._stream(*args, pipeline_kwargs=options, **kwargs)
        yield ChatGenerationChunk(
            message=AIMessageChunk(content=""), generation_info=counter.ending()
        )

    def _options(self) -> tuple[_TokenCounter, dict[str, Any]]:
        counter = _TokenCounter(self.max_tokens or MAX_NEW_TOKENS)
        options = {"max_new_tokens": counter.limit, "logits_processor": [counter]}
        if 0 in (self.temperature, self.top_p):
            return counter, options | {"do_sample": False}
        sampling = {"temperature": self.temperature, "top_p": self.top_p}
        sampling = {name: value for name, value in sampling.items() if value is not None}
        return counter, options | sampling | ({"do_sample": True} if sampling else {})


@cache
def load_local_model(name: str) -> BaseChatModel:
    name = name or DEFAULT_NAME
    logging.set_verbosity_error()  # its advice on generation settings would land in the answer
    try:
        pipeline = HuggingFacePipeline.from_model_id(
            name,
            task="text-generation",
            model_kwargs={"dtype": "float32"},  # most CPUs only emulate the weights' bfloat16
            pipeline_kwargs={"max_new_tokens": MAX_NEW_TOKENS, "return_full_text": False},
        )
    except OSError as error:
        raise SetupError(
            f"Can't load {name} from huggingface.co. Check the name and the network. {error}"
        ) from error
    return LocalChatModel(llm=pipeline)
