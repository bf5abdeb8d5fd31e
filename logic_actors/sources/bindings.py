"""Judges whether each code binding's excerpt still stands in its file. The bytes come from a `FileReader`."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto

from logic_actors.decoding import decode, legacy_readings
from logic_actors.model.items import Binding, Position
from logic_actors.sources.excerpts import BoundFile, Excerpt, LineSpan
from logic_actors.sources.quoted_definitions import namesakes, whole_definition
from logic_actors.sources.reader import FileContent, FileReader, UnreadableFile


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


FileJudge = Callable[[Sequence[Binding], FileContent], Awaitable[Sequence[BindingFinding]]]


async def judge_bindings(
    bindings: Iterable[Binding], reader: FileReader, judge: FileJudge | None = None
) -> list[BindingFinding]:
    """Returns the findings in order of id. One file is held at a time. Raises FolderUnreachable.

    A server gives a `judge` that runs `judge_file` in a solver process, under its deadline.
    """
    findings = []
    by_path: dict[str, list[Binding]] = defaultdict(list)
    for binding in bindings:
        if _excerpt(binding):
            by_path[binding.path].append(binding)
        else:
            findings.append(BindingFinding(binding.id, BindingState.NO_EXCERPT, "it has no line_excerpt to look for"))
    for path, bound in by_path.items():
        content = (await reader.read([path]))[path]
        findings += await judge(bound, content) if judge else judge_file(bound, content)
    return sorted(findings, key=lambda finding: finding.id)


def judge_file(bindings: Sequence[Binding], content: FileContent) -> list[BindingFinding]:
    """Judges all of one file's bindings that have an excerpt. How far the others moved helps to place each."""
    if isinstance(content, UnreadableFile):
        return [BindingFinding(binding.id, BindingState.MISSING, content.reason) for binding in bindings]
    findings = _judge_text(bindings, decode(content))
    if any(
        finding.is_stale and not _excerpt(bound).isascii() for bound, finding in zip(bindings, findings, strict=True)
    ):
        for text in dict.fromkeys(legacy_readings(content)):
            again = _judge_text(bindings, text)
            findings = [
                new if old.is_stale and not new.is_stale else old for old, new in zip(findings, again, strict=True)
            ]
    return findings


@dataclass(frozen=True, slots=True)
class _Sighting:
    """Where a binding's excerpt stands now."""

    binding: Binding
    spans: list[LineSpan]
    rivals: set[int]
    """The lines that start the same setting with another value, or another definition of the same name."""
    absence: str
    """The reason to give if there is no span."""
    is_definition: bool = False

    @property
    def bound(self) -> LineSpan | None:
        start, end = self.binding.start, self.binding.end
        return LineSpan(start.line, (end or start).line) if start else None

    def span_at(self, shift: int) -> LineSpan | None:
        """Returns the span that lies at the binding's lines, once they are shifted."""
        if bound := self.bound:
            first, last = bound.first + shift, bound.last + shift
            for span in self.spans:
                if first <= span.first and span.last <= max(last, first + span.last - span.first):
                    return span
        return None

    def has_rival_at(self, shift: int) -> bool:
        bound = self.bound
        if bound is None or self.span_at(shift):
            return False
        slack = max(bound.last - bound.first - _excerpt(self.binding).count("\n"), 0)
        return any(0 <= line - bound.first - shift <= slack for line in self.rivals)

    def shifts(self) -> set[int]:
        """Returns the distances that it may have moved."""
        bound = self.bound
        return {0 if span == self.span_at(0) else span.first - bound.first for span in self.spans} if bound else set()


def _judge_text(bindings: Sequence[Binding], text: str) -> list[BindingFinding]:
    if not bindings:
        return []
    file = BoundFile(bindings[0].path, _normalised(text))
    sightings = [_sight(binding, file) for binding in bindings]
    placed = [(each.bound.first, each.shifts()) for each in sightings if each.bound and each.spans]
    return [_judge(each, _neighbours_shifts(each, placed), file) for each in sightings]


def _normalised(text: str) -> str:
    return re.sub(r"\r\n?", "\n", unicodedata.normalize("NFC", text))


def _excerpt(binding: Binding) -> str:
    """Returns the excerpt without blank lines round it. The first line keeps its indentation."""
    return re.sub(r"\A\s*\n", "", _normalised(binding.line_excerpt or "").rstrip())


def _sight(binding: Binding, file: BoundFile) -> _Sighting:
    text = _excerpt(binding)
    start, end = binding.start, binding.end
    reaches_past = start and end and end.line - start.line > text.count("\n")
    if file.is_python and not reaches_past and (quoted := whole_definition(text)):
        found = namesakes(quoted, file)
        spans = sorted(span for span, is_same in found.items() if is_same)
        absence = "its definition has another body, signature or decorator, or is replaced further down"
        rivals = {span.first for span in found.keys() - spans}
        return _Sighting(binding, spans, rivals, absence if found else "its definition is gone", is_definition=True)
    excerpt = Excerpt(text, file)
    return _Sighting(binding, excerpt.occurrences(), excerpt.rivals(), "its excerpt is no longer in the file's code")


def _neighbours_shifts(sighting: _Sighting, placed: list[tuple[int, set[int]]]) -> set[int]:
    """Returns how far the nearest sure bindings above and below have moved, or else the one distance that fits all."""
    if sighting.bound is None:
        return set()
    own = sighting.bound.first
    others = [(line, shifts) for line, shifts in placed if line != own]
    sure = [(line, min(shifts)) for line, shifts in others if len(shifts) == 1]
    if sure:
        above = max((each for each in sure if each[0] < own), default=None)
        below = min((each for each in sure if each[0] > own), default=None)
        return {each[1] for each in (above, below) if each}
    common = sighting.shifts().intersection(*(shifts for _, shifts in others))
    return common if others and len(common) == 1 else set()


def _judge(sighting: _Sighting, shifts: set[int], file: BoundFile) -> BindingFinding:
    def changed(reason: str) -> BindingFinding:
        return BindingFinding(sighting.binding.id, BindingState.CHANGED, reason)

    bound, spans = sighting.bound, sighting.spans
    if bound is None:
        return BindingFinding(sighting.binding.id, BindingState.IN_PLACE) if spans else changed(sighting.absence)
    if sighting.is_definition and not spans:
        return changed(sighting.absence)
    followed = {span for shift in shifts if (span := sighting.span_at(shift))}
    if sighting.span_at(0) and (followed or not any(map(sighting.has_rival_at, shifts))):
        return BindingFinding(sighting.binding.id, BindingState.IN_PLACE)
    for shift in sorted({0, *shifts}, key=abs):
        if sighting.has_rival_at(shift):
            difference = "another definition" if sighting.is_definition else "another value"
            return changed(f"line {bound.first + shift} now has {difference}")
    if len(followed) == 1:
        return _moved(sighting, bound, followed.pop(), file)
    if len(spans) != 1:
        several = f"its excerpt left line {bound.first}, and is in {len(spans)} other places"
        return changed(several if spans else sighting.absence)
    distance = abs(spans[0].first - bound.first)
    is_one_line = "\n" not in _excerpt(sighting.binding)
    if is_one_line and (nearer := [line for line in sighting.rivals if abs(line - bound.first) < distance]):
        return changed(f"line {min(nearer)} has another value, and is nearer than the excerpt at line {spans[0].first}")
    return _moved(sighting, bound, spans[0], file)


def _moved(sighting: _Sighting, bound: LineSpan, span: LineSpan, file: BoundFile) -> BindingFinding:
    binding, (start, end) = sighting.binding, span
    quoted_lines = _excerpt(binding).count("\n")
    if sighting.is_definition:  # An end past the excerpt would make it a partial one.
        end = min(end, start + quoted_lines)
    elif bound.last - bound.first > quoted_lines:  # The excerpt quotes only part of the range, which keeps its length.
        end = max(end, min(start + bound.last - bound.first, file.text.rstrip("\n").count("\n") + 1))
    new_start = Position(start, binding.start.col if binding.start else None)
    new_end = binding.end and Position(end, binding.end.col)
    if new_end and start == end and (new_end.col or 1) < (new_start.col or 1):  # The range would run backwards.
        new_start = new_end = Position(start)
    reason = f"its excerpt moved from line {bound.first} to line {start}"
    return BindingFinding(binding.id, BindingState.MOVED, reason, new_start, new_end)
