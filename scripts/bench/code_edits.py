"""Puts the same small edits of the standard library's functions to us and to `crosshair diffbehavior`."""

import ast
import copy
import random
import re
import resource
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from driver import scratch_server

FUNCTIONS = {
    "calendar": ("isleap", "leapdays", "_prevmonth", "_nextmonth"),
    "_pydatetime" if sys.version_info >= (3, 12) else "datetime": (
        "_days_before_year", "_days_in_month", "_divide_and_round",
    ),
    "_pydecimal": ("_div_nearest", "_sqrt_nearest"),
    "plistlib": ("_count_to_size",),
}  # fmt: skip
EDITS_OF_EACH = 4
CROSSHAIR = (
    "crosshair diffbehavior --exception_equivalence SAME_TYPE"
    " --max_uninteresting_iterations 5 --per_condition_timeout 5"
)
"""As for us, only an exception's type counts, and an edit gets five seconds. Five iterations are its default."""
_SWAPS: dict[type, type] = {
    ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt, ast.Eq: ast.NotEq, ast.NotEq: ast.Eq,
    ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Add, ast.Mod: ast.FloorDiv, ast.And: ast.Or, ast.Or: ast.And,
}  # fmt: skip


@dataclass(frozen=True)
class CodeEdit:
    function: str
    before: str
    after: str


@dataclass
class Tally:
    cpu_seconds: float = 0
    differences: int = 0
    proofs: int = 0


def _excerpt(module: str, function: str) -> ast.Module:
    """Returns the function, with each parameter an `int`, and the top-level names that it uses."""
    body = ast.parse(Path(sysconfig.get_path("stdlib"), f"{module}.py").read_text()).body
    named = {getattr(node.targets[0], "id", ""): node for node in body if isinstance(node, ast.Assign)}
    functions = {node.name: node for node in body if isinstance(node, ast.FunctionDef)}
    known: dict[str, ast.stmt] = {**named, **functions}
    kept = [known[function]]
    for node in kept:
        used = {part.id for part in ast.walk(node) if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Load)}
        used -= {part.arg for part in ast.walk(node) if isinstance(part, ast.arg)}
        kept += [known[name] for name in sorted(used & known.keys()) if known[name] not in kept]
    for parameter in functions[function].args.args:
        parameter.annotation = ast.Name("int")
    return ast.Module(kept[::-1], [])


def _mutations(module: ast.Module) -> Iterator[str]:
    """Yields the module with one operator or number of its last function changed, or one branch turned round."""
    for position in range(len(list(ast.walk(module.body[-1])))):
        edited = copy.deepcopy(module)
        match node := list(ast.walk(edited.body[-1]))[position]:
            case ast.Compare(ops=[op, *_]) if type(op) in _SWAPS:
                node.ops[0] = _SWAPS[type(op)]()
            case ast.BinOp(op=sign) | ast.BoolOp(op=sign) if type(sign) in _SWAPS:
                node.op = _SWAPS[type(sign)]()
            case ast.Constant(int(number)):
                node.value = number + 1
            case ast.If(test, body, [_, *_] as otherwise):
                node.test, node.body, node.orelse = ast.UnaryOp(ast.Not(), test), otherwise, body
            case _:
                continue
        yield ast.unparse(edited)


def seeded_edits() -> list[CodeEdit]:
    rng, edits = random.Random(1), []
    for module, functions in FUNCTIONS.items():
        for function in functions:
            tree = _excerpt(module, function)
            chosen = rng.sample(list(_mutations(tree)), EDITS_OF_EACH)
            edits += [CodeEdit(function, ast.unparse(tree), after) for after in chosen]
    return edits


def _outcome(source: str, call: str) -> str:
    scope: dict[str, Any] = {}
    exec(source, scope)
    try:
        return repr(eval(call, scope))
    except Exception as error:
        return type(error).__name__


def ours(edits: list[CodeEdit]) -> Tally:
    """Counts the CPU of a running server and its solver, for storing each function and for the what-if."""
    tally = Tally()
    with scratch_server() as server:
        session = server.session()
        session.ok("logic_ask", claim="1 < 2")
        started = server.cpu_seconds()
        for edit in edits:
            session.ok("logic_set_bundle", id="code", bundle=edit.before, motivation="A benchmark")
            result = session.ok("logic_check", hypothesis={"patch": {"set_bundles": {"code": edit.after}}})
            found = result["change"]["functions"][edit.function]
            if found["relation"] == "differs":
                assert _outcome(edit.before, found["call"]) != _outcome(edit.after, found["call"]), edit
            tally.differences += found["relation"] == "differs"
            tally.proofs += found["relation"] == "same"
        tally.cpu_seconds = server.cpu_seconds() - started
    return tally


def crosshair(edits: list[CodeEdit]) -> Tally:
    tally = Tally()
    for edit in edits:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "before.py").write_text(edit.before)
            Path(folder, "after.py").write_text(edit.after)
            started = _children_cpu_seconds()
            done = subprocess.run(
                [sys.executable, "-m", *CROSSHAIR.split(), f"before.{edit.function}", f"after.{edit.function}"],
                cwd=folder,
                capture_output=True,
                text=True,
                timeout=300,
            )
            tally.cpu_seconds += _children_cpu_seconds() - started
        assert done.returncode in (0, 1), done.stderr
        tally.differences += bool(re.search(r"^Given: ", done.stdout, re.MULTILINE))
        tally.proofs += "All paths exhausted" in done.stdout
    return tally


def crosshair_start_seconds() -> float:
    """Returns the CPU that the command takes on a function that does nothing."""
    idle = "def f(x: int): return 0"
    return crosshair([CodeEdit("f", idle, idle)] * 3).cpu_seconds / 3


def _children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
