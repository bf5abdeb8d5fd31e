"""Judges whether each code binding's excerpt still stands in its file. The bytes come from a `FileReader`."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto

import trio

from logic_actors.decoding import decode, legacy_readings
from logic_actors.model.items import Binding, Position
from logic_actors.sources.reader import FileContent, FileReader, UnreadableFile

# These are the letters of the scripts that put spaces between words. In the others, an excerpt may start anywhere.
_WORD = r"[0-9A-Za-z_\u00c0-\u052f]"


class BindingState(StrEnum):
    NO_EXCERPT = auto()
    IN_PLACE = auto()
    MOVED = auto()
    CHANGED = auto()
    MISSING = auto()


@dataclass(frozen=True, slots=True)
class BindingFinding:
    id: str
    state: BindingState
    reason: str = ""
    """A phrase for people. It never quotes the file, and is empty if the excerpt is in place."""
    start: Position | None = None
    """Where a binding that moved now starts."""
    end: Position | None = None
    """Where a binding that moved now ends, if it had an end."""

    @property
    def is_stale(self) -> bool:
        return self.state in (BindingState.CHANGED, BindingState.MISSING)


async def judge_bindings(bindings: Iterable[Binding], reader: FileReader) -> list[BindingFinding]:
    """Returns the findings in order of id. One file is held at a time. Raises FolderUnreachable."""
    findings = []
    by_path: dict[str, list[Binding]] = defaultdict(list)
    for binding in bindings:
        if _excerpt(binding):
            by_path[binding.path].append(binding)
        else:
            findings.append(BindingFinding(binding.id, BindingState.NO_EXCERPT, "it has no line_excerpt to look for"))
    for path, bound in by_path.items():
        content = (await reader.read([path]))[path]
        findings += await trio.to_thread.run_sync(judge_file, bound, content, abandon_on_cancel=True)
    return sorted(findings, key=lambda finding: finding.id)


def judge_file(bindings: Sequence[Binding], content: FileContent) -> list[BindingFinding]:
    """Judges bindings that have an excerpt against their file, in the first reading of it that holds the excerpt."""
    if isinstance(content, UnreadableFile):
        return [BindingFinding(binding.id, BindingState.MISSING, content.reason) for binding in bindings]
    findings, sought = [], {binding.id: binding for binding in bindings}
    for reading in _readings(content):
        text = re.sub(r"\r\n?", "\n", unicodedata.normalize("NFC", reading))
        for binding in list(sought.values()):
            if finding := _locate(binding, text):
                findings.append(finding)
                del sought[binding.id]
        if not sought:
            break
    return findings + [
        BindingFinding(id, BindingState.CHANGED, "its excerpt is no longer in the file") for id in sought
    ]


def _readings(content: bytes) -> Iterator[str]:
    yield decode(content)
    yield from legacy_readings(content)


def _excerpt(binding: Binding) -> str:
    return unicodedata.normalize("NFC", binding.line_excerpt or "").strip()


def _locate(binding: Binding, text: str) -> BindingFinding | None:
    """Returns None if the excerpt is not in the text."""
    excerpt = _excerpt(binding)
    pattern = _pattern(excerpt)
    if binding.start is None:
        return BindingFinding(binding.id, BindingState.IN_PLACE) if pattern.search(text) else None

    first, last = binding.start.line, (binding.end or binding.start).line
    elsewhere = 0
    for start, end in _occurrences(pattern, text):
        if first <= start and end <= max(last, first + end - start):
            return BindingFinding(binding.id, BindingState.IN_PLACE)
        elsewhere += 1
    if not elsewhere:
        return None
    if elsewhere > 1:
        reason = f"its excerpt left line {first}, and is in {elsewhere} other places"
        return BindingFinding(binding.id, BindingState.CHANGED, reason)

    if last - first > excerpt.count("\n"):  # The excerpt quotes only part of the range, which keeps its length.
        end = max(end, min(start + last - first, text.rstrip("\n").count("\n") + 1))
    new_start, new_end = Position(start, binding.start.col), binding.end and Position(end, binding.end.col)
    if new_end and start == end and (new_end.col or 1) < (new_start.col or 1):  # The range would run backwards.
        new_start = new_end = Position(start)
    reason = f"its excerpt moved from line {first} to line {start}"
    return BindingFinding(binding.id, BindingState.MOVED, reason, new_start, new_end)


def _pattern(excerpt: str) -> re.Pattern[str]:
    """The pattern ignores whitespace, but not the rest of a name or number: `limit = 5` is not in `limit = 50`."""
    before = f"(?<!{_WORD})" if re.match(_WORD, excerpt[0]) else ""
    after = f"(?!{_WORD})" if re.match(_WORD, excerpt[-1]) else ""
    if excerpt[0].isdigit():
        before += r"(?<!\d\.)"
    if excerpt[-1].isdigit():
        after += r"(?!\.\d)"
    return re.compile(before + r"\s*".join(map(re.escape, "".join(excerpt.split()))) + after)


def _occurrences(pattern: re.Pattern[str], text: str) -> Iterator[tuple[int, int]]:
    """Yields the first and last line of each match."""
    line, counted, position = 1, 0, 0
    while match := pattern.search(text, position):
        line += text.count("\n", counted, match.start())
        counted, position = match.start(), match.start() + 1
        yield line, line + match[0].count("\n")
