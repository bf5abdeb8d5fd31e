"""Finds a case that the candidate loses and the baseline does not.

The baseline does not lose a case if it forbids the input, or if every definition succeeds on it. Only the names that
are computed from what changed can differ between the sides, so a query holds a second copy of those alone.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from logic_actors.language import parts
from logic_actors.language import term_builders as build
from logic_actors.language.formulas import Formula
from logic_actors.language.parts import Part
from logic_actors.language.term_values import subterms
from logic_actors.language.terms import Term
from logic_actors.solver.results import ExpectationStatus, LostCase, Reason
from logic_actors.solver.worker.analysis.cores import Undecided
from logic_actors.solver.worker.analysis.definitions import Definitions
from logic_actors.solver.worker.analysis.lost.branches import BranchQuery
from logic_actors.solver.worker.analysis.lost.encoding import Encoding
from logic_actors.solver.worker.analysis.lost.query import LossQuery
from logic_actors.solver.worker.analysis.lost.stored import decide_losing, refresh_losing, suspects_in
from logic_actors.solver.worker.analysis.sides import Side, Sides
from logic_actors.solver.worker.backend.connectives import about, holds, names_in, not_all
from logic_actors.solver.worker.backend.engine import SatResult
from logic_actors.solver.worker.backend.substitution import Detached, Incomparable


def find_newly_lost(sides: Sides, until: float, *, was_lossless: bool) -> LostCase | None:
    """The candidate must be known to be consistent. Raises Undecided."""
    state, patch = sides.state, sides.enter(Side.CANDIDATE)
    cache, program = state.losing, state.program
    branching = {formula.key.id for formula in patch.added if parts.has_branches(program, formula)}
    if not (branching or cache.verdicts or cache.stale or any(parts.defined_names(program, f) for f in patch.added)):
        return None
    if not patch:
        refresh_losing(state, state.engine.watchdog.part_of(until, 0.5))
    touched = cache.readers(names_in([*patch.added, *patch.removed])).union(patch.new)
    if state.branching:
        unproved = cache.failing | cache.undecided if sides.write else ()
        branching |= state.branching & touched.union(cache.stale, unproved)
    case = _in_definitions(sides, touched, until, was_lossless)
    return case or (_in_branches(sides, branching, until) if branching else None)


def _in_branches(sides: Sides, ids: Collection[str], until: float) -> LostCase | None:
    """A branch's loss is new only if no rule on its name loses a case in the baseline."""
    definitions = Definitions(sides.state, sides.enter(Side.CANDIDATE))
    for id in sorted(ids):
        query = BranchQuery(definitions, id)
        if (result := query.decide(until)).unsat:
            continue
        case = query.case(until) if result.sat else None
        names = [case.subject] if case else [name for each in query.branches for name in each.equation.targets]
        before = Definitions(sides.state, sides.enter(Side.BASELINE))
        rules = {rule for name in names for rule in _setters(before, name)}
        was_lost = any(decide_losing(before, rule, until).status is ExpectationStatus.FAIL for rule in sorted(rules))
        sides.enter(Side.CANDIDATE)
        if not was_lost:
            _decided(result)
            return case
    return None


def _setters(definitions: Definitions, name: str) -> Iterator[str]:
    """Yields the rules that have an equation or a branch for the name."""
    yield from (part.formula.key.id for part in definitions.equations(name))
    for formula in definitions.in_force(name):
        if any(name in each.equation.targets for each in parts.branches_of(definitions.state.program, formula)):
            yield formula.key.id


def _in_definitions(sides: Sides, touched: set[str], until: float, was_lossless: bool) -> LostCase | None:
    state = sides.state
    definitions = Definitions(state, sides.enter(Side.CANDIDATE))
    twice = _take_second_definitions(sides, definitions)
    cache, encoding = state.losing, Encoding(definitions)
    others = (cache.failing | cache.undecided).union(cache.stale) - touched
    suspects = list(dict.fromkeys([*twice, *_suspects(definitions, touched)]))
    if was_lossless:
        suspects = list(dict.fromkeys([*suspects, *_suspects(definitions, others)]))
        return _search(LossQuery(encoding, suspects), until) if suspects else None
    if suspects and LossQuery(encoding, suspects).decide(state.engine.watchdog.part_of(until, 0.3)).unsat:
        suspects = []
    if not suspects and not others:
        return None
    try:
        return Comparison(sides, encoding).find(suspects, others, until)
    except Incomparable:
        raise Undecided(Reason.INCOMPARABLE) from None


class Comparison:
    """The baseline's rules on the names that can differ, as formulas for a query about the candidate."""

    def __init__(self, sides: Sides, encoding: Encoding) -> None:
        self._sides, self._state, self._encoding = sides, sides.state, encoding
        self._differing = _differing(sides, encoding.definitions)

    def find(self, suspects: list[Part], other_ids: Collection[str], until: float) -> LostCase | None:
        """`other_ids` are rules that the change does not touch, and that may lose cases on both sides."""
        encoding, definitions, differing = self._encoding, self._encoding.definitions, self._differing
        if not differing and not self._sides.formulas(Side.BASELINE):
            return None  # The change only adds plain rules.
        forbids, succeeds = self._baseline()
        defining = {part.formula.key.id for name in differing for part in definitions.equations(name)}
        changed = [*suspects, *_suspects(definitions, defining.intersection(other_ids))]
        changed = [part for part in dict.fromkeys(changed) if not differing.isdisjoint(part.targets)]
        half = self._state.engine.watchdog.part_of(until, 0.5)
        if changed and (case := _search(LossQuery(encoding, changed, [succeeds], differing), half)):
            return case
        if forbids is None or _decided(LossQuery(encoding, (), [forbids]).decide(until)).unsat:
            return None
        sides = self._sides
        edited = [*sides.formulas(Side.BASELINE), *sides.formulas(Side.CANDIDATE)]
        if not (suspects := list(dict.fromkeys([*suspects, *self._not_apart(other_ids, edited)]))):
            return None
        loosened = definitions.inputs(names_in(sides.formulas(Side.BASELINE)))
        return _search(LossQuery(encoding, suspects, [forbids]), until, loosened)

    def _not_apart(self, ids: Collection[str], edited: Sequence[Formula]) -> list[Part]:
        """Returns the rules' suspects, less those of another program: one with no rule or expectation in common.

        A loosened input is no input of such a program, whose own expectations have the loss as a caveat.
        """
        state, suspects = self._state, _suspects(self._encoding.definitions, ids)

        def expectations(formulas: Sequence[Formula]) -> set[str]:
            names = names_in([*formulas, *state.graph.around(names_in(formulas), edited)])
            return {claim.key.id for name in names for claim in state.claims.mentions.get(name, ())}

        if not suspects or not (own := expectations(edited)):
            return suspects
        return [part for part in suspects if not (theirs := expectations([part.formula])) or theirs & own]

    def _baseline(self) -> tuple[Formula | None, Formula]:
        """Returns formulas that the baseline forbids the input, and that its differing definitions all succeed."""
        sides, state, differing = self._sides, self._state, self._differing
        new_draws = _draws(self._encoding.definitions, differing)
        definitions = Definitions(state, sides.enter(Side.BASELINE))
        old_draws = _draws(definitions, differing)
        encoding = Encoding(definitions, own_flags=differing)
        copied = {name for name in differing if definitions.of(name)}
        formulas = [
            *sides.formulas(Side.BASELINE),
            *(f for name in sorted(differing) for f in definitions.in_force(name)),
        ]
        encoded = [encoding.of(formula) for formula in dict.fromkeys(formulas)]
        values = [formula for each in encoded for formula in each.definitions]
        guards = [formula for each in encoded for formula in each.guards]
        computes = build.conjunction([holds(formula) for formula in values])
        allows = about([*values, *guards], build.implication(computes, build.conjunction([*map(holds, guards)])))
        succeeds = about(values, build.conjunction([computes, encoding.have_values(copied)]))
        detached = [Detached(state.engine.asts, formula, state.program.sort_of) for formula in (allows, succeeds)]
        sides.enter(Side.CANDIDATE)
        allows, succeeds = (each.attached(state.engine.asts, state.program.sort_of, copied) for each in detached)
        # A case is new only if the baseline succeeds where the stubs give the same results.
        pairs = (pair for name, old in old_draws.items() for pair in _paired(old, new_draws.get(name, {})))
        if alike := [build.equality(*pair) for pair in pairs]:
            succeeds = about([succeeds], build.conjunction([holds(succeeds), *alike]))
        return not_all([allows]) if guards or sides.write else None, succeeds


def _draws(definitions: Definitions, names: Collection[str]) -> dict[str, dict[tuple[str, str], Term]]:
    """Returns the hidden variables of each name's definition, by their stub and their place in its run."""
    found: dict[str, dict[tuple[str, str], Term]] = {}
    for name in sorted(names):
        for draw in part.formula.draws if (part := definitions.of(name)) else ():
            for term in (each for whole in draw.parts.values() for each in subterms(whole)):
                if term.op == "var" and term.args[0].startswith("|"):
                    found.setdefault(name, {})[draw.stub, term.args[0].split("|", 2)[2]] = term
    return found


def _paired(old: Mapping[Any, Term], new: Mapping[Any, Term]) -> list[tuple[Term, Term]]:
    """Pairs the variables of two runs, if they call the same stubs in the same order."""
    is_alike = old.keys() == new.keys() and all(old[key].sort == new[key].sort for key in old)
    return [(old[key], new[key]) for key in old] if is_alike else []


def _take_second_definitions(sides: Sides, definitions: Definitions) -> list[Part]:
    """Finds each name to which the change adds a second definition, and returns the first ones."""
    program, new = sides.state.program, sides.formulas(Side.CANDIDATE)
    before = [(name, f.key.id) for f in sides.formulas(Side.BASELINE) for name in parts.defined_names(program, f)]
    added = Counter(name for formula in new for name in parts.defined_names(program, formula))
    dropped, new_ids = Counter(name for name, _ in before), sides.changed(Side.CANDIDATE)
    for name in sorted(added):
        equations = definitions.equations(name)
        if len(equations) > 1 and len(equations) - added[name] + dropped[name] <= 1:
            equations.sort(key=lambda part: (id := part.formula.key.id) in new_ids and (name, id) not in before)
            definitions.take_as_second(equations[0], equations[1:])
    return [part for part, seconds in definitions.seconds.items() if seconds and definitions.defines(part)]


def _differing(sides: Sides, definitions: Definitions) -> set[str]:
    """Returns the names that a changed rule equates or a changed bundle bounds, and all that is computed from them."""
    program, changed = sides.state.program, [*sides.formulas(Side.BASELINE), *sides.formulas(Side.CANDIDATE)]
    found = {name for formula in changed for name in parts.defined_names(program, formula)}
    found |= {formula.label for formula in changed if formula.label and definitions.equations(formula.label)}
    waiting = list(found)
    while waiting:
        name = waiting.pop()
        for formula in definitions.in_force(name):
            for part in definitions.parts_of(formula) if parts.defined_names(program, formula) else ():
                new = part.targets - found if name in part.formula.names else frozenset()
                found |= new
                waiting += new
    return found


def _suspects(definitions: Definitions, ids: Collection[str]) -> list[Part]:
    return [part for id in sorted(ids) for part in suspects_in(definitions, id)]


def _search(query: LossQuery, until: float, also_shown: Sequence[str] = ()) -> LostCase | None:
    found = _decided(query.decide(until))
    return query.case(until, also_shown) if found.sat else None


def _decided(result: SatResult) -> SatResult:
    if result.unknown:
        raise Undecided(result.reason)
    return result
