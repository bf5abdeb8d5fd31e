"""What the commands that work on memory share: their two ways in, and how they print."""

from __future__ import annotations

import json
import os
import shlex
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from logic_actors.limits import Limits
from transport.cli import Mistake
from transport.cli.options import local_caller, run_service

if TYPE_CHECKING:
    from rich.progress import Progress

    from logic_actors.memory.database import Database
    from logic_actors.memory.facts.records import Memory


def call_tool(store: Path, session: str, name: str, /, **arguments: object) -> dict[str, Any]:
    """The tool's result. Its refusal is the user's mistake."""
    caller = local_caller(session)
    envelope = run_service(store, lambda service: service.call(caller, name, arguments))
    if not envelope["ok"]:
        raise Mistake(envelope["error"]["message"])
    result: dict[str, Any] = envelope["result"]
    return result


def database(store: Path) -> AbstractContextManager[Database]:
    """For what no tool does: what only a person may decide, and listings that have no page.

    Print after leaving it: inside, a closed pipe would be taken for a fault of the store.
    """
    from logic_actors.memory.database import open_database

    return open_database(store, Limits.from_environment(os.environ))


def require_project(db: Database, name: str) -> str:
    """The name as it is on record."""
    from logic_actors.memory.project_catalog import find_project, known_projects

    if (project := find_project(db, name)) is None:
        raise Mistake(f"Nothing is on record for project {name!r}. {known_projects(db, name)}")
    return project.name


def quoted_command(store: Path, words: str) -> str:
    return f"logic-actors {words} --store {shlex.quote(str(store))}"


def json_text(value: object) -> str:
    # ASCII only, so that stored text can neither drive the terminal nor upset a pipe's encoding.
    return json.dumps(value, indent=2)


def print_json(value: object) -> None:
    click.echo(json_text(value))


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")


def memory_json(memory: Memory) -> dict[str, object]:
    return {
        "id": memory.id,
        "text": memory.text,
        "kind": memory.kind,
        "project": memory.project,
        "visibility": memory.visibility,
        "agent": memory.agent,
        "time": iso_time(memory.time),
        "disputed_by": [id for id, _ in memory.rivals],
    }


def memory_tags(memory: Memory) -> list[str]:
    visibility = [memory.visibility] if memory.visibility != "normal" else []
    return [memory.kind, *visibility, *(f"disputed by #{id}" for id, _ in memory.rivals)]


def progress_bar() -> Progress:
    """On stderr, and only on a terminal."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    return Progress(console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal)
