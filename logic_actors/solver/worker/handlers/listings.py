"""The names and the rules, written out."""

from logic_actors.language.formulas import Formula
from logic_actors.language.inputs import Key, Role
from logic_actors.language.sorts.entries import with_legal_symbols
from logic_actors.solver.requests import Answer, Export, Statement, Symbols
from logic_actors.solver.worker.state import SolverState


def symbols(book: SolverState, request: Symbols) -> Answer:
    program = book.program
    return Answer({"symbols": {name: (program.sort_of(name), program.is_declared(name)) for name in program.names()}})


def export(book: SolverState, request: Export) -> Answer:
    book.require_whole()
    book.engine.watchdog.restart()
    lines = [declaration.command for declaration in book.program.all_declarations()]
    for id, item in sorted(book.items.items()):
        if isinstance(item, Statement):
            key = Key(Role.BUNDLE if item.is_bundle else Role.RULE, id)
            assertions = [_asserted(book, formula) for formula in book.program.formulas(key)]
            if assertions:
                lines += ["", f"; {key.role} {id}", *assertions]
    return Answer({"script": "\n".join([*lines, "", "(check-sat)", ""])})


def _asserted(book: SolverState, formula: Formula) -> str:
    if formula.script is not None:
        return formula.script.strip()
    return f"(assert {with_legal_symbols(book.engine.asts.expression(formula).sexpr())})"
