"""The review queue: memories that dispute a live one, and wait for a person."""

from dataclasses import dataclass

from logic_actors.errors import Code, ToolError
from logic_actors.memory.database import Database
from logic_actors.memory.facts.curation import make_live, supersede
from logic_actors.memory.facts.history import MemoryChange, record
from logic_actors.memory.facts.records import Memory, read_memory, select_memories, unindex_memory


@dataclass(frozen=True, slots=True)
class Dispute:
    queued: Memory
    live: Memory


def review_queue(db: Database, limit: int = -1) -> list[Dispute]:
    """Return the open disputes, oldest first."""
    with db.reading():
        queued = select_memories(db, "status = 'queued' ORDER BY +id LIMIT ?", (limit,))
        return [_dispute(db, memory.id) for memory in queued]


def accept(db: Database, id: int | str) -> Dispute:
    """Replace the live memory with the queued one, and return both as they were."""
    with db.writing():
        dispute = _dispute(db, id)
        supersede(db, dispute.live, dispute.queued)
        return dispute


def keep_both(db: Database, id: int | str) -> Dispute:
    """Make the queued memory live beside the one that it disputes, and return both as they were."""
    with db.writing():
        dispute = _dispute(db, id)
        make_live(db, dispute.queued)
        return dispute


def reject(db: Database, id: int | str) -> Dispute:
    """Discard the queued memory, and return both as they were."""
    with db.writing():
        dispute = _dispute(db, id)
        unindex_memory(db, dispute.queued)
        db.execute("DELETE FROM memories WHERE id = ?", (dispute.queued.id,))
        record(db, MemoryChange.REJECTED, dispute.queued)
        return dispute


def _dispute(db: Database, id: int | str) -> Dispute:
    memory = read_memory(db, id)
    if memory.disputes is None:
        hint = f" It is disputed by #{memory.rivals[0][0]}, which is." if memory.rivals else ""
        raise ToolError(Code.UNKNOWN_ID, f"Memory #{memory.id} is not in the review queue.{hint}")
    return Dispute(memory, read_memory(db, memory.disputes))
