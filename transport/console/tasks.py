"""The route that shows a project's tasks as `resume` would, with their claims put to one session's rules."""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from starlette.requests import Request
from starlette.routing import BaseRoute

from logic_actors.actors.service import Service
from logic_actors.caller import Caller
from logic_actors.errors import ToolError, WarningCode
from logic_actors.memory.checkpoints.claims import CheckedClaim, ClaimStatus
from logic_actors.memory.checkpoints.code_state import Drift
from logic_actors.memory.checkpoints.entries import StoredEntry
from logic_actors.memory.facade import ProjectTasks
from logic_actors.memory.facts.records import Memory
from logic_actors.memory.packs.contents import PackContents
from logic_actors.memory.packs.lines import code_lines
from logic_actors.memory.packs.overtaking import Record, short_id
from logic_actors.model import Model
from logic_actors.projects import project_key
from logic_actors.session.session import Session
from logic_actors.text import listed
from logic_actors.tools.memory.checkout import drifts
from logic_actors.tools.memory.claim_checker import ClaimChecker
from logic_actors.tools.tool import Context
from transport.console.api import route, whole
from transport.console.projects import MOST_ROWS, checkpoint_heading, entry_text, known_project, shown
from transport.protocol.messages import Json

_RETRY_SECONDS = 15
_ABOUT_FILES = (WarningCode.SOURCE_UNREADABLE, WarningCode.SOURCE_UNSEEN)


@dataclass(frozen=True)
class _Judgement:
    """What one session makes of a project's record."""

    checks: Mapping[int, CheckedClaim] = field(default_factory=dict)
    drifts: Mapping[int, Drift] = field(default_factory=dict)
    warnings: Sequence[str] = ()


class TaskApi:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._checked: WeakKeyDictionary[Model, tuple[object, Mapping[int, CheckedClaim], float]] = WeakKeyDictionary()

    def routes(self) -> list[BaseRoute]:
        return [route("GET", "/tasks", self._tasks)]

    async def _tasks(self, request: Request) -> Json:
        name, limit = request.query_params.get("project", ""), whole(request, "limit", 10, 1, MOST_ROWS)
        found = await self._service.memory.use(lambda stored: stored.tasks(known_project(stored, name), limit + 1))
        sessions = [info.id for info in await self._service.sessions()]
        asked = request.query_params.get("session")
        session = (asked if asked in sessions else None) if asked else _session_of(found, sessions)
        judgement = _Judgement()
        if session:
            try:
                judgement = await self._service.visit(session, lambda live: self._judge(live, found))
            except ToolError as error:
                judgement = _Judgement(warnings=[error.message])
        alarms = {
            entry.finding: _entry(entry, judgement) | {"kind": entry.kind}
            for entry in _claimed(found)
            if _is_alarm(entry, judgement)
        }
        return {
            "session": session,
            "sessions": sessions,
            "warnings": [{"message": message} for message in judgement.warnings],
            "claims": len({entry.finding for entry in _claimed(found)}),
            "alarms": list(alarms.values()),
            "tasks": [_task(task, judgement) for task in found.tasks[:limit]],
            "more": len(found.tasks) > limit,
        }

    async def _judge(self, session: Session, found: ProjectTasks) -> _Judgement:
        """Solves only when the rules or the claims have changed, since the page asks again and again."""
        service, entries = self._service, _claimed(found)
        caller = Caller(session.id, project=found.project.name)
        context = Context(caller, session, service.memory, service.limits, service.store)
        await session.sync()
        model, question = session.model, (session.revision, [entry.id for entry in entries])
        asked, checks, expires = self._checked.get(model, (None, {}, 0))
        if asked != question or time.monotonic() > expires:
            checks = await ClaimChecker(context).check_entries(entries)
            # A busy moment must not leave a broken claim unchecked for good.
            is_settled = all(check.status != ClaimStatus.UNCHECKED for check in checks.values())
            self._checked[model] = question, checks, math.inf if is_settled else time.monotonic() + _RETRY_SECONDS
        warnings = [notice.message for notice in session.notices(keep_news=True) if notice.code in _ABOUT_FILES]
        if stale := await session.sources.stale_bindings(model):
            paths = listed(dict.fromkeys(binding.path for binding in stale), 3)
            warnings.append(f"Bound code has changed in {paths}, so the rules may no longer describe it.")
        moved = await drifts(
            context, [one for task in found.tasks for one in (task.checkpoint, task.last_files) if one]
        )
        return _Judgement(checks, moved, warnings if entries else ())


def _session_of(found: ProjectTasks, sessions: Sequence[str]) -> str | None:
    """Returns the session that saved the latest checkpoint, or else the one named like the project."""
    latest = sorted(filter(None, (task.checkpoint for task in found.tasks)), key=lambda one: one.time, reverse=True)
    names = [*(name for one in latest[:1] for name in (one.conversation, one.agent)), found.project.name]
    names += [name for one in latest for name in (one.conversation, one.agent)]
    by_key = {project_key(id): id for id in sessions}
    return next(
        (name if name in sessions else by_key[key] for name in names if (key := project_key(name)) in by_key), None
    )


def _claimed(found: ProjectTasks) -> list[StoredEntry]:
    return list({entry.id: entry for task in (found.resumed, *found.tasks) for entry in task.claimed()}.values())


def _is_alarm(entry: StoredEntry, judgement: _Judgement) -> bool:
    return entry.id in judgement.checks and judgement.checks[entry.id].is_alarm


def _task(task: PackContents, judgement: _Judgement) -> Json:
    last = task.checkpoint
    assert last
    entries: dict[str, list[Json]] = {}
    for entry in (*last.entries, *task.loops, *task.earlier):
        later = [_later(record, judgement) for record in task.later.get(short_id(entry), ())]
        section = "alarms" if _is_alarm(entry, judgement) else entry.kind
        entries.setdefault(section, []).append(_entry(entry, judgement) | {"later": later, "kind": entry.kind})
    return checkpoint_heading(last) | {
        "code": [
            {"checkpoint": one.id, "text": line.text}
            for one in filter(None, (last, task.last_files))
            for line in code_lines(one, judgement.drifts.get(one.id))
        ],
        "last_step": task.last_step and {"text": shown(task.last_step.next), "checkpoint": task.last_step.id},
        "since_next": [_later(record, judgement) for record in task.since_next_step[:5]],
        "entries": entries,
        "unread": sum(max(count, 0) for count in task.unread.values()),
    }


def _later(record: Record, judgement: _Judgement) -> Json:
    if isinstance(record, Memory):
        return {"id": short_id(record), "text": shown(record.text)}
    return _entry(record, judgement)


def _entry(entry: StoredEntry, judgement: _Judgement) -> Json:
    check = judgement.checks.get(entry.id)
    return {
        "id": entry.finding and short_id(entry),
        "text": entry_text(entry),
        "checkpoint": entry.checkpoint,
        "claim": entry.claim and shown(entry.claim),
        "status": check and check.status,
        "reason": check and check.reason,
    }
