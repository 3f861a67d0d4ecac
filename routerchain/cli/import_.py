from pathlib import Path
from typing import Annotated

import typer

from routerchain.cli.options import JsonOption
from routerchain.cli.output import say, say_json

app = typer.Typer()


@app.command("import")
def import_(
    sources: Annotated[list[Path], typer.Argument(metavar="SOURCE", help="Files or folders.")],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    add: Annotated[
        bool, typer.Option("--add", help="DIR is a catalog: add the new experts and examples.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Make a catalog from prompts and examples in other formats.

    Reads folders of prompts at any depth, Claude and Copilot agents and skills, tables (CSV, TSV,
    xlsx, JSON Lines), intents.json, Rasa projects, prompt infos, LangChain's saved prompts,
    semantic-router's route files, Dotprompt and Prompty.
    """
    from routerchain.catalog.importing import import_catalog

    imported = import_catalog(sources, folder, add=add)
    catalog = imported.catalog
    examples = sum(len(expert.examples) for expert in catalog.with_default())
    if as_json:
        say_json(
            {
                "folder": folder,
                "experts": list(catalog),
                "examples": examples,
                "files": imported.files,
                "notes": imported.notes,
            }
        )
        return
    for note in imported.notes:
        say(f"Note: {note}")
    say(
        f"Files written: {len(imported.files):,}. "
        f"Now in {folder}: {len(catalog):,} experts, {examples:,} examples."
    )
