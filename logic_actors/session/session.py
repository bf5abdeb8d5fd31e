"""A session in memory. It reloads its model when the files change, and `Session.write` changes both."""

import math
import time
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial

import trio

from logic_actors.errors import Code, Notice, ToolError
from logic_actors.model import Binding, Change, Kind, Model, Tracked
from logic_actors.model.draft import Draft
from logic_actors.session import proofs
from logic_actors.session.binding_watch import stale_notice
from logic_actors.session.runtime import Runtime
from logic_actors.session.snapshotter import Snapshotter, Unsaved
from logic_actors.session.tracker import Tracker
from logic_actors.solver.client import Solver
from logic_actors.solver.model_logic import validation_of
from logic_actors.solver.requests import Check, FindUsed, JudgeBindings, R, SolverRequest, ValidateWrite
from logic_actors.solver.results import Result
from logic_actors.sources.bindings import BindingFinding, BindingState, judge_file
from logic_actors.sources.reader import FileContent, FileReader
from logic_actors.store import compaction
from logic_actors.store.audit import AuditLog
from logic_actors.store.history import History
from logic_actors.store.journal import JournalEntry
from logic_actors.store.lock import FileLock
from logic_actors.store.paths import SessionPaths, require_first_spelling
from logic_actors.store.recovery import Recovered
from logic_actors.store.session_store import SessionStore
from logic_actors.text import timestamp

BULKY_ITEMS = 200
"""Work on more items than this would hold up the event loop."""
SYNC = "sync"
"""The tool that history names for a revision which follows the tracked files."""


class Session:
    def __init__(self, id: str, runtime: Runtime) -> None:
        self.id = id
        self.deadline = math.inf
        """The time by which the current call must end, on trio's clock."""
        self._runtime = runtime
        self._limits = runtime.limits
        self._paths = SessionPaths(runtime.store, id)
        self._store = SessionStore(runtime.disk, self._paths)
        self._solver = Solver(runtime.solvers)
        self._model = Model()
        self._failure: ToolError | None = None
        self._must_reload = False
        self._ids_ever_held: set[str] | None = None
        self.threads = runtime.threads
        self.log = AuditLog(self._paths, self._limits)
        self.history = History(runtime.disk, self._paths.journal)
        self.snapshotter = Snapshotter(runtime, self._paths, self._require_reload)
        parse = partial(self._request, seconds=self._limits.read_seconds)
        self.sources = Tracker(self.reader, parse, self.judge_bound_file)

    @property
    def model(self) -> Model:
        """The current model. This raises if the files could not be read, so a damaged session never looks empty."""
        if self._failure:
            raise ToolError(self._failure.code, self._failure.message, self._failure.details)
        return self._model

    @property
    def revision(self) -> int:
        return self.model.revision

    def reader(self) -> FileReader:
        """Return the reader of the project's files, or raise FolderUnreachable."""
        return self._runtime.readers.of(self.id)

    async def refresh(self) -> None:
        """Begin a call, and load what other processes wrote. A failure is kept, and raised when `model` is read."""
        self.sources.begin()
        if not (self._must_reload or self._store.has_moved()):
            return
        if self.snapshotter.is_behind and not self._store.has_grown():
            # If the journal was damaged just now, the last writes may be nowhere but in memory.
            await self.snapshotter.save()
        try:
            require_first_spelling(self._runtime.store, self.id)
            if self._store.notice_absence():
                self._adopt(Recovered(Model(), None))
                return
            async with self._lock(shared=True):
                await self._catch_up()
        except ToolError as error:
            self._failure = error

    async def solve(self, request: SolverRequest[R], seconds: float) -> R:
        """Put a request to the model, once that matches the tracked files."""
        await self.sync()
        result = await self._request(request, seconds)
        if self._model.count(Kind.CODE_BINDING):
            await self._doubt_stale_bindings(request, result)
        if any(item.unreadable for item in self._model.all(Tracked).values()):
            return proofs.without_whole_model_claims(result)
        return result

    async def sync(self) -> None:
        """Bring the tracked items in line with their files, once in a call. `notices` then says what was found."""
        if self.sources.has_looked:
            return
        try:
            if await self.sources.updates(self.model):
                async with self._writing():
                    await self._store_readings()
        except ToolError:
            self.sources.has_looked = False
            raise

    def notices(self, *, keep_news: bool = False) -> list[Notice]:
        """Return this call's warnings about the project's files. Without `keep_news`, a change is given only once."""
        return self.sources.notices(self._model, keep_news) if self.sources.has_looked else []

    async def judge_bound_file(self, bindings: Sequence[Binding], content: FileContent) -> Sequence[BindingFinding]:
        """Judge one file's bindings in the solver process. If it cannot finish, they count as changed."""
        if not isinstance(content, bytes):
            return judge_file(bindings, content)
        try:
            return (await self._request(JudgeBindings(tuple(bindings), content), self._limits.read_seconds)).findings
        except ToolError as error:
            if error.code not in (Code.TIMEOUT, Code.LIMIT):
                raise
            return [BindingFinding(binding.id, BindingState.CHANGED, error.message) for binding in bindings]

    async def ever_held(self, ids: Iterable[str]) -> set[str]:
        """Return those of `ids` that the session holds or once held, as far back as its history goes."""
        model, asked = self.model, set(ids)
        held = {id for id in asked if id in model.items or id in model.retired}
        if held != asked and model.revision:
            if self._ids_ever_held is None:
                self._ids_ever_held = await self.threads.run(self.history.ids, model.revision)
            held |= asked & self._ids_ever_held
        return held

    async def write(
        self, tool: str, edit: Callable[[Draft], object], *, bulky: bool = False, dry_run: bool = False
    ) -> list[Notice]:
        """Store what `edit` drafts as the next revision, unless it changes nothing, and return the warnings.

        A `bulky` edit runs in a thread, so it may block.
        """
        if dry_run:
            await self.sync()
            return (await self._try(edit, bulky, time.time()))[1]
        async with self._writing():
            await self._store_readings()
            now = time.time()
            change, warnings = await self._try(edit, bulky, now)
            await self._store_change(tool, change, now)
            if self.sources.has_rejected:
                # The write may be what those readings needed. It is stored, so a failure here must not fail the call.
                with suppress(ToolError), trio.move_on_at(self.deadline):
                    await self._store_readings()
        return warnings

    async def delete(self) -> bool:
        deleted = await self.threads.run(compaction.delete, self._runtime.disk, self._paths, self._limits)
        self._adopt(Recovered(Model(), None))
        self._require_reload()
        return deleted

    def close(self) -> None:
        self._solver.close()

    async def _doubt_stale_bindings(self, request: SolverRequest[Result], result: Result) -> None:
        used, is_check = proofs.rules_of_proofs(result), proofs.proves_expectations(result)
        if not (used or is_check) or not (stale := await self.sources.stale_bindings(self.model)):
            return
        if isinstance(request, Check):
            bound = tuple({id for binding in stale for id in binding.related_rule_ids})
            search = FindUsed(bound, is_patched=bool(request.hypothesis.patched))
            used = (await self._request(search, self._limits.solve_seconds)).rules
        if doubted := [binding for binding in stale if any(id in used for id in binding.related_rule_ids)]:
            self.sources.warn(stale_notice(doubted))

    @asynccontextmanager
    async def _writing(self) -> AsyncIterator[None]:
        async with self._lock():
            if self._must_reload or self._store.has_moved():
                await self._catch_up()
            yield

    async def _store_change(self, tool: str, change: Change, now: float, unsaid: Sequence[Notice] = ()) -> None:
        if change:
            entry = JournalEntry(self._model.revision + 1, timestamp(now), tool, change)
            # There is no checkpoint from here on: a write that reached the disk reaches the model and the reply.
            await self.threads.run(self._store.append, self._model, entry)
            self.sources.note(self._model.items, change, unsaid)
            self._apply(change)
            self._note_unsaved()

    async def _store_readings(self) -> None:
        """Store, as one revision, what has changed in the tracked files. This needs the write lock."""
        if updates := await self.sources.updates(self.model):
            now = time.time()
            change, warnings = await self.sources.accept(updates, partial(self._drafted, now), self._validate)
            await self._store_change(SYNC, change, now, warnings)
        self.sources.synced(self._model)

    def _drafted(self, now: float) -> Draft:
        return Draft(self.model, self._limits, now)

    async def _try(self, edit: Callable[[Draft], object], bulky: bool, now: float) -> tuple[Change, list[Notice]]:
        async def attempt(retry_rejected: bool) -> tuple[Change, list[Notice]]:
            draft = self._drafted(now)
            await self.threads.run(edit, draft) if bulky else edit(draft)
            try:
                await self.sources.complete(draft, retry_rejected=retry_rejected)
            except ToolError as error:
                raise draft.blamed(error) from None
            return await self._validate(draft, bulky)

        try:
            return await attempt(retry_rejected=False)
        except ToolError:
            if not self.sources.has_rejected:
                raise
        # The write may be meant for the files as they are now, with which the model did not compile before.
        return await attempt(retry_rejected=True)

    async def _validate(self, draft: Draft, bulky: bool = False) -> tuple[Change, list[Notice]]:
        def finished() -> tuple[Change, ValidateWrite | None]:
            change = draft.finish()
            return change, validation_of(draft.model, change)

        change, validation = await self.threads.run(finished) if bulky else finished()
        if validation is None:
            return change, draft.warnings
        validation.repeats_failures = self.sources.has_unsaid_warnings
        try:
            result = await self._request(validation, self._limits.write_check_seconds)
        except ToolError as error:
            raise draft.blamed(error) from None
        return change, [*result.warnings, *draft.warnings]

    async def _request(self, request: SolverRequest[R], seconds: float) -> R:
        return await self._solver.request(self.model, request, seconds, self.deadline)

    def _lock(self, *, shared: bool = False) -> FileLock:
        seconds = min(self._limits.lock_seconds, max(0, self.deadline - trio.current_time()))
        return FileLock(self._paths.lock, seconds, shared=shared)

    async def _catch_up(self) -> None:
        if self._must_reload:
            self._must_reload = False
            self._store.forget()
        try:
            news = await self.threads.run(self._store.catch_up)
        except ToolError as error:
            if error.code is Code.STORE:
                self._solver.close()
                self.snapshotter.note(None)
            self._failure = error
            raise
        if isinstance(news, Recovered):
            self._adopt(news)
            return
        self._failure = None
        for entry in news:
            self._apply(entry.change)
        if self.snapshotter.is_behind:
            self._note_unsaved()

    def _adopt(self, recovered: Recovered) -> None:
        self._model, self._failure, self._ids_ever_held, self._must_reload = recovered.model, None, None, False
        self._solver.close()
        self.snapshotter.note(None)
        if recovered.snapshot_behind:
            self._note_unsaved()

    def _apply(self, change: Change) -> None:
        self._model.apply(change)
        self._solver.changed(change.items)
        if self._ids_ever_held is not None:
            self._ids_ever_held.update(change.items)

    def _note_unsaved(self) -> None:
        place = self._store.place
        self.snapshotter.note(Unsaved(self._model, place) if place else None)

    def _require_reload(self) -> None:
        self._must_reload = True
