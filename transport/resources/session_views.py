"""A session's model as resources show it. Reading one is no tool call, so it is not audited and creates no folder."""

import json
from collections.abc import Sequence

from logic_actors.actors.calls import answer
from logic_actors.actors.service import Service
from logic_actors.arguments.reader import read_arguments
from logic_actors.caller import Caller
from logic_actors.model import Kind, Model
from logic_actors.session.session import Session
from logic_actors.text import listed, quoted
from logic_actors.tools.envelopes import success
from logic_actors.tools.registry import all_tools
from logic_actors.tools.tool import Context

_SHOWN_IDS = 6


async def reply_of(service: Service, caller: Caller, name: str, raw_arguments: dict[str, object]) -> str:
    """Returns a read-only tool's envelope as JSON. A failure is raised, since a resource has no error body."""
    tool = all_tools()[name]
    arguments = read_arguments(tool.arguments, raw_arguments)

    async def run(session: Session) -> str:
        reply = await answer(tool, Context(caller, session, service.memory, service.limits, service.store), arguments)
        return json.dumps(success(reply), separators=(",", ":"))

    return await service.visit(caller.session_id, run)


async def ids(service: Service, caller: Caller, kinds: Sequence[Kind] = tuple(Kind)) -> list[str]:
    async def read(session: Session) -> list[str]:
        return list(session.model.sorted_ids(kinds))

    return await service.visit(caller.session_id, read)


async def snapshot(service: Service, caller: Caller) -> str:
    async def read(session: Session) -> str:
        model = session.model
        heading = f"# Session {session.id}, at revision {model.revision}"
        counts = "\n".join(_count(kind, model.sorted_ids([kind])) for kind in Kind)
        return f"{heading}\n\n{counts}\n\nNext: {_next_step(model)}\n"

    return await service.visit(caller.session_id, read)


def _count(kind: Kind, held: Sequence[str]) -> str:
    shown = listed([*map(quoted, held[:_SHOWN_IDS]), *held[_SHOWN_IDS:]], _SHOWN_IDS)
    return f"- {kind.noun.capitalize()}s: {len(held)}" + (f" ({shown})" if held else "")


def _next_step(model: Model) -> str:
    if not any(map(model.count, (Kind.RULE, Kind.BUNDLE, Kind.TRACKED))):
        return "call `resume`, in case a checkpoint has rules. Else record what the code does with `logic_set_rule`."
    if not model.count(Kind.EXPECTATION):
        return "record what must stay true with `logic_set_expectation`. Until then no edit can be proved safe."
    if not (model.count(Kind.CODE_BINDING) or model.count(Kind.TRACKED)):
        return "bind the rules to their code with `logic_context_patch`, so that `why` finds them and drift is noticed."
    return "put your edit to `logic_check` as a patch, or look for faults in the model with `logic_review`."
