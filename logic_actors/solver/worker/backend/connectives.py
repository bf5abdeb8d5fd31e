"""Builds the formulas of a query out of the user's: negations, pins and conditions for raising."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from logic_actors.language.formulas import Cut, Formula
from logic_actors.language.inputs import Key, Role
from logic_actors.language.term_values import subterms
from logic_actors.language.terms import BOOL, Op, Sort, Term, TypedSort, Value
from logic_actors.solver.worker.backend.decode import Found, Opaque
from logic_actors.solver.worker.backend.encode import HOLDS, READY

OURS = Key(Role.CLAIM, "the question")
TRUE = Term("lit", (True,), BOOL)


def holds(formula: Formula) -> Term:
    return Term(HOLDS, (formula,), BOOL)


def joined(op: Op, terms: Sequence[Term]) -> Term:
    if not terms:
        return Term("lit", (op == "and",), BOOL)
    return terms[0] if len(terms) == 1 else Term(op, tuple(terms), BOOL)


def negated(term: Term) -> Term:
    return Term("not", (term,), BOOL)


def about(
    formulas: Sequence[Formula], term: Term, evaluate: Callable[[Mapping[str, Value]], bool] | None = None
) -> Formula:
    """Wraps a term as a formula that has the names and dependencies of these formulas."""
    return Formula(
        OURS,
        frozenset().union(*[formula.names for formula in formulas]),
        term,
        shared=any(formula.shared for formula in formulas),
        needs=frozenset().union(*[formula.needs for formula in formulas]),
        reaches=frozenset().union(*[formula.reaches for formula in formulas]),
        evaluate=evaluate,
        cuts=cuts_in(formulas),
        assumed=frozenset().union(*[formula.assumed for formula in formulas]),
        sources=python_sources(formulas),
    )


def python_sources(formulas: Iterable[Formula]) -> tuple[Formula, ...]:
    """Returns the user's formulas that call Python code, among these or among those that they were built from."""
    return tuple([source for formula in formulas for source in formula.sources or (formula,) if source.explain])


def cuts_in(formulas: Iterable[Formula]) -> tuple[Cut, ...]:
    return tuple(dict.fromkeys(cut for formula in formulas for cut in formula.cuts))


def uncut(cuts: Sequence[Cut]) -> Formula:
    """Returns a formula that holds when no run is cut at any of these places."""
    return Formula(OURS, frozenset(), negated(joined("or", [cut.when for cut in cuts])))


def for_some_draws(formula: Formula) -> Formula:
    """Returns a rule as a condition on the model's names alone, which its negation needs.

    A rule allows what any results of its stubs allow, whereas a claim fails if it fails for any.
    """
    if not formula.draws or formula.key.role not in (Role.RULE, Role.PATCH):
        return formula
    assert formula.term is not None
    ended = joined("and", [formula.term, *(negated(cut.when) for cut in formula.cuts)])
    hidden = {part.args[0]: part for part in subterms(ended) if part.op == "var" and part.args[0].startswith("|")}

    def exists(term: Term) -> Term:
        return Term("exists", (term, *hidden.values()), BOOL) if hidden else term

    closed = about([formula], exists(ended))
    closed.names, closed.sources = frozenset(name for name in formula.names if not name.startswith("|")), ()
    closed.cuts = tuple(cut._replace(when=exists(cut.when)) for cut in formula.cuts)
    return closed


def not_all(formulas: Sequence[Formula]) -> Formula:
    """Returns a formula that holds when at least one of these is false or raises."""
    formulas = [for_some_draws(formula) for formula in formulas]
    checks = [formula.evaluate for formula in formulas if formula.evaluate is not None]
    term = negated(joined("and", [holds(formula) for formula in formulas]))
    if len(checks) < len(formulas):
        return about(formulas, term)
    denial = about(formulas, term, lambda values: not all(check(values) for check in checks))
    denial.moves = lambda values, wanted: (
        move for formula in formulas if formula.moves for move in formula.moves(values, not wanted)
    )
    return denial


def raises(formula: Formula) -> Formula:
    return about([formula], negated(formula.defined or TRUE))


def holds_or_raises(formula: Formula) -> Formula:
    return about([formula], Term("or", (negated(formula.defined or TRUE), holds(formula)), BOOL))


def premise_of(formula: Formula, implication: Any) -> Formula:
    """Returns the left side of a Z3 implication that the formula asserts."""
    return about([formula], Term(READY, (implication.arg(0),), BOOL))


def equality(name: str, sort: Sort, value: Found) -> Term:
    if isinstance(sort, TypedSort):
        if not isinstance(value, Opaque):
            return sort.equals(name, value)
        return joined("and", [equality(part.args[0], part.sort, found) for part, found in value.expression.items()])
    constant = Term(READY, (value.expression,), sort) if isinstance(value, Opaque) else Term("lit", (value,), sort)
    return Term("=", (Term("var", (name,), sort), constant), BOOL)


def pin(name: str, sort: Sort, value: Found) -> Formula:
    return Formula(OURS, frozenset((name,)), equality(name, sort, value), label=name)


def differs(values: Mapping[str, Found], sort_of: Callable[[str], Sort], shared: bool) -> Formula:
    """Returns a formula that holds when at least one of the names has another value."""
    term = negated(joined("and", [equality(name, sort_of(name), value) for name, value in values.items()]))
    return Formula(OURS, frozenset(values), term, shared=shared)


def names_in(formulas: Iterable[Formula]) -> list[str]:
    return sorted({name for formula in formulas for name in formula.names})
