"""Finds all that a bundle's code might rebind or change, whether or not anything calls that code."""

import ast
from collections import Counter
from dataclasses import dataclass, field

from logic_actors.language.python import scopes
from logic_actors.language.python.escapes import LOOK_ONLY, TAKE_ITEMS, Escape, EscapeAnalysis, LexicalScope

ANY = "*"
_INTERNALS = frozenset({"__globals__", "__builtins__", "f_globals"})
_FUNCTION_PARTS = frozenset({"__code__", "__defaults__", "__kwdefaults__", "__bases__"})


@dataclass(slots=True)
class Effects:
    """Each `dict[str, int]` gives a line on which it happens."""

    mentions: set[str] = field(default_factory=set)
    """The global names that are read."""
    rebound: dict[str, int] = field(default_factory=dict)
    """The names that are declared `global` and bound."""
    escapes: dict[str, Escape] = field(default_factory=dict)
    """By global name, or by a dot and the name of an attribute."""
    defaults: dict[ast.expr, Escape | None] = field(default_factory=dict)
    """The escape of each default that is no literal, in a function that is not inside another."""
    helpers: dict[str, int] = field(default_factory=dict)
    """The functions whose bodies were taken to say what happens to their arguments."""
    stored: dict[str, int] = field(default_factory=dict)
    """The attributes that are set on anything but `self`. `ANY` stands for one whose name is computed."""
    stored_on_self: dict[str, int] = field(default_factory=dict)
    """Those that are set on `self` after its constructor."""
    exposed: dict[str, int] = field(default_factory=dict)
    """The global names that have an attribute set or get an alias. `ANY` stands for `cls` and `type(x)`."""
    handed_over: dict[str, int] = field(default_factory=dict)
    """The global names that a top-level statement passes to a call, as a decorator would get them."""
    dynamic: int | None = None
    """A line that can rebind any name at all, as `exec` can."""


def find_effects(tree: ast.Module, top_level: frozenset[str]) -> Effects:
    return _Scanner(tree, top_level).scan()


class _Scanner:
    def __init__(self, tree: ast.Module, top_level: frozenset[str]) -> None:
        self._tree = tree
        self._top_level = top_level
        self._parents: dict[ast.AST, ast.AST] = {}
        self._found = Effects()
        self._escapes = EscapeAnalysis(self._parents, top_level)
        self._defaults: dict[ast.expr, tuple[ast.AST, str]] = {}
        self._assigned: set[str] = set()

    def scan(self) -> Effects:
        stack: list[tuple[ast.AST, LexicalScope]] = [(self._tree, LexicalScope())]
        while stack:
            node, scope = stack.pop()
            if isinstance(node, ast.Name):
                self._name(node, scope)
            elif isinstance(node, ast.Attribute):
                self._attribute(node, scope)
            elif isinstance(node, ast.Global):
                self._global(node)
            inner, inside = scope, set()
            if isinstance(node, scopes.FunctionNode):
                inside = set(scopes.body(node))
                declared = {n for g in scopes.in_scope(inside) if isinstance(g, ast.Global) for n in g.names}
                inner = LexicalScope((scope.local | scopes.local_names(node)) - declared, node, scope.outermost or node)
                if scope.function is None:
                    defaults = scopes.defaults(node).items()
                    self._defaults |= {v: (node, name) for name, v in defaults if not isinstance(v, ast.Constant)}
            annotations = (getattr(node, "annotation", None), getattr(node, "returns", None))
            for child in ast.iter_child_nodes(node):
                if child not in annotations or any(isinstance(part, ast.Call) for part in ast.walk(child)):
                    self._parents[child] = node
                    stack.append((child, inner if child in inside else scope))
        self._solve_escapes()
        return self._found

    def _solve_escapes(self) -> None:
        found, names = self._found, Counter(map(scopes.bound_name, scopes.in_scope(self._tree.body)))
        functions = {
            node.name: node
            for node in self._tree.body
            if isinstance(node, ast.FunctionDef) and not node.decorator_list and names[node.name] == 1
            if node.name not in self._assigned and node.name not in found.rebound
        }
        escapes = self._escapes.solve(functions, self._defaults.values())
        found.escapes = {key: escape for key, escape in escapes.items() if isinstance(key, str)}
        found.defaults = {node: escapes.get(parameter) for node, parameter in self._defaults.items()}
        found.helpers = self._escapes.helpers

    def _global(self, node: ast.Global) -> None:
        owner = self._parents[node]
        while not isinstance(owner, scopes.FunctionNode | ast.ClassDef | ast.Module):
            owner = self._parents[owner]
        if owner is not self._tree:
            for inner in ast.walk(owner):
                if (name := scopes.bound_name(inner)) in node.names:
                    self._found.rebound.setdefault(name, getattr(inner, "lineno", node.lineno))

    def _name(self, node: ast.Name, scope: LexicalScope) -> None:
        found, name, parent = self._found, node.id, self._parents[node]
        if not isinstance(node.ctx, ast.Load):
            if isinstance(parent, ast.AugAssign):
                self._escapes.change(scope.variable(name), Escape(0, node.lineno))
            if name not in scope.local:
                self._assigned.add(name)
            return
        self._escapes.use(scope.variable(name), node, scope)
        if name in scope.local:
            if self._receiver(scope) == (name, True) and self._is_exposed(node, scope):
                found.exposed.setdefault(ANY, node.lineno)
            return
        found.mentions.add(name)
        if self._is_exposed(node, scope):
            found.exposed.setdefault(name, node.lineno)
            if isinstance(parent, ast.Call) and scope.function is None and isinstance(self._parents[parent], ast.Expr):
                found.handed_over.setdefault(name, node.lineno)
        if name not in self._top_level:
            self._built_in(node, parent, scope)

    def _built_in(self, node: ast.Name, parent: ast.AST, scope: LexicalScope) -> None:
        found, name = self._found, node.id
        call = parent if isinstance(parent, ast.Call) and parent.func is node else None
        if name in ("exec", "eval", "__builtins__"):
            namespace = call.args[1] if call and len(call.args) > 1 else None
            if not isinstance(namespace, ast.Name | ast.Attribute | ast.Dict):
                found.dynamic = node.lineno
        elif name == "globals" or (name in ("vars", "locals") and scope.function is None):
            user = self._parents[parent]
            if not (call and (isinstance(user, ast.Compare) or (name == "vars" and call.args))):
                found.dynamic = node.lineno
        elif name in ("vars", "locals") and not (call and call.args):
            self._escapes.open_frames[scope.outermost] = node.lineno
        elif name == "type" and call and self._is_exposed(call, scope):
            found.exposed.setdefault(ANY, node.lineno)
        elif name in ("setattr", "delattr"):
            self._set_by_name(call, node.lineno, scope)

    def _set_by_name(self, call: ast.Call | None, line: int, scope: LexicalScope) -> None:
        match call:
            case ast.Call(args=[target, ast.Constant(str(attribute)), *_]):
                self._store(target, attribute, line, scope)
            case ast.Call(args=[target, _, *_]):
                self._store(target, ANY, line, scope)
            case _:
                self._found.stored.setdefault(ANY, line)

    def _attribute(self, node: ast.Attribute, scope: LexicalScope) -> None:
        parent = self._parents[node]
        if self._opens_globals(node):
            self._found.dynamic = node.lineno
        if not isinstance(node.ctx, ast.Load):
            self._store(node.value, node.attr, node.lineno, scope)
            if isinstance(parent, ast.AugAssign):
                self._escapes.change("." + node.attr, Escape(0, node.lineno))
            return
        self._escapes.use("." + node.attr, node, scope)
        if node.attr == "__class__" and self._is_exposed(node, scope):
            self._found.exposed.setdefault(ANY, node.lineno)
        elif node.attr == "__dict__":
            self._store(node.value, ANY, node.lineno, scope)
        elif node.attr == "__setattr__":
            self._set_by_name(parent if isinstance(parent, ast.Call) else None, node.lineno, scope)

    def _opens_globals(self, node: ast.Attribute) -> bool:
        """Whether this reaches a module's names in a way that can rebind the bundle's own."""
        is_table = (scopes.dotted_name(node) or "").endswith("sys.modules")
        if not is_table and node.attr not in _INTERNALS:
            return False
        match parent := self._parents[node]:
            case ast.Subscript(slice=key, ctx=ast.Load()):
                found: ast.AST = parent
            case ast.Attribute(attr="get") if isinstance(call := self._parents[parent], ast.Call) and call.args:
                found, key = call, call.args[0]
            case _:
                return not is_table and not isinstance(parent, ast.Compare)
        if not is_table:
            return not (isinstance(key, ast.Constant) and str(key.value).startswith("__"))
        user = self._parents[found]
        is_read = isinstance(user, ast.Attribute) and isinstance(user.ctx, ast.Load) and user.attr != "__dict__"
        is_set = isinstance(user, ast.Attribute) or "setattr" in (scopes.dotted_name(getattr(user, "func", user)) or "")
        is_own = ast.unparse(key) in ("__name__", "'__main__'") or ast.unparse(key).endswith(".__module__")
        return is_own or (is_set and not is_read)

    def _store(self, target: ast.expr, attribute: str, line: int, scope: LexicalScope) -> None:
        if attribute in _FUNCTION_PARTS:
            self._found.dynamic = line
        if not isinstance(target, ast.Name) or self._receiver(scope) != (target.id, False):
            self._found.stored.setdefault(attribute, line)
        elif getattr(scope.function, "name", "") not in ("__init__", "__post_init__"):
            self._found.stored_on_self.setdefault(attribute, line)

    def _receiver(self, scope: LexicalScope) -> tuple[str, bool] | None:
        """Returns the name of a method's first parameter, and whether that is the class."""
        node = scope.function
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) or not scopes.parameters(node):
            return None
        decorators = set(map(scopes.dotted_name, node.decorator_list))
        if not isinstance(self._parents[node], ast.ClassDef) or "staticmethod" in decorators:
            return None
        on_class = "classmethod" in decorators or node.name in ("__new__", "__init_subclass__", "__class_getitem__")
        return scopes.parameters(node)[0].arg, on_class

    def _is_exposed(self, node: ast.AST, scope: LexicalScope) -> bool:
        """Whether a class or a module that stands here can have an attribute set."""
        parent = self._parents[node]
        if isinstance(parent, ast.Tuple):
            return self._is_exposed(parent, scope)
        if isinstance(parent, ast.Attribute):
            return not isinstance(parent.ctx, ast.Load) or parent.attr == "__dict__"
        if isinstance(parent, ast.Call):
            return parent.func is not node and self._escapes.built_in(parent, scope) not in LOOK_ONLY | TAKE_ITEMS
        if isinstance(parent, ast.keyword):
            return parent.arg != "default_factory"
        harmless = ast.Compare | ast.ClassDef | ast.ExceptHandler | ast.Raise | ast.MatchClass | ast.FormattedValue
        return not isinstance(parent, harmless)
