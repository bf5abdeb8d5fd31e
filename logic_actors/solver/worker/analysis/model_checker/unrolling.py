"""Puts a transition system into Z3, as a relation for the constructor and one for a step, and unrolls those."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import z3
from z3 import z3core as c

from logic_actors.language import term_builders as build
from logic_actors.language.formulas import Formula
from logic_actors.language.python.sequences.finite import subterms, variables_in, without_text
from logic_actors.language.python.sequences.system import Transition, TransitionSystem
from logic_actors.language.terms import INT, Term
from logic_actors.solver.worker.backend.connectives import OURS
from logic_actors.solver.worker.backend.encode import Asts, array

PICK = Term("var", ("|pick",), INT)
"""The index of the transition that is taken."""


class CallRelation(NamedTuple):
    """What one call does, as Z3 expressions. The three outcomes exclude each other."""

    goes_on: Any
    """The claim holds after it, and the next state is exact."""
    fails: Any
    escapes: Any
    """It runs past the unrolling, or reaches a state that the variables cannot hold."""


class Unrolling:
    """Holds only the variables that the outcomes depend on. Call `k` leads from state `k - 1` to state `k`."""

    def __init__(self, asts: Asts, system: TransitionSystem) -> None:
        self._asts, self.context, self.system = asts, asts.context, system
        self.state = cone_of_influence(system)
        self.counters = [each for each in self.state if each.sort is INT and not _may_divide_by_zero(system, each)]
        """The variables that interval arithmetic can bound, even while the state does not use them."""
        self._groups = (system.starts, system.transitions)
        self._relations = [self._relation(group) for group in self._groups]
        self._calls: dict[int, CallRelation] = {}

    def transitions(self, k: int) -> Sequence[Transition]:
        return self._groups[k > 0]

    def inputs(self, k: int) -> list[Term]:
        return [PICK, *(variable for each in self.transitions(k) for variable in each.inputs)]

    def constant(self, variable: Term, k: int | None = None) -> Any:
        suffix = "" if k is None else f"@{k}"
        return self._asts.wrap(self._asts.constant(variable.args[0] + suffix, variable.sort))

    def state_at(self, k: int) -> list[Any]:
        return [self.constant(variable, k) for variable in self.state]

    def call(self, k: int) -> CallRelation:
        if k not in self._calls:
            self._calls[k] = CallRelation(*(self.at(each, k) for each in self._relations[k > 0]))
        return self._calls[k]

    def at(self, expression: Any, k: int) -> Any:
        """Returns an expression of the relation as it stands for call `k`."""
        own = [*self.state, *self.inputs(k), *map(_next, self.state)]
        new = [*self.state_at(k - 1), *(self.constant(each, k) for each in self.inputs(k)), *self.state_at(k)]
        return substituted(expression, [self.constant(each) for each in own], new)

    def expression(self, term: Term) -> Any:
        return self._asts.expression(Formula(OURS, frozenset(), term))

    def _relation(self, transitions: Sequence[Transition]) -> CallRelation:
        goes_on, fails, escapes = [], [], []
        for k, each in enumerate(transitions):
            picked = build.equality(PICK, build.literal(k))
            lost = build.disjunction([loss.when for loss in each.losses])
            moves = [build.equality(_next(v), each.after[v.args[0]]) for v in self.state if v.args[0] in each.after]
            goes_on.append(build.conjunction([picked, each.completes, each.holds, build.negation(lost), *moves]))
            fails.append(build.conjunction((picked, each.completes, build.negation(each.holds))))
            ways = [*(cut.when for cut in each.cuts), build.conjunction((each.holds, lost))]
            escapes.append(build.conjunction((picked, build.disjunction(ways))))
        terms = without_text([build.disjunction(part) for part in (goes_on, fails, escapes)])
        return CallRelation(*(z3.simplify(self.expression(term)) for term in terms))


def substituted(expression: Any, old: Sequence[Any], new: Sequence[Any]) -> Any:
    """Is `z3.substitute` without its checks, which cost more than the work."""
    arrays = [array([each.ast for each in side]) for side in (old, new)]
    return z3.BoolRef(c.Z3_substitute(expression.ctx_ref(), expression.ast, len(old), *arrays), expression.ctx)


def parts_of(expressions: Sequence[Any]) -> list[Any]:
    """Returns every subexpression once."""
    found, waiting = {}, list(expressions)
    while waiting:
        if (each := waiting.pop()).get_id() not in found:
            found[each.get_id()] = each
            waiting += each.children()
    return list(found.values())


def _next(variable: Term) -> Term:
    return Term("var", (variable.args[0] + "'",), variable.sort)


def _may_divide_by_zero(system: TransitionSystem, variable: Term) -> bool:
    values = (each.after.get(variable.args[0], variable) for each in (*system.starts, *system.transitions))
    return any(term.op in ("div", "mod", "/") and term.args[1].op != "lit" for term in subterms(values))


def cone_of_influence(system: TransitionSystem) -> list[Term]:
    """Returns the variables of the state that the outcome of some later call can depend on."""
    steps = system.transitions
    terms = [term for each in steps for term in (each.completes, each.holds)]
    terms += [cut.when for each in steps for cut in each.cuts] + [loss.when for each in steps for loss in each.losses]
    needed: dict[str, Term] = {}
    while new := {name: v for name, v in variables_in(terms).items() if name in system.state and name not in needed}:
        needed |= new
        terms = [each.after[name] for each in steps for name in new if name in each.after]
    return [needed[name] for name in sorted(needed)]
