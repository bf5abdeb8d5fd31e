"""Proposes changes of one value that may make a rule true, or false. The caller must evaluate the result."""

from collections.abc import Iterator, Mapping
from fractions import Fraction

from logic_actors.language.formulas import Move
from logic_actors.language.pyexpr.evaluator import RAISES, value_of
from logic_actors.language.pyexpr.syntax import Node
from logic_actors.language.terms import Value

_OPPOSITE = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
_SIDE = {"==": 0, "!=": 1, "<": -1, "<=": -1, ">": 1, ">=": 1}
_ARITHMETIC = ("add", "multiply", "neg", "pos")


def moves(node: Node, values: dict[str, Value], wanted: bool) -> Iterator[Move]:
    """Yields moves for a condition whose truth is not `wanted`. It alters `values`, but restores it before a yield."""
    op, args = node.op, node.args
    try:
        if op == "name":
            yield Move(node.value, wanted)
        elif op == "not":
            yield from moves(args[0], values, not wanted)
        elif op in ("and", "or", "implies"):
            for position, part in enumerate(args):
                part_wanted = wanted != (op == "implies" and position == 0)
                if value_of(part, values) != part_wanted:
                    yield from moves(part, values, part_wanted)
        elif op == "compare":
            for left, comparison, right in zip(args, node.value, args[1:], strict=False):
                if comparison in _SIDE:
                    yield from _across(left, comparison if wanted else _OPPOSITE[comparison], right, values)
    except RAISES:
        return


def _across(left: Node, comparison: str, right: Node, values: dict[str, Value]) -> Iterator[Move]:
    """Treats the gap between the sides as linear in each name, and yields the value at which it crosses zero."""
    low, high = value_of(left, values), value_of(right, values)
    if isinstance(low, bool | str) or isinstance(high, bool | str):
        if comparison == "==":
            yield from (Move(side.value, other) for side, other in ((left, high), (right, low)) if side.op == "name")
        return
    gap, side, strict = low - high, _SIDE[comparison], comparison in ("<", ">", "!=")
    if gap * side > 0 or (gap == 0 and not strict):
        return
    for name in _numbers([left, right], values):
        now = values[name]
        assert not isinstance(now, str)
        values[name] = now + 1
        try:
            slope = value_of(left, values) - value_of(right, values) - gap
        finally:
            values[name] = now
        if slope:
            crossing = now - gap // slope if gap % slope == 0 else Fraction(now * slope - gap, slope)
            yield Move(name, crossing, side if slope > 0 else -side, strict)


def _numbers(nodes: list[Node], values: Mapping[str, Value]) -> dict[str, None]:
    """Returns the numeric names that these nodes add or multiply."""
    names: dict[str, None] = {}
    for node in nodes:
        if node.op in _ARITHMETIC:
            nodes += node.args
        elif node.op == "name" and not isinstance(values[node.value], bool | str):
            names[node.value] = None
    return names
