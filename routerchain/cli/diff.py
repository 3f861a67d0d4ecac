"""`routerchain diff`."""

from pathlib import Path
from typing import Annotated

import typer

from routerchain.cli.options import EncoderOption, JsonOption
from routerchain.cli.output import say, say_json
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
    encoder: EncoderOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show what changed between two catalogs, and which questions change route, as Markdown."""
    from routerchain.evaluation.comparing import diff_catalogs

    if not (new := new or catalog or old.partition(":")[2]):
        raise InputError("Name the catalog to compare with, as NEW or with -c.")
    changes = diff_catalogs(old, new, cases, path=catalog, embeddings=encoder)
    if as_json:
        say_json(changes.to_dict())
    else:
        say(changes.to_markdown(), end="")
