"""The default project and session of a process that runs in a folder."""

import os
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path

from logic_actors.caller import ProjectSource
from logic_actors.errors import Code
from logic_actors.limits import Limits
from logic_actors.memory.repositories.identity import Identity, has_commit, identify, stamp_of
from logic_actors.memory.repositories.registry import Clone, Registry, read_registry, registry_lock, write_registry
from logic_actors.projects import LONGEST_NAME, Checkout, find_checkout, folder_name, named_project, project_key
from logic_actors.session_id import safe_session_id
from logic_actors.store.disk import StoreError
from logic_actors.text import one_line


@dataclass(frozen=True, slots=True)
class LocalProject:
    name: str | None
    source: ProjectSource
    session_id: str
    """The project's name, and in a linked worktree `<project>.<worktree>`."""


def local_project(cwd: Path | str, environ: Mapping[str, str], store: Path, *, claim: bool = True) -> LocalProject:
    """Return the folder's project. With `claim`, a repository that is new to the store gets its name for good."""
    folder = Path(cwd).absolute()
    checkout = find_checkout(folder)
    if name := named_project(folder, checkout, environ):
        source = ProjectSource.NAMED
    # A home folder that is itself a repository would otherwise swallow every folder under it.
    elif checkout and (suggested := folder_name(checkout.main, environ)):
        name, source = _repository_project(store, checkout, suggested, claim), ProjectSource.REPOSITORY
    else:
        name, source = folder_name(folder, environ), ProjectSource.FOLDER
    worktree = f".{checkout.worktree}" if checkout and checkout.worktree else ""
    return LocalProject(name, source, safe_session_id((name or "default") + worktree))


def project_at(store: Path, path: str) -> str | None:
    """Return the project of the clone whose folder has this absolute path, if it has used the store."""
    registry = read_registry(store) if os.path.isabs(path) and "\0" not in path else None
    clone = registry and registry.at(os.path.realpath(path))
    return clone.project if clone else None


def _repository_project(store: Path, checkout: Checkout, suggested: str, claim: bool) -> str:
    registry, stamp = read_registry(store), stamp_of(checkout)
    known = registry and registry.at(os.path.realpath(checkout.main))
    if known and known.stamp == stamp and (known.first_commit or stamp.endswith("shallow")):
        return known.project
    identity = identify(checkout)
    if known and not identity.is_readable:
        return known.project
    if claim:
        try:
            with registry_lock(store):
                before = read_registry(store) or _first_registry(store)
                clone = _clone(before, checkout, identity, suggested)
                if clone not in before.clones:
                    write_registry(store, _with_clone(before, clone))
                return clone.project
        except (OSError, StoreError) as fault:
            # A store that cannot be written can still be read, by the name that the repository would get.
            if isinstance(fault, StoreError) and fault.code == Code.BUSY:
                raise
    return _clone(read_registry(store) or _first_registry(store), checkout, identity, suggested).project


def _clone(registry: Registry, checkout: Checkout, identity: Identity, suggested: str) -> Clone:
    taken = {project_key(clone.project) for clone in registry.clones}
    same = [clone for clone in registry.clones if _is_same(clone, checkout, identity)]
    here = next((clone for clone in same if clone.path == identity.path), None)
    is_inherited = project_key(suggested) in registry.inherited and project_key(suggested) not in taken
    if here or (same and not is_inherited):
        # Clones that are older than the registry may have a project each. Prefer the one that was renamed to this.
        twin = here or max(same, key=lambda clone: (clone.stamp == identity.stamp, clone.project == suggested))
        first_commit = identity.first_commit or twin.first_commit
        return Clone(twin.project, identity.path, identity.stamp, first_commit, identity.origin or twin.origin)
    name = suggested
    if project_key(name) in taken:
        longer = one_line(f"{checkout.main.parent.name}-{suggested}").strip("-.")[: LONGEST_NAME - 10]
        names = chain([longer], (f"{longer}-{number}" for number in count(2)))
        name = next(name for name in names if project_key(name) not in {*taken, *registry.inherited})
    return Clone(name, identity.path, identity.stamp, identity.first_commit, identity.origin)


def _is_same(clone: Clone, checkout: Checkout, identity: Identity) -> bool:
    same_path = clone.path == identity.path
    same_origin = bool(identity.origin) and identity.origin in (clone.origin, clone.path)
    same_origin = same_origin or (bool(clone.origin) and clone.origin == identity.path)
    if identity.first_commit and clone.first_commit:
        # An orphan branch or a rewritten history has another first commit, but the repository still holds the old one.
        is_kin = same_path or same_origin
        return identity.first_commit == clone.first_commit or (is_kin and has_commit(checkout, clone.first_commit))
    if same_origin or (identity.stamp and identity.stamp == clone.stamp):
        return True
    # Where there was a history, an empty repository or a clone of another origin is a new one.
    return same_path and not clone.first_commit and not (clone.origin and identity.origin and _is_shallow(clone))


def _is_shallow(clone: Clone) -> bool:
    return clone.stamp.endswith("shallow")


def _with_clone(registry: Registry, clone: Clone) -> Registry:
    """A repository that has lost its folder to another stays on record, so that a new clone of it finds its project."""
    others = [
        replace(old, path="") if old.path == clone.path else old
        for old in registry.clones
        if (old.path, old.project) != (clone.path, clone.project)
    ]
    return Registry([*others, clone], registry.inherited)


def _first_registry(store: Path) -> Registry:
    from logic_actors.memory.db.connection import Connection
    from logic_actors.store.paths import session_ids

    keys = {project_key(id) for id in session_ids(store)}
    with suppress(StoreError), closing(Connection(store, Limits())) as db, db.in_use():
        keys.update(key for (key,) in db.execute("SELECT key FROM projects"))
    return Registry([], sorted(keys))
