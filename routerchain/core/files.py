"""Reading and writing users' files."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from routerchain.core.errors import InputError, LimitError
from routerchain.limits import FILE_BYTES


def read_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        data = file.read(FILE_BYTES + 1)
    if len(data) > FILE_BYTES:
        raise LimitError(f"{path} is larger than the limit of {FILE_BYTES >> 20} MiB. Split it.")
    return data


def read_text(path: Path) -> str:
    try:
        return read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from error


def write_atomically(path: Path, data: bytes) -> None:
    """Replace a file's content, so that a reader or a crash finds the old or the new, whole."""
    path = path.resolve()  # a symbolic link stays a link
    draft = _draft_beside(path)
    try:
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, str(path)) from error  # not the draft's name
    finally:
        draft.unlink(missing_ok=True)


def create_files(folder: Path, files: Mapping[str, bytes]) -> list[Path]:
    """Write new files under a folder: all of them or none, and never over one that exists."""
    target = folder if folder.exists() else _draft_beside(folder)
    created: list[Path] = []
    try:
        for name, data in files.items():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            with (target / name).open("xb") as file:
                created.append(target / name)
                file.write(data)
        if target != folder:
            target.rename(folder)
    except BaseException:
        for path in created:
            path.unlink()
        if target != folder:
            shutil.rmtree(target, ignore_errors=True)
        raise
    return [folder / name for name in files]


def _draft_beside(path: Path) -> Path:
    return path.with_name(f".{os.urandom(8).hex()}.tmp")
