"""`routerchain route`."""

import codecs
import os
import signal
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from routerchain.cli.options import (
    DEFAULT_CATALOG,
    CatalogOption,
    EncoderOption,
    JsonOption,
    ModelOption,
    RouterOption,
)
from routerchain.cli.output import say, say_json
from routerchain.core.errors import InputError
from routerchain.limits import checked_question

if TYPE_CHECKING:
    from routerchain.core.decision import Decision

app = typer.Typer()

_BLOCK_BYTES = 2**16


@app.command("route")
def route(
    text: Annotated[str, typer.Argument(help="The question, or - to read one a line from stdin.")],
    catalog: CatalogOption = DEFAULT_CATALOG,
    router: RouterOption = "embedding",
    model: ModelOption = None,
    encoder: EncoderOption = None,
    explain: Annotated[bool, typer.Option("--explain", help="Show the nearest examples.")] = False,
    json: JsonOption = False,
) -> None:
    """Show which expert a question goes to."""
    from routerchain.catalog import Catalog
    from routerchain.routing.building import build_router

    if model and router == "embedding":
        raise InputError("The embedding router uses no model. Add --router cascade or llm.")
    if encoder and router == "llm":
        raise InputError("The llm router uses no encoder. Leave out --encoder, or --router llm.")
    decider = build_router(router, Catalog.load(catalog), model, encoder)
    if text == "-":  # Python's own Ctrl-C would wait for a batch's threads, and so for the model
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    for questions in _batches_from_stdin() if text == "-" else [[checked_question(text)]]:
        for decision in decider.decide_many(questions, explain=explain):
            if json:
                say_json(decision.to_dict())
            else:
                say(describe(decision))


def describe(decision: "Decision") -> str:
    """One line, and then one for each of the nearest examples."""
    others = [pair for pair in decision.ranking if pair[0] != decision.destination][:3]
    line = f"{decision.destination or 'default'}  {decision.confidence:.0%}  ({decision.reason})"
    if others:
        line += "  next: " + ", ".join(f"{name} {score:.0%}" for name, score in others)
    examples = [
        f"  {similarity:.2f}  {name or 'default'}: {text}"
        for text, name, similarity in decision.nearest
    ]
    return "\n".join([line, *examples])


def _batches_from_stdin() -> Iterator[list[str]]:
    """The lines that have arrived so far: one at a time when typed, many at once from a file."""
    decode = codecs.getincrementaldecoder("utf-8-sig")().decode
    unfinished = ""
    while block := os.read(sys.stdin.fileno(), _BLOCK_BYTES):
        try:
            *lines, unfinished = (unfinished + decode(block)).split("\n")
        except UnicodeDecodeError as error:
            raise InputError("Standard input is not UTF-8 text. Convert it to UTF-8.") from error
        yield [checked_question(line.removesuffix("\r")) for line in lines]
        checked_question(unfinished)  # refuse an endless line without waiting for its end
    if unfinished:
        yield [unfinished]
