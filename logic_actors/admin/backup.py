"""Copies a whole store, consistently even while servers use it."""

import os
import shutil
from collections.abc import Container
from pathlib import Path

from logic_actors.admin.backup_marker import MARKER_FILE
from logic_actors.admin.tokens import TOKEN_FILE
from logic_actors.errors import Code, ToolError
from logic_actors.limits import Limits
from logic_actors.memory.admin import backup_memory
from logic_actors.memory.repositories.registry import REGISTRY_FILE
from logic_actors.memory.search.semantic.download import model_folder
from logic_actors.store.admin import backup_sessions
from logic_actors.store.disk import Disk, make_private_folder


def backup_store(store: Path, target: Path, limits: Limits) -> str:
    """Copies the store into a new or empty folder, and returns what it copied, such as `2 sessions and the memory`."""
    if not store.is_dir():
        raise ToolError(Code.INVALID_REQUEST, f"There is no store at {store}. Name it with --store.")
    if target.resolve().is_relative_to(store.resolve()):
        raise ToolError(Code.INVALID_REQUEST, f"{target} is inside the store. Back up to a folder outside it.")
    if target.exists() and set(os.listdir(target)) - {"lost+found"}:
        message = f"{target} is not empty, and a backup overwrites nothing. Give a new folder."
        raise ToolError(Code.INVALID_REQUEST, message)

    target = target.absolute()
    make_private_folder(os.fspath(target))
    disk, marker = Disk(), os.fspath(target / MARKER_FILE)
    disk.write_file(marker, [b"This backup did not finish. Sessions or memories may be missing.\n"])
    disk.sync_folder(os.fspath(target))
    has_memory, faults = False, []
    try:
        # The memory goes first, so that no checkpoint in the copy names a revision that its session lacks.
        has_memory = backup_memory(store, target)
    except ToolError as fault:
        faults.append(fault.message)
    try:
        sessions, session_faults = backup_sessions(store, target, limits)
        # With the token and the repositories' names, clients can use a restored store as they are.
        for name in (TOKEN_FILE, REGISTRY_FILE):
            if (store / name).exists():
                shutil.copy(store / name, target)
        if model_folder(store).exists():
            shutil.copytree(model_folder(store).parent, model_folder(target).parent)
        _sync_all_but(disk, target, {*sessions, "lost+found"})
    except OSError as fault:
        raise ToolError(Code.STORE, f"The backup in {target} is incomplete. {fault}") from None
    copied = f"{len(sessions)} session{'s' * (len(sessions) != 1)}{' and the memory' * has_memory}"
    if faults := faults + session_faults:
        heading = f"The backup in {target} is incomplete. It holds {copied}, but not:"
        raise ToolError(Code.STORE, "\n  ".join([heading, *faults]))
    disk.remove(marker)
    disk.sync_folder(os.fspath(target))
    return copied


def _sync_all_but(disk: Disk, folder: Path, skipped: Container[str] = ()) -> None:
    for path in folder.iterdir():
        if path.name in skipped:
            continue
        if path.is_dir():
            _sync_all_but(disk, path)
        else:
            with disk.opened(os.fspath(path), os.O_RDONLY) as descriptor:
                disk.sync(descriptor)
    disk.sync_folder(os.fspath(folder))
