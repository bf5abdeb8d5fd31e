"""Finds the constructors and methods that a sequence is made of."""

import ast
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from logic_actors.language.errors import Refusal, quote
from logic_actors.language.python import scopes
from logic_actors.language.python.classes import CONSTRUCTORS, is_special
from logic_actors.language.python.codebase import Codebase
from logic_actors.language.python.definitions import (
    Class,
    ClassKind,
    CodeRefusal,
    Constant,
    Definition,
    External,
    Function,
    FunctionKind,
    Unreadable,
)
from logic_actors.language.python.sequences.parameters import (
    LEAVE_OUT,
    CallStep,
    DeclaredParameter,
    declared_parameters,
    ways_to_call,
    with_self,
)
from logic_actors.language.python.sequences.read_only import ReadOnlyMethods
from logic_actors.language.python.symbolic.executor import Executor
from logic_actors.language.python.symbolic.merging import Holder
from logic_actors.language.python.symbolic.values import Member, TupleValue, options_of
from logic_actors.language.terms import Term
from logic_actors.text import listed, nearest

_OPAQUE = (ast.Name, ast.Attribute, ast.Call, ast.Subscript, ast.IfExp, ast.BoolOp, ast.NamedExpr)
"""The expressions that can give a function."""
_DATA = Term | Member | TupleValue | Holder | Class | None


def find_class(codebase: Codebase, name: str) -> Class:
    found = codebase.resolve("", name)
    if isinstance(found, Unreadable):
        raise found.refusal()
    if isinstance(found, Class) and found.kind in (ClassKind.PLAIN, ClassKind.DATACLASS):
        return found
    if isinstance(found, Class):
        raise Refusal(f"{quote(name)} is no plain class or dataclass", "Name a class whose methods change its fields.")
    modules = codebase.modules.values()
    known = [node.name for module in modules for node in module.tree.body if isinstance(node, ast.ClassDef)]
    raise Refusal(f"no bundle has a class {quote(name)}", _suggestion(name, known, "Add it to a bundle, or track it."))


def constructors(codebase: Codebase, cls: Class) -> list[CallStep]:
    if cls.kind is ClassKind.DATACLASS:
        fields = [
            DeclaredParameter(f.name, f.site, f.annotation, f.default or f.factory, f.keyword_only)
            for f in cls.parameters
        ]
        return list(ways_to_call(codebase, cls.name, fields))
    found = codebase.attribute(cls, "__init__")
    if isinstance(found, Unreadable):
        raise found.refusal()
    return list(ways_to_call(codebase, cls.name, declared_parameters(found, "") if isinstance(found, Function) else []))


def methods(codebase: Codebase, cls: Class, names: Sequence[str]) -> list[CallStep]:
    """Returns the steps with these names."""
    steps: list[CallStep] = []
    for name in names:
        if name not in _known(cls) or not (found := _method(codebase, cls, name)):
            callable = [each for each in _known(cls) if _is_defined(cls, each) and each != name]
            raise Refusal(f"{quote(cls.name)} has no method {quote(name)}", _suggestion(name, callable, "Remove it."))
        steps += _calls(codebase, cls, name, found, "")
    return steps


def default_steps(codebase: Codebase, cls: Class, with_old: bool) -> tuple[list[CallStep], set[str]]:
    """Returns the public and special methods that may change the object, and the calls assumed in the others.

    Only a claim `with_old` can tell that a method which changes nothing was called, and one such stands for them all.
    """
    readers, steps, idle, unread = ReadOnlyMethods(codebase, cls), [], [], []
    for name in _known(cls):
        own, found = _own(cls, name), codebase.attribute(cls, name)
        is_static = isinstance(found, Function) and found.kind in (FunctionKind.STATIC, FunctionKind.CLASS)
        is_static = is_static and cls.name not in scopes.words_in(cast(Function, found).node.args)
        if (name.startswith("_") and not is_special(name)) or is_static or getattr(found, "is_stub", False):
            continue
        alias = scopes.dotted_name(own.value) if isinstance(own, Constant) else None
        if found is not own or not readers.only_reads(alias or name):
            method = _method(codebase, cls, name)
            steps += _calls(codebase, cls, name, method, f" {LEAVE_OUT}") if method else []
        elif isinstance(own, Function) and own.kind is FunctionKind.PLAIN and not is_special(name):
            declared = declared_parameters(own, f" {LEAVE_OUT}")
            try:
                idle.append(next(ways_to_call(codebase, name, declared)))
            except CodeRefusal:
                unread.append(CallStep(name, ()))
        elif not is_special(name) and not isinstance(own, Function):
            unread.append(CallStep(name, ()))
    plainest = sorted(idle, key=lambda step: len(step.parameters)) + unread
    return steps + [replace(step, is_idle=True) for step in plainest[:with_old]], readers.assumed


def _known(cls: Class) -> list[str]:
    names = dict.fromkeys(name for owner in cls.lineage()[::-1] for name in owner.attributes)
    return [name for name in names if name not in (*CONSTRUCTORS, "__class_getitem__")]


def _own(cls: Class, name: str) -> Definition:
    return next(owner.attributes[name] for owner in cls.lineage() if name in owner.attributes)


def _calls(codebase: Codebase, cls: Class, name: str, method: Function, advice: str) -> list[CallStep]:
    is_property = method.kind is FunctionKind.PROPERTY
    steps = (
        [CallStep(name, (), method)]
        if is_property
        else list(ways_to_call(codebase, name, declared_parameters(method, advice), advice))
    )
    if setter := method.setter:
        value = [one._replace(default=None) for one in declared_parameters(setter, advice)[:1]]
        steps += [replace(way, accessor=setter) for way in ways_to_call(codebase, name, value, advice)]
    return [each for step in steps for each in with_self(cls, step, method.site)]


def _method(codebase: Codebase, cls: Class, name: str) -> Function | None:
    """Returns None for data. What may be a method that cannot be read is refused, since it could change the state."""
    found, own = codebase.attribute(cls, name), _own(cls, name)
    if isinstance(found, Unreadable) and (_is_defined(cls, name) or isinstance(own, Function)):
        raise CodeRefusal(found.site, found.problem, f"{found.hint} {LEAVE_OUT}")
    if not isinstance(own, Constant):
        return found if isinstance(found, Function) else None
    if isinstance(own.value, ast.Name) and own.value.id != name and _is_defined(cls, own.value.id):
        return _method(codebase, own.owner or cls, own.value.id)
    is_argument = cls.kind is ClassKind.DATACLASS and name in [field.name for field in cls.fields]
    if not is_argument and _may_be_method(codebase, cls, name, own):
        raise CodeRefusal(own.site, f"`{own.name}` may be a method", f"If it is one, write a `def`. {LEAVE_OUT}")
    return None


def _may_be_method(codebase: Codebase, cls: Class, name: str, constant: Constant) -> bool:
    """A value that cannot be computed may be a function. One in capitals, or a logger, is taken to be data."""
    value, bundle = constant.value, constant.site.bundle
    for node in ast.walk(value):
        if isinstance(node, ast.Lambda) or (isinstance(node, ast.Name) and _is_defined(cls, node.id)):
            return True
    if isinstance(codebase.resolve_dotted(bundle, value), Function):
        return True
    if name.isupper() or not (constant.path or isinstance(value, _OPAQUE)):
        return False
    if isinstance(value, ast.Call) and codebase.resolve_dotted(bundle, value.func) == External("logging.getLogger"):
        return False
    try:
        read = ast.fix_missing_locations(ast.Attribute(ast.Name("cls", ast.Load()), name, ast.Load()))
        found = Executor(codebase).evaluate(read, {"cls": cls}.__getitem__).value
    except CodeRefusal:
        return True
    return not all(isinstance(option, _DATA) for _, option in options_of(found))


def _is_defined(cls: Class, name: str) -> bool:
    body = (node for owner in cls.lineage() for node in owner.node.body)
    return any(isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name == name for node in body)


def _suggestion(word: str, known: Sequence[str], otherwise: str) -> str:
    if close := nearest(word, known):
        return f"Did you mean {quote(close[0])}?"
    return f"There {'are' if known[1:] else 'is'} {listed(map(quote, known))}." if known else otherwise
