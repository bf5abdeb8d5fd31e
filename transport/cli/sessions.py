"""`logic-actors sessions`."""

import json
from pathlib import Path

import click

from logic_actors.text import did_you_mean, quoted, timestamp
from transport.cli import Mistake
from transport.cli.options import json_option, run_service, store_option


@click.group("sessions")
def command() -> None:
    """List or delete sessions."""


@command.command("list")
@json_option
@store_option
def list_sessions(as_json: bool, store: Path) -> None:
    """List the store's sessions."""
    sessions = run_service(store, lambda service: service.sessions())
    rows = [
        {"id": each.id, "last_activity": each.last_activity and timestamp(each.last_activity), "bytes": each.bytes}
        for each in sessions
    ]
    if as_json:
        click.echo(json.dumps(rows, indent=2))
    elif not rows:
        click.echo(f"{store} has no sessions yet. The first tool call makes one.")
    else:
        width = max(len("SESSION"), *(len(each.id) for each in sessions))
        click.echo(f"{'SESSION':{width}}  {'LAST ACTIVITY':24}  {'BYTES':>13}")
        for row in rows:
            click.echo(f"{row['id']:{width}}  {row['last_activity'] or '-':24}  {row['bytes']:13,}")


@command.command()
@click.argument("session", metavar="ID")
@store_option
def delete(session: str, store: Path) -> None:
    """Delete a session's rules, history and audit log, for good. Memory belongs to projects, and stays."""
    if not run_service(store, lambda service: service.delete_session(session)):
        known = [each.id for each in run_service(store, lambda service: service.sessions())]
        raise Mistake(f"{store} has no session {quoted(session)}.{did_you_mean(session, known)}")
    click.echo(f"Deleted session {session}.")
