"""The interpreter's entry points, and the dispatch of nodes and calls."""

import ast
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from logic_actors.language.formulas import CannotTell, Raised
from logic_actors.language.python.annotations import read_annotation
from logic_actors.language.python.codebase import Codebase
from logic_actors.language.python.definitions import (
    Class,
    CodeRefusal,
    Constant,
    Definition,
    External,
    Function,
    Site,
    Unreadable,
    exception_name,
)
from logic_actors.language.python.interpreter.attributes import call_method
from logic_actors.language.python.interpreter.calls import bind_arguments, construct, default_values
from logic_actors.language.python.interpreter.claims import CLAIM_EXPRESSIONS
from logic_actors.language.python.interpreter.expressions import EXPRESSIONS, unpacked
from logic_actors.language.python.interpreter.library import call_builtin, library_value
from logic_actors.language.python.interpreter.machine import Activation, InnerFunction, Jump, Machine
from logic_actors.language.python.interpreter.outside import BUILT_IN_STUBS, Drawn, OutsideWorld
from logic_actors.language.python.interpreter.statements import STATEMENTS
from logic_actors.language.python.interpreter.values import (
    BoundCall,
    Builtin,
    ConcreteObject,
    OverloadingObject,
    Thrown,
    Unseen,
    copied,
)
from logic_actors.language.python.scopes import local_names
from logic_actors.language.python.types import NoneType

STEPS = 500_000
DEEPEST_CALL = 400
"""Well short of where CPython raises RecursionError."""
_ERRORS = (
    ArithmeticError, AssertionError, AttributeError, LookupError, NameError, RuntimeError, StopIteration, TypeError,
    SystemExit, ValueError,
)  # fmt: skip
_NUMBERS = {"math.pi": math.pi, "math.e": math.e, "math.tau": math.tau}


class Returned(NamedTuple):
    value: Any


class Interpreter(Machine):
    """Objects last from one call to the next, and all calls share the draws and one budget of steps.

    With `doubles`, a float is Python's own, and rounds. Each entry point raises CannotTell rather than guess.
    """

    def __init__(
        self, codebase: Codebase, draws: Iterable[Drawn] = (), *, steps: int = STEPS, doubles: bool = False
    ) -> None:
        super().__init__(codebase, steps, doubles)
        self.outside = OutsideWorld(draws, self.real)
        self._constants: dict[Constant, Any] = {}
        self._defaults: dict[Function, dict[str, Any]] = {}
        self._depth = 0

    def evaluate(self, claim: ast.expr, names: Callable[[str], Any]) -> Returned | Raised:
        """Evaluates a rule or claim. `names` gives the value of a name of the model, or raises KeyError."""
        self.model_name = cache(lambda name: self.as_given(names(name)))
        assigned = {part.target.id for part in ast.walk(claim) if isinstance(part, ast.NamedExpr)}
        return self._run(lambda: self.value(claim, Activation("", assigned)))

    def call(self, callee: Any, args: Sequence[Any], kwargs: Mapping[str, Any] | None = None) -> Returned | Raised:
        """Calls a function or a class. It changes its arguments in place."""
        return self._run(lambda: self.apply(callee, args, kwargs or {}))

    def as_given(self, value: Any) -> Any:
        """Returns a value from outside with its floats as this interpreter holds them."""
        return value if self.real is not float else copied(value, {}, float)

    def _run(self, work: Callable[[], Any]) -> Returned | Raised:
        try:
            try:
                return Returned(work())
            except _ERRORS as error:
                raise _thrown(error, Site("", 1)) from None
        except Thrown as thrown:
            return Raised(exception_name(thrown.exception.cls), *thrown.site)
        except CodeRefusal as refusal:
            raise CannotTell(refusal.problem) from None

    def value(self, node: ast.expr, scope: Activation) -> Any:
        self.spend()
        evaluate = (EXPRESSIONS if scope.bundle else CLAIM_EXPRESSIONS).get(type(node))
        if evaluate is None:
            raise CannotTell(f"{type(node).__name__} is not modelled")
        try:
            return evaluate(self, node, scope)
        except _ERRORS as error:
            raise _thrown(error, Site(scope.bundle, getattr(node, "lineno", 1))) from None

    def execute(self, block: Sequence[ast.stmt], scope: Activation) -> Jump | None:
        for node in block:
            if (execute := STATEMENTS.get(type(node))) is None:
                raise CannotTell(f"{type(node).__name__} is not modelled")
            try:
                if (jump := execute(self, node, scope)) is not None:
                    return jump
            except _ERRORS as error:
                raise _thrown(error, Site(scope.bundle, node.lineno)) from None
        return None

    def defined(self, definition: Definition) -> Any:
        if isinstance(definition, Unreadable):
            raise CannotTell(definition.problem)
        if isinstance(definition, External):
            name = definition.name
            if name == "math.inf":
                return math.inf
            return self.real(repr(_NUMBERS[name])) if name in _NUMBERS else library_value(name)
        if not isinstance(definition, Constant):
            return definition
        if definition not in self._constants:
            self._constants[definition] = self._at_import(lambda: self._fold(definition))
        return self._constants[definition]

    def _fold(self, constant: Constant) -> Any:
        value = self.value(constant.value, Activation(constant.site.bundle, class_body=constant.owner))
        for position, count in constant.path:
            if (parts := unpacked(self, value, count)) is None:
                raise ValueError
            value = parts[position]
        return value

    def _at_import(self, work: Callable[[], Any]) -> Any:
        """Evaluates what CPython would when it loads the module, where no function could catch an exception."""
        try:
            return work()
        except (Thrown, *_ERRORS):
            raise CannotTell("a constant or a default raises") from None

    def apply(self, callee: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        match callee:
            case Function():
                return self._call_function(callee, args, kwargs)
            case Builtin(name):
                return call_builtin(self, name, args, kwargs)
            case BoundCall(str(name), receiver):
                return call_method(self, receiver, name, args, kwargs)
            case BoundCall(function, receiver):
                return self.apply(function, [receiver, *args], kwargs)
            case InnerFunction(node, parent, defaults):
                variables = bind_arguments(node.args, defaults, args, kwargs)
                scope = Activation(parent.bundle, local_names(node), parent, variables, method_of=parent.method_of)
                return self._enter(node, scope)
            case Class():
                return construct(self, callee, args, kwargs)
            case type() if not kwargs:
                return ConcreteObject(callee, {})
            case Unseen(name=name) if name in BUILT_IN_STUBS:
                return self.outside.call_built_in(name, args, kwargs)
            case Unseen():
                return Unseen()
            case type() | OverloadingObject():
                raise CannotTell("this call is not modelled")
        raise TypeError

    def _call_function(self, function: Function, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        node, bundle = function.node, function.site.bundle
        if function not in self._defaults:
            outer = Activation(bundle, class_body=function.owner)
            self._defaults[function] = self._at_import(lambda: default_values(self, node.args, outer))
        variables = bind_arguments(node.args, self._defaults[function], args, kwargs)
        if function.is_stub:
            result = read_annotation(self.codebase, bundle, node.returns) if node.returns else NoneType()
            return None if isinstance(result, NoneType) else self.outside.call_stub(function.name, result)
        scope = Activation(bundle, function.local_names, None, variables, method_of=function.owner)
        scope.receiver = args[0] if args else None
        return self._enter(node, scope)

    def _enter(self, node: ast.FunctionDef | ast.Lambda, scope: Activation) -> Any:
        if self._depth >= DEEPEST_CALL:
            raise CannotTell("calls nest too deeply")
        self._depth += 1
        try:
            if isinstance(node, ast.Lambda):
                return self.value(node.body, scope)
            return scope.result if self.execute(node.body, scope) is Jump.RETURN else None
        finally:
            self._depth -= 1


def _thrown(error: BaseException, site: Site) -> Exception:
    if isinstance(error, RecursionError):
        return CannotTell("calls nest too deeply")
    return Thrown(ConcreteObject(type(error), {}), site)
