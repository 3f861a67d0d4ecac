"""What is kept on disk between runs: texts' vectors, and named sets of arrays.

Everything is named by a digest of what it was made from and carries a checksum. An entry that is
damaged, or from another release, is therefore just missing, and is made again. Nothing is pickled.
"""

import hashlib
import io
import json
import logging
import sqlite3
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from routerchain.core.files import cache_folder, write_atomically

Arrays = Mapping[str, NDArray[Any]]

FILES_KEPT = 32


def digest(*parts: object) -> str:
    return hashlib.blake2b(json.dumps(parts).encode(), digest_size=16).hexdigest()


@cache
def code_digest() -> str:
    """Changes with this package's files, so that a fit is read only by the code that made it."""
    files = sorted(path for path in Path(__file__).parent.iterdir() if path.is_file())
    return digest([zlib.crc32(path.read_bytes()) for path in files])


def arrays_path(kind: str, name: str) -> Path:
    return cache_folder() / kind / f"{name}.npz"


def load_arrays(kind: str, name: str) -> Arrays | None:
    path = arrays_path(kind, name)
    try:
        with path.open("rb") as file, np.load(file) as archive:
            arrays = dict(archive)
        if arrays.pop("contents").tolist() != [name, *arrays]:
            return None
    except Exception:  # zipfile and numpy each have many ways to report a damaged file
        return None
    with suppress(OSError):
        path.touch()  # marks it as in use, for `save_arrays`
    return arrays


def save_arrays(kind: str, name: str, arrays: Arrays) -> None:
    """Store arrays, and delete the least recently used of their kind."""
    folder = cache_folder() / kind
    archive = io.BytesIO()
    np.savez(archive, allow_pickle=False, **arrays, contents=[name, *arrays])
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(arrays_path(kind, name), archive.getvalue())
    except OSError:
        _warn_unwritable(cache_folder())
    with suppress(OSError):  # another process may be deleting the same files
        for path in sorted(folder.glob("*.npz"), key=lambda p: p.stat().st_mtime)[:-FILES_KEPT]:
            path.unlink()


def load_vectors(model: str, texts: Sequence[str]) -> dict[str, bytes]:
    """The stored vectors of those texts that have one."""
    found = {}
    with _tolerating_faults(model) as path, closing(_connect(path)) as database:
        database.execute("BEGIN")
        for text in texts:
            key = digest(text)
            query = "SELECT CAST(vector AS BLOB), checksum FROM vectors WHERE key = ?"
            row = database.execute(query, [key]).fetchone()
            if row and row[0] and _checksum(key, row[0]) == row[1]:
                found[text] = row[0]
    return found


def save_vectors(model: str, vectors: Mapping[str, bytes]) -> None:
    keyed = {digest(text): vector for text, vector in vectors.items()}
    rows = [(key, vector, _checksum(key, vector)) for key, vector in keyed.items()]
    with _tolerating_faults(model) as path, closing(_connect(path)) as database, database:
        database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", rows)


def _checksum(key: str, vector: bytes) -> int:
    return zlib.crc32(key.encode() + vector)


def _connect(path: Path) -> sqlite3.Connection:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    database = sqlite3.connect(path, timeout=30)
    try:
        database.execute("CREATE TABLE IF NOT EXISTS vectors (key PRIMARY KEY, vector, checksum)")
    except BaseException:
        database.close()
        raise
    return database


@contextmanager
def _tolerating_faults(model: str) -> Iterator[Path]:
    """The path of a model's vectors. A fault in it costs only the time to embed them again."""
    path = cache_folder() / "vectors" / f"{model}.sqlite"
    try:
        yield path
    except (OSError, sqlite3.DatabaseError, UnicodeDecodeError) as error:
        code = getattr(error, "sqlite_errorcode", 0)
        if isinstance(error, OSError) or code in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY):
            _warn_unwritable(cache_folder())
        elif code != sqlite3.SQLITE_BUSY:
            with suppress(OSError):
                path.unlink()  # damaged


@cache
def _warn_unwritable(folder: Path) -> None:
    logging.getLogger("routerchain").warning(
        "routerchain can't write to its cache folder, %s, so every start will be slow. "
        "Set ROUTERCHAIN_CACHE to a folder that you can write to.",
        folder,
    )
