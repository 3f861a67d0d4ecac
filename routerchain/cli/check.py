"""`routerchain check`."""

from dataclasses import asdict
from typing import Annotated

import typer

from routerchain.cli.options import DEFAULT_CATALOG, CatalogOption, EncoderOption, JsonOption
from routerchain.cli.output import say, say_json
from routerchain.cli.tools import McpOption, ToolsOption, load_tools
from routerchain.evaluation.wording import counted

app = typer.Typer()


@app.command("check")
def check(
    catalog: CatalogOption = DEFAULT_CATALOG,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")] = False,
    encoder: EncoderOption = None,
    tools: ToolsOption = None,
    mcp: McpOption = None,
    as_json: JsonOption = False,
) -> None:
    """Report every problem in a catalog, with its line and its fix."""
    from routerchain.catalog.problems import place_of
    from routerchain.evaluation.checking import check_catalog

    supplied = load_tools(tools, mcp) if tools or mcp else None
    problems = check_catalog(catalog, tools=supplied, embeddings=encoder)
    warnings = sum(problem.warning for problem in problems)
    errors = len(problems) - warnings
    passed = not (problems if strict else errors)
    if as_json:
        listed = [asdict(problem) for problem in problems]
        say_json({"passed": passed, "errors": errors, "warnings": warnings, "problems": listed})
    else:
        for problem in problems:
            place = place_of(problem.file or catalog, problem.line)
            level = "warning" if problem.warning else "error"
            say(f"{place}: {level}: {problem.message}\n    {problem.fix}")
        found = f"{counted(errors, 'error')}, {counted(warnings, 'warning')}"
        say(f"{catalog}: {found if problems else 'no problems'}.")
        if supplied is None and _names_tools(catalog):
            say("The names of tools weren't checked. Add --tools MODULE or --mcp FILE.")
        say_if_bundled(catalog)
    raise typer.Exit(0 if passed else 1)


def _names_tools(catalog: str) -> bool:
    from routerchain.catalog import Catalog

    return any(expert.tools for expert in Catalog.inspect(catalog)[0].with_default())


def say_if_bundled(catalog: str) -> None:
    """Someone who leaves out -c in their catalog's folder would take this pass for their own."""
    from routerchain.catalog.catalog import bundled_path, locate

    if catalog == DEFAULT_CATALOG and locate(catalog) == bundled_path(catalog):
        say("That was the bundled catalog. Name your own with -c FOLDER, or -c . from inside it.")
