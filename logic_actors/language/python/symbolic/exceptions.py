"""The statements that raise and handle exceptions: `raise`, `assert`, `try` and `with`."""

import ast
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from logic_actors.language import term_builders as build
from logic_actors.language.python.definitions import Class, CodeRefusal, External, imported_exception, is_outside_object
from logic_actors.language.python.symbolic import names
from logic_actors.language.python.symbolic.attributes import exception_class, get_attribute, is_instance
from logic_actors.language.python.symbolic.call_sites import message
from logic_actors.language.python.symbolic.calls import LOCK
from logic_actors.language.python.symbolic.comparisons import truth
from logic_actors.language.python.symbolic.expressions import condition
from logic_actors.language.python.symbolic.machine import RAISED, Accumulator, Action, PathMachine, PathState
from logic_actors.language.python.symbolic.targets import assign, bind_name
from logic_actors.language.python.symbolic.values import (
    UNBOUND,
    ExceptionValue,
    Instance,
    Symbolic,
    Uncomputed,
)
from logic_actors.language.term_builders import FALSE, TRUE
from logic_actors.language.terms import Term

_WITH_HINT = "Keep its body, and write what it does around it, if that matters."


def _raise(machine: PathMachine, node: ast.Raise) -> None:
    if node.exc is None:
        if machine.handling is None:
            machine.throw(RuntimeError)
        machine.leave(RAISED, machine.handling)

    hint = "Define it in a bundle: `class Refused(Exception): pass`."
    unknown = machine.refusal("this raises something that is no known exception", hint)

    def instance(value: Symbolic) -> Symbolic:
        value = machine.call(value, ()) if exception_class(value) else value
        if not isinstance(value, ExceptionValue):
            raise unknown
        return ExceptionValue(value.cls, machine.site, value.instance)

    call = node.exc if isinstance(node.exc, ast.Call) else ast.Call(node.exc, [], [])
    if (name := names.outside_name(machine, call.func)) and not exception_class(External(name)):
        if not (imported := imported_exception(name)):
            raise unknown
        for argument in (*call.args, *(keyword.value for keyword in call.keywords)):
            message(machine, argument)
        error: Symbolic = ExceptionValue(imported, machine.site)
    else:
        error = machine.each(machine.evaluate(node.exc), instance)
    if node.cause:
        machine.each(
            message(machine, node.cause), lambda cause: machine.throw(TypeError) if isinstance(cause, Term) else None
        )
    machine.leave(RAISED, error)


def _assert(machine: PathMachine, node: ast.Assert) -> None:
    def fail() -> None:
        if node.msg:
            message(machine, node.msg)
        machine.throw(AssertionError)

    machine.branch(build.negation(condition(machine, node.test)), fail)


def _while_handling(machine: PathMachine, error: Symbolic, action: Action) -> Symbolic:
    outer, machine.handling = machine.handling, error
    try:
        return action()
    finally:
        machine.handling = outer


def _finally(machine: PathMachine, body: Action, last: Action) -> Symbolic:
    """Runs `last` once for each way of leaving `body`, on the union of the states that leave that way."""
    mark = len(machine.exits)
    finished = machine.attempt(machine.state, body)
    leaving: dict[object, list[tuple[PathState, Symbolic]]] = {}
    for exit in machine.exits[mark:]:
        leaving.setdefault(exit.target, []).append((exit.state, exit.value))
    del machine.exits[mark:]

    def leave(target: object, value: Symbolic) -> None:
        _while_handling(machine, value if target is RAISED else machine.handling, last)
        machine.leave(target, value)

    for target, outcomes in leaving.items():
        value = machine.join(outcomes)
        machine.attempt(machine.state, partial(leave, target, value))
    machine.join(finished)
    return last()


def _catching(
    machine: PathMachine, body: Action, handle: Callable[[Symbolic], Symbolic], otherwise: Sequence[ast.stmt] = ()
) -> Symbolic:
    mark = len(machine.exits)
    finished = machine.attempt(machine.state, body)
    outcomes = []
    if raised := machine.take_exits(mark, lambda exit: exit.target is RAISED):
        error = machine.join(raised)
        outcomes = machine.attempt(machine.state, lambda: handle(error))
    for state, _ in finished:
        outcomes += machine.attempt(state, lambda: machine.run(otherwise))
    return machine.join(outcomes)


def _try(machine: PathMachine, node: ast.Try) -> None:
    def handle(error: Symbolic, k: int) -> Symbolic:
        if k == len(node.handlers):
            machine.leave(RAISED, error)
        handler = node.handlers[k]

        def run() -> Symbolic:
            if not (name := handler.name):
                return machine.run(handler.body)
            bind_name(machine, name, error)
            return _finally(machine, lambda: machine.run(handler.body), lambda: bind_name(machine, name, UNBOUND))

        caught: Term = is_instance(machine, error, machine.evaluate(handler.type)) if handler.type else TRUE
        machine.probe(caught)
        return machine.branch(caught, lambda: _while_handling(machine, error, run), lambda: handle(error, k + 1))

    guarded = partial(_catching, machine, lambda: machine.run(node.body), lambda error: handle(error, 0), node.orelse)
    if node.finalbody:
        _finally(machine, guarded, lambda: machine.run(node.finalbody))
    else:
        guarded()


def _with(machine: PathMachine, node: ast.With, k: int = 0) -> Symbolic:
    if k == len(node.items):
        return machine.run(node.body)
    target, body = node.items[k].optional_vars, partial(_with, machine, node, k + 1)

    def enter(manager: Symbolic) -> Symbolic:
        if isinstance(manager, External) and is_outside_object(manager.name) and not target:
            return _holding(machine, manager.name, body)
        if not isinstance(manager, Instance) or not isinstance(target, ast.Name | None):
            raise machine.refusal("this `with` is not supported", _WITH_HINT)
        leave = get_attribute(machine, manager, "__exit__")
        entered = machine.call(get_attribute(machine, manager, "__enter__"), ())
        if target:
            assign(machine, target, entered)
        return _managed(machine, body, leave)

    try:
        manager = machine.evaluate(node.items[k].context_expr)
    except CodeRefusal as refusal:
        refusal.hint = _WITH_HINT if refusal.site == machine.site else refusal.hint
        raise
    return machine.each(manager, enter)


def _holding(machine: PathMachine, name: str, body: Action) -> Symbolic:
    """Runs a body under a lock, or under another object from outside. That is taken to do nothing."""
    if (outer := machine.holds_lock) and name == LOCK:
        raise machine.refusal("a `Lock` is taken while one is held, which may never return", "Make it an `RLock`.")
    machine.assumed[f"{name}.__enter__"], machine.holds_lock = None, outer or name == LOCK
    try:
        return body()
    finally:
        machine.holds_lock = outer


def _full_name(kind: type) -> str:
    return kind.__qualname__ if "." in kind.__qualname__ else f"{kind.__module__}.{kind.__name__}"


def _managed(machine: PathMachine, body: Action, leave: Symbolic) -> Symbolic:
    """Runs a body, and then calls `__exit__` once. A true result from it swallows the body's exception."""
    has_left = Accumulator(machine, FALSE)

    def handle(error: Any) -> None:
        has_left.set(TRUE)
        kind = error.cls if isinstance(error.cls, Class) else External(_full_name(error.cls))
        swallows = truth(machine, machine.call(leave, [kind, error, Uncomputed("a traceback")]))
        machine.branch(build.negation(swallows), lambda: machine.leave(RAISED, error))

    def guarded() -> Symbolic:
        return _catching(
            machine, body, lambda error: _while_handling(machine, error, lambda: machine.each(error, handle))
        )

    _finally(
        machine, guarded, lambda: machine.branch(has_left.get(), lambda: None, lambda: machine.call(leave, [None] * 3))
    )
    return None


RULES: dict[type, Callable[[PathMachine, Any], Symbolic]] = {
    ast.Raise: _raise,
    ast.Assert: _assert,
    ast.Try: _try,
    ast.With: _with,
}
