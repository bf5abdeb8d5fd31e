"""Tells what the names in a rule stand for once bundles declare types or hold Python code, and their evident types."""

import ast
import builtins
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction

from logic_actors.language.pyexpr.syntax import Node
from logic_actors.language.python import scopes
from logic_actors.language.python.annotations import read_annotation
from logic_actors.language.python.definitions import (
    Class,
    ClassKind,
    CodeRefusal,
    Constant,
    Definition,
    Function,
    FunctionKind,
)
from logic_actors.language.python.types import (
    EnumType,
    ListType,
    NoneType,
    RecordType,
    ScalarType,
    SetType,
    TupleType,
    Type,
    UnionType,
)
from logic_actors.language.sorts.namespace import Namespace
from logic_actors.language.symbols import prefixes, root_of
from logic_actors.language.terms import BOOL, INT, REAL, STRING, BasicSort
from logic_actors.language.typed.library import Annotation
from logic_actors.language.typed.text_parameters import takes_text

_EXCEPTIONS = (name for name, found in vars(builtins).items() if isinstance(found, type) and name[0].isupper())
_NEVER_VARIABLES = frozenset({*_EXCEPTIONS, "abs", "bool", "float", "int", "str"})
_FUNCTIONS = frozenset({"min", "max", "sum", "len", "round", "pow", "divmod", "sorted", "any", "all"})
_TAKE_CLASSES = ("raises", "isinstance")
_SORTS: dict[type, BasicSort] = {bool: BOOL, int: INT, Fraction: REAL, float: REAL, str: STRING}


def uses_python(scope: Namespace, names: Iterable[str], calls: Iterable[str]) -> bool:
    """Whether a rule that has these names and calls uses a declared type, a bundle's code or `raises`."""
    if "raises" in calls and "raises" not in scope.declared:
        return True
    if not scope.library.owners and not scope.table.annotated:
        return False
    return any(scope.is_code(name) or scope.typed_part(name) for group in (names, calls) for name in group)


class RuleNames:
    """Sorts a rule's names into variables of the model, names of code, and a comprehension's own."""

    def __init__(self, tree: Node, scope: Namespace, bound: frozenset[str] = frozenset()) -> None:
        """`bound` has the names that the caller gives a value, as a comprehension would."""
        self.scope = scope
        self.variables: dict[Node, str] = {}
        """For each name or call that starts with a variable, that variable: `order` for `order.due()`."""
        self.code: dict[Node, str] = {}
        """For each that starts with a name of a bundle or of Python, that name."""
        self.calls: list[Node] = []
        self._visit(tree, bound, is_code=False)
        if _FUNCTIONS.intersection(self.variables.values()):
            self._sort_passed_functions()
        # `order.lines` must be the very list that `order` holds, if both are mentioned.
        mentioned = set(self.variables.values())
        for node, name in self.variables.items():
            if scope.typed_part(name):
                self.variables[node] = next(part for part in prefixes(name) if part in mentioned and self._has(part))

    def _sort_passed_functions(self) -> None:
        """Takes an undeclared name such as `max` for Python's function, where its parameter is called."""
        for name, callee, word in list(self._passed()):
            calls = (node for node in ast.walk(callee.node) if isinstance(node, ast.Call))
            is_called = any(scopes.dotted_name(call.func) == word for call in calls)
            if is_called and name in _FUNCTIONS and name not in self.scope.declared:
                for node in [node for node, variable in self.variables.items() if variable == name]:
                    self.code[node] = self.variables.pop(node)

    def _has(self, name: str) -> bool:
        return self.scope.typed_part(name) is not None

    def _visit(self, node: Node, loops: frozenset[str], is_code: bool) -> None:
        if node.op == "comprehension":
            for clause in node.args[1:]:
                self._visit(clause.args[0], loops, False)
                loops |= set(clause.value.split(","))
                for test in clause.args[1:]:
                    self._visit(test, loops, False)
            self._visit(node.args[0], loops, False)
            return
        if node.op in ("name", "call") and root_of(node.value) not in loops:
            self._sort(node, is_code or node.op == "call")
        if node.op in ("call", "apply"):
            self.calls.append(node)
        for position, part in enumerate(node.args):
            is_class = node.op == "call" and node.value in _TAKE_CLASSES and position == 1
            is_function = node.op == "apply" and position == 0 and part.op == "name"
            self._visit(part, loops, is_class or is_function or (is_code and node.op in ("display", "|")))

    def _sort(self, node: Node, is_code: bool) -> None:
        scope, name = self.scope, node.value
        root, owner = root_of(name), name.rpartition(".")[0]
        if typed := scope.typed_part(name):
            self.variables[node] = typed
        elif scope.is_code(name):
            self.code[node] = root
        elif is_code and owner in scope.declared:
            self.variables[node] = owner
        elif is_code or (name not in scope.declared and (name in _NEVER_VARIABLES or root == "math")):
            self.code[node] = root
        else:
            self.variables[node] = name

    def is_undeclared(self, node: Node) -> bool:
        return node.op == "name" and node in self.variables and self.variables[node] not in self.scope.declared

    def annotated_arguments(self) -> Iterator[Annotation]:
        """Yields each name that is passed as it is to an annotated parameter, with that annotation."""
        for name, callee, word in self._passed():
            if isinstance(callee, Class):
                yield from (Annotation(name, f.site.bundle, f.annotation) for f in callee.fields if f.name == word)
                continue
            for one in scopes.parameters(callee.node):
                if one.arg == word and one.annotation:
                    yield Annotation(name, callee.site.bundle, one.annotation)

    def text_arguments(self) -> Iterator[str]:
        """Yields each undeclared name that is passed as it is to a function that uses it as a string."""
        codebase, declared = self.scope.library.codebase, self.scope.declared
        for name, callee, word in self._passed():
            if name not in declared and isinstance(callee, Function) and takes_text(codebase, callee, word, set()):
                yield name

    def _passed(self) -> Iterator[tuple[str, Function | Class, str]]:
        """Yields each argument that is a name of the model, with its function or dataclass, and its parameter."""
        for call in self.calls:
            function, arguments = (call, call.args) if call.op == "call" else (call.args[0], call.args[1:])
            if function in self.variables and not self.scope.is_explicit(self.variables[function]):
                continue
            callee, positional = self._callee(function)
            keywords = [] if call.op == "call" else call.value
            split = len(arguments) - len(keywords)
            pairs = [*zip(positional, arguments[:split], strict=False), *zip(keywords, arguments[split:], strict=True)]
            for word, argument in pairs:
                if callee and argument.op == "name" and argument in self.variables:
                    yield argument.value, callee, word

    def _callee(self, function: Node) -> tuple[Function | Class | None, list[str]]:
        """Returns what has a call's parameters, and those of them that take arguments by position."""
        found, is_bound = self.definition(function)
        if isinstance(found, Class) and found.kind in (ClassKind.DATACLASS, ClassKind.NAMED_TUPLE):
            return found, [field.name for field in found.fields if not field.keyword_only]
        if isinstance(found, Class):
            found, is_bound = self.scope.library.codebase.attribute(found, "__init__"), True
        if not isinstance(found, Function):
            return None, []
        takes_self = found.kind is FunctionKind.CLASS or (is_bound and found.kind is FunctionKind.PLAIN)
        return found, [one.arg for one in (*found.node.args.posonlyargs, *found.node.args.args)][takes_self:]

    def definition(self, node: Node) -> tuple[Definition | None, bool]:
        """Returns what a name or call stands for in the code, and whether it is an attribute of a variable."""
        codebase = self.scope.library.codebase
        if node in self.code:
            dotted = _dotted(node.value)
            return codebase.resolve_dotted("", dotted) if dotted else None, False
        if node in self.variables:
            owner, _, word = node.value.rpartition(".")
            if isinstance(type := without_none(self.declared_type(owner)), RecordType | EnumType):
                return codebase.attribute(type.cls, word), True
        return None, False

    def type_of(self, node: Node) -> Type | None:
        """Returns the type that a declaration, an annotation or a literal gives an expression, if any does."""
        if node.op in ("lit", "none"):
            return NoneType() if node.value is None else ScalarType(_SORTS[node.value.__class__])
        if node.op == "name" and node in self.variables and (declared := self.declared_type(node.value)):
            return declared
        if node.op in ("index", "attribute"):
            return _part(self.type_of(node.args[0]), f".{node.value}" if node.op == "attribute" else "[]")
        found = self.definition(node.args[0] if node.op == "apply" else node)[0]
        if isinstance(found, Function) and (node.op != "name" or found.kind is FunctionKind.PROPERTY):
            return self._result_type(found)
        if node.op != "name" or node not in self.code:
            return None
        if isinstance(found, Constant):
            return _evident_type([found.value])
        enum, _, member = node.value.partition(".")
        cls = self.scope.library.codebase.resolve("", enum)
        if isinstance(cls, Class) and (member := member.partition(".")[0]) in cls.members:
            return _part(EnumType(cls), node.value[len(enum) + len(member) + 1 :])
        return None

    def declared_type(self, name: str) -> Type | None:
        known = self.scope.typed_part(name) or name
        with suppress(CodeRefusal):
            type = self.scope.type_of(known) if known in self.scope.declared else None
            for prefix in prefixes(name):
                if len(prefix) > len(known):
                    type, known = _part(type, prefix[len(known) :]), prefix
            return type
        return None

    def _result_type(self, function: Function) -> Type | None:
        with suppress(CodeRefusal):
            if function.node.returns:
                return read_annotation(self.scope.library.codebase, function.site.bundle, function.node.returns)
        body = scopes.in_scope(function.node.body)
        return _evident_type([node.value for node in body if isinstance(node, ast.Return) and node.value])


def _dotted(name: str) -> ast.expr | None:
    if "[" in name:
        return None
    first, *rest = name.split(".")
    node: ast.expr = ast.Name(first)
    for word in rest:
        node = ast.Attribute(node, word)
    return node


def without_none(type: Type | None) -> Type | None:
    is_optional = isinstance(type, UnionType) and len(type.options) == 2 and isinstance(type.options[0], NoneType)
    return type.options[1] if isinstance(type, UnionType) and is_optional else type


def item_type(type: Type | None) -> Type | None:
    type = without_none(type)
    if isinstance(type, TupleType) and len(set(type.items)) == 1:
        return type.items[0]
    return type.item if isinstance(type, ListType | SetType) else None


def _part(type: Type | None, step: str) -> Type | None:
    """Returns the type of a field, as in `.total`, or of an item."""
    match without_none(type):
        case _ if not step:
            return type
        case RecordType(_, fields) if step[0] == ".":
            return dict(fields).get(step[1:])
        case EnumType(cls) if step in (".name", ".value"):
            values = [""] if step == ".name" else cls.members.values()
            sorts = {_SORTS[value.__class__] for value in values}
            return ScalarType(sorts.pop()) if len(sorts) == 1 else None
    return item_type(type) if step[0] == "[" else None


def _evident_type(values: list[ast.expr]) -> Type | None:
    """Returns the scalar type that these expressions look to have. It only guides the inference of sorts."""
    sorts = set(map(_evident_sort, values))
    sort = next((sort for sort in (STRING, REAL, INT, BOOL) if sort in sorts), None)
    return ScalarType(sort) if sort else None


def _evident_sort(node: ast.expr) -> BasicSort | None:
    match node:
        case ast.Constant(value):
            return _SORTS.get(value.__class__)
        case ast.Compare() | ast.UnaryOp(ast.Not()):
            return BOOL
        case ast.BinOp(op=ast.Div()):
            return REAL
        case ast.BinOp(left, _, right) | ast.IfExp(_, left, right) | ast.BoolOp(_, [left, *_, right]):
            found = _evident_type([left, right])
            return found.sort if isinstance(found, ScalarType) else None
    return None
