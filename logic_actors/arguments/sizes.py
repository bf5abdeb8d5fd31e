"""How large arguments may be. These checks come before any work that grows with an argument."""

from typing import Any

from logic_actors.arguments.coercion import decoded_object
from logic_actors.errors import Code, ToolError
from logic_actors.limits import Limits
from logic_actors.text import quoted

MOST_ENTRIES = 10_000
MOST_BULK_ENTRIES = 100_000
_BULK = ("ops", "remove_rules", "facts", "model_symbols", "rule", "bundle", "claim")
"""The arguments that can hold a whole model's items or names, or the lines of a text."""
_VALUE_WEIGHT = 16
_ABRIDGED_ARGUMENTS, _ABRIDGED_WEIGHT = 30, 2000


def most_entries(argument: str) -> int:
    """Return the limit of a list or map with this name. Its field may declare a lower one."""
    return MOST_BULK_ENTRIES if argument in _BULK else MOST_ENTRIES


def weight(value: object, most: int) -> int:
    """Return the characters in a JSON value, plus 16 for each part. Counting stops once it is past `most`."""
    parts: list[Any] = [value]
    total = _VALUE_WEIGHT
    for part in parts:
        if type(part) is str:
            total += len(part)
        elif type(part) is list or type(part) is dict:
            total += _VALUE_WEIGHT * len(part)
            if total <= most:
                parts += [*part, *part.values()] if type(part) is dict else part
        if total > most:
            break
    return total


def require_maskable(raw: object, limits: Limits) -> None:
    """Refuse a memory tool's arguments if they are far past the limits, since masking them would take seconds."""
    most, arguments = _most_field_weight(limits), decoded_object(raw)
    if weight(arguments, most) <= most:
        return
    if type(arguments) is dict and len(arguments) <= _ABRIDGED_ARGUMENTS:
        weights = {name: weight([name, value], most) for name, value in arguments.items()}
        heaviest = max(weights, key=weights.__getitem__)
        if weights[heaviest] <= most and sum(weights.values()) <= 4 * most:
            return
    else:
        heaviest = "arguments"
    field = quoted(heaviest, 80)[1:-1]
    raise ToolError(
        Code.LIMIT,
        f"`{field}` is too large: the limit is {limits.field_bytes:,} bytes and {MOST_ENTRIES:,} entries. "
        "Nothing was stored. Keep the conclusion, and name the file that holds the rest.",
        {"field": field, "limit": limits.field_bytes},
    )


def abridged(raw: object, limits: Limits) -> object:
    """Return refused arguments for the audit log. Large ones are left out whole, since a cut could split a secret."""
    most, left_out = _most_field_weight(limits), "(too large to record)"
    if weight(raw, most) <= most:
        return raw
    if type(raw) is not dict or len(raw) > _ABRIDGED_ARGUMENTS:
        return left_out
    return {
        name: value if weight(value, _ABRIDGED_WEIGHT) <= _ABRIDGED_WEIGHT else left_out
        for name, value in raw.items()
        if len(name) <= _ABRIDGED_WEIGHT
    }


def _most_field_weight(limits: Limits) -> int:
    return 2 * limits.field_bytes + _VALUE_WEIGHT * MOST_ENTRIES
