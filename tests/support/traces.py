"""Runs traces in CPython, and searches all states of a small class."""

import ast
import copy
from contextlib import suppress
from unittest.mock import MagicMock


class LazyImplies(ast.NodeTransformer):
    def visit_Call(self, node):
        self.generic_visit(node)
        return ast.IfExp(*node.args, ast.Constant(True)) if getattr(node.func, "id", "") == "implies" else node


def load(source, **names):
    scope = {"__name__": "builtins", "MagicMock": MagicMock, **names}
    exec("from dataclasses import *\nfrom enum import *\nfrom typing import *\n" + source, scope)
    return scope


def holds(claim, scope):
    try:
        return bool(eval(ast.unparse(LazyImplies().visit(ast.parse(claim, mode="eval"))), scope))
    except Exception:
        return False


def run(statement, scope):
    locks = [value for value in getattr(scope.get("self"), "__dict__", {}).values() if hasattr(value, "acquire")]
    scope["old"] = copy.deepcopy(scope.get("self"), {id(lock): lock for lock in locks})
    with suppress(Exception):
        exec(statement, scope)
    if statement.startswith("self = "):
        scope["old"] = scope["self"]


def assert_breaks(source, claim, trace, **names):
    """The claim fails after the last statement, and only then."""
    scope, outcomes = load(source, **names), []
    for statement in trace:
        run(statement, scope)
        outcomes.append(holds(claim, scope))
    assert outcomes == [True] * (len(trace) - 1) + [False], trace


def shortest_failure(source, claim, starts, statements):
    """The length of a shortest failing trace, or None. The class's `repr` must tell its states apart."""
    scope, seen, length = load(source), set(), 0
    frontier = [(None, start) for start in starts]
    while frontier:
        length, waiting, frontier = length + 1, frontier, []
        for state, statement in waiting:
            scope["self"] = copy.deepcopy(state)
            run(statement, scope)
            if not holds(claim, scope):
                return length
            if repr(scope["self"]) not in seen:
                seen.add(repr(scope["self"]))
                frontier += [(scope["self"], each) for each in statements]
    return None
