"""`logic-actors doctor`."""

import json
import os
import sys
from dataclasses import asdict
from pathlib import Path

import click

from transport.cli.options import json_option, store_option


@click.command("doctor")
@json_option
@store_option
def command(as_json: bool, store: Path) -> None:
    """Examine the settings, the store and the solver, and say what to do. Exits 1 if there is a problem."""
    from logic_actors.admin.doctor import examine

    def say(line: str) -> None:
        if not as_json:
            click.echo(line)

    say(f"Store: {store}" + ("" if store.exists() else " (not made yet)"))
    found = []
    for subject, problems in examine(store, os.environ):
        say(f"{click.style('FAIL', fg='red') if problems else click.style('ok  ', fg='green')}  {subject}")
        for problem in problems:
            say(f"      {problem.where}: {problem.what}\n        {problem.advice}")
            found.append({"check": subject} | asdict(problem))
    if as_json:
        click.echo(json.dumps({"ok": not found, "store": str(store), "problems": found}, indent=2))
    sys.exit(1 if found else 0)
