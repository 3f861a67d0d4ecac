"""Which files a catalog may read: documents in its own folder, wherever links lead."""

import os
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from routerchain.core.errors import InputError, excerpt

MARKDOWN_SUFFIXES = (".md", ".markdown")
DATA_SUFFIXES = (".json", ".yaml", ".yml")
TEXT_SUFFIXES = (*MARKDOWN_SUFFIXES, ".txt", ".rst")
CONVERTED_SUFFIXES = (".pdf", ".docx", ".html", ".htm")
DOCUMENT_SUFFIXES = (*TEXT_SUFFIXES, *CONVERTED_SUFFIXES)


def confined(folder: Path, path: Path, suffixes: tuple[str, ...]) -> Path:
    """The real path of a file, which must be of the given kinds and inside the folder."""
    real = _inside(folder, path)
    if not real.is_file():
        raise InputError(
            f"There is no file {_shown(folder, path)}. Name one in the catalog's folder."
        )
    # Checked after following links, so that one can't pass off a `.env` as a prompt.
    if real.suffix.lower() not in suffixes:
        raise InputError(
            f"{_shown(folder, path)} is the wrong kind of file. Use {', '.join(suffixes)}."
        )
    return real


def find_documents(folder: Path, name: str) -> tuple[list[Path], list[Path]]:
    """The files that one item of `documents` stands for, and those in it that can't be read."""
    path = folder / name.replace("\\", "/")
    has_extra = all(map(find_spec, ("pypdf", "mammoth", "markdownify")))
    readable = DOCUMENT_SUFFIXES if has_extra else TEXT_SUFFIXES
    try:
        found = sorted(visible_files(path)) if _inside(folder, path).is_dir() else [path]
        found = [file for file in found if not file.name.startswith("~$")]  # open in Word
        files = [file for file in found if file == path or file.suffix.lower() in readable]
        files = files or [file for file in found if file.suffix.lower() in DOCUMENT_SUFFIXES]
        if any(part.startswith(".") for part in Path(os.path.relpath(path, folder)).parts):
            raise InputError(f"{excerpt(name)} is hidden or outside the folder. Use a plain path.")
        if not files:
            raise InputError(
                f"The folder {excerpt(name)} holds no documents. Add .md, .txt or .pdf files."
            )
        unread = sorted(set(found) - set(files))
        return [confined(folder, file, DOCUMENT_SUFFIXES) for file in files], unread
    except OSError as error:
        raise InputError(f"{excerpt(name)} can't be read: {error.strerror}. Check it.") from error


def visible_files(folder: Path) -> Iterator[Path]:
    """Every file and link under a folder that isn't hidden. Unlike a glob, it hides no error."""
    for path in folder.iterdir():
        if path.name.startswith("."):
            continue
        yield from visible_files(path) if path.is_dir() and not path.is_symlink() else [path]


def _inside(folder: Path, path: Path) -> Path:
    if "\0" not in str(path):
        real = Path(os.path.realpath(path))
        if real.is_relative_to(os.path.realpath(folder)):
            return real
    raise InputError(f"{_shown(folder, path)} leads outside the folder. Copy the file into it.")


def _shown(folder: Path, path: Path) -> str:
    return excerpt(str(path.relative_to(folder) if path.is_relative_to(folder) else path))
