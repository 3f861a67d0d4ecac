"""Which files of a folder are sources, and what to call the prompts in them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from routerchain.catalog.formats.paths import MARKDOWN_SUFFIXES, confined
from routerchain.catalog.formats.reading import README, SETTINGS_FILES
from routerchain.catalog.importers.draft import stem_of
from routerchain.catalog.importers.markdown import are_ours
from routerchain.catalog.names import name_key

_TOOL_FOLDERS = {".agents", ".claude", ".cursor", ".github", ".opencode"}
_PROMPTS_IN_A_TOOL_FOLDER = re.compile(
    r"(?:agent|chatmode|command|instruction|prompt|rule|skill)s?|copilot-instructions\.md"
)
_NO_SOURCE = re.compile(
    r"(?:CHANGELOG|CODE_OF_CONDUCT|CONTRIBUTING|LICEN[CS]E|NOTICE|SECURITY)(?:\.\w+)?"
    r"|requirements\.txt|node_modules|__pycache__|venv|test_(?:stories|conversations)\.ya?ml"
    r"|pattern_explanations\.md"  # Fabric's index
)
_SAYS_NOTHING = {"basic", "instructions", "prompt", "skprompt", "system"}


@dataclass(slots=True)
class Found:
    """What is in a folder, at any depth. `others` are files and folders that are no source."""

    suffixes: tuple[str, ...]
    files: list[Path] = field(default_factory=list)
    catalogs: list[Path] = field(default_factory=list)
    others: list[Path] = field(default_factory=list)

    def search(self, folder: Path) -> None:
        paths = sorted(path for path in folder.iterdir() if not _is_hidden(path))
        if skill := [path for path in paths if path.name.lower() == "skill.md"]:
            self.files += skill
            self.others += (path for path in paths if path not in skill)  # what it refers to
            return
        if _is_catalog(folder, paths):
            self.catalogs.append(folder)
            return
        for path in paths:
            if _NO_SOURCE.fullmatch(path.name) or (
                folder.name in _TOOL_FOLDERS and not _PROMPTS_IN_A_TOOL_FOLDER.fullmatch(path.name)
            ):
                self.others.append(path)
            elif path.is_dir() and not path.is_symlink():
                self.search(path)
            elif path.suffix.lower() in self.suffixes and not README.fullmatch(path.stem):
                self.files.append(path)
            else:
                self.others.append(path)


def _is_hidden(path: Path) -> bool:
    """Excel keeps a lock file, `~$name`, beside an open workbook."""
    return path.name.startswith((".", "~$")) and path.name not in _TOOL_FOLDERS


def _is_catalog(folder: Path, paths: Sequence[Path]) -> bool:
    markdown = [
        confined(folder, path, MARKDOWN_SUFFIXES)
        for path in paths
        if path.suffix.lower() in MARKDOWN_SUFFIXES
        and not (README.fullmatch(path.stem) or _NO_SOURCE.fullmatch(path.name))
        and not path.is_dir()
        and not (path.is_symlink() and path.resolve().parent != folder.resolve())
    ]
    if markdown and any(path.name.lower() in SETTINGS_FILES for path in paths):
        return True
    return are_ours(markdown, by_default=not any(path.is_dir() for path in paths))


def names_of(files: Sequence[Path], folder: Path) -> Iterator[tuple[Path, str]]:
    """The shortest end of each file's path that no other has, such as `travel-intro`."""
    paths = {}
    for file in files:
        folders, stem = file.relative_to(folder).parts[:-1], stem_of(file)
        is_named_by_folder = folders and (stem == folders[-1] or stem.lower() in _SAYS_NOTHING)
        paths[file] = folders if is_named_by_folder else (*folders, stem)
    ends = Counter(
        name_key("-".join(parts[start:]))
        for parts in set(paths.values())
        for start in range(len(parts))
    )
    for file, parts in paths.items():
        names = ["-".join(parts[start:]) for start in reversed(range(len(parts)))]
        yield file, next((name for name in names if ends[name_key(name)] == 1), names[-1])
