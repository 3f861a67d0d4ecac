"""Reading the pickles that LangChain saved its stores in, as data.

A pickle runs code by naming it. Here no name is ever imported: each becomes a `_Record` of what
the pickle asked for, and the few kinds of record that a store holds are then read by hand.
"""

import io
import pickle
from collections.abc import Callable
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from pathlib import Path
from typing import Any, Self
from uuid import UUID

import faiss
import numpy as np

from routerchain.core.errors import InputError, excerpt


class _Record:
    name: str
    args: tuple[Any, ...]
    state: Any = None
    items: dict[Any, Any]

    def __new__(cls, *args: Any) -> Self:
        record = super().__new__(cls)
        record.args, record.items = args, {}
        return record

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __setitem__(self, key: Any, value: Any) -> None:
        self.items[key] = value


class _Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type[_Record]:
        return type("Record", (_Record,), {"name": name})  # classes moved, but kept their names


def unpickled(saved: bytes, vectors: bytes | None = None) -> tuple[Any, dict[str, Any]]:
    """The index and the rest of a store, in the shape that `saving.packed` takes.

    `save_local` kept the vectors in a file of their own. `serialize_to_bytes` and `pickle.dump`
    put them in the pickle.
    """
    try:
        index, docstore, ids, normalize = _parts(_Reader(io.BytesIO(saved)).load(), vectors)
        if set(ids) != set(range(index.ntotal)):
            raise InputError(
                f"It has {index.ntotal} vectors for {len(ids)} documents, so they weren't saved "
                "together. Build the index again."
            )
        documents, seen = [], set()
        for row in range(index.ntotal):
            id, fields = _plain(ids[row]), docstore.state["_dict"][ids[row]].state["__dict__"]
            id = f"{id}-{row}" if str(id) in seen else str(id)  # early versions let ids repeat
            seen.add(id)
            documents.append([id, str(_plain(fields["page_content"])), _plain(fields["metadata"])])
    except InputError:
        raise
    except Exception as error:  # a damaged pickle can raise any kind
        raise InputError(
            "Its pickle is damaged, or holds no FAISS store. Build the index again with "
            "FAISS.from_documents."
        ) from error
    settings = {"normalize_L2": normalize, "distance_strategy": "EUCLIDEAN_DISTANCE"}
    return index, settings | {"documents": documents}


def _parts(found: Any, vectors: bytes | None) -> tuple[Any, Any, dict[int, Any], bool]:
    normalize = False
    if isinstance(found, _Record):
        normalize = bool(found.state.get("_normalize_L2"))
        found = [found.state[key] for key in ("index", "docstore", "index_to_docstore_id")]
    *index, docstore, ids = found
    if vectors is None:
        if not index or index[0] is None:
            raise InputError("Its vectors are missing. Put its .faiss file beside it.")
        vectors = index[0].state["this"]
    return faiss.deserialize_index(np.frombuffer(vectors, np.uint8)), docstore, ids, normalize


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {_plain(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return type(value)(map(_plain, value))
    if not isinstance(value, _Record | type):
        return value
    record: Any = value
    if isinstance(record, type) or record.name not in _READERS:
        raise InputError(
            f"Its pickle holds a {excerpt(record.name)}, which can't be read without running "
            "code. Build the index again with FAISS.from_documents."
        )
    return _READERS[record.name](record)


def _built_by(make: Callable[..., Any]) -> Callable[[_Record], Any]:
    return lambda record: make(*_plain(record.args))


def _numbers(data: bytes, dtype: _Record, shape: Any = (), order: Any = "C") -> Any:
    kind = np.dtype(dtype.state[1] + dtype.args[0])
    return np.frombuffer(data, kind).reshape(shape, order=order).tolist()


def _array(record: _Record) -> Any:
    _, shape, dtype, by_column, data = record.state
    if isinstance(data, list):  # an array of objects
        return np.array(_plain(data), object).reshape(shape).tolist()
    return _numbers(data, dtype, shape, "F" if by_column else "C")


# What loaders put in metadata, by the name that a pickle gives to whatever makes it.
_READERS: dict[str, Callable[[_Record], Any]] = {
    **{
        kind.__name__: _built_by(kind)
        for kind in (date, datetime, time, timedelta, timezone, Decimal, set, frozenset)
    },
    **dict.fromkeys(
        ("PosixPath", "WindowsPath", "PurePosixPath", "PureWindowsPath"), _built_by(Path)
    ),
    **dict.fromkeys(("OrderedDict", "defaultdict"), lambda record: _plain(record.items)),
    "UUID": lambda record: UUID(int=record.state["int"]),
    "scalar": lambda record: _numbers(record.args[1], record.args[0]),
    "_reconstruct": _array,
    "_frombuffer": lambda record: _numbers(*record.args),
}
