"""Evaluates expressions, and assigns to targets."""

import ast
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import islice
from typing import Any

from logic_actors.language.formulas import CannotTell
from logic_actors.language.python.definitions import ENUM_KINDS, Class
from logic_actors.language.python.interpreter.attributes import read_attribute, write_attribute
from logic_actors.language.python.interpreter.calls import default_values
from logic_actors.language.python.interpreter.library import text_of
from logic_actors.language.python.interpreter.machine import Activation, InnerFunction, Machine
from logic_actors.language.python.interpreter.operators import TYPES, binary, compare, seen, unary
from logic_actors.language.python.interpreter.outside import BUILT_IN_STUBS
from logic_actors.language.python.interpreter.values import Builtin, SuperProxy, Thrown, Unseen, member
from logic_actors.language.python.scopes import Comprehension, target_names


def _constant(machine: Machine, node: ast.Constant, scope: Activation) -> Any:
    value: Any = node.value
    if isinstance(value, float | Fraction):
        if abs(value) == float("inf"):
            raise CannotTell("a number is infinite")
        return machine.real(repr(value) if isinstance(value, float) else value)
    if value is None or isinstance(value, int | str):
        return value
    return Unseen()


def _name(machine: Machine, node: ast.Name, scope: Activation) -> Any:
    name = node.id
    if name in scope.variables:
        return scope.variables[name]
    if (holder := scope.holder(name)) is not None:
        if name not in holder.variables:
            raise UnboundLocalError if holder is scope else NameError
        return holder.variables[name]
    found = scope.class_body.attributes.get(name) if scope.class_body else None
    if found is None or getattr(found, "site", (0, 0))[1] >= node.lineno:
        found = machine.codebase.resolve(scope.bundle, name)
    if found is None:
        try:
            return machine.model_name(name)
        except KeyError:
            return Unseen(name)
    return machine.defined(found)


def read_item(machine: Machine, subject: Any, key: Any) -> Any:
    seen(subject, key)
    machine.weigh(key)
    if isinstance(subject, Class) and subject.kind in ENUM_KINDS:
        return member(subject, key)
    if isinstance(subject, TYPES):
        raise CannotTell("a type is indexed")
    return machine.sized(subject[key]) if isinstance(key, slice) else subject[key]


def write_item(machine: Machine, subject: Any, key: Any, value: Any) -> None:
    seen(subject, key)
    machine.weigh(key)
    subject[key] = list(machine.iterate(value)) if isinstance(key, slice) else value


def _boolean(machine: Machine, node: ast.BoolOp, scope: Activation) -> Any:
    for operand in node.values[:-1]:
        if bool(result := machine.value(operand, scope)) == isinstance(node.op, ast.Or):
            return result
    return machine.value(node.values[-1], scope)


def _comparison(machine: Machine, node: ast.Compare, scope: Activation) -> Any:
    left = machine.value(node.left, scope)
    for op, operand in zip(node.ops, node.comparators, strict=True):
        right = machine.value(operand, scope)
        if not compare(machine, type(op), left, right):
            return False
        left = right
    return True


def items(machine: Machine, nodes: Sequence[ast.expr], scope: Activation) -> list[Any]:
    """Evaluates a display's items or a call's arguments, with their stars."""
    found: list[Any] = []
    for node in nodes:
        if isinstance(node, ast.Starred):
            found += machine.iterate(machine.value(node.value, scope))
        else:
            found.append(machine.value(node, scope))
    return found


def _hashed(machine: Machine, kind: Callable[[Any], Any], contents: list[Any]) -> Any:
    machine.weigh(contents)
    return kind(contents)


def _pairs(machine: Machine, node: ast.expr, scope: Activation) -> list[tuple[Any, Any]]:
    """Evaluates what follows `**`."""
    seen(mapping := machine.value(node, scope))
    if not isinstance(mapping, dict):
        raise TypeError
    return list(machine.iterate(mapping.items()))


def _dictionary(machine: Machine, node: ast.Dict, scope: Activation) -> Any:
    pairs = []
    for key, value in zip(node.keys, node.values, strict=True):
        pairs += [(machine.value(key, scope), machine.value(value, scope))] if key else _pairs(machine, value, scope)
    return _hashed(machine, dict, pairs)


def arguments(machine: Machine, node: ast.Call, scope: Activation) -> tuple[list[Any], dict[str, Any]]:
    args = items(machine, node.args, scope)
    pairs: list[tuple[str, Any]] = []
    for each in node.keywords:
        pairs += [(each.arg, machine.value(each.value, scope))] if each.arg else _pairs(machine, each.value, scope)
    if len(kwargs := dict(pairs)) < len(pairs):
        raise TypeError
    return args, kwargs


def _call(machine: Machine, node: ast.Call, scope: Activation) -> Any:
    if isinstance(node.func, ast.Name) and node.func.id == "super" and scope.method_of and not node.args:
        return SuperProxy(scope.method_of, scope.receiver)
    callee = machine.value(node.func, scope)
    if _ignores_arguments(callee):
        for argument in (*node.args, *(keyword.value for keyword in node.keywords)):
            if_known(machine, argument, scope)
        return machine.apply(callee, (), {})
    return machine.apply(callee, *arguments(machine, node, scope))


def _ignores_arguments(callee: Any) -> bool:
    if isinstance(callee, Unseen):
        return callee.name not in BUILT_IN_STUBS
    return isinstance(callee, type) or (isinstance(callee, Builtin) and callee.name == "builtins.print")


def if_known(machine: Machine, node: ast.expr, scope: Activation) -> Any:
    """Evaluates a part of a message, which matters only in that it may raise."""
    try:
        return items(machine, [node], scope) if isinstance(node, ast.Starred) else machine.value(node, scope)
    except CannotTell:
        machine.spend()
        return Unseen()


def _comprehension(machine: Machine, node: Comprehension, scope: Activation) -> Any:
    inner = Activation(scope.bundle, target_names(node), scope, method_of=scope.method_of, receiver=scope.receiver)
    turns = _turns(machine, node.generators, machine.iterate(machine.value(node.generators[0].iter, scope)), inner)
    if isinstance(node, ast.DictComp):
        made: dict[Any, Any] = {}
        for _ in turns:
            write_item(machine, made, machine.value(node.key, inner), machine.value(node.value, inner))
        return made
    elements = (machine.value(node.elt, inner) for _ in turns)
    if isinstance(node, ast.GeneratorExp):
        return _generator(elements)
    return list(elements) if isinstance(node, ast.ListComp) else _hashed(machine, set, list(elements))


def _generator(elements: Iterator[Any]) -> Iterator[Any]:
    try:
        yield from elements
    except Thrown as thrown:
        if thrown.exception.cls is StopIteration:
            raise RuntimeError from None
        raise


def _turns(
    machine: Machine, clauses: Sequence[ast.comprehension], source: Iterator[Any], scope: Activation
) -> Iterator[None]:
    clause, *rest = clauses
    for item in source:
        assign(machine, clause.target, item, scope)
        if all(machine.value(test, scope) for test in clause.ifs):
            if rest:
                yield from _turns(machine, rest, machine.iterate(machine.value(rest[0].iter, scope)), scope)
            else:
                yield None


def _formatted(machine: Machine, node: ast.FormattedValue, scope: Activation) -> Any:
    value = if_known(machine, node.value, scope)
    if node.format_spec is not None:
        machine.value(node.format_spec, scope)
    return text_of(value) if node.format_spec is None and node.conversion == -1 else Unseen()


def _joined(machine: Machine, node: ast.JoinedStr, scope: Activation) -> Any:
    parts = items(machine, node.values, scope)
    return machine.sized("".join(parts)) if all(isinstance(part, str) for part in parts) else Unseen()


def _named(machine: Machine, node: ast.NamedExpr, scope: Activation) -> Any:
    assign(machine, node.target, value := machine.value(node.value, scope), scope)
    return value


def store(scope: Activation, name: str, value: Any) -> None:
    if (holder := scope.holder(name)) is None:
        raise CannotTell(f"the top-level name {name} is rebound")
    holder.variables[name] = value


def assign(machine: Machine, target: ast.expr, value: Any, scope: Activation) -> None:
    match target:
        case ast.Name(name):
            store(scope, name, value)
        case ast.Attribute(owner, name):
            write_attribute(machine, machine.value(owner, scope), name, value)
        case ast.Subscript(owner, key):
            write_item(machine, machine.value(owner, scope), machine.value(key, scope), value)
        case ast.Starred(inner):
            assign(machine, inner, value, scope)
        case ast.Tuple(parts) | ast.List(parts):
            star = next((k for k, part in enumerate(parts) if isinstance(part, ast.Starred)), None)
            if (values := unpacked(machine, value, len(parts), star)) is None:
                raise ValueError
            for part, item in zip(parts, values, strict=True):
                assign(machine, part, item, scope)


def unpacked(machine: Machine, value: Any, count: int, star: int | None = None) -> list[Any] | None:
    """Splits the value into `count` parts, of which the one at `star` is a list, or returns None if it does not fit."""
    found = list(islice(machine.iterate(value), count + 1 if star is None else None))
    if star is None:
        return found if len(found) == count else None
    end = len(found) - (count - star - 1)
    return [*found[:star], found[star:end], *found[end:]] if end >= star else None


EXPRESSIONS: dict[type[ast.AST], Callable[[Machine, Any, Activation], Any]] = {
    ast.Attribute: lambda m, node, scope: read_attribute(m, m.value(node.value, scope), node.attr),
    ast.BinOp: lambda m, node, scope: binary(m, type(node.op), m.value(node.left, scope), m.value(node.right, scope)),
    ast.BoolOp: _boolean,
    ast.Call: _call,
    ast.Compare: _comparison,
    ast.Constant: _constant,
    ast.Dict: _dictionary,
    ast.FormattedValue: _formatted,
    ast.IfExp: lambda m, node, scope: m.value(node.body if m.value(node.test, scope) else node.orelse, scope),
    ast.JoinedStr: _joined,
    ast.Lambda: lambda m, node, scope: InnerFunction(node, scope, default_values(m, node.args, scope)),
    ast.List: lambda m, node, scope: items(m, node.elts, scope),
    ast.Name: _name,
    ast.NamedExpr: _named,
    ast.Set: lambda m, node, scope: _hashed(m, set, items(m, node.elts, scope)),
    ast.Slice: lambda m, node, scope: slice(*[e and m.value(e, scope) for e in (node.lower, node.upper, node.step)]),
    ast.Subscript: lambda m, node, scope: read_item(m, m.value(node.value, scope), m.value(node.slice, scope)),
    ast.Tuple: lambda m, node, scope: tuple(items(m, node.elts, scope)),
    ast.UnaryOp: lambda m, node, scope: unary(type(node.op), m.value(node.operand, scope)),
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp), _comprehension),
}
