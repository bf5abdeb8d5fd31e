"""Finds an allowed input on which a branch, `implies(condition, name == expression)`, has no value for its name.

A branch is checked as a definition is, but its name stays an input, since nothing gives it a value elsewhere.
"""

from collections.abc import Iterator
from dataclasses import replace

from logic_actors.language import parts
from logic_actors.language.formulas import Formula
from logic_actors.language.term_builders import TRUE
from logic_actors.solver.replayed import Replayed
from logic_actors.solver.results import LossReason, LostCase, Status
from logic_actors.solver.worker.analysis.definitions import Definitions
from logic_actors.solver.worker.analysis.examples import find_example, simplified_example
from logic_actors.solver.worker.backend.connectives import about, names_in, negated, not_all, raises
from logic_actors.solver.worker.backend.decode import on_wire
from logic_actors.solver.worker.backend.engine import SatResult
from logic_actors.solver.worker.search.query import STORED, Premises


class BranchQuery:
    """One search among the branches of a rule."""

    def __init__(self, definitions: Definitions, id: str) -> None:
        self._definitions, self._id, self._prover = definitions, id, definitions.state.prover
        formulas = definitions.formulas_of(id)
        self.branches = [each for formula in formulas for each in parts.branches_of(self._prover.program, formula)]

    def decide(self, until: float) -> SatResult:
        """Returns `sat` if a branch can fail, with the names that the answer depends on as the footprint.

        A proof does not depend on the rules on a branch's name, and a new declaration compiles the rule again.
        """
        result, footprint = SatResult(Status.UNSAT), set[str]()
        for branch in self.branches:
            targets = branch.equation.targets
            reads = branch.equation.reads.union(names_in(branch.conditions))
            for reason, failure in self._failures(branch.equation, reads, footprint):
                premises = self._without_value(branch).plus(*branch.conditions, *failure)
                found = self._prover.solve(premises, until)
                footprint |= (
                    set(names_in(found.core)) - targets if found.unsat else {*found.footprint, *reads, *targets}
                )
                if found.sat:
                    self._found = branch, reason, premises, sorted(reads)
                    return replace(found, footprint=footprint)
                result = found if found.unknown else result
        return replace(result, footprint=footprint)

    def case(self, until: float) -> LostCase:
        """Returns the case that `decide` has just found."""
        branch, reason, premises, reads = self._found
        inputs = self._definitions.inputs(reads)
        part, known = branch.equation, self._prover.program.names()
        found = find_example(self._prover, premises, until, [*inputs, *sorted(part.formula.names.intersection(known))])
        values = simplified_example(self._prover, premises, found, inputs, until).values if found.sat else {}
        exception = parts.exception_raised(part, values) if values and reason is LossReason.RAISES else ""
        example = {name: values[name] for name in inputs if name in values}
        example = Replayed(example, values.replay) if isinstance(values, Replayed) else example
        return LostCase(self._id, reason, on_wire(example), min(part.targets, key=len), exception)

    def _failures(
        self, part: parts.Part, reads: frozenset[str], footprint: set[str]
    ) -> Iterator[tuple[LossReason, list[Formula]]]:
        """Yields each way in which the branch's form lets it fail. One on a cycle or a defined name is a plain rule."""
        definitions, formula = self._definitions, part.formula
        ways = list[tuple[LossReason, list[Formula]]]()
        if formula.defined is not None:
            ways.append((LossReason.RAISES, [raises(formula)]))
        for reason, term in ((LossReason.NOT_WHOLE, part.whole), (LossReason.OUTSIDE_DECLARATION, part.fits)):
            if term is not TRUE:
                ways.append((reason, [about([formula], negated(term))]))
        if (declared := definitions.declarations(part)) and not parts.is_literal_within(part, declared):
            ways.append((LossReason.OUTSIDE_DECLARATION, [formula, not_all(declared)]))
        if ways:
            sources = definitions.sources(reads)
            if part.targets.isdisjoint(sources) and not any(map(definitions.equations, part.targets)):
                yield from ways
            else:
                footprint |= sources | part.targets

    def _without_value(self, branch: parts.BranchEquation) -> Premises:
        """Returns the rules without their parts that mention the branch's name."""
        definitions, targets = self._definitions, branch.equation.targets
        users = dict.fromkeys(formula for name in sorted(targets) for formula in definitions.in_force(name))
        rest = [part.formula for formula in users for part in definitions.parts_of(formula)]
        rules = definitions.patch.applied_to(STORED).without(users)
        return rules.plus(*(formula for formula in rest if targets.isdisjoint(formula.names)))
