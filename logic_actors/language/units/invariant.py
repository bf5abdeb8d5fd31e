"""Compiles an invariant: a claim about `self` and `old`, with the class whose sequences of calls it is about."""

import ast
from dataclasses import dataclass, field
from functools import partial

from logic_actors.language import term_builders as build
from logic_actors.language.errors import Place, Refusal, quote
from logic_actors.language.formulas import Formula
from logic_actors.language.inputs import Invariant, Key
from logic_actors.language.pyexpr.parser import parse
from logic_actors.language.pyexpr.python_checks import check_python_rule
from logic_actors.language.pyexpr.python_constraints import collect_python_constraints
from logic_actors.language.pyexpr.python_names import RuleNames
from logic_actors.language.pyexpr.python_tree import python_tree
from logic_actors.language.pyexpr.tokens import place_of_token
from logic_actors.language.python.definitions import Class
from logic_actors.language.python.sequences.steps import find_class
from logic_actors.language.python.sequences.system import SystemBuilder, TransitionSystem, build_system
from logic_actors.language.python.symbolic.values import Symbolic
from logic_actors.language.sorts.namespace import Namespace
from logic_actors.language.symbols import CODE, root_of, root_references
from logic_actors.language.typed.variables import Variables
from logic_actors.language.units.base import Unit
from logic_actors.language.units.typed_declarations import implied_declarations
from logic_actors.limits import Limits
from logic_actors.text import nearest

OBJECTS = frozenset({"self", "old"})


@dataclass(eq=False, slots=True)
class InvariantFormula(Formula):
    """Its `names` are those of the model that it reads. Its term says nothing: only the model checker decides it."""

    system: TransitionSystem = field(kw_only=True)
    variables: Variables = field(kw_only=True)


class InvariantUnit(Unit):
    __slots__ = ("_given", "_limits", "_names", "_parsed")
    implies = True

    def __init__(self, key: Key, given: Invariant, limits: Limits) -> None:
        super().__init__(key)
        self._given, self._limits = given, limits

    def read(self) -> None:
        self._parsed = parse(self._given.text, self._limits)
        if self._parsed.assignment:
            self._parsed.assignment.check(False)

    def place(self, at: int) -> Place:
        return place_of_token(self._given.text, at)

    def declare(self, scope: Namespace) -> None:
        self.declares = implied_declarations(self.key, RuleNames(self._parsed.tree, scope, OBJECTS))

    def collect_constraints(self, scope: Namespace) -> None:
        self._names = names = RuleNames(self._parsed.tree, scope, OBJECTS)
        self.constraints = collect_python_constraints(self.key, self._parsed.tree, names, False)
        called = [name for name in self._parsed.called if root_of(name) not in OBJECTS]
        words = (word for variable in names.variables.values() for word in scope.words_of(variable))
        code = (self._given.of, *names.code.values(), *called, *words)
        mentioned = [node.value for node in (*names.variables, *names.code)]
        self.references = {*root_references(mentioned, called), *(CODE + word for word in code)}

    def compile(self, scope: Namespace) -> tuple[Formula, ...]:
        names, tree, variables = self._names, self._parsed.tree, Variables()
        mentioned = set(names.variables.values())

        def declared(name: str) -> Symbolic:
            if not scope.is_explicit(name):
                raise KeyError(name)
            return variables.add(name, scope.type_of, scope.terms)

        cls = find_class(scope.library.codebase, self._given.of)
        self._check_subject(cls)
        check_python_rule(tree, names)
        values = {name: variables.add(name, scope.type_of, scope.terms) for name in sorted(mentioned)}
        builder = partial(SystemBuilder, scope.library.codebase, self._limits, values.__getitem__, declared)
        system = build_system(builder, cls, self._given.steps, python_tree(tree, names.variables))
        words = (word for name in variables.types for word in scope.words_of(name))
        formula = InvariantFormula(
            self.key,
            frozenset(variables.leaves),
            build.TRUE,
            reaches=scope.library.bundles_reached([cls.name, *names.code.values(), *words]),
            assumed=system.assumed,
            is_inexact=system.is_inexact,
            system=system,
            variables=variables,
        )
        return (formula,)

    def _check_subject(self, cls: Class) -> None:
        """Refuses a claim that is not about the object. A field without `self.` would be a name of the model."""
        nodes = (node for owner in cls.lineage() for node in ast.walk(owner.node))
        fields = {node.attr for node in nodes if isinstance(node, ast.Attribute)} | {each.name for each in cls.fields}
        waiting, names, is_about_it = [self._parsed.tree], self._names, False
        known = [*fields, *(name for owner in cls.lineage() for name in owner.attributes)]
        while waiting:
            node = waiting.pop()
            waiting += node.args
            if node.op in ("name", "call") and root_of(node.value) in OBJECTS:
                is_about_it = True
                word = root_of(node.value.partition(".")[2])
                if word and word not in known and (close := nearest(word, known)):
                    raise Refusal(
                        f"{quote(cls.name)} has no {quote(word)}", f"Did you mean {quote(close[0])}?", node.at
                    )
        if is_about_it:
            return
        bare = next((node for node in names.variables if node.value in fields), None)
        hint = f"Write {quote('self.' + bare.value)}." if bare else "Write a claim such as `self.count >= 0`."
        raise Refusal("the claim of an invariant does not mention `self`", hint, bare.at if bare else 0)
