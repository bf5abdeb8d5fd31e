"""Evaluates a rule's tree by Python's own operators. It shares nothing with lowering, so each checks the other."""

import math
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any

from logic_actors.language.pyexpr.syntax import Node
from logic_actors.language.terms import Value

_Values = Mapping[str, Any]
RAISES = (ZeroDivisionError, IndexError, ValueError)
"""The exceptions that evaluating a rule can raise."""


def holds(tree: Node, values: Mapping[str, Value]) -> bool:
    """Whether the rule evaluates to True without raising. A name that has no value is a `KeyError`."""
    try:
        return _value(tree, values, {}) is True
    except RAISES:
        return False


def value_of(node: Node, values: Mapping[str, Value]) -> Any:
    return _value(node, values, {})


def in_doubles(node: Node) -> Node:
    """Returns a copy of the tree that computes with floats, as real code does."""
    op, value = {"float": "double", "**": "pow"}.get(node.op, node.op), node.value
    if op == "lit" and isinstance(value, Fraction):
        value = float(value)
    elif op == "multiply":
        value = ["truediv" if each == "/" else each for each in value]
    return Node(op, node.at, [in_doubles(part) for part in node.args], value)


def _contains(member: Any, collection: Any) -> bool:
    if isinstance(collection, range):
        # Python would look for a Fraction by trying every member.
        return member == int(member) and int(member) in collection
    return member in collection


def _distinct(collection: Any) -> bool:
    members = list(collection)
    return len(set(members)) == len(members)


def _index(table: Any, key: Any) -> Any:
    if isinstance(table, dict) and key not in table:
        raise IndexError(key)
    return table[key]


def _power(base: Any, exponent: Any) -> Any:
    return (base if exponent >= 0 else Fraction(base)) ** int(exponent)


def _extreme(pick: Callable[..., Any]) -> Callable[..., Any]:
    return lambda collection, *default: pick(collection, default=default[0]) if default else pick(collection)


_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": lambda a, b: Fraction(a) / b,
    "//": operator.floordiv, "%": operator.mod, "<<": operator.lshift, ">>": operator.rshift,
    "&": operator.and_, "|": operator.or_, "^": operator.xor, "truediv": operator.truediv,
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
    "in": _contains, "not in": lambda member, collection: not _contains(member, collection),
}  # fmt: skip
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "not": operator.not_, "neg": operator.neg, "pos": operator.pos, "iff": operator.eq, "**": _power,
    "abs": abs, "int": int, "float": Fraction, "floor": math.floor, "ceil": math.ceil, "round": round, "len": len,
    "range": range, "sum": sum, "all": all, "any": any, "min": _extreme(min), "max": _extreme(max),
    "xor": lambda conditions: sum(conditions) % 2 == 1, "distinct": _distinct, "index": _index,
    "startswith": str.startswith, "endswith": str.endswith, "double": float, "pow": operator.pow,
    "dict": lambda *parts: dict(zip(parts[::2], parts[1::2], strict=True)),
}  # fmt: skip
_CHAINS = frozenset({"compare", "add", "multiply", "shift", "&", "|", "^"})
_NOTHING: Any = object()
_CONTAINERS: dict[str, Callable[[Any], Any]] = {"list": list, "tuple": tuple, "set": set, "generator": iter}


def _value(node: Node, values: _Values, loops: _Values) -> Any:
    op, args = node.op, node.args
    if op == "name":
        return loops[node.value] if node.value in loops else values[node.value]
    if op == "lit":
        return node.value
    if op in _CHAINS:
        # Most of the time goes here, so names and literals are read without a call.
        result, symbols = _NOTHING, iter(node.value)
        for part in args:
            if part.op == "lit":
                operand = part.value
            else:
                operand = values[part.value] if part.op == "name" and not loops else _value(part, values, loops)
            if result is _NOTHING:
                result = operand
            elif op != "compare":
                result = _OPERATORS[next(symbols)](result, operand)
            elif _OPERATORS[next(symbols)](result, operand):
                result = operand
            else:
                return False
        return True if op == "compare" else result
    if op in ("and", "or"):
        for part in args:
            if (result := _value(part, values, loops)) == (op == "or"):
                break
        return result
    if op == "implies":
        return _value(args[1], values, loops) if _value(args[0], values, loops) else True
    if op == "if":
        return _value(args[1 if _value(args[0], values, loops) else 2], values, loops)
    if op == "display":
        return _CONTAINERS[node.value]([_value(member, values, loops) for member in args])
    if op == "comprehension":
        first = _value(args[1].args[0], values, loops)
        return _CONTAINERS[node.value](_generate(args[0], args[1:], first, values, loops))
    return _FUNCTIONS[op](*[_value(argument, values, loops) for argument in args])


def _generate(element: Node, clauses: Sequence[Node], source: Any, values: _Values, loops: _Values) -> Iterator[Any]:
    clause, *rest = clauses
    for member in source:
        inner = {**loops, clause.value: member}
        if all(_value(test, values, inner) for test in clause.args[1:]):
            if rest:
                yield from _generate(element, rest, _value(rest[0].args[0], values, inner), values, inner)
            else:
                yield _value(element, values, inner)
