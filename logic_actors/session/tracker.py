"""Works out how a model's tracked items must change to match their files, and what a reply must say about them."""

from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from logic_actors.errors import Code, Notice, ToolError
from logic_actors.model import Binding, Bundle, Change, Item, Kind, Model, Tracked
from logic_actors.model.draft import Draft
from logic_actors.model.items import Reading
from logic_actors.session.binding_watch import BindingWatch
from logic_actors.session.code_places import CodePlaces
from logic_actors.session.observer import Observer
from logic_actors.session.source_notices import SourceNews, unreadable_notices, unseen_notice
from logic_actors.solver.requests import ReadSource
from logic_actors.solver.results import SourceResult
from logic_actors.sources.bindings import FileJudge
from logic_actors.sources.reader import FileReader, FolderUnreachable
from logic_actors.sources.readings import SourceLine


class Tracker:
    """One call of `begin` starts each answer. Within it the files are looked at once, and a sidecar is awaited once."""

    def __init__(
        self, reader: Callable[[], FileReader], parse: Callable[[ReadSource], Awaitable[SourceResult]], judge: FileJudge
    ) -> None:
        self.observer = Observer(parse)
        self.has_looked = False
        self.edited_origins: dict[str, Sequence[SourceLine]] = {}
        """Where the lines stand of the code that the present what-if edits."""
        self._reader = reader
        self._unreachable: FolderUnreachable | None = None
        self._agreed: tuple[Model, int] | None = None
        """The revision that was last found to match the observations."""
        self._rejected: dict[str, Reading] = {}
        """Readings with which the rest of the model does not compile."""
        self._rejected_in: tuple[Model, int] | None = None
        self._news = SourceNews()
        self._bindings = BindingWatch(judge)
        self._warnings: list[Notice] = []
        """What else the present answer must say."""

    @property
    def places(self) -> CodePlaces:
        return CodePlaces(self.observer.seen, self.edited_origins)

    @property
    def has_code(self) -> bool:
        return any(observation.result.origins for observation in self.observer.seen.values())

    @property
    def has_rejected(self) -> bool:
        return bool(self._rejected)

    @property
    def has_unsaid_warnings(self) -> bool:
        return bool(self._news.warnings)

    def paths(self, model: Model) -> list[str]:
        """Return every file that the tracked items and the bindings depend on."""
        return [*self.observer.paths, *self._bindings.bound_paths(model)]

    def begin(self) -> None:
        self.has_looked, self._unreachable, self._warnings = False, None, []
        self.edited_origins = {}
        self.observer.look_afresh()

    def reader(self) -> FileReader:
        """Return the reader, or raise FolderUnreachable, at once if it has already failed during this answer."""
        if self._unreachable:
            raise self._unreachable
        return self._reader()

    async def updates(self, model: Model) -> dict[str, Tracked]:
        """Return the tracked items that differ from their files, as they should be."""
        self.has_looked, now, items = True, (model, model.revision), model.all(Tracked)
        if self._rejected_in != now:
            self._rejected = {}
        if not items:
            self.observer.seen = {}
            return {}
        try:
            reader = self.reader()
            if self._agreed == now and await self.observer.is_current(reader):
                return {}
            self._agreed = None
            await self.observer.observe(reader, items.values(), model.all(Bundle).values())
        except FolderUnreachable as error:
            self._unreachable = error
            return {}
        updates = {id: new for id, item in items.items() if (new := self._as_seen(item, reader)) is not item}
        # A rejected reading is tried again with any other news, which may be what it needed.
        if all(self._is_rejected(items[id]) for id in updates):
            self._agreed = now
            return {}
        return updates

    async def complete(self, draft: Draft, *, retry_rejected: bool = False) -> None:
        """Give the draft's tracked items their readings. Raise ToolError if a newly tracked one cannot be read."""
        if not (retry_rejected or any(isinstance(item, Tracked | Bundle) for item in draft.changed.values())):
            return
        if not (items := {id: _with_last_reading(item, draft.model) for id, item in draft.all(Tracked).items()}):
            return
        fresh = [id for id, item in draft.all(Tracked).items() if item.reading is None]
        self._agreed, self.has_looked = None, True
        try:
            reader = self.reader()
            await self.observer.observe(reader, items.values(), draft.all(Bundle).values())
        except FolderUnreachable as error:
            self._unreachable = error
            if fresh:
                raise _refusal(items[fresh[0]], f"{items[fresh[0]].path} cannot be tracked. {error}") from None
        else:
            for id, item in items.items():
                observation = self.observer.seen[id]
                if id in fresh and observation.result.refusal:
                    raise _refusal(item, observation.result.refusal, observation.code)
                if retry_rejected or id in draft.changed or not self._is_rejected(item):
                    items[id] = self._as_seen(item, reader)
        for item in items.values():
            draft.amend(item)

    async def accept(
        self,
        updates: Mapping[str, Tracked],
        new_draft: Callable[[], Draft],
        validate: Callable[[Draft], Awaitable[tuple[Change, list[Notice]]]],
    ) -> tuple[Change, list[Notice]]:
        """Return the change that makes the updates, and its warnings. One that does not compile becomes unreadable."""

        def drafted(items: Iterable[Tracked]) -> Draft:
            draft = new_draft()
            for item in items:
                draft.amend(item)
            return draft

        async def tried(items: Iterable[Tracked]) -> tuple[Change, list[Notice]] | ToolError:
            try:
                return await validate(drafted(items))
            except ToolError as error:
                if error.code in (Code.BUSY, Code.STORE, Code.SOLVER_ERROR):
                    raise
                return error

        self._rejected = {}
        if not isinstance(outcome := await tried(updates.values()), ToolError):
            return outcome
        stored, accepted = new_draft().model.all(Tracked), [item for item in updates.values() if item.unreadable]
        for item in updates.values():
            if item.unreadable:
                continue
            if isinstance(error := await tried([*accepted, item]), ToolError):
                if item.reading and error.code is not Code.TIMEOUT:
                    self._rejected[item.id] = item.reading
                cause = f"As {item.path} is now, the model does not compile. {self.places.in_error(error)}"
                item = replace(stored[item.id], unreadable=cause)
            accepted.append(item)
        outcome = await tried(accepted)
        # Even a model that no longer loads must be marked, or no item could be removed from it.
        return (drafted(accepted).finish(), []) if isinstance(outcome, ToolError) else outcome

    async def stale_bindings(self, model: Model) -> list[Binding]:
        """Return the bindings that are stale in the files, or as they were last known if those cannot be reached."""
        if not model.count(Kind.CODE_BINDING):
            return []
        try:
            await self._bindings.look(model, self.reader())
        except FolderUnreachable as error:
            self._unreachable = error
        return self._bindings.stale(model)

    def warn(self, notice: Notice) -> None:
        if notice not in self._warnings:
            self._warnings.append(notice)

    def synced(self, model: Model) -> None:
        self._rejected_in = model, model.revision

    def note(self, before: Mapping[str, Item], change: Change, warnings: Collection[Notice]) -> None:
        """Keep what a write changes in tracked readings, and a sync's warnings, until a reply can carry them."""
        self._news.add(before, change, [self.places.in_notice(warning) for warning in warnings])

    def notices(self, model: Model, keep_news: bool) -> list[Notice]:
        """Return the warnings that belong on the present answer."""
        found = [*unreadable_notices(model.all(Tracked).values()), self.unseen(model), *self._news.notices()]
        if not keep_news:
            self._news = SourceNews()
        return [*filter(None, found), *self._warnings]

    def unseen(self, model: Model) -> Notice | None:
        """Return the warning that files which were read before could not be reached for the present answer, if so."""
        if not self._unreachable:
            return None
        tracked = sorted(item.path for item in model.all(Tracked).values())
        paths = list(dict.fromkeys([*tracked, *self._bindings.judged_paths(model), *sorted(self.observer.present)]))
        return unseen_notice(paths, self._unreachable) if paths else None

    def _is_rejected(self, item: Tracked) -> bool:
        """Return whether the item is marked unreadable for the very reading that its files now give."""
        rejected = self._rejected.get(item.id)
        return bool(item.unreadable and rejected and _same(self.observer.seen[item.id].result.reading, rejected))

    def _as_seen(self, item: Tracked, reader: FileReader) -> Tracked:
        """Return the item with its last observation, or the same object if that is no news."""
        result = self.observer.seen[item.id].result
        reading, unreadable = result.reading or item.reading, result.refusal or None
        if _same(reading, item.reading) and unreadable == item.unreadable:
            return item
        return replace(item, reading=reading, unreadable=unreadable, folder=reader.place)


def _same(one: Reading | None, other: Reading | None) -> bool:
    # To Python `1`, `1.0` and `True` are equal.
    return repr(one) == repr(other)


def _with_last_reading(item: Tracked, model: Model) -> Tracked:
    """Return the item with the stored reading of the same selection, which is newer than one from a past revision."""
    stored = model.all(Tracked).get(item.id)
    if stored is None or stored is item or stored.selection() != item.selection():
        return item
    return replace(item, reading=stored.reading, unreadable=stored.unreadable, folder=stored.folder)


def _refusal(item: Tracked, message: str, code: Code = Code.INVALID_REQUEST) -> ToolError:
    return ToolError(code, message, {"id": item.id, "path": item.path})
