"""The routes for memory: projects with their checkpoints, and the review queue."""

from dataclasses import asdict
from functools import partial

from starlette.requests import Request
from starlette.routing import BaseRoute

from logic_actors.actors.service import Service
from logic_actors.memory.checkpoints.entries import EntryKind, StoredEntry
from logic_actors.memory.checkpoints.records import Checkpoint
from logic_actors.memory.facade import MemoryFacade, ProjectRecords
from logic_actors.memory.facts.records import Memory
from logic_actors.memory.route_records import describe, read_record
from logic_actors.text import quoted, shortened
from transport.access import Refused
from transport.console.api import body_of, route, whole
from transport.protocol.messages import Json

MOST_ENTRIES = 30
MOST_ROWS = 1000
_shown = partial(shortened, most=2000)


class ProjectApi:
    def __init__(self, service: Service) -> None:
        self._memory = service.memory

    def routes(self) -> list[BaseRoute]:
        return [
            route("GET", "/projects", self._projects),
            route("GET", "/project", self._project),
            route("GET", "/review", self._review),
            route("POST", "/review/{id}", self._decide),
        ]

    async def _projects(self, request: Request) -> Json:
        limit = whole(request, "limit", 100, 1, MOST_ROWS)
        projects = await self._memory.use(lambda stored: stored.projects(limit + 1))
        rows = [asdict(project) | {"task": shortened(project.task, 200)} for project in projects[:limit]]
        return {"projects": rows, "more": len(projects) > limit}

    async def _project(self, request: Request) -> Json:
        name, limit = request.query_params.get("name", ""), whole(request, "limit", 20, 1, MOST_ROWS)

        def read(stored: MemoryFacade) -> ProjectRecords:
            if (project := stored.find_project(name)) is None:
                message = f"Nothing is on record for {quoted(name)}. {stored.suggest_projects(name)}"
                raise Refused(404, "project_not_found", message)
            return stored.newest_records(project, limit + 1)

        return await self._memory.use(lambda stored: _records(read(stored), limit))

    async def _review(self, request: Request) -> Json:
        limit = whole(request, "limit", 50, 1, MOST_ROWS)
        disputes, total = await self._memory.use(lambda stored: (stored.disputes(limit), stored.count_disputes()))
        rows = [{"queued": _whole(dispute.queued), "live": _whole(dispute.live)} for dispute in disputes]
        return {"disputes": rows, "total": total}

    async def _decide(self, request: Request) -> Json:
        decision = (await body_of(request)).get("decision")
        if decision not in ("accept", "reject"):
            raise Refused(400, "invalid_decision", 'Give "decision": "accept" or "reject".')
        settle = MemoryFacade.accept_memory if decision == "accept" else MemoryFacade.reject_memory
        dispute = await self._memory.use(lambda stored: settle(stored, request.path_params["id"]))
        return {"decision": decision, "id": dispute.queued.id}


def _records(records: ProjectRecords, limit: int) -> Json:
    return {
        "name": records.project,
        "checkpoints": [_checkpoint(checkpoint) for checkpoint in records.checkpoints[:limit]],
        "memories": [_memory(memory) for memory in records.memories[:limit]],
        "notes": [_shown(note.text) for note in records.notes[:limit]],
        "more": max(len(records.checkpoints), len(records.memories), len(records.notes)) > limit,
    }


def _memory(memory: Memory) -> Json:
    plain = {name: getattr(memory, name) for name in ("id", "project", "kind", "visibility", "agent", "time")}
    return plain | {"text": _shown(memory.text), "disputed": bool(memory.rivals)}


def _whole(memory: Memory) -> Json:
    """Keep the text uncut, so that nobody accepts words that they could not see."""
    return _memory(memory) | {"text": memory.text}


def _checkpoint(checkpoint: Checkpoint) -> Json:
    plain = {name: getattr(checkpoint, name) for name in ("id", "time", "agent", "successor", "auto", "done")}
    texts = {name: _shown(getattr(checkpoint, name)) for name in ("task", "intent", "state", "next")}
    entries = {
        kind: {"count": len(found), "shown": [_entry(entry) for entry in found[:MOST_ENTRIES]]}
        for kind in EntryKind
        if (found := checkpoint.of_kind(kind))
    }
    return plain | texts | {"entries": entries, "rules": checkpoint.rules.count if checkpoint.rules else 0}


def _entry(entry: StoredEntry) -> Json:
    prose, claim = describe(read_record(entry.text)) if entry.kind == EntryKind.FAILED else entry.text, entry.claim
    replaced = f"(replaced by {entry.replaced_by}) " if entry.replaced_by else ""
    return {"text": replaced + _shown(prose), "claim": claim and _shown(claim)}
