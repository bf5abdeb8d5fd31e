"""Python's statements, but for those in `exceptions`."""

import ast
from collections.abc import Callable
from functools import partial
from typing import Any

from logic_actors.language.python.symbolic import containers, methods, names
from logic_actors.language.python.symbolic.attributes import get_attribute
from logic_actors.language.python.symbolic.call_sites import evaluate_call
from logic_actors.language.python.symbolic.expressions import closure, condition
from logic_actors.language.python.symbolic.iteration import for_each
from logic_actors.language.python.symbolic.machine import PathMachine
from logic_actors.language.python.symbolic.operators import binary
from logic_actors.language.python.symbolic.targets import assign, bind_name, index_of, match_pattern, store
from logic_actors.language.python.symbolic.values import (
    UNBOUND,
    DictValue,
    ListValue,
    Symbolic,
)
from logic_actors.language.term_builders import FALSE


class _LoopTarget:
    """The target of `break`. `continue` leaves for `turn`."""

    def __init__(self) -> None:
        self.turn = object()


def _expression(machine: PathMachine, node: ast.Expr) -> None:
    if isinstance(node.value, ast.Call):
        evaluate_call(machine, node.value, unused=True)
    elif not isinstance(node.value, ast.Constant):
        machine.evaluate(node.value)


def _assign(machine: PathMachine, node: ast.Assign) -> None:
    unpacked_once = len(node.targets) == 1 and isinstance(node.targets[0], ast.Tuple | ast.List)
    value = machine.evaluate(node.value, lazily=unpacked_once and not isinstance(node.value, ast.GeneratorExp))
    for target in node.targets:
        assign(machine, target, value)


def _annotated(machine: PathMachine, node: ast.AnnAssign) -> None:
    if node.value:
        assign(machine, node.target, machine.evaluate(node.value))


def _augmented(machine: PathMachine, node: ast.AugAssign) -> None:
    target = node.target

    def combined(old: Symbolic) -> Symbolic:
        return binary(machine, node.op, old, machine.evaluate(node.value), in_place=True)

    if isinstance(target, ast.Name):
        return bind_name(machine, target.id, combined(names.load(machine, target.id)))
    owner = machine.evaluate(target.value)
    if isinstance(target, ast.Attribute):
        index, old = None, machine.each(owner, lambda one: get_attribute(machine, one, target.attr))
    else:
        index = index_of(machine, target)
        old = machine.each(owner, lambda one: containers.get_item(machine, one, index))
    return store(machine, target, owner, index, combined(old))


def _delete(machine: PathMachine, node: ast.Delete) -> None:
    def item(index: Symbolic, owner: Symbolic) -> Symbolic:
        if not isinstance(owner, ListValue | DictValue):
            raise machine.unsupported("`del`", owner)
        return methods.call_method(machine, owner, "pop", [index], {})

    for target in node.targets:
        if isinstance(target, ast.Name):
            names.load(machine, target.id)
            bind_name(machine, target.id, UNBOUND)
        elif isinstance(target, ast.Subscript):
            owner = machine.evaluate(target.value)
            machine.each(owner, partial(item, index_of(machine, target)))
        else:
            raise machine.unsupported("this `del`")


def _if(machine: PathMachine, node: ast.If) -> None:
    machine.branch(condition(machine, node.test), lambda: machine.run(node.body), lambda: machine.run(node.orelse))


def _match(machine: PathMachine, node: ast.Match) -> None:
    subject = machine.evaluate(node.subject)

    def from_case(k: int) -> Symbolic:
        if k == len(node.cases):
            return None
        case = node.cases[k]
        fits: Any = match_pattern(machine, case.pattern, subject)
        if guard := case.guard:
            fits = machine.branch(fits, lambda: condition(machine, guard), lambda: FALSE)
        return machine.branch(fits, lambda: machine.run(case.body), lambda: from_case(k + 1))

    from_case(0)


def _loop(machine: PathMachine, node: ast.For | ast.While) -> None:
    loop = _LoopTarget()

    def turn(_: object = None) -> None:
        outer, machine.loop = machine.loop, loop
        try:
            machine.catch(loop.turn, lambda: machine.run(node.body))
        finally:
            machine.loop = outer

    def whole() -> Symbolic:
        if isinstance(node, ast.While):
            machine.repeat(lambda _: condition(machine, node.test), turn, open_ended=True)
        else:
            target = node.target

            def visit(item: Symbolic) -> None:
                assign(machine, target, item)
                turn()

            items = machine.evaluate(node.iter, lazily=True)
            for_each(machine, items, visit)
        return machine.run(node.orelse)

    machine.catch(loop, whole)


def _jump(machine: PathMachine, node: ast.Break | ast.Continue) -> None:
    if not isinstance(machine.loop, _LoopTarget):
        raise machine.refusal("this is outside a loop", "The bundle must be valid Python.")
    machine.leave(machine.loop if isinstance(node, ast.Break) else machine.loop.turn)


def _return(machine: PathMachine, node: ast.Return) -> None:
    value = machine.evaluate(node.value) if node.value else None
    machine.leave(machine.returning, value)


def _import(machine: PathMachine, node: ast.Import | ast.ImportFrom) -> None:
    raise machine.refusal("an import inside a function is not supported", "Move it to the top of the bundle.")


RULES: dict[type, Callable[[PathMachine, Any], Symbolic]] = {
    ast.Expr: _expression,
    ast.Assign: _assign,
    ast.AnnAssign: _annotated,
    ast.AugAssign: _augmented,
    ast.Delete: _delete,
    ast.If: _if,
    ast.Match: _match,
    ast.For: _loop,
    ast.While: _loop,
    ast.Break: _jump,
    ast.Continue: _jump,
    ast.Return: _return,
    ast.Import: _import,
    ast.ImportFrom: _import,
    ast.FunctionDef: lambda machine, node: bind_name(machine, node.name, closure(machine, node)),
    **dict.fromkeys((ast.Pass, ast.Global, ast.Nonlocal), lambda machine, node: None),
}
