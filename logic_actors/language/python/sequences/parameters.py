"""Finds the ways to call one method: the types of its arguments, and which of them are left out or are `self`."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import combinations, product
from typing import NamedTuple

from logic_actors.language.python import scopes
from logic_actors.language.python.annotations import UnknownType
from logic_actors.language.python.codebase import Codebase
from logic_actors.language.python.definitions import (
    Class,
    CodeRefusal,
    Constant,
    Function,
    FunctionKind,
    Site,
    Unreadable,
)
from logic_actors.language.python.symbolic.executor import Executor
from logic_actors.language.python.symbolic.flatten import equals
from logic_actors.language.python.types import EnumType, NoneType, RecordType, ScalarType, Type
from logic_actors.language.term_builders import FALSE
from logic_actors.language.terms import BOOL

MOST_ODD_DEFAULTS = 4
LEAVE_OUT = "Or name the methods to call in `steps`."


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


class DeclaredParameter(NamedTuple):
    name: str
    site: Site
    annotation: ast.expr
    default: ast.expr | None
    keyword_only: bool
    positional_only: bool = False


def declared_parameters(function: Function, advice: str) -> list[DeclaredParameter]:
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
            DeclaredParameter(
                one.arg, Site(bundle, one.lineno), annotation, default, keyword_only, one in given.posonlyargs
            )
        )
    return found


def ways_to_call(
    codebase: Codebase, name: str, declared: Sequence[DeclaredParameter], advice: str = ""
) -> Iterator[CallStep]:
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


def _typed(codebase: Codebase, step: str, parameter: DeclaredParameter, advice: str) -> StepParameter:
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


def with_self(cls: Class, step: CallStep, site: Site) -> Iterator[CallStep]:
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
