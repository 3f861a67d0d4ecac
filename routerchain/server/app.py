"""The ASGI application."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from functools import cache, partial
from os import PathLike
from pathlib import Path
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from langchain_core.language_models import LanguageModelLike
from langchain_core.runnables import Runnable
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException

from routerchain import __version__
from routerchain.catalog import Catalog
from routerchain.chains.routers.multi_prompt import MultiPromptChain
from routerchain.core.errors import InputError, StorageError
from routerchain.core.router import Router
from routerchain.routing.building import Learn, RouterKind, check_learn
from routerchain.routing.learning.notebook import notebook_for
from routerchain.server import (
    chat,
    feedback,
    handoff,
    playground_api,
    programs,
    review,
    routing,
    shapes,
    stored,
)
from routerchain.server.access import Access, checked_keys, owner_for
from routerchain.server.failures import as_api_error
from routerchain.server.guard import Guard
from routerchain.server.health import Health
from routerchain.server.live import LiveCatalog
from routerchain.server.metrics import Metrics
from routerchain.server.responses import Json
from routerchain.server.responses_api import endpoints as responses
from routerchain.server.responses_api.archive import open_archive
from routerchain.server.service import Service, service_of
from routerchain.sessions import Sessions

operations = APIRouter(tags=["Operations"])


def create_app(
    catalog: Catalog | str | Path | Runnable[Any, Any],
    llm: LanguageModelLike | str | None = None,
    *,
    router: RouterKind | Router = "cascade",
    sessions: Sessions | str | Path | None = None,
    learn: Learn = True,
    api_keys: Iterable[str] = (),
    staff_keys: Iterable[str] = (),
    allow_origins: Iterable[str] = (),
    max_requests: int = 512,
    timeout: float = 120,
    **kwargs: Any,
) -> FastAPI:
    """The FastAPI application that `routerchain serve` runs: OpenAI's API, and a playground.

    Args:
        catalog: A `Catalog`, or its path or name, in which case edits are served as they are saved.
            Or a chain that is already built, with its own model, router and tools.
        llm: A model or `provider:name`. Otherwise the catalog's, then `ROUTERCHAIN_MODEL`.
        router: "cascade", "embedding", "llm", or any router.
        sessions: A database's URL, or a `Sessions`. Otherwise they are kept in memory.
        learn: Whether a cascade learns, in memory; or a database's path or URL, to keep that.
        api_keys: The keys that clients must send. With none, only localhost is answered.
        staff_keys: Keys that may also read, answer and hand back any client's waiting sessions.
            Their corrections hold for every client, and they may review questions into the catalog.
        allow_origins: The sites whose pages may call the server.
        max_requests: Past this many at once, the answer is 429.
        timeout: A request fails once nothing has been sent for this many seconds.
        kwargs: The other arguments of `MultiPromptChain.from_catalog`, such as `tools` and
            `on_handoff`.

    Example:
        ```python
        from routerchain.server import create_app

        app = create_app("support", "openai:gpt-5.5", api_keys=["a-long-random-key"])
        ```
    """
    api_keys, staff_keys = checked_keys(api_keys, staff_keys)
    access, metrics = Access([*api_keys, *staff_keys], allow_origins), Metrics()
    sessions = getattr(catalog, "sessions", None) if sessions is None else sessions
    store = sessions if isinstance(sessions, Sessions) else Sessions(sessions)
    if "memory" in kwargs:
        raise InputError("A server's clients can't share one memory. Use sessions.")
    config: Any = {key: kwargs.pop(key) for key in {"callbacks", "tags", "metadata"} & set(kwargs)}
    check_learn(learn, router)
    # One notebook serves every state of the catalog, so that a reload keeps the lessons.
    kwargs["learn"] = learn is not False and router == "cascade" and notebook_for(learn)
    chain_for = partial(MultiPromptChain.from_catalog, llm=llm, router=router, sessions=store)
    if isinstance(catalog, Catalog | str | PathLike):
        live = LiveCatalog(catalog, lambda catalog: chain_for(catalog, **kwargs).assistant)
    else:
        given = {"llm": llm, "router": router != "cascade", **kwargs, "learn": learn is not True}
        live = programs.live_chain(catalog, store, given)
        config = programs.config_of(catalog, config)

    archive = open_archive(store.url)
    health = Health(metrics, archive.check if store.url else None)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        # A model with no async client is called in this pool, which by default has few threads.
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(2 * max_requests))
        watchers = [asyncio.create_task(each) for each in (live.watch(metrics), health.watch())]
        yield
        for watcher in watchers:
            watcher.cancel()
        archive.close()
        if learner := live.current.learner:
            with suppress(StorageError):  # it has been logged
                await asyncio.to_thread(learner.notebook.exchange)
        await asyncio.to_thread(store.close)

    app = FastAPIOffline(  # /docs from local files: a CDN's script could read the sessions
        title="routerchain",
        version=__version__,
        redoc_url=None,
        responses={"default": {"model": shapes.Failure, "description": "An error"}},
        lifespan=lifespan,
        exception_handlers=dict.fromkeys([HTTPException, RequestValidationError], _refusal),
        swagger_ui_parameters={"validatorUrl": None},
        telemetry={"logs": False},  # they would quote invalid bodies
    )
    app.state.service = Service(
        live, store, metrics, timeout, config, archive, health, len(set(api_keys)) > 1
    )
    metrics.follow(lambda: live.current.learner)
    for endpoints in (
        routing.router,
        chat.router,
        responses.router,
        stored.router,
        feedback.router,
        review.router,
        playground_api.router,
        operations,
    ):
        app.include_router(endpoints)
    app.state.staff = frozenset(map(owner_for, staff_keys))
    app.include_router(handoff.router)
    app.mount("/playground", StaticFiles(directory=playground_api.FILES))
    app.add_middleware(Guard, access, metrics, health, max_requests, timeout)
    if access.origins:
        origins = list(access.origins)
        app.add_middleware(
            CORSMiddleware,
            origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=["X-Request-Id"],
        )
    app.openapi = cache(partial(_described, app.openapi))  # type: ignore[method-assign]
    return app


@operations.get("/health", response_model=shapes.Health)
async def get_health(request: Request) -> Response:
    """Needs no key. It is a 200 even when degraded, since another replica would do no better."""
    service = service_of(request)
    catalog, problems = "stale" if service.live.problem else "current", service.health.problems
    return Json({"status": "degraded" if problems else "ok", "catalog": catalog, **problems})


@operations.get("/metrics", response_class=Response)
def prometheus_metrics(request: Request) -> Response:
    registry = service_of(request).metrics.registry
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)


async def _refusal(request: Request, error: Exception) -> Response:
    return as_api_error(error).response()


def _described(describe: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """FastAPI doesn't know what the guard does: it checks keys, and has its own errors."""
    schema = describe()
    schema["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    schema["security"] = [{"key": []}]
    for path in schema["paths"].values():
        for operation in path.values():
            operation["responses"].pop("422", None)
    for unused in ("HTTPValidationError", "ValidationError"):
        schema["components"]["schemas"].pop(unused, None)
    return schema
