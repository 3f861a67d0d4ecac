"""The files that new experts get: their names, their Markdown and their documents."""

import re
from collections.abc import Sequence
from pathlib import Path

from routerchain.catalog.expert import Expert
from routerchain.catalog.formats.reading import README
from routerchain.catalog.formats.rendering import expert_data, own_prompt, to_yaml
from routerchain.catalog.formats.syntax import refuse_conflict_markers
from routerchain.catalog.names import name_key
from routerchain.core.files import read_bytes

_UNSAFE_IN_A_FILE_NAME = re.compile(r"[^\w +#&()-]")
_RESERVED_ON_WINDOWS = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)


def files_of(experts: Sequence[Expert], folder: Path, taken: list[str]) -> dict[str, bytes]:
    """Each file by name. Documents are named from `folder`, and no expert gets a `taken` name."""
    files = {
        document.relative_to(folder).as_posix(): read_bytes(document)
        for document in dict.fromkeys(file for expert in experts for file in expert.documents)
    }
    used = {name_key(name) for name in (*taken, *files)}
    for expert in experts:
        stem = _free_stem(expert.name, used)
        used.add(name_key(f"{stem}.md"))
        files[f"{stem}.md"] = _markdown(expert, stem, folder).encode()
    return files


def _free_stem(name: str, used: set[str]) -> str:
    """A file name that works on every system and that no other file has, in any case."""
    stem = base = _UNSAFE_IN_A_FILE_NAME.sub("_", name)[:60].strip(" -") or "expert"
    number = 1
    while (
        name_key(f"{stem}.md") in used
        or README.fullmatch(stem)
        or _RESERVED_ON_WINDOWS.fullmatch(stem)
    ):
        number += 1
        stem = f"{base}-{number}"
    return stem


def _markdown(expert: Expert, stem: str, folder: Path) -> str:
    header, prompt = expert_data(expert, folder), own_prompt(expert)
    refuse_conflict_markers(prompt, expert.path)  # or the file would be written, and never load
    if stem == expert.name:
        del header["name"]
    if prompt != prompt.strip():
        header["trim"] = False
    return f"---\n{to_yaml(header)}---\n" + (f"{prompt}\n" if prompt else "")
