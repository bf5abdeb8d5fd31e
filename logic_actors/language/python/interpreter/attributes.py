"""Reads and writes attributes. Of Python's own objects, only the methods that are listed here are ever called."""

from collections.abc import Mapping, Sequence
from dataclasses import FrozenInstanceError
from fractions import Fraction
from typing import Any

from logic_actors.language.formulas import CannotTell
from logic_actors.language.python.definitions import Class, Definition, External, Function, FunctionKind
from logic_actors.language.python.interpreter.machine import Machine
from logic_actors.language.python.interpreter.operators import seen
from logic_actors.language.python.interpreter.values import (
    BoundCall,
    ConcreteMember,
    ConcreteObject,
    NamedTupleObject,
    SuperProxy,
    Unseen,
    class_of,
    member,
    record,
)

_SET_METHODS = "copy difference intersection isdisjoint issubset issuperset symmetric_difference union"
_METHODS: dict[type, list[str]] = {
    list: ["append", "clear", "copy", "count", "extend", "index", "insert", "pop", "remove", "reverse", "sort"],
    tuple: ["count", "index"],
    dict: ["clear", "copy", "get", "items", "keys", "pop", "setdefault", "update", "values"],
    set: f"{_SET_METHODS} add clear discard remove update".split(),
    frozenset: _SET_METHODS.split(),
    str: [
        "count",
        "endswith",
        "find",
        "format",
        "isdigit",
        "join",
        "lower",
        "lstrip",
        "rstrip",
        "split",
        "startswith",
        "strip",
        "upper",
    ],
    int: ["bit_count", "bit_length"],
    float: ["is_integer"],
}
_TAKE_ITERABLES = {"extend", "update", "join", *_SET_METHODS.split()}
_SEARCH = {"count", "index", "remove", "sort"}


def read_attribute(machine: Machine, subject: Any, name: str) -> Any:
    if isinstance(subject, ConcreteObject) and name in subject.fields:
        return subject.fields[name]
    if isinstance(subject, Unseen):
        return machine.defined(machine.codebase.member(External(subject.name), name)) if subject.name else Unseen()
    if isinstance(subject, Class):
        return _of_class(machine, subject, name)
    if isinstance(subject, SuperProxy):
        return _inherited(machine, subject, name)
    cls = class_of(subject)
    if isinstance(subject, NamedTupleObject):
        for field, item in zip(subject.cls.fields, subject, strict=True):
            if field.name == name:
                return item
    if isinstance(subject, ConcreteMember):
        if name in subject.cls.members:
            return member(subject.cls, name)
        if name in ("name", "value") and name not in subject.cls.attributes:
            return subject.name if name == "name" else subject.cls.members[subject.name]
    if isinstance(cls, Class) and (found := machine.codebase.attribute(cls, name)) is not None:
        return _bound(machine, found, subject, cls)
    return _of_builtin(subject, name)


def _of_class(machine: Machine, cls: Class, name: str) -> Any:
    if name in cls.members:
        return member(cls, name)
    found = machine.codebase.attribute(cls, name)
    if found is None or (isinstance(found, Function) and found.kind is FunctionKind.PROPERTY):
        raise CannotTell(f"{cls.name}.{name} is not known")
    is_class_method = isinstance(found, Function) and found.kind is FunctionKind.CLASS
    return _bound(machine, found, cls, cls) if is_class_method else machine.defined(found)


def _inherited(machine: Machine, proxy: SuperProxy, name: str) -> Any:
    base, receiver = proxy.cls.base, proxy.receiver
    if isinstance(base, Class) and (found := machine.codebase.attribute(base, name)) is not None:
        return _bound(machine, found, receiver, class_of(receiver) or receiver)
    if name != "__init__" or (isinstance(base, Class) and base.fields):
        raise CannotTell(f"super().{name} is not known")
    return BoundCall(name, receiver)


def _bound(machine: Machine, definition: Definition, subject: Any, cls: Any) -> Any:
    value = machine.defined(definition)
    if not isinstance(value, Function) or value.kind is FunctionKind.STATIC:
        return value
    if value.kind is FunctionKind.PROPERTY:
        return machine.apply(value, [subject], {})
    return BoundCall(value, cls if value.kind is FunctionKind.CLASS else subject)


def _of_builtin(subject: Any, name: str) -> Any:
    if isinstance(subject, NamedTupleObject) and name == "_replace":
        return BoundCall(name, subject)
    if isinstance(subject, range) and name in ("start", "stop", "step"):
        return getattr(subject, name)
    kind = _builtin_type(subject)
    if name in _METHODS.get(kind, ()):
        return BoundCall(name, subject)
    if class_of(subject) is not None and kind is object and not isinstance(subject, ConcreteMember):
        is_missing = not name.startswith("__")
    else:
        is_known = subject is None or kind in _METHODS or class_of(subject) is not None
        is_missing = is_known and not name.startswith("_") and not hasattr(kind, name)
    raise AttributeError if is_missing else CannotTell(f"the attribute {name} is not modelled")


def _builtin_type(subject: Any) -> type:
    if isinstance(subject, ConcreteObject):
        root = subject.cls.lineage()[-1].base if isinstance(subject.cls, Class) else subject.cls
        return root if isinstance(root, type) else object
    return float if isinstance(subject, Fraction) else next((k for k in _METHODS if isinstance(subject, k)), object)


def write_attribute(machine: Machine, subject: Any, name: str, value: Any) -> None:
    if subject is None or (_builtin_type(subject) in _METHODS and not isinstance(subject, ConcreteMember)):
        raise AttributeError
    if not isinstance(subject, ConcreteObject) or (name.startswith("__") and name.endswith("__")):
        raise CannotTell(f"{name} is set on something that is no instance")
    if isinstance(cls := subject.cls, Class):
        if cls.frozen:
            raise FrozenInstanceError
        found = machine.codebase.attribute(cls, name)
        if isinstance(found, Function) and found.kind is FunctionKind.PROPERTY:
            if found.setter is None:
                raise AttributeError
            machine.apply(found.setter, [subject, value], {})
            return
        if found is not None:
            machine.defined(found)  # It may be a descriptor, which is not readable.
    subject.fields[name] = value


def call_method(machine: Machine, subject: Any, name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    """Calls a method that `read_attribute` found on a built-in type."""
    if name == "__init__":
        if _builtin_type(subject) is object and (args or kwargs):
            raise TypeError
        return None
    if name == "_replace":
        fields = {field.name: item for field, item in zip(subject.cls.fields, subject, strict=True)}
        if args or not fields.keys() >= kwargs.keys():
            raise CannotTell("Python's versions differ on how _replace fails")
        return record(subject.cls, {**fields, **kwargs})
    if name == "format":
        return Unseen()
    if name == "is_integer":
        return subject % 1 == 0
    if name in _TAKE_ITERABLES:
        args = [each if isinstance(each, dict) else list(machine.iterate(each)) for each in args]
        if name == "join" and len(args) == 1:
            if any(isinstance(part, Unseen) for part in args[0]):
                return Unseen()
            machine.spend(len(subject) * len(args[0]) // 64 + sum(map(len, args[0])) // 64)
    elif isinstance(subject, str):
        seen(*args)
    if name != "append":
        machine.weigh(*args, subject if name in _SEARCH else ())
    result = getattr(_builtin_type(subject), name)(subject, *args, **with_host_key(machine, kwargs))
    return machine.sized(result)


def with_host_key(machine: Machine, kwargs: Mapping[str, Any]) -> Mapping[str, Any]:
    """Makes a `key` argument a function that Python's own `sorted`, `min` and `max` can call."""
    if (key := kwargs.get("key")) is None:
        return kwargs

    def rank(item: Any) -> Any:
        machine.weigh(result := machine.apply(key, [item], {}))
        return result

    return {**kwargs, "key": rank}
