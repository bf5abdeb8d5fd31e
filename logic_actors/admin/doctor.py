"""The checks behind `logic-actors doctor`. None changes what the store holds."""

import fcntl
import os
import resource
import shlex
import sqlite3
import stat
import tempfile
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

import trio

from logic_actors.actors.service import open_service
from logic_actors.admin.backup_marker import unfinished_backup
from logic_actors.admin.tokens import TOKEN_FILE, admin_token, stored_token
from logic_actors.caller import Caller
from logic_actors.errors import Problem, ToolError
from logic_actors.limits import MIB, PREFIX, Limits
from logic_actors.memory.admin import examine_memory
from logic_actors.memory.search.semantic.download import model_fault, model_folder
from logic_actors.store.admin import examine_sessions
from logic_actors.text import listed
from logic_actors.tools.registry import select_tools

SQLITE_VERSION = sqlite3.sqlite_version
LOW_SPACE_BYTES = 256 * MIB
LOW_INODES = 1000
FEW_OPEN_FILES = 1024
SHORT_TOKEN = 16
# In each pair, the first cannot be reached if it is above the second.
NESTED_LIMITS = [
    ("solve_seconds", "solve_max_seconds"),
    ("solve_seconds", "call_seconds"),
    ("item_bytes", "body_bytes"),
]


def examine(store: Path, environment: Mapping[str, str]) -> Iterator[tuple[str, list[Problem]]]:
    """Yields each check's subject and its problems, as they are found."""
    try:
        limits = Limits.from_environment(environment)
    except ToolError:
        limits = Limits()
    checks: dict[str, Callable[[], Iterable[Problem]]] = {
        "settings": lambda: [*_settings(environment, limits), *_codex_variables(environment)],
        "permissions": lambda: [*_writable(store), *_private(store)],
        "free space": lambda: _space(store),
        "token": lambda: _token(store, environment),
        "sessions": lambda: [*filter(None, [unfinished_backup(store)]), *examine_sessions(store, limits)],
        "memory": lambda: [*examine_memory(store), *_embedding_model(store)],
        "solver": lambda: trio.run(_solver, limits),
    }
    for subject, check in checks.items():
        try:
            problems = list(check())
        except OSError as error:
            what = f"It could not be examined: {error.strerror or error}."
            problems = [Problem(str(error.filename or store), what, "Check its owner and permissions.")]
        yield subject, problems


def _settings(environment: Mapping[str, str], limits: Limits) -> Iterator[Problem]:
    for name, value in environment.items():
        try:
            Limits.from_environment({name: value})
            if name == "LOGOS_TOOLS":
                select_tools(value)
        except ToolError as error:
            yield Problem(name, error.message, "Correct it, or unset it.")
    for inner, outer in NESTED_LIMITS:
        if getattr(limits, inner) > getattr(limits, outer):
            what = f"It is {getattr(limits, inner)}, but {PREFIX}{outer.upper()} allows only {getattr(limits, outer)}."
            yield Problem(PREFIX + inner.upper(), what, "Lower the one, or raise the other.")
    if 0 <= (most := resource.getrlimit(resource.RLIMIT_NOFILE)[1]) < FEW_OPEN_FILES:
        advice = f"Raise it to {FEW_OPEN_FILES} or more: LimitNOFILE in systemd, --ulimit nofile in Docker."
        yield Problem("ulimit -Hn", f"A process may open only {most} files.", advice)


def _codex_variables(environment: Mapping[str, str]) -> Iterator[Problem]:
    """Codex hides most variables from a stdio server, which then uses another store or project without a word."""
    file = Path(environment.get("CODEX_HOME") or Path(environment.get("HOME", "/"), ".codex"), "config.toml")
    try:
        entry = tomllib.loads(file.read_text(encoding="utf-8"))["mcp_servers"]["logic"]
        passed = [*entry.get("env_vars", ()), *entry.get("env", ())]
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return
    names_store = "--store" in str(entry.get("args")) or "LOGIC_STORE" in passed
    wanted = ["LOGOS_PROJECT", *([] if names_store else ["LOGIC_STORE", "XDG_DATA_HOME"])]
    if "command" in entry and (dropped := [name for name in wanted if environment.get(name) and name not in passed]):
        what = f"Codex starts the server without {listed(dropped)}, so its agents get another store or project."
        yield Problem(str(file), what, "Name each in `env_vars`, under [mcp_servers.logic].")


def _nearest_existing(store: Path) -> Path:
    return next(folder for folder in (store, *store.parents) if os.path.exists(folder))


def _writable(store: Path) -> Iterator[Problem]:
    folder = _nearest_existing(store)
    try:
        with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
            fcntl.flock(probe, fcntl.LOCK_EX)
            probe.write(b"probe")
            os.fsync(probe.fileno())
    except OSError as error:
        advice = "Give this user a writable folder on a local disk, and name it with --store."
        yield Problem(str(folder), f"A file cannot be written, locked and synced here: {error.strerror}.", advice)


def _private(store: Path) -> Iterator[Problem]:
    if not store.exists():
        return
    # The operator may have made the top folder, and reading it shows only the sessions' names.
    exposed = ["."] if store.stat().st_mode & stat.S_IWOTH else []
    closed = []
    for folder, folders, files in os.walk(store):
        folders[:] = [name for name in folders if name != "lost+found"]
        for path in (os.path.join(folder, name) for name in folders + files):
            try:
                if os.stat(path).st_mode & 0o077:
                    exposed.append(os.path.relpath(path, store))
            except FileNotFoundError:
                continue
            if not os.access(path, os.R_OK | os.W_OK):
                closed.append(os.path.relpath(path, store))
    quoted = shlex.quote(str(store))
    if exposed:
        what = f"Other users have permissions on {listed(sorted(exposed), 4)}."
        yield Problem(str(store), what, f"Run: chmod -R go-rwx {quoted}")
    if closed:
        what = f"This user cannot read and write {listed(sorted(closed), 4)}."
        yield Problem(str(store), what, f"Run: sudo chown -R {os.getuid()} {quoted} && chmod -R u+rwX {quoted}")


def _space(store: Path) -> Iterator[Problem]:
    disk = os.statvfs(_nearest_existing(store))
    advice = "Free some, or writes will fail. Old audit logs (log.jsonl.N) can be deleted at any time."
    if (free := disk.f_bavail * disk.f_frsize) < LOW_SPACE_BYTES:
        yield Problem(str(store), f"Its disk has only {free // MIB} MiB free.", advice)
    if disk.f_files and disk.f_favail < LOW_INODES:
        yield Problem(str(store), f"Its disk has only {disk.f_favail} inodes free.", advice)


def _token(store: Path, environment: Mapping[str, str]) -> Iterator[Problem]:
    given = bool(environment.get("LOGIC_TOKEN", "").strip())
    where = "LOGIC_TOKEN" if given else str(store / TOKEN_FILE)
    if not given and not (store / TOKEN_FILE).exists():
        return
    try:
        if len(admin_token(store, environment) if given else stored_token(store)) < SHORT_TOKEN:
            yield Problem(where, "The token is short enough to guess.", f"Use {SHORT_TOKEN} or more random characters.")
    except ToolError as error:
        yield Problem(where, error.message, "No server starts until then.")


def _embedding_model(store: Path) -> Iterator[Problem]:
    if fault := model_fault(store):
        what, _, advice = fault.partition(". ")
        yield Problem(str(model_folder(store)), f"{what}.", advice)


async def _solver(limits: Limits) -> list[Problem]:
    """Has a real solver process prove something, under the operator's limits, on a scratch store."""
    question = {"claim": "x > 0", "hypothesis": {"assumptions": ["x > 1"]}}
    with tempfile.TemporaryDirectory() as scratch:
        async with open_service(Path(scratch), limits) as service:
            envelope = await service.call(Caller("doctor"), "logic_ask", question)
    if envelope["ok"] and envelope["result"]["verdict"] == "always":
        return []
    said = envelope["result"].get("summary", "") if envelope["ok"] else envelope["error"]["message"]
    advice = f"Check that `python -c 'import z3'` works here, and that no {PREFIX}* for time or memory is too low."
    return [Problem("z3", f"A trivial claim was not proved. {said}".strip(), advice)]
