"""Reads tracked items from the project's files, and reads one again only when a file that it depends on changes."""

from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace

from logic_actors.errors import Code, ToolError
from logic_actors.language.inputs import Text
from logic_actors.model import Bundle, Tracked
from logic_actors.solver.requests import ReadSource
from logic_actors.solver.results import SourceResult
from logic_actors.sources.reader import ABSENT, FileContent, FileReader, digest_of
from logic_actors.sources.readings import MOST_TRACKED_BYTES


@dataclass(frozen=True)
class Observation:
    request: ReadSource
    """What was asked, without the files."""
    result: SourceResult
    digests: Mapping[str, str] = field(default_factory=dict)
    """The files that the result depends on. An empty digest matches no file, so the item is read again."""
    code: Code = Code.INVALID_REQUEST
    """The error code for a refusal."""


class Observer:
    def __init__(self, parse: Callable[[ReadSource], Awaitable[SourceResult]]) -> None:
        self.seen: dict[str, Observation] = {}
        """The last observation of each item, by id."""
        self._parse = parse
        self._digests: dict[str, str] = {}
        self._just_read: set[str] = set()

    @property
    def paths(self) -> list[str]:
        """Every file that the observed items depend on, including those that must stay absent."""
        return list(dict.fromkeys(path for each in self.seen.values() for path in each.digests))

    @property
    def present(self) -> set[str]:
        """Those of `paths` that existed when they were read."""
        return {path for each in self.seen.values() for path, digest in each.digests.items() if digest != ABSENT}

    def look_afresh(self) -> None:
        """Forget the files' digests. Between two calls of this, a file is looked at once."""
        self._digests, self._just_read = {}, set()

    async def is_current(self, reader: FileReader) -> bool:
        """Return whether no observed file has changed. Raises FolderUnreachable."""
        await self._look(reader, self.paths)
        return all(map(self._still_stands, self.seen.values()))

    async def observe(self, reader: FileReader, items: Collection[Tracked], bundles: Collection[Bundle]) -> None:
        """Make `seen` hold these items, as their files are now. Raises FolderUnreachable."""
        self.seen = {item.id: self.seen[item.id] for item in items if item.id in self.seen}
        await self._look(reader, self.paths)
        for item in items:
            request, last = _request(item, bundles), self.seen.get(item.id)
            if last and last.request == request and last.code is Code.TIMEOUT and item.id in self._just_read:
                continue  # One call does not wait twice for the same file.
            if last is None or last.request != request or not self._still_stands(last):
                self._just_read.add(item.id)
                self.seen[item.id] = observation = await self.read(reader, request)
                self._digests |= {path: digest for path, digest in observation.digests.items() if digest}

    async def read(
        self, reader: FileReader, request: ReadSource, edited: Mapping[str, bytes] | None = None
    ) -> Observation:
        """Read one item. The content in `edited` is taken in place of those files'."""
        files: dict[str, FileContent] = {}
        result = SourceResult(needed=(request.path,))
        while result.needed:
            fetched = await reader.read(result.needed)
            files |= {path: (edited or {}).get(path, content) for path, content in fetched.items()}
            if refusal := _refusal(request.path, files, reader.place):
                result = SourceResult(refusal=refusal)
                break
            contents = {path: content if isinstance(content, bytes) else None for path, content in files.items()}
            try:
                result = await self._parse(replace(request, files=contents))
            except ToolError as error:
                if error.code not in (Code.TIMEOUT, Code.LIMIT):
                    raise
                return Observation(request, SourceResult(refusal=error.message), dict.fromkeys(files, ""), error.code)
        return Observation(request, result, {path: digest_of(content) for path, content in files.items()})

    async def _look(self, reader: FileReader, paths: Iterable[str]) -> None:
        if unseen := [path for path in paths if path not in self._digests]:
            self._digests |= await reader.digests(unseen)

    def _still_stands(self, observation: Observation) -> bool:
        return observation.digests.items() <= self._digests.items()


def _request(item: Tracked, bundles: Iterable[Bundle]) -> ReadSource:
    words = {value.name.partition(".")[0] for value in item.values}
    texts = (Text(bundle.lang, bundle.text) for bundle in bundles) if words else ()
    declarations = sorted(each for each in texts if any(word in each.text for word in words))
    return ReadSource(item.path, item.values, item.symbols, tuple(declarations))


def _refusal(tracked_path: str, files: Mapping[str, FileContent], place: str) -> str:
    """Return why the files cannot be parsed, or an empty string. An import may well name a file that is absent."""
    for path, content in files.items():
        if isinstance(content, bytes):
            if len(content) > MOST_TRACKED_BYTES:
                return f"{path} is larger than {MOST_TRACKED_BYTES >> 20} MiB, the limit for a tracked file."
        elif not content.is_absent:
            return f"{content.reason}." if path in content.reason else f"{path}: {content.reason}."
        elif path == tracked_path:
            return f"There is no file {path} in {place}."
    return ""
