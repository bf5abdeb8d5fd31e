"""`logic-actors rules`."""

import json
import math
import os
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click
import trio

from logic_actors.actors.rule_transfer import load_into, rebase_tracked, session_source
from logic_actors.actors.service import Service
from logic_actors.errors import Code, Notice, ToolError
from logic_actors.limits import Limits
from logic_actors.model import Binding, Tracked
from logic_actors.rule_files.checking import GateVerdict, check_model
from logic_actors.rule_files.reading import read_model_file
from logic_actors.rule_files.solving import LoneSolver, with_solver
from logic_actors.rule_files.source import Source
from logic_actors.rule_files.writing import model_as_toml
from logic_actors.session.binding_watch import stale_in, stale_notice
from logic_actors.solver.function_results import CasesResult
from logic_actors.solver.requests import Export, FindCases, Review
from logic_actors.solver.results import ReviewResult
from logic_actors.sources.bindings import judge_bindings
from logic_actors.sources.reader import FolderReader
from logic_actors.text import counted, did_you_mean, listed
from logic_actors.tools.logic.render.review import review_record, with_stale_bindings
from logic_actors.tools.logic.review import DEFAULT_LIMIT
from transport.cli import Mistake
from transport.cli.options import json_option, local_root, run_service, session_option, store_option
from transport.cli.rules_report import check_record, check_report, review_report, warning_line

_EXIT_STATUS = {GateVerdict.PASSED: 0, GateVerdict.FAILED: 1, GateVerdict.UNDECIDED: 3}
_MOST_SECONDS = 24 * 3600
_FILE = click.Path(dir_okay=False, readable=False, path_type=Path)


def _seconds(context: click.Context, option: click.Parameter, given: float) -> float:
    if not 0 < given < math.inf:
        raise click.BadParameter("give a number of seconds above 0.")
    return min(given, _MOST_SECONDS)


timeout_option = click.option(
    "--timeout", metavar="SECONDS", default=30.0, callback=_seconds, help="The solver's time. Default: 30."
)


@click.group("rules")
def command() -> None:
    """Put a model under review and in CI, as a TOML file."""


@command.command()
@click.argument("file", type=_FILE, required=False)
@click.option("--bindings", is_flag=True, help="Also look for each code binding's excerpt, under the current folder.")
@click.option(
    "--strict",
    is_flag=True,
    help="Also fail if a rule can raise or has no result for some input, or on a vacuous claim or a hyphenated name.",
)
@timeout_option
@json_option
@session_option
@store_option
def check(
    file: Path | None, bindings: bool, strict: bool, timeout: float, as_json: bool, session: str, store: Path
) -> None:
    """Check FILE (TOML, or an SMT-LIB script), else the session.

    \b
    Exit 0  the rules are consistent, and every expectation passes or is waived
    Exit 1  a contradiction, a failing expectation, an unreadable tracked file, a stale binding, or what --strict finds
    Exit 2  a mistake in the file or the command
    Exit 3  the solver could not decide
    """
    limits = Limits.from_environment(os.environ)
    with _progress() as show:
        source = _source(file, session, store, limits, show)
        if file is not None and not source.model.items:
            raise ToolError(
                Code.INVALID_REQUEST, f"{file} has no items, so there is nothing to check. Export it again."
            )
        show(f"Checking {counted(len(source.model.items), 'item')}")
        source, gate = check_model(source, limits, timeout)
        gate.is_strict = strict
        if bindings:
            show("Looking for the bound code")
            gate.bindings = trio.run(judge_bindings, source.model.all(Binding).values(), FolderReader(Path.cwd()))
        elif gate.passed and (stale := [each for each in _stale(source, file) if each.related_rule_ids]):
            gate.warnings.append(_stale_warning(stale))
    if as_json:
        click.echo(json.dumps(check_record(source, gate), indent=2))
    else:
        _print(check_report(source, gate))
    sys.exit(_EXIT_STATUS[gate.verdict])


@command.command()
@click.argument("file", type=_FILE, required=False)
@click.option("--limit", type=click.IntRange(min=1), default=DEFAULT_LIMIT, help="The most findings.")
@timeout_option
@json_option
@session_option
@store_option
def review(file: Path | None, limit: int, timeout: float, as_json: bool, session: str, store: Path) -> None:
    """List what is wrong or doubtful in FILE, else in the session. It only advises: `check` is the gate."""

    async def reviewed(solver: LoneSolver) -> ReviewResult:
        # In a file, text that does not compile is a mistake. A session may have inherited it, and gets a finding.
        if file is not None:
            await solver.load()
        return await solver.ask(Review(limit), timeout)

    limits = Limits.from_environment(os.environ)
    with _progress() as show:
        source = _source(file, session, store, limits, show)
        show(f"Reviewing {counted(len(source.model.items), 'item')}")
        result = with_stale_bindings(with_solver(source, limits, reviewed), _stale(source, file), limit)
    _print_notices(source)
    if any(item.unreadable for item in source.model.all(Tracked).values()):
        result = result._replace(complete=False)
    if as_json:
        click.echo(json.dumps(review_record(result), indent=2))
    else:
        _print(review_report(source, result, limit))


@command.command()
@click.argument("function")
@click.argument("file", type=_FILE, required=False)
@timeout_option
@session_option
@store_option
def cases(function: str, file: Path | None, timeout: float, session: str, store: Path) -> None:
    """Print JSON test cases for FUNCTION of FILE, else of the session.

    They take every branch, and stand on both sides of each comparison. Exit 3 means that some may be missing.
    """

    async def found(solver: LoneSolver) -> CasesResult:
        await solver.load()
        return await solver.ask(FindCases(function), timeout)

    limits = Limits.from_environment(os.environ)
    with _progress() as show:
        source = _source(file, session, store, limits, show)
        show("Looking for cases")
        result = with_solver(source, limits, found)
    _print_notices(source)
    _print((f"Warning: no case goes further in {source.code_places.in_value(cut)}." for cut in result.cuts), err=True)
    _print((f"Warning: calling {name} was taken to do nothing." for name in result.assumed), err=True)
    lines = [
        json.dumps(
            {"arguments": case.arguments} | ({"raises": case.raises} if case.raises else {"returns": case.returns})
        )
        for case in result.cases
    ]
    click.echo("[\n  " + ",\n  ".join(lines) + "\n]")
    if result.undecided:
        _print(["Warning: some branches or bounds were left undecided, so cases may be missing."], err=True)
        sys.exit(_EXIT_STATUS[GateVerdict.UNDECIDED])


@command.command()
@click.option(
    "--format",
    "format_",
    type=click.Choice(["toml", "smt2"], case_sensitive=False),
    default="toml",
    help="toml is the whole model. smt2 is the bundles and rules, as a script for any SMT solver.",
)
@session_option
@store_option
def export(format_: str, session: str, store: Path) -> None:
    """Print the session's model."""
    limits = Limits.from_environment(os.environ)
    with _progress() as show:
        source = _source(None, session, store, limits, show, synced=format_ != "toml")
        show(f"Writing {counted(len(source.model.items), 'item')}")
        if format_ == "toml":
            text = model_as_toml(source.model)
        else:
            text = with_solver(source, limits, lambda solver: solver.ask(Export(), limits.load_seconds)).script
            if broken := [item for item in source.model.all(Tracked).values() if item.unreadable]:
                raise Mistake(f"The script would lack {broken[0].id!r}, which cannot be read. {broken[0].unreadable}")
    _print_notices(source)
    # Bytes are written, so that the file is the same whatever the platform and the locale.
    click.echo(text.encode(errors="backslashreplace"), nl=False)


@command.command()
@click.argument("file", type=_FILE)
@click.option("--dry-run", is_flag=True, help="Say what would change, and store nothing.")
@session_option
@store_option
def load(file: Path, dry_run: bool, session: str, store: Path) -> None:
    """Make the session equal to FILE, as one revision. Items that FILE lacks are removed."""
    with _progress() as show:
        source = _source(file, session, store, Limits.from_environment(os.environ), show)
        show(f"Loading {counted(len(source.model.items), 'item')}")
        rebase_tracked(source, local_root())
        loaded = run_service(store, lambda service: load_into(service, session, source, dry_run))
    _print((warning_line(source, warning.message, warning.details) for warning in loaded.warnings), err=True)
    if not loaded.changes:
        _print([f"Session {session} already equals {file}."])
    elif dry_run:
        _print([f"Nothing was stored. In session {session}, this would be: {'; '.join(loaded.changes)}."])
    else:
        restore = json.dumps({"restore_revision": loaded.revision - 1})
        undo = shlex.join(["logic-actors", "call", "logic_apply", restore, "--session", session, "--store", str(store)])
        _print([f"Session {session} is at revision {loaded.revision}: {'; '.join(loaded.changes)}.", f"Undo: {undo}"])


def _source(
    file: Path | None, session: str, store: Path, limits: Limits, show: Callable[[str], None], *, synced: bool = True
) -> Source:
    show("Reading")
    if file is not None:
        return read_model_file(file, limits)

    async def from_session(service: Service) -> Source:
        if not service.has_session(session):
            hint = did_you_mean(session, [each.id for each in await service.sessions()])
            _print([f"Warning: {store} has no session {session}, so it is empty.{hint}"], err=True)
        return await session_source(service, session, synced=synced)

    return run_service(store, from_session)


def _stale(source: Source, file: Path | None) -> list[Binding]:
    return trio.run(stale_in, Path.cwd() if file else local_root(), source.model)


def _stale_warning(stale: list[Binding]) -> Notice:
    notice = stale_notice(stale)
    paths = listed(dict.fromkeys(each.path for each in stale), 3)
    message = f"Code that rules are bound to has changed or is gone, in {paths}. --bindings says more, and fails on it."
    return Notice(notice.code, message, notice.details)


@contextmanager
def _progress() -> Iterator[Callable[[str], None]]:
    """Shows the stage and the time so far on a terminal, in one line that is erased at the end."""
    if not sys.stderr.isatty():
        yield lambda stage: None
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        task = progress.add_task("")
        yield lambda stage: progress.update(task, description=stage, refresh=True)


def _print_notices(source: Source) -> None:
    _print((warning_line(source, notice.message, notice.details) for notice in source.notices), err=True)


def _print(lines: Iterable[str], err: bool = False) -> None:
    for line in lines:
        click.echo(_inert(line), err=err)


def _inert(line: str) -> str:
    """Escapes control characters, so that rule text cannot move the cursor, hide a line or start one."""
    return "".join(each if each.isprintable() else " " if each == "\t" else ascii(each)[1:-1] for each in line)
