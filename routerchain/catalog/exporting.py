"""A catalog as prompt infos: one JSON or YAML file that loads, and imports, as the same catalog."""

import json
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from routerchain.catalog.catalog import Catalog, CatalogSource
from routerchain.catalog.editing.transaction import transaction
from routerchain.catalog.expert import Expert
from routerchain.catalog.formats.paths import DATA_SUFFIXES
from routerchain.catalog.formats.rendering import (
    expert_data,
    is_built_in,
    own_prompt,
    settings_data,
    to_yaml,
)
from routerchain.catalog.settings import Settings
from routerchain.catalog.template import Part, replace_variables, to_format_string, variables_of
from routerchain.core.errors import InputError


@dataclass(frozen=True, slots=True)
class Exported:
    """`data` is a list of prompt infos or, if there are settings, those with it as `experts`."""

    data: list[dict[str, Any]] | dict[str, Any]
    notes: tuple[str, ...]

    def text(self, syntax: Literal["json", "yaml"] = "json") -> str:
        """The data as the text of a JSON or YAML file."""
        if syntax == "yaml":
            return to_yaml(self.data)
        if syntax != "json":
            raise InputError(f"The syntax is 'json' or 'yaml', not {syntax!r}.")
        return json.dumps(self.data, ensure_ascii=False, indent=2) + "\n"


def export_catalog(
    catalog: CatalogSource,
    file: str | PathLike[str] | None = None,
    *,
    plain: bool = False,
    overwrite: bool = False,
) -> Exported:
    """Turn a catalog into prompt infos, which load from one file as the same catalog.

    Args:
        catalog: A catalog, its path, or the name of a bundled one.
        file: A .json or .yaml file to write. Without one, nothing is written.
        plain: Whether to give only what LangChain's `MultiPromptChain.from_prompts` takes.
        overwrite: Whether to replace a file that exists.

    Returns:
        The prompt infos in `data`, and `notes` on what they leave out.

    Example:
        ```python
        from routerchain.catalog.exporting import export_catalog

        exported = export_catalog("tutor", "tutor.yaml", plain=True)
        print(exported.data[0]["name"], exported.notes)
        ```
    """
    catalog = Catalog.load(catalog)
    path = None if file is None else Path(file).expanduser()
    exported = _plain(catalog) if plain else _whole(catalog, path)
    if path is not None:
        if path.suffix.lower() not in DATA_SUFFIXES:
            raise InputError(f"{path} must end in .json or .yaml, to say which to write.")
        syntax: Literal["json", "yaml"] = "json" if path.suffix.lower() == ".json" else "yaml"
        if not path.parent.is_dir():
            raise InputError(f"There is no folder {path.parent}. Make it, or name another.")
        with transaction(path.parent) as changes:
            if path.exists() and not overwrite:
                raise InputError(f"{path} exists. Name another file, or use --overwrite.")
            changes.write(path, exported.text(syntax).encode())
    return exported


def _whole(catalog: Catalog, path: Path | None) -> Exported:
    experts = [expert for expert in catalog.with_default() if not is_built_in(expert)]
    folder = catalog.folder
    infos = []
    for expert in experts:
        infos.append(expert_data(expert, folder))
        if prompt := own_prompt(expert):
            infos[-1]["prompt_template"] = to_format_string(prompt)
    notes = []
    if any(each.documents for each in experts) and not (path and path.parent.resolve() == folder):
        notes.append(f"Documents are named, not included. Copy them from {folder} beside the file.")
    if catalog.settings == Settings():
        return Exported(infos, tuple(notes))
    return Exported({**settings_data(catalog.settings), "experts": infos}, tuple(notes))


def _plain(catalog: Catalog) -> Exported:
    folder = catalog.folder
    left_out = {key for expert in catalog.values() for key in expert_data(expert, folder)}
    left_out |= settings_data(catalog.settings).keys()
    left_out -= {"name", "description", "format", "variables"}
    if not is_built_in(catalog.default):
        left_out.add("the default")
    infos = [
        {"name": name, "description": expert.description, "prompt_template": _template(expert)}
        for name, expert in catalog.items()
    ]
    notes = [f"Not carried over: {', '.join(sorted(left_out))}."] if left_out else []
    return Exported(infos, tuple(notes))


def _template(expert: Expert) -> str:
    prompt = replace_variables(expert.prompt, {name: Part(text) for name, text in expert.variables})
    if "input" not in variables_of(prompt):
        prompt = f"{prompt}\n\n{{input}}".lstrip()
    return to_format_string(prompt)
