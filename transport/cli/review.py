"""`logic-actors review`. No tool does what this does: these decisions are a person's."""

from dataclasses import asdict
from pathlib import Path

import click

from logic_actors.memory import review
from logic_actors.memory.database import Database
from logic_actors.memory.text import age, one_line
from logic_actors.memory.transcripts import candidates
from logic_actors.memory.transcripts.distillation import evidence
from logic_actors.memory.transcripts.harvest import headline, turn_line
from logic_actors.memory.transcripts.records import first_request, pending_transcripts
from transport.cli.memory_access import database, iso_time, memory_json, print_json, quoted_command
from transport.cli.options import json_option, store_option


@click.command("review")
@click.option("--accept", metavar="ID", help="Make a queued memory live, in place of the one it disputes.")
@click.option("--reject", metavar="ID", help="Discard a queued memory, or with --candidates a transcript.")
@click.option("--candidates", "of_transcripts", is_flag=True, help="Review imported transcripts, not memories.")
@click.option("--promote", metavar="ID", help="Make a checkpoint of a transcript. The start of its id is enough.")
@click.option("--project", metavar="NAME", help="With --promote: the project that gets the checkpoint.")
@json_option
@store_option
def command(
    accept: str | None,
    reject: str | None,
    of_transcripts: bool,
    promote: str | None,
    project: str | None,
    as_json: bool,
    store: Path,
) -> None:
    """List the memories that dispute another, or the imported transcripts, and decide on them."""
    if sum(id is not None for id in (accept, reject, promote)) > 1:
        raise click.UsageError("Give one of --accept, --reject and --promote.")
    if accept is not None and of_transcripts:
        raise click.UsageError("--accept is for memories. A transcript takes --promote.")
    if project is not None and promote is None:
        raise click.UsageError("--project goes with --promote.")
    outcome: dict[str, object]
    with database(store) as db:
        if promote is not None:
            saved = candidates.promote(db, promote, project)
            outcome = {"checkpoint": saved.id, "project": saved.project}
            said = f"Promoted to checkpoint {saved.id} of {saved.project}."
        elif reject is not None and of_transcripts:
            outcome = {"rejected": candidates.reject(db, reject).id}
            said = f"Rejected transcript {outcome['rejected']}. Importing it again will not bring it back."
        elif reject is not None:
            dispute = review.reject(db, reject)
            outcome = {"rejected": dispute.queued.id, "live": dispute.live.id}
            said = f"Rejected #{dispute.queued.id}. #{dispute.live.id} stands: {dispute.live.text}"
        elif accept is not None:
            dispute = review.accept(db, accept)
            outcome = {"replaced": dispute.live.id, "live": dispute.queued.id}
            said = f"Accepted #{dispute.queued.id} in place of #{dispute.live.id}: {dispute.queued.text}"
        else:
            with db.reading():
                (_list_candidates if of_transcripts else _list_disputes)(db, as_json)
            return
    if as_json:
        print_json(outcome)
    else:
        click.echo(f"✓ {one_line(said)}")


def _list_disputes(db: Database, as_json: bool) -> None:
    disputes = review.review_queue(db)
    if as_json:
        print_json([memory_json(dispute.queued) | {"disputes": memory_json(dispute.live)} for dispute in disputes])
        return
    for dispute in disputes:
        click.echo(one_line(dispute.live.project or "everywhere"))
        for state, memory in (("queued", dispute.queued), ("live  ", dispute.live)):
            click.echo(f"  {state} " + one_line(f"#{memory.id} {memory.text} ({memory.agent}, {age(memory.time)})"))
    if disputes:
        click.echo(f"\nGive the queued id to `{quoted_command(db.store, 'review --accept ID')}`, or to --reject.")
    else:
        click.echo("No memory waits for review.")


def _list_candidates(db: Database, as_json: bool) -> None:
    waiting = pending_transcripts(db)
    if as_json:
        print_json(
            [
                {name: getattr(transcript, name) for name in ("id", "project", "harness", "turns", "commands")}
                | {
                    "ended": iso_time(transcript.ended),
                    "request": first_request(db, transcript),
                    "auto_record": None if transcript.auto_record is None else transcript.address,
                    "distillation": transcript.distillation and asdict(transcript.distillation),
                }
                for transcript in waiting
            ]
        )
        return
    # The distilled ones come last, next to the prompt.
    for transcript in sorted(waiting, key=lambda transcript: transcript.distillation is not None):
        click.echo(headline(db, transcript))
        if distilled := transcript.distillation:
            for name, text in ((name, text) for name, texts in distilled.entries.items() for text in texts):
                click.echo(f"  {name}: {one_line(text)}")
                for number, turn in evidence(db, transcript, text):
                    click.echo(f"      {turn_line(number, turn)}")
            if distilled.next:
                click.echo(f"  next: {one_line(distilled.next)}")
    if waiting:
        click.echo(f"\nDecide with `{quoted_command(db.store, 'review --candidates --promote ID')}`, or --reject.")
    else:
        click.echo("No transcript waits for review.")
