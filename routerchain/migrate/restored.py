"""The methods, arguments and ways of subclassing that langchain-core has dropped, put back."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

from langchain_core.language_models import (
    LLM,
    BaseChatModel,
    BaseLanguageModel,
    BaseLLM,
    SimpleChatModel,
)
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.output_parsers import BaseOutputParser
from langchain_core.prompts import BaseChatPromptTemplate, StringPromptTemplate
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool

from routerchain.chains import pydantic1
from routerchain.chains.legacy import Legacy
from routerchain.migrate.hooks import is_program
from routerchain.migrate.table import CONFIG_KEYWORDS, INPUT_KEYWORDS, RETRIEVER_METHODS

Method = Callable[..., Any]

_PYDANTIC: Any = type(BaseTool)
_SUBCLASSED: tuple[Any, ...] = (
    *(LLM, BaseLLM, BaseChatModel, SimpleChatModel, BaseRetriever, BaseTool),
    *(BaseOutputParser, BaseChatPromptTemplate, StringPromptTemplate),
)


def install() -> None:
    _restore(BaseLanguageModel, "__call__")
    _restore(BaseLanguageModel, "call_as_llm", convert=_text)
    _restore(BaseLanguageModel, "predict", "apredict", convert=_text)
    _restore(BaseLanguageModel, "predict_messages", "apredict_messages", convert=_message)
    _restore(BaseRetriever, *RETRIEVER_METHODS)
    _restore(BaseTool, "__call__")
    _accept_callback_manager(BaseLanguageModel)
    _accept_callback_manager(BaseTool)
    for cls in _SUBCLASSED:
        cls.__class__ = _OldStyle


class _OldStyle(type(Legacy)):  # type: ignore[misc]
    """Reads the program's own subclasses as pydantic 1 and the old BaseRetriever did.

    It extends our metaclass only so that a class can have bases of both kinds.
    """

    __instancecheck__ = _PYDANTIC.__instancecheck__

    @classmethod
    def __prepare__(cls, *args: Any, **kwargs: Any) -> dict[str, object]:
        namespace: dict[str, object] = _PYDANTIC.__prepare__(*args, **kwargs)
        if is_program(visible := sys._getframe(1).f_globals):
            pydantic1.prepare(namespace, visible)
        return namespace

    def __new__(
        mcs, name: str, bases: tuple[type, ...], namespace: dict[str, Any], **kwargs: Any
    ) -> Any:
        caller = sys._getframe(1)
        if is_program(caller.f_globals):
            pydantic1.upgrade(namespace, bases)
            for method in RETRIEVER_METHODS:
                if method in namespace and any(issubclass(base, BaseRetriever) for base in bases):
                    namespace.setdefault(f"_{method}", namespace[method])
        made = _PYDANTIC.__new__(mcs, name, bases, namespace, **kwargs)
        if not made.__pydantic_complete__:  # pydantic took this frame for the class statement's
            made.model_rebuild(raise_errors=False, _types_namespace=caller.f_locals)
        return made


def _restore(
    cls: type, name: str, async_name: str | None = None, convert: Method = lambda result: result
) -> None:
    def method(self: Runnable[Any, Any], *args: Any, **kwargs: Any) -> Any:
        return convert(self.invoke(**_invoke_arguments(*args, **kwargs)))

    async def async_method(self: Runnable[Any, Any], *args: Any, **kwargs: Any) -> Any:
        return convert(await self.ainvoke(**_invoke_arguments(*args, **kwargs)))

    setattr(cls, name, method)
    if async_name:
        setattr(cls, async_name, async_method)


def _invoke_arguments(*args: Any, **kwargs: Any) -> dict[str, Any]:
    given = dict(zip(("input", "stop", "callbacks"), args, strict=False))
    given |= {"input" if key in INPUT_KEYWORDS else key: value for key, value in kwargs.items()}
    config = {key: given.pop(key) for key in CONFIG_KEYWORDS if key in given}
    return {"config": config, **given}


def _text(reply: str | BaseMessage) -> Any:
    return reply if isinstance(reply, str) else reply.content


def _message(reply: str | BaseMessage) -> BaseMessage:
    return AIMessage(reply) if isinstance(reply, str) else reply


def _accept_callback_manager(cls: Any) -> None:
    construct = cls.__init__

    @wraps(construct)
    def __init__(self: Any, *args: Any, callback_manager: Any = None, **kwargs: Any) -> None:
        if callback_manager is not None:
            kwargs["callbacks"] = callback_manager
        construct(self, *args, **kwargs)

    cls.__init__ = __init__
