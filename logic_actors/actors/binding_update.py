"""Corrects a session's code bindings, so that they say where their excerpts now stand.

It reads outside the session's actor, so a slow reader holds up no agent.
"""

from collections.abc import Sequence
from typing import Any

from logic_actors.actors.service import Service
from logic_actors.caller import Caller
from logic_actors.errors import Code, ToolError
from logic_actors.model import Binding
from logic_actors.session.session import Session
from logic_actors.sources.bindings import BindingFinding, BindingState, judge_bindings
from logic_actors.sources.reader import FileContent, FileReader
from logic_actors.tools.envelopes import Envelope

UPDATES_AT_ONCE = 200
UPDATE_ATTEMPTS = 10


class SessionKeptChanging(Exception):
    """Every attempt to store the corrections met a newer revision."""


async def update_bindings(service: Service, caller: Caller, reader: FileReader) -> list[BindingFinding]:
    """Returns the findings in order of id. Raises ToolError, FolderUnreachable or SessionKeptChanging.

    Corrections are written only to the revision that was read, so an agent's edit in between is judged afresh.
    """

    async def judge(bindings: Sequence[Binding], content: FileContent) -> Sequence[BindingFinding]:
        return await service.visit(caller.session_id, lambda session: session.judge_bound_file(bindings, content))

    # This call puts the check in the audit log, and fails if the caller may not use the logic tools.
    _require_ok(await service.call(caller, "logic_history", {"limit": 1}))
    judged: dict[str, Binding] = {}
    findings: dict[str, BindingFinding] = {}
    corrected: set[str] = set()
    attempts = 0
    while attempts < UPDATE_ATTEMPTS:
        revision, bindings = await service.visit(caller.session_id, _current_bindings)
        pending = {id: binding for id, binding in bindings.items() if id not in corrected}
        unjudged = [binding for id, binding in pending.items() if judged.get(id) != binding]
        findings |= {finding.id: finding for finding in await judge_bindings(unjudged, reader, judge)}
        judged = pending
        due = [(id, fields) for id, binding in pending.items() if (fields := _correction(binding, findings[id]))]
        if not due:
            return [findings[id] for id in sorted(bindings)]

        ops = [{"op": "set_code_binding", "id": id, "set": fields} for id, fields in due[:UPDATES_AT_ONCE]]
        reply = await service.call(caller, "logic_apply", {"ops": ops, "expected_revision": revision})
        if "revision" in reply.get("error", {}).get("details", {}):
            attempts += 1
        else:
            _require_ok(reply)
            corrected.update(id for id, _ in due[:UPDATES_AT_ONCE])
            attempts = 0
    raise SessionKeptChanging("The session kept changing during the check. Run it again.")


async def _current_bindings(session: Session) -> tuple[int, dict[str, Binding]]:
    return session.revision, dict(session.model.all(Binding))


def _correction(binding: Binding, finding: BindingFinding) -> dict[str, Any]:
    """Returns the fields to set, so that the binding says what was found."""
    ends = {"from": finding.start, "to": finding.end}
    fields: dict[str, Any] = {name: end.record() for name, end in ends.items() if end}
    stale = finding.state.value if finding.is_stale else "no"
    if finding.state is not BindingState.NO_EXCERPT and stale != (binding.stale or "no"):
        fields["stale"] = stale
    return fields


def _require_ok(reply: Envelope) -> None:
    if not reply["ok"]:
        raise ToolError(Code(reply["error"]["code"]), reply["error"]["message"])
