"""Brings a database of format 1 to format 2. It adds columns, tables and indexes, and changes no stored text."""

from collections.abc import Mapping

from logic_actors.memory.db.connection import Connection
from logic_actors.memory.db.schema import SINCE_FORMAT_2, Corpus, word_index
from logic_actors.memory.search.bm25 import WordIndex
from logic_actors.memory.search.documents import finding_scope, finding_text, scope_of
from logic_actors.memory.search.tokenizer import document_terms
from logic_actors.memory.stored_text import fingerprint, same_text
from logic_actors.projects import project_key

Indexes = Mapping[Corpus, WordIndex]

_LAYOUT = (
    "ALTER TABLE memory_events ADD COLUMN format INTEGER",
    "ALTER TABLE checkpoints ADD COLUMN done INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE checkpoints ADD COLUMN code TEXT",
    "ALTER TABLE checkpoints ADD COLUMN format INTEGER",
    "ALTER TABLE entries ADD COLUMN replaced_by TEXT",
    "ALTER TABLE entries ADD COLUMN format INTEGER",
    "DROP INDEX entries_by_finding",
    "DROP TABLE decision_words",
    "DELETE FROM scope_sizes WHERE corpus = 'decision_words'",
    "DELETE FROM corpus_states WHERE corpus = 'decision_words'",
    *(sql for new in (Corpus.QUEUED, Corpus.FINDINGS, Corpus.TASKS, Corpus.CHECKPOINTS) for sql in word_index(new)),
    *SINCE_FORMAT_2,
)
_NEW_ROLES = {"verified": "verified", "blockers": "blocker", "questions": "question", "notes": "remark"}


def from_format_1(db: Connection, words: Indexes) -> None:
    for statement in _LAYOUT:
        db.execute(statement)
    _make_findings(db)
    _make_tasks(db)
    _index(db, words)
    db.execute("PRAGMA user_version = 2")


def _make_findings(db: Connection) -> None:
    """Make findings of the blockers, questions, plain notes and verified entries that were only text."""
    rows = db.execute("SELECT id, project, kind, text FROM entries WHERE role IS NULL AND NOT inferred ORDER BY id")
    firsts: dict[tuple[int, str, bytes], list[tuple[int, str]]] = {}
    for id, project, kind, text in rows.fetchall():
        if role := _NEW_ROLES.get(kind):
            mark = fingerprint(text)
            alike = firsts.setdefault((project, role, mark), [])
            finding = next((first for first, said in alike if same_text(said, text)), id)
            if finding == id:
                alike.append((id, text))
            db.execute(
                "UPDATE entries SET role = ?, fingerprint = ?, finding = ? WHERE id = ?", (role, mark, finding, id)
            )
    db.executemany(
        "UPDATE entries SET current = 1"
        " WHERE id = (SELECT id FROM entries WHERE finding = ? ORDER BY time DESC, id DESC LIMIT 1)",
        [(first,) for alike in firsts.values() for first, _ in alike],
    )


def _make_tasks(db: Connection) -> None:
    """Group the checkpoints into tasks, all open. One with no task continues its conversation's."""
    last_task: dict[tuple[object, ...], bytes] = {}
    rows = db.execute(
        "SELECT id, project, conversation, agent, successor, task, task_fingerprint, time FROM checkpoints"
        " WHERE NOT auto ORDER BY time, id"
    )
    for id, project, conversation, agent, successor, title, mark, time in rows.fetchall():
        own, shared = (project, conversation, agent), (project, conversation)
        if not title:
            mark = last_task.get(own) or last_task.get(shared) or mark
            db.execute("UPDATE checkpoints SET task_fingerprint = ? WHERE id = ?", (mark, id))
        last_task[own] = last_task[shared] = mark
        db.execute(
            """INSERT INTO tasks (project, fingerprint, title, latest, time, successor) VALUES (?, ?, ?, ?, ?, ?)
            ON CONFLICT (project, fingerprint) DO UPDATE SET title = coalesce(nullif(excluded.title, ''), title),
                latest = excluded.latest, time = excluded.time, successor = excluded.successor""",
            (project, mark, title, id, time, project_key(successor)),
        )
    db.execute(
        """INSERT INTO task_findings SELECT tasks.id, finding, role, max(entries.id)
        FROM entries JOIN checkpoints ON checkpoints.id = checkpoint
        JOIN tasks ON tasks.project = checkpoints.project AND tasks.fingerprint = task_fingerprint
        WHERE finding IS NOT NULL GROUP BY tasks.id, finding"""
    )


def _index(db: Connection, words: Indexes) -> None:
    for id, project, role, text in db.execute("SELECT id, project, role, text FROM entries WHERE id = finding"):
        words[Corpus.FINDINGS].add(id, finding_scope(project, role), document_terms(finding_text(role, text)))
    sources = {
        Corpus.QUEUED: "text FROM memories WHERE status = 'queued'",
        Corpus.TASKS: "title FROM tasks",
        Corpus.CHECKPOINTS: """intent || ' ' || state || ' ' || next || ' ' || coalesce((
            SELECT group_concat(text, ' ') FROM entries WHERE checkpoint = c.id AND kind IN ('files', 'commands')
        ), '') FROM checkpoints AS c WHERE NOT auto""",
    }
    for corpus, source in sources.items():
        for id, project, text in db.execute(f"SELECT id, project, {source} ORDER BY id"):
            words[corpus].add(id, scope_of(project), document_terms(text))
