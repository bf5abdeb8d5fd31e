"""Draws numeric functions at random from installed packages, and reports how many we can read. About three minutes.

    .venv/bin/python scripts/survey_functions.py [--count 100] [--seed 1] [FOLDER ...]

The folders default to this environment's packages. Each function that is read as it is gets imported and called in
CPython, to check our answers, so name only folders whose code you trust.
"""

import argparse
import ast
import importlib
import random
import re
import signal
import sys
import sysconfig
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

from driver import Client, scratch_server

VALUES: dict[str, list[Any]] = {
    "int": [-7, -1, 0, 1, 2, 3, 8, 12, 31, 100],
    "float": [-2.5, -1.0, 0.0, 0.25, 0.5, 1.0, 3.0, 100.0],
    "bool": [False, True],
    "None": [None],
}
CALLS_OF_EACH = 8
TOLERANCE = Fraction(1, 10**9)
_WRAPPERS = {"Optional", "Union", "tuple", "Tuple", "list", "List"}
_MODELLED = ("math.floor", "math.ceil", "math.trunc", "math.fabs", "math.prod")
_TAKES_A_NUMBER = re.compile(rb"^def \w+\([^)]*: [^)]*\b(int|float)\b", re.MULTILINE)
_LEFT_OUT = ("test", "example", "__main__", "_vendor", "vendor")


@dataclass(frozen=True)
class Candidate:
    path: Path
    module: str
    node: ast.FunctionDef

    @property
    def parameters(self) -> list[ast.arg]:
        return [*self.node.args.posonlyargs, *self.node.args.args, *self.node.args.kwonlyargs]

    @property
    def call(self) -> str:
        keywords = self.node.args.kwonlyargs
        given = [f"{each.arg}=" * (each in keywords) + f"arg{k}" for k, each in enumerate(self.parameters)]
        return f"{self.node.name}({', '.join(given)})"


class RunsOn(BaseException):
    """A call in CPython has used its time."""


def interrupt(*_: object) -> None:
    raise RunsOn


def words(annotation: ast.expr | None) -> set[str]:
    """Returns the names in an annotation, such as `int` and `None`, or `?` if there is none."""
    parts = ast.walk(annotation) if annotation else [ast.Name("?")]
    return {ast.unparse(part) for part in parts if isinstance(part, ast.Name | ast.Constant)}


def is_numeric(candidate: Candidate) -> bool:
    """Whether it takes and returns only numbers, by its annotations, and computes or compares something."""
    node, taken = candidate.node, set().union(*[words(each.annotation) for each in candidate.parameters])
    given = words(node.returns) - _WRAPPERS
    return (
        not (node.args.vararg or node.args.kwarg or taken.isdisjoint({"int", "float"}) or given <= {"None"})
        and VALUES.keys() >= (taken - {"Optional", "Union"}) | given
        and any(isinstance(part, ast.BinOp | ast.Compare) for line in node.body for part in ast.walk(line))
    )


def candidates(folder: Path) -> Iterator[Candidate]:
    for path in sorted(folder.rglob("*.py")):
        parts = path.relative_to(folder).with_suffix("").parts
        if any(part.startswith(_LEFT_OUT) or part.endswith("_test") for part in parts):
            continue
        try:
            body = ast.parse(source).body if _TAKES_A_NUMBER.search(source := path.read_bytes()) else []
        except (SyntaxError, ValueError):
            continue
        module = ".".join(parts).removesuffix(".__init__")
        yield from filter(is_numeric, [Candidate(path, module, n) for n in body if isinstance(n, ast.FunctionDef)])


def refusal(session: Client, candidate: Candidate, source: str) -> str | None:
    """Pastes the whole file and asks whether the function can raise. Returns the reason if that is refused."""
    types = [" | ".join(sorted(words(each.annotation) & VALUES.keys())) for each in candidate.parameters]
    bundles = {"code": source, "arguments": "\n".join(f"arg{k}: {each}" for k, each in enumerate(types))}
    ops = [{"op": "set_bundle", "id": id, "bundle": text} for id, text in bundles.items()]
    reply = session.call("logic_apply", ops=ops, motivation="A survey")
    if reply["ok"]:
        reply = session.call("logic_ask", claim=f"raises({candidate.call})", timeout_ms=300)
    return None if reply["ok"] else str(reply["error"]["message"])


def with_stubs(candidate: Candidate, source: str) -> str:
    """Returns the file with a stub in place of each function, of the file or imported, that this one calls.

    An imported one is taken to return a float, or an int if this function does. What we model of `math` stays.
    """
    tree = ast.parse(source)
    functions = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
    imported = {(n.asname or n.name).partition(".")[0] for n in ast.walk(tree) if isinstance(n, ast.alias)}
    own, stubs = functions[candidate.node.name], ""
    raised = [part.exc for part in ast.walk(own) if isinstance(part, ast.Raise)]
    for number, call in enumerate([part for part in ast.walk(own) if isinstance(part, ast.Call)]):
        name = ast.unparse(call.func)
        if name in functions and name != own.name and functions[name].returns:
            functions[name].body, functions[name].decorator_list = [ast.Expr(ast.Constant(...))], []
        elif name.partition(".")[0] in imported and name not in _MODELLED and call not in raised:
            call.func = ast.Name(f"stub{number}")
            stubs += (
                f"\ndef stub{number}(*args, **kwargs) -> {'int' if words(own.returns) == {'int'} else 'float'}: ..."
            )
    return ast.unparse(tree) + stubs


def described(call: str, value: Any) -> str:
    """Returns a claim that the call gives this value, or for a float one that is close."""
    if isinstance(value, tuple | list):
        parts = [described(f"{call}[{k}]", item) for k, item in enumerate(value)]
        return " and ".join([f"len({call}) == {len(value)}", *parts])
    if isinstance(value, float):
        return f"abs({call} - {value!r}) <= {float(TOLERANCE * max(1, abs(value)))!r}"
    return f"{call} is {value}" if value is None or isinstance(value, bool) else f"{call} == {value!r}"


def against_cpython(session: Client, candidate: Candidate, rng: random.Random) -> Iterator[str]:
    """Claims that seeded calls give what they do in CPython, and yields each verdict. It should be `always`."""
    reply = session.call("logic_ask", claim=f"raises({candidate.call}) or not raises({candidate.call})", timeout_ms=300)
    if any(warning["code"] == "W_ASSUMED_CALL" for warning in reply.get("warnings", ())):
        yield "functions not run, because they call the outside world"
        return
    try:
        scope = vars(importlib.import_module(candidate.module))
    except ImportError:
        yield "functions not run, because their module cannot be imported"
        return
    options = [
        [v for w in sorted(words(p.annotation) & VALUES.keys()) for v in VALUES[w]] for p in candidate.parameters
    ]
    for _ in range(CALLS_OF_EACH):
        given = {f"arg{k}": rng.choice(values) for k, values in enumerate(options)}
        try:
            signal.alarm(1)
            claim = described(candidate.call, eval(candidate.call, scope | given))
        except RunsOn:
            yield "calls that CPython did not finish in a second"
            continue
        except Exception as error:
            kind = next(each for each in type(error).__mro__ if each.__module__ == "builtins")
            claim = f"raises({candidate.call}, {kind.__name__})"
        finally:
            signal.alarm(0)
        # Assumptions, unlike facts, leave the answer to the translation and not to the interpreter.
        fixed = [f"{n} is None" if v is None else f"{n} == {v!r}" for n, v in given.items()]
        reply = session.call("logic_ask", claim=claim, hypothesis={"assumptions": fixed}, timeout_ms=2000)
        verdict = reply["result"]["verdict"] if reply["ok"] else "refused"
        if verdict != "always":
            print(f"  {verdict}: {claim}, with {given}")
        yield f"calls whose result in CPython is answered {verdict}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path, default=[Path(sysconfig.get_path("purelib"))])
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    signal.signal(signal.SIGALRM, interrupt)
    warnings.simplefilter("ignore")
    sys.path[:0] = map(str, options.folders)
    everything = {ast.dump(each.node): each for folder in options.folders for each in candidates(folder)}
    rng, tally = random.Random(options.seed), Counter[str]()
    drawn = rng.sample(list(everything.values()), min(options.count, len(everything)))
    packages = Counter(each.module.partition(".")[0] for each in drawn)
    print(f"{len(drawn)} of {len(everything)} functions, from {len(packages)} packages: {dict(packages)}")
    with scratch_server(LOGIC_LIMIT_LIVE_SOLVERS="2") as server:
        for candidate in drawn:
            source, session = candidate.path.read_text(encoding="utf-8"), server.session()
            if (reason := refusal(session, candidate, source)) is None:
                outcome = "read as they are"
                tally.update(against_cpython(session, candidate, rng))
            else:
                outcome = (
                    "refused"
                    if refusal(server.session(), candidate, with_stubs(candidate, source))
                    else "read with stubs"
                )
            tally[f"functions {outcome}"] += 1
            print(f"{candidate.module}.{candidate.node.name}: {outcome}. {reason or ''}", flush=True)
    print(*(f"{count:5} {label}" for label, count in sorted(tally.items())), sep="\n")


if __name__ == "__main__":
    main()
