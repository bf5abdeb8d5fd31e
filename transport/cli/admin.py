"""The commands that look after a whole store: `token`, `backup` and `doctor`."""

import json
import os
import shlex
import sys
from dataclasses import asdict
from pathlib import Path

import click

from logic_actors.admin.tokens import admin_token, session_token
from logic_actors.limits import Limits
from transport.cli.options import checked_session, json_option, store_option


@click.command()
@click.option("--session", metavar="ID", callback=checked_session, help="Print a token that opens only this session.")
@store_option
def token(session: str | None, store: Path) -> None:
    """Print the admin token: LOGIC_TOKEN, else the store's own. Changing it revokes every session token."""
    admin = admin_token(store, os.environ)
    click.echo(admin if session is None else session_token(admin, session))


@click.command()
@click.argument("target", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@store_option
def backup(target: Path, store: Path) -> None:
    """Copy the store into DIR, a new or empty folder. The copy is a store, and is consistent even while servers run."""
    from logic_actors.admin.backup import backup_store

    copied = backup_store(store, target, Limits.from_environment(os.environ))
    click.echo(f"Copied {copied}. To use the copy: logic-actors serve --store {shlex.quote(str(target.absolute()))}")


@click.command()
@json_option
@store_option
def doctor(as_json: bool, store: Path) -> None:
    """Examine the settings, the store and the solver, and say what to do. Exits 1 if there is a problem."""
    from logic_actors.admin.doctor import SQLITE_VERSION, examine

    def say(line: str) -> None:
        if not as_json:
            click.echo(line)

    say(f"Store: {store}" + ("" if store.exists() else " (not made yet)"))
    say(f"SQLite: {SQLITE_VERSION}")
    found = []
    for subject, problems in examine(store, os.environ):
        say(f"{click.style('FAIL', fg='red') if problems else click.style('ok  ', fg='green')}  {subject}")
        for problem in problems:
            say(f"      {problem.where}: {problem.what}\n        {problem.advice}")
            found.append({"check": subject} | asdict(problem))
    if as_json:
        report = {"ok": not found, "store": str(store), "sqlite": SQLITE_VERSION, "problems": found}
        click.echo(json.dumps(report, indent=2))
    sys.exit(1 if found else 0)
