"""`logic-actors install`."""

import os
import shlex
import shutil
from pathlib import Path
from urllib.parse import urlsplit

import click

from logic_actors.errors import Code, ToolError
from logic_actors.memory.repositories.local import local_project
from logic_actors.text import quoted
from transport.access import is_loopback
from transport.cli.options import checked_session, store_option
from transport.installer.clients import (
    Client,
    Registration,
    clients,
    overriding_file,
    register,
    registered,
    session_url,
)
from transport.installer.hook_settings import add_hooks, disabling_file, hook_command
from transport.installer.project_files import Places, Plan, plan_files, write_file
from transport.store_location import default_store


@click.command("install")
@click.argument("session", envvar="LOGIC_SESSION_ID", callback=checked_session)
@click.argument("base_url", envvar="LOGIC_MCP_BASE_URL", default="http://127.0.0.1:8765")
@click.option("--hooks", is_flag=True, help="Also have the clients resume at the start, and check each edit.")
@store_option
def command(session: str, base_url: str, hooks: bool, store: Path) -> None:
    """Connect this project's agents to SESSION on the server at BASE_URL (default http://127.0.0.1:8765).

    Registers the server with Codex, Claude Code and Gemini CLI, copies the manifest into the project, and keeps one
    section in AGENTS.md. It is safe to run again, and the server need not be running.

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
    project = local_project(places.project, os.environ, store).name or session
    plan = plan_files(places, project, with_gemini=shutil.which("gemini") is not None)
    for file, content in plan.contents.items():
        write_file(file, content)
    click.echo(f"Project {quoted(project)}, session {url}")
    _report_files(places, plan)

    with_token = bool(os.environ.get("LOGIC_TOKEN", "").strip())
    wanted, is_local = Registration(url, with_token), is_loopback(urlsplit(url).hostname or "")
    failures = [failure for client in clients(wanted) if (failure := _register(client, wanted, places.project))]
    if hooks:
        # A client may not pass our variables on, so any store but the default one is named.
        is_default = store == default_store() and not os.environ.get("XDG_DATA_HOME")
        failures += _add_hooks(clients(wanted), places.project, hook_command(session, None if is_default else store))
        if not is_local:
            click.echo(f"Warning: hooks use the store {store}, and do not see a remote server's sessions.", err=True)
    if with_token:
        click.echo("Keep LOGIC_TOKEN set wherever the agents start: the clients read it from there.")
    elif not is_local:
        click.echo(
            "Warning: this server is not on loopback, so it will want a token. Get one there with "
            f"`logic-actors token --session {session}`, set LOGIC_TOKEN, and run this again.",
            err=True,
        )
    if failures:
        raise ToolError(Code.INVALID_REQUEST, "\n".join(failures))
    _suggest_serving(url, store)
    sidecar = ["logic-actors", "sidecar", "--session", session, "--remote", url.partition("/sessions/")[0]]
    click.echo(f"For the server to read the files that a model tracks, keep this running here: {shlex.join(sidecar)}")


def _report_files(places: Places, plan: Plan) -> None:
    copied = plan.contents.keys() - {*plan.instruction_files, *plan.displaced_to.values()}
    click.echo(f"{places.manifest_target}: {'updated' if copied else 'unchanged'}")
    for file in plan.instruction_files:
        click.echo(f"{file}: {'updated' if file in plan.contents else 'unchanged'}")
        if file in plan.displaced_to:
            click.echo(f"Its Logic MCP section had no marks. What it said is kept in {plan.displaced_to[file]}.")


def _register(client: Client, wanted: Registration, project: Path) -> str | None:
    """Registers the server with one client, and says so. Returns the message of a failure."""
    command = shlex.join(client.add)
    if client.program is None:
        click.echo(f"{client.title} is not on the PATH. To register it later: {command}")
    elif file := overriding_file(client, project, wanted.url):
        advice = f"Make it an enabled entry with the url {wanted.url}, or remove it and run this again."
        return f"{client.title} was not registered: the `logic` entry in {file} would override ours. {advice}"
    # Adding an entry again would drop the settings that the user has put in it since.
    elif (former := registered(client, project)) == wanted:
        click.echo(f"{client.title}: already registered as logic")
    elif (reason := register(client, project)) is None:
        click.echo(f"{client.title}: registered as logic")
        if client.name == "codex" and former and former.url != wanted.url:
            click.echo(f"Warning: {client.title} has one entry for all projects. It was {former.url}.", err=True)
    elif "untrusted workspace" in reason:
        click.echo(f"{client.title} is not registered, as it does not trust this folder. Once it does: {command}")
    else:
        return f"{client.title} was not registered: {reason}. The command was: {command}"
    return None


def _add_hooks(known: list[Client], project: Path, command: str) -> list[str]:
    failures = []
    present = [client for client in known if client.program]
    for client in present:
        try:
            state = "added to" if add_hooks(client, project, command) else "already in"
            click.echo(f"{client.title}: hooks {state} {client.hooks_file}. {client.trust_advice}")
            if client.name == "claude" and (file := disabling_file(project)):
                click.echo(f"Warning: {client.title} will not run them while {file} sets disableAllHooks.", err=True)
        except (ToolError, OSError) as fault:
            failures.append(f"{client.title} got no hooks: {fault.message if isinstance(fault, ToolError) else fault}")
    if not present:
        click.echo("Warning: no hooks were added, because none of the clients is on the PATH.", err=True)
    return failures


def _suggest_serving(url: str, store: Path) -> None:
    parts = urlsplit(url)
    if parts.scheme == "http" and parts.port and is_loopback(parts.hostname or ""):
        script = os.environ.get("SERVER_PATH")
        serve = ["python3", script] if script else ["logic-actors", "serve"]
        start = shlex.join([*serve, "--port", str(parts.port), "--store", str(store)])
        click.echo(f"If the server is not running yet: {start}")
