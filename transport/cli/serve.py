"""`logic-actors serve`."""

import os
from functools import partial
from pathlib import Path

import click

from logic_actors.admin.tokens import admin_token
from logic_actors.limits import Limits
from transport.access import Policy, TokenNeed, host_name
from transport.cli.options import store_option, tools_option


def _host_names(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> frozenset[str]:
    names = set()
    for text in given:
        if not (name := host_name(text) or host_name(f"[{text}]")) or "*" in name:
            raise click.BadParameter(f"{text!r} is not a host. Give a name such as logic.example.org, or an address.")
        names.add(name)
    return frozenset(names)


@click.command("serve")
@click.option("--host", envvar="LOGIC_HTTP_HOST", default="127.0.0.1", show_default=True, help="Where to listen.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="PORT",
    envvar="LOGIC_HTTP_PORT",
    default=8765,
    show_default=True,
    help="0 takes any free port.",
)
@tools_option
@click.option(
    "--log-level",
    type=click.Choice(["critical", "error", "warning", "info", "debug", "trace"], case_sensitive=False),
    envvar="LOGIC_HTTP_LOG_LEVEL",
    default="info",
    show_default=True,
)
@click.option("--require-token", is_flag=True, help="Ask peers on loopback for a token too. Use it behind a proxy.")
@click.option("--no-auth", is_flag=True, help="Ask no one for a token.")
@click.option(
    "--allow-host",
    "allowed_hosts",
    metavar="NAME",
    multiple=True,
    callback=_host_names,
    help="A name by which this server is reached, besides localhost. May be repeated.",
)
@store_option
def command(
    host: str,
    port: int,
    tools: frozenset[str],
    log_level: str,
    require_token: bool,
    no_auth: bool,
    allowed_hosts: frozenset[str],
    store: Path,
) -> None:
    """Serve MCP at /sessions/<id>/ and the console at /supervisor, until SIGTERM or Ctrl-C."""
    if require_token and no_auth:
        raise click.UsageError("Give --require-token or --no-auth, not both.")
    need = TokenNeed.ALWAYS if require_token else TokenNeed.NEVER if no_auth else TokenNeed.REMOTE
    limits = Limits.from_environment(os.environ)

    from transport.http.listener import listen

    with listen(host.strip("[]"), port) as listening:
        policy = Policy(admin_token(store, os.environ), need, allowed_hosts)

        from transport.http.server import serve_http
        from transport.lifecycle import run_server

        level = "debug" if log_level == "trace" else log_level
        run_server(store, limits, partial(serve_http, listening, policy, tools), level)
