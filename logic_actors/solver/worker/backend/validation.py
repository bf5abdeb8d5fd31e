"""Loads an edit's SMT-LIB text into Z3, since only Z3 can tell whether it is well formed."""

from collections.abc import Collection

from logic_actors.errors import Code
from logic_actors.language.errors import CompileError, Place, describe
from logic_actors.language.inputs import Key, Role
from logic_actors.language.program import Edit, Program
from logic_actors.solver.worker.backend.engine import Engine
from logic_actors.solver.worker.backend.smtlib import Rejected


def validate_smtlib(engine: Engine, program: Program, edit: Edit, texts: Collection[Key], *, probe: bool) -> None:
    """Raises CompileError if Z3 rejects a text. With `probe`, each formula is also asserted once."""
    try:
        engine.forget(edit.redefined)
        if edit.declared and any(declaration.permanent for declaration in edit.declared):
            engine.take_own_context()
        for declaration in edit.declared:
            engine.asts.reader().declare(declaration)
        for key in edit.recompiled:
            for formula in program.formulas(key):
                if formula.shared:
                    engine.asts.of(formula)
                    if probe:
                        engine.try_asserting(formula)
    except Rejected as rejected:
        cause = next((key for key in texts if key.role is Role.BUNDLE), next(iter(texts)))
        key = rejected.key or cause
        problem, place = rejected.problem, Place(rejected.line, rejected.column)
        hint = "Check the sorts and the number of arguments, and that every name is declared."
        if key not in texts:
            problem = f"it would not compile after this change to {describe(cause)}: {problem}"
            hint = "Change both in one logic_apply."
        error = CompileError(key, Code.PARSE_ERROR, problem, hint, place)
        error.culprit = cause.id
        raise error from None
