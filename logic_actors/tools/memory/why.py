"""`why`: the rules bound to a file, and the decisions and dead ends recorded for it."""

from pydantic import Field

from logic_actors.arguments.reader import Arguments
from logic_actors.memory.checkpoints.code_state import Drift
from logic_actors.memory.checkpoints.entries import EntryKind
from logic_actors.memory.checkpoints.file_history import FileMention, file_history
from logic_actors.memory.checkpoints.file_paths import same_file
from logic_actors.memory.database import Database
from logic_actors.memory.facts.records import Memory
from logic_actors.memory.packs.layout import Line, Section, lay_out
from logic_actors.memory.packs.lines import (
    FRAME,
    CheckedClaims,
    byline,
    code_lines,
    entry_line,
    name,
    record_line,
    still_holding,
    with_later,
)
from logic_actors.memory.packs.overtaking import LaterRecords, Record, later_entries, later_records
from logic_actors.memory.packs.sections import alarms
from logic_actors.memory.project_catalog import choose_project
from logic_actors.model import Binding, Concept, Expectation, Item, Model, Rule, Tracked
from logic_actors.model.items import joined
from logic_actors.text import brief, counted, listed
from logic_actors.tools.memory.checkout import drifts
from logic_actors.tools.memory.claim_checker import ClaimChecker
from logic_actors.tools.memory.replies import cut_warning, text_reply
from logic_actors.tools.memory.shared_arguments import project_field, required_text
from logic_actors.tools.tool import Context, Reply, tool

_LABELS = {
    EntryKind.DECISION: "- Decided:",
    EntryKind.FAILED: "- Dead end:",
    EntryKind.VERIFIED: "- Verified:",
    EntryKind.QUESTION: "- Open:",
}


class WhyArguments(Arguments):
    file: str = Field(description="Its path, or the end of it")
    limit: int = Field(5, le=1000, description="Checkpoints to show")
    project: str | None = project_field("Whose records come first")


@tool(
    "Explain a file",
    "Call before changing code that looks wrong. Gives the rules bound to a file, and its decisions and dead ends.",
    sets="memory continuity",
    read_only=True,
)
async def why(context: Context, arguments: WhyArguments) -> Reply:
    file = required_text(context, "file", arguments.file)

    def look(db: Database) -> tuple[list[FileMention], int, LaterRecords]:
        project = choose_project(db, context.caller, arguments.project).project
        mentions, total = file_history(db, file, project.id if project else None, max(arguments.limit, 1))
        return mentions, total, later_records(db, (entry for one in mentions for entry in one.checkpoint.entries))

    mentions, total, later = await context.memory.read(look)
    checker = ClaimChecker(context)
    bound = await checker.with_model(lambda model: _bound(model, file))
    entries = [entry for mention in mentions for entry in mention.checkpoint.entries]
    checks = await checker.check_entries([*entries, *later_entries(later)])
    moved = await drifts(context, [mention.checkpoint for mention in mentions])
    if mentions or bound:
        more = f" The first {len(mentions)} are shown; raise `limit` for more." if total > len(mentions) else ""
        rules = "This session has code bound to it. " if bound else ""
        opening = [f"File {brief(file, 200)}: {counted(total, 'checkpoint')} on record.{more}", rules + FRAME]
    else:
        opening = [f"Nothing is recorded for {brief(file, 200)}. That does not mean that it is safe to change."]
    if bound is None:
        opening.append("This session's files cannot be read, so its rules were not searched.")
    sections = [
        alarms(entries, checks),
        Section("bound item", bound or [], "Bound to it in this session"),
        *(_history(mention, checks, later, moved.get(mention.checkpoint.id)) for mention in mentions),
    ]
    most_bytes = None if "limit" in arguments.model_fields_set else context.limits.reply_bytes * 3 // 4
    page = lay_out(opening, sections, most_bytes, "With a `limit`, nothing is cut.")
    return text_reply(page.text, cut_warning(page), checks=page.checks)


def _history(mention: FileMention, checks: CheckedClaims, later: LaterRecords, drift: Drift | None) -> Section:
    checkpoint = mention.checkpoint
    lines = [Line(mention.path, label="- File:")]
    lines += [
        Line(text, label=label) for label, text in (("- Task:", checkpoint.task), ("- Why:", checkpoint.intent)) if text
    ]
    lines += code_lines(checkpoint, drift, "- Code:") if drift else []

    def other(record: Record) -> Line:
        return record_line(record, checks, checkpoint.project_id)

    def own(record: Record) -> Line:
        return other(record) if isinstance(record, Memory) else entry_line(record, checks, label=_LABELS[record.kind])

    entries = [one for kind in _LABELS for one in checkpoint.of_kind(kind) if one.claim or kind != EntryKind.VERIFIED]
    lines += with_later(still_holding(entries, checks), later, own, other)
    what = "Unverified auto record" if checkpoint.auto else "Checkpoint"
    return Section("entry", lines, f"{what} {checkpoint.id} of {name(checkpoint.project)} ({byline(checkpoint)})")


def _bound(model: Model, file: str) -> list[Line]:
    """List the file's tracked items and bindings, the items linked to those, and the linked concepts' rules."""
    bindings = [binding for _, binding in sorted(model.all(Binding).items()) if same_file(binding.path, file)]
    linked = {id: model.items[id] for binding in bindings for _, id in binding.links()}
    linked |= {concept.id: concept for concept in model.linking(Concept, [binding.id for binding in bindings])}
    for concept in [item for item in linked.values() if isinstance(item, Concept)]:
        linked |= {id: model.items[id] for id in concept.related_rule_ids}
    stale_first = sorted(bindings, key=lambda binding: not binding.stale)
    tracked = [item for _, item in sorted(model.all(Tracked).items()) if same_file(item.path, file)]
    return [_item_line(item) for item in (*tracked, *stale_first, *linked.values())]


def _item_line(item: Item) -> Line:
    if isinstance(item, Binding):
        said = f"{item.path}:{item.start.line}" if item.start else item.path
        if item.stale:
            gone = "the file is missing" if item.stale == "missing" else "the code has changed"
            said += f" is stale ({gone}), so its rules may be out of date"
    elif isinstance(item, Tracked):
        names = listed([*(value.name for value in item.values), *item.symbols])
        said = f"{names} in {item.path}. logic_check tries an edit, given as patch.edits"
    elif isinstance(item, Concept):
        said = f"{item.concept}: {item.meaning}"
    elif isinstance(item, Expectation):
        said = f"{item.kind} {joined(item.claim)}" if item.claim else f"{item.a_ref} {item.kind} {item.b_ref}"
    else:
        said = item.text if isinstance(item, Rule) else ""
    reason = f". Because: {item.motivation.rationale}" if item.motivation.rationale else ""
    return Line(f"{item.id}: {said}{reason}", label=f"- {item.type.noun.capitalize()}")
