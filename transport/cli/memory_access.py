"""How commands reach memory, through a tool or the facade, and how they print what they find."""

from __future__ import annotations

import json
import os
import shlex
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from logic_actors.errors import WarningCode
from logic_actors.limits import Limits
from logic_actors.text import one_line
from transport.cli import Mistake
from transport.cli.options import local_caller, run_service

if TYPE_CHECKING:
    from rich.progress import Progress

    from logic_actors.memory.facade import MemoryFacade
    from logic_actors.memory.facts.records import Memory


def call_tool(store: Path, session: str, name: str, /, **arguments: object) -> dict[str, Any]:
    """Return the tool's result, or raise its error as a `Mistake`."""
    caller = local_caller(store, session)
    envelope = run_service(store, lambda service: service.call(caller, name, arguments))
    if not envelope["ok"]:
        raise Mistake(envelope["error"]["message"])
    for warning in envelope.get("warnings", ()):
        if warning["code"] == WarningCode.STALE_BINDING:  # The text may call a claim proved, and not say this.
            click.echo(f"Warning: {one_line(warning['message'])}", err=True)
    result: dict[str, Any] = envelope["result"]
    return result


def open_memory(store: Path) -> AbstractContextManager[MemoryFacade]:
    """Open memory for what no tool does. Print after leaving it, or a closed pipe is reported as a store fault."""
    from logic_actors.memory import facade

    return facade.open_memory(store, Limits.from_environment(os.environ))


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
    """Return a progress bar that draws on stderr, and only if that is a terminal."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    return Progress(console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal)
