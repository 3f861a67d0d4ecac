"""`routerchain serve`: an OpenAI-compatible server and a playground."""

import os
import signal
import sys
from typing import Annotated

import typer

from routerchain.cli.options import (
    DEFAULT_CATALOG,
    CatalogOption,
    EncoderOption,
    LearnOption,
    ModelOption,
    RouterOption,
)
from routerchain.cli.output import say
from routerchain.cli.tools import McpOption, ToolsOption, load_chain, load_tools
from routerchain.core.errors import InputError

app = typer.Typer()


@app.command("serve")
def serve(
    chain: Annotated[
        str | None,
        typer.Argument(metavar="[MODULE:CHAIN]", help="A chain built in Python, not a catalog."),
    ] = None,
    catalog: CatalogOption = DEFAULT_CATALOG,
    model: ModelOption = None,
    encoder: EncoderOption = None,
    router: RouterOption = "cascade",
    host: Annotated[str, typer.Option(help="Any but loopback needs an API key.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    api_key: Annotated[
        list[str] | None,
        typer.Option(
            help="A key that clients must send; repeatable. Otherwise ROUTERCHAIN_API_KEYS, "
            "separated by commas, which other users of the machine can't see."
        ),
    ] = None,
    staff_key: Annotated[
        list[str] | None,
        typer.Option(
            help="A key that may also answer any client's hand-offs; repeatable. Otherwise "
            "ROUTERCHAIN_STAFF_KEYS."
        ),
    ] = None,
    handoff_webhook: Annotated[
        str | None,
        typer.Option(envvar="ROUTERCHAIN_HANDOFF_WEBHOOK", help="A URL that is told of hand-offs."),
    ] = None,
    tools: ToolsOption = None,
    mcp: McpOption = None,
    sessions: Annotated[
        str | None,
        typer.Option(
            envvar="ROUTERCHAIN_SESSIONS",
            help="A SQLite file or a postgresql:// URL. Otherwise sessions are kept in memory.",
        ),
    ] = None,
    learn: LearnOption = None,
    no_learn: Annotated[bool, typer.Option("--no-learn", help="Don't learn from traffic.")] = False,
    allow_origin: Annotated[
        list[str] | None, typer.Option(help="A site whose pages may call the server; repeatable.")
    ] = None,
    max_requests: Annotated[int, typer.Option(min=1, help="At once; more get a 429.")] = 512,
    timeout: Annotated[
        float,
        typer.Option(
            min=0.1,
            envvar="ROUTERCHAIN_TIMEOUT",
            help="Seconds to wait for an answer, or its next token.",
        ),
    ] = 120,
) -> None:
    """Serve a catalog, or a chain, to OpenAI clients, with a playground."""
    # Requests are the parallel work here: numpy's own threads would only spin against them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ["ROUTERCHAIN_TIMEOUT"] = str(timeout)  # or the model's client would give up first
    from routerchain import server

    if chain and (catalog != DEFAULT_CATALOG or tools or mcp):
        raise InputError("A chain has its own experts and tools. Leave out -c, --tools and --mcp.")
    signal.signal(signal.SIGTERM, _terminated)
    keys = api_key or _keys_in("ROUTERCHAIN_API_KEYS")
    with server.listen(host, port, has_keys=bool(keys)) as listener:
        application = server.create_app(
            load_chain(chain) if chain else catalog,
            model,
            router=router,
            embeddings=encoder,
            sessions=sessions,
            learn=not no_learn and (learn or True),
            api_keys=keys,
            staff_keys=staff_key or _keys_in("ROUTERCHAIN_STAFF_KEYS"),
            tools=load_tools(tools, mcp),
            on_handoff=handoff_webhook,
            allow_origins=allow_origin or (),
            max_requests=max_requests,
            timeout=timeout,
        )
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        say(f"Playground:       {url}/\nOpenAI base URL:  {url}/v1\nAPI docs:         {url}/docs")
        served = application.state.service.live.current
        if not any(map(served.has_model, [*served.catalog.values(), served.catalog.default])):
            say("No model is configured, so questions are routed but not answered. See --model.")
        if not application.state.service.sessions.url:
            say("Stored sessions last until the server stops. Keep them with --sessions FILE.")
        if served.learner and learn is None and not chain:
            say("What the router learns lasts until the server stops. Keep it with --learn FILE.")
        server.serve(application, listener)


def _terminated(number: int, frame: object) -> None:
    """uvicorn raises the signal again once it has stopped, and `atexit` would not see that end."""
    if mcp := sys.modules.get("routerchain.answering.mcp"):
        mcp.end_servers()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


def _keys_in(variable: str) -> list[str]:
    return os.getenv(variable, "").replace(",", " ").split()
