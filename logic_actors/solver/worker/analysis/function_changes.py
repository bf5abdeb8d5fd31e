"""Says of each function that a patch changes whether it does the same, or on which call it differs."""

import ast
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import fields, is_dataclass, replace
from fractions import Fraction
from itertools import islice

from logic_actors.language.formulas import CannotTell, Cut, Formula, Raised
from logic_actors.language.inputs import Key, Role
from logic_actors.language.python import scopes
from logic_actors.language.python.codebase import Codebase
from logic_actors.language.python.definitions import Class, CodeRefusal, Function, Site, Unreadable
from logic_actors.language.python.functions.differences import Difference, Version, difference
from logic_actors.language.python.functions.reach import ChangedFunction, changed_functions
from logic_actors.language.python.functions.signatures import (
    Assignment,
    TypedSignature,
    read_signature,
    seeded_assignments,
)
from logic_actors.language.python.interpreter.constants import constants_under
from logic_actors.language.python.interpreter.display import source_of
from logic_actors.language.python.interpreter.interpreter import Interpreter
from logic_actors.language.python.symbolic.machine import no_names
from logic_actors.language.symbols import CODE
from logic_actors.language.term_builders import FALSE
from logic_actors.language.term_values import TermValues
from logic_actors.language.terms import REAL, Term
from logic_actors.limits import Limits
from logic_actors.solver.function_results import FunctionChange, FunctionRelation
from logic_actors.solver.results import Reason, Status
from logic_actors.solver.worker.analysis.sides import Side, Sides
from logic_actors.solver.worker.backend.decode import Opaque
from logic_actors.solver.worker.backend.engine import Engine, SatResult
from logic_actors.solver.worker.state import SolverState
from logic_actors.text import shortened

FIRST_TRIES = 12
"""How many seeded calls come before Z3. They are cheaper than it, and their arguments are small."""
FEW_TURNS = (6,)
MORE_TRIES = 1000
STEPS_A_CALL = 20_000
LONGEST_RESULT = 200


def solve_for(
    engine: Engine, goal: Term, variables: Sequence[Term], until: float, cuts: Iterable[Cut] = ()
) -> tuple[SatResult, Assignment]:
    """Looks for values of a function's arguments on which a term is true, apart from the model's rules."""
    cuts = tuple(cuts)
    if goal is FALSE and not cuts:
        return SatResult(Status.UNSAT), {}
    formula = Formula(Key(Role.CLAIM), frozenset(variable.args[0] for variable in variables), goal, cuts=cuts)
    result = engine.decide([formula], until)
    if not result.sat or result.model is None:
        return result, {}
    model, values = result.model(), {}
    for variable in variables:
        value = model.value(variable.args[0], variable.sort)
        if isinstance(value, Opaque):
            value = Fraction(value.text.rstrip("?")) if variable.sort is REAL else value.text
        values[variable.args[0]] = value
    return result, values


def readable_function(codebase: Codebase, bundle: str, name: str) -> Function:
    found = codebase.resolve(bundle, name)
    if isinstance(found, Unreadable):
        raise found.refusal()
    if not isinstance(found, Function):
        raise CodeRefusal(Site(bundle, 1), f"`{name}` is no function", "Define it with `def`, at the top level.")
    return found


def stale_code(unreadable: Collection[str], *codebases: Codebase) -> str:
    """Returns a sentence if code was looked at whose tracked file cannot be read, and so may be out of date."""
    ids = sorted(id for id in unreadable if any(id in codebase.consulted for codebase in codebases))
    return f"The file of the tracked item '{ids[0]}' cannot be read, so its code is not known." if ids else ""


def in_words(refusal: CodeRefusal) -> str:
    return f"In bundle '{refusal.site.bundle}', line {refusal.site.line}: {refusal.problem}. {refusal.hint}"


def compare_functions(sides: Sides, found: dict[str, FunctionChange], until: float) -> None:
    """Fills `found` as it goes, so that it is true at any moment."""
    state, codebases, stale = sides.state, [], set[str]()
    for side in (Side.BASELINE, Side.CANDIDATE):
        sides.enter(side)
        stale |= state.prover.taint.ids
        codebases.append(state.program.linker.namespace.library.codebase)
    changed, watchdog = changed_functions(*codebases), state.engine.watchdog
    found.update(dict.fromkeys((each.label for each in changed), FunctionChange(reason=Reason.TIMEOUT.value)))
    for done, each in enumerate(changed):
        if not watchdog.is_past(until):
            share = watchdog.part_of(until, min(1, 2 / (len(changed) - done + 1)))
            change = FunctionComparison(state.engine, state.limits, share).compare(each, *codebases)
            reason = stale_code(stale, *codebases)
            change = FunctionChange(reason=reason) if reason else change
            is_open = change.relation is not FunctionRelation.SAME and each.is_edited
            found[each.label] = change._replace(
                unguarded_in=each.new_bundle if is_open and _is_unused(state, each.name) else ""
            )


def _is_unused(state: SolverState, name: str) -> bool:
    """Whether there are expectations, and yet neither they nor any rule can reach a function."""
    linker = state.program.linker
    readers = linker.readers_of(CODE + each for each in linker.namespace.library.reaching([name]))
    return state.counts[Role.EXPECTATION] > len(state.waived) and all(key.id in state.waived for key in readers)


class FunctionComparison:
    def __init__(self, engine: Engine, limits: Limits, until: float) -> None:
        self._engine = engine
        self._limits = limits
        self._until = until
        self._assumed: dict[str, None] = {}
        self._inexact = False

    def compare(self, changed: ChangedFunction, old: Codebase, new: Codebase) -> FunctionChange:
        found = FunctionChange()
        held = False
        try:
            before = Version(old, readable_function(old, changed.old_bundle, changed.name))
            after = Version(new, readable_function(new, changed.new_bundle, changed.name))
            for signature, is_old in _signatures(before, after):
                held |= found.relation is FunctionRelation.SAME and not is_old
                result = self._on(signature, before, after, is_old)
                if result.relation is FunctionRelation.DIFFERS or not found.reason:
                    found = result
                if result.relation is FunctionRelation.DIFFERS:
                    break
        except CodeRefusal as refusal:
            found = FunctionChange(reason=in_words(refusal))
        if held and found.relation is not FunctionRelation.SAME:
            found = found._replace(reason=f"Calls that fit the old parameters are the same. {found.reason}".strip())
        return found._replace(assumed=tuple(self._assumed), inexact=self._inexact)

    def _on(self, signature: TypedSignature, before: Version, after: Version, is_old: bool) -> FunctionChange:
        """Compares the versions on the calls of one signature."""
        sides, variables = (before, after) if is_old else (after, before), signature.variables()
        constants = [
            c for v in (before, after) for c in constants_under(v.codebase, v.function.site.bundle, v.function.node)
        ]
        seeded = seeded_assignments(variables, list(dict.fromkeys(constants)))
        first = list(islice(seeded, FIRST_TRIES))
        # Most edits show on a small call, which needs only a few turns of each loop to be read.
        found = difference(signature, *sides, self._limits, FEW_TURNS)
        inexact = self._note(found, variables)
        if differs := self._try(signature, (each for each in first if _is_uncut(found, each)), before, after):
            return differs
        if found.cuts:
            found = difference(signature, *sides, self._limits)
            inexact = self._note(found, variables)
            if differs := self._try(signature, first, before, after):
                return differs
        result, values = solve_for(self._engine, found.in_outcome, variables, self._share(0.7), found.cuts)
        if result.sat and (differs := self._try(signature, [values], before, after)):
            return differs
        tries = MORE_TRIES if not result.unsat else MORE_TRIES // 4 if inexact else 0
        if differs := self._try(signature, islice(seeded, tries), before, after):
            return differs
        if not result.unsat:
            return FunctionChange(reason=str(result.reason) or _not_shown(found, inexact))
        return self._rest(signature, found)

    def _note(self, found: Difference, variables: Sequence[Term]) -> bool:
        """Keeps what the comparison leans on, and returns whether that includes floats."""
        inexact = any(run.inexact for run in found.runs) or any(variable.sort is REAL for variable in variables)
        self._inexact |= inexact
        self._assumed |= dict.fromkeys(name for run in found.runs for name in run.assumed)
        return inexact

    def _rest(self, signature: TypedSignature, found: Difference) -> FunctionChange:
        """Says what is left open once the outcomes are proved equal."""
        effects = solve_for(self._engine, found.in_effects, (), self._until)[0]
        if effects.sat:
            reason = "The results agree, but it may change its arguments or call its stubs differently."
        elif effects.unknown:
            reason = effects.reason
        elif found.depends_on_aliases:
            reason = "It is the same unless one object is passed twice, which was not tried."
        elif signature.gap:
            reason = in_words(signature.gap)
        else:
            return FunctionChange(FunctionRelation.SAME)
        return FunctionChange(reason=reason)

    def _share(self, part: float) -> float:
        return self._engine.watchdog.part_of(self._until, part)

    def _try(
        self, signature: TypedSignature, assignments: Iterable[Assignment], before: Version, after: Version
    ) -> FunctionChange | None:
        """Returns the first call on which the versions differ, with floats that round as CPython's do."""
        tried = set()
        for values in assignments:
            if self._engine.watchdog.is_past(self._until):
                break
            with suppress(CannotTell, SyntaxError):
                if (call := signature.source(values)) in tried:
                    continue
                tried.add(call)
                node = ast.parse(call, mode="eval").body
                old, new = (_outcome(version, node) for version in (before, after))
                if old != new:
                    old, new = shortened(old, LONGEST_RESULT), shortened(new, LONGEST_RESULT)
                    return FunctionChange(FunctionRelation.DIFFERS, "", call, old, new)
        return None


def _is_uncut(found: Difference, arguments: Assignment) -> bool:
    values = TermValues(lambda variable: arguments[variable.args[0]])
    try:
        return not any(values.of(cut.when) for cut in found.cuts)
    except (CannotTell, KeyError):
        return False


def _outcome(version: Version, call: ast.expr) -> str:
    interpreter = Interpreter(version.codebase, steps=STEPS_A_CALL, doubles=True)
    name = version.function.name
    outcome = interpreter.evaluate(call, lambda word: version.function if word == name else no_names(word))
    return f"raises {outcome.name}" if isinstance(outcome, Raised) else source_of(outcome.value)


def _not_shown(found: Difference, inexact: bool) -> str:
    if any(run.draws for run in found.runs):
        return "It may differ, depending on what its stubs give. Put a claim about it to both sides."
    if found.unseen:
        return f"It returns {found.unseen}, which cannot be compared."
    if inexact:
        return "It differs in exact arithmetic, but no call was found on which floats differ."
    return "It may differ, but no call was found that shows it."


def _signatures(before: Version, after: Version) -> Iterator[tuple[TypedSignature, bool]]:
    """Yields each family of calls that must be tried, and whether it is the old version's."""
    heads = []
    for version, other in ((before, after), (after, before)):
        lent = {each.arg: each.annotation for each in scopes.parameters(other.function.node) if each.annotation}
        signature = read_signature(version.codebase, version.function, lent)
        if (head := repr(_plain(signature))) in heads:
            return
        heads.append(head)
        yield signature, version is before
        names = [[each.arg for each in side.function.node.args.args] for side in (version, other)]
        starts = [len(side.function.node.args.posonlyargs) for side in (version, other)]
        if names[0] != names[1][: len(names[0])] or starts[0] != starts[1]:
            by_keyword = tuple(replace(each, by_position=not each.by_keyword) for each in signature.parameters)
            yield replace(signature, parameters=by_keyword), version is before


def _plain(value: object) -> object:
    """Returns a signature or a type in a form that two codebases can share."""
    if isinstance(value, tuple):
        return [_plain(part) for part in value]
    if isinstance(value, Class):
        return value.name, list(value.members)
    if is_dataclass(value):
        return type(value).__name__, [_plain(getattr(value, field.name)) for field in fields(value)]
    return value is None if isinstance(value, CodeRefusal) else value
