"""Tasks: the checkpoints of a project that share a `task`, and the findings that they state."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate

from logic_actors.memory.checkpoints.code_state import CodeState
from logic_actors.memory.checkpoints.entries import OPEN_LOOPS, Author, EntryRole, StoredEntry, select_entries
from logic_actors.memory.database import Database
from logic_actors.memory.db.connection import Parameters
from logic_actors.memory.db.schema import Corpus
from logic_actors.memory.search.documents import scope_of
from logic_actors.memory.search.tokenizer import document_terms
from logic_actors.memory.stored_text import fingerprint
from logic_actors.projects import project_key

_NEWEST = "time DESC, latest DESC"


@dataclass(frozen=True, slots=True)
class Task:
    id: int
    fingerprint: bytes
    title: str
    """Empty for the checkpoints that neither name a task nor continue one."""
    latest: int
    """The id of its last checkpoint."""
    time: float
    done: bool


def select_tasks(db: Database, condition: str, parameters: Parameters = ()) -> list[Task]:
    """Return the tasks that meet `condition`, an SQL WHERE clause that never holds a user's text."""
    rows = db.execute(f"SELECT id, fingerprint, title, latest, time, done FROM tasks WHERE {condition}", parameters)
    return [Task(id, mark, title, latest, time, bool(done)) for id, mark, title, latest, time, done in rows]


def find_task(db: Database, project_id: int, mark: bytes) -> Task | None:
    return next(iter(select_tasks(db, "project = ? AND fingerprint = ?", (project_id, mark))), None)


def newest_tasks(db: Database, project_id: int, limit: int, *, done: bool = False) -> list[Task]:
    return select_tasks(db, f"project = ? AND done = ? ORDER BY {_NEWEST} LIMIT ?", (project_id, done, limit))


def count_open(db: Database, project_id: int) -> int:
    return int(db.value("SELECT count(*) FROM tasks WHERE project = ? AND done = 0", (project_id,)))


def handed_to(db: Database, project_id: int, agent: str, code: CodeState | None, limit: int = 1) -> list[Task]:
    """Return the open handoffs to this agent. Those of its branch or worktree come first."""
    # A client calls itself `codex-mcp-client`, and is handed work as `codex`. But `worker-2` is not `worker`.
    key = project_key(agent)
    starts = [] if any(map(str.isdigit, key)) else accumulate(key.split("-"), "{}-{}".format)
    condition = "NOT done AND successor != '' AND successor IN (SELECT value FROM json_each(:names))"
    return _nearest(db, project_id, code, condition, {"names": json.dumps([key, *starts])}, limit)


def task_at(db: Database, project_id: int, code: CodeState) -> Task | None:
    """Return the last open task of this branch, or else of this worktree."""
    condition = "done = 0 AND (branch = :branch OR worktree = :worktree)"
    return next(iter(_nearest(db, project_id, code, condition, {}, 1)), None)


def conversation_task(db: Database, project_id: int, author: Author) -> bytes | None:
    """Return the fingerprint of the conversation's task. Agents that share a conversation each have their own."""
    sql = "SELECT task_fingerprint FROM checkpoints INDEXED BY {} AND NOT auto ORDER BY time DESC, id DESC LIMIT 1"
    place = (author.conversation, project_id)
    own = sql.format("checkpoints_by_author WHERE conversation = ? AND project = ? AND agent = ?")
    shared = sql.format("checkpoints_by_conversation WHERE conversation = ? AND project = ?")
    mark: bytes | None = db.value(own, (*place, author.agent)) or db.value(shared, place)
    return mark


def task_to_continue(
    db: Database, project_id: int, author: Author, code: CodeState | None, replaced: Sequence[StoredEntry]
) -> bytes:
    """Return the task of a checkpoint that names none: its conversation's, else the one handed to its author.

    The handoff comes first unless the author is still at work on the conversation's task. Failing both, it is the one
    open task whose entries it replaces. The rest make one untitled task for each branch.
    """
    mark, handed = conversation_task(db, project_id, author), handed_to(db, project_id, author.agent, code)
    in_hand = """SELECT 1 FROM tasks JOIN checkpoints AS c ON c.id = latest
        WHERE tasks.project = ? AND fingerprint = ? AND NOT c.done AND c.successor = '' AND agent = ?"""
    if handed and not db.value(in_hand, (project_id, mark, author.agent)):
        return handed[0].fingerprint
    if mark:
        return mark
    stating = "NOT done AND id IN (SELECT task FROM json_each(?) CROSS JOIN task_findings ON finding = value) LIMIT 2"
    if len(owners := select_tasks(db, stating, (json.dumps([entry.finding for entry in replaced]),))) == 1:
        return owners[0].fingerprint
    return fingerprint("") + ((code.branch or "").encode() if code else b"")


def advance_task(db: Database, checkpoint_id: int, code: CodeState | None) -> Task:
    """Make a new checkpoint its task's last, unless it comes from a transcript that ended before the last."""
    project_id, mark, title, time, done, successor = db.execute(
        "SELECT project, task_fingerprint, task, time, done, successor FROM checkpoints WHERE id = ?", (checkpoint_id,)
    ).fetchone()
    is_new = find_task(db, project_id, mark) is None
    db.execute(
        """INSERT INTO tasks (project, fingerprint, title, latest, time, done, successor, branch, worktree)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (project, fingerprint) DO UPDATE SET
            title = coalesce(nullif(excluded.title, ''), title), latest = excluded.latest, time = excluded.time,
            done = excluded.done, successor = excluded.successor,
            branch = iif(excluded.worktree IS NULL, branch, excluded.branch),
            worktree = coalesce(excluded.worktree, worktree)
        WHERE excluded.time >= time""",
        (project_id, mark, title, checkpoint_id, time, done, project_key(successor))
        + ((code.branch, code.worktree) if code else (None, None)),
    )
    [task] = select_tasks(db, "project = ? AND fingerprint = ?", (project_id, mark))
    if is_new:
        db.words[Corpus.TASKS].add(task.id, scope_of(project_id), document_terms(title))
    return task


def link_findings(db: Database, task: Task, checkpoint_id: int, author: Author) -> None:
    """Give the task the findings that `author` has in the checkpoint. A task that is done has no open loops."""
    db.execute(
        """INSERT OR REPLACE INTO task_findings SELECT ?, finding, role, id FROM entries
        WHERE checkpoint = ? AND agent = ? AND conversation = ? AND finding IS NOT NULL AND replaced_by IS NULL
        ORDER BY id""",
        (task.id, checkpoint_id, author.agent, author.conversation),
    )
    if task.done:
        db.execute("DELETE FROM task_findings WHERE task = ? AND role IN (?, ?)", (task.id, *OPEN_LOOPS))


def task_entries(db: Database, task: Task, roles: Sequence[EntryRole], limit: int) -> list[StoredEntry]:
    """Return the task's last statement of each finding, newest first."""
    sql = "SELECT entry FROM task_findings WHERE task = ? AND role = ? ORDER BY entry DESC LIMIT ?"
    ids = [id for role in roles for (id,) in db.execute(sql, (task.id, role, limit))]
    condition = "id IN (SELECT value FROM json_each(?)) ORDER BY time DESC, id LIMIT ?"
    return select_entries(db, condition, (json.dumps(ids), limit)) if ids else []


def findings_among(db: Database, task: Task, findings: Iterable[int]) -> list[int]:
    """Return those of the findings that the task has stated."""
    sql = "SELECT finding FROM json_each(?) CROSS JOIN task_findings ON task = ? AND finding = value"
    return [finding for (finding,) in db.execute(sql, (json.dumps(list(findings)), task.id))]


def count_entries(db: Database, task: Task, roles: Sequence[EntryRole]) -> int:
    sql = "SELECT count(*) FROM task_findings WHERE task = ? AND role = ?"
    return sum(db.value(sql, (task.id, role)) for role in roles)


def still_open(db: Database, entries: Iterable[StoredEntry]) -> list[StoredEntry]:
    """Leave out what was replaced, and the blockers and questions of tasks that are done."""
    held = "SELECT 1 FROM task_findings WHERE finding = ?"
    return [
        entry
        for entry in entries
        if not entry.replaced_by and (entry.role not in OPEN_LOOPS or db.value(held, (entry.finding,)))
    ]


def _nearest(
    db: Database, project_id: int, code: CodeState | None, condition: str, names: dict[str, str], limit: int
) -> list[Task]:
    order = f"coalesce(branch = :branch, 0) DESC, coalesce(worktree = :worktree, 0) DESC, {_NEWEST}"
    known = {"id": project_id, "branch": code and code.branch, "worktree": code and code.worktree, "limit": limit}
    return select_tasks(db, f"project = :id AND {condition} ORDER BY {order} LIMIT :limit", {**known, **names})
