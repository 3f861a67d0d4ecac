"""`routerchain serve`: an OpenAI-compatible server and a playground."""

import os
from typing import Annotated

import typer

from routerchain.cli.options import (
    DEFAULT_CATALOG,
    CatalogOption,
    EncoderOption,
    ModelOption,
    RouterOption,
)
from routerchain.cli.output import say

app = typer.Typer()


@app.command("serve")
def serve(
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
    sessions: Annotated[
        str | None,
        typer.Option(
            envvar="ROUTERCHAIN_SESSIONS",
            help="A SQLite file or a postgresql:// URL. Otherwise sessions are kept in memory.",
        ),
    ] = None,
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
    """Serve the catalog to OpenAI clients, with a playground."""
    # Requests are the parallel work here: numpy's own threads would only spin against them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ["ROUTERCHAIN_TIMEOUT"] = str(timeout)  # or the model's client would give up first
    from routerchain import server

    keys = api_key or os.getenv("ROUTERCHAIN_API_KEYS", "").replace(",", " ").split()
    with server.listen(host, port, has_keys=bool(keys)) as listener:
        application = server.create_app(
            catalog,
            model,
            router=router,
            embeddings=encoder,
            sessions=sessions,
            api_keys=keys,
            allow_origins=allow_origin or (),
            max_requests=max_requests,
            timeout=timeout,
        )
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        say(f"Playground:       {url}/\nOpenAI base URL:  {url}/v1\nAPI docs:         {url}/docs")
        served = application.state.service.live.current
        if not any(map(served.has_model, [*served.catalog.values(), served.catalog.default])):
            say("No model is configured, so questions are routed but not answered. See --model.")
        if sessions is None:
            say("Stored sessions last until the server stops. Keep them with --sessions FILE.")
        server.serve(application, listener)
