"""What `ask` and `chat` share: answering a question, or showing the prompt if there's no model."""

from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Annotated, Any

import typer

from routerchain.cli.output import say, say_json
from routerchain.cli.route import describe
from routerchain.core.errors import InputError, RouterChainError

if TYPE_CHECKING:
    from routerchain.answering.assistant import Assistant
    from routerchain.answering.request import Answer
    from routerchain.catalog import Catalog
    from routerchain.core.steps import Steps
    from routerchain.routing.building import RouterKind

VariableOption = Annotated[
    list[str] | None,
    typer.Option("--var", metavar="NAME=VALUE", help="Set one of the prompts' variables."),
]

_UNFINISHED = {
    "length": "The answer was cut off at the model's length limit. Ask for a shorter one.",
    "content_filter": "The provider's content filter stopped the answer.",
    "refusal": "The model refused to answer.",
}


def load_catalog(source: str, variables: list[str] | None) -> "Catalog":
    from routerchain.catalog import Catalog

    if odd := [pair for pair in variables or () if "=" not in pair]:
        raise InputError(f"Write --var as NAME=VALUE, not {odd[0]!r}.")
    return Catalog.load(source, dict(pair.split("=", 1) for pair in variables or ()))


def has_model(catalog: "Catalog", model: str | None) -> bool:
    from routerchain.models.loading import configured_model

    return bool(configured_model(model, catalog)) or any(e.model for e in catalog.values())


def open_assistant(
    catalog: "Catalog",
    model: str | None,
    router: "RouterKind",
    encoder: str | None,
    sessions: Any = None,
    tools: list[Any] | None = None,
) -> "Assistant":
    """Without `tools`, it is only for showing prompts."""
    from routerchain.answering.assistant import Assistant
    from routerchain.classifier.loading import encoder_name, is_stored, load_encoder
    from routerchain.models.loading import LOCAL, configured_model, resolve_model

    # The local model routes worse than the classifier that it would correct.
    if router == "cascade" and configured_model(model, catalog) in (LOCAL, None):
        router = "embedding"
    # Importing a model's client is most of the start, and the encoder loads without the GIL. One
    # that has yet to be fetched is left to this thread, where Ctrl-C stops the download.
    with ThreadPoolExecutor(1) as pool:
        if router != "llm" and is_stored(name := encoder or encoder_name(catalog)):
            pool.submit(load_encoder, name)
        llm = resolve_model(model, catalog)
    return Assistant.from_catalog(catalog, llm, router, encoder, sessions=sessions, tools=tools)


def answer(
    assistant: "Assistant", question: str, session: str | None = None, *, json: bool = False
) -> None:
    """Print the expert on standard error, and the answer on standard output as it comes."""
    from routerchain.answering.request import Request
    from routerchain.core.steps import drive
    from routerchain.models.run import Run

    asking = Request(question, session), Run()
    reply = drive(assistant.respond(*asking)) if json else _streamed(assistant.stream(*asking))
    problem = _UNFINISHED.get(reply.finish_reason or "stop")
    if problem and reply.tool_runs and (error := reply.tool_runs[-1]["error"]):
        problem = f"The answer is unfinished. Its last tool call gave: {error}"
    if not (problem or reply.text.strip() or reply.handoff):
        problem = "The model gave an empty answer. Try again, or try another model."
    if json and reply.decision:
        failure = {"error": problem} if problem else {}
        say_json(
            {"input": question, **reply.to_dict(), "decision": reply.decision.to_dict(), **failure}
        )
    elif reply.sources:
        say("Sources: " + ", ".join(reply.sources))
    if reply.handoff and not json:
        say("(This conversation waits for a person.)", err=True)
    if problem:
        raise RouterChainError(problem)


def _streamed(steps: "Steps[None]") -> "Answer":
    from routerchain.core.steps import drive_stream

    begun = False
    try:
        for chunk in drive_stream(steps):
            if "decision" in chunk:
                say(f"[{chunk['decision'].destination or 'default'}]", err=True)
            for run in chunk.get("tool_runs", ()):
                say(f"[{run['name']}: {run['error'] or 'done'}]", err=True)
            if token := chunk.get("text"):
                begun = True
                say(token, end="")
    finally:
        if begun:  # also on a failure, so that its message starts a line
            say()
    reply: Answer = chunk["answer"]
    return reply


def preview(assistant: "Assistant", question: str, *, json: bool) -> None:
    """With no model: the expert, and its fixed response or else the prompt that would be sent."""
    from routerchain.answering.request import Request
    from routerchain.core.steps import drive
    from routerchain.models.loading import HOW_TO_CONNECT

    request = Request(question)
    decision = drive(assistant.decide(request))
    answerer: Any = assistant.answerer_for(decision)
    expert = answerer.expert
    reply = expert.reply({"input": question})
    messages = drive(answerer.prompt(request)).messages if reply is None else []
    if json:
        prompt = [{"role": role, "content": text} for role, text in messages]
        say_json(
            {"input": question, "decision": decision.to_dict(), "text": reply, "prompt": prompt}
        )
    elif reply is not None:
        say(f"[{expert.name}]", err=True)
        say(reply)
    else:
        say(
            f"Expert: {describe(decision)}\n\nNo model is configured. This is the prompt to send:\n"
        )
        say("\n\n".join(f"[{role}]\n{text}" for role, text in messages))
        say(f"\n{HOW_TO_CONNECT}")
