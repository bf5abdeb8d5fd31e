"""Finds the calls that a sequence is made of, and the types of their arguments."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import combinations, product
from typing import NamedTuple, cast

from logic_actors.language.errors import Refusal, quote
from logic_actors.language.python import scopes
from logic_actors.language.python.annotations import UnknownType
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
    Site,
    Unreadable,
)
from logic_actors.language.python.sequences.read_only import ReadOnlyMethods
from logic_actors.language.python.symbolic.executor import Executor
from logic_actors.language.python.symbolic.flatten import equals
from logic_actors.language.python.symbolic.merging import Holder
from logic_actors.language.python.symbolic.values import Member, TupleValue, options_of
from logic_actors.language.python.types import EnumType, NoneType, RecordType, ScalarType, Type
from logic_actors.language.term_builders import FALSE
from logic_actors.language.terms import BOOL, Term
from logic_actors.text import listed, nearest

MOST_ODD_DEFAULTS = 4
LEAVE_OUT = "Or name the methods to call in `steps`."
_OPAQUE = (ast.Name, ast.Attribute, ast.Call, ast.Subscript, ast.IfExp, ast.BoolOp, ast.NamedExpr)
"""The expressions that can give a function."""
_DATA = Term | Member | TupleValue | Holder | Class | None


class StepParameter(NamedTuple):
    name: str
    type: Type
    by_keyword: bool
    is_outside: bool = False
    """Whether its annotation names nothing that can be read. `type` is then `bool` if it may be `None`, else `None`."""
    is_self: bool = False
    """Whether the object itself is passed."""

    @property
    def outside_name(self) -> str:
        return f"<{self.name}>"


@dataclass(frozen=True, slots=True)
class CallStep:
    """One way to call the constructor or a method. A default that its annotation lacks is a way of its own."""

    name: str
    parameters: tuple[StepParameter, ...]
    accessor: Function | None = None
    """A property's getter, or with a parameter its setter."""
    is_idle: bool = False
    """Whether it is known to change nothing, so that its code need not be read."""


class _Declared(NamedTuple):
    name: str
    site: Site
    annotation: ast.expr
    default: ast.expr | None
    keyword_only: bool
    positional_only: bool = False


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
            _Declared(f.name, f.site, f.annotation, f.default or f.factory, f.keyword_only) for f in cls.parameters
        ]
        return list(_ways(codebase, cls.name, fields))
    found = codebase.attribute(cls, "__init__")
    if isinstance(found, Unreadable):
        raise found.refusal()
    return list(_ways(codebase, cls.name, _parameters(found, "") if isinstance(found, Function) else []))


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
            declared = _parameters(own, f" {LEAVE_OUT}")
            try:
                idle.append(next(_ways(codebase, name, declared)))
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
        else list(_ways(codebase, name, _parameters(method, advice), advice))
    )
    if setter := method.setter:
        value = [one._replace(default=None) for one in _parameters(setter, advice)[:1]]
        steps += [replace(way, accessor=setter) for way in _ways(codebase, name, value, advice)]
    return [each for step in steps for each in _with_self(cls, step, method.site)]


def _with_self(cls: Class, step: CallStep, site: Site) -> Iterator[CallStep]:
    """Yields a step, and each variant of it that passes the object itself, as in `self.merge(self)`."""
    choices = [
        (one, one._replace(type=NoneType(), is_self=True)) if cls in direct_records(one.type) else (one,)
        for one in step.parameters
    ]
    if sum(len(each) - 1 for each in choices) > MOST_ODD_DEFAULTS:
        raise CodeRefusal(site, f"`{step.name}` takes over {MOST_ODD_DEFAULTS} of `{cls.name}`", LEAVE_OUT)
    return (replace(step, parameters=parameters) for parameters in product(*choices))


def direct_records(type: Type) -> list[Class]:
    return [option.cls for option in getattr(type, "options", (type,)) if isinstance(option, RecordType)]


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


def _parameters(function: Function, advice: str) -> list[_Declared]:
    given, bundle = function.node.args, function.site.bundle
    positional = [*given.posonlyargs, *given.args]
    defaults = [*[None] * (len(positional) - len(given.defaults)), *given.defaults]
    listing = [(one, default, False) for one, default in zip(positional, defaults, strict=True)]
    listing += [(one, default, True) for one, default in zip(given.kwonlyargs, given.kw_defaults, strict=True)]
    # The arguments of `__exit__` are rarely annotated, and matter only if it reads them.
    read = {node.id for node in ast.walk(function.node) if isinstance(node, ast.Name)}
    unread = {one.arg for one in (*positional, given.vararg) if one and function.node.name == "__exit__"} - read
    for rest in (given.vararg, given.kwarg):
        if rest and rest.arg not in unread:
            problem = f"`{function.name}` takes any number of arguments in `{rest.arg}`"
            raise CodeRefusal(function.site, problem, f"Give it named, annotated parameters.{advice}")
    found = []
    for one, default, keyword_only in listing[function.kind is not FunctionKind.STATIC :]:
        annotation = ast.Constant(None) if one.arg in unread else one.annotation
        if annotation is None:
            problem = f"the parameter `{one.arg}` of `{function.name}` has no annotation"
            raise CodeRefusal(Site(bundle, one.lineno), problem, f"Annotate it, as in `{one.arg}: int`.{advice}")
        found.append(
            _Declared(one.arg, Site(bundle, one.lineno), annotation, default, keyword_only, one in given.posonlyargs)
        )
    return found


def _ways(codebase: Codebase, name: str, declared: Sequence[_Declared], advice: str = "") -> Iterator[CallStep]:
    typed = {one: _typed(codebase, name, one, advice) for one in declared}
    odd = [one for one in declared if one.default and not _is_of(one.default, typed[one])]
    if len(odd) > MOST_ODD_DEFAULTS:
        problem = f"`{name}` has over {MOST_ODD_DEFAULTS} defaults that are not literals of their annotated types"
        raise CodeRefusal(odd[0].site, problem, "Write the values, or widen the annotations, as in `int | None`.")
    for count in range(len(odd) + 1):
        for omitted in combinations(odd, count):
            gap = declared.index(omitted[0]) if omitted else len(declared)
            kept = [(k, one) for k, one in enumerate(declared) if one not in omitted]
            kept = [(k, one) for k, one in kept if k < gap or not one.positional_only]
            yield CallStep(name, tuple(typed[one]._replace(by_keyword=one.keyword_only or k > gap) for k, one in kept))


def _typed(codebase: Codebase, step: str, parameter: _Declared, advice: str) -> StepParameter:
    bundle = parameter.site.bundle
    try:
        return StepParameter(parameter.name, Executor(codebase).read_type(bundle, parameter.annotation), False)
    except CodeRefusal as refusal:
        words = scopes.words_in(parameter.annotation)
        found = [codebase.resolve(bundle, word) for word in words]
        if isinstance(refusal, UnknownType) and not any(isinstance(each, Class | Unreadable) for each in found):
            written = "".join(ast.unparse(node) for node in (parameter.annotation, parameter.default) if node)
            is_alias = any(isinstance(each, Constant) for each in found)
            is_optional = is_alias or "None" in written or words & {"Optional", "Any", "object"}
            return StepParameter(parameter.name, ScalarType(BOOL) if is_optional else NoneType(), False, True)
        problem = f"for the parameter `{parameter.name}` of `{step}`, {refusal.problem}"
        raise CodeRefusal(refusal.site, problem, refusal.hint + advice, refusal.code) from None


def _is_of(default: ast.expr, parameter: StepParameter) -> bool:
    """Returns whether a default is evidently one of the values that the parameter is given."""
    type = parameter.type
    match default:
        case _ if parameter.is_outside:
            return ast.unparse(default) == "None"
        case ast.Constant(float()):
            return equals(type, "", Fraction(0)) is not FALSE and getattr(type, "values", 0) is None
        case ast.Constant(None | bool() | int() | str() as value):
            return equals(type, "", value) is not FALSE
        case ast.Attribute(ast.Name(enum), member) if isinstance(type, EnumType):
            return enum == type.cls.name and member in type.cls.members
    return False


def _suggestion(word: str, known: Sequence[str], otherwise: str) -> str:
    if close := nearest(word, known):
        return f"Did you mean {quote(close[0])}?"
    return f"There {'are' if known[1:] else 'is'} {listed(map(quote, known))}." if known else otherwise
