"""What a hook tells an agent from memory: the project's pack, and the history of the files that it edits."""

from collections.abc import Iterable, Sequence

from logic_actors.actors.service import Service
from logic_actors.caller import Caller
from logic_actors.errors import Code, ToolError, WarningCode
from logic_actors.memory.checkpoints.entries import StoredEntry
from logic_actors.memory.checkpoints.file_history import REASONS, file_history
from logic_actors.memory.checkpoints.tasks import handed_to
from logic_actors.memory.database import Database
from logic_actors.memory.packs.layout import Line, Section, lay_out
from logic_actors.memory.packs.lines import FRAME, record_line, still_holding, with_later
from logic_actors.memory.packs.overtaking import LaterRecords, Record, later_entries, later_records
from logic_actors.memory.packs.sections import alarms
from logic_actors.memory.project_catalog import find_project, has_records
from logic_actors.session.session import Session
from logic_actors.text import brief, clip
from logic_actors.tools.memory.claim_checker import ClaimChecker
from logic_actors.tools.tool import Context

_BYTES_A_TOKEN = 4
_CHECKPOINTS_A_FILE = 20
_MOST_HISTORY_BYTES = 3000
_WARNING_BYTES = 400


async def project_pack(service: Service, caller: Caller, client: str | None, most_bytes: int) -> str:
    """Return the `resume` pack of the caller's project, or an empty text if nothing is on record for it."""
    # An agent with no name of its own is known by its session over HTTP, and by its client over stdio.
    names = [caller.agent] if caller.agent else [caller.session_id, *filter(None, [client])]

    def addressee(db: Database) -> str | None:
        project = find_project(db, caller.project) if caller.project else None
        if project is None or not has_records(db, project):
            return None
        return next((name for name in names if handed_to(db, project.id, name, None)), names[0])

    if (agent := await service.memory.read(addressee)) is None:
        return ""
    # A project that is named never gives way to the most recent one.
    arguments = {"project": caller.project, "agent": agent, "budget": (most_bytes - _WARNING_BYTES) // _BYTES_A_TOKEN}
    envelope = await service.call(caller, "resume", arguments)
    if not envelope["ok"]:
        raise ToolError(Code(envelope["error"]["code"]), envelope["error"]["message"])
    doubts = (each["message"] for each in envelope.get("warnings", ()) if each["code"] == WarningCode.STALE_BINDING)
    return _with_doubts(envelope["result"]["text"], doubts)


async def edit_history(service: Service, caller: Caller, files: Sequence[str]) -> str:
    """Return the decisions and dead ends that the caller's project has for these files, or an empty text."""

    def look(db: Database) -> tuple[dict[str, list[StoredEntry]], LaterRecords]:
        if (project := find_project(db, caller.project) if caller.project else None) is None:
            return {}, {}
        found = {file: entries for file in files if (entries := _entries(db, project.id, file))}
        return found, later_records(db, (entry for entries in found.values() for entry in entries))

    async def describe(session: Session) -> str:
        entries = [entry for each in by_file.values() for entry in each]
        checker = ClaimChecker(Context(caller, session, service.memory, service.limits, service.store))
        checks = await checker.check_entries([*entries, *later_entries(later)])
        sections = [alarms(entries, checks)]

        def line(record: Record) -> Line:
            return record_line(record, checks, entries[0].project_id)

        for file, own in by_file.items():
            lines = with_later(still_holding(own, checks), later, line, line)
            sections.append(Section("entry", lines, brief(file, 200)))
        opening = ["logic-actors has earlier work on what you just edited.", FRAME]
        doubts = (each.message for each in session.notices() if each.code is WarningCode.STALE_BINDING)
        return _with_doubts(lay_out(opening, sections, _MOST_HISTORY_BYTES, "`why` has the rest.").text, doubts)

    by_file, later = await service.memory.read(look)
    return await service.visit(caller.session_id, describe) if by_file else ""


def _with_doubts(text: str, doubts: Iterable[str]) -> str:
    """Add the warning that a claim which the text calls proved rests on code that has changed."""
    doubt = " ".join(doubts)
    return f"{text}\n{clip(f'Warning: {doubt}', _WARNING_BYTES - 1)}" if doubt else text


def _entries(db: Database, project_id: int, file: str) -> list[StoredEntry]:
    mentions, _ = file_history(db, file, project_id, _CHECKPOINTS_A_FILE, only_project=True)
    return [entry for mention in mentions for entry in mention.checkpoint.entries if entry.kind in REASONS]
