"""Changes to a folder's files that are made one writer at a time, and all or not at all.

The lock and the undo log are kept in the cache, so that neither shows in the user's repository.
The log outlives a process that is killed, and whoever next opens the folder rolls its edit back.
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from routerchain.core.errors import InputError, SetupError
from routerchain.core.files import (
    cache_folder,
    create_folder,
    read_bytes,
    remove_drafts,
    write_atomically,
)
from routerchain.limits import EDIT_WAIT_SECONDS


class Transaction:
    """Files to write when the block of `transaction` ends. Until then, only `read` sees them."""

    def __init__(self) -> None:
        self.old: dict[Path, bytes | None] = {}
        self.new: dict[Path, bytes] = {}

    def read(self, path: Path) -> bytes | None:
        """A file's content, or None if there is no such file."""
        if path not in self.old:
            self.old[path] = _content(path)
        return self.new.get(path, self.old[path])

    def write(self, path: Path, data: bytes) -> None:
        if self.read(path) != data:
            self.new[path] = data

    def create(self, path: Path, data: bytes) -> None:
        if self.read(path) not in (None, data):
            raise InputError(f"{path} exists, and would be overwritten. Rename or remove it.")
        self.write(path, data)


@contextmanager
def transaction(folder: Path) -> Iterator[Transaction]:
    """Lock a folder against other threads and processes, and commit the block's changes."""
    log = _undo_log(folder)
    with _lock(log.with_suffix(".lock"), folder):
        _roll_back(log)
        changes = Transaction()
        yield changes
        if changes.new:
            _commit(changes, folder, log)


def settle(folder: Path) -> None:
    """Before reading a folder: wait for an edit that is being written, or undo a killed one."""
    if os.path.exists(_undo_log(folder)):  # noqa: PTH110 (Path.exists raises if it may not look)
        with transaction(folder):
            pass


def _commit(changes: Transaction, folder: Path, log: Path) -> None:
    for path in changes.new:
        if _content(path) != changes.old[path]:  # an editor takes no lock
            raise InputError(f"{path} was changed meanwhile, so nothing was written. Try again.")
    files = {path.resolve(): (changes.old[path], data) for path, data in changes.new.items()}
    folders = sorted({each for path in files for each in path.parents if not each.exists()})
    undo = {
        "folder": str(folder.resolve()),
        "folders": [str(each) for each in folders],
        # Latin-1 gives each byte a character of its own, which JSON can hold.
        "files": {
            str(path): [None if old is None else old.decode("latin-1"), _digest(new)]
            for path, (old, new) in files.items()
        },
    }
    write_atomically(log, json.dumps(undo).encode())
    try:
        if folder.exists():
            for path, (_, data) in files.items():
                path.parent.mkdir(parents=True, exist_ok=True)
                write_atomically(path, data)
        else:
            create_folder(folder, {str(p.relative_to(folder)): d for p, d in changes.new.items()})
    except BaseException:
        _roll_back(log)
        raise
    log.unlink()


def _roll_back(log: Path) -> None:
    if not log.exists():
        return
    undo: dict[str, Any] = json.loads(log.read_bytes())
    remove_drafts(map(Path, [undo["folder"], *undo["files"]]))
    for name, (old, digest) in reversed(undo["files"].items()):
        path = Path(name)
        # Any other content was never replaced, or is a person's later work.
        if os.path.isfile(path) and _digest(path.read_bytes()) == digest:  # noqa: PTH113
            if old is None:
                path.unlink()
            else:
                write_atomically(path, old.encode("latin-1"))
    for name in reversed(undo["folders"]):
        with suppress(OSError):  # it was never made, or is no longer empty
            Path(name).rmdir()
    log.unlink()


@contextmanager
def _lock(file: Path, folder: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout

    lock = FileLock(file)
    try:
        file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        lock.acquire(timeout=EDIT_WAIT_SECONDS)
    except Timeout as error:
        raise SetupError(
            f"Another edit has held {folder} for {EDIT_WAIT_SECONDS} seconds. Try again."
        ) from error
    except OSError as error:
        raise SetupError(
            f"{folder} can't be locked for editing: {error}. "
            "Set ROUTERCHAIN_CACHE to a folder that you can write to."
        ) from error
    try:
        yield
    finally:
        lock.release()


def _undo_log(folder: Path) -> Path:
    return cache_folder() / "edits" / f"{_digest(os.fsencode(os.path.realpath(folder)))}.json"


def _content(path: Path) -> bytes | None:
    return read_bytes(path) if path.exists() else None


def _digest(data: bytes) -> str:
    return sha256(data).hexdigest()
