"""Executes statements."""

import ast
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from logic_actors.language.formulas import CannotTell
from logic_actors.language.python.definitions import Class, External, Site, imported_exception
from logic_actors.language.python.interpreter.attributes import read_attribute, write_attribute
from logic_actors.language.python.interpreter.calls import default_values
from logic_actors.language.python.interpreter.expressions import (
    assign,
    if_known,
    read_item,
    store,
    unpacked,
    write_item,
)
from logic_actors.language.python.interpreter.library import is_instance
from logic_actors.language.python.interpreter.machine import Activation, InnerFunction, Jump, Machine
from logic_actors.language.python.interpreter.operators import binary, compare, identical, seen
from logic_actors.language.python.interpreter.values import ConcreteObject, Thrown, Unseen, is_subclass


def _expression(machine: Machine, node: ast.Expr, scope: Activation) -> None:
    machine.value(node.value, scope)


def _assignment(machine: Machine, node: ast.Assign | ast.AnnAssign, scope: Activation) -> None:
    if node.value is not None:
        value = machine.value(node.value, scope)
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            assign(machine, target, value, scope)


def _augmented(machine: Machine, node: ast.AugAssign, scope: Activation) -> None:
    def updated(old: Any) -> Any:
        return binary(machine, type(node.op), old, machine.value(node.value, scope), in_place=True)

    if isinstance(target := node.target, ast.Name):
        store(scope, target.id, updated(machine.value(target, scope)))
        return
    subject = machine.value(target.value, scope)
    if isinstance(target, ast.Attribute):
        write_attribute(machine, subject, target.attr, updated(read_attribute(machine, subject, target.attr)))
    else:
        key = machine.value(target.slice, scope)
        write_item(machine, subject, key, updated(read_item(machine, subject, key)))


def _delete(machine: Machine, node: ast.Delete, scope: Activation) -> None:
    for target in node.targets:
        if isinstance(target, ast.Subscript):
            subject, key = machine.value(target.value, scope), machine.value(target.slice, scope)
            seen(subject, key)
            machine.weigh(key)
            del subject[key]
        elif isinstance(target, ast.Name) and target.id in scope.names:
            machine.value(target, scope)
            del scope.variables[target.id]
        else:
            raise CannotTell("this `del` is not modelled")


def _return(machine: Machine, node: ast.Return, scope: Activation) -> Jump:
    scope.result = node.value and machine.value(node.value, scope)
    return Jump.RETURN


def _loop(machine: Machine, node: ast.For | ast.While, turns: Iterator[Any], scope: Activation) -> Jump | None:
    for item in turns:
        if isinstance(node, ast.For):
            assign(machine, node.target, item, scope)
        jump = machine.execute(node.body, scope)
        if jump is Jump.BREAK:
            return None
        if jump is Jump.RETURN:
            return jump
    return machine.execute(node.orelse, scope)


def _is_exception_class(value: Any) -> bool:
    return isinstance(value, Class | type) and is_subclass(value, BaseException)


def _imported(value: Any) -> Any:
    """Returns the class that an imported name stands for where it is raised or caught."""
    if isinstance(value, tuple):
        return tuple(map(_imported, value))
    return (imported_exception(value.name) or value) if isinstance(value, Unseen) else value


def _exception(machine: Machine, value: Any) -> ConcreteObject:
    seen(value)
    made = machine.apply(value, (), {}) if _is_exception_class(value) else value
    if not isinstance(made, ConcreteObject) or not _is_exception_class(made.cls):
        raise TypeError
    return made


def _raise(machine: Machine, node: ast.Raise, scope: Activation) -> None:
    if node.exc is None:
        raise machine.handling[-1] if machine.handling else RuntimeError
    value, cause = machine.value(node.exc, scope), node.cause and machine.value(node.cause, scope)
    if isinstance(value, Unseen):
        value = _imported(machine.value(node.exc.func, scope) if isinstance(node.exc, ast.Call) else value)
    exception = _exception(machine, value)
    if cause is not None:
        _exception(machine, cause)
    raise Thrown(exception, Site(scope.bundle, node.lineno))


def _assert(machine: Machine, node: ast.Assert, scope: Activation) -> None:
    if not machine.value(node.test, scope):
        if node.msg is not None:
            if_known(machine, node.msg, scope)
        raise AssertionError


@contextmanager
def _handling(machine: Machine, thrown: Thrown) -> Iterator[None]:
    machine.handling.append(thrown)
    try:
        yield
    finally:
        machine.handling.pop()


def _try(machine: Machine, node: ast.Try, scope: Activation) -> Jump | None:
    try:
        jump = _try_except(machine, node, scope)
    except Thrown as thrown:
        with _handling(machine, thrown):
            if (jump := machine.execute(node.finalbody, scope)) is None:
                raise
        return jump
    result = scope.result
    if (last := machine.execute(node.finalbody, scope)) is None:
        scope.result = result
    return last or jump


def _try_except(machine: Machine, node: ast.Try, scope: Activation) -> Jump | None:
    try:
        jump = machine.execute(node.body, scope)
    except Thrown as thrown:
        with _handling(machine, thrown):
            for handler in node.handlers:
                if handler.type is None or catches(machine.value(handler.type, scope), thrown):
                    return _handle(machine, handler, thrown, scope)
        raise
    return jump or machine.execute(node.orelse, scope)


def catches(kinds: Any, thrown: Thrown) -> bool:
    kinds = _imported(kinds)
    if not all(map(_is_exception_class, kinds if isinstance(kinds, tuple) else [kinds])):
        raise CannotTell("what is caught is no known exception")
    return is_instance(thrown.exception, kinds)


def _handle(machine: Machine, handler: ast.ExceptHandler, thrown: Thrown, scope: Activation) -> Jump | None:
    if handler.name is None:
        return machine.execute(handler.body, scope)
    store(scope, handler.name, thrown.exception)
    try:
        return machine.execute(handler.body, scope)
    finally:
        (scope.holder(handler.name) or scope).variables.pop(handler.name, None)


def _with(machine: Machine, node: ast.With, scope: Activation, k: int = 0) -> Jump | None:
    if k == len(node.items):
        return machine.execute(node.body, scope)
    manager, target = machine.value(node.items[k].context_expr, scope), node.items[k].optional_vars
    if isinstance(manager, Unseen) and target is None:
        return _with(machine, node, scope, k + 1)
    enter, leave = (read_attribute(machine, manager, name) for name in ("__enter__", "__exit__"))
    entered = machine.apply(enter, (), {})
    if target is not None:
        assign(machine, target, entered, scope)
    try:
        jump = _with(machine, node, scope, k + 1)
    except Thrown as thrown:
        with _handling(machine, thrown):
            if machine.apply(leave, [thrown.exception.cls, thrown.exception, Unseen()], {}):
                return None
        raise
    machine.apply(leave, [None] * 3, {})
    return jump


def _match(machine: Machine, node: ast.Match, scope: Activation) -> Jump | None:
    subject = machine.value(node.subject, scope)
    for case in node.cases:
        captured: dict[str, Any] = {}
        if _matches(machine, case.pattern, subject, captured, scope):
            for name, value in captured.items():
                store(scope, name, value)
            if case.guard is None or machine.value(case.guard, scope):
                return machine.execute(case.body, scope)
    return None


def _matches(machine: Machine, pattern: ast.pattern, subject: Any, captured: dict[str, Any], scope: Activation) -> bool:
    def each_matches(patterns: Sequence[ast.pattern], values: Any) -> bool:
        return all(_matches(machine, *pair, captured, scope) for pair in zip(patterns, values, strict=True))

    seen(subject)
    match pattern:
        case ast.MatchValue(value):
            return bool(compare(machine, ast.Eq, subject, machine.value(value, scope)))
        case ast.MatchSingleton(value):
            return identical(subject, value)
        case ast.MatchOr(options):
            return any(each_matches([option], [subject]) for option in options)
        case ast.MatchAs(name=name) | ast.MatchStar(name=name):
            if name is not None:
                captured[name] = subject
            inner = getattr(pattern, "pattern", None)
            return inner is None or each_matches([inner], [subject])
        case ast.MatchSequence(parts):
            star = next((k for k, part in enumerate(parts) if isinstance(part, ast.MatchStar)), None)
            values = unpacked(machine, subject, len(parts), star) if isinstance(subject, list | tuple | range) else None
            return values is not None and each_matches(parts, values)
        case ast.MatchClass(cls, [], [], []):
            return is_instance(subject, machine.value(cls, scope))
    raise CannotTell("this pattern is not modelled")


def _define(machine: Machine, node: ast.FunctionDef, scope: Activation) -> None:
    if node.decorator_list or any(isinstance(part, ast.Yield | ast.YieldFrom) for part in ast.walk(node)):
        raise CannotTell("an inner function has a decorator, or is a generator")
    store(scope, node.name, InnerFunction(node, scope, default_values(machine, node.args, scope)))


def _import(machine: Machine, node: ast.Import | ast.ImportFrom, scope: Activation) -> None:
    for alias in node.names:
        if isinstance(node, ast.ImportFrom):
            found = machine.codebase.member(External("." * node.level + (node.module or "")), alias.name)
        else:
            found = External(alias.name if alias.asname else alias.name.partition(".")[0])
        store(scope, alias.asname or alias.name.partition(".")[0], machine.defined(found))


STATEMENTS: dict[type[ast.AST], Callable[[Machine, Any, Activation], Jump | None]] = {
    ast.AnnAssign: _assignment,
    ast.Assert: _assert,
    ast.Assign: _assignment,
    ast.AugAssign: _augmented,
    ast.Break: lambda m, node, scope: Jump.BREAK,
    ast.Continue: lambda m, node, scope: Jump.CONTINUE,
    ast.Delete: _delete,
    ast.Expr: _expression,
    ast.For: lambda m, node, scope: _loop(m, node, m.iterate(m.value(node.iter, scope)), scope),
    ast.FunctionDef: _define,
    ast.If: lambda m, node, scope: m.execute(node.body if m.value(node.test, scope) else node.orelse, scope),
    ast.Import: _import,
    ast.ImportFrom: _import,
    ast.Match: _match,
    ast.Raise: _raise,
    ast.Return: _return,
    ast.Try: _try,
    ast.With: _with,
    ast.While: lambda m, node, scope: _loop(m, node, iter(lambda: bool(m.value(node.test, scope)), False), scope),
    **dict.fromkeys((ast.Pass, ast.Global, ast.Nonlocal), lambda m, node, scope: None),
}
