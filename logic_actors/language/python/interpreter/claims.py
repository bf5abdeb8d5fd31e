"""What a rule or claim adds to Python's expressions: the model's names, the logical functions, and calls on copies."""

import ast
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from logic_actors.language.python.definitions import Class, External, Function, FunctionKind
from logic_actors.language.python.interpreter.attributes import read_attribute
from logic_actors.language.python.interpreter.expressions import EXPRESSIONS, arguments, items
from logic_actors.language.python.interpreter.machine import Activation, Machine
from logic_actors.language.python.interpreter.statements import catches
from logic_actors.language.python.interpreter.values import Thrown, class_of, copied
from logic_actors.language.python.scopes import dotted_name

_ALIASES = {"floor": "math.floor", "ceil": "math.ceil", "math": "math"}


def _name(machine: Machine, node: ast.Name, scope: Activation) -> Any:
    if scope.holder(node.id) is None:
        with suppress(KeyError):
            return machine.model_name(node.id)
        if node.id in _ALIASES and machine.codebase.resolve("", node.id) is None:
            return machine.defined(External(_ALIASES[node.id]))
    return EXPRESSIONS[ast.Name](machine, node, scope)


def _attribute(machine: Machine, node: ast.Attribute, scope: Activation) -> Any:
    if (name := dotted_name(node)) and scope.holder(name.partition(".")[0]) is None:
        with suppress(KeyError):
            return machine.model_name(name)
    subject = machine.value(node.value, scope)
    cls = class_of(subject)
    found = machine.codebase.attribute(cls, node.attr) if isinstance(cls, Class) else None
    is_call = isinstance(found, Function) and found.kind is FunctionKind.PROPERTY
    return read_attribute(machine, copied(subject, {}) if is_call else subject, node.attr)


def _call(machine: Machine, node: ast.Call, scope: Activation) -> Any:
    name = node.func.id if isinstance(node.func, ast.Name) else ""
    if name in _LOGIC and scope.holder(name) is None and machine.codebase.resolve("", name) is None:
        return _LOGIC[name](machine, node.args, scope)
    callee = machine.value(node.func, scope)
    return machine.apply(*copied([callee, *arguments(machine, node, scope)], {}))


def _raises(machine: Machine, args: Sequence[ast.expr], scope: Activation) -> bool:
    kinds = machine.value(args[1], scope) if args[1:] else Exception
    try:
        machine.value(args[0], scope)
    except Thrown as thrown:
        return catches(kinds, thrown)
    return False


def _operands(machine: Machine, args: Sequence[ast.expr], scope: Activation) -> list[Any]:
    """Evaluates several arguments, or the items of a single one."""
    found = items(machine, args, scope)
    return list(machine.iterate(found[0])) if len(found) == 1 and not isinstance(found[0], int) else found


def _distinct(machine: Machine, args: Sequence[ast.expr], scope: Activation) -> bool:
    machine.weigh(found := _operands(machine, args, scope))
    return all(one != other for k, one in enumerate(found) for other in machine.iterate(found[:k]))


def _implies(machine: Machine, args: Sequence[ast.expr], scope: Activation) -> Any:
    return machine.value(args[1], scope) if machine.value(args[0], scope) else True


def _xor(machine: Machine, args: Sequence[ast.expr], scope: Activation) -> bool:
    return sum(map(bool, _operands(machine, args, scope))) % 2 == 1


_LOGIC: dict[str, Callable[[Machine, Sequence[ast.expr], Activation], Any]] = {
    "And": lambda m, args, scope: all(m.value(each, scope) for each in args),
    "If": lambda m, args, scope: m.value(args[1 if m.value(args[0], scope) else 2], scope),
    "Not": lambda m, args, scope: not m.value(args[0], scope),
    "Or": lambda m, args, scope: any(m.value(each, scope) for each in args),
    "iff": lambda m, args, scope: not _xor(m, args, scope),
    "raises": _raises,
    **dict.fromkeys(("distinct", "Distinct"), _distinct),
    **dict.fromkeys(("implies", "Implies"), _implies),
    **dict.fromkeys(("xor", "Xor"), _xor),
}
CLAIM_EXPRESSIONS = {**EXPRESSIONS, ast.Name: _name, ast.Attribute: _attribute, ast.Call: _call}
