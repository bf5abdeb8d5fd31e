"""A tool call as a message: it masks secrets, reads the arguments, runs the handler and writes the audit entry."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from logic_actors.actors.file_text import without_file_text
from logic_actors.actors.messages import Message
from logic_actors.arguments.reader import Arguments, read_arguments
from logic_actors.arguments.sizes import abridged, require_maskable, weight
from logic_actors.caller import Caller
from logic_actors.errors import Code, ToolError
from logic_actors.redaction import mask
from logic_actors.session.runtime import Runtime
from logic_actors.session.session import Session
from logic_actors.store.audit import AuditEntry
from logic_actors.strict_json import json_safe
from logic_actors.text import did_you_mean, listed, quoted
from logic_actors.tools.envelopes import Envelope, failure, success
from logic_actors.tools.registry import all_tools
from logic_actors.tools.tool import Context, Reply, Tool
from logic_actors.tools.truncation import source_warnings

_BULKY_WEIGHT = 16_000
"""Reading and auditing heavier arguments would block the event loop."""


@dataclass(frozen=True, slots=True)
class CallEvent:
    session_id: str
    tool: str
    """The name as it was sent, which may not be a real tool."""
    outcome: str
    """`ok`, or the error's code."""
    seconds: float
    entry: dict[str, Any] | None
    """The entry as the audit log stored it. It is None after E_BUSY or a bad session id, which are not audited."""


class Call(Message):
    def __init__(
        self, caller: Caller, name: str, arguments: object, runtime: Runtime, announce: Callable[[CallEvent], None]
    ) -> None:
        super().__init__(runtime.limits.call_seconds)
        self._caller = caller
        self._name = name
        self._raw = arguments
        self._runtime = runtime
        self._announce = announce
        self._arrived = time.perf_counter()
        self._tool = all_tools().get(name)
        # A misspelt memory tool's arguments are as secret as the real one's.
        self._is_secret = self._tool is None or self._tool.is_memory
        self.is_all_or_nothing = self._tool is None or self._tool.read_only or not self._tool.is_memory
        self.is_read_only = self._tool is not None and self._tool.read_only
        self._is_bulky = weight(arguments, _BULKY_WEIGHT) > _BULKY_WEIGHT
        self._is_read = False
        self._masked: int | None = None
        self._reply = Reply()
        self._envelope: Envelope | None = None

    async def run(self, session: Session) -> None:
        tool, arguments = await session.threads.run(self._read) if self._is_bulky else self._read()
        await session.refresh()
        runtime = self._runtime
        context = Context(self._caller, session, runtime.memory, runtime.limits, runtime.store, self._masked or 0)
        self._reply = await answer(tool, context, arguments, lambda: self.is_abandoned)

    async def conclude(self, session: Session) -> None:
        if self.error and self.error.code is Code.BUSY:
            return
        entry = await session.threads.run(self._audit, session) if self._is_bulky else self._audit(session)
        self._finish(entry["response"], entry)

    def envelope(self) -> Envelope:
        if self._envelope is None:
            return self._finish(json_safe(self._response()), None)
        return self._envelope

    def _read(self) -> tuple[Tool, Arguments]:
        allowed = self._caller.tools
        if self._tool is None:
            known = all_tools() if allowed is None else allowed
            advice = did_you_mean(self._name, known) or " tools/list shows the tools."
            raise ToolError(Code.INVALID_REQUEST, f"There is no tool {quoted(self._name)}.{advice}")
        if allowed is not None and self._name not in allowed:
            raise ToolError(
                Code.INVALID_REQUEST,
                f"{self._name} is outside the tool set of this connection. It is in {listed(sorted(self._tool.sets))}: "
                "change `?tools=` in the URL, or the server's `--tools`.",
            )
        if self._is_secret:
            require_maskable(self._raw, self._runtime.limits)
        self._mask_arguments()
        arguments = read_arguments(self._tool.arguments, self._raw)
        self._is_read = True
        return self._tool, arguments

    def _mask_arguments(self) -> None:
        if self._is_secret and self._masked is None:
            self._raw, self._masked = mask(self._raw)

    def _audit(self, session: Session) -> dict[str, Any]:
        if not self._is_read:
            self._raw = abridged(self._raw, self._runtime.limits)
        self._mask_arguments()
        response = mask(self._response())[0] if self._is_secret else self._response()
        arguments, seconds = without_file_text(self._raw), time.perf_counter() - self._arrived
        return session.log.add(AuditEntry(self._name, arguments, response, seconds, by_console=self._caller.is_console))

    def _response(self) -> Envelope:
        return failure(self.error) if self.error else success(self._reply)

    def _finish(self, envelope: Envelope, entry: dict[str, Any] | None) -> Envelope:
        self._envelope = envelope
        outcome = self.error.code.value if self.error else "ok"
        seconds = time.perf_counter() - self._arrived
        self._announce(CallEvent(self._caller.session_id, self._name, outcome, seconds, entry))
        return envelope


async def answer(
    tool: Tool, context: Context, arguments: Arguments, is_abandoned: Callable[[], bool] = lambda: False
) -> Reply:
    """Run a tool's handler, add the warnings about tracked files, and give places as those files have them."""
    session = context.session
    try:
        reply = await tool.handler(context, arguments)
    except ToolError as error:
        raise session.sources.places.in_error(error) from None
    notices = source_warnings(context, keep_news=context.caller.is_bystander or is_abandoned())
    if not (notices or session.sources.has_code):
        return reply
    # A write's own warning is newer than that of the sync before it.
    own, places = {warning.code for warning in reply.warnings}, session.sources.places
    warnings = [*(notice for notice in notices if notice.code not in own), *map(places.in_notice, reply.warnings)]
    return replace(reply, result=places.in_value(reply.result), warnings=warnings)
