"""`routerchain ask`."""

import sys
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
from routerchain.cli.tools import McpOption, ToolsOption, load_tools
from routerchain.core.errors import InputError
from routerchain.limits import QUESTION_CHARACTERS, checked_question

app = typer.Typer()


@app.command("ask")
def ask(
    text: Annotated[str, typer.Argument(help="The question, or - to read it from stdin.")],
    catalog: CatalogOption = DEFAULT_CATALOG,
    model: ModelOption = None,
    encoder: EncoderOption = None,
    router: RouterOption = "cascade",
    var: answering.VariableOption = None,
    tools: ToolsOption = None,
    mcp: McpOption = None,
    json: JsonOption = False,
) -> None:
    """Answer a question with the right expert."""
    text.encode()  # an argument that wasn't UTF-8 fails here
    question = checked_question(sys.stdin.read(QUESTION_CHARACTERS + 1) if text == "-" else text)
    if not question.strip():
        raise InputError("The question is empty.")
    experts = answering.load_catalog(catalog, var)
    if not answering.has_model(experts, model):
        assistant = answering.open_assistant(experts, model, router, encoder)
        return answering.preview(assistant, question, json=json)
    supplied = load_tools(tools, mcp)
    assistant = answering.open_assistant(experts, model, router, encoder, tools=supplied)
    return answering.answer(assistant, question, json=json)
