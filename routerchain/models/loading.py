"""Building language models from `provider:name`, and adjusting the ones that callers build."""

from __future__ import annotations

import operator
import os
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from routerchain.core.deadline import seconds_in
from routerchain.core.errors import InputError, SetupError, needs_extra
from routerchain.models.failures import CHECK_THE_ADDRESS
from routerchain.models.providers import is_at_openai, openai_base_url, provider_named

if TYPE_CHECKING:
    from langchain_core.language_models import LanguageModelLike

    from routerchain.catalog import Catalog

LOCAL = "local"
TIMEOUT_SECONDS = 120.0
_RETRYING_MILLISECONDS = 1500
_WRAPPED = ("bound", "runnable", "default", "first", "middle", "last", "fallbacks")
"""Where LangChain's wrappers and pipelines keep their parts."""

HOW_TO_CONNECT = (
    "OpenAI: set OPENAI_API_KEY and ROUTERCHAIN_MODEL=openai:gpt-5.5 (or pass --model).\n"
    "Ollama or any compatible server: set OPENAI_BASE_URL=http://localhost:11434/v1 and "
    "ROUTERCHAIN_MODEL=openai:NAME."
)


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
    """Build a chat model from its name, with a finite timeout and only the client's own retries.

    Args:
        spec: `provider:name`, or `local`. Otherwise `ROUTERCHAIN_MODEL`.
        temperature: The model's temperature. Otherwise the provider's default.

    Example:
        ```python
        from routerchain import load_model

        print(load_model("openai:gpt-5.5").invoke("Hello").text)
        ```
    """
    spec = configured_model(spec)
    if spec is None:
        raise SetupError(f"No model is configured.\n{HOW_TO_CONNECT}")
    provider, _, name = spec.partition(":")
    if provider == LOCAL:
        with needs_extra("local"):
            from routerchain.models.local import load_local_model

        return _at(load_local_model(name), temperature)
    if not provider or not name:
        raise InputError(f"Name the model as provider:name, such as openai:gpt-5.5, not {spec!r}.")

    from langchain.chat_models import init_chat_model

    seconds = seconds_in("ROUTERCHAIN_TIMEOUT", TIMEOUT_SECONDS)
    options = provider_named(provider).options(seconds)
    if provider == "openai":
        _check_base_url()
        options["api_key"] = _api_key()
    if provider_named(provider).gives_finish_reason:
        options["require_finish_signal"] = True
    try:
        model: Any = init_chat_model(name, model_provider=provider, **options)
    except (ImportError, ValueError) as error:
        raise SetupError(f"Can't use the model {spec!r}. {error}") from error
    if "stream_chunk_timeout" in type(model).model_fields:
        model.stream_chunk_timeout = seconds
    if provider == "openrouter":  # it retries by the clock: for minutes, or an hour if told not to
        backoff = model.client.sdk_configuration.retry_config.backoff
        backoff.max_elapsed_time = _RETRYING_MILLISECONDS
    return _at(model, temperature)


def _at(model: Any, temperature: float | None) -> Any:
    from routerchain.models.settings import configured

    return model if temperature is None else configured(model, {"temperature": temperature})


def each_part(llm: Any, change: Callable[[Any], Any]) -> Any:
    """`change` applied to a model, or to a wrapper or a pipeline and to everything in it.

    A wrapper is copied only if something in it changes.
    """
    changed = {}
    for name in set(_WRAPPED).intersection(getattr(type(llm), "model_fields", ())):
        part = getattr(llm, name)
        many = isinstance(part, list | tuple)
        old = part if many else [part]
        new = [each_part(each, change) for each in old]
        if any(map(operator.is_not, old, new)):
            changed[name] = new if many else new[0]
    return change(llm.model_copy(update=changed) if changed else llm)


def without_streaming(llm: Any) -> Any:
    """The same model, giving token callbacks nothing: for replies that aren't for the user."""

    def quiet(part: Any) -> Any:
        streams = "streaming" in getattr(type(part), "model_fields", ())
        return part.model_copy(update={"streaming": False}) if streams else part

    return each_part(llm, quiet)


def is_cached(llm: Any) -> bool:
    """Whether a model has an LLM cache, which its `stream` would neither read nor fill."""
    from langchain_core.globals import get_llm_cache

    caches = []

    def note(part: Any) -> Any:
        if "cache" in getattr(type(part), "model_fields", ()):
            caches.append(get_llm_cache() if part.cache is None else part.cache)
        return part

    each_part(llm, note)
    return any(cache is not None and cache is not False for cache in caches)


def resolve_embeddings(embeddings: Any) -> Any:
    """An embedding model, built if it is named as `provider:name`."""
    if not isinstance(embeddings, str):
        return _sending_text(embeddings)
    from langchain.embeddings import init_embeddings

    provider, _, name = embeddings.partition(":")
    options: dict[str, Any] = {}
    if provider in ("openai", "azure_openai", "ollama"):
        seconds = seconds_in("ROUTERCHAIN_TIMEOUT", TIMEOUT_SECONDS)
        options = provider_named(provider).options(seconds)
    if provider == "openai":
        _check_base_url()
        del options["stream_usage"]
        options["api_key"] = _api_key()
    try:
        return _sending_text(init_embeddings(name, provider=provider, **options))
    except (ImportError, ValueError) as error:
        raise SetupError(f"Can't use the encoder {embeddings!r}. {error}") from error


def _sending_text(embeddings: Any) -> Any:
    """OpenAIEmbeddings sends OpenAI's token numbers, which other servers refuse or misread."""
    option = "check_embedding_ctx_length"
    if not getattr(embeddings, option, False) or option in embeddings.model_fields_set:
        return embeddings
    return embeddings if is_at_openai(embeddings) else embeddings.model_copy(update={option: False})


def _check_base_url() -> None:
    if not (url := openai_base_url()):
        return
    with suppress(ValueError):  # as reading a port that isn't a number does
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return
    raise InputError(f"The model's server has no usable address. {CHECK_THE_ADDRESS}")


def _api_key() -> str:
    key = os.getenv("OPENAI_API_KEY", "").strip()  # a file with Windows line ends leaves a \r
    if not (key.isascii() and key.isprintable()):
        raise InputError("OPENAI_API_KEY has characters that no key has. Copy the key again.")
    if not (key or openai_base_url()):
        raise SetupError(f"OPENAI_API_KEY is not set.\n{HOW_TO_CONNECT}")
    return key or "none"  # local servers want no key, but the client wants one
