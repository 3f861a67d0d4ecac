"""`Legacy`, the base that lets a class take the place of LangChain's in an old program.

Its subclasses may be written for pydantic 1 (see `pydantic1`), and they mix with langchain-classic,
which is never imported here. A program may give a classic agent our memory, or declare
`destination_chains: Mapping[str, Chain]` and put the agent in it. Both sides check their fields
with `isinstance`, so that holds in both directions:

- `isinstance(classic, Ours)` asks our metaclass.
- `isinstance(ours, Classic)` falls back on `ours.__class__`, which, as with a proxy, names a
  subclass of both. `type(ours)` doesn't change, and no classic code runs on our objects.
"""

import copy
import sys
from abc import ABCMeta
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, Self

from langchain_core.language_models import BaseLanguageModel
from pydantic import BaseModel, v1
from pydantic_core import PydanticUndefined

from routerchain.chains import pydantic1

_CLASSIC_MODULES = {
    "chains.base": "Chain",
    "chains.llm": "LLMChain",
    "chains.conversation.base": "ConversationChain",
    "chains.sequential": "SequentialChain SimpleSequentialChain",
    "chains.transform": "TransformChain",
    "chains.retrieval_qa.base": "RetrievalQA",
    "chains.combine_documents.base": "BaseCombineDocumentsChain",
    "chains.combine_documents.stuff": "StuffDocumentsChain",
    "chains.combine_documents.reduce": "ReduceDocumentsChain",
    "chains.router.base": "RouterChain MultiRouteChain",
    "chains.router.llm_router": "LLMRouterChain",
    "chains.router.embedding_router": "EmbeddingRouterChain",
    "chains.router.multi_prompt": "MultiPromptChain",
    "chains.router.multi_retrieval_qa": "MultiRetrievalQAChain",
    "base_memory": "BaseMemory",
    "memory.chat_memory": "BaseChatMemory",
    "memory.buffer": "ConversationBufferMemory",
    "memory.buffer_window": "ConversationBufferWindowMemory",
    "memory.token_buffer": "ConversationTokenBufferMemory",
    "memory.summary": "ConversationSummaryMemory",
    "memory.summary_buffer": "ConversationSummaryBufferMemory",
}
_COUNTERPARTS = {
    name: (f"langchain_classic.{module}", name)
    for module, names in _CLASSIC_MODULES.items()
    for name in names.split()
} | {"ChatMessageHistory": ("langchain_core.chat_history", "InMemoryChatMessageHistory")}


class _AlsoVersion1(type(v1.BaseModel)):  # type: ignore[misc]
    """Does nothing, but gets `class Mine(Chain, v1.BaseModel)` past Python's metaclass check."""

    __new__: Any = ABCMeta.__new__


class _LegacyType(type(BaseModel), _AlsoVersion1):  # type: ignore[misc]
    @classmethod
    def __prepare__(cls, *args: Any, **kwargs: Any) -> dict[str, object]:
        namespace: dict[str, object] = super().__prepare__(*args, **kwargs)
        caller = sys._getframe(1)
        pydantic1.prepare(namespace, {**caller.f_globals, **caller.f_locals})
        return namespace

    def __new__(
        mcs, name: str, bases: tuple[type, ...], namespace: dict[str, Any], **kwargs: Any
    ) -> type:
        if not namespace.get("__module__", "").startswith("routerchain."):
            bases = tuple(base for base in bases if base is not v1.BaseModel)
            pydantic1.upgrade(namespace, bases)
        made: Any = super().__new__(mcs, name, bases, namespace, **kwargs)
        if not made.__pydantic_complete__:  # pydantic took this frame for the class statement's
            made.model_rebuild(raise_errors=False, _types_namespace=sys._getframe(1).f_locals)
        return made  # type: ignore[no-any-return]

    def __instancecheck__(cls, instance: Any) -> bool:
        return super().__instancecheck__(instance) or isinstance(instance, _counterpart(cls) or ())

    def __getattr__(cls, name: str) -> Any:
        """In pydantic 1, `_TEMPLATE = "..."` was a class attribute, read as `cls._TEMPLATE`."""
        private = super().__getattr__(name)
        return private if private.default is PydanticUndefined else private.default


class _Legacy(BaseModel, metaclass=_LegacyType):
    @property  # type: ignore[misc]
    def __class__(self) -> type:
        own = type(self)
        classic = next(filter(None, map(_counterpart, _with_counterparts(own))), own)
        return own if issubclass(own, classic) else _both(own, classic)

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        """pickle's own way refuses an object whose `__class__` isn't its type."""
        return _new, (type(self),), self.__getstate__()

    def __getstate__(self) -> dict[Any, Any]:
        state = super().__getstate__()
        fields = {k: _Reconnected(v) if _is_connected(v) else v for k, v in vars(self).items()}
        return {**state, "__dict__": fields}

    def __deepcopy__(self, memo: dict[int, Any] | None = None) -> Self:
        memo = {} if memo is None else memo
        for model in filter(_is_connected, vars(self).values()):
            memo.setdefault(id(model), copy.copy(model))
        return super().__deepcopy__(memo)


def _is_connected(value: Any) -> bool:
    """Whether it is a model with an HTTP client, which can't be pickled or deep-copied."""
    return isinstance(value, BaseLanguageModel) and getattr(value, "client", None) is not None


class _Reconnected:
    """Pickles as a model's settings, from which a new client is made."""

    def __init__(self, model: BaseModel) -> None:
        self.model = model

    def __reduce__(self) -> tuple[Any, ...]:
        kind, given = type(self.model), self.model.model_fields_set
        settings = {k: v for k, v in self.model if k in given and not k.endswith("client")}
        return partial(kind, **settings), ()


if TYPE_CHECKING:  # mypy works out a model's arguments only under pydantic's own metaclass

    class Legacy: ...
else:
    Legacy = _Legacy


def _new(cls: Any) -> Any:
    return cls.__new__(cls)


@lru_cache(256)
def _with_counterparts(cls: type) -> list[type]:
    return [each for each in cls.__mro__ if each.__name__ in _COUNTERPARTS]


def _counterpart(cls: type) -> type | None:
    """LangChain's class for one of ours, if the program has imported it."""
    if cls.__name__ not in _COUNTERPARTS or not cls.__module__.startswith("routerchain."):
        return None
    module, name = _COUNTERPARTS[cls.__name__]
    return getattr(sys.modules.get(module), name, None)


@lru_cache(256)
def _both(own: type, classic: type) -> type:
    """Made behind pydantic's back, so that it has the fields and validators of `own` alone."""
    names = {"__module__": own.__module__, "__qualname__": own.__qualname__}
    return ABCMeta.__new__(type(own), own.__name__, (own, classic), names)
