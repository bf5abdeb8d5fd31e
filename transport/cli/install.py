"""`logic-actors install`."""

import os
import shlex
from pathlib import Path
from urllib.parse import urlsplit

import click

from logic_actors.errors import Code, ToolError
from logic_actors.projects import local_project
from logic_actors.text import quoted
from transport.access import is_loopback
from transport.cli.options import checked_session, store_option
from transport.installer.clients import Registration, clients, register, registered, session_url
from transport.installer.project_files import Places, Plan, plan_files, write_files


@click.command("install")
@click.argument("session", envvar="LOGIC_SESSION_ID", callback=checked_session)
@click.argument("base_url", envvar="LOGIC_MCP_BASE_URL", default="http://127.0.0.1:8765")
@store_option
def command(session: str, base_url: str, store: Path) -> None:
    """Connect this project's agents to SESSION on the server at BASE_URL (default http://127.0.0.1:8765).

    Registers the server with Codex and Claude Code, copies the manifest into the project, and keeps one section in
    AGENTS.md. It is safe to run again, and the server need not be running.

    \b
    PROJECT_DIR          the project (default: the current folder)
    AGENTS_FILE          default: AGENTS.md in the project
    MANIFEST_TARGET_DIR  default: .logic_mcp_manifest in the project
    MANIFEST_SOURCE_DIR  a manifest of your own
    LOGIC_MCP_BASE_URL   the default for BASE_URL
    LOGIC_TOKEN          if set, the clients send it as a bearer token
    """
    url = session_url(base_url, session)
    places = Places.from_environment(os.environ)
    project = local_project(places.project, os.environ) or session
    plan = plan_files(places, project)
    write_files(plan)
    click.echo(f"Project {quoted(project)}, session {url}")
    _report_files(places, plan)

    with_token = bool(os.environ.get("LOGIC_TOKEN", "").strip())
    failures = _register_clients(Registration(url, with_token), places.project)
    if with_token:
        click.echo("Keep LOGIC_TOKEN set wherever the agents start: the clients read it from there.")
    elif not is_loopback(urlsplit(url).hostname or ""):
        click.echo(
            "Warning: this server is not on loopback, so it will want a token. Get one there with "
            f"`logic-actors token --session {session}`, set LOGIC_TOKEN, and run this again.",
            err=True,
        )
    if failures:
        raise ToolError(Code.INVALID_REQUEST, "\n".join(failures))
    _suggest_serving(url, store)


def _report_files(places: Places, plan: Plan) -> None:
    copied = plan.contents.keys() - {places.agents_file, plan.displaced_to}
    click.echo(f"{places.manifest_target}: {'updated' if copied else 'unchanged'}")
    click.echo(f"{places.agents_file}: {'updated' if places.agents_file in plan.contents else 'unchanged'}")
    if plan.displaced_to:
        click.echo(f"Its Logic MCP section had no marks. What it said is kept in {plan.displaced_to}.")


def _register_clients(wanted: Registration, project: Path) -> list[str]:
    failures = []
    for client in clients(wanted):
        if client.program is None:
            click.echo(f"{client.title} is not on the PATH. To register it later: {shlex.join(client.add)}")
            continue
        # Adding an entry again would drop the settings that the user has put in it since.
        if (former := registered(client, project)) == wanted:
            click.echo(f"{client.title}: already registered as logic")
            continue
        if reason := register(client, project):
            failures.append(f"{client.title} was not registered: {reason}. The command was: {shlex.join(client.add)}")
            continue
        click.echo(f"{client.title}: registered as logic")
        if client.is_global and former and former.url != wanted.url:
            click.echo(f"Warning: {client.title} has one entry for all projects. It was {former.url}.", err=True)
    return failures


def _suggest_serving(url: str, store: Path) -> None:
    parts = urlsplit(url)
    if parts.scheme == "http" and parts.port and is_loopback(parts.hostname or ""):
        script = os.environ.get("SERVER_PATH")
        serve = ["python3", script] if script else ["logic-actors", "serve"]
        start = shlex.join([*serve, "--port", str(parts.port), "--store", str(store)])
        click.echo(f"If the server is not running yet: {start}")
