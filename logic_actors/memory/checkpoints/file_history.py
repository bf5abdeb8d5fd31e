"""What checkpoints have recorded about a file."""

import json
from dataclasses import dataclass, replace

from logic_actors.memory.checkpoints import file_paths
from logic_actors.memory.checkpoints.records import Checkpoint, read_checkpoint
from logic_actors.memory.database import Database


@dataclass(frozen=True, slots=True)
class FileMention:
    checkpoint: Checkpoint
    """If the checkpoint does not list the file, this holds only the entries that name it."""
    path: str
    """The path as the checkpoint wrote it."""


def file_history(
    db: Database, file: str, project_id: int | None, limit: int, only_project: bool = False
) -> tuple[list[FileMention], int]:
    """Return up to `limit` mentions and their total. The project's own come first, then the newest.

    A bare `__init__.py` may be any such file, so it goes after the paths that agree in a folder too.
    """
    segments = file_paths.segments(file)
    if not segments:
        return [], 0
    key = file_paths.key(segments)
    rows = db.execute(
        """SELECT checkpoint, path,
            max(2 * (instr(key, '/') < length(key) OR :bare) + (entry IS NULL)) / 2 AS sure,
            json_group_array(entry), count(*) OVER ()
        FROM mentions JOIN checkpoints ON id = checkpoint
        WHERE (key IN (SELECT value FROM json_each(:shorter)) OR key >= :key AND key < :beyond)
            AND (project = :project OR NOT :only)
        GROUP BY checkpoint ORDER BY project IS :project DESC, sure DESC, time DESC, id DESC LIMIT :limit""",
        {
            "shorter": json.dumps([file_paths.key(segments[:depth]) for depth in range(1, len(segments))]),
            "key": key,
            "beyond": key[:-1] + chr(ord("/") + 1),
            "bare": len(segments) == 1,
            "project": project_id,
            "only": only_project,
            "limit": limit,
        },
    ).fetchall()
    mentions = []
    for id, path, _, naming, _ in rows:
        checkpoint, entries = read_checkpoint(db, id), json.loads(naming)
        if None not in entries:
            checkpoint = replace(checkpoint, entries=[entry for entry in checkpoint.entries if entry.id in entries])
        mentions.append(FileMention(checkpoint, path))
    return mentions, rows[0][4] if rows else 0
