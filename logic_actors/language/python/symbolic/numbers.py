"""Python's arithmetic on terms. Floats are exact fractions, and a run that computes with one says so."""

import ast
from collections.abc import Callable
from fractions import Fraction
from typing import cast

from logic_actors.errors import Code
from logic_actors.language import term_builders as build
from logic_actors.language.python.symbolic.intervals import split_constant
from logic_actors.language.python.symbolic.machine import PathMachine
from logic_actors.language.python.symbolic.merging import merge_terms, select
from logic_actors.language.python.symbolic.values import Symbolic
from logic_actors.language.rounding import bit_field, masked_fields
from logic_actors.language.term_builders import ONE, ZERO
from logic_actors.language.terms import BOOL, INT, REAL, Op, Term

_FEW_VALUES = 32
"""A factor or divisor with at most this many values is split into cases, which keeps the term linear."""
_MOST_BITS = 64


def as_number(term: Term) -> Term:
    return build.choice(term, ONE, ZERO) if term.sort is BOOL else term


def add(left: Term, right: Term) -> Term:
    """Keeps a sum as one constant and one other term, so that `n - 1 - 1` is `n - 2`."""
    if left.sort is not right.sort:
        left, right = build.to_real(left), build.to_real(right)
    (one, a), (other, b) = split_constant(left), split_constant(right)
    rest = [build.total(one, other)] if one and other else [term for term in (one, other) if term]
    return build.total(Term("lit", (a + b,), left.sort), *rest)


def negate(term: Term) -> Term:
    base, constant = split_constant(term)
    if base is None or not constant:
        return build.minus(term)
    return build.total(Term("lit", (-constant,), term.sort), build.minus(base))


def subtract(left: Term, right: Term) -> Term:
    return add(left, negate(right))


def differs(term: Term, other: Term = ZERO) -> Term:
    return build.negation(build.equality(term, other))


def clamp(term: Term, low: Term, high: Term) -> Term:
    return build.choice(build.ordering("<", term, low), low, build.choice(build.ordering(">", term, high), high, term))


def absolute(term: Term) -> Term:
    return build.choice(build.ordering(">=", term, ZERO), term, negate(term))


def _linear(
    machine: PathMachine, term: Term, operation: Callable[[Term], Term], skip_zero: bool = False
) -> Term | None:
    """Applies an operation to each value of a whole number that has only a few."""
    if term.op == "lit":
        return operation(term)
    whole = term.args[0] if term.op == "to_real" else term
    low, high = machine.interval(whole)
    if whole.sort is not INT or not 0 <= high - low < _FEW_VALUES:
        return None
    values = [build.literal(k) for k in range(low, high + 1) if k or not skip_zero] or [ONE]
    machine.spend(len(values))
    results = [operation(build.to_real(k) if term.sort is REAL else k) for k in values]
    return cast(Term, select([(build.equality(whole, k), result) for k, result in zip(values, results, strict=True)]))


def _scale(term: Term, factor: Term) -> Term:
    if not factor.args[0]:
        return Term("lit", (0,), REAL if REAL in (term.sort, factor.sort) else INT)
    if term.op == "*" and term.args[0].op == "lit":
        return build.product(factor, *term.args)
    return build.product(factor, term)


def multiply(machine: PathMachine, left: Term, right: Term) -> Term:
    if left.op == "lit":
        left, right = right, left
    return (
        _linear(machine, right, lambda k: _scale(left, k))
        or _linear(machine, left, lambda k: _scale(right, k))
        or build.product(left, right)
    )


def divide(machine: PathMachine, left: Term, right: Term) -> Term:
    machine.inexact = True
    machine.require(differs(right), ZeroDivisionError)
    by_cases = _linear(machine, right, lambda k: _scale(left, build.literal(1 / Fraction(k.args[0]))), True)
    return by_cases or Term("/", (build.to_real(left), build.to_real(right)), REAL)


def floor_divide(machine: PathMachine, op: Op, left: Term, right: Term) -> Term:
    """Python rounds a quotient down, and gives a remainder the divisor's sign. SMT-LIB agrees for positive divisors."""
    if REAL in (left.sort, right.sort):
        quotient = build.to_real(build.floor(divide(machine, left, right)))
        return quotient if op == "div" else subtract(left, multiply(machine, right, quotient))
    machine.require(differs(right), ZeroDivisionError)

    def positive(dividend: Term, divisor: Term) -> Term:
        if divisor.op == "lit":
            return build.euclidean(op, dividend, divisor.args[0])
        return Term(op, (dividend, divisor), INT)

    def by(divisor: Term) -> Term:
        sign = machine.decide(above := build.ordering(">", divisor, ZERO))
        if sign:
            return positive(left, divisor)
        mirrored = positive(negate(left), negate(divisor))
        mirrored = mirrored if op == "div" else negate(mirrored)
        return mirrored if sign is False else build.choice(above, positive(left, divisor), mirrored)

    return _linear(machine, right, by, True) or by(right)


def unrolled(machine: PathMachine, term: Term, what: str, action: Callable[[int], Symbolic]) -> Symbolic:
    """Applies an action to each value of an exponent or a count, as far as the unrolling goes."""
    if term.op == "lit":
        return action(term.args[0])
    machine.unrolled, most = True, machine.turns
    low, high = machine.interval(term)
    if high - low > 2 * most or low > high:
        low, high = max(low, -most), min(high, most)
        ends = build.ordering("<", term, build.literal(low)), build.ordering(">", term, build.literal(high))
        machine.branch(build.disjunction(ends), lambda: machine.cut(f"{what} can be beyond {most}"))
    return machine.by_cases(term, low, high, action)


def raise_to(machine: PathMachine, base: Term, exponent: int) -> Term:
    if exponent < 0:
        return divide(machine, ONE, raise_to(machine, base, -exponent))
    if base.op == "lit":
        value = base.args[0]
        _check_bits(machine, (max(abs(value.numerator), value.denominator).bit_length() - 1) * exponent)
        return Term("lit", (value**exponent,), base.sort)
    machine.spend(exponent)
    by_cases = _linear(machine, base, lambda k: raise_to(machine, k, exponent))
    return by_cases or (build.product(*[base] * exponent) if exponent else Term("lit", (1,), base.sort))


def _power(machine: PathMachine, base: Term, exponent: Term) -> Symbolic:
    if exponent.sort is REAL:
        if exponent.op != "lit" or exponent.args[0].denominator != 1:
            hint = "State a root by its power, as in `root ** 2 == x`, or move it to a stub."
            raise machine.refusal("the exponent is not a whole number", hint)
        base, exponent = build.to_real(base), build.floor(exponent)
    return unrolled(machine, exponent, "the exponent", lambda k: raise_to(machine, base, k))


def _shift(machine: PathMachine, number: Term, places: Term, left: bool) -> Symbolic:
    machine.require(build.ordering(">=", places, ZERO), ValueError)

    def shifted(count: int) -> Term:
        scale = raise_to(machine, build.literal(2), max(count, 0))
        return _scale(number, scale) if left else build.euclidean("div", number, scale.args[0])

    return unrolled(machine, places, "the shift", shifted)


def _bitwise_and(machine: PathMachine, left: Term, right: Term) -> Term:
    if left.op == "lit":
        left, right = right, left
    if right.op == "lit":
        mask = right.args[0]
        if mask < 0:
            return subtract(left, _bitwise_and(machine, left, build.literal(~mask)))
        fields = masked_fields(left, mask)
        machine.spend(len(fields))
        return build.total(*fields)
    sizes = [high for low, high in map(machine.interval, (left, right)) if low >= 0 and high < 2**_MOST_BITS]
    if not sizes:
        problem = "a bitwise operator stands between two numbers with no bounds"
        raise machine.refusal(problem, "Make one a constant, or declare it as in `flags: range(0, 256)`.")
    bits = range(min(sizes).bit_length())
    machine.spend(4 * len(bits))
    both = (build.conjunction([differs(bit_field(side, k, 1)) for side in (left, right)]) for k in bits)
    return build.total(*(merge_terms(bit, build.literal(2**k), ZERO) for k, bit in enumerate(both)))


def _bitwise(machine: PathMachine, op: ast.operator, left: Term, right: Term) -> Term:
    if left.sort is BOOL and right.sort is BOOL:
        if isinstance(op, ast.BitXor):
            return build.exclusive(left, right)
        return (build.conjunction if isinstance(op, ast.BitAnd) else build.disjunction)((left, right))
    left, right = as_number(left), as_number(right)
    shared = _bitwise_and(machine, left, right)
    if isinstance(op, ast.BitAnd):
        return shared
    return subtract(add(left, right), shared if isinstance(op, ast.BitOr) else add(shared, shared))


def arithmetic(machine: PathMachine, op: ast.operator, left: Term, right: Term) -> Symbolic:
    """Applies an operator to two numbers, either of which may be a bool."""
    if REAL in (left.sort, right.sort):
        machine.inexact = True
        if isinstance(op, ast.BitAnd | ast.BitOr | ast.BitXor | ast.LShift | ast.RShift):
            machine.throw(TypeError)
    if isinstance(op, ast.BitAnd | ast.BitOr | ast.BitXor):
        return _bitwise(machine, op, left, right)
    left, right = as_number(left), as_number(right)
    match op:
        case ast.Add():
            result = add(left, right)
        case ast.Sub():
            result = subtract(left, right)
        case ast.Mult():
            result = multiply(machine, left, right)
        case ast.Div():
            result = divide(machine, left, right)
        case ast.FloorDiv() | ast.Mod():
            result = floor_divide(machine, "mod" if isinstance(op, ast.Mod) else "div", left, right)
        case ast.Pow():
            return _power(machine, left, right)
        case ast.LShift() | ast.RShift():
            return _shift(machine, left, right, isinstance(op, ast.LShift))
        case _:
            machine.throw(TypeError)
    constant = result.args[0] if result.op in ("+", "*") else result
    if constant.op == "lit":
        _check_bits(machine, max(abs(constant.args[0].numerator), constant.args[0].denominator).bit_length())
    return result


def _check_bits(machine: PathMachine, bits: int) -> None:
    digits = machine.limits.number_digits
    if bits > digits * 10 // 3:
        raise machine.refusal(f"a number has more than {digits:,} digits", "Use smaller numbers.", Code.LIMIT)
