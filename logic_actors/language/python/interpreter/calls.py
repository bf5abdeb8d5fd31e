"""Binds arguments to parameters, and makes instances."""

import ast
from collections.abc import Mapping, Sequence
from typing import Any

from logic_actors.language.formulas import CannotTell
from logic_actors.language.python.definitions import ENUM_KINDS, Class, ClassKind, Field
from logic_actors.language.python.interpreter.machine import Activation, Machine
from logic_actors.language.python.interpreter.operators import seen
from logic_actors.language.python.interpreter.values import ConcreteMember, member, record


def default_values(machine: Machine, parameters: ast.arguments, scope: Activation) -> dict[str, Any]:
    positional = [*parameters.posonlyargs, *parameters.args]
    pairs = [
        *zip(positional[len(positional) - len(parameters.defaults) :], parameters.defaults, strict=True),
        *zip(parameters.kwonlyargs, parameters.kw_defaults, strict=True),
    ]
    return {parameter.arg: machine.value(default, scope) for parameter, default in pairs if default is not None}


def bind_arguments(
    parameters: ast.arguments, defaults: Mapping[str, Any], args: Sequence[Any], kwargs: Mapping[str, Any]
) -> dict[str, Any]:
    """Returns the value of each parameter. Raises TypeError where the arguments do not fit."""
    positional = [*parameters.posonlyargs, *parameters.args]
    bound = {parameter.arg: value for parameter, value in zip(positional, args, strict=False)}
    by_name = {parameter.arg for parameter in (*parameters.args, *parameters.kwonlyargs)} if kwargs else set()
    spare = {name: value for name, value in kwargs.items() if name not in by_name}
    if (len(args) > len(positional) and not parameters.vararg) or (spare and not parameters.kwarg):
        raise TypeError
    for name in by_name.intersection(kwargs):
        if name in bound:
            raise TypeError
        bound[name] = kwargs[name]
    bound = {**defaults, **bound}
    if len(bound) < len(positional) + len(parameters.kwonlyargs):
        raise TypeError
    if parameters.vararg:
        bound[parameters.vararg.arg] = tuple(args[len(positional) :])
    if parameters.kwarg:
        bound[parameters.kwarg.arg] = spare
    return bound


def construct(machine: Machine, cls: Class, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    if cls.kind in ENUM_KINDS:
        return _member_with_value(cls, args, kwargs)
    constructor = machine.codebase.attribute(cls, "__init__")
    if cls.kind in (ClassKind.DATACLASS, ClassKind.NAMED_TUPLE):
        if constructor is not None:
            raise CannotTell(f"{cls.name} has both fields and __init__")
        made = record(cls, _field_values(machine, cls, args, kwargs))
        if cls.kind is ClassKind.DATACLASS and (finish := machine.codebase.attribute(cls, "__post_init__")):
            machine.apply(machine.defined(finish), [made], {})
        return made
    made = record(cls, {})
    if constructor is not None:
        if machine.apply(machine.defined(constructor), [made, *args], kwargs) is not None:
            raise TypeError
    elif kwargs or (args and cls.kind is not ClassKind.EXCEPTION):
        raise TypeError
    return made


def _member_with_value(cls: Class, args: Sequence[Any], kwargs: Mapping[str, Any]) -> ConcreteMember:
    if len(args) != 1 or kwargs:
        raise CannotTell(f"{cls.name} is called with other than one value")
    seen(wanted := args[0])
    for name, value in cls.members.items():
        if wanted in (value, member(cls, name)):
            return member(cls, name)
    raise ValueError


def _field_values(machine: Machine, cls: Class, args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
    parameters = ast.arguments(
        posonlyargs=[],
        args=[ast.arg(field.name) for field in cls.parameters if not field.keyword_only],
        kwonlyargs=[ast.arg(field.name) for field in cls.parameters if field.keyword_only],
        kw_defaults=[],
        defaults=[],
    )
    left_out = {field.name: field for field in cls.fields if field.default or field.factory}
    given = {field.name: field for field in cls.parameters if field.name in left_out}
    bound = left_out | bind_arguments(parameters, given, args, kwargs)
    return {
        field.name: _default(machine, cls, field) if bound[field.name] is field else bound[field.name]
        for field in cls.fields
        if field.name in bound
    }


def _default(machine: Machine, cls: Class, field: Field) -> Any:
    owner = [each for each in cls.lineage() if field in each.fields][-1]
    scope = Activation(field.site.bundle, class_body=owner)
    if field.factory is not None:
        return machine.apply(machine.value(field.factory, scope), (), {})
    assert field.default is not None
    return machine.value(field.default, scope)
