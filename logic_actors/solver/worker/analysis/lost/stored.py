"""Decides, and caches, whether each stored rule has a definition or a branch that fails on an allowed input."""

from collections.abc import Iterator

from logic_actors.language.inputs import Key, Role
from logic_actors.language.parts import Part, defined_names
from logic_actors.solver import phrases
from logic_actors.solver.results import ExpectationStatus, LostCase
from logic_actors.solver.worker.analysis.cores import Undecided
from logic_actors.solver.worker.analysis.definitions import Definitions
from logic_actors.solver.worker.analysis.lost.branches import BranchQuery
from logic_actors.solver.worker.analysis.lost.encoding import Encoding
from logic_actors.solver.worker.analysis.lost.query import LossQuery
from logic_actors.solver.worker.analysis.sides import NO_PATCH, Patch
from logic_actors.solver.worker.state import SolverState
from logic_actors.solver.worker.verdict_cache import CachedVerdict


def refresh_losing(state: SolverState, until: float, *, retry: bool = False) -> None:
    """The stored rules must be known to be consistent."""
    if state.losing.stale or (retry and state.losing.undecided):
        encoding = Encoding(Definitions(state))
        state.losing.refresh(
            lambda id, share: _decide(encoding, id, share), until, state.engine.watchdog.seconds, retry=retry
        )


def is_lossless(state: SolverState) -> bool:
    """Returns whether the stored rules are known to lose no case."""
    return not (state.losing.stale or state.losing.failing or state.losing.undecided)


def decide_losing(definitions: Definitions, id: str, until: float) -> CachedVerdict:
    """Returns `fail` if the rule loses a case. Without a patch, a cached verdict will do."""
    cache = definitions.state.losing
    if not definitions.patch and id in cache.verdicts and id not in cache.stale:
        return cache.verdicts[id]
    return _decide(Encoding(definitions), id, until)


def stored_case(state: SolverState, id: str, until: float, patch: Patch = NO_PATCH) -> LostCase | None:
    """Returns a case that this rule loses, or None if none is found in time."""
    definitions = Definitions(state, patch)
    queries = _queries(Encoding(definitions), id)
    return next((query.case(until) for query in queries if query.decide(until).sat), None)


def suspects_in(definitions: Definitions, id: str) -> list[Part]:
    """Returns the rule's definitions whose form lets them fail."""
    return [part for part in _equations(definitions, id) if definitions.can_fail(part) and definitions.defines(part)]


def _queries(encoding: Encoding, id: str) -> Iterator[LossQuery | BranchQuery]:
    if suspects := suspects_in(encoding.definitions, id):
        yield LossQuery(encoding, suspects)
    yield BranchQuery(encoding.definitions, id)


def _equations(definitions: Definitions, id: str) -> list[Part]:
    equating = [formula for formula in definitions.formulas_of(id) if defined_names(definitions.state.program, formula)]
    found = [part for formula in equating for part in definitions.parts_of(formula)]
    if any(part.is_unsplit for part in found):
        raise Undecided(f"the parts of {phrases.named('rule', [id])} are too large to check one by one")
    return [part for part in found if part.targets]


def _decide(encoding: Encoding, id: str, until: float) -> CachedVerdict:
    """The footprint has each target, since a declaration or another equation of it changes what is asked.

    A proof may take for granted that what the rule reads has a value: where it has none, another rule is to blame.
    """
    definitions = encoding.definitions
    footprint: set[str | Key] = {Key(Role.RULE, id)}
    try:
        equations = _equations(definitions, id)
    except Undecided as undecided:
        return CachedVerdict(ExpectationStatus.UNKNOWN, undecided.reason, footprint=frozenset(footprint))
    for part in equations:
        footprint |= part.targets
        if definitions.can_fail(part) and not definitions.defines(part):
            footprint |= definitions.sources(part.reads)  # An edit that breaks a cycle makes it a definition.
    for query in _queries(encoding, id):
        result = query.decide(until)
        # The same holds for the equations that a proof read as plain rules.
        equated = [name for name in result.footprint if definitions.of(name) is None and definitions.equations(name)]
        footprint |= {*result.footprint, *definitions.sources(equated)}
        if not result.unsat:
            break
    status = ExpectationStatus.FAIL if result.sat else ExpectationStatus.PASS
    return CachedVerdict(
        ExpectationStatus.UNKNOWN if result.unknown else status, result.reason, footprint=frozenset(footprint)
    )
