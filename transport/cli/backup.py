"""`logic-actors backup`."""

import os
import shlex
import shutil
from pathlib import Path

import click

from logic_actors.admin.tokens import TOKEN_FILE
from logic_actors.errors import ToolError
from logic_actors.limits import Limits
from transport.cli import Mistake
from transport.cli.options import store_option


@click.command("backup")
@click.argument("target", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@store_option
def command(target: Path, store: Path) -> None:
    """Copy the store into DIR, a new or empty folder. The copy is a store, and is consistent even while servers run."""
    from logic_actors.memory.admin import backup_memory
    from logic_actors.memory.search.semantic.download import model_folder
    from logic_actors.store.admin import backup_sessions
    from logic_actors.store.disk import make_private_folder

    limits = Limits.from_environment(os.environ)
    if not store.is_dir():
        raise Mistake(f"There is no store at {store}. Name it with --store.")
    if target.resolve().is_relative_to(store.resolve()):
        raise Mistake(f"{target} is inside the store. Back up to a folder outside it.")
    if target.exists() and set(os.listdir(target)) - {"lost+found"}:
        raise Mistake(f"{target} is not empty, and a backup overwrites nothing. Give a new folder.")

    target = target.absolute()
    make_private_folder(os.fspath(target))
    has_memory, faults = False, []
    try:
        # First, so that no checkpoint in the copy names a revision that its session lacks.
        has_memory = backup_memory(store, target)
    except ToolError as fault:
        faults.append(fault.message)
    try:
        sessions, session_faults = backup_sessions(store, target, limits)
        # With the token, clients can use a restored store as they are.
        if (store / TOKEN_FILE).exists():
            shutil.copy(store / TOKEN_FILE, target)
        if model_folder(store).exists():
            shutil.copytree(model_folder(store).parent, model_folder(target).parent)
    except OSError as fault:
        raise Mistake(f"The backup in {target} is incomplete. {fault}") from None
    copied = f"{len(sessions)} session{'s' * (len(sessions) != 1)}{' and the memory' * has_memory}"
    if faults := faults + session_faults:
        raise Mistake("\n  ".join([f"The backup in {target} is incomplete. It holds {copied}, but not:", *faults]))
    click.echo(f"Copied {copied}. To use the copy: logic-actors serve --store {shlex.quote(str(target))}")
