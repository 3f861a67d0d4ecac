"""What `ask` and `chat` share: answering a question, or showing the prompt if there's no model."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from routerchain.cli.output import say, say_json
from routerchain.cli.route import describe, open_router
from routerchain.core.errors import InputError, RouterChainError
from routerchain.limits import checked_question

if TYPE_CHECKING:
    from routerchain.catalog import Catalog
    from routerchain.routers.cascade import RouterKind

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


def open_chain(
    catalog: "Catalog", model: str | None, router: "RouterKind", sessions: str | None = None
) -> Any:
    from routerchain.models.loading import LOCAL, configured_model
    from routerchain.routers.multi_prompt import MultiPromptChain

    if router == "cascade" and configured_model(model, catalog) == LOCAL:
        router = "embedding"  # a model this small routes worse than the classifier it would correct
    return MultiPromptChain.from_catalog(catalog, model, router=router, sessions=sessions)


def answer(chain: Any, question: str, session: str | None = None, *, json: bool = False) -> None:
    """Print the expert on standard error, and the answer on standard output as it comes."""
    config = {"configurable": {"session_id": session}}
    result = chain.invoke(question, config) if json else _streamed(chain, question, config)
    problem = _UNFINISHED.get(result.get("finish_reason", "stop"))
    if not (problem or result["text"].strip()):
        problem = "The model gave an empty answer. Try again, or try another model."
    if json:
        error = {"error": problem} if problem else {}
        say_json(result | {"decision": result["decision"].to_dict()} | error)
    elif sources := result.get("sources"):
        say("Sources: " + ", ".join(sources))
    if problem:
        raise RouterChainError(problem)


def _streamed(chain: Any, question: str, config: Any) -> dict[str, Any]:
    result: dict[str, Any] = {}
    tokens = []
    try:
        for chunk in chain.stream(question, config):
            if "decision" in chunk:
                say(f"[{chunk['decision'].destination or 'default'}]", err=True)
            if token := chunk.get("text"):
                tokens.append(token)
                say(token, end="")
            result |= chunk
    finally:
        if tokens:  # also on a failure, so that its message starts a line
            say()
    return result | {"text": "".join(tokens)}


def preview(catalog: "Catalog", router: "RouterKind", question: str, *, json: bool) -> None:
    """With no model: the expert, and its fixed response or else the prompt that would be sent."""
    from routerchain.core.history import History
    from routerchain.models.loading import HOW_TO_CONNECT

    kind: RouterKind = "embedding" if router == "cascade" else router
    decision = open_router(kind, catalog, None).decide(checked_question(question))
    expert = catalog[decision.destination] if decision.destination else catalog.default
    reply, context = expert.reply(), ""
    if expert.documents:
        from routerchain.documents import DocumentIndex

        context, _ = DocumentIndex(expert, root=catalog.folder).context_for(question, History())
    messages = expert.messages(question, context=context) if reply is None else []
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
