"""A function's parameters as variables, and the calls that values of those variables stand for."""

import ast
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from logic_actors.language import term_builders as build
from logic_actors.language.python.codebase import Codebase
from logic_actors.language.python.definitions import CodeRefusal, Function, Site
from logic_actors.language.python.interpreter.display import source_of
from logic_actors.language.python.interpreter.values import concrete
from logic_actors.language.python.symbolic import flatten
from logic_actors.language.python.symbolic.executor import Executor
from logic_actors.language.python.symbolic.values import OMITTED, Choice, Symbolic, options_of
from logic_actors.language.python.types import Type
from logic_actors.language.terms import BOOL, INT, REAL, STRING, Sort, Term, Value

Assignment = Mapping[str, Value]
"""A value for each variable of a signature, by its name."""


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    type: Type | None
    """None for one that has a default and no type that can be read. It is always left out."""
    is_optional: bool
    by_position: bool
    by_keyword: bool

    @property
    def variable(self) -> str:
        return f"|argument|{self.name}"

    @property
    def omitted(self) -> Term:
        if self.type is None or not self.is_optional:
            return build.literal(self.is_optional)
        return Term("var", (f"|omitted|{self.name}",), BOOL)

    def symbolic(self) -> Symbolic:
        given = flatten.flatten(self.type, self.variable) if self.type else OMITTED
        if self.omitted.op == "lit":
            return given
        present = build.negation(self.omitted)
        options = [(build.conjunction((present, guard)), option) for guard, option in options_of(given)]
        return Choice(((self.omitted, OMITTED), *options))


@dataclass(frozen=True, slots=True)
class TypedSignature:
    name: str
    parameters: tuple[Parameter, ...]
    gap: CodeRefusal | None
    """Why these are not all the calls that the function takes, if they are not."""

    def variables(self) -> list[Term]:
        found = [each.omitted for each in self.parameters if each.omitted.op == "var"]
        return found + [v for each in self.parameters if each.type for v in flatten.variables(each.type, each.variable)]

    def arguments(self, values: Assignment) -> dict[str, Any]:
        """Returns new values of the interpreter's for the arguments that are not left out."""
        return {
            each.name: concrete(each.type, flatten.decode(each.type, each.variable, lambda v: values[v.args[0]]))
            for each in self.parameters
            if each.type and not (each.is_optional and values[each.omitted.args[0]])
        }

    def source(self, values: Assignment) -> str:
        """Returns the call as Python source. Raises CannotTell."""
        given, parts, in_order = self.arguments(values), [], True
        for each in self.parameters:
            in_order &= each.by_position and each.name in given
            if each.name in given:
                parts.append(("" if in_order else f"{each.name}=") + source_of(given[each.name]))
        return f"{self.name}({', '.join(parts)})"


def read_signature(
    codebase: Codebase, function: Function, lent: Mapping[str, ast.expr] | None = None
) -> TypedSignature:
    """Reads the parameters' types. `lent` has annotations for those that have none of their own."""
    given, bundle = function.node.args, function.site.bundle
    positional = [*given.posonlyargs, *given.args]
    optional = {*positional[len(positional) - len(given.defaults) :]}
    optional |= {node for node, default in zip(given.kwonlyargs, given.kw_defaults, strict=True) if default}
    gap, parameters = None, []
    if rest := given.vararg or given.kwarg:
        gap = CodeRefusal(function.site, f"`{rest.arg}` takes any number of arguments", "Name each parameter.")
    for node in (*positional, *given.kwonlyargs):
        kind = None
        try:
            if not (annotation := node.annotation or (lent or {}).get(node.arg)):
                problem = f"the parameter `{node.arg}` has no annotation"
                raise CodeRefusal(Site(bundle, node.lineno), problem, f"Give it one, as in `{node.arg}: int`.")
            kind = Executor(codebase).read_type(bundle, annotation)
        except CodeRefusal as refusal:
            if node not in optional:
                raise
            gap = refusal
        parameters.append(
            Parameter(node.arg, kind, node in optional, node in positional, node not in given.posonlyargs)
        )
    return TypedSignature(function.name, tuple(parameters), gap)


def seeded_assignments(variables: Sequence[Term], constants: Sequence[Value]) -> Iterator[Assignment]:
    """Yields values without end: first small ones, then ones near the code's constants, then ones of any size."""
    numbers = [each for each in constants if not isinstance(each, str)][:60]
    near = [int(number) + step for number in numbers for step in (0, -1, 1)]
    pools: dict[Sort, list[Value]] = {
        BOOL: [False, True],
        INT: list(dict.fromkeys([0, 1, 2, -1, 3, *near])),
        REAL: [Fraction(each) for each in (0, 1, Fraction(1, 2), -1, Fraction(1, 10), *numbers, *near)],
        STRING: ["", "a", *(each for each in constants if isinstance(each, str))],
    }
    for k in range(3):
        yield {v.args[0]: pools[v.sort][k % len(pools[v.sort])] for v in variables}
    rng = random.Random(0)

    def pick(sort: Sort, spread: float) -> Value:
        if sort not in (INT, REAL) or rng.random() >= spread:
            return rng.choice(pools[sort] if sort is not INT or rng.random() < 0.6 else pools[INT][:5])
        number = rng.randint(-(size := 10 ** rng.choice((1, 2, 2, 2, 3, 4, 6))) // 4, size)
        return number if sort is INT else Fraction(number, rng.choice((1, 10, 100)))

    turn = 0
    while variables:
        turn += 1
        yield {variable.args[0]: pick(variable.sort, min(0.7, turn / 100)) for variable in variables}
