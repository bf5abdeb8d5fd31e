"""`note_progress`, `checkpoint` and `handoff`: leaving work so that another agent can take it up."""

import json
from dataclasses import replace

from pydantic import Field

from logic_actors.arguments.reader import Arguments
from logic_actors.memory.catalog import Choice, Origin, choose_for_write
from logic_actors.memory.checkpoints.advice import advice_on
from logic_actors.memory.checkpoints.claims import Ruling, digests, proves, rule_on, rule_set
from logic_actors.memory.checkpoints.entries import Entry, EntryKind, split_claim
from logic_actors.memory.checkpoints.notes import add_note
from logic_actors.memory.checkpoints.records import CheckpointDraft, SavedCheckpoint, save_checkpoint
from logic_actors.memory.checkpoints.saved_models import KeptModel
from logic_actors.memory.db.connection import Database
from logic_actors.memory.packs.layout import Line, Section, lay_out
from logic_actors.memory.packs.lines import name
from logic_actors.memory.text import require_size
from logic_actors.model import dump_model
from logic_actors.solver.requests import Claim
from logic_actors.text import brief, counted
from logic_actors.tools.memory.access import write
from logic_actors.tools.memory.fields import agent_field, author, project_field, required_text
from logic_actors.tools.memory.proving import ClaimChecker, claims_key
from logic_actors.tools.memory.replies import SESSION_AS_PROJECT, cut_warning, receipt, text_reply
from logic_actors.tools.tool import Context, Reply, tool


class NoteArguments(Arguments):
    text: str = Field(description="One line")
    project: str | None = project_field()
    agent: str | None = agent_field()


class CheckpointArguments(Arguments):
    project: str | None = project_field()
    task: str = Field("", description="What you were trying to do")
    intent: str = Field("", description="Why it matters; the same task inherits it")
    state: str = Field("", description="Where things stand")
    decisions: list[str] = Field([], description="'X, because Y'")
    failed: list[str] = Field(
        [], description="Prose, or 'route: what was tried | observation: result'. May end '| claim: retries >= 5'"
    )
    verified: list[str] = Field([], description="What you showed, with the command. May end '| claim: total >= 0'")
    blockers: list[str] = Field([], description="What is broken, and what it blocks")
    commands: list[str] = Field([], description="Build and test commands run")
    questions: list[str] = Field([], description="Still unresolved")
    files: list[str] = Field([], description="Files touched")
    next: str = Field("", description="The single next step")
    agent: str | None = agent_field()


class HandoffArguments(CheckpointArguments):
    to: str = Field(description="The agent or person taking over")


@tool(
    "Note progress",
    "Note what you just did or learned. It survives a crash, and your next checkpoint folds it in.",
    sets="memory continuity",
)
async def note_progress(context: Context, arguments: NoteArguments) -> Reply:
    def save(db: Database) -> Choice:
        choice, project = choose_for_write(db, context.caller, arguments.project)
        add_note(db, project.id, author(context, arguments.agent), arguments.text)
        return choice

    choice = await write(context, save)
    noted = receipt(context, f"Noted for {name(choice.name)}; not yet in a checkpoint.")
    return text_reply(f"{noted}\n{SESSION_AS_PROJECT}" if choice.origin == Origin.SESSION_ID else noted)


@tool(
    "Save a checkpoint",
    "Save where you are stopping; call it before a session ends. It keeps this session's rules. A claim (pyexpr: the "
    "case that failed, or what holds) is proved against them now, and again for whoever reads it.",
    sets="memory continuity",
)
async def checkpoint(context: Context, arguments: CheckpointArguments) -> Reply:
    return await _save(context, arguments, "")


@tool("Hand work over", "A checkpoint with a named successor.", sets="memory continuity")
async def handoff(context: Context, arguments: HandoffArguments) -> Reply:
    return await _save(context, arguments, brief(required_text(context, "to", arguments.to), 200))


async def _save(context: Context, arguments: CheckpointArguments, successor: str) -> Reply:
    written: dict[EntryKind, list[str]] = {
        kind: getattr(arguments, kind) for kind in EntryKind if kind != EntryKind.NOTE
    }
    for kind, texts in written.items():
        require_size(kind, context.limits, *texts)
    prover = ClaimChecker(context)
    entries, rulings = await _prove(prover, written)
    who = author(context, arguments.agent)
    draft = CheckpointDraft(
        "",
        who.agent,
        who.conversation,
        task=arguments.task,
        intent=arguments.intent,
        state=arguments.state,
        next=arguments.next,
        entries=entries,
        successor=successor,
        model=await prover.about_model(lambda model: KeptModel(dump_model(model), rule_set(model))),
    )

    def save(db: Database) -> tuple[Choice, SavedCheckpoint]:
        choice, _ = choose_for_write(db, context.caller, arguments.project)
        return choice, save_checkpoint(db, replace(draft, project=choice.name))

    choice, saved = await write(context, save)
    opening = [receipt(context, _what_happened(draft, saved))]
    if successor:
        call = json.dumps({"project": saved.project}, ensure_ascii=False)
        opening.append(f"To take over, {name(successor)} calls `resume {call}`.")
    remarks = [SESSION_AS_PROJECT] if choice.origin == Origin.SESSION_ID else []
    if draft.model is None:
        remarks.append("This session's files cannot be read, so the checkpoint keeps no rules.")
    if saved.placeholders:
        remarks.append(f"Dropped {counted(saved.placeholders, 'placeholder')} such as 'none'.")
    by_urgency = sorted(rulings, key=lambda ruling: (not ruling.is_alarm, ruling.status == "proved"))
    sections = [
        Section("notice", [Line(remark, label="Note:") for remark in remarks]),
        Section("tip", [Line(tip, label="Tip:") for tip in ([] if saved.repeated else advice_on(draft))]),
        Section("claim", [Line(str(ruling)) for ruling in by_urgency], "Claims"),
    ]
    page = lay_out(opening, sections, context.limits.reply_bytes, "All are saved.")
    return text_reply(page.text, cut_warning(page), checkpoint=saved.id, claims=claims_key(rulings))


async def _prove(
    prover: ClaimChecker, written: dict[EntryKind, list[str]]
) -> tuple[dict[EntryKind, list[Entry]], list[Ruling]]:
    claims = {
        (kind, text): Claim(expression, kind == EntryKind.FAILED)
        for kind in (EntryKind.FAILED, EntryKind.VERIFIED)
        for text in written[kind]
        if (expression := split_claim(text)[1])
    }
    proved, rulings = {}, []
    for ((kind, text), claim), judgement in zip(claims.items(), await prover.judge([*claims.values()]), strict=True):
        proof = digests(prover.model, judgement.rules) if proves(judgement, claim.dead_end) else None
        proved[kind, text] = Entry(text, judgement.sorts, proof)
        rulings.append(rule_on(claim.text, claim.dead_end, judgement, None, prover.model))
    return {kind: [proved.get((kind, text), Entry(text)) for text in texts] for kind, texts in written.items()}, rulings


def _what_happened(draft: CheckpointDraft, saved: SavedCheckpoint) -> str:
    handed = f" and handed to {name(draft.successor)}" if draft.successor else ""
    if saved.repeated:
        return f"Checkpoint {saved.id} was already saved for {name(saved.project)}{handed}. It was not stored twice."
    rules = draft.model.rules.count if draft.model else 0
    kept = " and ".join(counted(count, noun) for count, noun in ((saved.notes, "note"), (rules, "rule")) if count)
    return f"Checkpoint {saved.id} saved for {name(saved.project)}{handed}{kept and f', with {kept}'}."
