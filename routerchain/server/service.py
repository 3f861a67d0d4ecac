"""What the endpoints share."""

from dataclasses import dataclass

from fastapi import Request
from langchain_core.runnables import RunnableConfig

from routerchain.server.health import Health
from routerchain.server.live import LiveCatalog
from routerchain.server.metrics import Metrics
from routerchain.server.responses_api.archive import Archive
from routerchain.sessions import Sessions


@dataclass(frozen=True, slots=True)
class Service:
    live: LiveCatalog
    sessions: Sessions
    metrics: Metrics
    timeout: float
    config: RunnableConfig
    """The operator's callbacks, tags and metadata, for every model call."""
    archive: Archive
    health: Health
    has_several_keys: bool = False
    """Of clients. A staff key beside a sole client's must not part it from its lessons."""

    def caller(self, owner: str) -> str:
        """Each of several keys teaches only itself. A sole key can be replaced at no loss."""
        return owner if self.has_several_keys else ""


def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


def owner_of(request: Request) -> str:
    """What the stored ids of this caller's sessions start with. The guard has set it."""
    owner: str = request.scope["owner"]
    return owner
