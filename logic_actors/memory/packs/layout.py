"""Fits sections of lines into a byte budget, shares it fairly, and says what was left out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from logic_actors.memory.checkpoints.claims import CheckedClaim
from logic_actors.text import byte_size, clip, counted, one_line

# A line is not cut below this many bytes to make room for its neighbours.
_READABLE = 400
# Ranked sections allow shorter lines, since it matters more there that every line appears.
_RECOGNISABLE = 100
# A line is left out rather than cut below this.
_SHORTEST = 48
# When the ranked sections do not all fit, the others still get this share of a large enough budget.
_REST_SHARE = 0.2
_SHARED_FROM = 1500


@dataclass(frozen=True, slots=True)
class Line:
    """One line of a page. Layout flattens its text, and `label` is never stored text, so no line can be forged."""

    text: str
    tail: str = ""
    """This part is kept whole when the text is cut."""
    label: str = "-"
    check: CheckedClaim | None = None


@dataclass(frozen=True)
class Section:
    noun: str
    """The name for one of its lines, which the footer uses to say what was left out."""
    lines: Sequence[Line]
    heading: str = ""
    rank: int | None = None
    """Sections with a rank get their room first, starting with the lowest."""
    unread: int = 0
    """How many more lines are on record that were never read."""


@dataclass(frozen=True, slots=True)
class Page:
    text: str
    checks: Sequence[CheckedClaim]
    """The checks of the claims that the text shows."""
    is_cut: bool


@dataclass
class _Block:
    section: Section
    parts: list[tuple[str, str]] = field(init=False)
    shown: list[str] = field(default_factory=list)
    shortened: int = 0
    used: int = 0

    def __post_init__(self) -> None:
        self.heading = f"\n## {one_line(self.section.heading)}" if self.section.heading else ""
        self.overhead = byte_size(self.heading) + 1 if self.heading else 0
        self.parts = [
            (f"{line.label} {one_line(line.text)}", f" {one_line(line.tail)}".rstrip()) for line in self.section.lines
        ]
        self.sizes = [(byte_size(body), byte_size(tail) + 1) for body, tail in self.parts]
        self.need = self.overhead + sum(map(sum, self.sizes))

    @property
    def left_out(self) -> int:
        return len(self.parts) - len(self.shown) + self.section.unread

    @property
    def least(self) -> int:
        """Return the fewest bytes in which the first line is still useful. A ranked section needs fewer."""
        length = 2 * _SHORTEST if self.section.rank is None else _SHORTEST
        return self.overhead + min(self.sizes[0][0], length) + self.sizes[0][1]

    def fill(self, allowed: int) -> int:
        """Take lines in order, cutting long ones to a common length, and return the bytes used."""
        room = allowed - self.overhead
        longest = max(self._even_length(room), _READABLE if self.section.rank is None else _RECOGNISABLE)
        self.shown, self.shortened = [], 0
        for (body, tail), (body_size, tail_size) in zip(self.parts, self.sizes, strict=True):
            space = room - tail_size
            # Only the first line is cut to fit. After it, a stub would say less than "left out" does.
            if space < min(body_size, longest if self.shown else _SHORTEST):
                break
            kept = clip(body, min(space, longest))
            self.shortened += kept != body
            self.shown.append(kept + tail)
            room -= byte_size(kept) + tail_size
        self.used = allowed - room if self.shown else 0
        return self.used

    def _even_length(self, room: int) -> int:
        """Return the greatest length at which every line would fit."""
        room -= sum(tail for _, tail in self.sizes)
        bodies = sorted(body for body, _ in self.sizes)
        for position, body in enumerate(bodies):
            if body * (len(bodies) - position) > room:
                return room // (len(bodies) - position)
            room -= body
        return bodies[-1]


def lay_out(opening: Sequence[str], sections: Sequence[Section], most_bytes: int | None, advice: str = "") -> Page:
    """Return the opening lines and then the sections, in order, within `most_bytes`."""
    blocks = [_Block(section) for section in sections if section.lines]
    unlisted = [_Block(section) for section in sections if section.unread and not section.lines]
    head = "\n".join(map(one_line, opening))
    whole = byte_size(head) + sum(block.need for block in blocks)
    ceiling = most_bytes or 10 * whole + 10_000
    if whole > ceiling and byte_size(head) > ceiling // 2:
        head = "\n".join(clip(one_line(line), ceiling // (2 * len(opening))) for line in opening)
    reserve = 0
    while True:
        _allot(blocks, ceiling - byte_size(head) - reserve)
        footer = _footer([*blocks, *unlisted], advice, max(ceiling // 5, 60))
        if (
            byte_size(footer) <= reserve
            or byte_size(head) + sum(block.used for block in blocks) + byte_size(footer) <= ceiling
        ):
            break
        reserve = byte_size(footer)
    body = [line for block in blocks if block.shown for line in filter(None, [block.heading, *block.shown])]
    checks = [line.check for block in blocks for line in block.section.lines[: len(block.shown)] if line.check]
    return Page("\n".join([head, *body]) + footer, checks, bool(footer))


def _allot(blocks: Sequence[_Block], room: int) -> None:
    first = sorted((block for block in blocks if block.section.rank is not None), key=lambda b: b.section.rank or 0)
    rest = [block for block in blocks if block.section.rank is None]
    kept_back = 0
    if sum(block.need for block in first) > room >= _SHARED_FROM:
        kept_back = min(sum(block.need for block in rest), int(room * _REST_SHARE))
    for block in blocks:
        block.fill(0)
    if first:
        # The top-ranked section must be shown, so it is filled before the room is shared.
        leader, room_for_first = first[0], room - kept_back
        others_need = sum(block.need for block in first[1:])
        room -= leader.fill(max(room_for_first - others_need, room_for_first // 2))
        # Where there is not room for a line of each, a short section must not take the place of a more urgent one.
        fitting = sum(total <= room - kept_back for total in accumulate(block.least for block in first[1:]))
        room -= _share(first[1 : 1 + fitting], room - kept_back)
    if not kept_back:
        room -= _top_up(first, room)
        if any(len(block.shown) < len(block.parts) for block in first):
            return
    room -= _share(rest, room)
    _top_up([*first, *rest], room)


def _share(blocks: Sequence[_Block], room: int) -> int:
    """Fill the blocks that need less than an equal share, and split the rest. Return the bytes used."""
    left, waiting = room, list(blocks)
    while waiting and (modest := [block for block in waiting if block.need <= left // len(waiting)]):
        left -= sum(block.fill(block.need) for block in modest)
        waiting = [block for block in waiting if not block.shown]
    for position, block in enumerate(waiting):
        owed = sum(later.least for later in waiting[position + 1 :] if later.section.rank is not None)
        left -= block.fill(min(left, max(min(left // (len(waiting) - position), left - owed), block.least)))
    return room - left


def _top_up(blocks: Sequence[_Block], room: int) -> int:
    left = room
    for block in blocks:
        if block.used < block.need:
            left += block.used
            left -= block.fill(left)
    return room - left


def _footer(blocks: Sequence[_Block], advice: str, most_bytes: int) -> str:
    missing: dict[str, int] = {}
    for block in blocks:
        if block.left_out:
            missing[block.section.noun] = missing.get(block.section.noun, 0) + block.left_out
    shortened = sum(block.shortened for block in blocks)
    if not (missing or shortened):
        return ""
    cut = [f"the end of {counted(shortened, 'line')} (…)"] if shortened else []
    named = ", ".join([*(_amount(noun, count) for noun, count in missing.items()), *cut])
    total = ", ".join([*([counted(sum(missing.values()), "line")] if missing else []), *cut])
    choices = [f"\n\nLeft out: {what}. {then}".rstrip() for what in (named, total) for then in (advice, "")]
    return next((choice for choice in choices if byte_size(choice) <= most_bytes), choices[-1])


def _amount(noun: str, count: int) -> str:
    if noun.startswith("the "):
        return noun
    return counted(count, noun, noun[:-1] + "ies" if noun.endswith("y") else "")
