"""Reads and sets attributes, and tests what class a value is of."""

import ast
from fractions import Fraction

from logic_actors.language import term_builders as build
from logic_actors.language.python.classes import EXCEPTIONS
from logic_actors.language.python.definitions import (
    Class,
    ClassKind,
    CodeRefusal,
    Constant,
    ExceptionClass,
    External,
    Function,
    FunctionKind,
    ImportedError,
    Unreadable,
    imported_exception,
)
from logic_actors.language.python.symbolic.comparisons import member_part, plain
from logic_actors.language.python.symbolic.machine import PathMachine
from logic_actors.language.python.symbolic.names import bound_value, value_of
from logic_actors.language.python.symbolic.values import (
    APPEND_ONLY,
    UNBOUND,
    Closure,
    DictValue,
    ExceptionValue,
    Instance,
    ListValue,
    Member,
    Method,
    RangeValue,
    SetValue,
    Symbolic,
    TupleValue,
    Uncomputed,
    describe,
    options_of,
)
from logic_actors.language.terms import BOOL, INT, REAL, STRING, Sort, Term

_SCALAR_TYPES: dict[Sort, type] = {BOOL: bool, INT: int, REAL: float, STRING: str}
_MIXED_IN: dict[ClassKind, type] = {ClassKind.INT_ENUM: int, ClassKind.STR_ENUM: str, ClassKind.NAMED_TUPLE: tuple}
_TYPES = {
    f"builtins.{t.__name__}": t
    for t in (bool, int, float, str, tuple, list, set, frozenset, dict, range, object, type(None))
}
NONE_TYPE = External("builtins.NoneType")
_NUMBERS = {"math.pi": "3.141592653589793", "math.e": "2.718281828459045", "math.tau": "6.283185307179586"}


class FrozenInstanceError(AttributeError):
    """Stands for the exception of `dataclasses`."""


def class_of(value: Symbolic) -> Class | None:
    if isinstance(value, ExceptionValue):
        return value.cls if isinstance(value.cls, Class) else None
    return value.cls if isinstance(value, Instance | Member | TupleValue) else None


def built_in_type(value: Symbolic) -> type:
    """Returns the nearest of Python's own types that a value belongs to."""
    if cls := class_of(value):
        root = cls.lineage()[-1].base
        return root if isinstance(root, type) else _MIXED_IN.get(cls.kind, object)
    match value:
        case None:
            return type(None)
        case Term():
            return _SCALAR_TYPES[value.sort]
        case SetValue():
            return frozenset if value.frozen else set
        case ExceptionValue() if isinstance(value.cls, type):
            return value.cls
    return {TupleValue: tuple, ListValue: list, DictValue: dict, RangeValue: range}.get(type(value), object)


def type_of(machine: PathMachine, value: Symbolic) -> Symbolic:
    """Applies `type`."""
    kind = built_in_type(value)
    if not class_of(value) and (kind is object or isinstance(value, ExceptionValue)):
        raise machine.unsupported("`type`", value)
    return class_of(value) or External(f"builtins.{kind.__name__}")


def external_value(machine: PathMachine, value: Symbolic) -> Symbolic:
    """Returns the number that an imported name such as `math.pi` stands for, and any other value unchanged."""
    if isinstance(value, External) and value.name in _NUMBERS:
        machine.inexact = True
        return build.literal(Fraction(_NUMBERS[value.name]))
    return value


def get_attribute(machine: PathMachine, value: Symbolic, name: str) -> Symbolic:
    match value:
        case External():
            return external_value(machine, value_of(machine, machine.codebase.member(value, name)))
        case Class():
            return _member(value, name) or _from_class(machine, value, name, None)
        case Instance():
            return _from_instance(machine, value, name)
        case ExceptionValue(instance=Instance() as made) if not hasattr(built_in_type(value), name):
            return _from_instance(machine, made, name)
        case Member() if name in ("name", "value"):
            return member_part(value, list(value.cls.members if name == "name" else value.cls.members.values()))
        case TupleValue(items, Class(fields=fields)) if name in (names := [field.name for field in fields]):
            return items[names.index(name)]
        case Uncomputed() if value is APPEND_ONLY and name == "append":
            return Method(name, value)
        case None if not hasattr(None, name):
            machine.throw(AttributeError)
    cls = class_of(value)
    if cls and not isinstance(value, ExceptionValue) and machine.codebase.attribute(cls, name):
        return _from_class(machine, cls, name, value)
    if isinstance(plain(value), Term | TupleValue | ListValue | SetValue | DictValue):
        if callable(getattr(built_in_type(value), name, None)) or (cls and name == "_replace"):
            return Method(name, value)
        if not cls and not hasattr(built_in_type(value), name):
            machine.throw(AttributeError)
    raise machine.unsupported(f"`.{name}`", value)


def _member(cls: Class, name: str) -> Member | None:
    return Member(cls, build.literal(list(cls.members).index(name))) if name in cls.members else None


def _from_instance(machine: PathMachine, instance: Instance, name: str) -> Symbolic:
    found = machine.codebase.attribute(instance.cls, name)
    if isinstance(found, Unreadable):
        raise found.refusal()
    if isinstance(found, Function) and found.kind is FunctionKind.PROPERTY:
        return machine.call(found, [instance])

    def from_class() -> Symbolic:
        if found and instance.initial and _sets_on_self(instance.cls, name):
            problem = f"a declared `{instance.cls.name}` may have a `{name}` of its own"
            raise machine.refusal(problem, f"Annotate it in the class, as in `{name}: int`.")
        return _from_class(machine, instance.cls, name, instance)

    if isinstance(found, Constant) and isinstance(found.value, ast.Call) and instance.cls.kind is ClassKind.PLAIN:
        value_of(machine, found)  # It could be a descriptor, which comes before the object's own fields.
    return bound_value(machine, machine.read(instance).get(name, UNBOUND), from_class)


def _sets_on_self(cls: Class, name: str) -> bool:
    nodes = (node for owner in cls.lineage() for node in ast.walk(owner.node))
    return any(isinstance(n, ast.Attribute) and n.attr == name and not isinstance(n.ctx, ast.Load) for n in nodes)


def _from_class(machine: PathMachine, cls: Class, name: str, receiver: Symbolic) -> Symbolic:
    found = machine.codebase.attribute(cls, name)
    if found is None or (cls.kind is ClassKind.NAMED_TUPLE and name in (field.name for field in cls.fields)):
        known = ", ".join(cls.members or [field.name for field in cls.fields] or cls.attributes)[:200]
        hint = f"Set it in `__init__` on every path, or annotate it in the class. It has: {known or 'nothing'}."
        raise machine.refusal(f"`{cls.name}` may have no `{name}` here", f"It has: {known}." if cls.members else hint)
    if isinstance(found, Function):
        return bound_method(machine, found, cls, receiver)
    value = value_of(machine, found)
    if isinstance(value, Function | Closure) and receiver is not None:
        return Method(value, receiver) if isinstance(value, Function) else _refuse_lambda(machine)
    return value


def _refuse_lambda(machine: PathMachine) -> Symbolic:
    raise machine.refusal("a lambda is used as a method", "Restate it as a `def`.")


def bound_method(machine: PathMachine, function: Function, cls: Class, receiver: Symbolic) -> Symbolic:
    if function.kind is FunctionKind.CLASS:
        return Method(function, cls)
    if function.kind is FunctionKind.PROPERTY:
        if receiver is None:
            raise machine.unsupported("reading a property", cls)
        return machine.call(function, [receiver])
    return function if receiver is None or function.kind is FunctionKind.STATIC else Method(function, receiver)


def set_attribute(machine: PathMachine, target: Symbolic, name: str, value: Symbolic) -> None:
    if target is None or isinstance(target, Term | TupleValue | ListValue | SetValue | DictValue):
        machine.throw(AttributeError)
    if not isinstance(target, Instance) or name.startswith("__"):
        problem = f"this sets `.{name}` on {describe(target)}, which then has no known value"
        raise machine.refusal(problem, "Keep the value in a field of an object that you construct.")
    found = machine.codebase.attribute(target.cls, name)
    if target.cls.frozen:
        machine.throw(FrozenInstanceError)
    if isinstance(found, Unreadable):
        raise found.refusal()
    if isinstance(found, Function) and found.kind is FunctionKind.PROPERTY:
        machine.call(found.setter or machine.throw(AttributeError), [target, value])
        return
    if isinstance(found, Constant) and isinstance(found.value, ast.Call) and target.cls.kind is ClassKind.PLAIN:
        value_of(machine, found)
    if name not in machine.read(target):
        _check_slot(machine, target.cls, name)
    machine.changes += 1
    machine.write(target, {**machine.read(target), name: value})


def _check_slot(machine: PathMachine, cls: Class, name: str) -> None:
    allowed: set[object] = set()
    for owner in cls.lineage():
        slots = owner.attributes.get("__slots__")
        if isinstance(slots, Constant):
            allowed.update(node.value for node in ast.walk(slots.value) if isinstance(node, ast.Constant))
        elif slots or any("slots" in ast.unparse(node) for node in owner.node.decorator_list):
            allowed.update(field.name for field in owner.fields)
        else:
            return
    if name not in allowed:
        raise CodeRefusal(machine.site, f"`{name}` is not among the slots of `{cls.name}`", "Add it to them.")


def exception_class(value: Symbolic) -> ExceptionClass | None:
    if isinstance(value, Class):
        return value if value.kind is ClassKind.EXCEPTION else None
    if isinstance(value, External):
        return FrozenInstanceError if value.name == "dataclasses.FrozenInstanceError" else EXCEPTIONS.get(value.name)
    return None


def _refuse_imported(machine: PathMachine, kind: type, wanted: Class | type) -> None:
    """Refuses a test that depends on the bases of an imported class. To a rule, all are `Exception`s."""
    is_known = wanted in (kind, BaseException) or (wanted is Exception and not machine.frame.bundle)
    for side in () if is_known else (kind, wanted):
        if isinstance(side, type) and issubclass(side, ImportedError):
            hint = f"Define it in a bundle, as in `class {side.__name__}(Exception): pass`."
            raise machine.refusal(f"the bases of `{side.__qualname__}` are not known", hint)


def is_instance(machine: PathMachine, value: Symbolic, classes: Symbolic) -> Term:
    """Applies `isinstance`, which is also how `except` chooses."""
    if isinstance(classes, TupleValue):
        return build.disjunction([is_instance(machine, value, item) for item in classes.items])
    wanted = exception_class(classes) or (_TYPES.get(classes.name) if isinstance(classes, External) else classes)
    if not wanted and isinstance(classes, External) and isinstance(options_of(value)[0][1], ExceptionValue):
        wanted = imported_exception(classes.name)
    if not isinstance(wanted, Class | type):
        raise machine.unsupported("a test of class", classes)
    guards = []
    for guard, option in options_of(value):
        if isinstance(option, Uncomputed | External):
            raise machine.unsupported("a test of class", option)
        _refuse_imported(machine, built_in_type(option), wanted)
        cls = class_of(option)
        if (
            (cls and wanted in cls.lineage())
            if isinstance(wanted, Class)
            else issubclass(built_in_type(option), wanted)
        ):
            guards.append(guard)
    return build.TRUE if len(guards) == len(options_of(value)) else build.disjunction(guards)
