"""The review queue, for the operator. It shows every client's questions, and writes the catalog."""

from contextlib import suppress
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Request, Response
from pydantic import BaseModel, Field

from routerchain.catalog import Catalog, CatalogError
from routerchain.catalog.expert import DEFAULT
from routerchain.catalog.names import text_key
from routerchain.catalog.writing import editable_path
from routerchain.core.errors import InputError, excerpt
from routerchain.core.workers import DATABASE, WAITING
from routerchain.evaluation.reviewing import Item, Review, Use
from routerchain.limits import CORRECTED_CHARACTERS
from routerchain.server.access import is_from_own_origin
from routerchain.server.bodies import Body
from routerchain.server.disclosure import is_operator
from routerchain.server.failures import ApiError
from routerchain.server.live import LiveCatalog
from routerchain.server.responses import Json
from routerchain.server.service import owner_of, service_of

_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")

_Question = Annotated[str, Field(pattern=r"\S", max_length=CORRECTED_CHARACTERS)]


class Rejection(Body):
    questions: list[_Question] = Field(min_length=1, max_length=100)
    destination: str | None = Field(None, description="An expert's name, or null for the default.")

    def item(self) -> Item:
        return Item("", "correction", tuple(self.questions), self.destination, None, 0.0, 1)


class Acceptance(Rejection):
    use: Use = "example"


class Queue(BaseModel):
    progress: dict[str, float | None]
    items: list[Item]


class Accepted(BaseModel):
    expert: str
    file: str


class Rejected(BaseModel):
    rejected: Literal[True]


def why_no_review(request: Request) -> str | None:
    if not is_from_own_origin(request.headers):
        return "Pages of other origins can't review, even with --allow-origin."
    # With no keys, a proxy would make all of its visitors look as if they were on this machine.
    is_proxied = not owner_of(request) and any(name in request.headers for name in _PROXY_HEADERS)
    if is_proxied or not is_operator(request):
        return (
            "Only the catalog's owner can review questions and change its files. "
            "Use a key that the server was given with --staff-key."
        )
    return None


def why_read_only(live: LiveCatalog) -> str | None:
    if live.path is None:
        return "This catalog was built in a program, so the server has no files to change."
    try:
        editable_path(live.current.catalog)
    except InputError as error:
        return str(error)
    return None


def files_of(catalog: Catalog) -> dict[str, str]:
    """Each expert's file, from the catalog's folder."""
    files = {each.name: each.path for each in catalog.with_default() if each.path}
    return {name: str(path).removeprefix(f"{catalog.folder}/") for name, path in files.items()}


async def _for_the_owner(request: Request) -> None:
    if refusal := why_no_review(request):
        raise ApiError(403, "staff_only", refusal)


router = APIRouter(prefix="/v1/review", tags=["Review"], dependencies=[Depends(_for_the_owner)])


@router.get("", response_model=Queue)
async def queue(request: Request) -> Response:
    """What `routerchain review` lists, and the share of LLM calls saved. It needs a staff key."""
    live = service_of(request).live
    if live.current.learner is None:
        message = "This server's router doesn't learn, so it has no queue. Serve a cascade."
        raise ApiError(409, "not_learning", message)

    def read() -> Response:
        review = _review_of(live)
        items = [item.to_dict() for item in review.items()]
        return Json({"progress": review.progress().to_dict(), "items": items})

    return await WAITING.run(read)


@router.post("/accept", response_model=Accepted)
async def accept(body: Acceptance, request: Request) -> Response:
    """Write questions into an expert's file. A negative is an example of the default's."""
    return Json(await DATABASE.run(partial(_accept, body, service_of(request).live)))


@router.post("/reject", response_model=Rejected)
async def reject(body: Rejection, request: Request) -> Response:
    """Forget that these questions were sent to this destination."""
    await DATABASE.run(lambda: _review_of(service_of(request).live).reject(body.item()))
    return Json({"rejected": True})


def _accept(body: Acceptance, live: LiveCatalog) -> dict[str, str]:
    if refusal := why_read_only(live):
        raise ApiError(409, "read_only", refusal)
    try:
        _refuse_contradiction(body, Catalog.load(editable_path(live.current.catalog)))
        name = _review_of(live).accept(body.item(), body.use, body.destination)
    except CatalogError as error:
        raise ApiError(409, "broken_catalog", f"Mend the catalog first.\n{error}") from None
    except OSError as error:
        message = f"The catalog's files can't be written ({error.strerror})."
        raise ApiError(409, "read_only", message) from None
    return {"expert": name, "file": files_of(_latest(live)).get(name, name)}


def _refuse_contradiction(body: Acceptance, catalog: Catalog) -> None:
    questions, name = set(map(text_key, body.questions)), body.destination or DEFAULT
    for other in (each for each in catalog.with_default() if each.name != name):
        for text in (*other.examples, *other.tests):
            if text_key(text) in questions:
                file = files_of(catalog).get(other.name, other.name)
                message = f"{file} already has {excerpt(text)}. Take it out there first."
                raise ApiError(409, "already_listed", message)


def _latest(live: LiveCatalog) -> Catalog:
    """The files may be ahead of what is served, by the questions that were just accepted."""
    with suppress(CatalogError):
        return Catalog.load(live.path or live.current.catalog)
    return live.current.catalog


def _review_of(live: LiveCatalog) -> Review:
    if (learner := live.current.learner) is None:
        return Review(_latest(live), learn=True)
    return Review(_latest(live), learner.notebook, learner.reader.classifier._encoder)
