"""The console at /supervisor: one page, the API behind it, and the socket that tells it when to look again."""

from starlette.routing import BaseRoute

from logic_actors.actors.service import Service
from transport.console import page, sidecars, what_if
from transport.console.events import EventSocket
from transport.console.memories import MemoryApi
from transport.console.models import ModelApi
from transport.console.projects import ProjectApi
from transport.console.sessions import SessionApi
from transport.console.tasks import TaskApi
from transport.sidecars.hub import SidecarHub


def routes(service: Service, hub: SidecarHub) -> list[BaseRoute]:
    events = EventSocket(service, hub.registry)
    return [
        *page.routes(),
        *events.routes(),
        *SessionApi(service, events.publish).routes(),
        *ModelApi(service).routes(),
        *what_if.routes(service),
        *sidecars.routes(hub),
        *ProjectApi(service).routes(),
        *TaskApi(service).routes(),
        *MemoryApi(service).routes(),
    ]
