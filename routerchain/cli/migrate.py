"""`routerchain migrate`: rewrite old LangChain programs for good."""

from collections import defaultdict
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from routerchain.cli.options import JsonOption
from routerchain.cli.output import fail, say, say_json
from routerchain.core.errors import InputError
from routerchain.evaluation.wording import counted

if TYPE_CHECKING:
    from routerchain.catalog import Catalog
    from routerchain.migrate.finding import Found
    from routerchain.migrate.rewriter import Migration

app = typer.Typer()


@app.command("migrate")
def migrate(
    paths: Annotated[list[Path], typer.Argument(help="Python files, notebooks or folders.")],
    write: Annotated[bool, typer.Option("--write", help="Change the files.")] = False,
    check: Annotated[
        bool, typer.Option("--check", help="Exit with 1 if any edit or note is left.")
    ] = False,
    catalog: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Write the prompt_infos to a new catalog, even without --write."
        ),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Show, or make, the edits that move old LangChain programs to today's imports."""
    from routerchain.migrate.finding import find
    from routerchain.migrate.rewriter import migrate_all

    if check and (write or catalog):
        fail("--check changes nothing, so it can't go with --write or --catalog.")
    found = find(paths)
    experts = _write_catalog(found.programs, catalog) if catalog else []
    results = migrate_all(found, paths, write=write)
    packages = sorted({note.package for each in results for note in each.notes if note.package})
    if as_json:
        files = [_as_json(each) for each in results if not each.is_done]
        summary = {"read": len(found.programs), "written": write, "experts": experts}
        say_json(summary | {"files": files, "install": packages, "skipped": found.skipped})
    else:
        for result in results:
            if check and result.diff:
                say(f"{result.path}: would change")
            else:
                say(result.diff, end="")
        _list_notes(results)
        if catalog:
            say(f"Wrote {', '.join(experts)} to {catalog}.")
            say(f"Use it with MultiPromptChain.from_catalog({str(catalog)!r}, llm).")
            say("A default chain's prompt is not lifted: put it in default.md there.")
        _summarise(results, found, packages, write)
        if not check and any(map(_routes_by_prompts, found.programs)):
            say(
                'Tip: add router="cascade" to MultiPromptChain.from_prompts, and it learns to '
                "route most questions without an LLM call."
            )
    if any(each.error for each in results):
        raise typer.Exit(2)
    if check and not all(each.is_done for each in results):
        raise typer.Exit(1)


def _routes_by_prompts(program: Path) -> bool:
    from routerchain.core.files import read_bytes

    try:
        code = read_bytes(program)
    except (InputError, OSError):  # which the migration has reported
        return False
    return b"MultiPromptChain.from_prompts(" in code and b"cascade" not in code


def _write_catalog(files: list[Path], folder: Path) -> list[str]:
    from routerchain.catalog import Catalog
    from routerchain.catalog.writing import write_catalog
    from routerchain.migrate.lifting import lift_prompt_infos

    catalog = Catalog.from_prompt_infos(lift_prompt_infos(files))
    if not _holds(folder, catalog):  # the same command, given again with --write
        write_catalog(catalog, folder)
    return list(catalog)


def _holds(folder: Path, catalog: "Catalog") -> bool:
    try:
        return dict(type(catalog).load(folder)) == dict(catalog)
    except InputError:
        return False


def _as_json(result: "Migration") -> dict[str, Any]:
    return {
        "path": result.path,
        "changed": result.content is not None,
        "diff": result.diff,
        "notes": [asdict(note) for note in result.notes],
        "error": result.error,
    }


def _list_notes(results: "list[Migration]") -> None:
    """Say each thing once, with all its places. The summary names the packages to install."""
    places = defaultdict(list)
    for result in results:
        for note in result.notes:
            cell = f"cell {note.cell}:" if note.cell else ""
            if note.kind != "install":
                places[note.kind, note.message].append(f"{result.path}:{cell}{note.line}")
        if result.error:
            say(f"{result.path}: left alone: {result.error}", err=True)
    for (kind, message), (first, *others) in sorted(places.items(), key=lambda each: each[0][0]):
        say(f"{first}: {kind}: {message}")
        if others:
            say(f"    also at {', '.join(others)}")


def _summarise(
    results: "list[Migration]", found: "Found", packages: list[str], written: bool
) -> None:
    changed = sum(each.content is not None for each in results)
    files = f"{changed:,} of {counted(len(found.programs), 'file')}"
    hint = " Add --write to do it." if changed else ""
    if not all(each.is_done for each in results):
        say()
    say(f"Changed {files}." if written else f"Would change {files}.{hint}")
    kinds = [note.kind for each in results for note in each.notes]
    if errors := sum(each.error is not None for each in results):
        say(f"Mend {counted(errors, 'file')} left alone, and migrate again.")
    if manual := kinds.count("manual"):
        say(f"Edit {counted(manual, 'place')} marked manual.")
    if review := kinds.count("review"):
        say(f"Look at {counted(review, 'place')} marked review.", end=" ")
        say('End a line that is fine with "# routerchain: ok".')
    if found.skipped:
        say(f"Skipped {', '.join(map(str, found.skipped))}. Name a folder to migrate it.")
    if packages:
        say(f"Run: pip install {' '.join(packages)}")
