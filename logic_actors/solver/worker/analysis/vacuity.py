"""Finds the conditions of implications, and the expectations that can never come into play."""

from collections.abc import Iterator

import z3

from logic_actors.errors import Code, Notice
from logic_actors.language import parts
from logic_actors.language.errors import CompileError, Place
from logic_actors.language.formulas import Formula
from logic_actors.language.inputs import Key, Role
from logic_actors.model.items import ExpectationKind
from logic_actors.solver import phrases
from logic_actors.solver.requests import Expected
from logic_actors.solver.worker.analysis.cores import Undecided
from logic_actors.solver.worker.backend.connectives import premise_of
from logic_actors.solver.worker.search.query import Premises, RuleReading
from logic_actors.solver.worker.state import SolverState

NO_RULES = Premises(reading=RuleReading.BUNDLES_ONLY)


def vacuous(state: SolverState, id: str, until: float) -> Notice | None:
    """Warns of an expectation whose facts or condition the declarations alone forbid. Raises Undecided.

    Code is no declaration: `never f(x) < 0` is a real proof about `f`, and `never LIMIT > 5` about `LIMIT`.
    """
    expected, key = state.items[id], Key(Role.EXPECTATION, id)
    if not isinstance(expected, Expected) or expected.claim is None:
        return None
    if not (claim := state.program.formulas(key)):
        return phrases.asserts_nothing(id)
    if expected.kind not in (ExpectationKind.ALWAYS, ExpectationKind.NEVER):
        return None
    is_always, facts = expected.kind is ExpectationKind.ALWAYS, state.formulas(Role.EXPECTATION_FACTS, [id])
    conditions = parts.plain_conditions(state.program, key, of_implications=is_always)
    if claim[0].script is not None and not _uses_definitions(state, key):
        conditions = [[each] for _, each in asserted_conditions(state, claim[0])] if is_always else [[*claim]]
    for what, condition in [("facts", []), *(("condition" if is_always else "claim", each) for each in conditions)]:
        if facts or condition:
            result = state.prover.solve(NO_RULES.plus(*facts, *condition), until)
            if result.unknown:
                raise Undecided(result.reason)
            if result.unsat:
                return phrases.vacuous(id, what)
    return None


def require_assertion(state: SolverState, key: Key) -> None:
    """Refuses an SMT-LIB claim that asserts nothing, and so would always hold."""
    if not state.program.formulas(key):
        hint = "Put the condition in `(assert ...)`."
        raise CompileError(key, Code.PARSE_ERROR, "the claim has no `assert`", hint, Place(1, 1))


def asserted_conditions(state: SolverState, formula: Formula) -> Iterator[tuple[str, Formula]]:
    """Yields the text and the formula of the condition of each implication that SMT-LIB text asserts outright."""
    waiting = [state.engine.asts.expression(formula)] if formula.script is not None else []
    seen = set()
    while waiting:
        if (part := waiting.pop()).get_id() in seen:
            continue
        seen.add(part.get_id())
        if z3.is_and(part):
            waiting += reversed(part.children())
        elif z3.is_implies(part):
            yield " ".join(part.arg(0).sexpr().split()), premise_of(formula, part)


def _uses_definitions(state: SolverState, key: Key) -> bool:
    declarations = state.program.declarations_for(state.program.formulas(key)[0])
    return any(each.command.lstrip("( ").startswith("define-") for each in declarations)
