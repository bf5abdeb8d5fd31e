"""`replaces`: the ids that an agent gives, and taking what they name out of use."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from logic_actors.errors import Code, ToolError
from logic_actors.memory.checkpoints.entries import StoredEntry, replace_finding, select_entries
from logic_actors.memory.database import Database
from logic_actors.memory.facts.curation import retire
from logic_actors.memory.facts.records import Memory, MemoryStatus, find_memories, memory_number
from logic_actors.text import quoted


@dataclass(frozen=True, slots=True)
class Replaced:
    entries: Sequence[StoredEntry] = ()
    memories: Sequence[Memory] = ()
    already: Sequence[str] = ()
    """The ids that had been replaced before. Giving one again is harmless, so that a call can be repeated."""

    def __bool__(self) -> bool:
        return bool(self.entries or self.memories)


def find_entry(db: Database, written: str) -> StoredEntry | None:
    """Reads `e12` or `[e12]`, and returns the last statement of that finding."""
    match = re.fullmatch(r"\s*\[?e([0-9]{1,18})\]?\s*", written, re.IGNORECASE)
    condition = "finding = ? ORDER BY current DESC, id DESC LIMIT 1"
    return next(iter(select_entries(db, condition, (int(match[1]),))), None) if match else None


def read_replaces(db: Database, ids: Sequence[str], project_id: int | None) -> Replaced:
    """Return the records that the ids name. Each must be the project's own, or a global memory."""
    entries, memories, already = {}, {}, []
    for written in (part for id in ids for part in id.split(",") if part.strip()):
        number = memory_number(written.strip().strip("[]"))
        found = find_entry(db, written) if number is None else next(iter(find_memories(db, [number])), None)
        if found is None or found.project_id not in (project_id, None):
            what = f"belongs to project {quoted(found.project or '')}" if found else "is not on record"
            raise ToolError(
                Code.UNKNOWN_ID,
                f"`replaces` names {quoted(written, 40)}, which {what}. Nothing was stored. "
                "Give ids as `resume` shows them for this project: 'e12' for an entry, '#41' for a memory.",
            )
        if isinstance(found, Memory):
            if found.status == MemoryStatus.REPLACED:
                already.append(f"#{found.id}")
            else:
                memories[found.id] = found
        elif found.replaced_by:
            already.append(f"[e{found.finding}]")
        else:
            entries[found.finding] = found
    return Replaced(list(entries.values()), list(memories.values()), already)


def replace_entries(db: Database, replaced: Replaced, by: str) -> None:
    for entry in replaced.entries:
        replace_finding(db, entry.finding or entry.id, by)


def replace_by_checkpoint(db: Database, replaced: Replaced, checkpoint_id: int) -> None:
    replace_entries(db, replaced, f"checkpoint {checkpoint_id}")
    for memory in replaced.memories:
        retire(db, memory)
