"""The values of names: local, top-level and the model's own. A constant that some code may change is refused."""

import ast
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from logic_actors.language import term_builders as build
from logic_actors.language.errors import quote
from logic_actors.language.python import scopes
from logic_actors.language.python.definitions import (
    Class,
    CodeRefusal,
    Constant,
    Definition,
    External,
    Site,
    Unreadable,
    exception_name,
)
from logic_actors.language.python.symbolic.iteration import with_items
from logic_actors.language.python.symbolic.machine import Action, PathMachine, PathState
from logic_actors.language.python.symbolic.paths import ROOT
from logic_actors.language.python.symbolic.values import (
    UNBOUND,
    CallFrame,
    Cells,
    Choice,
    Closure,
    DictValue,
    ExceptionValue,
    Instance,
    KeyEntry,
    ListValue,
    Method,
    SetValue,
    Symbolic,
    TupleValue,
    options_of,
)
from logic_actors.language.terms import REAL, Term

_CONTAINERS = ListValue | SetValue | DictValue
RULE_FUNCTIONS = frozenset(
    {"implies", "Implies", "iff", "xor", "Xor", "distinct", "Distinct", "And", "Or", "Not", "If", "raises"}
)


def literal(machine: PathMachine, value: object) -> Symbolic:
    if isinstance(value, float) and value - value == 0:
        machine.inexact |= abs(value) >= 2**53
        value = Fraction(repr(value))
    if isinstance(value, bool | int | str | Fraction):
        return build.literal(value)
    if value is not None:
        raise machine.unsupported(f"the value {quote(repr(value))}")
    return None


def frame_of(machine: PathMachine, name: str) -> CallFrame | None:
    frame: CallFrame | None = machine.frame
    while frame and name not in frame.names:
        frame = frame.parent
    return frame


def bound_value(machine: PathMachine, value: Symbolic, unbound: Action) -> Symbolic:
    """Returns the value of a name or a field that may have been set on some paths only."""
    if value is UNBOUND:
        return unbound()
    if not isinstance(value, Choice):
        return value

    def bound() -> Symbolic:
        options = [pair for pair in machine.possible(value) if pair[1] is not UNBOUND] or [(build.TRUE, None)]
        if len(options) == len(value.options):
            return value
        return options[0][1] if len(options) == 1 else Choice(tuple(options))

    is_unbound = build.disjunction([guard for guard, option in value.options if option is UNBOUND])
    return machine.branch(is_unbound, unbound, bound)


def load(machine: PathMachine, name: str) -> Symbolic:
    if frame := frame_of(machine, name):
        error = UnboundLocalError if frame.function is machine.frame.function else NameError
        value = machine.state.store.get(frame, {}).get(name, UNBOUND)
        return bound_value(machine, value, lambda: machine.throw(error))
    bundle = machine.frame.bundle
    if not bundle:
        try:
            return model_value(machine, name)
        except KeyError:
            pass
    found = definition(machine, name)
    if found is None and bundle and not machine.importing:
        try:
            return model_value(machine, name)
        except KeyError:
            pass
    if found is None:
        hint = f"Define it in a bundle, pass it as an argument, or add a stub: `def {name}(x: int) -> int: ...`."
        raise machine.refusal(f"`{name}` is not defined", hint)
    return value_of(machine, found)


def model_value(machine: PathMachine, name: str) -> Symbolic:
    value = (machine.declared if machine.frame.bundle else machine.names)(name)
    if not isinstance(value, Term):
        machine.read_only.update(part for part, _ in parts(machine, value) if isinstance(part, Instance | _CONTAINERS))
    return value


def definition(machine: PathMachine, name: str) -> Definition | None:
    """Returns what a name that is not local stands for here."""
    frame, now = machine.frame, machine.importing
    if frame.owner and now and name in frame.owner.attributes:
        own = frame.owner.attributes[name]
        if not isinstance(own, External) and own.site.line == now.line:
            return Unreadable(now, f"`{name}` is used on the line that binds it", "Give each name its own line.")
        if isinstance(own, External) or own.site.line < now.line:
            return machine.codebase.attribute(frame.owner, name)
    found = machine.codebase.resolve(frame.bundle, name)
    if found is None and not frame.bundle:
        if name in ("floor", "ceil"):
            return External(f"math.{name}")
        return External(f"rules.{name}") if name in RULE_FUNCTIONS else None
    if now and found and not isinstance(found, External) and found.site.bundle == now.bundle and found.site > now:
        return Unreadable(now, f"`{name}` is used before the line that binds it", "Move that line up.")
    return found


def outside_name(machine: PathMachine, node: ast.expr) -> str | None:
    """Returns the full name of the built-in or imported thing that a node names, if no bundle stands for it."""
    root = (scopes.dotted_name(node) or "").partition(".")[0]
    if not root or frame_of(machine, root):
        return None
    found = machine.codebase.resolve_dotted(machine.frame.bundle, node)
    return found.name if isinstance(found, External) else None


def value_of(machine: PathMachine, found: Definition) -> Symbolic:
    if isinstance(found, Unreadable):
        raise found.refusal()
    if not isinstance(found, Constant):
        return found
    value = computed_once(machine, found.value, found.site, found.owner)
    for position, count in found.path:
        value = _unpacked(machine, found, value, position, count)
    if not isinstance(value, Term):
        _check_unchanged(machine, found, value)
    return value


def _unpacked(machine: PathMachine, constant: Constant, value: Symbolic, position: int, count: int) -> Symbolic:
    def pick(items: Any) -> Symbolic:
        if len(items) != count:
            raise CodeRefusal(constant.site, "this line raises `ValueError`", "Give each name one value.")
        item: Symbolic = items[position]
        return item

    return with_items(machine, value, pick)


def computed_once(machine: PathMachine, node: ast.expr, site: Site, owner: Class | None) -> Symbolic:
    """Returns the value of an expression that Python evaluates on import: a constant or a default."""
    if isinstance(node, ast.Constant):
        return literal(machine, node.value)
    if node not in machine.constants:
        machine.constants[node] = UNBOUND
        try:
            machine.constants[node] = _compute(machine, node, site, owner)
        finally:
            if machine.constants[node] is UNBOUND:
                del machine.constants[node]
    if machine.constants[node] is UNBOUND:
        raise CodeRefusal(site, "this value depends on itself", "Bind it once, to a value that is already known.")
    return machine.constants[node]


def _compute(machine: PathMachine, node: ast.expr, site: Site, owner: Class | None) -> Symbolic:
    outer = machine.state, machine.exits, machine.importing, machine.stack, machine.handling
    before = len(machine.draws), len(machine.cuts), len(machine.assumed)
    machine.exits, machine.importing, machine.stack, machine.handling = [], site, [], None
    try:
        frame = CallFrame(site.bundle, owner=owner)
        outcomes = machine.attempt(PathState(ROOT, {}), lambda: machine.within(frame, lambda: machine.evaluate(node)))
        if before != (len(machine.draws), len(machine.cuts), len(machine.assumed)):
            problem = "this value comes from the outside world, or from a loop that runs on"
            raise CodeRefusal(site, problem, "Write the value itself, or pass it as an argument.")
        for exit in machine.exits:
            raised: Any = options_of(exit.value)[0][1]
            raise CodeRefusal(site, f"this line raises `{exception_name(raised.cls)}` on import", "Correct it.")
        value = outcomes[0][1]
        for part, _ in list(parts(machine, value)):
            if isinstance(part, Instance | _CONTAINERS):
                part.initial = machine.read(part)
                machine.read_only.add(part)
            elif isinstance(part, Closure) and (part.frame is not frame or part.defaults):
                raise CodeRefusal(site, "this value is a closure, which can keep state", "Restate it as a `def`.")
        return value
    finally:
        machine.state, machine.exits, machine.importing, machine.stack, machine.handling = outer


def parts(machine: PathMachine, value: Symbolic) -> Iterator[tuple[Symbolic, int]]:
    """Yields each value that is not a scalar inside a value, with a depth at which it lies."""
    seen: set[tuple[int, int]] = set()
    stack = [(value, 0)]
    while stack:
        value, depth = stack.pop()
        if isinstance(value, Term) or value is None or (id(value), min(depth, 8)) in seen:
            continue
        seen.add((id(value), min(depth, 8)))
        machine.spend(1)
        yield value, depth
        match value:
            case Choice():
                stack += [(option, depth) for _, option in value.options]
            case TupleValue():
                stack += [(item, depth + 1) for item in value.items]
            case ListValue():
                stack += [(item, depth + 1) for item in machine.read(value).items]
            case DictValue():
                stack += [(entry.value, depth + 1) for entry in machine.read(value)]
            case Instance():
                stack += [(item, depth + 1) for item in machine.read(value).values()]
            case ExceptionValue():
                stack.append((value.instance, depth))
            case Method():
                stack.append((value.receiver, depth + 1))


def is_mutable(value: Symbolic) -> bool:
    return isinstance(value, Instance | _CONTAINERS) and not (
        value.cls.frozen if isinstance(value, Instance) else getattr(value, "frozen", False)
    )


def _check_unchanged(machine: PathMachine, constant: Constant, value: Symbolic) -> None:
    if constant in machine.unchanged:
        return
    inside = list(parts(machine, value))
    escape = machine.codebase.escape(constant)
    # A method or a property can reach whatever its object holds.
    has_methods = any(isinstance(part, Instance | Method) or getattr(part, "cls", None) for part, _ in inside)
    for part, depth in inside:
        site = None
        if isinstance(part, Instance):
            site = (
                next(filter(None, map(machine.codebase.assignment, part.initial)), None) if is_mutable(part) else None
            )
        if is_mutable(part) and escape and (depth >= escape[0] or depth >= 8):
            site = escape[1]
        elif is_mutable(part) and has_methods and isinstance(part, _CONTAINERS) and depth:
            site = constant.site
        if site:
            problem = f"this line can change `{constant.name}`, or hands it to code that can, so it has no known value"
            hint = "If it never changes, make it and its parts tuples or frozen. Else keep it in a field of an object."
            raise CodeRefusal(site, problem, hint)
    machine.unchanged.add(constant)


def copied(machine: PathMachine, value: Symbolic, copies: dict[Symbolic, Symbolic]) -> Symbolic:
    """Returns a deep copy. Two names for one object stay one object, by way of `copies`."""
    if value in copies:
        return copies[value]
    made: Symbolic
    match value:
        case Choice():
            return Choice(tuple((guard, copied(machine, option, copies)) for guard, option in value.options))
        case TupleValue():
            return TupleValue(tuple(copied(machine, item, copies) for item in value.items), value.cls)
        case Method():
            return Method(value.function, copied(machine, value.receiver, copies))
        case SetValue():
            made = copies[value] = SetValue(machine.read(value), value.frozen)
        case ListValue():
            items, length = machine.read(value)
            made = copies[value] = ListValue(value.initial)
            made.initial = Cells(tuple(copied(machine, item, copies) for item in items), length)
        case DictValue():
            made = copies[value] = DictValue(())
            made.initial = tuple(
                KeyEntry(e.present, e.key, copied(machine, e.value, copies)) for e in machine.read(value)
            )
        case Instance():
            made = copies[value] = Instance(value.cls, {})
            made.initial = {name: copied(machine, item, copies) for name, item in machine.read(value).items()}
        case _:
            return value
    return made


def concrete(machine: PathMachine, value: Symbolic) -> Any:
    """Returns a constant's value as plain data."""
    match value:
        case None:
            return None
        case Term("lit", (known,)):
            return Fraction(known) if value.sort is REAL else known
        case TupleValue(items, None):
            return tuple(concrete(machine, item) for item in items)
        case ListValue():
            return [concrete(machine, item) for item in machine.read(value).items]
        case DictValue():
            return {concrete(machine, entry.key): concrete(machine, entry.value) for entry in machine.read(value)}
    raise machine.unsupported("reading a value as plain data", value)
