"""`logic-actors show`."""

from dataclasses import asdict
from pathlib import Path

import click

from logic_actors.text import age, brief, counted, one_line
from transport.cli.memory_access import call_tool, iso_time, open_memory, print_json
from transport.cli.options import json_option, session_option, store_option


@click.command("show")
@click.argument("project", required=False)
@click.option("--projects", is_flag=True, help="List the projects, most recently active first.")
@click.option("--budget", type=click.IntRange(1), metavar="TOKENS", help="The most to print. Default: 4000.")
@click.option("--conversation", metavar="NAME", help="One conversation: its id, a checkpoint or part of its intent.")
@json_option
@session_option
@store_option
def command(
    project: str | None,
    projects: bool,
    budget: int | None,
    conversation: str | None,
    as_json: bool,
    session: str,
    store: Path,
) -> None:
    """Print what an agent that resumes PROJECT is told. Default: this folder's project, else the last one active."""
    if projects:
        if project or budget or conversation:
            raise click.UsageError("--projects lists them all, and takes no PROJECT, --budget or --conversation.")
        _list_projects(store, as_json)
        return
    result = call_tool(store, session, "resume", project=project, budget=budget, conversation=conversation)
    if as_json:
        print_json(result)
    else:
        click.echo(result["text"])


def _list_projects(store: Path, as_json: bool) -> None:
    with open_memory(store) as stored:
        projects = stored.projects()
    if as_json:
        print_json([asdict(project) | {"active": iso_time(project.active)} for project in projects])
        return
    if not projects:
        click.echo("No project is on record.")
    for project in projects:
        facts = [age(project.active), counted(project.checkpoints, "checkpoint")]
        facts.append(counted(project.memories, "memory", "memories"))
        facts += [f"{project.queued} to review"] if project.queued else []
        click.echo(one_line(f"{project.name} ({', '.join(facts)}) {brief(project.task)}"))
