"""The file that is in a backup from before its first byte until all of it is on the disk."""

import os
from pathlib import Path

from logic_actors.errors import Problem

MARKER_FILE = ".unfinished-backup"


def unfinished_backup(store: Path) -> Problem | None:
    if not os.path.lexists(store / MARKER_FILE):
        return None
    advice = f"Use another backup. To use what this one holds all the same, delete {store / MARKER_FILE}."
    return Problem(str(store), "It is a backup that did not finish, so sessions or memories may be missing.", advice)
