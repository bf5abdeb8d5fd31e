"""Python's expressions."""

import ast
from collections.abc import Callable
from functools import partial
from typing import Any, cast

from logic_actors.language import term_builders as build
from logic_actors.language.python import scopes
from logic_actors.language.python.modules import is_generator
from logic_actors.language.python.symbolic import containers, iterables, library, names, operators
from logic_actors.language.python.symbolic.attributes import external_value, get_attribute
from logic_actors.language.python.symbolic.call_sites import evaluate_call, message, with_values
from logic_actors.language.python.symbolic.comparisons import truth
from logic_actors.language.python.symbolic.formatting import formatted, uncomputed_text
from logic_actors.language.python.symbolic.iteration import Visitor, for_each, new_list, refuse_stop, to_list
from logic_actors.language.python.symbolic.machine import PathMachine
from logic_actors.language.python.symbolic.targets import assign, bind_name
from logic_actors.language.python.symbolic.values import (
    CallFrame,
    Closure,
    DictValue,
    Lazy,
    SetValue,
    Symbolic,
    TupleValue,
)
from logic_actors.language.term_builders import FALSE, TRUE
from logic_actors.language.terms import BOOL, Term


def condition(machine: PathMachine, node: ast.expr) -> Term:
    """Returns the truth of an expression. A connective's own value is not needed for that, so it is never built."""
    if isinstance(node, ast.BoolOp):
        return _connect(machine, isinstance(node.op, ast.Or), node.values)
    outer, machine.node = machine.node, node
    try:
        found = truth(machine, machine.evaluate(node))
        machine.probe(found)
        return found
    finally:
        machine.node = outer


def _connect(machine: PathMachine, is_or: bool, nodes: list[ast.expr]) -> Term:
    first = condition(machine, nodes[0])
    if len(nodes) == 1:
        return first
    rest = partial(_connect, machine, is_or, nodes[1:])
    return cast(
        Term, machine.branch(first, lambda: TRUE, rest) if is_or else machine.branch(first, rest, lambda: FALSE)
    )


def _boolean(machine: PathMachine, node: ast.BoolOp, k: int = 0) -> Symbolic:
    value = machine.evaluate(node.values[k])
    if k + 1 == len(node.values):
        return value
    is_or, holds = isinstance(node.op, ast.Or), truth(machine, value)
    machine.probe(holds)

    def itself() -> Symbolic:
        if isinstance(value, Term) and value.sort is BOOL:
            return build.literal(is_or)
        return machine.each(value, lambda option: option)

    rest = partial(_boolean, machine, node, k + 1)
    return machine.branch(holds, itself, rest) if is_or else machine.branch(holds, rest, itself)


def _compare(machine: PathMachine, node: ast.Compare) -> Symbolic:
    def link(left: Symbolic, k: int) -> Symbolic:
        last = k + 1 == len(node.ops)
        right = machine.evaluate(node.comparators[k], lazily=last and isinstance(node.ops[k], ast.In | ast.NotIn))
        holds = operators.compare(machine, node.ops[k], left, right)
        return holds if last else machine.branch(holds, lambda: link(right, k + 1), lambda: FALSE)

    return link(machine.evaluate(node.left), 0)


def _unary(machine: PathMachine, node: ast.UnaryOp) -> Symbolic:
    if isinstance(node.op, ast.Not):
        return build.negation(condition(machine, node.operand))
    return machine.each(machine.evaluate(node.operand), partial(operators.unary, machine, node.op))


def _attribute(machine: PathMachine, node: ast.Attribute) -> Symbolic:
    dotted = None if machine.frame.bundle else scopes.dotted_name(node)
    if dotted and not names.frame_of(machine, dotted.partition(".")[0]):
        try:
            return names.model_value(machine, dotted)
        except KeyError:
            pass
    return machine.each(machine.evaluate(node.value), lambda value: get_attribute(machine, value, node.attr))


def _subscript(machine: PathMachine, node: ast.Subscript) -> Symbolic:
    container, part = machine.evaluate(node.value), node.slice
    if isinstance(part, ast.Slice):
        ends = [machine.evaluate(end) if end else None for end in (part.lower, part.upper, part.step)]
        return machine.each(container, lambda one: containers.get_slice(machine, one, ends))
    index = machine.evaluate(part)
    return machine.each(container, lambda one: containers.get_item(machine, one, index))


def _set(machine: PathMachine, node: ast.Set) -> Symbolic:
    def fill(items: list[Symbolic]) -> Symbolic:
        containers.put_all(machine, made := SetValue(()), [(item, None) for item in items])
        return made

    return with_values(machine, node.elts, machine.evaluate, fill)


def _dict(machine: PathMachine, node: ast.Dict) -> Symbolic:
    made, pairs = DictValue(()), []
    for key, value in zip(node.keys, node.values, strict=True):
        if key:
            pairs.append((machine.evaluate(key), machine.evaluate(value)))
            continue
        containers.put_all(machine, made, pairs)
        if not isinstance(source := machine.evaluate(value), DictValue):
            raise machine.unsupported("`**`", source)
        iterables.update(machine, made, source)
        pairs = []
    containers.put_all(machine, made, pairs)
    return made


def _generator(machine: PathMachine, node: scopes.Comprehension, element: Callable[[], Symbolic]) -> Lazy:
    if any(generator.is_async for generator in node.generators):
        raise machine.unsupported("`async`")
    outermost = machine.evaluate(node.generators[0].iter, lazily=True)
    frame = CallFrame(machine.frame.bundle, scopes.target_names(node), machine.frame, machine.frame.function)

    def drive(visit: Visitor) -> None:
        consumer, any_order = machine.frame, machine.any_order

        def level(k: int) -> Symbolic:
            if k == len(node.generators):
                item = element()
                machine.within(consumer, lambda: cast(None, visit(item)))
                return None
            generator = node.generators[k]

            def turn(item: Symbolic) -> None:
                assign(machine, generator.target, item)
                machine.branch(_connect(machine, False, generator.ifs) if generator.ifs else TRUE, lambda: level(k + 1))

            items = machine.evaluate(generator.iter, lazily=True) if k else outermost
            for_each(machine, items, lambda item: machine.within(frame, lambda: turn(item)), any_order=any_order)
            return None

        mark = len(machine.exits)
        machine.state.store[frame] = {}
        try:
            level(0)
        finally:
            refuse_stop(machine, mark)
        if not frame.captured:
            machine.state.store.pop(frame, None)

    return Lazy(drive)


def _items(machine: PathMachine, node: ast.GeneratorExp | ast.ListComp | ast.SetComp) -> Lazy:
    return _generator(machine, node, lambda: machine.evaluate(node.elt))


def _dict_comprehension(machine: PathMachine, node: ast.DictComp) -> Symbolic:
    pairs = _generator(machine, node, lambda: TupleValue((machine.evaluate(node.key), machine.evaluate(node.value))))
    iterables.update(machine, made := DictValue(()), pairs)
    return made


def _named(machine: PathMachine, node: ast.NamedExpr) -> Symbolic:
    value = machine.evaluate(node.value)
    bind_name(machine, node.target.id, value)
    return value


def _formatted(machine: PathMachine, node: ast.FormattedValue) -> Symbolic:
    value = message(machine, node.value)
    if node.conversion != -1:
        value = uncomputed_text(machine, value)
    if not node.format_spec:
        return library.as_text(machine, value)
    spec = machine.evaluate(node.format_spec)
    return formatted(machine, spec, [value], lambda text, item: format(item, text))


def closure(machine: PathMachine, node: ast.Lambda | ast.FunctionDef) -> Closure:
    if is_generator(node) or getattr(node, "decorator_list", None):
        raise machine.refusal("an inner function is a generator or has a decorator", "Restate it as a plain function.")
    frame: CallFrame | None = machine.frame
    while frame:
        frame.captured, frame = True, frame.parent
    defaults = filter(None, (*node.args.defaults, *node.args.kw_defaults))
    return Closure(node, machine.frame, {default: machine.evaluate(default) for default in defaults})


RULES: dict[type, Callable[[PathMachine, Any], Symbolic]] = {
    ast.Constant: lambda machine, node: names.literal(machine, node.value),
    ast.Name: lambda machine, node: external_value(machine, names.load(machine, node.id)),
    ast.Attribute: _attribute,
    ast.Subscript: _subscript,
    ast.Call: evaluate_call,
    ast.BinOp: lambda machine, node: operators.binary(
        machine, node.op, machine.evaluate(node.left), machine.evaluate(node.right)
    ),
    ast.UnaryOp: _unary,
    ast.BoolOp: _boolean,
    ast.Compare: _compare,
    ast.IfExp: lambda machine, node: machine.branch(
        condition(machine, node.test), lambda: machine.evaluate(node.body), lambda: machine.evaluate(node.orelse)
    ),
    ast.NamedExpr: _named,
    ast.Lambda: closure,
    ast.Tuple: lambda machine, node: with_values(
        machine, node.elts, machine.evaluate, lambda xs: TupleValue(tuple(xs))
    ),
    ast.List: lambda machine, node: with_values(machine, node.elts, machine.evaluate, new_list),
    ast.Set: _set,
    ast.Dict: _dict,
    ast.GeneratorExp: _items,
    ast.ListComp: lambda machine, node: to_list(machine, _items(machine, node)),
    ast.SetComp: lambda machine, node: containers.to_set(machine, _items(machine, node)),
    ast.DictComp: _dict_comprehension,
    ast.JoinedStr: lambda machine, node: operators.concatenate(machine, [machine.evaluate(x) for x in node.values]),
    ast.FormattedValue: _formatted,
}
