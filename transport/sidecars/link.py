"""One open socket to a sidecar: the commands sent over it, and the files read through it."""

import base64
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum

import trio
from starlette.websockets import WebSocket, WebSocketDisconnect

from logic_actors.git import GitState, read_state
from logic_actors.sources.reader import MOST_FILE_BYTES, FileContent, FolderUnreachable, UnreadableFile
from logic_actors.text import well_formed
from transport.protocol.messages import Json, encode

QUEUED_FRAMES = 64
FIELD_CHARACTERS = 1000


class CloseCode(IntEnum):
    GOING_AWAY = 1001
    NO_HELLO = 4400
    OUTSIDE_TOKEN = 4403
    REPLACED = 4409


class LinkClosed(Exception):
    """The sidecar disconnected before it answered."""


@dataclass
class _Download:
    """What has arrived for one `read_files` command. Files are known by their index in it."""

    count: int
    files: dict[int, bytearray | UnreadableFile] = field(default_factory=dict)

    def take(self, frame: Json) -> None:
        index = frame.get("index")
        if type(index) is not int or not 0 <= index < self.count:
            return
        content = self.files.setdefault(index, bytearray())
        if isinstance(content, UnreadableFile):
            return
        try:
            content += base64.b64decode(frame["data"], validate=True)
        except (KeyError, TypeError, ValueError):
            reason = field_text(frame.get("error")) or "the sidecar sent it garbled"
            self.files[index] = UnreadableFile(reason, frame.get("absent") is True)
        if len(content) > MOST_FILE_BYTES:
            self.files[index] = UnreadableFile("it is too large to read")


class Link:
    def __init__(self, websocket: WebSocket) -> None:
        self.websocket = websocket
        self.to_send, self.outbox = trio.open_memory_channel[Json](QUEUED_FRAMES)
        self.awaited: dict[str, trio.MemorySendChannel[Json]] = {}
        self.downloads: dict[str, _Download] = {}
        self.scope = trio.CancelScope()
        self.farewell = (CloseCode.GOING_AWAY, "")

    def close(self, code: CloseCode, reason: str) -> None:
        self.farewell = (code, reason)
        self.scope.cancel()

    async def write(self) -> None:
        async for frame in self.outbox:
            try:
                await self.websocket.send_text(encode(frame).decode())
            except (WebSocketDisconnect, OSError, RuntimeError):
                self.scope.cancel()

    async def command(self, command_id: str, name: str, args: Json) -> Json:
        """Returns the sidecar's `command_result` frame. Raises LinkClosed."""
        self.awaited[command_id], result = trio.open_memory_channel[Json](1)
        try:
            await self.to_send.send({"type": "command", "command_id": command_id, "command": name, "args": args})
            return await result.receive()
        except (trio.EndOfChannel, trio.BrokenResourceError):
            raise LinkClosed from None
        finally:
            self.awaited.pop(command_id, None)


@dataclass(frozen=True)
class SidecarReader:
    """The `FileReader` of a sidecar's work folder. The sidecar answers even while it runs another command."""

    link: Link
    session_id: str
    place: str
    seconds: float
    frame_bytes: int
    """The largest frame that the server accepts. A file arrives in parts that fit."""

    async def read(self, paths: Sequence[str]) -> dict[str, FileContent]:
        command_id = f"read-{uuid.uuid4().hex}"
        download = self.link.downloads[command_id] = _Download(len(paths))
        try:
            await self._ask(command_id, "read_files", {"paths": list(paths), "part_bytes": self.frame_bytes // 2})
        finally:
            del self.link.downloads[command_id]
        if len(download.files) < len(paths):
            raise FolderUnreachable("The sidecar did not send the files.")
        files = download.files.items()
        return {paths[index]: bytes(file) if isinstance(file, bytearray) else file for index, file in files}

    async def digests(self, paths: Sequence[str]) -> dict[str, str]:
        match await self._ask(f"read-{uuid.uuid4().hex}", "digest_files", {"paths": list(paths)}):
            case {"result": {"digests": list(digests)}} if len(digests) == len(paths):
                return dict(zip(paths, map(field_text, digests), strict=True))
        raise FolderUnreachable("The sidecar did not say whether the files have changed.")

    async def git(self, commits: Sequence[str]) -> GitState | None:
        match await self._ask(f"read-{uuid.uuid4().hex}", "git_state", {"commits": list(commits)}):
            case {"result": {"outputs": list(outputs)}} if len(outputs) == len(commits) + 2:
                return read_state(list(map(field_text, outputs)), commits)
        return None

    async def _ask(self, command_id: str, name: str, args: Json) -> Json:
        try:
            with trio.fail_after(self.seconds):
                result = await self.link.command(command_id, name, {"session": self.session_id, **args})
        except trio.TooSlowError:
            raise FolderUnreachable(f"The sidecar did not send the files within {self.seconds:g} s.") from None
        except LinkClosed:
            raise FolderUnreachable("The sidecar disconnected before it sent the files.") from None
        if result.get("ok") is not True:
            raise FolderUnreachable(field_text(result.get("message")) or "The sidecar did not send the files.")
        return result


def field_text(value: object) -> str:
    """Returns a frame's field as bounded text, which is empty if the field is no string."""
    return well_formed(value[:FIELD_CHARACTERS]) if isinstance(value, str) else ""
