"""Binary and comparison operators, on values of any type."""

import ast
from typing import cast

from logic_actors.errors import Code
from logic_actors.language import term_builders as build
from logic_actors.language.python.definitions import Class, External
from logic_actors.language.python.symbolic import containers
from logic_actors.language.python.symbolic.comparisons import equal, identical, ordered, plain
from logic_actors.language.python.symbolic.formatting import percent
from logic_actors.language.python.symbolic.iteration import append, for_each, to_list
from logic_actors.language.python.symbolic.machine import PathMachine
from logic_actors.language.python.symbolic.numbers import arithmetic, as_number, negate, subtract
from logic_actors.language.python.symbolic.values import (
    INFINITIES,
    TEXT,
    DictValue,
    Instance,
    ListValue,
    SetValue,
    Symbolic,
    TupleValue,
    Uncomputed,
    infinite_sign,
    options_of,
)
from logic_actors.language.terms import REAL, STRING, Op, Term

_ORDERINGS: dict[type, Op] = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_SET_OPERATIONS: dict[type, str] = {ast.BitAnd: "&", ast.BitOr: "|", ast.Sub: "-", ast.BitXor: "^"}


def binary(
    machine: PathMachine, op: ast.operator, left: Symbolic, right: Symbolic, *, in_place: bool = False
) -> Symbolic:
    apply = _in_place if in_place else _binary
    return machine.each(left, lambda one: machine.each(right, lambda other: apply(machine, op, one, other)))


def _is_text(value: Symbolic) -> bool:
    return value is TEXT or (isinstance(value, Term) and value.sort is STRING)


def _binary(machine: PathMachine, op: ast.operator, left: Symbolic, right: Symbolic) -> Symbolic:
    left, right = plain(left), plain(right)
    match left, op, right:
        case Term() as one, _, Term() as other if STRING not in (one.sort, other.sort):
            return arithmetic(machine, op, one, other)
        case _, ast.Add(), _ if _is_text(left) and _is_text(right):
            return concatenate(machine, [left, right])
        case _, ast.Mod(), _ if _is_text(left):
            return percent(machine, left, right)
        case TupleValue() as first, ast.Add(), TupleValue() as second:
            machine.spend((len(first.items) + len(second.items)) // 4)
            return TupleValue(first.items + second.items)
        case ListValue(), ast.Add(), ListValue():
            extend(machine, made := to_list(machine, left), right)
            return made
        case (TupleValue() | ListValue() as sequence, ast.Mult(), Term() as count) | (
            Term() as count,
            ast.Mult(),
            TupleValue() | ListValue() as sequence,
        ):
            return containers.repeated(machine, sequence, count)
        case SetValue() as some, _, SetValue() as others if type(op) in _SET_OPERATIONS:
            return containers.combine_sets(machine, _SET_OPERATIONS[type(op)], some, others)
    unsure = Uncomputed | External | Instance | Class | DictValue
    repeats_text = isinstance(op, ast.Mult) and None not in (left, right)
    if isinstance(left, unsure) or isinstance(right, unsure) or repeats_text:
        raise machine.unsupported("this operator", left, right)
    return machine.throw(TypeError)


def _in_place(machine: PathMachine, op: ast.operator, left: Symbolic, right: Symbolic) -> Symbolic:
    if isinstance(left, ListValue) and isinstance(op, ast.Add):
        extend(machine, left, right)
    else:
        result = _binary(machine, op, left, right)
        if not isinstance(left, ListValue | SetValue) or getattr(left, "frozen", False):
            return result
        machine.each(result, lambda made: machine.write(left, machine.read(cast(ListValue, made))))
    machine.changes += 1
    return left


def extend(machine: PathMachine, target: ListValue, iterable: Symbolic) -> None:
    def one(source: Symbolic) -> None:
        for_each(
            machine, to_list(machine, source) if source is target else source, lambda x: append(machine, target, x)
        )

    machine.each(iterable, one)


def concatenate(machine: PathMachine, texts: list[Symbolic]) -> Symbolic:
    terms = [text for text in texts if isinstance(text, Term)]
    if len(terms) < len(texts):
        return TEXT
    if any(term.op != "lit" for term in terms):
        return Term("str.++", tuple(terms), STRING) if len(terms) > 1 else terms[0]
    if sum(len(term.args[0]) for term in terms) > machine.limits.field_bytes:
        problem = f"a string has more than {machine.limits.field_bytes:,} characters"
        raise machine.refusal(problem, "Use a shorter one.", Code.LIMIT)
    return build.literal("".join(term.args[0] for term in terms))


def number(machine: PathMachine, value: Symbolic, what: str) -> Term:
    """Returns a value, which is no choice, that stands where Python wants a number."""
    value = plain(value)
    if isinstance(value, Uncomputed | External | Instance):
        raise machine.unsupported(what, value)
    if not isinstance(value, Term) or value.sort is STRING:
        machine.throw(TypeError)
    return as_number(value)


def unary(machine: PathMachine, op: ast.unaryop, value: Symbolic) -> Symbolic:
    if (sign := infinite_sign(value)) and isinstance(op, ast.USub):
        return INFINITIES[-sign]
    term = number(machine, value, "this operator")
    if not isinstance(op, ast.Invert):
        return negate(term) if isinstance(op, ast.USub) else term
    if term.sort is REAL:
        machine.throw(TypeError)
    return subtract(build.literal(-1), term)


def compare(machine: PathMachine, op: ast.cmpop, left: Symbolic, right: Symbolic) -> Term:
    if type(op) in _ORDERINGS:
        return ordered(machine, _ORDERINGS[type(op)], left, right)
    if isinstance(op, ast.Eq | ast.NotEq):
        found = equal(machine, left, right)
        if machine.probes is not None:
            _probe_numbers(machine, left, right)
    elif isinstance(op, ast.Is | ast.IsNot):
        found = identical(machine, left, right)
    else:
        found = cast(Term, machine.each(right, lambda container: containers.contains(machine, container, left)))
    return build.negation(found) if isinstance(op, ast.NotEq | ast.IsNot | ast.NotIn) else found


def _probe_numbers(machine: PathMachine, left: Symbolic, right: Symbolic) -> None:
    for guard, one in options_of(left):
        for other_guard, other in options_of(right):
            if isinstance(one, Term) and isinstance(other, Term) and {one.sort, other.sort} <= {*build.NUMERIC}:
                machine.probe(one, other, build.conjunction((guard, other_guard)))
