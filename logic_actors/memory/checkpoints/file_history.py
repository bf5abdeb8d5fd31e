"""What checkpoints have recorded about a file."""

import json
from dataclasses import dataclass, replace

from logic_actors.memory.checkpoints import file_paths
from logic_actors.memory.checkpoints.entries import EntryKind
from logic_actors.memory.checkpoints.records import Checkpoint, read_checkpoint
from logic_actors.memory.checkpoints.tasks import still_open
from logic_actors.memory.database import Database

REASONS = (EntryKind.DECISION, EntryKind.FAILED)
_NAMING = "(key IN (SELECT value FROM json_each(:shorter)) OR key >= :key AND key < :beyond)"
# So many checkpoints may be passed over for repeating the reasons of a later one.
_MOST_REPEATS = 50


@dataclass(frozen=True, slots=True)
class FileMention:
    checkpoint: Checkpoint
    """Without what was replaced or closed. If it does not list the file, it holds only the entries that name it."""
    path: str
    """The path as the checkpoint wrote it."""


def file_history(
    db: Database, file: str, project_id: int | None, limit: int, only_project: bool = False
) -> tuple[list[FileMention], int]:
    """Return up to `limit` mentions and their total: those that give a reason first, the project's own, the newest.

    A bare `__init__.py` may be any such file, so it goes after the paths that agree in a folder too.
    """
    if not (wanted := _wanted(file)):
        return [], 0
    rows = db.execute(
        f"""SELECT checkpoint, path,
            max(2 * (instr(key, '/') < length(key) OR :bare) + (entry IS NULL)) / 2 AS sure,
            json_group_array(entry), count(*) OVER (),
            EXISTS (
                SELECT 1 FROM entries WHERE checkpoint = mentions.checkpoint AND replaced_by IS NULL
                    AND kind IN ('decisions', 'failed')
            ) AS reasoned
        FROM mentions JOIN checkpoints ON id = checkpoint WHERE {_NAMING} AND (project = :project OR NOT :only)
        GROUP BY checkpoint
        ORDER BY reasoned DESC, project IS :project DESC, sure DESC, time DESC, id DESC LIMIT :limit""",
        wanted | {"project": project_id, "only": only_project, "limit": limit + _MOST_REPEATS},
    ).fetchall()
    with_reason: list[FileMention] = []
    others: list[FileMention] = []
    given: set[int] = set()
    for id, path, _, naming, _, reasoned in rows:
        if len(with_reason) >= limit or (not reasoned and len(with_reason) + len(others) >= limit):
            break
        checkpoint, named = read_checkpoint(db, id), json.loads(naming)
        entries = [
            entry
            for entry in still_open(db, checkpoint.entries)
            if (None in named or entry.id in named) and entry.finding not in given
        ]
        given.update(entry.finding for entry in entries if entry.finding)
        has_reason = any(entry.kind in REASONS for entry in entries)
        (with_reason if has_reason else others).append(FileMention(replace(checkpoint, entries=entries), path))
    return [*with_reason, *others][:limit], rows[0][4] if rows else 0


def projects_naming(db: Database, file: str) -> list[str]:
    """Return the projects whose checkpoints name the file, the surest and latest first."""
    if not (wanted := _wanted(file)):
        return []
    rows = db.execute(
        f"""SELECT (SELECT name FROM projects WHERE id = project) FROM mentions JOIN checkpoints ON id = checkpoint
        WHERE {_NAMING} GROUP BY project ORDER BY max(min(length(key), length(:key))) DESC, max(time) DESC""",
        wanted,
    )
    return [name for (name,) in rows]


def _wanted(file: str) -> dict[str, object]:
    """Return the parameters of `_NAMING`, or none if the text is no path."""
    segments = file_paths.segments(file)
    if not segments:
        return {}
    key = file_paths.key(segments)
    return {
        "shorter": json.dumps([file_paths.key(segments[:depth]) for depth in range(1, len(segments))]),
        "key": key,
        "beyond": key[:-1] + chr(ord("/") + 1),
        "bare": len(segments) == 1,
    }
