"""Checks the two models that a hook guards: the session's, and the project's `logic.toml`."""

import hashlib
import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from logic_actors.actors.service import Service
from logic_actors.errors import Code, Notice, ToolError, WarningCode
from logic_actors.hooks.conversation import Standing, file_mark, file_status
from logic_actors.language.values import to_wire
from logic_actors.limits import Limits
from logic_actors.model import Expectation, Model, Tracked
from logic_actors.model.items import compact_json, joined
from logic_actors.model.views import Detail
from logic_actors.rule_files.reading import read_model_file
from logic_actors.rule_files.solving import LoneSolver, with_solver
from logic_actors.session.session import Session
from logic_actors.solver import phrases
from logic_actors.solver.requests import Check, Hypothesis
from logic_actors.solver.results import CheckResult, ExpectationResult, ExpectationStatus, Status
from logic_actors.store.paths import SessionPaths
from logic_actors.text import brief, quoted

MODEL_FILE = "logic.toml"
CODE_PREFIX = "the code of "
_CHECK = Check(Hypothesis(), Detail.MORE)
# With one of these, an expectation may pass only because the inputs that would break it have dropped out.
_CAVEATS = (WarningCode.MAY_RAISE,)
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
        return session.sources.paths, session.notices()

    async def check(session: Session) -> tuple[list[str], Verdicts]:
        if not session.model.all(Expectation):
            return [], Verdicts()
        checked = await session.solve(_CHECK, service.limits.solve_seconds)
        return session.sources.paths, _verdicts(session.model, checked, [*notices, *session.notices()])

    watched, notices = await service.visit(session_id, sync)
    store_files, files = _statuses(SessionPaths(service.store, session_id)), _marks(root, watched)
    watched, verdicts = await service.visit(session_id, check)
    return replace(verdicts, files=_unmarked(watched) | files, store_files=store_files)


def check_model_file(root: Path, limits: Limits, watched: Collection[str]) -> Verdicts:
    """Check the project's model file, if it has one. `watched` are the files that it was last known to depend on."""

    async def check(solver: LoneSolver) -> tuple[list[str], Verdicts]:
        warnings = await solver.load()
        checked = await solver.ask(_CHECK, limits.solve_seconds)
        return solver.paths, _verdicts(solver.source.model, checked, warnings)

    for _ in range(_MOST_ROUNDS):
        files = _marks(root, [MODEL_FILE, *watched])
        if not os.path.lexists(root / MODEL_FILE):
            return Verdicts(files={MODEL_FILE: files[MODEL_FILE]})
        try:
            if not (root / MODEL_FILE).is_file():
                raise ToolError(Code.INVALID_REQUEST, "It is not a plain file.")
            source = read_model_file(root / MODEL_FILE, limits)
            files = _marks(root, {item.path for item in source.model.all(Tracked).values()} - files.keys()) | files
            watched, verdicts = with_solver(source, limits, check)
        except (ToolError, OSError) as error:
            if isinstance(error, ToolError) and error.code in (Code.BUSY, Code.SOLVER_ERROR):
                raise
            return Verdicts(unloadable=str(error), files=files)
        if files.keys() >= set(watched):
            break
    return replace(verdicts, files={path: files.get(path, ["", ""]) for path in (MODEL_FILE, *watched)})


def _statuses(paths: SessionPaths) -> dict[str, str]:
    # The snapshot is rewritten some time after each change, and holds nothing new while there is a journal.
    stored = [paths.journal] if os.path.exists(paths.journal) else [paths.journal, paths.snapshot]
    return {path: file_status(path) for path in stored}


def _marks(root: Path, paths: Iterable[str]) -> dict[str, list[str]]:
    return {path: file_mark(root, path) for path in paths}


def _unmarked(paths: Iterable[str]) -> dict[str, list[str]]:
    """Return marks that no file matches."""
    return {path: ["", ""] for path in paths}


def _verdicts(model: Model, checked: CheckResult, notices: Iterable[Notice]) -> Verdicts:
    side, judged = checked.baseline, set(checked.expectation_ids)
    warnings = [*notices, *checked.warnings]
    verdicts = Verdicts(
        readings=_readings(model),
        caveats={f"{each.code} {each.details.get('id')}": each.message for each in warnings if each.code in _CAVEATS},
        sync=[each for each in notices if each.code in (WarningCode.SOURCE_CHANGED, WarningCode.EXPECTATION_FAILS)],
    )
    causes = [item.unreadable for item in model.all(Tracked).values() if item.unreadable]
    if side.status is Status.UNSAT:
        causes = [f"The rules contradict each other{f': {phrases.clash(side.blame)}' if side.blame else ''}."]
    # This goes through the model's expectations, not the solver's, so that one left out is never taken to pass.
    for id, expectation in model.all(Expectation).items():
        is_judged = id in judged and side.status is not Status.UNSAT
        result = side.expectations.of(id) if is_judged else ExpectationResult(reason=side.reason)
        if result.status is ExpectationStatus.PASS:
            verdicts.standings[id] = Standing.PASSES
            continue
        claim = f"`{brief(joined(expectation.claim), 200)}`" if expectation.claim else ""
        subject = f"{quoted(id, 80)} ({f'{expectation.kind} {claim}'.strip()})"
        if expectation.waived:
            standing, sentence = Standing.DROPPED, f"{subject} does not pass, and was waived."
        elif result.status is ExpectationStatus.FAIL:
            standing, sentence = Standing.FAILS, f"{subject} fails{phrases.how_it_fails(result)}."
        else:
            cause = " ".join(causes[:2]) or f"The solver's reason: {result.reason}."
            standing, sentence = Standing.UNDECIDED, f"{subject} cannot be decided. {brief(cause, 400)}"
        verdicts.standings[id] = standing
        verdicts.sentences[id] = f"{sentence} Its reason: {brief(expectation.motivation.rationale, 200)}"
    return verdicts


def _readings(model: Model) -> dict[str, str]:
    readings = {}
    for item in model.all(Tracked).values():
        if item.reading:
            for name, value in item.reading.values.items():
                readings[f"`{name}` in {item.path}"] = compact_json(to_wire(value))
            if item.reading.code:
                subject = f"{CODE_PREFIX}{', '.join(item.symbols)} in {item.path}"
                readings[subject] = hashlib.sha256(item.reading.code.encode()).hexdigest()[:16]
    return readings
