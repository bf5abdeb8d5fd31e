"""Arithmetic and comparison. Python's own operators do the work, once the result is known to be small and exact."""

import ast
import operator
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

from logic_actors.language.formulas import CannotTell
from logic_actors.language.python.definitions import Class, is_outside_object
from logic_actors.language.python.interpreter.machine import MOST_BITS, MOST_ITEMS, Machine
from logic_actors.language.python.interpreter.values import (
    BoundCall,
    Builtin,
    ConcreteMember,
    Sealed,
    TypeUnion,
    Unseen,
)

NUMBERS = (int, Fraction, float)
FLOATS = (Fraction, float)
TYPES = (Class, Builtin, type)
_Binary = Callable[[Any, Any], Any]
_BINARY: dict[type[ast.operator], _Binary] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod, ast.Pow: operator.pow, ast.MatMult: operator.matmul,
    ast.LShift: operator.lshift, ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_, ast.BitOr: operator.or_, ast.BitXor: operator.xor,
}  # fmt: skip
_IN_PLACE: dict[type[ast.operator], _Binary] = {
    **_BINARY, ast.Add: operator.iadd, ast.Sub: operator.isub, ast.Mult: operator.imul,
    ast.BitAnd: operator.iand, ast.BitOr: operator.ior, ast.BitXor: operator.ixor,
}  # fmt: skip
_UNARY: dict[type[ast.unaryop], Callable[[Any], Any]] = {
    ast.Not: operator.not_, ast.USub: operator.neg, ast.UAdd: operator.pos, ast.Invert: operator.invert,
}  # fmt: skip
_COMPARISONS: dict[type[ast.cmpop], _Binary] = {
    ast.Eq: operator.eq, ast.NotEq: operator.ne,
    ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge,
}  # fmt: skip


def seen(*values: Any) -> None:
    """Raises CannotTell if one of the values cannot be looked at."""
    for value in values:
        if isinstance(value, Unseen):
            bool(value)


def _open(*values: Any) -> None:
    for value in values:
        if isinstance(value, Sealed):
            bool(value)


def unary(op: type[ast.unaryop], operand: Any) -> Any:
    _open(operand)
    return _UNARY[op](operand)


def binary(machine: Machine, op: type[ast.operator], left: Any, right: Any, in_place: bool = False) -> Any:
    if isinstance(left, NUMBERS) and isinstance(right, NUMBERS):
        return machine.sized(_arithmetic(machine, op, left, right))
    if op is ast.Mod and isinstance(left, str):
        return Unseen()
    if op is ast.Add and isinstance(left, str | Unseen) and isinstance(right, str | Unseen):
        return machine.sized(left + right) if isinstance(left, str) and isinstance(right, str) else Unseen()
    if op is ast.BitOr and any(isinstance(side, (*TYPES, TypeUnion)) for side in (left, right)):
        return TypeUnion(left, right)
    _open(left, right)
    if op is ast.Mult:
        count, repeated = (left, right) if isinstance(left, int) else (right, left)
        if isinstance(count, int) and isinstance(repeated, str | list | tuple) and count * len(repeated) > MOST_ITEMS:
            raise CannotTell("a collection grows too large")
    if in_place and op is ast.Add and isinstance(left, list):
        right = list(machine.iterate(right))
    return machine.sized((_IN_PLACE if in_place else _BINARY)[op](left, right))


def _arithmetic(machine: Machine, op: type[ast.operator], left: Any, right: Any) -> Any:
    if machine.real is Fraction and float in (type(left), type(right)):
        raise CannotTell("a number is infinite")
    if op is ast.Div and machine.real is Fraction:
        return Fraction(left) / right
    if op is ast.Pow:
        return _power(machine, left, right)
    if op is ast.LShift and isinstance(left, int) and isinstance(right, int) and left and right > MOST_BITS:
        raise CannotTell("a number grows too large")
    result = _BINARY[op](left, right)
    return machine.real(result) if isinstance(left, FLOATS) or isinstance(right, FLOATS) else result


def _power(machine: Machine, base: Any, exponent: Any) -> Any:
    if machine.real is float and (isinstance(base, float) or isinstance(exponent, float) or exponent < 0):
        if isinstance(result := base**exponent, complex):
            raise CannotTell("a power is a complex number")
        return result
    if exponent.denominator != 1:
        raise CannotTell("a power may be irrational")
    if abs(exponent) * (max(abs(base.numerator), base.denominator).bit_length() - 1) > MOST_BITS:
        raise CannotTell("a number grows too large")
    is_float = isinstance(base, Fraction) or isinstance(exponent, Fraction) or exponent < 0
    return (Fraction(base) if is_float else base) ** int(exponent)


def compare(machine: Machine, op: type[ast.cmpop], left: Any, right: Any) -> Any:
    if op in _COMPARISONS:
        if not isinstance(left, NUMBERS):
            if isinstance(left, BoundCall):
                raise CannotTell("bound methods are compared")
            machine.weigh(left, right)
        return _COMPARISONS[op](left, right)
    if op in (ast.Is, ast.IsNot):
        return identical(left, right) == (op is ast.Is)
    return _contains(machine, right, left) == (op is ast.In)


def identical(left: Any, right: Any) -> bool:
    for one, other in ((left, right), (right, left)):
        if other is None and isinstance(one, Unseen) and is_outside_object(one.name):
            return False
    seen(left, right)
    if type(left) is not type(right):
        return False
    if isinstance(left, ConcreteMember):
        return left.cls is right.cls and left.name == right.name
    if isinstance(left, Builtin):
        return bool(left == right)
    if type(left) in (int, Fraction, float, str, tuple, range, frozenset, BoundCall):
        if type(left) in (tuple, BoundCall) or left == right:
            raise CannotTell("whether equal values are one object depends on the implementation")
        return False
    return left is right


def _contains(machine: Machine, collection: Any, item: Any) -> bool:
    seen(collection, item)
    if isinstance(collection, range):
        return isinstance(item, NUMBERS) and item % 1 == 0 and int(item) in collection
    if isinstance(collection, Class):
        if not isinstance(item, ConcreteMember):
            raise CannotTell("Python's versions differ on whether a value is in an enum")
        collection = machine.iterate(collection)
    elif isinstance(collection, Iterator):
        collection = machine.iterate(collection)
    machine.weigh(item, () if isinstance(collection, set | frozenset | dict) else collection)
    return item in collection
