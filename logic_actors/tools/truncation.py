"""Pages and truncates the replies of the logic tools, because clients drop the middle of a long reply."""

from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from logic_actors.errors import Code, Notice, ToolError, WarningCode
from logic_actors.model.items import Record, compact_json
from logic_actors.text import listed, quoted, shortened
from logic_actors.tools.tool import Context, Reply

MAX_LIMIT = 1000
MAPS_OF_VALUES = ("model", "example", "counterexample", "newly_forbidden", "newly_allowed")
# This leaves room for the envelope, a cursor and a W_TRUNCATED warning.
_RESERVED_BYTES = 400
_EARLY_VALUES = 20
_LATE_CHARACTERS = 200


def read_cursor(cursor: str | None) -> int | None:
    if cursor is None:
        return None
    if not (cursor.isascii() and cursor.isdecimal()):
        message = f"{quoted(cursor, 60)} is not a cursor. Pass the last page's next_cursor, or leave it out."
        raise ToolError(Code.INVALID_REQUEST, message)
    # Any number this long is past the end.
    return int(cursor.lstrip("0")[:18] or 0)


def source_warnings(context: Context, *, keep_news: bool) -> Sequence[Notice]:
    """Return the call's warnings about the project's files, within half a reply."""
    return fitting_warnings(context.session.notices(keep_news=keep_news), context.limits.reply_bytes // 2)


def reply_room(context: Context) -> int:
    """Return the bytes that a handler may fill. The warnings about the project's files are added after it."""
    taken = sum(len(compact_json(vars(notice))) for notice in source_warnings(context, keep_news=True))
    return context.limits.reply_bytes - taken


def fitting(rows: Iterable[Record], reply_bytes: int) -> list[Record]:
    """Return as many of the first rows as fit, and at least one."""
    page: list[Record] = []
    room = reply_bytes - _RESERVED_BYTES
    for row in rows:
        room -= len(compact_json(row)) + 1
        if room < 0 and page:
            break
        page.append(row)
    return page


def fits(value: object, reply_bytes: int) -> bool:
    return len(compact_json(value)) <= reply_bytes - _RESERVED_BYTES


def abridged(value: Any, characters: int = 600, entries: int = 20, most_values: int | None = None) -> Any:
    """Return the value with only the start of each long string, list and object.

    `most_values` bounds the whole too. Then keys and later strings are cut shorter, and `...` marks every cut.
    """
    seen = 0

    def cut(part: Any) -> Any:
        nonlocal seen
        seen += 1
        if isinstance(part, str):
            return shortened(part, _LATE_CHARACTERS if most_values and seen >= _EARLY_VALUES else characters)
        if not isinstance(part, dict | list | tuple):
            return part
        most = max(0, min(entries, most_values - seen)) if most_values else entries
        marks = ["..."] if most_values and len(part) > most else []
        if not isinstance(part, dict):
            return [*map(cut, part[:most]), *marks]
        pairs = islice(part.items(), most)
        kept = {shortened(str(key), _LATE_CHARACTERS) if most_values else key: cut(each) for key, each in pairs}
        return kept | dict.fromkeys(marks, "...")

    return cut(value)


def fitting_warnings(warnings: Sequence[Notice], reply_bytes: int) -> Sequence[Notice]:
    """Return the warnings that fit. The first of each code is kept before the second of any."""
    if not warnings or fits([vars(notice) for notice in warnings], reply_bytes):
        return warnings
    seen: dict[WarningCode, int] = {}
    ranked = []
    for position, notice in enumerate(warnings):
        seen[notice.code] = seen.get(notice.code, 0) + 1
        ranked.append((seen[notice.code], position))
    order = [position for _, position in sorted(ranked) if warnings[position].code != WarningCode.TRUNCATED]
    rows = fitting((_row(warnings[position], reply_bytes // len(seen)) for position in order), reply_bytes)
    kept = [Notice(**row) for _, row in sorted(zip(order, rows, strict=False), key=lambda pair: pair[0])]
    message = (
        f"These are {len(kept)} of {len(order)} warnings, with long lists cut short. "
        "logic_review and logic_list tell the rest."
    )
    return [*kept, Notice(WarningCode.TRUNCATED, message)]


def _row(notice: Notice, share_bytes: int) -> Record:
    row: Record = vars(notice)
    for characters, entries in (600, 20), (400, 10), (200, 5):
        if not fits(row, share_bytes):
            row = abridged(row, characters, entries)
    return row


def truncated(reply: Reply, reply_bytes: int, advice: str, spared: Container[str] = ()) -> Reply:
    """Return a reply that fits, by halving its longest lists and maps of values. `spared` keys are never cut."""
    result, warnings = reply.result or {}, fitting_warnings(reply.warnings, reply_bytes // 2)
    room = reply_bytes - (len(compact_json([vars(notice) for notice in warnings])) if warnings else 0)
    if fits(result, room):
        return Reply(result, warnings)
    cut: dict[str, int] = {}
    parts = list(_cuttable(result, "", spared))
    while not fits(_without(result, spared), room):
        if not (parts := [part for part in parts if len(part[1][part[2]]) > 1]):
            break
        path, holder, key = max(parts, key=lambda part: len(compact_json(part[1][part[2]])))
        value = holder[key]
        cut.setdefault(path, len(value))
        half = len(value) // 2
        holder[key] = dict(islice(value.items(), half)) if isinstance(value, dict) else value[:half]
    if not cut:
        return Reply(result, warnings)
    notice = Notice(WarningCode.TRUNCATED, f"Cut short: {listed(cut)}. {advice}", {"full_lengths": cut})
    return Reply(result, [*warnings, notice])


def _cuttable(holder: Record, prefix: str, spared: Container[str]) -> Iterator[tuple[str, Record, str]]:
    for key, value in holder.items():
        if key in spared:
            continue
        if isinstance(value, list) or key in MAPS_OF_VALUES:
            yield prefix + key, holder, key
            # Halving never drops the first entry, which may be too long by itself.
            if isinstance(value, list) and value and isinstance(value[0], dict):
                yield from _cuttable(value[0], f"{prefix}{key}[0].", spared)
        elif isinstance(value, dict):
            yield from _cuttable(value, f"{prefix}{key}.", spared)


def _without(value: Any, spared: Container[str]) -> Any:
    if not isinstance(value, dict):
        return value
    return {key: _without(each, spared) for key, each in value.items() if key not in spared}
