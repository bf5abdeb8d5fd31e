"""Working notes, which are stored at once and folded into a later checkpoint."""

import time

from logic_actors.errors import Code, ToolError
from logic_actors.memory.checkpoints.entries import Author, Entry, EntryKind, StoredEntry, add_entry, select_entries
from logic_actors.memory.database import Database
from logic_actors.memory.stored_text import require_size
from logic_actors.text import one_line

SILENCE_SECONDS = 30 * 60


def add_note(db: Database, project_id: int, author: Author, text: str) -> int:
    require_size("text", db.limits, text)
    if not one_line(text):
        raise ToolError(Code.INVALID_REQUEST, "`text` is empty. Say in a line what you just did or learned.")
    with db.writing():
        return add_entry(db, None, project_id, author, time.time(), EntryKind.NOTE, Entry(text.strip()))


def pending_notes(db: Database, project_id: int, limit: int, *, replaced: bool = False) -> list[StoredEntry]:
    """Return the notes that no checkpoint holds yet, newest first."""
    condition = "checkpoint IS NULL AND project = ? AND (? OR replaced_by IS NULL) ORDER BY id DESC LIMIT ?"
    return select_entries(db, condition, (project_id, replaced, limit))


def count_pending(db: Database, project_id: int) -> int:
    sql = "SELECT count(*) FROM entries WHERE checkpoint IS NULL AND project = ? AND replaced_by IS NULL"
    return int(db.value(sql, (project_id,)))


def authors_to_fold(db: Database, project_id: int, author: Author) -> list[Author]:
    """Return the authors whose notes go into a checkpoint by `author`: that author, and any who have gone silent."""
    rows = db.execute(
        "SELECT agent, conversation, max(time) FROM entries WHERE checkpoint IS NULL AND project = ?"
        " GROUP BY agent, conversation",
        (project_id,),
    )
    silent_since = time.time() - SILENCE_SECONDS
    last_heard = {Author(agent, conversation): last for agent, conversation, last in rows}
    return [writer for writer, last in last_heard.items() if writer == author or last <= silent_since]


def fold_notes(db: Database, project_id: int, authors: list[Author], checkpoint_id: int) -> int:
    return db.executemany(
        "UPDATE entries SET checkpoint = ? WHERE checkpoint IS NULL AND project = ? AND agent = ? AND conversation = ?",
        [(checkpoint_id, project_id, author.agent, author.conversation) for author in authors],
    ).rowcount
