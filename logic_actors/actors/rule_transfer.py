"""Copies a whole model out of a session, or loads a model file into one."""

import time
from dataclasses import dataclass, replace
from pathlib import Path

from logic_actors.actors.service import Service
from logic_actors.errors import Code, Notice, ToolError
from logic_actors.model import Change, Item, Model, Tracked
from logic_actors.model.draft import Draft
from logic_actors.rule_files.source import Source
from logic_actors.session.session import Session
from logic_actors.store.audit import AuditEntry
from logic_actors.text import listed
from logic_actors.tools.envelopes import success
from logic_actors.tools.tool import Reply

_NAME_IN_HISTORY = "rules load"


@dataclass(frozen=True)
class Loaded:
    revision: int
    changes: list[str]
    """Phrases that describe what changed. It is empty if the session already had this model."""
    warnings: list[Notice]


async def session_source(service: Service, session_id: str, *, synced: bool = True) -> Source:
    """Return a copy of the session's model. If `synced`, it first follows its tracked files."""

    async def copy(session: Session) -> Source:
        if synced:
            await session.sync()
        model, observed = Model(session.model.state()), dict(session.sources.observer.seen)
        return Source(f"session {session_id}", model, observed=observed, notices=session.notices())

    return await service.visit(session_id, copy)


async def load_into(service: Service, session_id: str, source: Source, dry_run: bool) -> Loaded:
    changes: list[str] = []

    def edit(draft: Draft) -> None:
        changes[:] = _differences(draft.model, source.model)
        draft.become(source.model)

    async def write(session: Session) -> Loaded:
        started = time.perf_counter()
        try:
            warnings = await session.write(_NAME_IN_HISTORY, edit, bulky=True, dry_run=dry_run)
        except ToolError as error:
            raise session.sources.places.in_error(error) from None
        if changes and not dry_run:
            # This is no tool call, but it is audited, or the log would lack the write that changed the most.
            response, seconds = success(Reply({"revision": session.revision})), time.perf_counter() - started
            session.log.add(AuditEntry(_NAME_IN_HISTORY, {"file": source.name}, response, seconds))
        return Loaded(session.revision, changes, [*session.notices(), *map(session.sources.places.in_notice, warnings)])

    try:
        return await service.visit(session_id, write)
    except ToolError as error:
        if error.code in (Code.BUSY, Code.STORE):
            raise
        raise source.located(error) from None


def rebase_tracked(source: Source, root: Path) -> None:
    """Make a model file's tracked paths relative to the project's root, where they name files beside it."""
    folder = source.folder.resolve() if source.folder else root
    if folder.is_relative_to(root := root.resolve()):
        beside = [item for item in source.model.all(Tracked).values() if (folder / item.path).exists()]
        moved = {item.id: replace(item, path=(folder.relative_to(root) / item.path).as_posix()) for item in beside}
        source.model.apply(Change(moved))


def _as_written(item: Item) -> object:
    return (item.selection(), item.motivation) if isinstance(item, Tracked) else item.canonical


def _differences(old: Model, new: Model) -> list[str]:
    kept = old.items.keys() & new.items.keys()
    ids = {
        "added": new.items.keys() - kept,
        "changed": {id for id in kept if _as_written(old.items[id]) != _as_written(new.items[id])},
        "removed": old.items.keys() - kept,
    }
    phrases = [f"{verb} {listed(map(repr, sorted(each)), 5)}" for verb, each in ids.items() if each]
    if old.sorts != new.sorts:
        phrases.append("set the inherited sorts" if new.sorts else "dropped the inherited sorts")
    return phrases
