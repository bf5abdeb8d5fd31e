"""Backs up and examines the sessions of a store. Other processes may be using it meanwhile."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from logic_actors.errors import Code, Problem, ToolError
from logic_actors.limits import Limits
from logic_actors.store.disk import Disk, StoreError
from logic_actors.store.lock import FileLock
from logic_actors.store.paths import SessionPaths, session_ids
from logic_actors.store.recovery import recover

_CHECK_THE_FILE = "Check what it is, its owner and its permissions."


def backup_sessions(store: Path, target: Path, limits: Limits) -> tuple[list[str], list[str]]:
    """Copy each session at one revision, damage included, into the folder `target`.

    Return the ids that were copied, and what went wrong with each of the others.
    """
    disk, copied, faults = Disk(), [], []
    for id in session_ids(store):
        try:
            if _copy(disk, SessionPaths(store, id), target / id, limits):
                copied.append(id)
        except (OSError, ToolError) as error:
            # Half a copy could open as an older or an empty session.
            shutil.rmtree(target / id, ignore_errors=True)
            faults.append(f"Session {id}: {error}")
    disk.sync_folder(os.fspath(target))
    return copied, faults


def examine_sessions(store: Path, limits: Limits) -> list[Problem]:
    problems = [
        Problem(str(path), "Files of a deleted session were left behind.", "Remove this folder.")
        for path in store.glob(".deleted-*")
    ]
    for id in session_ids(store):
        paths = SessionPaths(store, id)
        try:
            problems += _examine(paths, limits)
        except StoreError as error:
            where = error.details.get("file", paths.lock if error.code is Code.BUSY else paths.folder)
            problems.append(Problem(where, error.what, error.advice))
        except OSError as error:
            where = error.filename or paths.folder
            if all(problem.where != where for problem in problems):
                problems.append(Problem(where, f"It cannot be read: {error.strerror}.", _CHECK_THE_FILE))
    return problems


def _copy(disk: Disk, paths: SessionPaths, target: Path, limits: Limits) -> bool:
    def copy(source: str) -> None:
        # A log may be rotated away between the listing and the copy.
        with suppress(FileNotFoundError):
            disk.write_file(os.fspath(target / os.path.basename(source)), disk.chunks(source))

    with FileLock(paths.lock, limits.lock_seconds, shared=True):
        if not os.path.isdir(paths.folder):
            return False
        others = [str(path) for path in Path(paths.folder).iterdir() if path.is_file() and path.suffix != ".tmp"]
        disk.make_folder(os.fspath(target))
        copy(paths.snapshot)
        copy(paths.journal)
    for path in set(others) - {paths.snapshot, paths.journal}:
        copy(path)
    disk.sync_folder(os.fspath(target))
    return True


def _examine(paths: SessionPaths, limits: Limits) -> Iterator[Problem]:
    for path in (paths.folder, paths.journal, paths.log):
        if os.path.exists(path) and not (os.access(path, os.W_OK) and os.path.isdir(path) == (path == paths.folder)):
            yield Problem(path, "It cannot be written.", _CHECK_THE_FILE)
    with FileLock(paths.lock, limits.lock_seconds, shared=True):
        recovered = recover(Disk(), paths)
    if recovered.fault:
        path, fault = recovered.fault
        advice = "The session's other file makes up for it. The next write repairs it, and keeps the damaged copy."
        yield Problem(path, f"It {fault}.", advice)
