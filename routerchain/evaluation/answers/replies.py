"""Models' replies, kept between runs under a digest of everything that the model was sent.

The finished prompt holds the variables, passages, history and tools' results, so nothing here has
to know which edits matter.
"""

import json
import logging
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, get_args

from langchain_core.caches import BaseCache
from langchain_core.language_models import BaseLanguageModel
from langchain_core.messages import message_to_dict, messages_from_dict
from langchain_core.outputs import ChatGeneration, Generation

from routerchain.classifier.cache import digest
from routerchain.core.files import cache_folder, write_atomically
from routerchain.evaluation.answers.outcomes import Role, Usage
from routerchain.models.finish import early_stop
from routerchain.models.loading import each_part

DAYS_KEPT = 30
# Where clients keep an address that came from the environment, and so is in none of the fields.
_ADDRESSES = (
    "root_client.base_url",  # OpenAI
    "_client._client.base_url",  # Ollama
    "client._api_client._http_options.base_url",  # Gemini
    "client.meta.endpoint_url",  # Bedrock
)
_NOT_SENT = ("id", "usage_metadata", "response_metadata")

_held: ContextVar[dict[str, tuple[str, bool]]] = ContextVar("held_replies")


class Replies:
    """One run's cache, and its count of calls. With `refresh`, no earlier run's reply is used."""

    def __init__(self, *, refresh: bool = False) -> None:
        self.usage: dict[Role, Usage] = {role: Usage() for role in get_args(Role)}
        self.lock = threading.Lock()
        self._folder, self._refresh, self._writable = cache_folder() / "replies", refresh, True
        self._this_run: dict[str, str] = {}

    def through(self, llm: Any, role: Role, *settings: object) -> Any:
        """A copy of the model that uses this cache. `settings` are any that it will be given."""

        def attach(part: Any) -> Any:
            if not isinstance(part, BaseLanguageModel):
                return part
            # The code of a user's own class may change its replies while its fields stay the same.
            package = type(part).__module__.partition(".")[0]
            lasting = (
                package.startswith(("langchain_", "routerchain")) and package != "langchain_core"
            )
            identity = digest(_identity(part), settings, lasting or id(llm))
            return part.model_copy(update={"cache": _ModelCache(self, role, identity, lasting)})

        return each_part(llm, attach)

    @contextmanager
    def kept_if_sound(self) -> Iterator[None]:
        """The block's new replies are kept only if it ends without an error."""
        held: dict[str, tuple[str, bool]] = {}
        token = _held.set(held)
        try:
            yield
        finally:
            _held.reset(token)
        for key, (text, lasting) in list(held.items()):
            self._this_run[key] = text
            if lasting and self._writable:
                self._write(key, text)

    def read(self, key: str, lasting: bool) -> str | None:
        if key in self._this_run or self._refresh or not lasting:
            return self._this_run.get(key)
        with suppress(OSError, ValueError):
            checksum, _, text = (self._folder / key).read_text("ascii").partition("\n")
            if checksum == digest(key, text):
                with suppress(OSError):
                    (self._folder / key).touch()  # marks it as in use, for `prune`
                return text
        return None

    def hold(self, key: str, text: str, lasting: bool) -> None:
        """Outside a block nobody vouches for a reply, so it lasts for this run alone."""
        if (held := _held.get(None)) is None:
            self._this_run[key] = text
        else:
            held[key] = text, lasting

    def prune(self) -> None:
        oldest = time.time() - DAYS_KEPT * 24 * 3600
        with suppress(OSError):  # another process may be deleting the same files
            for path in self._folder.iterdir():
                if path.stat().st_mtime < oldest:
                    path.unlink()

    def _write(self, key: str, text: str) -> None:
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_atomically(self._folder / key, f"{digest(key, text)}\n{text}".encode())
        except OSError:
            self._writable = False
            logging.getLogger("routerchain").warning(
                "Can't write to %s, so the next run will pay for these answers again. "
                "Set ROUTERCHAIN_CACHE to a folder that you can write to.",
                self._folder,
            )


@dataclass(eq=False, repr=False)
class _ModelCache(BaseCache):
    """What LangChain asks before each call to one model, and tells after it."""

    replies: Replies
    role: Role
    identity: str
    lasting: bool

    def lookup(self, prompt: str, llm_string: str) -> list[Generation] | None:
        text = self.replies.read(self._key(prompt, llm_string), self.lasting)
        usage = self.replies.usage[self.role]
        with self.replies.lock:
            usage.calls += text is None
            usage.cached += text is not None
        return None if text is None else [_generation(**each) for each in json.loads(text)]

    def update(self, prompt: str, llm_string: str, return_val: Sequence[Generation]) -> None:
        messages = [getattr(each, "message", None) for each in return_val]
        tokens = getattr(messages[0], "usage_metadata", None) or {}
        usage = self.replies.usage[self.role]
        with self.replies.lock:
            usage.input_tokens += tokens.get("input_tokens", 0)
            usage.output_tokens += tokens.get("output_tokens", 0)
            usage.unmetered += not tokens
        endings = [each.generation_info or {} for each in return_val]
        endings += [message.response_metadata for message in messages if message]
        if any(map(early_stop, endings)):
            return
        stored = [
            {
                "text": each.text,
                "info": each.generation_info,
                "said": said and message_to_dict(said),
            }
            for each, said in zip(return_val, messages, strict=True)
        ]
        self.replies.hold(
            self._key(prompt, llm_string), json.dumps(stored, default=str), self.lasting
        )

    def clear(self, **kwargs: Any) -> None:
        raise NotImplementedError("Run again with refresh, or delete the cache's folder.")

    def _key(self, prompt: str, llm_string: str) -> str:
        """`llm_string` has the call's tools and format, but may lack the model's name."""
        sent: Any = prompt
        with suppress(ValueError, KeyError, TypeError):  # a completion model's prompt is text
            # A message that comes from the cache differs from the first in its bookkeeping.
            sent = [
                json.dumps(
                    {k: v for k, v in m["kwargs"].items() if k not in _NOT_SENT}, sort_keys=True
                )
                for m in json.loads(prompt)
            ]
        return digest(self.identity, llm_string, sent)


def _generation(text: str, info: dict[str, Any] | None, said: dict[str, Any] | None) -> Generation:
    if said is None:
        return Generation(text=text, generation_info=info)
    return ChatGeneration(message=messages_from_dict([said])[0], generation_info=info)


def _identity(model: Any) -> list[object]:
    """The model's class, its address, and every field that is plain data. Keys are not."""
    addresses = []
    for path in _ADDRESSES:
        with suppress(AttributeError):
            addresses.append(str(attrgetter(path)(model)))
    fields = {name: getattr(model, name) for name in type(model).model_fields}
    return [type(model).__qualname__, addresses, _plain(fields)]


def _plain(value: object) -> object:
    if isinstance(value, Mapping):
        return {str(key): _plain(value[key]) for key in sorted(value, key=str)}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value if isinstance(value, str | int | float | None) else type(value).__name__
