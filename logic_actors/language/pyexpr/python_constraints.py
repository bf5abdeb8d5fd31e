"""Collects sort constraints on the undeclared names of a rule that uses a declared type or Python code."""

from logic_actors.language.inputs import Key
from logic_actors.language.pyexpr.constraint_gen import Collector, Comparison, PartialKind
from logic_actors.language.pyexpr.python_names import RuleNames, item_type, without_none
from logic_actors.language.pyexpr.syntax import COLLECTIONS, Node, is_tuple
from logic_actors.language.python.types import ScalarType, Type
from logic_actors.language.sorts.constraints import NUMBER, SortConstraints
from logic_actors.language.terms import BOOL, STRING

_PYTHON_VALUES = ("call", "apply", "attribute", "none")


def collect_python_constraints(key: Key, tree: Node, names: RuleNames, is_number: bool) -> SortConstraints:
    collector = _PythonCollector(key, names)
    collector.visit_alone(tree, NUMBER if is_number else BOOL)
    for node, variable in names.variables.items():
        for name in (variable, *names.scope.leaves(variable)):
            collector.constraints.names.setdefault(name, node.at)
    collector.constraints.kinds += [(name, STRING) for name in names.text_arguments()]
    return collector.constraints


class _PythonCollector(Collector):
    __slots__ = ("names",)

    def __init__(self, key: Key, names: RuleNames) -> None:
        super().__init__(key, names.scope.declared)
        self.names = names

    def visit(self, node: Node, comparison: Comparison) -> PartialKind:
        names, op = self.names, node.op
        if op == "name" and (names.is_undeclared(node) or node.value in self.loops):
            return super().visit(node, comparison)
        if op in ("name", *_PYTHON_VALUES) or (op == "index" and node.args[0].op not in (*COLLECTIONS, "dict")):
            for part in node.args:
                self.visit_alone(part, None)
            return self.of_type(names.type_of(node), comparison)
        if op in ("and", "or"):
            return self.connective(node, comparison)
        if op in ("&", "|", "^") and not any(map(names.is_undeclared, node.args)):
            return self.misplaced(node, comparison)
        if op == "compare":
            return self.links(node)
        return super().visit(node, comparison)

    def of_type(self, type: Type | None, comparison: Comparison) -> PartialKind:
        type = without_none(type)
        return self.of_sort(type.sort if isinstance(type, ScalarType) else None, comparison)

    def connective(self, node: Node, comparison: Comparison) -> PartialKind:
        """In `(timeout or fallback) > 3`, the last operand is no condition: its context gives its kind."""
        *tests, last = node.args
        kinds = [self.visit(test, comparison) for test in tests]
        for kind in kinds:
            self.require_kind(kind, BOOL)
        found = self.visit(last, comparison)
        if NUMBER in kinds or STRING in kinds:
            return found if isinstance(found, list) else []
        self.require_kind(found, BOOL)
        return BOOL if found is BOOL or self.names.is_undeclared(last) else []

    def links(self, node: Node) -> PartialKind:
        """Visits a chain link by link, with `is` as `==` and a declared collection as its members."""
        for left, operator, right in zip(node.args, node.value, node.args[1:], strict=False):
            self.link(left, "==" if "is" in operator else operator, right)
        return BOOL

    def link(self, left: Node, operator: str, right: Node) -> None:
        if "in" not in operator and is_tuple(left) and is_tuple(right) and len(left.args) == len(right.args):
            for one, other in zip(left.args, right.args, strict=True):
                self.link(one, "==", other)
        elif "in" in operator and is_tuple(left) and right.op == "display" and right.args:
            for member in right.args:
                self.link(left, "==", member)
        elif "in" in operator and right.op not in COLLECTIONS:
            comparison: Comparison = []
            self.unify([self.visit(left, comparison), *self.members(right, comparison)])
            self.close(comparison)
        else:
            self.compare(Node("compare", left.at, (left, right), [operator]), [])

    def members(self, node: Node, comparison: Comparison) -> list[PartialKind]:
        if node.op in COLLECTIONS:
            return super().members(node, comparison)
        if self.visit(node, []) is STRING:
            return [STRING]
        return [self.of_type(item_type(self.names.type_of(node)), comparison)]
