"""The server's end of the LogiCar socket: which sidecars there are, commands to them, and their tool calls.

Each socket has its own tasks and bounded queues. An actor only ever hands a reply to one of those tasks, so a peer
that stops reading holds up nobody but itself.
"""

import json
import math
import os
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import trio
from starlette.routing import BaseRoute, WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from logic_actors.actors.service import Service
from logic_actors.caller import Caller
from logic_actors.errors import Code, ToolError
from logic_actors.session_id import is_session_id
from logic_actors.store.paths import SessionPaths
from logic_actors.store.strict_json import tamed
from transport.access import SIDECAR_SOCKET, Grant, Refused
from transport.protocol.messages import encode

Json = dict[str, Any]

HELLO_SECONDS = 15
SILENCE_SECONDS = 120
"""Six missed heartbeats."""
QUEUED_FRAMES = 64
REMEMBERED_OFFLINE = 200
FIELD_CHARACTERS = 1000

GOING_AWAY, NO_HELLO, OUTSIDE_TOKEN, REPLACED = 1001, 4400, 4403, 4409
UNATTACHED = {
    "ok": False,
    "error": {"code": Code.INVALID_REQUEST, "message": "This sidecar has no session. Send hello with a valid id."},
}


class Link:
    """One open socket."""

    def __init__(self, websocket: WebSocket) -> None:
        self.websocket = websocket
        self.to_send, self.outbox = trio.open_memory_channel[Json](QUEUED_FRAMES)
        self.awaited: dict[str, trio.MemorySendChannel[Json]] = {}
        self.sidecar: Sidecar | None = None
        self.scope = trio.CancelScope()
        self.farewell = (GOING_AWAY, "")

    def close(self, code: int, reason: str) -> None:
        self.farewell = (code, reason)
        self.scope.cancel()

    async def write(self) -> None:
        async for frame in self.outbox:
            try:
                await self.websocket.send_text(encode(frame).decode())
            except (WebSocketDisconnect, OSError, RuntimeError):
                self.scope.cancel()


@dataclass
class Sidecar:
    instance_id: str
    grant: Grant
    link: Link | None = None
    session_id: str = ""
    facts: Json = field(default_factory=dict)
    """What it says of itself, and when it was here."""

    def opens(self, session_id: str) -> bool:
        return not session_id or self.grant.session in (None, session_id)


class SidecarHub:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._sidecars: dict[str, Sidecar] = {}
        self._watchers: list[Callable[[Json], None]] = []
        self._command_seconds = _seconds("LOGIC_SUPERVISOR_SIDECAR_COMMAND_TIMEOUT_SEC", 30)
        self._forget_seconds = _seconds("LOGIC_SUPERVISOR_STALE_SIDECAR_REMOVE_SEC", 3600)

    def routes(self) -> list[BaseRoute]:
        return [WebSocketRoute(SIDECAR_SOCKET, self._serve)]

    @contextmanager
    def watch(self, callback: Callable[[Json], None]) -> Iterator[None]:
        """Calls back, without waiting, with the row of each sidecar that changes."""
        self._watchers.append(callback)
        try:
            yield
        finally:
            self._watchers.remove(callback)

    def rows(self) -> list[Json]:
        self._forget_old()
        return [self._row(sidecar) for sidecar in sorted(self._sidecars.values(), key=lambda each: each.link is None)]

    async def command(self, instance_id: str, name: str, args: Json) -> Json:
        """The sidecar's `command_result` frame. Raises Refused if there is none."""
        self._forget_old()
        sidecar = self._sidecars.get(instance_id)
        if sidecar is None:
            raise Refused(404, "sidecar_not_found", "No sidecar has this id. A sidecar gets a new one at each start.")
        if (link := sidecar.link) is None:
            raise Refused(409, "sidecar_offline", "This sidecar is not connected.")
        if name == "set_session" and not sidecar.opens(args["session"]):
            raise Refused(403, "outside_token", f"This sidecar's token opens only session {sidecar.grant.session}.")

        command_id = f"sc-{uuid.uuid4().hex}"
        link.awaited[command_id], result = trio.open_memory_channel[Json](1)
        sidecar.facts |= {"last_command_id": command_id, "last_command_name": name}
        self._record(sidecar, command_id, None, "pending")
        try:
            with trio.fail_after(self._command_seconds):
                await link.to_send.send({"type": "command", "command_id": command_id, "command": name, "args": args})
                return await result.receive()
        except trio.TooSlowError:
            self._record(sidecar, command_id, False, "timeout")
            message = f"The sidecar did not answer within {self._command_seconds:g} s. It may still run {name}."
            raise Refused(504, "sidecar_command_timeout", message) from None
        except (trio.EndOfChannel, trio.BrokenResourceError):
            message = f"The sidecar disconnected before it answered. It may or may not have run {name}."
            self._record(sidecar, command_id, False, message)
            raise Refused(409, "sidecar_offline", message) from None
        finally:
            link.awaited.pop(command_id, None)

    async def _serve(self, websocket: WebSocket) -> None:
        async def close_on_stop() -> None:
            await websocket.state.stopping.wait()
            link.close(GOING_AWAY, "The server is stopping.")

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
            with trio.move_on_at(trio.current_time() + SILENCE_SECONDS if link.sidecar else hello_deadline) as waiting:
                message = await link.websocket.receive()
            if waiting.cancelled_caught:
                return link.close(GOING_AWAY if link.sidecar else NO_HELLO, "Nothing was heard for too long.")
            if message["type"] == "websocket.disconnect":
                return None
            if (frame := _parsed(message.get("text"))) is None:
                continue
            if frame["type"] == "hello":
                await self._greet(link, frame)
            elif link.sidecar is None:
                return link.close(NO_HELLO, "The first frame must be hello.")
            elif frame["type"] in ("heartbeat", "status"):
                self._update(link, link.sidecar, frame)
            elif frame["type"] == "command_result" and isinstance(frame.get("command_id"), str):
                self._finish(link, link.sidecar, frame)
            elif frame["type"] == "call" and isinstance(frame.get("call_id"), str | int):
                await to_call.send((link.sidecar.session_id, frame))
            elif frame["type"] == "ping":
                await link.to_send.send({"type": "pong"})
        return None

    async def _dispatch(self, link: Link, calls: trio.MemoryReceiveChannel[tuple[str, Json]]) -> None:
        """One call at a time, so that they reach the actor in the order they were sent."""
        async for session_id, frame in calls:
            response = UNATTACHED
            if session_id:
                caller = Caller(session_id, link.websocket.state.tools)
                name = frame["name"] if isinstance(frame.get("name"), str) else ""
                response = await self._service.call(caller, name, frame.get("arguments", {}))
            await link.to_send.send({"type": "call_result", "call_id": frame["call_id"], "response": response})

    async def _greet(self, link: Link, frame: Json) -> None:
        grant: Grant = link.websocket.state.grant
        wanted = _text(frame.get("instance_id")).strip()
        sidecar = link.sidecar or self._sidecars.get(wanted)
        if sidecar is None or grant.session not in (None, sidecar.grant.session):
            # A session token gets an id of its own in place of one that belongs to someone else.
            is_free = sidecar is None and wanted not in ("", ".", "..")
            sidecar = Sidecar(wanted if is_free else f"sidecar-{uuid.uuid4().hex}", grant)
        sidecar.grant = grant
        if not self._allows(link, sidecar, frame):
            return
        if sidecar.link is not link:
            if earlier := sidecar.link:
                self._disconnected(earlier)
                earlier.close(REPLACED, "Another connection took this id.")
            sidecar.link, link.sidecar = link, sidecar
            sidecar.facts |= {"connected_at_epoch": time.time(), "disconnected_at_epoch": None}
            self._sidecars[sidecar.instance_id] = sidecar
        self._update(link, sidecar, frame)
        await link.to_send.send({"type": "hello_ack", "instance_id": sidecar.instance_id})

    def _allows(self, link: Link, sidecar: Sidecar, frame: Json) -> bool:
        if sidecar.opens(_text(frame.get("session"))):
            return True
        link.close(OUTSIDE_TOKEN, "The token opens another session than the one that was asked for.")
        return False

    def _update(self, link: Link, sidecar: Sidecar, frame: Json) -> None:
        if not self._allows(link, sidecar, frame):
            return
        if isinstance(session := frame.get("session"), str) and session != sidecar.session_id:
            sidecar.session_id = session if is_session_id(session) else ""
            sidecar.facts["bindings"] = None
        for name in ("workdir", "local", "remote", "tool_url"):
            if isinstance(frame.get(name), str):
                sidecar.facts[name] = _text(frame[name])
        if isinstance(frame.get("pid"), int):
            sidecar.facts["pid"] = frame["pid"]
        match frame.get("bindings"):
            case {"checked": int(checked), "moved": int(moved), "stale": int(stale)}:
                sidecar.facts["bindings"] = {"checked": checked, "moved": moved, "stale": stale, "epoch": time.time()}
        sidecar.facts["last_seen_epoch"] = time.time()
        self._announce(sidecar)

    def _finish(self, link: Link, sidecar: Sidecar, frame: Json) -> None:
        self._update(link, sidecar, frame)
        ok = frame.get("ok") is True
        summary = _text(frame.get("message")) or _text(frame.get("error")) or ("ok" if ok else "failed")
        self._record(sidecar, frame["command_id"], ok, summary)
        if waiting := link.awaited.pop(frame["command_id"], None):
            waiting.send_nowait(tamed(frame))

    def _record(self, sidecar: Sidecar, command_id: str, ok: bool | None, summary: str) -> None:
        if sidecar.facts.get("last_command_id") == command_id:
            sidecar.facts |= {"last_command_ok": ok, "last_command_summary": summary, "last_command_epoch": time.time()}
            self._announce(sidecar)

    def _disconnected(self, link: Link) -> None:
        while link.awaited:
            link.awaited.popitem()[1].close()
        if link.sidecar and link.sidecar.link is link:
            link.sidecar.link = None
            link.sidecar.facts["disconnected_at_epoch"] = time.time()
            self._announce(link.sidecar)
            self._forget_old()

    def _forget_old(self) -> None:
        left = [(each.facts["disconnected_at_epoch"], id) for id, each in self._sidecars.items() if each.link is None]
        for rank, (epoch, id) in enumerate(sorted(left, reverse=True)):
            if rank >= REMEMBERED_OFFLINE or time.time() - epoch > self._forget_seconds:
                del self._sidecars[id]

    def _announce(self, sidecar: Sidecar) -> None:
        for watcher in self._watchers:
            watcher(self._row(sidecar))

    def _row(self, sidecar: Sidecar) -> Json:
        if sidecar.link is None:
            state = "Disconnected"
        elif not sidecar.session_id:
            state = "Idle"
        else:
            has_folder = os.path.isdir(SessionPaths(self._service.store, sidecar.session_id).folder)
            state = "Attached" if has_folder else "Tentative"
        left = sidecar.facts.get("disconnected_at_epoch")
        return {
            "instance_id": sidecar.instance_id,
            "session_id": sidecar.session_id,
            "connected": sidecar.link is not None,
            "state": state,
            "disconnected_seconds_ago": None if left is None else int(time.time() - left),
            **dict.fromkeys(("workdir", "local", "remote", "tool_url"), ""),
            **dict.fromkeys(("pid", "bindings", "last_command_epoch", "last_command_ok")),
            **dict.fromkeys(("last_command_id", "last_command_name", "last_command_summary")),
            **sidecar.facts,
        }


def _parsed(text: str | None) -> Json | None:
    """None for a malformed frame."""
    try:
        frame = json.loads(text or "")
    except (ValueError, RecursionError):
        return None
    return frame if isinstance(frame, dict) and isinstance(frame.get("type"), str) else None


def _text(value: object) -> str:
    return value[:FIELD_CHARACTERS].encode(errors="replace").decode() if isinstance(value, str) else ""


def _seconds(variable: str, default: float) -> float:
    text = os.environ.get(variable) or default
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise ToolError(Code.INVALID_REQUEST, f"{variable} must be a number of seconds above 0, not {text!r}.")
