"""Keeps the reply to a question within the size that clients pass on whole."""

from collections.abc import Container, Iterator, Sequence
from itertools import islice
from typing import Any

from logic_actors.errors import Notice, WarningCode
from logic_actors.limits import Limits
from logic_actors.model.items import Record, compact_json
from logic_actors.text import listed
from logic_actors.tools.tool import Reply
from logic_actors.tools.truncation import fits, fitting_warnings

MAPS_OF_VALUES = ("model", "example", "counterexample", "newly_forbidden", "newly_allowed")


def brief(
    result: Record, warnings: Sequence[Notice], limits: Limits, advice: str, spared: Container[str] = ()
) -> Reply:
    """Halves the longest list or map of values until the rest fits. The `spared` keys were asked for by name."""
    warnings = fitting_warnings(warnings, limits.reply_bytes // 2)
    room = limits.reply_bytes - (len(compact_json([vars(notice) for notice in warnings])) if warnings else 0)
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
