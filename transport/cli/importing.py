"""`logic-actors import`."""

import os
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import click

from logic_actors.memory.facade import MemoryFacade
from logic_actors.memory.transcripts.discovery import transcript_files, usual_folders
from logic_actors.memory.transcripts.importing import ImportOptions, ImportResult, NotATranscript
from logic_actors.projects import project_name, require_expanded
from logic_actors.text import counted, one_line
from transport.cli import Mistake
from transport.cli.memory_access import open_memory, print_json, progress_bar, quoted_command
from transport.cli.options import json_option, store_option


@click.command("import")
@click.option("--from", type=click.Choice(["transcripts"]), required=True, expose_value=False, help="What to import.")
@click.option(
    "--path",
    "given",
    metavar="FILE|DIR",
    help="A transcript, or a folder of them. Default: the folders of Claude Code, Codex and Gemini CLI.",
)
@click.option(
    "--project",
    metavar="NAME",
    help="With --path, file the transcripts under this project. Without it, import only this project's.",
)
@click.option("--auto", is_flag=True, help="Make an unverified auto record of each that ended with no checkpoint.")
@click.option("--dry-run", is_flag=True, help="Say what would be imported, and store nothing.")
@json_option
@store_option
def command(given: str | None, project: str | None, auto: bool, dry_run: bool, as_json: bool, store: Path) -> None:
    """Store the turns of coding agents' sessions, masked, for an agent to distil. Safe to repeat."""
    if given == "":
        raise click.BadParameter("it is empty. Give a file or a folder.", param_hint="--path")
    path = Path(os.path.expanduser(given)) if given else None
    if path and project:
        require_expanded(project, "--project")
    project = None if project is None else project_name(project)
    options = ImportOptions(
        file_under=project if path else None, only=None if path else project, auto=auto, dry_run=dry_run
    )
    folders = [path] if path else usual_folders(os.environ)
    refusals: list[str] = []
    present = [folder for folder in folders if path or folder.exists()]
    files = [file for folder in present for file in transcript_files(folder, refusals.append)]
    with open_memory(store) as stored:
        imported = _import_all(stored, files, options, refusals.append)
    if path and not imported and len(refusals) <= 1:
        raise Mistake(one_line(refusals[0] if refusals else f"There is no .jsonl file under {path}."))
    for refusal in refusals:
        click.echo(f"Skipped: {one_line(refusal)}", err=True)
    if path and not imported:
        raise Mistake(f"None of the {len(refusals):,} files could be imported.")
    if as_json:
        print_json(list(map(asdict, imported)))
    elif imported:
        _report(imported, dry_run, store)
    else:
        whose = f" of {project}" if project else ""
        click.echo(one_line(f"No transcript{whose} in {', '.join(map(str, folders))}. Name a place with --path."))


def _import_all(
    stored: MemoryFacade, files: list[Path], options: ImportOptions, skip: Callable[[str], None]
) -> list[ImportResult]:
    imported = []
    sizes = [_size(file) for file in files]
    done = 0
    with progress_bar() as bar:
        task = bar.add_task("Importing", total=sum(sizes))

        def advance(read: int) -> None:
            bar.update(task, completed=done + read)

        for file, size in zip(files, sizes, strict=True):
            try:
                if outcome := stored.import_transcript(file, options, advance):
                    imported.append(outcome)
            except NotATranscript as refusal:
                skip(refusal.message)
            advance(size)
            done += size
    return imported


def _size(file: Path) -> int:
    try:
        return file.stat().st_size
    except OSError:
        return 0


def _report(imported: list[ImportResult], dry_run: bool, store: Path) -> None:
    for one in imported:
        if one.new_turns or one.auto_record:
            facts = [one.project or "no project", one.harness, counted(one.new_turns, "new turn")]
            facts += [f"{counted(one.skipped_lines, 'bad line')} skipped"] if one.skipped_lines else []
            facts += [f"auto record {one.auto_record}"] if one.auto_record else []
            click.echo(one_line(" | ".join([one.id, *facts])))
    changed = sum(one.new_turns > 0 for one in imported)
    summary = f"{counted(changed, 'transcript')} ({counted(sum(one.new_turns for one in imported), 'new turn')})"
    if known := len(imported) - changed:
        summary += f"; {known:,} already imported"
    if skipped := sum(one.skipped_lines for one in imported):
        summary += f"; {counted(skipped, 'bad line')} skipped"
    click.echo(f"Would import {summary}. Nothing was stored." if dry_run else f"✓ Imported {summary}.")
    if changed and not dry_run:
        click.echo("Next, ask an agent to distil them (ingest_harvest, then ingest_distil),")
        click.echo(f"and decide with `{quoted_command(store, 'review --candidates')}`.")
