"""Checks the models that a hook guards: the session's, and the project's `logic.toml` files."""

import hashlib
import os
import posixpath
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from logic_actors.actors.service import Service
from logic_actors.errors import Code, Notice, ToolError, WarningCode
from logic_actors.hooks.conversation import Standing, file_mark, file_status
from logic_actors.language.values import to_wire
from logic_actors.limits import Limits
from logic_actors.model import Binding, Expectation, Model, Tracked
from logic_actors.model.items import compact_json, joined
from logic_actors.model.views import Detail
from logic_actors.rule_files.checking import GateResult, check_with
from logic_actors.rule_files.reading import read_model_file
from logic_actors.rule_files.solving import LoneSolver, with_solver
from logic_actors.session.binding_watch import stale_in
from logic_actors.session.session import Session
from logic_actors.solver import phrases
from logic_actors.solver.requests import Check, Hypothesis
from logic_actors.solver.results import CheckResult, ExpectationResult, ExpectationStatus, Status
from logic_actors.store.paths import SessionPaths
from logic_actors.text import brief, one_line, quoted

CODE_PREFIX = "the code that "
TRACKED_PREFIX = "the tracking of "
_OF_A_SYNC = (WarningCode.SOURCE_CHANGED, WarningCode.EXPECTATION_FAILS)
# With one of these, an expectation may pass only because the inputs that would break it have dropped out.
_CAVEATS = (WarningCode.MAY_RAISE, WarningCode.CASES_LOST, WarningCode.VACUOUS)
_MOST_ROUNDS = 3


@dataclass(frozen=True)
class Verdicts:
    """How a model's expectations stand."""

    standings: dict[str, Standing] = field(default_factory=dict)
    sentences: dict[str, str] = field(default_factory=dict)
    """What to say of each expectation that does not pass."""
    readings: dict[str, str] = field(default_factory=dict)
    caveats: dict[str, str] = field(default_factory=dict)
    """The messages of the warnings that weaken a pass, each under a key that outlasts its example."""
    checks: dict[str, str] = field(default_factory=dict)
    """What a model file says is to be checked. An edit to one of these can hide a failure."""
    sync: list[Notice] = field(default_factory=list)
    """The warnings of bringing the session in line with its files, if this check was the one to do so."""
    unloadable: str = ""
    """Why the model file cannot be loaded. Nothing is then known of its expectations."""
    files: dict[str, list[str]] = field(default_factory=dict)
    store_files: dict[str, str] = field(default_factory=dict)
    """These two are taken before the check, so that a change which comes during it is seen by the next event."""


async def check_session(service: Service, session_id: str, root: Path) -> Verdicts:
    async def sync(session: Session) -> tuple[list[str], list[Notice]]:
        await session.sync()
        return session.sources.paths(session.model), session.notices()

    async def check(session: Session) -> tuple[list[str], Verdicts]:
        if not session.model.all(Expectation):
            return [], Verdicts()
        checked = await session.solve(Check(Hypothesis(), Detail.MORE), service.limits.solve_seconds)
        verdicts = _session_verdicts(session.model, checked, [*notices, *session.notices()])
        verdicts.caveats.update(_stale(await session.sources.stale_bindings(session.model)))
        return session.sources.paths(session.model), verdicts

    watched, notices = await service.visit(session_id, sync)
    store_files, files = _statuses(SessionPaths(service.store, session_id)), _marks(root, watched)
    watched, verdicts = await service.visit(session_id, check)
    return replace(verdicts, files=_unmarked(watched) | files, store_files=store_files)


def check_model_file(root: Path, name: str, limits: Limits, watched: Collection[str]) -> Verdicts:
    """Check a model file, if it exists. `watched` are the files that it was last known to depend on."""
    file = root / name

    def from_root(paths: Iterable[str]) -> set[str]:
        return {posixpath.join(posixpath.dirname(name), path) for path in paths}

    async def check(solver: LoneSolver) -> tuple[set[str], Verdicts]:
        model = solver.source.model
        verdicts = _file_verdicts(model, await check_with(solver, limits.solve_seconds))
        verdicts.caveats.update(_stale(await stale_in(file.parent, model)))
        return from_root(solver.paths), verdicts

    for _ in range(_MOST_ROUNDS):
        files = _marks(root, [name, *watched])
        if not os.path.lexists(file):
            return Verdicts(files={name: files[name]})
        try:
            if not file.is_file():
                raise ToolError(Code.INVALID_REQUEST, "It is not a plain file.")
            source = read_model_file(file, limits)
            named = from_root(item.path for item in source.model.items.values() if isinstance(item, Tracked | Binding))
            files = _marks(root, named - files.keys()) | files
            watched, verdicts = with_solver(source, limits, check)
        except (ToolError, OSError) as error:
            if isinstance(error, ToolError) and error.code in (Code.BUSY, Code.SOLVER_ERROR):
                raise
            return Verdicts(unloadable=str(error), files=files)
        if files.keys() >= set(watched):
            break
    kept = files.keys() & {name, *named, *watched}
    return replace(verdicts, files=_unmarked(watched) | {path: files[path] for path in kept})


def _stale(bindings: Iterable[Binding]) -> dict[str, str]:
    return {
        f"{WarningCode.STALE_BINDING} {each.id}": f"{each.path} no longer has the code that {quoted(each.id, 80)} "
        f"quotes, so {phrases.ids(each.related_rule_ids)} may be out of date. Compare them, and update the model."
        for each in bindings
        if each.related_rule_ids
    }


def _statuses(paths: SessionPaths) -> dict[str, str]:
    # The snapshot is rewritten some time after each change, and holds nothing new while there is a journal.
    stored = [paths.journal] if os.path.exists(paths.journal) else [paths.journal, paths.snapshot]
    return {path: file_status(path) for path in stored}


def _marks(root: Path, paths: Iterable[str]) -> dict[str, list[str]]:
    return {path: file_mark(root, path) for path in paths}


def _unmarked(paths: Iterable[str]) -> dict[str, list[str]]:
    """Return marks that no file matches."""
    return {path: ["", ""] for path in paths}


def _session_verdicts(model: Model, checked: CheckResult, notices: list[Notice]) -> Verdicts:
    side = checked.baseline
    judged = () if side.status is Status.UNSAT else checked.expectation_ids
    conflict = (side.blame.ids if side.blame else []) if side.status is Status.UNSAT else None
    results = {id: side.expectations.of(id) for id in judged}
    verdicts = _verdicts(model, results, side.reason, conflict, [*notices, *checked.warnings])
    return replace(verdicts, sync=[notice for notice in notices if notice.code in _OF_A_SYNC])


def _file_verdicts(model: Model, gate: GateResult) -> Verdicts:
    results = dict.fromkeys(gate.passed, ExpectationResult(ExpectationStatus.PASS))
    results |= {id: ExpectationResult(reason=reason) for id, reason in gate.undecided.items()}
    for failure in gate.failures:
        results[failure.id] = ExpectationResult(ExpectationStatus.FAIL, failure.reason, failure.counterexample)
    conflict = gate.conflict if gate.status is Status.UNSAT else None
    return replace(_verdicts(model, results, gate.reason, conflict, gate.warnings), checks=_checks(model))


def _checks(model: Model) -> dict[str, str]:
    checks = {quoted(id, 80): _statement(one) for id, one in model.all(Expectation).items() if not one.waived}
    for item in model.all(Tracked).values():
        for name in (*(value.name for value in item.values), *item.symbols):
            checks[f"{TRACKED_PREFIX}`{name}`"] = item.path
    return checks


def _statement(expectation: Expectation) -> str:
    claim = f"`{one_line(joined(expectation.claim))}`" if expectation.claim else ""
    facts = f"given {compact_json(dict(sorted(expectation.facts.items())))}" if expectation.facts else ""
    return " ".join(filter(None, [expectation.heading, claim, expectation.a_ref, expectation.b_ref, facts]))


def _verdicts(
    model: Model,
    results: Mapping[str, ExpectationResult],
    reason: str,
    conflict: list[str] | None,
    notices: list[Notice],
) -> Verdicts:
    """An expectation with no result is undecided for `reason`. `conflict` is None unless the rules contradict."""
    caveats = {
        f"{each.code} {each.details.get('id') or each.details.get('rule')}": each.message
        for each in notices
        if each.code in _CAVEATS
    }
    verdicts = Verdicts(readings=_readings(model), caveats=caveats)
    causes = [item.unreadable for item in model.all(Tracked).values() if item.unreadable]
    if conflict is not None:
        causes = [f"The rules contradict each other ({phrases.ids(conflict)})."]
    for id, expectation in model.all(Expectation).items():
        result = results.get(id) or ExpectationResult(reason=reason)
        if result.status is ExpectationStatus.PASS and not expectation.waived:
            verdicts.standings[id] = Standing.PASSES
            continue
        if expectation.waived:
            standing, state = Standing.DROPPED, "was waived."
        elif result.status is ExpectationStatus.FAIL:
            standing, state = Standing.FAILS, f"fails{phrases.how_it_fails(result)}."
        else:
            cause = " ".join(causes[:2]) or f"The solver's reason: {result.reason}."
            standing, state = Standing.UNDECIDED, f"cannot be decided. {brief(cause, 400)}"
        claim, why = brief(_statement(expectation), 300), brief(expectation.motivation.rationale, 200)
        verdicts.standings[id] = standing
        verdicts.sentences[id] = f"{quoted(id, 80)} ({claim}) {state} It is there because: {why}"
    return verdicts


def _readings(model: Model) -> dict[str, str]:
    readings = {}
    for item in model.all(Tracked).values():
        if item.reading:
            for name, value in item.reading.values.items():
                readings[f"`{name}` in {item.path}"] = compact_json(to_wire(value))
            if item.reading.code:
                subject = f"{CODE_PREFIX}{quoted(item.id, 80)} tracks in {item.path}"
                readings[subject] = hashlib.sha256(item.reading.code.encode()).hexdigest()[:16]
    return readings
