"""`logic-actors memory`."""

import os
import time
from pathlib import Path

import click

from logic_actors.text import one_line
from transport.cli import Mistake
from transport.cli.memory_access import call_tool, iso_time, memory_json, memory_tags, open_memory, print_json
from transport.cli.options import json_option, session_option, store_option

_KINDS = ["fact", "preference", "person", "context", "procedure"]
_own_project = click.option("--project", metavar="NAME", help="The project. Default: this folder's.")
_one_project = click.option("--project", metavar="NAME", help="Only this project. Default: all of them.")


@click.group("memory")
def command() -> None:
    """List, search and edit memories. An ID is a number, as `list` and `recall` show it."""


@command.command("list")
@_one_project
@click.option("--limit", type=click.IntRange(1, 2**31), metavar="N", help="Only the newest N.")
@json_option
@store_option
def list_(project: str | None, limit: int | None, as_json: bool, store: Path) -> None:
    """List memories, newest first."""
    with open_memory(store) as stored:
        memories = stored.memories(project, limit or -1)
        none = f"No memories in {project!r}. {stored.suggest_projects(project)}" if project else "No memories."
    if as_json:
        print_json(list(map(memory_json, memories)))
        return
    if not memories:
        click.echo(none)
    for memory in memories:
        tags = ", ".join([memory.project or "everywhere", *memory_tags(memory)])
        click.echo(one_line(f"#{memory.id} ({tags}) {memory.text}"))


@command.command()
@click.argument("query", nargs=-1, required=True)
@_own_project
@click.option("--all-projects", is_flag=True, help="Search every project.")
@click.option("--limit", type=click.IntRange(1), default=5, metavar="N", show_default=True, help="The most to show.")
@json_option
@session_option
@store_option
def recall(
    query: tuple[str, ...],
    project: str | None,
    all_projects: bool,
    limit: int,
    as_json: bool,
    session: str,
    store: Path,
) -> None:
    """Search a project's memories and the global ones."""
    asked = {"query": " ".join(query), "project": project, "all_projects": all_projects, "limit": limit}
    result = call_tool(store, session, "recall", **asked)
    if not as_json:
        click.echo(result["text"])
        return
    with open_memory(store) as stored:
        memories = stored.memories_by_id(result["ids"])
    print_json(list(map(memory_json, memories)))


@command.command()
@click.argument("text", nargs=-1, required=True)
@click.option("--kind", type=click.Choice(_KINDS, case_sensitive=False), help="Default: fact.")
@_own_project
@click.option("--global", "everywhere", is_flag=True, help="It holds in every project.")
@click.option("--replaces", metavar="ID", help="What it takes out of use, such as 41 or e12. Commas part several.")
@session_option
@store_option
def add(
    text: tuple[str, ...],
    kind: str | None,
    project: str | None,
    everywhere: bool,
    replaces: str | None,
    session: str,
    store: Path,
) -> None:
    """Remember TEXT."""
    given = {"text": " ".join(text), "kind": kind, "project": project, "global": everywhere}
    click.echo(call_tool(store, session, "remember", **given, replaces=replaces and [replaces])["text"])


@command.command()
@click.argument("id")
@click.argument("text", nargs=-1, required=True)
@session_option
@store_option
def correct(id: str, text: tuple[str, ...], session: str, store: Path) -> None:
    """Replace a memory with TEXT, what is true now."""
    click.echo(call_tool(store, session, "correct", id=id, text=" ".join(text))["text"])


def _add_command_on_one_memory(name: str, summary: str, tool: str, **arguments: object) -> None:
    @command.command(name, help=summary)
    @click.argument("id")
    @session_option
    @store_option
    def run(id: str, session: str, store: Path) -> None:
        click.echo(call_tool(store, session, tool, id=id, **arguments)["text"])


_add_command_on_one_memory("forget", "Erase a memory and its earlier versions.", "forget")
_add_command_on_one_memory("pin", "Always show a memory to agents that resume its project.", "pin_memory")
_add_command_on_one_memory("unpin", "Undo `pin` or `exclude`.", "pin_memory", unpin=True)
_add_command_on_one_memory("exclude", "Keep a memory on record, but never show it to agents.", "exclude_memory")


@command.command()
@click.argument("subject", nargs=-1)
@click.option("--days", type=click.IntRange(1, 36500), default=7, metavar="N", help="How far back. Default: 7.")
@json_option
@session_option
@store_option
def diff(subject: tuple[str, ...], days: int, as_json: bool, session: str, store: Path) -> None:
    """Show what was learned and dropped lately. SUBJECT narrows it."""
    if not as_json:
        click.echo(call_tool(store, session, "memory_diff", subject=" ".join(subject), days=days)["text"])
        return
    with open_memory(store) as stored:
        changes = stored.changes(time.time() - days * 86400, " ".join(subject))
    print_json(
        [
            {
                "time": iso_time(event.time),
                "change": event.change,
                "id": event.memory_id,
                "project": event.project,
                "text": event.memory.text if event.memory else None,
            }
            for event in changes
        ]
    )


@command.command()
@click.option("--project", metavar="NAME", help="Only this project and the global memories. Default: all.")
@click.option(
    "-o", "--output", metavar="FILE", type=click.Path(dir_okay=False, path_type=Path), help="Default: stdout."
)
@json_option
@store_option
def export(project: str | None, output: Path | None, as_json: bool, store: Path) -> None:
    """Write memories, notes and checkpoints as Markdown."""
    from transport.cli.memory_export import as_json_text, as_markdown

    with open_memory(store) as stored:
        only = stored.find_project(project) if project else None
        if project and only is None:
            raise Mistake(f"Nothing is on record for project {project!r}. {stored.suggest_projects(project)}")
        everything = stored.export(only)
    content = (as_json_text if as_json else as_markdown)(everything).encode()
    if output is None:
        click.echo(content, nl=False)
        return
    with open(output, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
        file.write(content)
