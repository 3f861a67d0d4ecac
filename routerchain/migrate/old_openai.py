"""langchain-openai's classes, taking the arguments and settings of 2023 as well as today's.

`migrate` imports these where a program may need that. `run` gives it to the originals.
"""

import os
from functools import cache
from typing import Any, TypeVar
from urllib.parse import urlsplit

import langchain_openai as today
import openai

from routerchain.migrate.chat_as_text import chat_as_text

Fields = dict[str, Any]
Class = TypeVar("Class", bound=type)

_ON_AZURE: dict[type, type] = {
    today.ChatOpenAI: today.AzureChatOpenAI,
    today.OpenAI: today.AzureOpenAI,
    today.OpenAIEmbeddings: today.AzureOpenAIEmbeddings,
}
_AZURE = tuple(_ON_AZURE.values())


@cache
def install() -> None:
    for cls in (*_ON_AZURE, *_AZURE):
        _with_old_arguments(cls)


def _with_old_arguments(cls: Class) -> Class:
    """The metaclass does it, because the arguments can call for a model of another class."""
    cls.__class__ = type(type(cls).__name__, (type(cls),), {"__call__": _construct})
    return cls


def _construct(cls: type, /, *args: Any, **fields: Any) -> Any:
    asked = cls.__bases__[0] if cls.__module__ == __name__ else cls
    is_known = asked in _ON_AZURE or issubclass(asked, _AZURE)  # other subclasses have their own
    needed = _modernise(asked, fields) if is_known else asked
    if needed in (today.OpenAI, today.AzureOpenAI):
        chat = today.ChatOpenAI if needed is today.OpenAI else today.AzureChatOpenAI
        if model := chat_as_text(chat, fields):
            return model
    return type.__call__(cls if needed is asked else needed, *args, **fields)


def _modernise(cls: type, fields: Fields) -> type:
    """Change the arguments to today's, and give the class that takes them."""
    is_embeddings = issubclass(cls, today.OpenAIEmbeddings)
    if extra := fields.pop("model_kwargs", None):
        fields["model_kwargs"] = extra = dict(extra)
    if headers := _take(fields, "headers") or _take(extra, "headers"):
        fields["default_headers"] = headers
    if is_embeddings and (
        name := _take(fields, "model_name", "document_model_name", "query_model_name")
    ):
        fields["model"] = name
    engine = _take(fields, "engine", "deployment_id", "deployment_name", "deployment")
    engine = _take(extra, "engine", "deployment_id") or engine
    api_type = str(_take(fields, "openai_api_type", "api_type") or _setting("api_type")).lower()
    if api_type.startswith("azure") and (engine or is_embeddings):
        cls = _ON_AZURE.get(cls, cls)
    if issubclass(cls, _AZURE):
        _address_azure(fields, engine, api_type)
    elif is_embeddings:
        fields |= {"openai_api_type": api_type} | ({"deployment": engine} if engine else {})
    elif engine and not fields.keys() & {"model", "model_name"}:
        fields["model"] = engine
    return cls


def _address_azure(fields: Fields, deployment: str | None, api_type: str) -> None:
    address = _take(fields, "openai_api_base", "base_url", "api_base")
    endpoint = _take(fields, "azure_endpoint") or (
        not address and os.getenv("AZURE_OPENAI_ENDPOINT")
    )
    address = (address or _setting("api_base")).rstrip("/")
    deployment = _take(fields, "azure_deployment") or deployment
    if not endpoint and "/openai/" in urlsplit(address).path:  # the whole path is given
        fields |= {"base_url": address, "azure_endpoint": None, "azure_deployment": None}
        if deployment and not fields.keys() & {"model", "model_name"}:
            fields["model"] = deployment
    else:
        endpoint = endpoint or address.removesuffix("/openai") or None
        fields |= {"base_url": None, "azure_endpoint": endpoint, "azure_deployment": deployment}
    if version := _take(fields, "openai_api_version", "api_version") or _setting("api_version"):
        fields["api_version"] = version
    if api_type in ("azure_ad", "azuread"):
        key = _take(fields, "openai_api_key", "api_key") or _setting("api_key")
        fields.setdefault("azure_ad_token", key or None)


def _take(fields: Fields | None, *names: str) -> Any:
    """Remove all of these spellings of an argument, and give the first one's value."""
    return next(filter(None, [fields.pop(name, None) for name in names if fields]), None)


def _setting(name: str) -> str:
    return os.getenv(f"OPENAI_{name.upper()}") or getattr(openai, name, None) or ""


@_with_old_arguments
class OpenAI(today.OpenAI):
    """langchain-openai's `OpenAI`, which switches to the chat API for GPT-3.5 and GPT-4.

    The old class did so, and `routerchain migrate` imports this one where a program may rely on
    that. It takes the arguments of `langchain_openai.OpenAI`.

    Example:
        ```python
        from routerchain import OpenAI

        print(OpenAI(model_name="gpt-4o-mini").invoke("Hello"))
        ```
    """


@_with_old_arguments
class ChatOpenAI(today.ChatOpenAI):
    """With an `engine` and the API type "azure", it gives an `AzureChatOpenAI`."""


@_with_old_arguments
class OpenAIEmbeddings(today.OpenAIEmbeddings):
    """With the API type "azure", it gives an `AzureOpenAIEmbeddings`."""


@_with_old_arguments
class AzureOpenAI(today.AzureOpenAI):
    """The endpoint may be in `openai_api_base`, OPENAI_API_BASE or `openai.api_base`."""


@_with_old_arguments
class AzureChatOpenAI(today.AzureChatOpenAI):
    """The endpoint may be in `openai_api_base`, OPENAI_API_BASE or `openai.api_base`."""


@_with_old_arguments
class AzureOpenAIEmbeddings(today.AzureOpenAIEmbeddings):
    """The endpoint may be in `openai_api_base`, OPENAI_API_BASE or `openai.api_base`."""
