"""The backbone: the names that have the same value in every solution."""

from collections import deque
from collections.abc import Collection

import z3

from logic_actors.language.formulas import Formula
from logic_actors.language.terms import BOOL, SmtSort
from logic_actors.solver.worker.backend.connectives import differs
from logic_actors.solver.worker.backend.decode import Found
from logic_actors.solver.worker.backend.engine import SMALL
from logic_actors.solver.worker.search.prover import Prover
from logic_actors.solver.worker.search.query import Premises

BATCH = 16


def find_backbone(prover: Prover, premises: Premises, until: float, forced: dict[str, Found]) -> bool:
    """Adds each name to `forced` as it is proved, so that a timeout loses none. Returns whether it found all."""
    first = prover.solve(premises, until, list(prover.program.names()))
    if not first.sat:
        return False
    complete, waiting = True, dict(first.values)
    # The added premises are known to be satisfiable, so queries on components that they do not reach leave them out.
    reached = prover.closure(premises).free
    elsewhere = Premises(removed=premises.removed)
    while waiting:
        name = next(reversed(waiting))
        given = premises if name in reached or prover.witness.unsettled else elsewhere
        component = prover.closure(given, [name])
        candidates = {each: waiting.pop(each) for each in sorted(component.free) if each in waiting}
        if len(component.formulas) <= SMALL or not _by_consequences(
            prover, component.formulas, candidates, until, forced
        ):
            complete &= _by_refutation(prover, given, candidates, until, forced)
        if waiting and prover.engine.watchdog.is_past(until):
            return False
    return complete


def _by_consequences(
    prover: Prover, formulas: Collection[Formula], candidates: dict[str, Found], until: float, forced: dict[str, Found]
) -> bool:
    """Uses Z3's SAT solver, which is hundreds of times faster but takes only Booleans. Returns whether it could."""
    asts = prover.engine.asts
    if any(formula.shared for formula in formulas) or any(prover.sort_of(name) != BOOL for name in candidates):
        return False
    goal = z3.Goal(ctx=asts.context)
    goal.add([asts.expression(formula) for formula in formulas])
    if not z3.Probe("is-propositional", asts.context)(goal):
        return False
    solver = z3.SolverFor("QF_FD", asts.context)
    solver.add(goal)
    constants = {name: asts.wrap(asts.constant(name, BOOL)) for name in candidates}
    names = {constant.get_id(): name for name, constant in constants.items()}
    found = prover.engine.run(solver, until, lambda: solver.consequences([], list(constants.values())))
    if not isinstance(found, tuple) or found[0] != z3.sat:
        return False
    for implication in found[1]:
        literal = implication.arg(1)
        name = names[(literal.arg(0) if z3.is_not(literal) else literal).get_id()]
        forced[name] = candidates[name]
    return True


def _by_refutation(
    prover: Prover, premises: Premises, candidates: dict[str, Found], until: float, forced: dict[str, Found]
) -> bool:
    """Asks for a batch of names all to differ at once. An unsat core with only one of them proves it forced."""
    waiting = deque(
        differs({name: value}, prover.sort_of, isinstance(prover.sort_of(name), SmtSort))
        for name, value in candidates.items()
    )
    complete = True
    while waiting and not prover.engine.watchdog.is_past(until):
        batch = [waiting.popleft() for _ in range(min(BATCH, len(waiting)))]
        while batch:
            result = prover.solve(premises.plus(*batch), until)
            if result.sat:
                break
            blamed = [each for each in batch if each in result.core] if result.unsat else batch
            if len(blamed) == 1:
                [name] = blamed[0].names
                if result.unsat:
                    forced[name] = candidates[name]
                complete &= result.unsat
            waiting += blamed[1:]
            dropped = blamed[1:] or blamed
            batch = [each for each in batch if each not in dropped]
    return complete and not waiting
