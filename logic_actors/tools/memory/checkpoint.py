"""`note_progress`, `checkpoint` and `handoff`: leaving work so that another agent can take it up."""

import json
import re
from dataclasses import replace

from pydantic import Field

from logic_actors.arguments.reader import Arguments
from logic_actors.memory.checkpoints.claims import CheckedClaim, ClaimStatus, digests, rule_set
from logic_actors.memory.checkpoints.entries import Entry, EntryKind, split_claim
from logic_actors.memory.checkpoints.notes import add_note
from logic_actors.memory.checkpoints.replacing import read_replaces
from logic_actors.memory.checkpoints.saved_models import SavedModel
from logic_actors.memory.checkpoints.saving import CheckpointDraft, SavedCheckpoint, save_checkpoint
from logic_actors.memory.database import Database
from logic_actors.memory.packs.layout import Line, Section, lay_out
from logic_actors.memory.packs.lines import name
from logic_actors.memory.project_catalog import ProjectChoice, ProjectOrigin, choose_for_write
from logic_actors.memory.stored_text import require_size
from logic_actors.model import dump_model
from logic_actors.solver.requests import Claim
from logic_actors.text import brief, counted
from logic_actors.tools.memory.checkout import code_state
from logic_actors.tools.memory.claim_checker import ClaimChecker
from logic_actors.tools.memory.claim_status import classify_claim, proves
from logic_actors.tools.memory.replies import SESSION_AS_PROJECT, cut_warning, receipt, replaced_lines, text_reply
from logic_actors.tools.memory.shared_arguments import agent_field, author, project_field, replaces_field, required_text
from logic_actors.tools.tool import Context, Reply, tool

_DONE = re.compile(r"(?<!not )(?<!n't )\b(?:done|fixed|finished|completed?)\b", re.IGNORECASE)
_STEPS = re.compile(r"\bthen\b|(?:^|\s)2[.)]\s", re.IGNORECASE)
_REASON = re.compile(r"\b(?:because|since|so|as|due to|to \w+|for)\b|[:;(—]| - |[^\x00-\x7f]", re.IGNORECASE)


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
    done: bool = Field(False, description="Closes the task")
    replaces: list[str] = replaces_field()
    agent: str | None = agent_field()


class HandoffArguments(CheckpointArguments):
    to: str = Field(description="The agent or person taking over")


@tool(
    "Note progress",
    "Note what you just did or learned. It survives a crash, and your next checkpoint folds it in.",
    sets="memory continuity",
)
async def note_progress(context: Context, arguments: NoteArguments) -> Reply:
    def save(db: Database) -> ProjectChoice:
        choice, project = choose_for_write(db, context.caller, arguments.project)
        add_note(db, project.id, author(context, arguments.agent), arguments.text)
        return choice

    choice = await context.memory.write(save)
    noted = receipt(context, f"Noted for {name(choice.name)}; not yet in a checkpoint.")
    return text_reply(f"{noted}\n{SESSION_AS_PROJECT}" if choice.origin == ProjectOrigin.SESSION_ID else noted)


@tool(
    "Save a checkpoint",
    "Save where you are stopping; call it before a session ends. It keeps this session's rules. A claim (a Python "
    "condition: the case that failed, or what holds) is proved against them now, and again for whoever reads it.",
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
    checker = ClaimChecker(context)
    entries, checks = await _prove(checker, written)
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
        model=await checker.with_model(lambda model: SavedModel(dump_model(model), rule_set(model))),
        done=arguments.done,
        code=await code_state(context, arguments.files),
    )

    def save(db: Database) -> tuple[ProjectChoice, CheckpointDraft, SavedCheckpoint]:
        choice, project = choose_for_write(db, context.caller, arguments.project)
        whole = replace(draft, project=choice.name, replaces=read_replaces(db, arguments.replaces, project.id))
        return choice, whole, save_checkpoint(db, whole)

    choice, draft, saved = await context.memory.write(save)
    opening = [receipt(context, _what_happened(draft, saved)), *_about_task(draft, saved)]
    opening += replaced_lines(draft.replaces)
    if saved.taken_back_from:
        opening.append(f"This ends your handoff to {name(saved.taken_back_from)}. To keep it, call `handoff` again.")
    if saved.passed_over and saved.passed_over.title:
        title = brief(saved.passed_over.title, 120)
        opening.append(f'The handoff of "{title}" to you is still open. If you meant that one, give it as `task`.')
    if successor and not draft.done:
        call = json.dumps({"project": saved.project, "agent": successor}, ensure_ascii=False)
        opening.append(f"To take over, {name(successor)} calls `resume {call}`.")
    remarks = [SESSION_AS_PROJECT] if choice.origin == ProjectOrigin.SESSION_ID else []
    if draft.model is None:
        remarks.append("This session's files cannot be read, so the checkpoint keeps no rules.")
    if saved.placeholders:
        remarks.append(f"Dropped {counted(saved.placeholders, 'placeholder')} such as 'none'.")
    by_urgency = sorted(checks, key=lambda check: (not check.is_alarm, check.status == ClaimStatus.PROVED))
    sections = [
        Section("notice", [Line(remark, label="Note:") for remark in remarks]),
        Section("tip", [Line(tip, label="Tip:") for tip in ([] if saved.repeated else _tips(draft))]),
        Section("claim", [Line(str(check)) for check in by_urgency], "Claims"),
    ]
    page = lay_out(opening, sections, context.limits.reply_bytes, "All are saved.")
    return text_reply(page.text, cut_warning(page), checkpoint=saved.id, checks=checks)


async def _prove(
    checker: ClaimChecker, written: dict[EntryKind, list[str]]
) -> tuple[dict[EntryKind, list[Entry]], list[CheckedClaim]]:
    claims = {
        (kind, text): Claim(expression, kind == EntryKind.FAILED)
        for kind in (EntryKind.FAILED, EntryKind.VERIFIED)
        for text in written[kind]
        if (expression := split_claim(text)[1])
    }
    proved, checks = {}, []
    for ((kind, text), claim), result in zip(claims.items(), await checker.check([*claims.values()]), strict=True):
        proof = digests(checker.model, result.rules) if proves(result, claim.dead_end) else None
        proved[kind, text] = Entry(text, result.sorts, proof)
        checks.append(classify_claim(claim.text, claim.dead_end, result, None, checker.model))
    return {kind: [proved.get((kind, text), Entry(text)) for text in texts] for kind, texts in written.items()}, checks


def _what_happened(draft: CheckpointDraft, saved: SavedCheckpoint) -> str:
    handed = f" and handed to {name(draft.successor)}" if draft.successor else ""
    if saved.repeated:
        return f"Checkpoint {saved.id} was already saved for {name(saved.project)}{handed}. It was not stored twice."
    rules = draft.model.rules.count if draft.model else 0
    kept = " and ".join(counted(count, noun) for count, noun in ((saved.notes, "note"), (rules, "rule")) if count)
    return f"Checkpoint {saved.id} saved for {name(saved.project)}{handed}{kept and f', with {kept}'}."


def _about_task(draft: CheckpointDraft, saved: SavedCheckpoint) -> list[str]:
    """Say what became of the task, where its writer might expect something else."""
    title = f'"{brief(saved.task.title, 120)}"' if saved.task and saved.task.title else ""
    if draft.done and saved.is_new_task:
        return [
            f"No earlier checkpoint has {f'the task {title}' if title else 'this task'}, so no open task was closed."
        ]
    if draft.done:
        return [f"The task {title} is done." if title else "The untitled task is done. Give `task` to close another."]
    if not title and saved.has_other_tasks:
        return ["It names no `task` and continues none, so it is filed apart from the project's open tasks."]
    if saved.reopened:
        return [f"The task {title} was done, and is open again."] if title else []
    return [f"It continues the task {title}."] if title and not draft.task.strip() else []


def _tips(draft: CheckpointDraft) -> list[str]:
    """Suggest what would make the checkpoint more useful to the next agent. A tip never blocks a save."""
    advice = []
    if not (draft.next.strip() or draft.done):
        advice.append("No `next` step was given, and it is the first thing that the next agent reads.")
    elif _STEPS.search(draft.next):
        advice.append("`next` seems to hold several steps. One is easier to start on; the rest can go in `state`.")
    if _DONE.search(draft.state) and not draft.entries.get(EntryKind.VERIFIED):
        advice.append("`state` says that something is done, but `verified` does not say what showed it.")
    if any(not _REASON.search(entry.text) for entry in draft.entries.get(EntryKind.DECISION, ())):
        advice.append("A decision gives no reason. 'X, because Y' tells the next agent when it may be changed.")
    return advice
