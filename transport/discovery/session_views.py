"""A session's model as resources show it. Reading one is no tool call, so it is not audited and creates no folder."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from logic_actors.caller import Caller
from logic_actors.tools.arguments import read_arguments
from logic_actors.tools.registry import all_tools
from logic_actors.tools.tool import Context
from logic_actors.wording import listed, quoted

if TYPE_CHECKING:
    from logic_actors.actors.service import Service
    from logic_actors.actors.session import Session

_KINDS = ("bundle", "rule", "expectation", "concept", "code_binding")
_SHOWN_IDS = 6


async def reply_of(service: Service, caller: Caller, name: str, raw_arguments: dict[str, object]) -> str:
    """The envelope of a read-only tool, as JSON. A failure is raised, since a resource has no error body."""
    tool = all_tools()[name]
    arguments = read_arguments(tool.arguments, raw_arguments)

    async def run(session: Session) -> str:
        reply = await tool.handler(Context(caller, session, service.memory, service.limits, service.store), arguments)
        return json.dumps({"ok": True, "result": reply.result})

    return await service.visit(caller.session_id, run)


async def ids(service: Service, caller: Caller, kind: str | None = None) -> list[str]:
    async def read(session: Session) -> list[str]:
        return sorted(id for id in session.model.items if kind in (None, session.model.kind_of(id)))

    return await service.visit(caller.session_id, read)


async def snapshot(service: Service, caller: Caller) -> str:
    async def read(session: Session) -> tuple[int, dict[str, list[str]]]:
        model = session.model
        return session.revision, {
            kind: sorted(id for id in model.items if model.kind_of(id) == kind) for kind in _KINDS
        }

    revision, by_kind = await service.visit(caller.session_id, read)
    lines = [f"# Session {caller.session_id}, at revision {revision}", ""]
    for kind, held in by_kind.items():
        shown = listed([quoted(id) for id in held[:_SHOWN_IDS]] + held[_SHOWN_IDS:], _SHOWN_IDS)
        lines.append(f"- {kind.replace('_', ' ').capitalize()}s: {len(held)}" + (f" ({shown})" if held else ""))
    return "\n".join([*lines, "", f"Next: {_next_step(by_kind)}", ""])


def _next_step(by_kind: dict[str, list[str]]) -> str:
    if not by_kind["rule"] and not by_kind["bundle"]:
        return "call `resume`, in case a checkpoint has rules. Else record what the code does with `logic_set_rule`."
    if not by_kind["expectation"]:
        return "record what must stay true with `logic_set_expectation`. Until then no edit can be proved safe."
    if not by_kind["code_binding"]:
        return "bind the rules to their code with `logic_context_patch`, so that `why` finds them and drift is noticed."
    return "put your edit to `logic_check` as a patch, or look for faults in the model with `logic_review`."
