"""Makes a catalog out of prompts and examples that are kept in other formats."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

from routerchain.catalog.catalog import Catalog
from routerchain.catalog.expert import DEFAULT, Expert
from routerchain.catalog.formats.reading import Contents
from routerchain.catalog.formats.rendering import settings_data
from routerchain.catalog.importers.draft import SINGLE_VALUES, Draft, has_value
from routerchain.catalog.importers.finishing import finished, without_taken_examples
from routerchain.catalog.importers.intents import import_rasa
from routerchain.catalog.importers.sources import import_source
from routerchain.catalog.names import name_key
from routerchain.catalog.problems import CatalogError
from routerchain.catalog.template import Part, replace_variables, variables_of
from routerchain.catalog.writing import CatalogEdit, edit_catalog, write_catalog
from routerchain.core.errors import InputError, excerpt

Source = str | PathLike[str]


@dataclass(frozen=True, slots=True)
class Imported:
    """`files` were written or changed. `notes` name what was altered or not carried over."""

    catalog: Catalog
    files: tuple[Path, ...]
    notes: tuple[str, ...]


def import_catalog(
    sources: Source | Iterable[Source], folder: Source | None = None, *, add: bool = False
) -> Imported:
    r"""Make a catalog from prompts and examples that are kept in other formats.

    Experts of the same name are merged, unless their prompts differ. If a source has a problem or
    a write fails, nothing is changed.

    Args:
        sources: A file or a folder, or several.
        folder: A new or empty folder to write the catalog to. Without one, nothing is written.
        add: Whether `folder` is a catalog already, which gains the new experts and examples.

    Returns:
        The `catalog`, the `files` that were written, and `notes` on what was altered or left out.

    Example:
        ```python
        from pathlib import Path

        from routerchain.catalog.importing import import_catalog

        Path("questions.csv").write_text("question,intent\nI was charged twice,billing\n")
        imported = import_catalog("questions.csv", "imported")
        print(imported.catalog["billing"].examples, imported.notes)
        ```
    """
    if add and folder is None:
        raise InputError("With add=True, give the folder of the catalog to add to.")
    draft = Draft()
    for source in [sources] if isinstance(sources, str | PathLike) else sources:
        import_source(Path(source).expanduser(), draft)
    import_rasa(draft)
    if draft.problems:
        raise CatalogError(draft.problems)
    if folder is not None and add:
        with edit_catalog(Catalog.load(folder)) as edit:
            _add_to(edit, draft)
        return Imported(Catalog.load(Path(folder)), tuple(edit.files), tuple(draft.notes))

    if not draft.experts.keys() - {DEFAULT}:
        message = "No experts were found to import. See docs/importing.md for the formats."
        raise InputError("\n  ".join([message, *draft.notes]))
    experts = finished(without_taken_examples(draft, []).values(), draft)
    contents = Contents(experts, draft.settings)
    catalog, problems = Catalog.from_contents(contents, draft.documents_folder)
    if problems:
        raise CatalogError(problems)
    if folder is None:
        return Imported(catalog, (), tuple(draft.notes))
    files = write_catalog(catalog, folder)
    return Imported(Catalog.load(Path(folder)), tuple(files), tuple(draft.notes))


def _with_own_values(expert: Expert, draft: Draft, catalog: Catalog) -> Expert:
    """The catalog's settings stay, so a value that it lacks or gives otherwise is written in."""
    used = variables_of(f"{expert.prompt}\n{expert.response or ''}")
    values = {
        name: Part(value)
        for name, value in draft.settings.variables.items()
        if name in used and catalog.variables.get(name) != value
    }
    if not values:
        return expert
    draft.note(expert.path, f"{excerpt(expert.name)} has these written in: {', '.join(values)}.")
    response = expert.response and replace_variables(expert.response, values)
    return replace(expert, prompt=replace_variables(expert.prompt, values), response=response)


def _add_to(edit: CatalogEdit, draft: Draft) -> None:
    catalog = edit.catalog
    present = {name_key(expert.name): expert for expert in catalog.with_default()}
    if catalog.default.path is None and catalog.path and catalog.path.is_dir():
        del present[DEFAULT]  # the built-in one, so an imported default gets a file of its own
    imported = without_taken_examples(draft, catalog.with_default())
    new = [each for key, each in imported.items() if key not in present]
    new = [_with_own_values(expert, draft, catalog) for expert in new]
    declared = {*catalog.variables, *catalog.settings.inputs}
    new = finished(new, draft, declared)
    inputs = sorted({name for expert in new for name in expert.inputs} - declared)
    settings = replace(catalog.settings, inputs=(*catalog.settings.inputs, *inputs))
    _, problems = Catalog.from_contents(Contents([*present.values(), *new], settings), None)
    if problems:
        raise CatalogError(problems)
    if new:
        edit.add_experts(new, draft.documents_folder or catalog.folder)
    if inputs:
        edit.add_inputs(inputs)

    for key, expert in imported.items():
        if (old := present.get(key)) is None:
            continue
        edit.add_examples(old.name, expert.examples)
        for name in (*SINGLE_VALUES, "tests", "answers"):
            if has_value(value := getattr(expert, name)) and value != getattr(old, name):
                draft.note(expert.path, f"{excerpt(old.name)} gains only examples, not its {name}.")
    own = settings_data(catalog.settings)
    for name, value in settings_data(draft.settings).items():
        if name != "inputs" and value != own.get(name):
            draft.note(None, f"The imported {name} were not added to the catalog's settings.")
