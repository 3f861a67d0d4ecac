"""Which files of the folders named are the user's programs."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from routerchain.core.errors import InputError

_SUFFIXES = (".py", ".ipynb")
_REQUIREMENTS = re.compile(
    r"(.*requirements.*\.(txt|in)|pyproject\.toml|setup\.cfg|Pipfile|environment\.ya?ml)"
)
_NEVER_YOURS = ("__pycache__", ".git", ".ipynb_checkpoints")
_INSTALLED = ("site-packages", "dist-packages", "node_modules")
# `python -m venv .` leaves a project's own code beside these.
_OF_A_VENV = ("bin", "Scripts", "include", "Include", "share", "lib64")


@dataclass
class Found:
    programs: list[Path] = field(default_factory=list)
    requirements: list[Path] = field(default_factory=list)
    skipped: list[Path] = field(default_factory=list)


def find(paths: Iterable[Path]) -> Found:
    found = Found()
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist.")
        if path.is_dir():
            _walk(path, found)
        elif path.suffix.lower() in _SUFFIXES:
            found.programs.append(path)
        else:
            raise InputError(f"{path} is neither a .py file, a notebook nor a folder.")
    return Found(*map(_distinct, (found.programs, found.requirements, found.skipped)))


def _walk(top: Path, found: Found) -> None:
    for folder, folders, names in os.walk(top, onerror=_refuse):
        inside = [Path(folder, name) for name in sorted(folders) if name not in _NEVER_YOURS]
        folders[:] = [each.name for each in inside if _is_yours(each)]
        found.skipped += (each for each in inside if not _is_yours(each) and _has_programs(each))
        for file in filter(Path.is_file, (Path(folder, name) for name in sorted(names))):
            if file.suffix.lower() in _SUFFIXES:
                found.programs.append(file)
            elif _REQUIREMENTS.fullmatch(file.name):
                found.requirements.append(file)


def _is_yours(folder: Path) -> bool:
    return not (
        folder.name.startswith(".")
        or folder.name in _INSTALLED
        or folder.is_symlink()
        or os.path.exists(folder / "conda-meta")  # noqa: PTH110 (Path raises if it can't look)
        or (folder.name in _OF_A_VENV and folder.with_name("pyvenv.cfg").exists())
    )


def _has_programs(folder: Path) -> bool:
    return any(name.lower().endswith(_SUFFIXES) for *_, names in os.walk(folder) for name in names)


def _refuse(error: OSError) -> None:
    raise InputError(f"Can't read {error.filename}: {error.strerror}. Name the other folders.")


def _distinct(paths: list[Path]) -> list[Path]:
    first: dict[Path, Path] = {}
    for path in paths:
        first.setdefault(path.resolve(), path)
    return list(first.values())
