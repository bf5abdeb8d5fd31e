"""Finds how much of a value code can change, by following it through local names and the bundle's own functions."""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple, TypeAlias

from logic_actors.language.python import scopes

_READERS = frozenset({
    "get", "keys", "values", "items", "index", "count", "copy", "union", "intersection", "difference",
    "symmetric_difference", "issubset", "issuperset", "isdisjoint",
})  # fmt: skip
MUTATORS = frozenset(dir(list) + dir(dict) + dir(set)) - _READERS
CHANGERS = ("heapq.", "bisect.", "operator.", "random.shuffle")
"""What the names start with of the standard library's functions that may change their arguments."""
LOG_METHODS = frozenset({"debug", "info", "warning", "warn", "error", "exception", "critical", "log"})
LOOK_ONLY = frozenset({"len", "bool", "isinstance", "issubclass", "any", "all", "print", "str", "repr", "super"})
TAKE_ITEMS = frozenset(
    {"sum", "min", "max", "sorted", "list", "tuple", "set", "frozenset", "dict", "enumerate", "zip", "reversed"}
)

Variable: TypeAlias = str | tuple[ast.AST, str]
"""A global name, a dot and the name of an attribute, or an outermost function and a name that is local within it."""


class Escape(NamedTuple):
    """Code at `line` can change the objects that lie `depth` or more steps inside a value. The value itself is at 0."""

    depth: int
    line: int


class LexicalScope(NamedTuple):
    local: frozenset[str] = frozenset()
    function: scopes.FunctionNode | None = None
    outermost: scopes.FunctionNode | None = None

    def variable(self, name: str) -> Variable:
        return (self.outermost, name) if self.outermost and name in self.local else name

    def global_callee(self, node: ast.AST) -> str | None:
        """Returns the name that a node calls, unless it is local."""
        match node:
            case ast.Call(ast.Name(name)) if name not in self.local:
                return name
        return None


class _Overlap(NamedTuple):
    """What lies k steps inside a derived value lies k + `shift` inside its source, and never less than `floor`."""

    shift: int = 0
    floor: int = 0

    def depth(self, inside: int = 0) -> int:
        return max(self.floor, inside + self.shift)

    def item(self) -> "_Overlap":
        return _Overlap(self.shift + 1, self.depth(1))

    def wrapped(self) -> "_Overlap":
        return _Overlap(self.shift - 1, self.floor)

    def copy(self) -> "_Overlap":
        return self.item().wrapped()


class EscapeAnalysis:
    def __init__(self, parents: Mapping[ast.AST, ast.AST], top_level: Collection[str]) -> None:
        self._parents = parents
        self._top_level = top_level
        self._uses: dict[Variable, list[tuple[ast.expr, LexicalScope]]] = defaultdict(list)
        self._sources: dict[Variable, list[tuple[Variable, _Overlap]]] = defaultdict(list)
        self._found: dict[Variable, Escape] = {}
        self._waiting: list[Variable] = []
        self._functions: Mapping[str, ast.FunctionDef] = {}
        self.open_frames: dict[ast.AST | None, int] = {}
        """The outermost functions in which `locals()` is called."""
        self.helpers: dict[str, int] = {}
        """The functions that a value was followed into."""

    def use(self, variable: Variable, node: ast.expr, scope: LexicalScope) -> None:
        self._uses[variable].append((node, scope))

    def change(self, variable: Variable, escape: Escape) -> bool:
        """Notes an escape, and returns whether it goes further than those that were known."""
        known = self._found.get(variable)
        self._found[variable] = min(escape, known or escape)
        return known is None or escape.depth < known.depth

    def solve(self, functions: Mapping[str, ast.FunctionDef], also: Collection[Variable]) -> dict[Variable, Escape]:
        """Returns the escapes of the global names, of the attributes and of `also`."""
        self._functions = functions
        self._waiting = [*(variable for variable in self._uses if isinstance(variable, str)), *also]
        while self._waiting:
            variable = self._waiting.pop()
            if not isinstance(variable, str) and (line := self.open_frames.get(variable[0])):
                self.change(variable, Escape(0, line))
            for node, scope in self._uses.pop(variable, ()):
                if (depth := self._follow(variable, node, scope)) is not None:
                    self.change(variable, Escape(depth, node.lineno))
        changed = list(self._found)
        while changed:
            depth, line = self._found[target := changed.pop()]
            for source, overlap in self._sources.get(target, ()):
                if self.change(source, Escape(overlap.depth(depth), line)):
                    changed.append(source)
        return self._found

    def _follow(self, source: Variable, node: ast.AST, scope: LexicalScope) -> int | None:
        """Returns the depth from which one use can change a value, apart from what the names that it binds can."""
        overlap = _Overlap()
        while step := self._derived(node, overlap, scope):
            node, overlap = step
        parent = self._parents[node]
        looks = isinstance(parent, ast.Compare | ast.UnaryOp | ast.FormattedValue | ast.Expr)
        if looks or node is getattr(parent, "test", None) or self.built_in(parent, scope) in LOOK_ONLY:
            return None
        if isinstance(parent, ast.comprehension) and node is not parent.iter:
            return None
        if node is getattr(parent, "iter", None) or isinstance(parent, ast.Starred):
            overlap = overlap.item()
        elif isinstance(parent, ast.AugAssign) or self._takes_items(parent, scope):
            return overlap.depth(1)
        bound = list(self._bindings(node, overlap, scope))
        for target, shared in filter(None, bound):
            self._sources[target].append((source, shared))
            self._waiting.append(target)
        if bound and all(bound):
            return None
        unpacks = isinstance(parent, ast.Assign) and all(isinstance(t, ast.Tuple | ast.List) for t in parent.targets)
        return overlap.depth(unpacks)

    def _derived(self, node: ast.AST, overlap: _Overlap, scope: LexicalScope) -> tuple[ast.AST, _Overlap] | None:
        """Returns the expression around a node if it only reads the node's value, and may hold parts of it."""
        match parent := self._parents[node]:
            case ast.Subscript(value, part, ast.Load()) if value is node:
                return parent, overlap.copy() if isinstance(part, ast.Slice) else overlap.item()
            case ast.Attribute(_, name, ast.Load()) if name not in MUTATORS:
                call = self._parents[parent]
                if name not in _READERS or getattr(call, "func", None) is not parent:
                    return parent, overlap.item()
                if name == "items":
                    return call, overlap.copy().wrapped()
                return call, overlap.item() if name == "get" else overlap.copy()
            case ast.BinOp():
                return parent, overlap.copy()
            case ast.BoolOp() | ast.IfExp() if node is not getattr(parent, "test", None):
                return parent, overlap
            case ast.Tuple() | ast.List() | ast.ListComp() | ast.GeneratorExp():
                return parent, overlap.wrapped()
            case ast.Call(_, arguments, keywords) if node in arguments and self._takes_items(parent, scope):
                called = self.built_in(parent, scope)
                if any(keyword.arg in ("key", None) for keyword in keywords):
                    return None
                if called in ("enumerate", "zip"):
                    return parent, overlap.copy().wrapped()
                return parent, overlap.item() if called in ("min", "max") else overlap.copy()
        return None

    def built_in(self, node: ast.AST, scope: LexicalScope) -> str | None:
        """Returns the built-in function that a node calls."""
        return None if (name := scope.global_callee(node)) in self._top_level else name

    def _takes_items(self, node: ast.AST, scope: LexicalScope) -> bool:
        name = self.built_in(node, scope)
        return name in TAKE_ITEMS and (name not in ("min", "max", "sum") or len(getattr(node, "args", ())) == 1)

    def _bindings(
        self, node: ast.AST, overlap: _Overlap, scope: LexicalScope
    ) -> Iterator[tuple[Variable, _Overlap] | None]:
        """Yields the variables that get a node's value or its parts, and None for a place that cannot be followed."""
        match parent := self._parents[node]:
            case ast.For(ast.Tuple([ast.Name(), second])) if self._is_keyed(node, scope) and self._is_in_function(
                parent
            ):
                yield from _targets(second, overlap.item(), scope)
            case ast.comprehension(ast.Tuple([ast.Name(), second])) if self._is_keyed(node, scope):
                yield from _targets(second, overlap.item(), scope, any_name=True)
            case ast.comprehension(target):
                yield from _targets(target, overlap, scope, any_name=True)
            case ast.Assign() | ast.AnnAssign() | ast.For() if self._is_in_function(parent):
                for target in parent.targets if isinstance(parent, ast.Assign) else [parent.target]:
                    yield from _targets(target, overlap, scope)
            case ast.Call() | ast.keyword():
                yield (parameter, overlap) if (parameter := self._parameter(node, scope)) else None
            case ast.arguments() if isinstance(function := self._parents[parent], ast.FunctionDef):
                name = next(name for name, default in scopes.defaults(function).items() if default is node)
                yield (scope.outermost or function, name), overlap

    def _is_keyed(self, node: ast.AST, scope: LexicalScope) -> bool:
        """Whether a node gives pairs that start with a count or a key, which cannot be changed."""
        is_items = isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "items"
        return is_items or self.built_in(node, scope) == "enumerate"

    def _is_in_function(self, node: ast.AST) -> bool:
        while not isinstance(node, scopes.FunctionNode | ast.ClassDef | ast.Module):
            node = self._parents[node]
        return isinstance(node, scopes.FunctionNode)

    def _parameter(self, node: ast.AST, scope: LexicalScope) -> Variable | None:
        """Returns the parameter that an argument is passed to, if the callee is a function of this bundle."""
        parent = self._parents[node]
        call = self._parents[parent] if isinstance(parent, ast.keyword) else parent
        function = self._functions.get(scope.global_callee(call) or "")
        if not function or not isinstance(call, ast.Call) or node is call.func:
            return None
        given = function.args
        if isinstance(parent, ast.keyword):
            found = [each for each in (*given.args, *given.kwonlyargs) if each.arg == parent.arg]
        elif any(isinstance(argument, ast.Starred) for argument in call.args):
            return None
        else:
            pairs = zip((*given.posonlyargs, *given.args), call.args, strict=False)
            found = [each for each, argument in pairs if argument is node]
        self.helpers.setdefault(function.name, call.lineno)
        return (function, found[0].arg) if found else None


def _targets(
    target: ast.expr, overlap: _Overlap, scope: LexicalScope, any_name: bool = False
) -> Iterator[tuple[Variable, _Overlap] | None]:
    match target:
        case ast.Name(name) if any_name or name in scope.local:
            yield scope.variable(name), overlap
        case ast.Starred(inner):
            yield from _targets(inner, overlap.wrapped(), scope, any_name)
        case ast.Tuple(parts) | ast.List(parts):
            for part in parts:
                yield from _targets(part, overlap.item(), scope, any_name)
        case _:
            yield None
