"""Collects sort constraints from a rule's tree. It never raises: lowering reports errors once sorts are known."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from logic_actors.language.inputs import Key
from logic_actors.language.pyexpr.syntax import COLLECTIONS, Node
from logic_actors.language.sorts.constraints import NUMBER, Hyperedge, SortConstraints, kind_of
from logic_actors.language.symbols import SymbolInfo, SymbolKind
from logic_actors.language.term_builders import ORDERINGS
from logic_actors.language.terms import BOOL, INT, REAL, STRING, Sort

PartialKind: TypeAlias = Sort | list[str]
"""An expression's kind or, while that is unknown, the undeclared names that share it."""
Comparison: TypeAlias = list[str]
"""The undeclared names in the innermost comparison, and `_REAL` if it has a decimal, a `/` or a declared Real."""

_REAL = ""
_WHOLE_IF_OPERANDS_ARE = frozenset({"add", "multiply", "neg", "pos", "abs", "min", "max", "display"})


class _Loop(NamedTuple):
    """A comprehension's variable, which stands for all the members of its collection."""

    found: PartialKind
    comparison: Comparison
    names: list[str]


def collect_constraints(key: Key, tree: Node, declared: Mapping[str, SymbolInfo], is_number: bool) -> SortConstraints:
    collector = Collector(key, declared)
    collector.visit_alone(tree, NUMBER if is_number else BOOL)
    return collector.constraints


class Collector:
    __slots__ = ("constraints", "declared", "loops")

    def __init__(self, key: Key, declared: Mapping[str, SymbolInfo]) -> None:
        self.constraints = SortConstraints(key)
        self.declared = declared
        self.loops: dict[str, _Loop] = {}

    def visit(self, node: Node, comparison: Comparison) -> PartialKind:
        if node.op != "name":
            return _VISITORS[node.op](self, node, comparison)
        name = node.value
        if name in self.loops:
            comparison += self.loops[name].comparison
            return self.loops[name].found
        self.constraints.names.setdefault(name, node.at)
        if name in self.declared:
            return self.of_sort(self.declared[name].sort, comparison)
        comparison.append(name)
        return [name]

    def number(self, node: Node, comparison: Comparison) -> PartialKind:
        if node.op == "add":
            return self.arithmetic(node, comparison)
        self.require_kind(self.visit(node, comparison), NUMBER)
        return NUMBER

    def of_sort(self, sort: Sort | None, comparison: Comparison) -> PartialKind:
        if sort is REAL:
            comparison.append(_REAL)
        return kind_of(sort) if sort else []

    def require_kind(self, found: PartialKind, kind: Sort) -> None:
        if isinstance(found, list):
            for name in found:
                self.constraints.kinds.append((name, kind))

    def unify(self, parts: Sequence[PartialKind]) -> PartialKind:
        for part in parts:
            if not isinstance(part, list):
                for other in parts:
                    self.require_kind(other, part)
                return part
        names = list({name: None for part in parts if isinstance(part, list) for name in part})
        if len(names) > 1:
            self.constraints.same_kind.append(Hyperedge(tuple(names), self.constraints.key))
        return names[:1]

    def visit_alone(self, node: Node, kind: Sort | None, is_real: bool = False) -> None:
        """Visits an expression whose names do not pass Real on to the enclosing comparison."""
        comparison = [_REAL] if is_real else []
        found = self.visit(node, comparison)
        if kind:
            self.require_kind(found, kind)
        if comparison and kind is not BOOL:
            self.close(comparison)

    def close(self, comparison: Comparison) -> None:
        if _REAL in comparison:
            self.constraints.add_comparison(filter(None, comparison), True)
        elif len(comparison) > 1:
            self.constraints.add_comparison(comparison, False)

    def require_int(self, node: Node, deeply: bool = False) -> None:
        """Constrains a name to Int. With `deeply`, it does so for the names inside sums and products too."""
        if node.op == "name":
            self.constraints.whole += self.plain_names([node])
        elif deeply and node.op in _WHOLE_IF_OPERANDS_ARE and not (node.op == "multiply" and "/" in node.value):
            for operand in node.args:
                self.require_int(operand, deeply)

    def plain_names(self, nodes: Sequence[Node]) -> list[str]:
        """Returns the undeclared names among these nodes. A loop's variable stands for the names it ranges over."""
        names: dict[str, None] = {}
        for node in nodes:
            if node.op == "name" and node.value in self.loops:
                names |= dict.fromkeys(self.loops[node.value].names)
            elif node.op == "name" and node.value not in self.declared:
                names[node.value] = None
        return list(names)

    def note_compared(self, left: Node, right: Node) -> None:
        for one, other in ((left, right), (right, left)):
            if one.op == "name" and one.value not in self.loops:
                if other.op == "lit" and isinstance(other.value, str):
                    self.constraints.strings.append((one.value, other.value))
                elif other.op == "name" and other.value not in self.loops:
                    self.constraints.compared.append((one.value, other.value))

    def members(self, node: Node, comparison: Comparison) -> list[PartialKind]:
        if node.op == "range":
            return [self.whole_numbers(node, comparison)]
        if node.op == "display":
            return [self.visit(member, comparison) for member in node.args]
        if node.op != "comprehension":
            self.visit_alone(node, None)
            return []
        outside, self.loops = self.loops, dict(self.loops)
        for clause in node.args[1:]:
            source, *tests = clause.args
            shared: Comparison = []
            found = self.alternatives(self.members(source, shared))
            names = self.plain_names(source.args) if source.op == "display" else []
            self.loops[clause.value] = _Loop(found, list(dict.fromkeys(shared)), names)
            for test in tests:
                self.visit_alone(test, BOOL)
        element = self.visit(node.args[0], comparison)
        self.loops = outside
        return [element]

    def alternatives(self, parts: list[PartialKind]) -> PartialKind:
        """Returns the kind of a loop's variable. A sum may mix Bools with numbers, so a Bool constrains nothing."""
        if any(not isinstance(part, list) and part is not BOOL for part in parts):
            return self.unify([part for part in parts if part is not BOOL])
        names = list({name: None for part in parts if isinstance(part, list) for name in part})
        return names or (BOOL if parts else [])

    def literal(self, node: Node, comparison: Comparison) -> PartialKind:
        kind = type(node.value)
        if kind is Fraction:
            comparison.append(_REAL)
        return BOOL if kind is bool else STRING if kind is str else NUMBER

    def logic(self, node: Node, _: Comparison) -> PartialKind:
        for operand in node.args:
            self.require_kind(self.visit(operand, []), BOOL)
        return BOOL

    def compare(self, node: Node, _: Comparison) -> PartialKind:
        comparison: Comparison = []
        left_node = node.args[0]
        left = (self.number if node.value[0] in ORDERINGS else self.visit)(left_node, comparison)
        for k, operator in enumerate(node.value, 1):
            right_node = node.args[k]
            if operator in ORDERINGS:
                right = self.number(right_node, comparison)
                self.require_kind(left, NUMBER)
            elif operator in ("==", "!="):
                right = self.unify((left, self.visit(right_node, comparison)))
                self.note_compared(left_node, right_node)
            elif right_node.op in COLLECTIONS:
                right = self.unify((left, *self.members(right_node, comparison)))
                if right_node.op == "range":
                    self.require_int(left_node)
                for member in right_node.args if right_node.op == "display" else ():
                    self.note_compared(left_node, member)
            else:
                right = self.visit(right_node, comparison)
                self.require_kind(left, STRING)
            left, left_node = right, right_node
        self.close(comparison)
        return BOOL

    def conditional(self, node: Node, comparison: Comparison) -> PartialKind:
        self.visit_alone(node.args[0], BOOL)
        return self.unify([self.visit(branch, comparison) for branch in node.args[1:]])

    def arithmetic(self, node: Node, comparison: Comparison) -> PartialKind:
        for operand in node.args:
            self.number(operand, comparison)
        return NUMBER

    def add(self, node: Node, comparison: Comparison) -> PartialKind:
        if "-" in node.value:
            return self.arithmetic(node, comparison)
        # `+` also joins strings, so names that are only added get no kind yet.
        parts = [self.visit(operand, comparison) for operand in node.args]
        return self.unify([part if isinstance(part, list) or part is STRING else NUMBER for part in parts])

    def multiply(self, node: Node, comparison: Comparison) -> PartialKind:
        for k, operator in enumerate(node.value):
            if operator == "/":
                comparison.append(_REAL)
            elif operator != "*":
                left, right = node.args[k], node.args[k + 1]
                if k == 0 and not _is_decimal(right):
                    self.require_int(left)
                if not _is_decimal(left):
                    self.require_int(right)
        return self.arithmetic(node, comparison)

    def power(self, node: Node, comparison: Comparison) -> PartialKind:
        self.require_int(node.args[1], deeply=True)
        return self.arithmetic(node, comparison)

    def whole_numbers(self, node: Node, comparison: Comparison) -> PartialKind:
        for operand in node.args:
            self.require_int(operand, deeply=True)
        return self.arithmetic(node, comparison)

    def bitwise(self, node: Node, comparison: Comparison) -> PartialKind:
        parts = [self.visit(operand, comparison) for operand in node.args]
        kind = NUMBER if NUMBER in parts else BOOL
        for part, operand in zip(parts, node.args, strict=True):
            self.require_kind(part, kind)
            if kind is NUMBER:
                self.require_int(operand, deeply=True)
        return kind

    def rounding(self, node: Node, comparison: Comparison) -> PartialKind:
        if len(node.args) == 2:
            return self.power(node, comparison)
        self.visit_alone(node.args[0], None if node.op == "int" else NUMBER)
        return NUMBER

    def length(self, node: Node, _: Comparison) -> PartialKind:
        self.visit_alone(node.args[0], STRING)
        return NUMBER

    def affix(self, node: Node, _: Comparison) -> PartialKind:
        text, argument = node.args
        for part in (text, *(argument.args if argument.op == "display" else (argument,))):
            self.visit_alone(part, STRING)
        return BOOL

    def aggregate(self, node: Node, comparison: Comparison) -> PartialKind:
        for member in self.members(node.args[0], comparison):
            if node.op != "sum":
                self.require_kind(member, NUMBER)
        for extra in node.args[1:]:
            self.number(extra, comparison)
        return NUMBER

    def quantifier(self, node: Node, _: Comparison) -> PartialKind:
        for member in self.members(node.args[0], []):
            self.require_kind(member, BOOL)
        return BOOL

    def distinct(self, node: Node, _: Comparison) -> PartialKind:
        comparison: Comparison = []
        self.unify(self.members(node.args[0], comparison))
        self.close(comparison)
        return BOOL

    def index(self, node: Node, comparison: Comparison) -> PartialKind:
        table, key = node.args
        if table.op != "dict":
            self.visit_alone(key, NUMBER)
            self.require_int(key, deeply=True)
            return self.unify(self.members(table, comparison))
        self.compare(Node("compare", key.at, (key, Node("display", table.at, table.args[::2])), ["in"]), [])
        return self.unify([self.visit(value, comparison) for value in table.args[1::2]])

    def call(self, node: Node, comparison: Comparison) -> PartialKind:
        self.constraints.calls.setdefault(node.value, node.at)
        info = self.declared.get(node.value)
        if info is None or info.kind is not SymbolKind.FUNCTION or len(info.parameters) != len(node.args):
            return self.misplaced(node, comparison)
        for argument, sort in zip(node.args, info.parameters, strict=True):
            self.visit_alone(argument, kind_of(sort), sort is REAL)
            if sort is INT:
                self.require_int(argument, deeply=True)
        return self.of_sort(info.sort, comparison)

    def misplaced(self, node: Node, _: Comparison) -> PartialKind:
        """Collects the names in an expression that has no sort, such as a list where a value belongs."""
        if node.op in COLLECTIONS:
            self.members(node, [])
        else:
            for part in node.args:
                self.visit_alone(part, None)
        return []


def _is_decimal(node: Node) -> bool:
    return _is_decimal(node.args[0]) if node.op in ("neg", "pos") else isinstance(node.value, Fraction)


_VISITORS: dict[str, Callable[[Collector, Node, Comparison], PartialKind]] = {
    op: visitor
    for visitor, ops in {
        Collector.literal: "lit",
        Collector.logic: "and or not implies iff",
        Collector.compare: "compare",
        Collector.conditional: "if",
        Collector.arithmetic: "neg pos abs float",
        Collector.add: "add",
        Collector.multiply: "multiply",
        Collector.power: "**",
        Collector.whole_numbers: "shift",
        Collector.bitwise: "& | ^",
        Collector.rounding: "int round floor ceil",
        Collector.length: "len",
        Collector.affix: "startswith endswith",
        Collector.aggregate: "sum min max",
        Collector.quantifier: "all any xor",
        Collector.distinct: "distinct",
        Collector.index: "index",
        Collector.call: "call",
        Collector.misplaced: "display comprehension range dict none attribute apply",
    }.items()
    for op in ops.split()
}
