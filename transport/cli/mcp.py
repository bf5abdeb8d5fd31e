"""`logic-actors mcp serve`."""

import os
from functools import partial
from pathlib import Path

import click

from logic_actors.caller import Caller
from logic_actors.limits import Limits
from transport.cli import Mistake
from transport.cli.options import local_caller, local_root, session_option, store_option, tools_option

BRIDGE_PORT = 8137


@click.group("mcp")
def command() -> None:
    """Serve MCP to one client, with no server to keep running."""


@command.command()
@tools_option
@session_option
@click.option("--http", "bridge", is_flag=True, help="Serve the browser extension LOGOS_BRIDGE_ORIGIN, by websocket.")
@click.option("--port", type=click.IntRange(0, 65535), metavar="PORT", help=f"With --http. Default: {BRIDGE_PORT}.")
@store_option
def serve(tools: frozenset[str], session: str, bridge: bool, port: int | None, store: Path) -> None:
    """Serve MCP over stdin and stdout, until stdin closes."""
    limits = Limits.from_environment(os.environ)
    caller = local_caller(store, session, tools=tools, agent=None)
    if bridge:
        _serve_bridge(store, limits, caller, BRIDGE_PORT if port is None else port)
    elif port is not None:
        raise click.UsageError("--port belongs to the bridge. Add --http, or leave it out for stdio.")
    else:
        from transport.lifecycle import run_server
        from transport.stdio import Wire, serve_stdio

        run_server(store, limits, partial(serve_stdio, Wire.claim(), caller), folder=local_root())


def _serve_bridge(store: Path, limits: Limits, caller: Caller, port: int) -> None:
    origin = os.environ.get("LOGOS_BRIDGE_ORIGIN", "").strip()
    scheme, _, authority = origin.partition("://")
    if not (scheme and authority) or "*" in origin or "/" in authority:
        raise Mistake(
            "The bridge admits exactly one origin. Set LOGOS_BRIDGE_ORIGIN to it, with no wildcard or path: "
            "for example chrome-extension://<extension id>."
        )

    from logic_actors.admin.tokens import admin_token
    from transport.access import Policy
    from transport.bridge import serve_bridge
    from transport.http.listener import listen
    from transport.lifecycle import run_server

    with listen("127.0.0.1", port) as listening:
        policy = Policy(admin_token(store, os.environ))
        run_server(store, limits, partial(serve_bridge, listening, policy, origin, caller), "info", folder=local_root())
