"""The routes that list sessions and their calls, and those that act on one: reset and delete."""

from collections.abc import Callable

import trio
from starlette.requests import Request
from starlette.routing import BaseRoute

from logic_actors.actors.service import Service
from logic_actors.caller import Caller
from logic_actors.errors import Code, ToolError
from transport.access import Refused
from transport.console.activity import session_rows, shown_entry
from transport.console.api import body_of, route, whole
from transport.protocol.messages import Json

MERGED_LOGS = 10


class SessionApi:
    def __init__(self, service: Service, publish: Callable[[str, Json], None]) -> None:
        self._service = service
        self._publish = publish

    def routes(self) -> list[BaseRoute]:
        return [
            route("GET", "/sessions", self._list),
            route("GET", "/calls", self._calls),
            route("GET", "/sessions/{id}/logs", self._logs),
            route("POST", "/sessions/{id}/reset", self._reset),
            route("DELETE", "/sessions/{id}", self._delete),
        ]

    async def _list(self, request: Request) -> Json:
        return {"sessions": await session_rows(self._service)}

    async def _logs(self, request: Request) -> Json:
        id = request.path_params["id"]
        return {"session_id": id, "logs": await self._service.recent_calls(id, whole(request, "limit", 10, 1, 200))}

    async def _calls(self, request: Request) -> Json:
        limit = whole(request, "limit", 30, 1, 200)
        if only := request.query_params.get("session"):
            ids = [only]
        else:
            latest = sorted(await self._service.sessions(), key=lambda info: info.last_activity or 0)
            ids = [info.id for info in latest[-MERGED_LOGS:]]
        logs = {id: await self._service.recent_calls(id, limit) for id in ids}
        calls = [{**entry, "session_id": id} for id, entries in logs.items() for entry in entries if "call" in entry]
        calls.sort(key=lambda call: str(call.get("time")))
        return {"calls": await trio.to_thread.run_sync(lambda: [shown_entry(call) for call in calls[::-1][:limit]])}

    async def _reset(self, request: Request) -> Json:
        id, wipe_logs = request.path_params["id"], (await body_of(request)).get("wipe_logs", True)
        if not isinstance(wipe_logs, bool):
            raise Refused(400, "wipe_logs_must_be_boolean", "Give wipe_logs as true or false.")
        if not await _has_folder(self._service, id):
            return {"session_id": id, "wiped_inventory": True, "wiped_logs": False}
        reply = await self._service.call(
            Caller(id, is_console=True), "logic_reset", {"confirm": "reset-session", "wipe_logs": wipe_logs}
        )
        if not reply["ok"]:
            raise _failed("session_reset_failed", id, reply["error"]["code"], reply["error"]["message"])
        return dict(reply["result"])

    async def _delete(self, request: Request) -> Json:
        id = await existing_session(self._service, request)
        try:
            await self._service.delete_session(id)
        except ToolError as error:
            raise _failed("session_delete_failed", id, error.code, error.message) from None
        self._publish("session_removed", {"session_id": id})
        return {"deleted": True, "session_id": id}


async def existing_session(service: Service, request: Request) -> str:
    id: str = request.path_params["id"]
    if not await _has_folder(service, id):
        message = f"There is no session {id}. One is made by its first tool call."
        raise Refused(404, "session_not_found", message, session_id=id)
    return id


async def _has_folder(service: Service, id: str) -> bool:
    await service.check_session_id(id)
    return service.has_session(id)


def _failed(error: str, id: str, code: str, message: str) -> Refused:
    return Refused(503 if code == Code.BUSY else 500, error, message, session_id=id)
