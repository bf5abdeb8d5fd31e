"""The sidecars that are connected or were lately, and their rows in the console."""

import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from logic_actors.actors.service import Service
from transport.access import Grant
from transport.protocol.messages import Json
from transport.sidecars.link import Link

REMEMBERED_OFFLINE = 200


@dataclass
class SidecarEntry:
    instance_id: str
    grant: Grant
    link: Link | None = None
    session_id: str = ""
    reads_files: bool = False
    facts: Json = field(default_factory=dict)
    """The fields of its row: what it reported, when it was seen, and its last command."""

    @property
    def place(self) -> str:
        """Its work folder, with the name of any other machine. A hook on this machine names the folder alike."""
        host, folder = self.facts.get("local", "").partition(" ")[0], self.facts.get("workdir", "")
        return str(folder) if host == socket.gethostname() else f"{host}:{folder}"

    def opens(self, session_id: str) -> bool:
        return not session_id or self.grant.session in (None, session_id)


class SidecarRegistry:
    def __init__(self, service: Service, forget_seconds: float) -> None:
        self.entries: dict[str, SidecarEntry] = {}
        self._service = service
        self._forget_seconds = forget_seconds
        self._watchers: list[Callable[[Json], None]] = []

    @contextmanager
    def watch(self, callback: Callable[[Json], None]) -> Iterator[None]:
        """Passes the callback the row of each sidecar that changes. The callback must not block."""
        self._watchers.append(callback)
        try:
            yield
        finally:
            self._watchers.remove(callback)

    def rows(self) -> list[Json]:
        self.forget_old()
        return [self._row(sidecar) for sidecar in sorted(self.entries.values(), key=lambda each: each.link is None)]

    def forget_old(self) -> None:
        left = [(each.facts["disconnected_at_epoch"], id) for id, each in self.entries.items() if each.link is None]
        for rank, (epoch, id) in enumerate(sorted(left, reverse=True)):
            if rank >= REMEMBERED_OFFLINE or time.time() - epoch > self._forget_seconds:
                del self.entries[id]

    def announce(self, sidecar: SidecarEntry) -> None:
        for watcher in self._watchers:
            watcher(self._row(sidecar))

    def _row(self, sidecar: SidecarEntry) -> Json:
        if sidecar.link is None:
            state = "Disconnected"
        elif not sidecar.session_id:
            state = "Idle"
        else:
            state = "Attached" if self._service.has_session(sidecar.session_id) else "Tentative"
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
