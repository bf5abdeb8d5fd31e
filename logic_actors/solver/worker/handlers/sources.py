"""Reads tracked items and bindings from their files, and finds the rules that proofs use."""

from contextlib import suppress

from logic_actors.language.errors import CompileError
from logic_actors.language.inputs import Key, Role
from logic_actors.language.program import Program
from logic_actors.language.terms import STRING
from logic_actors.model.items import Reading
from logic_actors.solver.requests import Expected, FindUsed, JudgeBindings, ReadSource
from logic_actors.solver.results import BindingsResult, ExpectationStatus, SourceResult, UsedResult
from logic_actors.solver.worker.indexed_model import compiler_inputs
from logic_actors.solver.worker.state import SolverState
from logic_actors.sources.readings import FilesNeeded, SourceRefusal, ValueQuery, ValueReading


def read(state: SolverState, request: ReadSource) -> SourceResult:
    # The parsers are loaded only by a solver that needs them.
    from logic_actors.sources.symbols import read_symbols
    from logic_actors.sources.values import read_values

    content = request.files[request.path]
    assert content is not None
    textual = _declared_text(state, request)
    queries = [ValueQuery(*value, is_text=value.name in textual) for value in request.values]
    found: list[ValueReading] = []
    for result in read_values(request.path, content, queries):
        if isinstance(result, SourceRefusal):
            return SourceResult(refusal=result.message)
        found.append(result)
    values, lines = {each.name: each.value for each in found}, {each.name: each.line for each in found}
    if not request.symbols:
        return SourceResult(Reading(values), lines)
    linked = read_symbols(request.path, request.symbols, request.files)
    if isinstance(linked, FilesNeeded):
        return SourceResult(needed=linked.paths)
    if isinstance(linked, SourceRefusal):
        return SourceResult(refusal=linked.message)
    return SourceResult(Reading(values, linked.code), lines, linked.origins)


def judge(state: SolverState, request: JudgeBindings) -> BindingsResult:
    from logic_actors.sources.bindings import judge_file

    return BindingsResult(tuple(judge_file(request.bindings, request.content)))


def _declared_text(state: SolverState, request: ReadSource) -> set[str]:
    """Returns the item's names that are declared `str`. The bundles may be part of a write that is not stored yet."""
    program = Program(state.limits)
    for number, text in enumerate(request.declarations):
        with suppress(CompileError):
            program.edit({Key(Role.BUNDLE, str(number)): text})
    return {value.name for value in request.values if program.sort_of(value.name) == STRING}


def find_used(state: SolverState, request: FindUsed) -> UsedResult:
    """Takes the unsat core where there is one, and else every rule that a chain joins to the expectation."""
    used, names, cache = set[str](), set[str](), state.expectations
    for id, item in state.items.items():
        if not isinstance(item, Expected):
            continue
        verdict = None if request.is_patched or id in cache.stale else cache.verdicts.get(id)
        related = [ref for ref in (item.a_ref, item.b_ref) if ref]
        used.update(related)
        if verdict and verdict.status is ExpectationStatus.PASS and verdict.core:
            used.update(formula.key.id for formula in verdict.core)
        else:
            keys = [*compiler_inputs(id, item), *(Key(Role.RULE, ref) for ref in related)]
            names.update(name for key in keys for formula in state.program.formulas(key) for name in formula.names)
    used.update(formula.key.id for formula in state.graph.around(names))
    return UsedResult(tuple(id for id in request.rules if id in used))
