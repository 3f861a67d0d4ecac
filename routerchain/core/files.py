"""Reading and writing users' files."""

import os
import shutil
import zlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from routerchain.core.errors import InputError, LimitError
from routerchain.limits import FILE_BYTES

_DRAFT = ".routerchain-{}.tmp"


def cache_folder() -> Path:
    return Path(os.environ.get("ROUTERCHAIN_CACHE") or user_cache_path("routerchain")).expanduser()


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
        _write_draft(draft, data, path.stat().st_mode & 0o7777 if path.exists() else None)
        draft.replace(path)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, str(path)) from error  # not the draft's name
    finally:
        draft.unlink(missing_ok=True)


def create_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """Make a new folder, which appears with all of its files or not at all."""
    draft = _draft_beside(folder)
    try:
        for name, data in files.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            with (draft / name).open("xb") as file:
                file.write(data)
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def remove_drafts(paths: Iterable[Path]) -> None:
    """Remove what a killed process left, when it was writing these files or folders."""
    wanted = {(path.parent, _tag(path)) for path in paths}
    for folder in {folder for folder, _ in wanted}:
        for draft in folder.glob(_DRAFT.format("*-*")):
            if (folder, draft.name.split("-")[1]) in wanted:
                shutil.rmtree(draft) if draft.is_dir() else draft.unlink()


def _write_draft(draft: Path, data: bytes, mode: int | None) -> None:
    def fill(descriptor: int) -> None:
        with open(descriptor, "wb", closefd=False) as file:
            file.write(data)
        os.fsync(descriptor)

    # On Linux the file has no name until it is whole, so a kill while writing leaves nothing.
    with suppress(AttributeError, OSError):
        descriptor = os.open(draft.parent, os.O_TMPFILE | os.O_WRONLY, 0o666)
        try:
            if mode is not None:
                os.fchmod(descriptor, mode)
            fill(descriptor)
            # Python follows the link in /proc only when it is given a `src_dir_fd`.
            os.link(f"/proc/self/fd/{descriptor}", draft, src_dir_fd=descriptor)
            return
        finally:
            os.close(descriptor)
    with draft.open("xb") as file:
        if mode is not None:
            draft.chmod(mode)
        fill(file.fileno())


def _draft_beside(path: Path) -> Path:
    return path.with_name(_DRAFT.format(f"{_tag(path)}-{os.urandom(8).hex()}"))


def _tag(path: Path) -> str:
    """Stands for a name, which may be too long to be part of another."""
    return f"{zlib.crc32(os.fsencode(path.name)):x}"
