"""The routes that list projects, and a project's records as they were written."""

from dataclasses import asdict
from functools import partial

from starlette.requests import Request
from starlette.routing import BaseRoute

from logic_actors.actors.service import Service
from logic_actors.memory.checkpoints.entries import EntryKind, StoredEntry
from logic_actors.memory.checkpoints.records import Checkpoint
from logic_actors.memory.facade import MemoryFacade, ProjectRecords
from logic_actors.memory.facts.records import Memory
from logic_actors.memory.project_catalog import Project
from logic_actors.memory.route_records import describe, read_record
from logic_actors.text import quoted, shortened
from transport.access import Refused
from transport.console.api import route, whole
from transport.protocol.messages import Json

MOST_ENTRIES = 30
MOST_ROWS = 1000
shown = partial(shortened, most=2000)


class ProjectApi:
    def __init__(self, service: Service) -> None:
        self._memory = service.memory

    def routes(self) -> list[BaseRoute]:
        return [
            route("GET", "/projects", self._projects),
            route("GET", "/project", self._project),
        ]

    async def _projects(self, request: Request) -> Json:
        limit = whole(request, "limit", 100, 1, MOST_ROWS)
        projects = await self._memory.use(lambda stored: stored.projects(limit + 1))
        rows = [asdict(project) | {"task": shortened(project.task, 200)} for project in projects[:limit]]
        return {"projects": rows, "more": len(projects) > limit}

    async def _project(self, request: Request) -> Json:
        name, limit = request.query_params.get("name", ""), whole(request, "limit", 20, 1, MOST_ROWS)
        records = await self._memory.use(lambda stored: stored.newest_records(known_project(stored, name), limit + 1))
        return _records(records, limit)


def known_project(stored: MemoryFacade, name: str) -> Project:
    if (project := stored.find_project(name)) is None:
        message = f"Nothing is on record for {quoted(name)}. {stored.suggest_projects(name)}"
        raise Refused(404, "project_not_found", message)
    return project


def _records(records: ProjectRecords, limit: int) -> Json:
    return {
        "name": records.project,
        "checkpoints": [_checkpoint(checkpoint) for checkpoint in records.checkpoints[:limit]],
        "memories": [memory_row(memory) for memory in records.memories[:limit]],
        "notes": [shown(note.text) for note in records.notes[:limit]],
        "more": max(len(records.checkpoints), len(records.memories), len(records.notes)) > limit,
    }


def memory_row(memory: Memory) -> Json:
    plain = {name: getattr(memory, name) for name in ("id", "project", "kind", "visibility", "agent", "time")}
    return plain | {"text": shown(memory.text), "disputed": bool(memory.rivals)}


def checkpoint_heading(checkpoint: Checkpoint) -> Json:
    plain = {name: getattr(checkpoint, name) for name in ("id", "time", "agent", "successor", "auto", "done")}
    texts = {name: shown(getattr(checkpoint, name)) for name in ("task", "intent", "state", "next")}
    return plain | texts | {"rules": checkpoint.rules.count if checkpoint.rules else 0}


def entry_text(entry: StoredEntry) -> str:
    prose = describe(read_record(entry.text)) if entry.kind == EntryKind.FAILED else entry.text
    return (f"(replaced by {entry.replaced_by}) " if entry.replaced_by else "") + shown(prose)


def _checkpoint(checkpoint: Checkpoint) -> Json:
    entries = {
        kind: {"count": len(found), "shown": [_entry(entry) for entry in found[:MOST_ENTRIES]]}
        for kind in EntryKind
        if (found := checkpoint.of_kind(kind))
    }
    return checkpoint_heading(checkpoint) | {"entries": entries}


def _entry(entry: StoredEntry) -> Json:
    return {"text": entry_text(entry), "claim": entry.claim and shown(entry.claim)}
