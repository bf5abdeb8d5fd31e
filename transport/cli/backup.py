"""`logic-actors backup`."""

import os
import shlex
from pathlib import Path

import click

from logic_actors.limits import Limits
from transport.cli.options import store_option


@click.command("backup")
@click.argument("target", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@store_option
def command(target: Path, store: Path) -> None:
    """Copy the store into DIR, a new or empty folder. The copy is a store, and is consistent even while servers run."""
    from logic_actors.admin.backup import backup_store

    copied = backup_store(store, target, Limits.from_environment(os.environ))
    click.echo(f"Copied {copied}. To use the copy: logic-actors serve --store {shlex.quote(str(target.absolute()))}")
