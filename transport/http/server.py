"""Assembles the routes of `logic-actors serve`, and serves them behind the gate."""

import socket

import trio
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route, Router
from starlette.types import Receive, Scope, Send

from logic_actors.actors.service import Service
from transport import bootstrap, console
from transport.access import Grant, Headers, Policy, Refused
from transport.distribution import NAME, version
from transport.http import listener
from transport.http.exchange import replay
from transport.http.gate import Gate
from transport.http.metrics import Metrics
from transport.http.sessions import PREFIX, SessionRoute
from transport.lifecycle import announce
from transport.sidecars.hub import SidecarHub

HEALTH = "/healthz"


async def serve_http(
    listening: socket.socket, policy: Policy, tools: frozenset[str], service: Service, stopping: trio.Event
) -> None:
    metrics, hub, sessions = Metrics(service), SidecarHub(service), SessionRoute(service, tools)
    routes = [
        Route(HEALTH, _health),
        Route("/metrics", metrics.page),
        *bootstrap.routes(),
        *hub.routes(),
        *console.routes(service, hub),
    ]
    router = Router(routes, redirect_slashes=False, default=_not_found)

    def admit(scope: Scope, headers: Headers) -> Grant | None:
        scope["state"]["tools"] = tools
        if scope["type"] == "http" and headers.get(b"x-forwarded-proto") == b"https":
            scope["scheme"] = "https"  # Only the URLs handed back to this caller depend on it.
        try:
            return None if scope["path"] == HEALTH else policy.admit(scope, headers)
        except Refused as refusal:
            if refusal.status == 401 and console.page.is_for_signing_in(scope, headers):
                return None
            raise

    async def on_request(scope: Scope, headers: Headers, body: bytes, receive: Receive, send: Send) -> None:
        if scope["path"].startswith(PREFIX):
            await sessions(scope, headers, body, receive, send)
        else:
            await router(scope, replay(body, receive), send)

    with service.watch(metrics.count):
        async with sessions.sdk.run():
            base = f"http://{listener.authority(listening)}"
            announce(
                f"{NAME} {version()}\n"
                f"  MCP      {base}/sessions/<id>/\n"
                f"  Console  {base}/supervisor\n"
                f"  Store    {service.store}"
            )
            gate = Gate(admit, on_request, router, service.limits, stopping)
            await listener.serve(gate, listening, service.limits, stopping)


async def _health(request: Request) -> Response:
    return JSONResponse({"ok": True, "service": "logic-mcp-server", "version": version()})


async def _not_found(scope: Scope, receive: Receive, send: Send) -> None:
    raise Refused(404, "not_found", "Nothing is here. MCP is at /sessions/<id>/, and the console at /supervisor.")
