"""A saved store: the index, as faiss reads it, and then everything else as one line of JSON.

One file can be replaced atomically, and faiss ignores what follows an index.
"""

import json
import zlib
from datetime import date, datetime
from pathlib import Path, PurePath
from typing import Any

import faiss
import numpy as np

from routerchain.core.errors import InputError

FORMAT_VERSION = 1


def packed(index: Any, rest: dict[str, Any]) -> bytes:
    vectors = b"" if index is None else faiss.serialize_index(index).tobytes()
    head = {"routerchain_faiss": FORMAT_VERSION, "crc32": zlib.crc32(vectors)}
    return vectors + b"\n" + json.dumps(head | rest, default=_tagged).encode()


def unpacked(saved: bytes) -> tuple[Any, dict[str, Any]]:
    vectors, _, line = saved.rpartition(b"\n")
    if not line.startswith(b'{"routerchain_faiss"'):
        raise InputError(
            "It is either cut short or an index of LangChain's, whose documents are in a pickle. "
            "A pickle can run any code, so it isn't read. Build the index again with "
            "FAISS.from_documents, or convert it as docs/chains.md shows."
        )
    try:
        rest = json.loads(line, object_hook=_untagged)
    except ValueError as error:
        raise InputError("Its documents are damaged. Build the index again.") from error
    if rest["routerchain_faiss"] != FORMAT_VERSION:
        raise InputError("It was saved by a later routerchain. Upgrade to read it.")
    if rest["crc32"] != zlib.crc32(vectors):
        raise InputError("Its vectors are damaged. Build the index again.")
    return faiss.deserialize_index(np.frombuffer(vectors, np.uint8)) if vectors else None, rest


# What loaders put in metadata and JSON lacks.
_TAGS: dict[str, Any] = {
    "__datetime__": datetime.fromisoformat,
    "__date__": date.fromisoformat,
    "__path__": Path,
}


def _tagged(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, date):
        return {"__datetime__" if isinstance(value, datetime) else "__date__": value.isoformat()}
    if isinstance(value, PurePath):
        return {"__path__": str(value)}
    raise InputError(f"Can't save a {type(value).__name__} in metadata. Store it as text.")


def _untagged(value: dict[str, Any]) -> object:
    tag = next(iter(value), None)
    return _TAGS[tag](value[tag]) if len(value) == 1 and tag in _TAGS else value
