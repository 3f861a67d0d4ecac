"""`routerchain diff`."""

from pathlib import Path
from typing import Annotated

import typer

from routerchain.cli.answer_tests import answer_options, exit_after_errors
from routerchain.cli.options import (
    ConcurrencyOption,
    EncoderOption,
    JsonOption,
    JudgeOption,
    ModelOption,
    RefreshOption,
    TestedRouterOption,
)
from routerchain.cli.output import say, say_json
from routerchain.cli.tools import McpOption, ToolsOption
from routerchain.core.errors import InputError

app = typer.Typer()


@app.command("diff")
def diff(
    old: Annotated[str, typer.Argument(help="A catalog, a git revision, or REVISION:PATH.")],
    new: Annotated[
        str | None, typer.Argument(help="The same. Otherwise the catalog as it is now.")
    ] = None,
    catalog: Annotated[
        str | None, typer.Option("--catalog", "-c", help="The catalog's path, for revisions.")
    ] = None,
    cases: Annotated[
        Path | None, typer.Option(help="More questions to route, in a file as for eval.")
    ] = None,
    router: TestedRouterOption = None,
    model: ModelOption = None,
    encoder: EncoderOption = None,
    answers: Annotated[
        bool, typer.Option("--answers", help="Also show old and new answers side by side.")
    ] = False,
    judge: JudgeOption = None,
    tools: ToolsOption = None,
    mcp: McpOption = None,
    refresh: RefreshOption = False,
    concurrency: ConcurrencyOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show what changed between two catalogs, and which questions change route, as Markdown."""
    from routerchain.evaluation.comparing import diff_catalogs

    if not (new := new or catalog or old.partition(":")[2]):
        raise InputError("Name the catalog to compare with, as NEW or with -c.")
    options = answer_options(answers, judge, tools, mcp, refresh, concurrency)
    options |= {"router": router, "llm": model, "embeddings": encoder, "answers": answers}
    changes = diff_catalogs(old, new, cases, path=catalog, **options)
    if as_json:
        say_json(changes.to_dict())
    else:
        say(changes.to_markdown(), end="")
    exit_after_errors(changes.answers.errors if changes.answers else [])
