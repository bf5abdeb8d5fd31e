"""Serves the sidecars' sockets: their greetings and reports, commands to them, and their requests.

Each socket has its own tasks and bounded queues. An actor only ever hands a reply to one of those tasks, so a peer
that stops reading holds up nobody but itself.
"""

import json
import math
import os
import time
import uuid
from contextlib import suppress

import trio
from starlette.routing import BaseRoute, WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from logic_actors.actors.binding_update import SessionKeptChanging, update_bindings
from logic_actors.actors.service import Service
from logic_actors.caller import Caller
from logic_actors.errors import Code, ToolError
from logic_actors.session_id import is_session_id
from logic_actors.sources.bindings import BindingState
from logic_actors.sources.reader import FolderUnreachable
from logic_actors.strict_json import json_safe
from logic_actors.text import listed
from transport.access import SIDECAR_SOCKET, Grant, Refused
from transport.protocol.messages import Json
from transport.sidecars.link import QUEUED_FRAMES, CloseCode, Link, LinkClosed, SidecarReader, field_text
from transport.sidecars.registry import SidecarEntry, SidecarRegistry

HELLO_SECONDS = 15
SILENCE_SECONDS = 120
"""This is six missed heartbeats."""
UNATTACHED = {
    "ok": False,
    "error": {"code": Code.INVALID_REQUEST, "message": "This sidecar has no session. Send hello with a valid id."},
}


class SidecarHub:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._greeted: dict[Link, SidecarEntry] = {}
        self._command_seconds = _seconds("LOGIC_SUPERVISOR_SIDECAR_COMMAND_TIMEOUT_SEC", 30)
        self._read_seconds = _seconds("LOGIC_SUPERVISOR_SIDECAR_READ_TIMEOUT_SEC", 2)
        self.registry = SidecarRegistry(service, _seconds("LOGIC_SUPERVISOR_STALE_SIDECAR_REMOVE_SEC", 3600))
        service.readers.find_sidecar = self._reader

    def routes(self) -> list[BaseRoute]:
        return [WebSocketRoute(SIDECAR_SOCKET, self._serve)]

    async def command(self, instance_id: str, name: str, args: Json) -> Json:
        """Returns the sidecar's `command_result` frame. Raises Refused if there is none."""
        self.registry.forget_old()
        sidecar = self.registry.entries.get(instance_id)
        if sidecar is None:
            raise Refused(404, "sidecar_not_found", "No sidecar has this id. A sidecar gets a new one at each start.")
        if (link := sidecar.link) is None:
            raise Refused(409, "sidecar_offline", "This sidecar is not connected.")
        if name == "set_session" and not sidecar.opens(args["session"]):
            raise Refused(403, "outside_token", f"This sidecar's token opens only session {sidecar.grant.session}.")

        command_id = f"sc-{uuid.uuid4().hex}"
        sidecar.facts |= {"last_command_id": command_id, "last_command_name": name}
        self._record(sidecar, command_id, None, "pending")
        try:
            with trio.fail_after(self._command_seconds):
                return dict(json_safe(await link.command(command_id, name, args)))
        except trio.TooSlowError:
            self._record(sidecar, command_id, False, "timeout")
            message = f"The sidecar did not answer within {self._command_seconds:g} s. It may still run {name}."
            raise Refused(504, "sidecar_command_timeout", message) from None
        except LinkClosed:
            message = f"The sidecar disconnected before it answered. It may or may not have run {name}."
            self._record(sidecar, command_id, False, message)
            raise Refused(409, "sidecar_offline", message) from None

    def _reader(self, session_id: str) -> SidecarReader | None:
        """Returns the reader of the session's sidecar. Raises FolderUnreachable if those attached will not do."""
        attached = {link: each for link, each in self._greeted.items() if each.session_id == session_id}
        # Of two in one folder the later is taken, since the earlier may be a connection that has died.
        links = {each.place: link for link, each in attached.items() if each.reads_files}
        if len(links) > 1:
            raise FolderUnreachable(
                f"Sidecars in several folders are attached to this session ({listed(sorted(links))}), so it is not "
                "known whose files are meant. Give each folder a session of its own."
            )
        for place, link in links.items():
            return SidecarReader(link, session_id, place, self._read_seconds, self._service.limits.body_bytes)
        if attached:
            raise FolderUnreachable(
                "This session's sidecar is too old to hand over files. Stop it, and run `logic-actors sidecar` there."
            )
        return None

    async def _serve(self, websocket: WebSocket) -> None:
        async def close_on_stop() -> None:
            await websocket.state.stopping.wait()
            link.close(CloseCode.GOING_AWAY, "The server is stopping.")

        await websocket.accept()
        link = Link(websocket)
        to_call, calls = trio.open_memory_channel[tuple[str, Json]](QUEUED_FRAMES)
        try:
            with link.scope:
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(close_on_stop)
                    nursery.start_soon(link.write)
                    nursery.start_soon(self._dispatch, link, calls)
                    await self._read(link, to_call)
                    link.scope.cancel()
        finally:
            self._disconnected(link)
            link.outbox.close()
        with suppress(WebSocketDisconnect, OSError, RuntimeError):
            await websocket.close(*link.farewell)

    async def _read(self, link: Link, to_call: trio.MemorySendChannel[tuple[str, Json]]) -> None:
        hello_deadline = trio.current_time() + HELLO_SECONDS
        while not link.scope.cancel_called:
            sidecar = self._greeted.get(link)
            with trio.move_on_at(trio.current_time() + SILENCE_SECONDS if sidecar else hello_deadline) as waiting:
                message = await link.websocket.receive()
            if waiting.cancelled_caught:
                code = CloseCode.GOING_AWAY if sidecar else CloseCode.NO_HELLO
                return link.close(code, "Nothing was heard for too long.")
            if message["type"] == "websocket.disconnect" or link.scope.cancel_called:
                return None
            if (frame := _parsed(message.get("text"))) is None:
                continue
            if frame["type"] == "hello":
                await self._greet(link, frame)
            elif sidecar is None:
                return link.close(CloseCode.NO_HELLO, "The first frame must be hello.")
            elif frame["type"] in ("heartbeat", "status"):
                self._update(link, sidecar, frame)
            elif frame["type"] == "command_result" and isinstance(frame.get("command_id"), str):
                self._finish(link, sidecar, frame)
            elif frame["type"] == "file" and (download := link.downloads.get(field_text(frame.get("command_id")))):
                download.take(frame)
            elif frame["type"] in ("call", "check_bindings") and isinstance(frame.get("call_id"), str | int):
                await to_call.send((sidecar.session_id, frame))
            elif frame["type"] == "ping":
                await link.to_send.send({"type": "pong"})
        return None

    async def _dispatch(self, link: Link, calls: trio.MemoryReceiveChannel[tuple[str, Json]]) -> None:
        """Runs one request at a time, so that they reach the actor in the order they were sent."""
        async for session_id, frame in calls:
            response = UNATTACHED
            if session_id:
                caller = Caller(session_id, link.websocket.state.tools, is_bystander=True)
                if frame["type"] == "check_bindings":
                    response = await self._check_bindings(link, caller)
                else:
                    name = frame["name"] if isinstance(frame.get("name"), str) else ""
                    response = await self._service.call(caller, name, frame.get("arguments", {}))
            await link.to_send.send({"type": "call_result", "call_id": frame["call_id"], "response": response})

    async def _check_bindings(self, link: Link, caller: Caller) -> Json:
        """Returns the result of the sidecar's `check_bindings` command."""
        place = self._greeted[link].place if link in self._greeted else ""
        reader = SidecarReader(link, caller.session_id, place, self._command_seconds, self._service.limits.body_bytes)
        try:
            findings = await update_bindings(self._service, caller, reader)
        except ToolError as error:
            return {"ok": False, "error": "call_failed", "message": error.message}
        except FolderUnreachable as error:
            return {"ok": False, "error": "invalid_workdir", "message": str(error)}
        except SessionKeptChanging as error:
            return {"ok": False, "error": "session_busy", "message": str(error)}
        return {
            "ok": True,
            "checked": sum(finding.state is not BindingState.NO_EXCERPT for finding in findings),
            "moved": [finding.id for finding in findings if finding.state is BindingState.MOVED],
            "stale": [finding.id for finding in findings if finding.is_stale],
        }

    async def _greet(self, link: Link, frame: Json) -> None:
        grant: Grant = link.websocket.state.grant
        wanted = field_text(frame.get("instance_id")).strip()
        sidecar = self._greeted.get(link) or self.registry.entries.get(wanted)
        if sidecar is None or grant.session not in (None, sidecar.grant.session):
            # A session token gets an id of its own in place of one that belongs to someone else.
            is_free = sidecar is None and wanted not in ("", ".", "..")
            sidecar = SidecarEntry(wanted if is_free else f"sidecar-{uuid.uuid4().hex}", grant)
        sidecar.grant = grant
        if not self._allows(link, sidecar, frame):
            return
        if sidecar.link is not link:
            if earlier := sidecar.link:
                self._disconnected(earlier)
                earlier.close(CloseCode.REPLACED, "Another connection took this id.")
            sidecar.link, self._greeted[link] = link, sidecar
            sidecar.facts |= {"connected_at_epoch": time.time(), "disconnected_at_epoch": None}
            self.registry.entries[sidecar.instance_id] = sidecar
        sidecar.reads_files = frame.get("reads_files") is True
        self._update(link, sidecar, frame)
        offer = {"checks_bindings": True} if sidecar.reads_files else {}
        await link.to_send.send({"type": "hello_ack", "instance_id": sidecar.instance_id, **offer})

    def _allows(self, link: Link, sidecar: SidecarEntry, frame: Json) -> bool:
        if sidecar.opens(field_text(frame.get("session"))):
            return True
        link.close(CloseCode.OUTSIDE_TOKEN, "The token opens another session than the one that was asked for.")
        return False

    def _update(self, link: Link, sidecar: SidecarEntry, frame: Json) -> None:
        if not self._allows(link, sidecar, frame):
            return
        if isinstance(session := frame.get("session"), str) and session != sidecar.session_id:
            sidecar.session_id = session if is_session_id(session) else ""
            sidecar.facts["bindings"] = None
        for name in ("workdir", "local", "remote", "tool_url"):
            if isinstance(frame.get(name), str):
                sidecar.facts[name] = field_text(frame[name])
        if isinstance(frame.get("pid"), int):
            sidecar.facts["pid"] = frame["pid"]
        match frame.get("bindings"):
            case {"checked": int(checked), "moved": int(moved), "stale": int(stale)}:
                sidecar.facts["bindings"] = {"checked": checked, "moved": moved, "stale": stale, "epoch": time.time()}
        sidecar.facts["last_seen_epoch"] = time.time()
        self.registry.announce(sidecar)

    def _finish(self, link: Link, sidecar: SidecarEntry, frame: Json) -> None:
        # A read comes before most answers, and is no news for the console.
        if frame.get("command") not in ("read_files", "digest_files", "git_state"):
            self._update(link, sidecar, frame)
        ok = frame.get("ok") is True
        summary = field_text(frame.get("message")) or field_text(frame.get("error")) or ("ok" if ok else "failed")
        match frame.get("result"):
            case {"stale": [_, *_] as stale} if ok:
                summary = f"{len(stale)} stale"
        self._record(sidecar, frame["command_id"], ok, summary)
        if waiting := link.awaited.pop(frame["command_id"], None):
            waiting.send_nowait(frame)

    def _record(self, sidecar: SidecarEntry, command_id: str, ok: bool | None, summary: str) -> None:
        if sidecar.facts.get("last_command_id") == command_id:
            sidecar.facts |= {"last_command_ok": ok, "last_command_summary": summary, "last_command_epoch": time.time()}
            self.registry.announce(sidecar)

    def _disconnected(self, link: Link) -> None:
        while link.awaited:
            link.awaited.popitem()[1].close()
        if sidecar := self._greeted.pop(link, None):
            sidecar.link = None
            sidecar.facts["disconnected_at_epoch"] = time.time()
            self.registry.announce(sidecar)
            self.registry.forget_old()


def _parsed(text: str | None) -> Json | None:
    """Returns None for a malformed frame."""
    try:
        frame = json.loads(text or "")
    except (ValueError, RecursionError):
        return None
    return frame if isinstance(frame, dict) and isinstance(frame.get("type"), str) else None


def _seconds(variable: str, default: float) -> float:
    text = os.environ.get(variable) or default
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise ToolError(Code.INVALID_REQUEST, f"{variable} must be a number of seconds above 0, not {text!r}.")
