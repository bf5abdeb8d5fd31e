"""Builds terms, folding what is constant. `TRUE` and `FALSE` are the only Bool literals, so `is` finds them."""

import math
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, TypeVar

from logic_actors.language.terms import BOOL, INT, REAL, STRING, Op, Term, Value

T = TypeVar("T")

TRUE = Term("lit", (True,), BOOL)
FALSE = Term("lit", (False,), BOOL)
ZERO = Term("lit", (0,), INT)
ONE = Term("lit", (1,), INT)
NUMERIC = (INT, REAL)
ORDERINGS: dict[Op, Callable[[Any, Any], bool]] = {
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge
}  # fmt: skip
_SORTS = {int: INT, Fraction: REAL, str: STRING}


def literal(value: Value) -> Term:
    if type(value) is bool:
        return TRUE if value else FALSE
    return Term("lit", (value,), _SORTS[type(value)])


def balanced(items: Sequence[T], combine: Callable[[T, T], T]) -> T:
    """Folds with an associative `combine`, in order, to a depth that is only the logarithm of the count."""
    while len(items) > 1:
        items = [combine(items[k], items[k + 1]) if k + 1 < len(items) else items[k] for k in range(0, len(items), 2)]
    return items[0]


def negation(term: Term) -> Term:
    if term.op == "lit":
        return FALSE if term is TRUE else TRUE
    inner: Term = term.args[0]
    return inner if term.op == "not" else Term("not", (term,), BOOL)


def conjunction(terms: Sequence[Term]) -> Term:
    return _connect("and", terms, TRUE, FALSE)


def disjunction(terms: Sequence[Term]) -> Term:
    return _connect("or", terms, FALSE, TRUE)


def _connect(op: Op, terms: Sequence[Term], neutral: Term, decisive: Term) -> Term:
    if decisive in terms:
        return decisive
    if neutral in terms:
        terms = [term for term in terms if term is not neutral]
    if len(terms) > 1:
        return Term(op, tuple(terms), BOOL)
    return terms[0] if terms else neutral


def implication(condition: Term, conclusion: Term) -> Term:
    if condition.op == "lit" or conclusion.op == "lit":
        return disjunction((negation(condition), conclusion))
    return Term("=>", (condition, conclusion), BOOL)


def exclusive(left: Term, right: Term) -> Term:
    if left.op == "lit" or right.op == "lit":
        return negation(equality(left, right))
    return Term("xor", (left, right), BOOL)


def to_real(term: Term) -> Term:
    if term.sort is REAL:
        return term
    return Term("lit", term.args, REAL) if term.op == "lit" else Term("to_real", (term,), REAL)


def floor(term: Term) -> Term:
    if term.sort is INT:
        return term
    if term.op == "lit":
        return literal(math.floor(term.args[0]))
    inner: Term = term.args[0]
    return inner if term.op == "to_real" else Term("to_int", (term,), INT)


def choice(condition: Term, then: Term, otherwise: Term) -> Term:
    if then.sort != otherwise.sort:
        then, otherwise = to_real(then), to_real(otherwise)
    if condition.op == "lit" or then is otherwise:
        return then if condition is TRUE else otherwise
    return Term("ite", (condition, then, otherwise), then.sort)


def equality(left: Term, right: Term) -> Term:
    if left.op == "lit":
        if right.op == "lit":
            return TRUE if left.args[0] == right.args[0] else FALSE
        left, right = right, left
    if right is TRUE or right is FALSE:
        return left if right is TRUE else negation(left)
    if left.sort != right.sort:
        left, right = to_real(left), to_real(right)
    return Term("=", (left, right), BOOL)


def ordering(op: Op, left: Term, right: Term) -> Term:
    if left.op == "lit" and right.op == "lit":
        return TRUE if ORDERINGS[op](left.args[0], right.args[0]) else FALSE
    if left.sort != right.sort:
        left, right = to_real(left), to_real(right)
    return Term(op, (left, right), BOOL)


def minus(term: Term) -> Term:
    if term.op == "lit":
        return Term("lit", (-term.args[0],), term.sort)
    inner: Term = term.args[0]
    return inner if term.op == "neg" else Term("neg", (term,), term.sort)


def total(*terms: Term) -> Term:
    return _gather("+", terms, operator.add, 0)


def product(*terms: Term) -> Term:
    return _gather("*", terms, operator.mul, 1)


def _gather(op: Op, terms: Sequence[Term], fold: Callable[[Any, Any], Any], neutral: int) -> Term:
    constant, sort, rest = neutral, INT, []
    for term in terms:
        if term.sort is REAL:
            sort = REAL
        if term.op == "lit":
            constant = fold(constant, term.args[0])
        else:
            rest.append(term)
    if sort is REAL:
        rest = [to_real(term) for term in rest]
    if constant != neutral or not rest:
        rest.insert(0, Term("lit", (constant,), sort))
    return rest[0] if len(rest) == 1 else Term(op, tuple(rest), sort)


def euclidean(op: Op, dividend: Term, divisor: int) -> Term:
    """Builds `div` or `mod` by a positive constant, where SMT-LIB and Python agree."""
    if dividend.op == "lit":
        return literal(divmod(dividend.args[0], divisor)[op == "mod"])
    if divisor == 1:
        return dividend if op == "div" else ZERO
    return Term(op, (dividend, literal(divisor)), INT)
