"""The table of providers: what each of LangChain's integrations calls a setting or a timeout."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urlsplit

from routerchain.models import mending

RETRIES = 2
SETTINGS = (
    "temperature",
    "top_p",
    "max_tokens",
    "stop",
    "seed",
    "presence_penalty",
    "frequency_penalty",
    "reasoning_effort",
)


def _usual(seconds: float) -> dict[str, Any]:
    return {"timeout": seconds, "max_retries": RETRIES}


@dataclass(frozen=True, slots=True)
class Provider:
    model_class: str = ""
    """By name, since its package may not be installed."""
    fields: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The fields that can carry a setting, best first; `a.b` is a key in the field `a`.

    A setting that isn't listed goes in the field of that name or alias, or else with the call.
    """
    options: Callable[[float], dict[str, Any]] = _usual
    """The constructor's arguments, for a timeout in seconds."""
    gives_finish_reason: bool = False
    """Whether a stream that ends without one has broken off."""
    mended: Callable[[Any], Any] | None = None
    any_tool: str | None = "any"
    """The `tool_choice` that requires a call. None where no tools can be called."""
    formats: tuple[str, ...] = ("json_object", "json_schema")
    """The types of `response_format` that it takes."""


def _lacking(*settings: str) -> dict[str, tuple[str, ...]]:
    return dict.fromkeys(settings, ())


_PENALTIES = ("presence_penalty", "frequency_penalty")
_OPENAI = Provider(
    "BaseChatOpenAI",
    # ChatOpenAI sends its max_tokens as max_completion_tokens, which older APIs don't know.
    {"max_tokens": ("max_tokens", "extra_body.max_tokens")},
    # Usage in streams is otherwise off wherever the address is not OpenAI's own.
    lambda seconds: _usual(seconds) | {"stream_usage": True},
    gives_finish_reason=True,
    mended=mending.openai,
)
_COMPATIBLE = replace(_OPENAI, fields={"max_tokens": ("extra_body.max_tokens", "max_tokens")})
_OTHER = Provider()

PROVIDERS = {
    "openai": _OPENAI,
    "azure_openai": replace(_OPENAI, options=_usual),
    "anthropic": Provider(
        "ChatAnthropic",
        _lacking("seed", *_PENALTIES),
        gives_finish_reason=True,
        formats=("json_schema",),
    ),
    "google_genai": Provider(
        "ChatGoogleGenerativeAI",
        options=lambda seconds: {"timeout": seconds, "max_retries": RETRIES + 1},  # all attempts
        gives_finish_reason=True,
    ),
    "ollama": Provider(
        "ChatOllama",
        {"max_tokens": ("num_predict",), "reasoning_effort": ("reasoning",)}
        | _lacking(*_PENALTIES),
        lambda seconds: {"client_kwargs": {"timeout": seconds}},
        mended=mending.ollama,
    ),
    "bedrock_converse": Provider(
        "ChatBedrockConverse",
        _lacking("seed", *_PENALTIES),
        mended=mending.bedrock,
        formats=("json_schema",),
    ),
    "openrouter": Provider(
        "ChatOpenRouter",
        {"reasoning_effort": ("reasoning.effort",)},
        lambda seconds: {"timeout": max(1, round(seconds * 1000))},
        gives_finish_reason=True,
    ),
    "local": Provider(
        "LocalChatModel",
        _lacking("stop", "seed", "reasoning_effort", *_PENALTIES),
        any_tool=None,
        formats=(),
    ),
    "huggingface": Provider("ChatHuggingFace", options=lambda seconds: {}, any_tool="required"),
}


def provider_named(name: str) -> Provider:
    return PROVIDERS.get(name, _OTHER)


def provider_of(model: Any) -> Provider:
    classes = {kind.__name__ for kind in type(model).__mro__}
    if "ChatOpenAI" in classes and not (model.use_responses_api or is_at_openai(model)):
        return _COMPATIBLE
    return next((each for each in PROVIDERS.values() if each.model_class in classes), _OTHER)


def openai_base_url() -> str | None:
    return os.getenv("OPENAI_API_BASE") or os.getenv("OPENAI_BASE_URL")


def is_at_openai(client: Any) -> bool:
    """False for one of LangChain's OpenAI classes that talks to a compatible server."""
    host = urlsplit(client.openai_api_base or openai_base_url() or "").hostname
    return host is None or host.endswith((".openai.com", ".azure.com"))
