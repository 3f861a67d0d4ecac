"""`--model local`: a small instruct model in this process. The one place that needs torch."""

from functools import cache

import torch  # noqa: F401 (so that a missing extra is noticed here, and not deep in a pipeline)
from langchain_core.language_models import BaseChatModel
from langchain_huggingface import ChatHuggingFace, HuggingFacePipeline
from transformers.utils import logging

from routerchain.core.errors import SetupError

DEFAULT_NAME = "HuggingFaceTB/SmolLM2-360M-Instruct"
MAX_NEW_TOKENS = 512


class LocalChatModel(ChatHuggingFace):  # type: ignore[misc]
    """ChatHuggingFace has no async form for a pipeline; the base class's uses a thread."""

    _agenerate = BaseChatModel._agenerate
    _astream = BaseChatModel._astream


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
