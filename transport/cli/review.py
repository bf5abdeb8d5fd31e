"""`logic-actors review`. These decisions are a person's, so no tool makes them."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import click

from logic_actors.memory.facade import MemoryFacade, PendingTranscript
from logic_actors.text import age, one_line
from transport.cli.memory_access import iso_time, json_text, memory_json, open_memory, quoted_command
from transport.cli.options import json_option, store_option

_Report = tuple[dict[str, object], str]
"""What was decided, as JSON and as a sentence."""


@click.command("review")
@click.option("--accept", metavar="ID", help="Make a queued memory live, in place of the one it disputes.")
@click.option("--keep", metavar="ID", help="Make a queued memory live, beside the one it disputes.")
@click.option("--reject", metavar="ID", help="Discard a queued memory, or with --candidates a transcript.")
@click.option("--candidates", "of_transcripts", is_flag=True, help="Review imported transcripts, not memories.")
@click.option("--promote", metavar="ID", help="Make a checkpoint of a transcript. The start of its id is enough.")
@click.option("--project", metavar="NAME", help="With --promote: the project that gets the checkpoint.")
@json_option
@store_option
def command(
    accept: str | None,
    keep: str | None,
    reject: str | None,
    of_transcripts: bool,
    promote: str | None,
    project: str | None,
    as_json: bool,
    store: Path,
) -> None:
    """List the memories that dispute another, or the imported transcripts, and decide on them."""
    ids = [id for id in (accept, keep, reject, promote) if id is not None]
    if len(ids) > 1:
        raise click.UsageError("Give one of --accept, --keep, --reject and --promote.")
    if (accept is not None or keep is not None) and of_transcripts:
        raise click.UsageError("--accept and --keep are for memories. A transcript takes --promote.")
    if project is not None and promote is None:
        raise click.UsageError("--project goes with --promote.")
    with open_memory(store) as stored:
        if not ids:
            output = "\n".join((_candidate_lines if of_transcripts else _dispute_lines)(stored, store, as_json))
        else:
            if of_transcripts or promote is not None:
                outcome, said = _decide_on_transcript(stored, ids[0], promote is not None, project)
            elif keep is not None:
                both = stored.keep_memory(keep)
                outcome, said = (
                    {"live": both.queued.id, "kept": both.live.id},
                    f"Kept both #{both.live.id} and #{both.queued.id}.",
                )
            else:
                outcome, said = _decide_on_memory(stored, ids[0], accept is not None)
            output = json_text(outcome) if as_json else f"✓ {one_line(said)}"
    click.echo(output)


def _decide_on_transcript(stored: MemoryFacade, id: str, promote: bool, project: str | None) -> _Report:
    if not promote:
        id = stored.reject_transcript(id).id
        return {"rejected": id}, f"Rejected transcript {id}. Importing it again will not bring it back."
    saved = stored.promote_transcript(id, project)
    return {"checkpoint": saved.id, "project": saved.project}, f"Promoted to checkpoint {saved.id} of {saved.project}."


def _decide_on_memory(stored: MemoryFacade, id: str, accept: bool) -> _Report:
    dispute = stored.accept_memory(id) if accept else stored.reject_memory(id)
    new, old = dispute.queued, dispute.live
    if accept:
        return {"replaced": old.id, "live": new.id}, f"Accepted #{new.id} in place of #{old.id}: {new.text}"
    return {"rejected": new.id, "live": old.id}, f"Rejected #{new.id}. #{old.id} stands: {old.text}"


def _dispute_lines(stored: MemoryFacade, store: Path, as_json: bool) -> Iterator[str]:
    disputes = stored.disputes()
    if as_json:
        yield json_text([memory_json(dispute.queued) | {"disputes": memory_json(dispute.live)} for dispute in disputes])
        return
    for dispute in disputes:
        yield one_line(dispute.live.project or "everywhere")
        for state, memory in (("queued", dispute.queued), ("live  ", dispute.live)):
            yield f"  {state} " + one_line(f"#{memory.id} {memory.text} ({memory.agent}, {age(memory.time)})")
    if disputes:
        yield f"\nGive the queued id to `{quoted_command(store, 'review --accept ID')}`, or to --keep or --reject."
    else:
        yield "No memory waits for review."


def _candidate_lines(stored: MemoryFacade, store: Path, as_json: bool) -> Iterator[str]:
    waiting = stored.pending_transcripts()
    if as_json:
        yield json_text(list(map(_transcript_json, waiting)))
        return
    # The distilled ones come last, next to the prompt.
    for pending in sorted(waiting, key=lambda pending: pending.transcript.distillation is not None):
        yield pending.headline
        if distilled := pending.transcript.distillation:
            for name, text in ((name, text) for name, texts in distilled.entries.items() for text in texts):
                yield f"  {name}: {one_line(text)}"
                yield from (f"      {line}" for line in pending.evidence[text])
            if distilled.next:
                yield f"  next: {one_line(distilled.next)}"
    if waiting:
        yield f"\nDecide with `{quoted_command(store, 'review --candidates --promote ID')}`, or --reject."
    else:
        yield "No transcript waits for review."


def _transcript_json(pending: PendingTranscript) -> dict[str, object]:
    transcript = pending.transcript
    return {name: getattr(transcript, name) for name in ("id", "project", "harness", "turns", "commands")} | {
        "ended": iso_time(transcript.ended),
        "request": pending.request,
        "auto_record": None if transcript.auto_record is None else transcript.address,
        "distillation": transcript.distillation and asdict(transcript.distillation),
    }
