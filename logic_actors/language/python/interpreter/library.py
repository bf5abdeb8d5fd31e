"""The built-in functions, and those of `math`, that the interpreter knows."""

import ast
import builtins
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import FrozenInstanceError
from typing import Any

from logic_actors.language.formulas import CannotTell
from logic_actors.language.python.definitions import ENUM_KINDS, Class
from logic_actors.language.python.interpreter.attributes import with_host_key
from logic_actors.language.python.interpreter.machine import MOST_BITS, Machine
from logic_actors.language.python.interpreter.operators import FLOATS, NUMBERS, binary, seen
from logic_actors.language.python.interpreter.values import (
    Builtin,
    ConcreteMember,
    ConcreteObject,
    Sealed,
    TypeUnion,
    Unseen,
    class_of,
    is_subclass,
)

_ON_SCALARS: dict[str, Callable[..., Any]] = {
    "builtins.abs": abs, "builtins.bool": bool, "builtins.int": int, "builtins.range": range, "builtins.ord": ord,
    "builtins.chr": chr, "builtins.next": next, "math.floor": math.floor, "math.ceil": math.ceil,
    "math.trunc": math.trunc, "math.gcd": math.gcd, "math.lcm": math.lcm, "math.isqrt": math.isqrt,
    "math.isnan": math.isnan, "math.isinf": math.isinf, "math.isfinite": math.isfinite,
}  # fmt: skip
_ON_ONE_ITERABLE: dict[str, Callable[..., Any]] = {
    "builtins.all": all, "builtins.any": any, "builtins.enumerate": enumerate, "builtins.iter": iter,
    "builtins.list": list, "builtins.tuple": tuple,
}  # fmt: skip
_COMPARING: dict[str, Callable[..., Any]] = {
    "builtins.min": min, "builtins.max": max, "builtins.sorted": sorted,
    "builtins.set": set, "builtins.frozenset": frozenset, "builtins.dict": dict,
}  # fmt: skip
_TYPES: dict[str, Any] = {
    f"builtins.{kind.__name__}": kind for kind in (bool, int, str, list, tuple, set, frozenset, dict, range, object)
} | {"builtins.float": FLOATS, "builtins.NoneType": type(None)}


def library_value(name: str) -> Any:
    """Returns the value of an imported or built-in name. Only exception classes are ever Python's own objects."""
    if name in _TYPES or name in _ON_SCALARS or name in _ON_ONE_ITERABLE or name in _COMPARING or name in _SPECIAL:
        return Builtin(name)
    if name == "dataclasses.FrozenInstanceError":
        return FrozenInstanceError
    if name.startswith("builtins."):
        found = vars(builtins).get(name.removeprefix("builtins."))
        if isinstance(found, type) and issubclass(found, BaseException):
            return found
        if name != "builtins.__name__":
            raise CannotTell(f"{name} is not modelled")
    return Unseen(name)


def call_builtin(machine: Machine, name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    if name in _SPECIAL:
        return machine.sized(_SPECIAL[name](machine, *args, **kwargs))
    seen(*args, *kwargs.values())
    if any(isinstance(each, Sealed) for each in args):
        raise CannotTell(f"{name} is given an object that defines operators")
    if name in _ON_SCALARS:
        return machine.sized(_ON_SCALARS[name](*args, **kwargs))
    if name in _ON_ONE_ITERABLE:
        if "iterable" in kwargs or (name == "builtins.iter" and len(args) > 1):
            raise CannotTell(f"this call of {name} is not modelled")
        return _ON_ONE_ITERABLE[name](*map(machine.iterate, args[:1]), *args[1:], **kwargs)
    if name not in _COMPARING:
        raise CannotTell(f"{name} is called")
    if len(args) == 1 and not isinstance(args[0], dict):
        args = [_weighed(machine, machine.iterate(args[0]))]
    machine.weigh(*args)
    return _COMPARING[name](*args, **(kwargs if name == "builtins.dict" else with_host_key(machine, kwargs)))


def _weighed(machine: Machine, items: Iterator[Any]) -> Iterator[Any]:
    for item in items:
        machine.weigh(item)
        yield item


def is_instance(value: Any, kind: Any) -> bool:
    seen(value, kind)
    if isinstance(kind, TypeUnion):
        return any(value is None if each is None else is_instance(value, each) for each in kind.members)
    if isinstance(kind, tuple):
        return any(is_instance(value, each) for each in kind)
    if isinstance(kind, Builtin) and kind.name in _TYPES:
        return isinstance(value, _TYPES[kind.name])
    if not isinstance(kind, Class | type):
        raise TypeError
    return (cls := class_of(value)) is not None and is_subclass(cls, kind)


def _type(machine: Machine, value: Any, /) -> Any:
    seen(value)
    name = f"builtins.{'float' if isinstance(value, FLOATS) else type(value).__name__}"
    if class_of(value) is None and name not in _TYPES:
        raise CannotTell("the type of this value is not modelled")
    return class_of(value) or Builtin(name)


def _float(machine: Machine, value: Any = 0, /) -> Any:
    seen(value)
    if value in ("inf", "-inf", math.inf, -math.inf):
        return float(value)
    if isinstance(value, str):
        raise CannotTell("text is read as a float")
    if not isinstance(value, NUMBERS):
        raise TypeError
    return machine.real(value)


def _round(machine: Machine, number: Any, ndigits: Any = None) -> Any:
    seen(number, ndigits)
    if ndigits is not None and not isinstance(ndigits, int):
        raise TypeError
    if abs(ndigits or 0) > MOST_BITS // 4:
        raise CannotTell("a number grows too large")
    return round(number, ndigits)


def _divmod(machine: Machine, left: Any, right: Any, /) -> Any:
    return binary(machine, ast.FloorDiv, left, right), binary(machine, ast.Mod, left, right)


def _pow(machine: Machine, base: Any, exp: Any, mod: Any = None) -> Any:
    if mod is None:
        return binary(machine, ast.Pow, base, exp)
    seen(base, exp, mod)
    if not all(isinstance(each, int) for each in (base, exp, mod)):
        raise TypeError
    machine.spend(exp.bit_length() * (1 + mod.bit_length() // 256))
    return pow(base, exp, mod)


def _fold(machine: Machine, op: type[ast.operator], items: Any, total: Any) -> Any:
    for item in machine.iterate(items):
        total = binary(machine, op, total, item)
    return total


def _sum(machine: Machine, items: Any, /, start: Any = 0) -> Any:
    if isinstance(start, str):
        raise TypeError
    return _fold(machine, ast.Add, items, start)


def _len(machine: Machine, value: Any, /) -> int:
    return len(value.members if isinstance(value, Class) and value.kind in ENUM_KINDS else value)


def _reversed(machine: Machine, value: Any, /) -> Any:
    return reversed(list(machine.iterate(value)) if isinstance(value, Class) else value)


def _zip(machine: Machine, /, *iterables: Any, strict: Any = False) -> Any:
    return zip(*map(machine.iterate, iterables), strict=strict)


def _map(machine: Machine, function: Any, first: Any, /, *others: Any) -> Any:
    return map(lambda *items: machine.apply(function, items, {}), *map(machine.iterate, (first, *others)))


def _filter(machine: Machine, test: Any, items: Any, /) -> Any:
    return filter(None if test is None else lambda item: machine.apply(test, [item], {}), machine.iterate(items))


def text_of(value: Any = "") -> Any:
    """Returns what `str` gives, where that is plain."""
    is_plain = value is None or (isinstance(value, int | str) and not isinstance(value, ConcreteMember))
    return str(value) if is_plain else Unseen()


def _replace(machine: Machine, original: Any, /, **changes: Any) -> Any:
    seen(original)
    if not isinstance(original, ConcreteObject) or not isinstance(original.cls, Class):
        raise TypeError
    fields = {field.name: original.fields[field.name] for field in original.cls.parameters}
    return machine.apply(original.cls, (), fields | changes)


def _exit(machine: Machine, code: Any = None, /) -> Any:
    raise SystemExit


_SPECIAL: dict[str, Callable[..., Any]] = {
    "builtins.divmod": _divmod,
    "builtins.filter": _filter,
    "builtins.float": _float,
    "builtins.format": lambda machine, *args: Unseen(),
    "builtins.isinstance": lambda machine, value, kind, /: is_instance(value, kind),
    "builtins.len": _len,
    "builtins.map": _map,
    "builtins.pow": _pow,
    "builtins.print": lambda machine, /, *args, **kwargs: None,
    "builtins.repr": lambda machine, value, /: Unseen(),
    "builtins.reversed": _reversed,
    "builtins.round": _round,
    "builtins.str": lambda machine, *args: text_of(*args),
    "builtins.sum": _sum,
    "builtins.type": _type,
    "builtins.zip": _zip,
    "dataclasses.replace": _replace,
    "math.fabs": lambda machine, value, /: abs(_float(machine, binary(machine, ast.Add, 0, value))),
    "math.prod": lambda machine, items, /, *, start=1: _fold(machine, ast.Mult, items, start),
    "typing.cast": lambda machine, kind, value: value,
    **dict.fromkeys(("builtins.exit", "builtins.quit", "sys.exit"), _exit),
}
