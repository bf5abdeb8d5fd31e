"""Stored checkpoints, and reading them."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, replace

from logic_actors.memory.checkpoints.code_state import CodeState
from logic_actors.memory.checkpoints.entries import (
    EntryKind,
    StoredEntry,
    select_entries,
)
from logic_actors.memory.checkpoints.saved_models import RuleSet, unknown_checkpoint
from logic_actors.memory.database import Database
from logic_actors.memory.db.connection import Parameters
from logic_actors.memory.project_catalog import find_project


@dataclass(frozen=True, slots=True)
class Checkpoint:
    id: int
    project_id: int
    project: str
    time: float
    agent: str
    conversation: str
    successor: str
    auto: bool
    address: str | None
    provenance: str
    task_fingerprint: bytes
    task: str
    """The task that it names, or else the one that it continues."""
    intent: str
    """Its own intent, or else that of the latest earlier checkpoint with the same task."""
    state: str
    next: str
    rules: RuleSet | None
    done: bool
    code: CodeState | None
    entries: Sequence[StoredEntry] = ()

    def of_kind(self, kind: EntryKind) -> list[StoredEntry]:
        return [entry for entry in self.entries if entry.kind == kind]


def select_checkpoints(db: Database, condition: str, parameters: Parameters = ()) -> list[Checkpoint]:
    """Return the checkpoints that meet `condition`, an SQL WHERE clause of ours, without their entries."""
    rows = db.execute(
        f"""SELECT *,
            (SELECT name FROM projects WHERE id = c.project) AS name,
            (SELECT rules FROM models WHERE id = c.model) AS rules,
            (SELECT logic_digest FROM models WHERE id = c.model) AS logic_digest,
            CASE WHEN task = '' AND NOT auto THEN (
                SELECT title FROM tasks WHERE project = c.project AND fingerprint = c.task_fingerprint
            ) END AS continued,
            CASE WHEN intent = '' AND (task != '' OR NOT auto) THEN (
                SELECT intent FROM checkpoints
                WHERE intent != '' AND project = c.project AND task_fingerprint = c.task_fingerprint
                    AND time <= c.time AND NOT auto
                ORDER BY time DESC, id DESC LIMIT 1
            ) END AS inherited
        FROM checkpoints AS c WHERE {condition}""",
        parameters,
    )
    return [_checkpoint(row) for row in rows]


def with_entries(db: Database, checkpoint: Checkpoint) -> Checkpoint:
    return replace(checkpoint, entries=select_entries(db, "checkpoint = ? ORDER BY id", (checkpoint.id,)))


def read_checkpoint(db: Database, checkpoint_id: int) -> Checkpoint:
    with db.reading():
        for checkpoint in select_checkpoints(db, "id = ?", (checkpoint_id,)):
            return with_entries(db, checkpoint)
    raise unknown_checkpoint(checkpoint_id)


def list_checkpoints(db: Database, project: str, limit: int = -1) -> list[Checkpoint]:
    """Return a project's checkpoints and auto records with their entries, newest first."""
    with db.reading():
        if (found := find_project(db, project)) is None:
            return []
        checkpoints = select_checkpoints(
            db,
            "id IN (SELECT id FROM checkpoints WHERE project = ? ORDER BY time DESC, id DESC LIMIT ?)"
            " ORDER BY time DESC, id DESC",
            (found.id, limit),
        )
        return [with_entries(db, checkpoint) for checkpoint in checkpoints]


def _checkpoint(row: sqlite3.Row) -> Checkpoint:
    task = row["continued"] or row["task"]
    return Checkpoint(
        row["id"],
        row["project"],
        row["name"],
        row["time"],
        row["agent"],
        row["conversation"],
        row["successor"],
        bool(row["auto"]),
        row["address"],
        row["provenance"],
        row["task_fingerprint"],
        task,
        (row["inherited"] if task else None) or row["intent"],
        row["state"],
        row["next"],
        None if row["rules"] is None else RuleSet(row["rules"], row["logic_digest"]),
        bool(row["done"]),
        CodeState.load(row["code"]),
    )
