"""`logic-actors semantic`."""

import sys
from dataclasses import asdict
from pathlib import Path

import click

from logic_actors.memory.search.semantic import download
from logic_actors.text import counted
from transport.cli import Mistake
from transport.cli.memory_access import open_memory, print_json, progress_bar
from transport.cli.options import json_option, store_option


@click.group("semantic")
def command() -> None:
    """Set up matching by meaning, which finds paraphrases that share no word. It needs the [semantic] extra."""


@command.command()
@click.option(
    "--from",
    "copy_of",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help=f"A copy of {download.REPOSITORY} to use in place of the network.",
)
@store_option
def fetch(copy_of: Path | None, store: Path) -> None:
    """Download the embedding model (24 MB) into the store, or repair it, and index what is stored. Safe to repeat."""
    with progress_bar() as bar:
        task = bar.add_task("Fetching the model", total=None)
        download.fetch(store, copy_of)

        def advance(done: int, total: int) -> None:
            bar.update(task, description="Indexing", completed=done, total=total)

        with open_memory(store) as stored:
            try:
                total = stored.index_by_meaning(advance)
            except ImportError as fault:
                raise Mistake(download.unusable(store, fault)) from None
    click.echo(f"✓ Matching by meaning is on, also in running servers. Indexed {counted(total, 'record')}.")


@command.command()
@json_option
@store_option
def status(as_json: bool, store: Path) -> None:
    """Say whether matching by meaning is on. Exits 1 if it was set up and cannot work."""
    with open_memory(store) as stored:
        state = stored.semantic_status()
    problem, waiting = state.problem, state.not_indexed
    fetch_command = download.fetch_command(store)
    if as_json:
        print_json(asdict(state) | {"folder": str(state.folder)})
    elif state.on:
        click.echo(f"On: {download.REPOSITORY}, in {state.folder}. {counted(state.indexed, 'record')} indexed.")
        if waiting:
            click.echo(f"{waiting:,} more will be indexed as they are searched, or now by `{fetch_command}`.")
    else:
        click.echo(problem or f"Off: only words are matched. With the [semantic] extra, `{fetch_command}` turns it on.")
    if problem:
        sys.exit(1)


@command.command()
@store_option
def remove(store: Path) -> None:
    """Delete the model and its vectors from the store. Memories stay, and are matched by their words."""
    download.remove_model(store)
    with open_memory(store) as stored:
        stored.remove_vectors()
    click.echo("✓ Matching by meaning is off.")
