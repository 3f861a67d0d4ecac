"""A saved store: the index, as faiss reads it, and then everything else as one line of JSON.

One file can be replaced atomically, and faiss ignores what follows an index.
"""

import json
import zlib
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path, PurePath
from typing import Any
from uuid import UUID

import faiss
import numpy as np

from routerchain.chains.faiss.pickles import unpickled
from routerchain.core.errors import InputError
from routerchain.core.files import write_atomically

FORMAT_VERSION = 2

_MARK = b'{"routerchain_faiss"'


def packed(index: Any, rest: dict[str, Any]) -> bytes:
    vectors = b"" if index is None else faiss.serialize_index(index).tobytes()
    head = {"routerchain_faiss": FORMAT_VERSION, "crc32": zlib.crc32(vectors)}
    return vectors + b"\n" + json.dumps(_tagged(head | rest)).encode()


def is_ours(saved: bytes) -> bool:
    return saved.startswith(_MARK, saved.rfind(b"\n") + 1)


def unpacked(saved: bytes) -> tuple[Any, dict[str, Any]]:
    if not is_ours(saved):
        raise InputError(
            "It is either cut short or a store of LangChain's, which is a pickle. If so, write it "
            "to a .pkl file and convert that with: routerchain convert-index FILE"
        )
    vectors, _, line = saved.rpartition(b"\n")
    try:
        rest = json.loads(line, object_hook=_untagged)
    except ValueError as error:
        raise InputError("Its documents are damaged. Build the index again.") from error
    if rest["routerchain_faiss"] > FORMAT_VERSION:
        raise InputError("It was saved by a later routerchain. Upgrade to read it.")
    if rest["crc32"] != zlib.crc32(vectors):
        raise InputError("Its vectors are damaged. Build the index again.")
    return faiss.deserialize_index(np.frombuffer(vectors, np.uint8)) if vectors else None, rest


def convert(pickle: Path) -> int | None:
    """Save a store of LangChain's as the .faiss file beside its pickle, and count its documents.

    None means that it was converted before. LangChain can still read the pair of files.
    """
    target = pickle.with_suffix(".faiss")
    vectors = target.read_bytes() if target.exists() else None
    if vectors and is_ours(vectors):
        return None
    try:
        index, rest = unpickled(pickle.read_bytes(), vectors)
        write_atomically(target, packed(index, rest))
    except InputError as error:
        raise InputError(f"Can't convert {pickle}. {error}") from None
    return len(rest["documents"])


# What metadata may hold and JSON lacks: the type, how it is written, and how it is read.
_TAGS: dict[str, tuple[type, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "__datetime__": (datetime, datetime.isoformat, datetime.fromisoformat),
    "__date__": (date, date.isoformat, date.fromisoformat),
    "__time__": (time, time.isoformat, time.fromisoformat),
    "__timedelta__": (
        timedelta,
        lambda span: [span.days, span.seconds, span.microseconds],
        lambda parts: timedelta(*parts),
    ),
    "__path__": (PurePath, str, Path),
    "__uuid__": (UUID, str, UUID),
    "__decimal__": (Decimal, str, Decimal),
    "__bytes__": (bytes, bytes.hex, bytes.fromhex),
    "__tuple__": (tuple, list, tuple),
    "__set__": (set, list, set),
    "__frozenset__": (frozenset, list, frozenset),
    "__pairs__": (dict, lambda keyed: [[*pair] for pair in keyed.items()], dict),
}


def _tagged(value: object) -> object:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.generic | np.ndarray):
        return _tagged(value.tolist())
    if isinstance(value, list):
        return [_tagged(each) for each in value]
    if isinstance(value, dict) and all(isinstance(key, str) and key not in _TAGS for key in value):
        return {key: _tagged(each) for key, each in value.items()}
    for tag, (kind, write, _) in _TAGS.items():
        if isinstance(value, kind):
            return {tag: _tagged(write(value))}
    raise InputError(f"Can't save a {type(value).__name__} in metadata. Store it as text.")


def _untagged(value: dict[str, Any]) -> object:
    tag = next(iter(value), None)
    return _TAGS[tag][2](value[tag]) if len(value) == 1 and tag in _TAGS else value
