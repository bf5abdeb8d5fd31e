"""Tells from its syntax that a method changes no object, so that it need not be a step, or even be readable."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import TypeAlias, TypeGuard, cast

from logic_actors.language.python import scopes
from logic_actors.language.python.classes import CONSTRUCTORS, EXCEPTIONS, is_special
from logic_actors.language.python.codebase import Codebase
from logic_actors.language.python.definitions import Class, External, Function
from logic_actors.language.python.escapes import CHANGERS, LOG_METHODS, LOOK_ONLY, MUTATORS, TAKE_ITEMS

_Method: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef
_Definition: TypeAlias = tuple[str, _Method]
_EXPLICIT = re.compile(
    r"__(init|post_init|init_subclass|class_getitem|call|a?enter|a?exit|(set|del)item|[gs]etstate|reduce|(deep)?copy"
    r"|i(add|sub|mul|matmul|truediv|floordiv|mod|pow|and|or|xor|[lr]shift))__"
)
"""The special methods that run only where the syntax shows it."""
_BUILT_IN = LOOK_ONLY | TAKE_ITEMS | {
    "abs", "ascii", "bin", "bytes", "callable", "chr", "divmod", "float", "format", "hash", "hex", "id", "int", "iter",
    "NotImplemented", "object", "ord", "pow", "range", "round", "slice", "type", "vars", "next", "map",
    "filter", "getattr", "hasattr",
}  # fmt: skip
_METHODS = LOG_METHODS.union(*map(dir, (str, bytes, int, float, dict, set, list)))
_DECORATORS = frozenset({"property", "staticmethod", "classmethod", "override", "final", "abstractmethod", "overload"})
_NEW = ast.Constant | ast.JoinedStr | ast.List | ast.Dict | ast.Set | ast.ListComp | ast.DictComp | ast.SetComp


class _Write(Exception):
    """The code may change an object that was there before it ran."""


class ReadOnlyMethods:
    """An attribute stands for every method of its name in any class that this one can reach."""

    def __init__(self, codebase: Codebase, cls: Class) -> None:
        self._codebase, self._cls = codebase, cls
        self._methods: dict[str, list[_Definition]] = defaultdict(list)
        """By name. A property's setter and deleter are under its name and `=`."""
        self._fields: set[str] = set()
        self._class_level: set[str] = set()
        self._wrapped: set[str] = set()
        """The words in calls in a class's body, as in `p = property(_get)`. Any attribute may run such a method."""
        self.assumed: set[str] = set()
        """The outside calls, in the methods that only read, which are taken to change nothing."""
        for bundle, node in _reached(codebase, cls):
            if isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load):
                self._fields.add(node.attr)
            for part in scopes.in_scope(node.body) if isinstance(node, ast.ClassDef) else ():
                if isinstance(part, _Method):
                    is_setter = bool(_decorators(part) & {"setter", "deleter"})
                    self._methods[part.name + "=" * is_setter].append((bundle, part))
                elif name := scopes.bound_name(part):
                    self._class_level.add(name)
                elif isinstance(part, ast.Call):
                    self._wrapped |= scopes.words_in(part)

    def only_reads(self, name: str) -> bool:
        """Whether the class's method or property of this name changes nothing."""
        waiting = self._of(self._cls, name, f"{name}=")
        if not waiting or name in self._class_level or name in CONSTRUCTORS:
            return False
        implicit = [word for word in self._methods if is_special(word) and not _EXPLICIT.fullmatch(word)]
        waiting += self._named(*implicit, *self._wrapped)
        assumed: set[str] = set()
        try:
            for definition in waiting:
                waiting += [each for each in dict.fromkeys(self._callees(*definition, assumed)) if each not in waiting]
        except _Write:
            return False
        self.assumed |= assumed
        return True

    def _named(self, *names: str) -> list[_Definition]:
        return [each for name in names for each in self._methods.get(name, ())]

    def _of(self, cls: Class, *names: str) -> list[_Definition]:
        return [each for each in self._named(*names) if any(each[1] in owner.node.body for owner in cls.lineage())]

    def _callees(self, bundle: str, function: _Method, assumed: set[str]) -> Iterator[_Definition]:
        """Yields the functions that one may run. Raises _Write."""
        if _decorators(function) - _DECORATORS:
            raise _Write
        nodes = [node for statement in function.body for node in ast.walk(statement)]
        local, new = _local_names(function)
        called = {node.func for node in nodes if isinstance(node, ast.Call)}
        called |= {node.value for node in nodes if isinstance(node, ast.keyword) and node.arg == "key"}
        called |= {node.args[0] for node in nodes if _is_call_of(node, "map", "filter")}
        for node in nodes:
            is_global = (dotted := scopes.dotted_name(node)) and dotted.partition(".")[0] not in local
            found = self._codebase.resolve_dotted(bundle, cast(ast.expr, node)) if is_global else None
            match node:
                case ast.Global() | ast.Nonlocal() | ast.Import() | ast.ImportFrom():
                    raise _Write
                case ast.AugAssign(target) if scopes.dotted_name(target) not in new:
                    raise _Write
                case ast.Attribute(owner, _, context) | ast.Subscript(owner, _, context) if (
                    type(context) is not ast.Load
                ):
                    if scopes.dotted_name(owner) not in new:
                        raise _Write
                    yield from self._named(getattr(node, "attr", "") + "=")
                case _ if node in called and (_is_call_of(node, "type") or getattr(node, "attr", "") == "__class__"):
                    yield from self._named(*CONSTRUCTORS)
                case _ if _is_call_of(node, "getattr", "hasattr") and node not in called:
                    yield from (each for each in self._named(*self._methods) if "property" in _decorators(each[1]))
                case ast.With() | ast.AsyncWith():
                    yield from self._named("__enter__", "__exit__", "__aenter__", "__aexit__")
                case _ if isinstance(found, Function):
                    if found.node.name in CONSTRUCTORS and function.name not in CONSTRUCTORS:
                        raise _Write
                    yield found.site.bundle, found.node
                case _ if isinstance(found, Class):
                    yield from self._of(found, *CONSTRUCTORS) if node in called else ()
                case _ if isinstance(found, External):
                    assumed.update(_outside(found.name, node in called))
                case ast.Attribute(owner, name):
                    is_own = scopes.dotted_name(owner) in new or (
                        name == function.name and ast.unparse(owner) == "super()"
                    )
                    if self._may_change(name, node in called) and not is_own:
                        raise _Write
                    if node in called and not (name in _METHODS or name in self._methods):
                        assumed.add(dotted or name)
                    yield from self._named(name)
                case ast.Name(name) if node in called and is_global and found is None:
                    assumed.add(name)
                case _ if node in called and not isinstance(node, ast.Lambda | ast.Constant):
                    raise _Write

    def _may_change(self, name: str, is_called: bool) -> bool:
        """Whether an attribute may be a container's mutator, or a function whose code is not known."""
        if name in MUTATORS:
            return name != "__class__"
        is_rebound = name in self._methods and self._codebase.assignment(name)
        return is_called and bool(
            name in CONSTRUCTORS or name in self._fields or name in self._class_level or is_rebound
        )


def _decorators(function: _Method) -> set[str]:
    return {(scopes.dotted_name(node) or "").rpartition(".")[2] for node in function.decorator_list}


def _is_call_of(node: ast.AST, *names: str) -> TypeGuard[ast.Call]:
    return isinstance(node, ast.Call) and scopes.dotted_name(node.func) in names and bool(node.args)


def _outside(name: str, is_called: bool) -> list[str]:
    """Returns the name of an imported or built-in thing if calling it is assumed to change nothing. Raises _Write."""
    source, _, word = name.partition(".")
    if source == "builtins" and (word in _BUILT_IN or name in EXCEPTIONS):
        return []
    if source == "builtins" or name.startswith(CHANGERS):
        raise _Write
    return [name.lstrip(".")] if is_called and source not in ("math", "logging", "random", "time", "typing") else []


def _local_names(function: _Method) -> tuple[set[str], set[str]]:
    """Returns a function's local names, and those of them that only ever hold a value which the call itself made."""
    nodes = [node for node in ast.walk(function) if node is not function]
    new: set[ast.AST] = {*scopes.parameters(function)[: function.name in CONSTRUCTORS]}
    for node in nodes:
        if isinstance(node, ast.AugAssign) or (
            isinstance(node, ast.Assign | ast.AnnAssign) and isinstance(node.value, _NEW)
        ):
            new.update(node.targets if isinstance(node, ast.Assign) else [node.target])
    bound = {
        node: name for node in nodes if (name := node.arg if isinstance(node, ast.arg) else scopes.bound_name(node))
    }
    return {*bound.values()}, {*bound.values()} - {name for node, name in bound.items() if node not in new}


def _reached(codebase: Codebase, cls: Class) -> Iterator[tuple[str, ast.AST]]:
    """Yields the nodes of a class, and of each top-level statement that binds a word which they mention."""
    binding: dict[str, list[tuple[str, ast.AST]]] = defaultdict(list)
    for module in codebase.modules.values():
        for statement in module.tree.body:
            for name in filter(None, map(scopes.bound_name, scopes.in_scope([statement]))):
                binding[name].append((module.id, statement))
    waiting: list[tuple[str, ast.AST]] = [(cls.site.bundle, cls.node)]
    for bundle, code in waiting:
        yield from ((bundle, node) for node in ast.walk(code))
        for word in scopes.words_in(code):
            waiting += [each for each in binding.pop(word, ()) if each not in waiting]
