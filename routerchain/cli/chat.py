"""`routerchain chat`."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated

import typer

from routerchain.cli import answering
from routerchain.cli.options import (
    DEFAULT_CATALOG,
    CatalogOption,
    EncoderOption,
    JsonOption,
    ModelOption,
    RouterOption,
)
from routerchain.cli.output import explain, say
from routerchain.cli.sessions import SessionsOption
from routerchain.cli.tools import McpOption, ToolsOption, load_tools
from routerchain.core.errors import InputError

app = typer.Typer()


@app.command("chat")
def chat(
    catalog: CatalogOption = DEFAULT_CATALOG,
    model: ModelOption = None,
    encoder: EncoderOption = None,
    router: RouterOption = "cascade",
    session: Annotated[
        str | None, typer.Option(help="Keep the conversation under this name, or resume it.")
    ] = None,
    sessions: SessionsOption = None,
    var: answering.VariableOption = None,
    tools: ToolsOption = None,
    mcp: McpOption = None,
    json: JsonOption = False,
) -> None:
    """Talk with the catalog's experts. End with Ctrl-D or /quit."""
    from routerchain.sessions import Sessions, default_url

    if session == "" or (sessions and not session):
        raise InputError("Name the conversation to keep, with --session NAME.")
    experts = answering.load_catalog(catalog, var)
    if not answering.has_model(experts, model):
        assistant = answering.open_assistant(experts, model, router, encoder)
        for question in _questions():
            answering.preview(assistant, question, json=json)
        return

    store = Sessions((sessions or default_url()) if session else None)
    assistant = answering.open_assistant(
        experts, model, router, encoder, store, load_tools(tools, mcp)
    )
    session, failed = session or "chat", False
    with store:
        if earlier := store.history(session).turns:
            say(f"Resuming {session!r}. You last asked: {earlier[-1].input[:200]}", err=True)
        for question in _questions():
            try:
                answering.answer(assistant, question, session, json=json)
            except KeyboardInterrupt:
                say("(stopped, and not kept)", err=True)
            except BrokenPipeError:
                raise
            except Exception as error:  # one failed turn doesn't end the conversation
                say(f"Error: {explain(error)}", err=True)
                failed = True
    if failed and not sys.stdin.isatty():
        raise typer.Exit(2)


def _questions() -> Iterator[str]:
    prompt = ""
    if sys.stdin.isatty():
        prompt = "> "
        with suppress(ImportError):
            import readline  # noqa: F401 (gives input() line editing)
    with suppress(EOFError, KeyboardInterrupt):
        while (line := input(prompt)).strip() not in ("/quit", "/exit"):
            if line.strip():
                yield line
