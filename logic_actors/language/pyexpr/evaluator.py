"""Evaluates a rule's tree by Python's own operators. It shares nothing with lowering, so each checks the other."""

import math
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

from logic_actors.language.pyexpr.syntax import Node
from logic_actors.language.terms import Value

_Values = Mapping[str, Any]
_Function = Callable[[_Values], Any]
_Steps = Sequence[tuple[Callable[[Any, Any], Any], _Function]]
RAISES = (ZeroDivisionError, IndexError, ValueError)
"""The exceptions that evaluating a rule can raise."""


def holds(tree: Node, values: Mapping[str, Value]) -> bool:
    """Whether the rule evaluates to True without raising. A name that has no value is a `KeyError`."""
    try:
        return (tree.function or _function(tree))(values) is True
    except RAISES:
        return False


def value_of(node: Node, values: Mapping[str, Value]) -> Any:
    return (node.function or _function(node))(values)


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
_CONTAINERS: dict[str, Callable[[Any], Any]] = {"list": list, "tuple": tuple, "set": set, "generator": iter}


def _function(node: Node) -> _Function:
    """Returns the function of the names' values that the node stands for. Local search calls it many times."""
    if node.function is None:
        node.function = _built(node)
    return node.function


def _built(node: Node) -> _Function:
    op, value = node.op, node.value
    if op == "name":
        return operator.itemgetter(value)
    if op == "lit":
        return lambda _: value
    if op == "comprehension":
        element, clauses, source = _function(node.args[0]), node.args[1:], _function(node.args[1].args[0])
        return lambda values: _CONTAINERS[value](_generate(element, clauses, source(values), values))
    parts = list(map(_function, node.args))
    if op in _CHAINS and len(parts) == 2:
        (left, right), apply = parts, _OPERATORS[value[0]]
        return lambda values: apply(left(values), right(values))
    if op in _CHAINS:
        steps = [(_OPERATORS[symbol], part) for symbol, part in zip(value, parts[1:], strict=True)]
        return partial(_compared if op == "compare" else _folded, parts[0], steps)
    if op in ("and", "or"):
        return partial(_short_circuit, parts, op == "or")
    if op == "implies":
        return lambda values: parts[1](values) if parts[0](values) else True
    if op == "if":
        return lambda values: parts[1 if parts[0](values) else 2](values)
    if op == "display":
        return lambda values: _CONTAINERS[value]([part(values) for part in parts])
    return lambda values: _FUNCTIONS[op](*[part(values) for part in parts])


def _folded(first: _Function, steps: _Steps, values: _Values) -> Any:
    result = first(values)
    for apply, operand in steps:
        result = apply(result, operand(values))
    return result


def _compared(first: _Function, steps: _Steps, values: _Values) -> bool:
    left = first(values)
    for compare, operand in steps:
        right = operand(values)
        if not compare(left, right):
            return False
        left = right
    return True


def _short_circuit(parts: Sequence[_Function], last: bool, values: _Values) -> Any:
    for part in parts:
        if (result := part(values)) == last:
            break
    return result


class _LoopScope(dict[str, Any]):
    """A loop's variable, in front of the names around the loop. A `ChainMap` is several times slower to read."""

    __slots__ = ("outer",)
    outer: _Values

    def __missing__(self, name: str) -> Any:
        return self.outer[name]


def _generate(element: _Function, clauses: Sequence[Node], source: Any, values: _Values) -> Iterator[Any]:
    clause, *rest = clauses
    for member in source:
        inner = _LoopScope()
        inner[clause.value], inner.outer = member, values
        if all(value_of(test, inner) for test in clause.args[1:]):
            if rest:
                yield from _generate(element, rest, value_of(rest[0].args[0], inner), inner)
            else:
                yield element(inner)
