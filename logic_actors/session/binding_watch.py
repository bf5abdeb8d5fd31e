"""Finds which code bindings are stale now. It stores nothing, so a command run in the wrong folder does no harm."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from logic_actors.errors import Notice, WarningCode
from logic_actors.model import Binding, Model, Staleness
from logic_actors.sources.bindings import BindingFinding, BindingState, FileJudge, judge_file
from logic_actors.sources.reader import FileContent, FileReader, FolderReader, digest_of
from logic_actors.text import listed, quoted

MOST_NAMED = 20
_STALENESS = {BindingState.CHANGED: Staleness.CHANGED, BindingState.MISSING: Staleness.MISSING}


class _Judged(NamedTuple):
    digest: str
    bindings: list[Binding]
    stale: list[Binding]


class BindingWatch:
    def __init__(self, judge: FileJudge) -> None:
        self._judge = judge
        self._indexed: tuple[Model, int] | None = None
        self._by_path: dict[str, list[Binding]] = {}
        """The bindings that have an excerpt to look for."""
        self._marked: list[Binding] = []
        """The bindings that are stored as stale."""
        self._judged: dict[str, _Judged] = {}

    async def look(self, model: Model, reader: FileReader) -> None:
        """Judge the bindings of each file that has changed. Raises FolderUnreachable."""
        self._index(model)
        digests = await reader.digests(list(self._by_path)) if self._by_path else {}
        for path, digest in digests.items():
            if path not in self._judged or self._judged[path].digest != digest:
                bindings = self._by_path[path]
                content = (await reader.read([path]))[path]
                states = {finding.id: finding.state for finding in await self._judge(bindings, content)}
                stale = [
                    replace(each, stale=_STALENESS[states[each.id]])
                    for each in bindings
                    if states[each.id] in _STALENESS
                ]
                self._judged[path] = _Judged(digest_of(content), bindings, stale)

    def bound_paths(self, model: Model) -> list[str]:
        self._index(model)
        return list(self._by_path)

    def judged_paths(self, model: Model) -> list[str]:
        self._index(model)
        return sorted(self._judged)

    def stale(self, model: Model) -> list[Binding]:
        """Return the stale bindings by id, as they were last seen, or else as they are stored."""
        self._index(model)
        found = [binding for judged in self._judged.values() for binding in judged.stale]
        found += [each for each in self._marked if not (_has_excerpt(each) and each.path in self._judged)]
        return sorted(found, key=lambda binding: binding.id)

    def _index(self, model: Model) -> None:
        if self._indexed == (model, model.revision):
            return
        bindings = model.all(Binding).values()
        by_path = defaultdict(list)
        for binding in filter(_has_excerpt, bindings):
            by_path[binding.path].append(binding)
        self._indexed, self._by_path = (model, model.revision), dict(by_path)
        self._marked = [binding for binding in bindings if binding.stale]
        self._judged = {path: each for path, each in self._judged.items() if each.bindings == by_path.get(path)}


async def stale_in(folder: Path, model: Model) -> list[Binding]:
    """Return the bindings that are stale in a folder, for a command that has no session."""

    async def judge(bindings: Sequence[Binding], content: FileContent) -> list[BindingFinding]:
        return judge_file(bindings, content)

    watch = BindingWatch(judge)
    await watch.look(model, FolderReader(folder))
    return watch.stale(model)


def stale_notice(bindings: Sequence[Binding]) -> Notice:
    ids, paths = [binding.id for binding in bindings], dict.fromkeys(binding.path for binding in bindings)
    message = (
        f"This proof uses rules whose code has changed or is gone, in {listed(paths, 3)}. Check them against the code, "
        f"then update {listed(map(quoted, ids), 3)} with logic_context_patch."
    )
    return Notice(WarningCode.STALE_BINDING, message, {"ids": ids[:MOST_NAMED]})


def _has_excerpt(binding: Binding) -> bool:
    return bool((binding.line_excerpt or "").strip())
