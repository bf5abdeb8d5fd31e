"""The least and greatest values of a numeric expression.

Z3's optimiser is sound only on linear problems, so it is used only there, and every end that it finds is then put to
the ordinary solver. Other problems are searched by bisection, and a guess counts only once it is proved.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import z3

from logic_actors.language.formulas import Formula
from logic_actors.language.terms import BOOL, INT, REAL, Op, Term
from logic_actors.solver.results import Bound, Range
from logic_actors.solver.worker.analysis.cores import Undecided
from logic_actors.solver.worker.backend.connectives import TRUE, about, cuts_in, uncut
from logic_actors.solver.worker.backend.decode import Opaque
from logic_actors.solver.worker.backend.engine import SatResult
from logic_actors.solver.worker.search.prover import Prover
from logic_actors.solver.worker.search.query import Premises

FAR = 10**40
"""Past this, the search tries to prove that there is no bound."""
TOO_FAR = 10**400
CLOSE = Fraction(1, 10**30)
DIVISIONS = (z3.Z3_OP_DIV, z3.Z3_OP_IDIV, z3.Z3_OP_MOD, z3.Z3_OP_REM)
BEYOND_THE_OPTIMISER = (
    z3.Z3_OP_POWER,
    z3.Z3_OP_RECURSIVE,
    z3.Z3_OP_SEQ_LENGTH,
    z3.Z3_OP_SEQ_INDEX,
    z3.Z3_OP_STR_TO_INT,
    z3.Z3_OP_STR_TO_CODE,
    z3.Z3_OP_INT_TO_STR,
    z3.Z3_OP_BV2INT,
    z3.Z3_OP_INT2BV,
    z3.Z3_OP_FPA_TO_REAL,
)


def find_range(prover: Prover, premises: Premises, quantity: Formula, until: float) -> Range | None:
    """Returns the quantity's range under the premises, or None if either end could not be proved."""
    assert quantity.term is not None
    premises = premises.plus(about([quantity], quantity.defined or TRUE))
    opposite = about([quantity], Term("neg", (quantity.term,), quantity.term.sort))
    try:
        low = Maximizer(prover, premises, opposite, until).supremum()
        high = Maximizer(prover, premises, quantity, until).supremum()
    except Undecided:
        return None
    return Range(low and Bound(-low.value, low.reached), high)


class Maximizer:
    """The search for one quantity's least upper bound."""

    def __init__(self, prover: Prover, premises: Premises, quantity: Formula, until: float) -> None:
        assert quantity.term is not None
        self._prover, self._premises, self._quantity, self._until = prover, premises, quantity, until
        self._engine, self._asts = prover.engine, prover.engine.asts
        self._is_int = quantity.term.sort == INT
        self._term = quantity.term
        region = prover.closure(premises)
        whole_runs = [uncut(cuts)] if (cuts := cuts_in(region.formulas)) else []
        self._names = [name for name in sorted(region.free) if prover.program.sort_of(name) in (INT, REAL)]
        # These rules only suggest a bound or show that values come near it, and a cut run shows nothing.
        self._rules = z3.And([self._asts.expression(formula) for formula in (*region.formulas, *whole_runs)])
        self._is_plain = not any(formula.shared for formula in region.formulas)
        self._goal = self._asts.expression(quantity)

    def supremum(self) -> Bound | None:
        """Returns the least upper bound, or None if there is none. Raises Undecided."""
        if _is_linear([self._rules, self._goal]):
            try:
                bound = self._optimum(self._rules, self._goal)
                if self._is_confirmed(bound):
                    return bound
            except Undecided:
                pass
        return self._bisect()

    def _optimum(self, rules: Any, goal: Any) -> Bound | None:
        optimiser = z3.Optimize(ctx=self._asts.context)
        optimiser.add(rules)
        objective = optimiser.maximize(goal)
        if self._engine.run(optimiser, self._engine.watchdog.part_of(self._until, 0.3)) != z3.sat:
            raise Undecided
        infinite, finite, infinitesimal = (Fraction(part.as_string()) for part in objective.upper_values())
        return None if infinite else Bound(finite, not infinitesimal)

    def _is_confirmed(self, bound: Bound | None) -> bool:
        if bound is None:
            return self._find_value(">", FAR) is not None
        if bound.reached:
            return self._find_value(">", bound.value) is None and self._find_value("=", bound.value) is not None
        return self._find_value(">=", bound.value) is None and self._find_value(">", bound.value - CLOSE) is not None

    def _bisect(self) -> Bound | None:
        start = self._prover.solve(self._premises, self._until, measure=self._quantity)
        low, step, tried = _measured(start), 1, False
        while (higher := self._find_value(">=", low + step)) is not None:
            if step > TOO_FAR:
                raise Undecided
            if low > FAR and not tried:
                if self._is_approached(None, low + step):
                    return None
                tried = True
            low, step = max(higher, low + step), 4 * step * step
        high = low + step
        while high - low > (1 if self._is_int else CLOSE):
            middle = Fraction(math.floor(_between(low, high))) if self._is_int else _between(low, high)
            if self._find_value(">=", middle) is None:
                high = middle
            else:
                low = middle
        if self._is_int:
            return Bound(low, True)
        guess = low.limit_denominator(10**12)
        if self._find_value(">", guess) is not None:
            raise Undecided
        bound = Bound(guess, reached=self._find_value("=", guess) is not None)
        if not bound.reached and not self._is_approached(bound, low):
            raise Undecided
        return bound

    def _is_approached(self, limit: Bound | None, near: Fraction) -> bool:
        """Returns whether values are proved to come arbitrarily close to the limit or, for None, to be unbounded.

        It is enough that they do with some names fixed as in a solution past `near`, which may leave a linear problem.
        """
        result = self._prover.solve(self._premises.plus(self._compared(">=", near)), self._until, self._names)
        for fixed in self._fixings(result):
            rules, goal = (z3.simplify(z3.substitute(part, fixed)) for part in (self._rules, self._goal))
            if _is_linear([rules, goal]) and self._optimum(rules, goal) == limit:
                return True
        return self._has_no_bound_below(limit and limit.value)

    def _fixings(self, result: SatResult) -> Iterator[list[tuple[Any, Any]]]:
        values = {}
        for name, value in result.values.items():
            constant = self._asts.wrap(self._asts.constant(name, self._prover.sort_of(name)))
            values[name] = constant, value.expression if isinstance(value, Opaque) else constant.sort().cast(str(value))
        factors = {str(part.decl().name()) for part in _nonlinear_constants([self._rules, self._goal])}
        for moving in sorted(factors & values.keys())[:8]:
            yield [values[name] for name in factors & values.keys() if name != moving]

    def _has_no_bound_below(self, limit: Fraction | None) -> bool:
        """Tries a quantified proof that no number, or none below `limit`, is an upper bound."""
        bound = z3.Const("|bound", self._goal.sort())
        bounded = z3.Implies(self._rules, self._goal <= bound)
        if self._is_plain:
            bounded = _without_quotients(bounded)
        constants = [part for part in _subterms([bounded]) if _is_free(part) and not part.eq(bound)]
        solver = z3.Solver(ctx=self._asts.context)
        solver.add(z3.ForAll(constants, bounded) if constants else bounded)
        if limit is not None:
            solver.add(bound < z3.RealVal(str(limit), self._asts.context))
        return bool(self._engine.run(solver, self._engine.watchdog.part_of(self._until, 0.5)) == z3.unsat)

    def _compared(self, op: Op, value: Fraction | int) -> Formula:
        term, sort = self._term, INT
        if not self._is_int or value.denominator != 1:
            term, sort = Term("to_real", (term,), REAL) if self._is_int else term, REAL
        return about([self._quantity], Term(op, (term, Term("lit", (value,), sort)), BOOL))

    def _find_value(self, op: Op, value: Fraction | int) -> Fraction | None:
        """Returns a value `v` of the quantity with `v op value`, rounded down if irrational, or None if none exists."""
        premises = self._premises.plus(self._compared(op, value))
        result = self._prover.solve(premises, self._until, measure=self._quantity)
        return None if result.unsat else _measured(result)


def _between(low: Fraction, high: Fraction) -> Fraction:
    """Returns a midpoint. It is geometric while the ends are far apart, since one may have hundreds of digits."""
    if low < 0 < high:
        return Fraction(0)
    near, far = sorted((abs(low), abs(high)))
    if far < 4 * (near + 1):
        return (low + high) / 2
    return Fraction(math.isqrt(math.floor((near + 1) * far)) * (1 if high > 0 else -1))


def _measured(result: SatResult) -> Fraction:
    value = result.measured
    if isinstance(value, Opaque) and z3.is_algebraic_value(value.expression):
        return Fraction(math.floor(Fraction(value.text.rstrip("?"))) - 1)
    if not isinstance(value, int | Fraction):
        raise Undecided
    return Fraction(value)


def _subterms(roots: list[Any]) -> Iterator[Any]:
    seen, stack = set(), list(roots)
    while stack:
        if (term := stack.pop()).get_id() not in seen:
            seen.add(term.get_id())
            yield term
            stack += term.children()


def _without_quotients(claim: Any) -> Any:
    """Rewrites the divisions in a universal claim as products, since Z3 cannot divide under a quantifier.

    This is valid only for rules whose truth does not depend on what dividing by zero gives.
    """
    divisions = [part for part in _subterms([claim]) if z3.is_div(part) and _nonlinear_parts(part)]
    if not divisions:
        return claim
    quotients = [z3.Real(f"|quotient {k}", claim.ctx) for k in range(len(divisions))]
    pairs = list(zip(divisions, quotients, strict=True))
    meanings = [z3.Or(part.arg(1) == 0, quotient * part.arg(1) == part.arg(0)) for part, quotient in pairs]
    return z3.substitute(z3.Implies(z3.And(meanings), claim), pairs)


def _is_free(term: Any) -> bool:
    return bool(z3.is_const(term) and term.decl().kind() == z3.Z3_OP_UNINTERPRETED)


def _nonlinear_parts(term: Any) -> list[Any]:
    """Returns the operands that make this one operation nonlinear."""
    if not z3.is_app(term):
        return [term]
    kind = term.decl().kind()
    if kind in BEYOND_THE_OPTIMISER:
        return [term]
    if kind != z3.Z3_OP_MUL and kind not in DIVISIONS:
        return []
    varying = [
        part
        for part in term.children()[kind != z3.Z3_OP_MUL :]
        if not (z3.is_int_value(simple := z3.simplify(part)) or z3.is_rational_value(simple))
    ]
    return varying if len(varying) > (kind == z3.Z3_OP_MUL) else []


def _is_linear(roots: list[Any]) -> bool:
    return not any(_nonlinear_parts(term) for term in _subterms(roots))


def _nonlinear_constants(roots: list[Any]) -> list[Any]:
    return list(filter(_is_free, _subterms([part for term in _subterms(roots) for part in _nonlinear_parts(term)])))
