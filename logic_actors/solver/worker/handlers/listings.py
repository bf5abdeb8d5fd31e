"""Lists the model's names, and exports its rules as SMT-LIB."""

from logic_actors.language.formulas import Formula
from logic_actors.language.inputs import Key, Role
from logic_actors.language.sorts.entries import declare_constant, with_legal_symbols
from logic_actors.solver.requests import Export, Statement, Symbols
from logic_actors.solver.results import ExportResult, SymbolsResult
from logic_actors.solver.worker.state import SolverState


def symbols(state: SolverState, request: Symbols) -> SymbolsResult:
    program = state.program
    sorts = {name: str(program.sort_of(name)) for name in program.names()}
    return SymbolsResult(sorts, frozenset(filter(program.is_declared, sorts)))


def export(state: SolverState, request: Export) -> ExportResult:
    state.require_whole()
    state.engine.watchdog.restart()
    lines = [declaration.command for declaration in state.program.all_declarations()]
    for id, item in sorted(state.items.items()):
        if isinstance(item, Statement):
            key = Key(Role.BUNDLE if item.is_bundle else Role.RULE, id)
            assertions = [_asserted(state, formula) for formula in state.program.formulas(key)]
            if assertions:
                lines += ["", f"; {key.role} {id}", *assertions]
    return ExportResult("\n".join([*lines, "", "(check-sat)", ""]))


def _asserted(state: SolverState, formula: Formula) -> str:
    if formula.script is not None:
        return formula.script.strip()
    program = state.program
    drawn = sorted(formula.names.difference(program.names())) if formula.draws else ()
    lines = [declare_constant(name, state.prover.sort_of(name)) for name in drawn]
    lines += [f"; Taken to hold where {cut.what} (line {cut.line})" for cut in formula.cuts[:1]]
    return "\n".join([*lines, f"(assert {with_legal_symbols(state.engine.asts.expression(formula).sexpr())})"])
