"""What the commands share: their common options, and a service that lasts for one command."""

from __future__ import annotations

import os
import secrets
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click

from logic_actors.admin.backup_marker import unfinished_backup
from logic_actors.caller import Caller
from logic_actors.limits import Limits
from transport.store_location import find_store

if TYPE_CHECKING:
    from logic_actors.actors.service import Service

T = TypeVar("T")


def _store(context: click.Context, option: click.Parameter, given: str | None) -> Path:
    try:
        store = find_store(given)
    except ValueError as fault:
        raise click.BadParameter(str(fault)) from None
    if context.command.name != "doctor" and (problem := unfinished_backup(store)):
        raise click.BadParameter(f"{store}: {problem.what} {problem.advice}")
    return store


def checked_session(context: click.Context, option: click.Parameter, given: str | None) -> str | None:
    from logic_actors.session_id import require_session_id

    if given is not None:
        require_session_id(given)
    return given


def _session(context: click.Context, option: click.Parameter, given: str | None) -> str:
    from logic_actors.memory.repositories.local import local_project

    if session := checked_session(context, option, given):
        return session
    # A command that is given a model file, as in CI, makes no store just to note the repository's name.
    store = context.params["store"]
    claim = store.is_dir() or context.command.name not in ("check", "review", "export")
    return local_project(Path.cwd(), os.environ, store, claim=claim).session_id


def _tools(context: click.Context, option: click.Parameter, given: str) -> frozenset[str]:
    from logic_actors.tools.registry import select_tools

    return select_tools(given)


store_option = click.option(
    "--store",
    metavar="DIR",
    envvar="LOGIC_STORE",
    callback=_store,
    is_eager=True,  # The default session depends on it.
    help="The store. Default: LOGIC_STORE, else ./logic_store if it exists, else your data folder.",
)
session_option = click.option(
    "--session", metavar="ID", callback=_session, help="The session. Default: the project's name."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
tools_option = click.option(
    "--tools",
    metavar="SET",
    envvar="LOGOS_TOOLS",
    default="all",
    callback=_tools,
    help="logic, continuity, memory or all, or several with commas. Default: LOGOS_TOOLS, else all.",
)


def local_caller(
    store: Path, session: str, *, tools: frozenset[str] | None = None, agent: str | None = "cli"
) -> Caller:
    """Returns the caller for the current folder's project. LOGOS_AGENT overrides `agent`."""
    from logic_actors.memory.repositories.local import local_project

    project = local_project(Path.cwd(), os.environ, store)
    return Caller(
        session,
        tools=tools,
        project=project.name,
        project_source=project.source,
        agent=os.environ.get("LOGOS_AGENT", "").strip() or agent,
        conversation=f"run-{secrets.token_hex(6)}",
    )


def local_root() -> Path:
    from logic_actors.project_root import project_root

    return project_root(Path.cwd(), os.environ)


def run_service(store: Path, use: Callable[[Service], Awaitable[T]]) -> T:
    import trio

    from logic_actors.actors.service import open_service

    async def run() -> T:
        async with open_service(store, limits, folder=local_root()) as service:
            return await use(service)

    limits = Limits.from_environment(os.environ)
    return trio.run(run)
