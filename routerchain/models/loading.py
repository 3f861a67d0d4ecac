"""Building language models from `provider:name`, and adjusting the ones that callers build."""

from __future__ import annotations

import math
import os
import traceback
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from routerchain.core.errors import InputError, SetupError, needs_extra

if TYPE_CHECKING:
    from langchain_core.language_models import LanguageModelLike

    from routerchain.catalog import Catalog

LOCAL = "local"
TIMEOUT_SECONDS = 120.0
RETRIES = 2
_WRAPPED = ("bound", "runnable", "default", "first", "middle", "last", "fallbacks")
"""Where LangChain's wrappers and pipelines keep their parts."""

HOW_TO_CONNECT = (
    "OpenAI: set OPENAI_API_KEY and ROUTERCHAIN_MODEL=openai:gpt-5.5 (or pass --model).\n"
    "Ollama or any compatible server: set OPENAI_BASE_URL=http://localhost:11434/v1 and "
    "ROUTERCHAIN_MODEL=openai:NAME."
)
_CHECK_THE_ADDRESS = (
    "Check that OPENAI_BASE_URL is the API's address, as in http://localhost:11434/v1."
)
_ADVICE = {
    401: "Check the API key (OPENAI_API_KEY for OpenAI).",
    403: "Check that the API key may use this model.",
    404: "Check the model's name, and OPENAI_BASE_URL if you set it.",
    429: "Wait and try again, or check the account's quota.",
} | dict.fromkeys(range(500, 600), "The model's server failed. Try again, or read its log.")


def configured_model(spec: str | None, catalog: Catalog | None = None) -> str | None:
    """The model to use: the one asked for, else the catalog's, else ROUTERCHAIN_MODEL."""
    return spec or (catalog.model if catalog else None) or os.getenv("ROUTERCHAIN_MODEL") or None


def resolve_model(llm: LanguageModelLike | str | None, catalog: Catalog) -> Any:
    """A model as it is, or the one that is named or configured; None if there is none."""
    if llm is not None and not isinstance(llm, str):
        return llm
    spec = configured_model(llm, catalog)
    return load_model(spec) if spec else None


def load_model(spec: str | None = None, *, temperature: float | None = None) -> Any:
    """Build `provider:name` or `local`, with a finite timeout and only the client's own retries."""
    spec = configured_model(spec)
    if spec is None:
        raise SetupError(f"No model is configured.\n{HOW_TO_CONNECT}")
    provider, _, name = spec.partition(":")
    if provider == LOCAL:
        with needs_extra("local"):
            from routerchain.models.local import load_local_model

        return load_local_model(name)
    if not provider or not name:
        raise InputError(f"Name the model as provider:name, such as openai:gpt-5.5, not {spec!r}.")

    from langchain.chat_models import init_chat_model

    options = _client_options(provider)
    try:
        model = init_chat_model(name, model_provider=provider, **options)
    except (ImportError, ValueError) as error:
        raise SetupError(f"Can't use the model {spec!r}. {error}") from error
    return with_temperature(model, temperature)


def with_temperature(llm: Any, temperature: float | None) -> Any:
    if temperature is None or (getattr(llm, "profile", None) or {}).get("temperature") is False:
        return llm  # reasoning models refuse a request that has one
    if "temperature" in getattr(type(llm), "model_fields", ()):
        return llm.model_copy(update={"temperature": temperature})
    return llm.bind(temperature=temperature)


def without_streaming(llm: Any) -> Any:
    """The same model, giving token callbacks nothing: for replies that aren't for the user."""
    fields = getattr(type(llm), "model_fields", ())
    if "streaming" in fields:
        return llm.model_copy(update={"streaming": False})
    quiet = {}
    for name in set(_WRAPPED).intersection(fields):
        part = getattr(llm, name)
        many = isinstance(part, list | tuple)
        quiet[name] = list(map(without_streaming, part)) if many else without_streaming(part)
    return llm.model_copy(update=quiet) if quiet else llm


def sending_text(embeddings: Any) -> Any:
    """OpenAIEmbeddings sends OpenAI's token numbers, which other servers refuse or misread."""
    option = "check_embedding_ctx_length"
    if not getattr(embeddings, option, False) or option in embeddings.model_fields_set:
        return embeddings
    host = urlsplit(embeddings.openai_api_base or _base_url() or "").hostname
    if host is None or host.endswith((".openai.com", ".azure.com")):
        return embeddings
    return embeddings.model_copy(update={option: False})


def failure_name(error: BaseException) -> str:
    """A failure in a few words, without the provider's text, which can quote keys and prompts."""
    status = getattr(error, "status_code", None)
    return f"HTTP {status}" if status else type(error).__name__


def explain_failure(error: Exception) -> str | None:
    """The cause and the fix, if `error` is a model provider's failure."""
    import openai
    from langchain_core.exceptions import IncompleteStreamError, ModelError

    cause = " ".join(str(error)[:400].split())
    if isinstance(error, openai.APITimeoutError):
        advice = "Check the server, or allow more seconds with ROUTERCHAIN_TIMEOUT."
    elif isinstance(error, openai.APIConnectionError):
        advice = f"Check that a server is running at {error.request.url.copy_with(userinfo=b'')}."
    elif isinstance(error, IncompleteStreamError):
        cause, advice = "The reply broke off before its end.", "Try again."
    elif isinstance(error, ModelError | openai.OpenAIError):
        advice = _ADVICE.get(getattr(error, "status_code", 0), "")
    elif raised_in_a_model(error):
        cause = f"It gave no usable reply ({type(error).__name__}: {cause})."
        advice = _CHECK_THE_ADDRESS if _base_url() else ""
    else:
        return None
    return f"The model call failed. {cause}\n{advice}".strip()


def raised_in_a_model(error: Exception) -> bool:
    """Clients meet a web page or an empty reply with any error, even IndexError."""
    return any(
        frame.f_globals.get("__name__", "").startswith("langchain_core.language_models.")
        for frame, _ in traceback.walk_tb(error.__traceback__)
    )


def _client_options(provider: str) -> dict[str, Any]:
    if provider == "ollama":
        return {"client_kwargs": {"timeout": _timeout()}}
    options: dict[str, Any] = {"timeout": _timeout(), "max_retries": RETRIES}
    if provider == "openai":
        _check_base_url()
        # Both are off for compatible servers, where a dropped stream would pass for a whole answer.
        options |= {"stream_usage": True, "require_finish_signal": True, "api_key": _api_key()}
    return options


def _timeout() -> float:
    with suppress(ValueError):
        seconds = float(os.getenv("ROUTERCHAIN_TIMEOUT") or TIMEOUT_SECONDS)
        if 0 < seconds < math.inf:
            return seconds
    raise InputError("ROUTERCHAIN_TIMEOUT must be a number of seconds, above 0.")


def _base_url() -> str | None:
    return os.getenv("OPENAI_API_BASE") or os.getenv("OPENAI_BASE_URL")


def _check_base_url() -> None:
    if not (url := _base_url()):
        return
    with suppress(ValueError):  # as reading a port that isn't a number does
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return
    raise InputError(f"The model's server has no usable address. {_CHECK_THE_ADDRESS}")


def _api_key() -> str:
    key = os.getenv("OPENAI_API_KEY", "").strip()  # a file with Windows line ends leaves a \r
    if not (key.isascii() and key.isprintable()):
        raise InputError("OPENAI_API_KEY has characters that no key has. Copy the key again.")
    if not (key or _base_url()):
        raise SetupError(f"OPENAI_API_KEY is not set.\n{HOW_TO_CONNECT}")
    return key or "none"  # local servers want no key, but the client wants one
