"""`logic-actors review`. No tool does what this does: these decisions are a person's."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import click

from logic_actors.memory.database import Database
from logic_actors.memory.facts import review_queue
from logic_actors.memory.transcripts import promotion
from logic_actors.memory.transcripts.distillation import evidence
from logic_actors.memory.transcripts.harvest import headline, turn_line
from logic_actors.memory.transcripts.records import first_request, pending_transcripts
from logic_actors.text import age, one_line
from transport.cli.memory_access import database, iso_time, json_text, memory_json, quoted_command
from transport.cli.options import json_option, store_option

Decision = tuple[dict[str, object], str]
"""What was done, for a script and for a person."""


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
    with database(store) as db:
        if (accept, reject, promote) == (None, None, None):
            with db.reading():
                output = "\n".join((_candidate_lines if of_transcripts else _dispute_lines)(db, as_json))
        else:
            if promote is not None:
                outcome, said = _promote(db, promote, project)
            elif accept is not None:
                outcome, said = _accept(db, accept)
            else:
                outcome, said = (_reject_transcript if of_transcripts else _reject_memory)(db, reject or "")
            output = json_text(outcome) if as_json else f"✓ {one_line(said)}"
    click.echo(output)


def _promote(db: Database, id: str, project: str | None) -> Decision:
    saved = promotion.promote(db, id, project)
    return {"checkpoint": saved.id, "project": saved.project}, f"Promoted to checkpoint {saved.id} of {saved.project}."


def _reject_transcript(db: Database, id: str) -> Decision:
    id = promotion.reject(db, id).id
    return {"rejected": id}, f"Rejected transcript {id}. Importing it again will not bring it back."


def _accept(db: Database, id: str) -> Decision:
    dispute = review_queue.accept(db, id)
    new, old = dispute.queued, dispute.live
    return {"replaced": old.id, "live": new.id}, f"Accepted #{new.id} in place of #{old.id}: {new.text}"


def _reject_memory(db: Database, id: str) -> Decision:
    dispute = review_queue.reject(db, id)
    new, old = dispute.queued, dispute.live
    return {"rejected": new.id, "live": old.id}, f"Rejected #{new.id}. #{old.id} stands: {old.text}"


def _dispute_lines(db: Database, as_json: bool) -> Iterator[str]:
    disputes = review_queue.review_queue(db)
    if as_json:
        yield json_text([memory_json(dispute.queued) | {"disputes": memory_json(dispute.live)} for dispute in disputes])
        return
    for dispute in disputes:
        yield one_line(dispute.live.project or "everywhere")
        for state, memory in (("queued", dispute.queued), ("live  ", dispute.live)):
            yield f"  {state} " + one_line(f"#{memory.id} {memory.text} ({memory.agent}, {age(memory.time)})")
    if disputes:
        yield f"\nGive the queued id to `{quoted_command(db.store, 'review --accept ID')}`, or to --reject."
    else:
        yield "No memory waits for review."


def _candidate_lines(db: Database, as_json: bool) -> Iterator[str]:
    waiting = pending_transcripts(db)
    if as_json:
        yield json_text(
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
        yield headline(db, transcript)
        if distilled := transcript.distillation:
            for name, text in ((name, text) for name, texts in distilled.entries.items() for text in texts):
                yield f"  {name}: {one_line(text)}"
                for number, turn in evidence(db, transcript, text):
                    yield f"      {turn_line(number, turn)}"
            if distilled.next:
                yield f"  next: {one_line(distilled.next)}"
    if waiting:
        yield f"\nDecide with `{quoted_command(db.store, 'review --candidates --promote ID')}`, or --reject."
    else:
        yield "No transcript waits for review."
