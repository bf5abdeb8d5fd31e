"""Copies a whole model out of a session, or loads a model file into one."""

import time
from dataclasses import dataclass

from logic_actors.actors.service import Service
from logic_actors.errors import Code, Notice, ToolError
from logic_actors.model import Model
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


async def session_source(service: Service, session_id: str) -> Source:
    async def copy(session: Session) -> Source:
        return Source(f"session {session_id}", Model(session.model.state()))

    return await service.visit(session_id, copy)


async def load_into(service: Service, session_id: str, source: Source, dry_run: bool) -> Loaded:
    changes: list[str] = []

    def edit(draft: Draft) -> None:
        changes.extend(_differences(draft.model, source.model))
        draft.become(source.model)

    async def write(session: Session) -> Loaded:
        started = time.perf_counter()
        warnings = await session.write(_NAME_IN_HISTORY, edit, bulky=True, dry_run=dry_run)
        if changes and not dry_run:
            # This is no tool call, but it is audited, or the log would lack the write that changed the most.
            response, seconds = success(Reply({"revision": session.revision})), time.perf_counter() - started
            session.log.add(AuditEntry(_NAME_IN_HISTORY, {"file": source.name}, response, seconds))
        return Loaded(session.revision, changes, warnings)

    try:
        return await service.visit(session_id, write)
    except ToolError as error:
        if error.code in (Code.BUSY, Code.STORE):
            raise
        raise source.located(error) from None


def _differences(old: Model, new: Model) -> list[str]:
    kept = old.items.keys() & new.items.keys()
    ids = {
        "added": new.items.keys() - kept,
        "changed": {id for id in kept if old.items[id].canonical != new.items[id].canonical},
        "removed": old.items.keys() - kept,
    }
    phrases = [f"{verb} {listed(map(repr, sorted(each)), 5)}" for verb, each in ids.items() if each]
    if old.sorts != new.sorts:
        phrases.append("set the inherited sorts" if new.sorts else "dropped the inherited sorts")
    return phrases
