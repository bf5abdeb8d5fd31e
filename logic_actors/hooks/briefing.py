"""What a hook tells an agent from memory: the project's pack, and the history of the files that it edits."""

from collections.abc import Sequence

from logic_actors.actors.service import Service
from logic_actors.caller import Caller
from logic_actors.errors import Code, ToolError
from logic_actors.memory.checkpoints.entries import EntryKind, StoredEntry
from logic_actors.memory.checkpoints.file_history import file_history
from logic_actors.memory.database import Database
from logic_actors.memory.packs.layout import Section, lay_out
from logic_actors.memory.packs.lines import FRAME, entry_line, source
from logic_actors.memory.packs.sections import alarms
from logic_actors.memory.project_catalog import find_project, has_records
from logic_actors.session.session import Session
from logic_actors.text import brief
from logic_actors.tools.memory.claim_checker import ClaimChecker
from logic_actors.tools.tool import Context

_BYTES_A_TOKEN = 4
_CHECKPOINTS_A_FILE = 20
_MOST_HISTORY_BYTES = 3000
_LABELS = {EntryKind.DECISION: "- Decided:", EntryKind.FAILED: "- Dead end:"}


async def project_pack(service: Service, caller: Caller, most_bytes: int) -> str:
    """Return the `resume` pack of the caller's project, or an empty text if nothing is on record for it."""

    def is_on_record(db: Database) -> bool:
        project = find_project(db, caller.project) if caller.project else None
        return project is not None and has_records(db, project)

    if not await service.memory.read(is_on_record):
        return ""
    # A project that is named never gives way to the most recent one.
    envelope = await service.call(caller, "resume", {"project": caller.project, "budget": most_bytes // _BYTES_A_TOKEN})
    if not envelope["ok"]:
        raise ToolError(Code(envelope["error"]["code"]), envelope["error"]["message"])
    return str(envelope["result"]["text"])


async def edit_history(service: Service, caller: Caller, files: Sequence[str]) -> str:
    """Return the decisions and dead ends that the caller's project has for these files, or an empty text."""

    def look(db: Database) -> dict[str, list[StoredEntry]]:
        if (project := find_project(db, caller.project) if caller.project else None) is None:
            return {}
        return {file: entries for file in files if (entries := _entries(db, project.id, file))}

    async def describe(session: Session) -> str:
        entries = [entry for each in by_file.values() for entry in each]
        checker = ClaimChecker(Context(caller, session, service.memory, service.limits, service.store))
        checks = await checker.check_entries(entries)
        sections = [alarms(entries, checks)]
        for file, own in by_file.items():
            current = [entry for entry in own if not (entry.id in checks and checks[entry.id].is_alarm)]
            lines = [entry_line(entry, checks, source(entry), _LABELS[entry.kind]) for entry in current]
            sections.append(Section("entry", lines, brief(file, 200)))
        opening = ["logic-actors has earlier work on what you just edited.", FRAME]
        return lay_out(opening, sections, _MOST_HISTORY_BYTES, "`why` has the rest.").text

    by_file = await service.memory.read(look)
    return await service.visit(caller.session_id, describe) if by_file else ""


def _entries(db: Database, project_id: int, file: str) -> list[StoredEntry]:
    mentions, _ = file_history(db, file, project_id, _CHECKPOINTS_A_FILE, only_project=True)
    # An agent often repeats an entry in each of its checkpoints.
    newest: dict[tuple[EntryKind, str], StoredEntry] = {}
    for entry in (entry for mention in mentions for entry in mention.checkpoint.entries if entry.kind in _LABELS):
        newest.setdefault((entry.kind, entry.text), entry)
    return list(newest.values())
