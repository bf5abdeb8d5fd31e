"""Finds the top-level functions whose code, or any code that they reach, is not the same in two codebases."""

import ast
import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from logic_actors.language.python import scopes
from logic_actors.language.python.codebase import Codebase
from logic_actors.language.python.definitions import Class, Constant, Definition, External, Unreadable
from logic_actors.language.python.modules import Module

_DISPLAY = ast.List | ast.Dict | ast.Set
_MOST_HOPS = 50
_Statement = tuple[Module, ast.stmt]


class ChangedFunction(NamedTuple):
    label: str
    """Its name, after its bundle's id if several bundles have such a function."""
    name: str
    old_bundle: str
    new_bundle: str
    is_edited: bool
    """Whether its own code differs, and not just what it reaches."""


def changed_functions(old: Codebase, new: Codebase) -> list[ChangedFunction]:
    kept = {module for id, module in old.modules.items() if new.modules.get(id) is module}
    if len(kept) == len(old.modules) == len(new.modules):
        return []
    before, after = _Reach(old, kept), _Reach(new, kept)
    counts = Counter(name for _, name in before.functions) | Counter(name for _, name in after.functions)
    homes = {name: bundle for bundle, name in after.functions}
    found = []
    for bundle, name in before.functions:
        home = homes.get(name) if counts[name] == 1 else bundle
        if home and (home, name) in after.functions and before.marks(bundle, name) != after.marks(home, name):
            is_edited = ast.dump(before.functions[bundle, name]) != ast.dump(after.functions[home, name])
            found.append(
                ChangedFunction(name if counts[name] == 1 else f"{bundle}.{name}", name, bundle, home, is_edited)
            )
    return found


class _Reach:
    """The graph of one codebase's top-level statements. A statement's marks are equal where its meaning must be."""

    def __init__(self, codebase: Codebase, kept: set[Module]) -> None:
        self._codebase = codebase
        self._kept = kept
        self._edges: dict[ast.stmt, tuple[set[object], list[_Statement]]] = {}
        self._depths: dict[Constant, float] = {}
        self._words: dict[ast.stmt, set[str]] = {}
        self._binding: dict[tuple[str, str], list[_Statement]] = {}
        self.functions: dict[tuple[str, str], ast.AST] = {}
        for module in codebase.modules.values():
            for statement in module.tree.body:
                for node in scopes.in_scope([statement]):
                    if name := scopes.bound_name(node):
                        self._binding.setdefault((module.id, name), []).append((module, statement))
                        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                            self.functions[module.id, name] = node

    def marks(self, bundle: str, name: str) -> set[object]:
        marks: set[object] = set()
        stack = list(self._sources(bundle, name, self._codebase.resolve(bundle, name), marks))
        seen = set()
        while stack:
            module, statement = stack.pop()
            if statement not in seen:
                seen.add(statement)
                own, reached = self._edges.get(statement) or self._follow(module, statement)
                marks |= own
                stack += reached
        return marks

    def _follow(self, module: Module, statement: ast.stmt) -> tuple[set[object], list[_Statement]]:
        marks: set[object] = {statement if module in self._kept else ast.dump(statement)}
        local = scopes.local_names(statement) if isinstance(statement, ast.FunctionDef) else frozenset()
        inside = set(statement.body) if isinstance(statement, ast.FunctionDef) else set()
        used: dict[str, ast.expr] = {}
        for part in ast.iter_child_nodes(statement):
            for node in _references(part):
                if (dotted := scopes.dotted_name(node)) and not (part in inside and dotted.partition(".")[0] in local):
                    used[dotted] = node
        reached: list[_Statement] = []
        for dotted, node in used.items():
            found = self._codebase.resolve_dotted(module.id, node)
            if found or "." not in dotted:
                reached += self._sources(module.id, dotted, found, marks)
        self._edges[statement] = marks, reached
        return marks, reached

    def _sources(self, bundle: str, word: str, found: Definition | None, marks: set[object]) -> Iterator[_Statement]:
        """Yields the statements that decide what a name means, and adds what else does to `marks`."""
        if found is None or isinstance(found, External):
            marks.add((word, found))
            return
        name = word.rpartition(".")[2] if isinstance(found, Unreadable) else found.name.partition(".")[0]
        marks.add((word, name, type(found)))
        yield from self._binding.get((found.site.bundle, name), ())
        if isinstance(found, Unreadable):
            yield from self._binding.get((bundle, word), ())
            yield from self._at(found)
            if (found.site.bundle, name) not in self.functions and not found.problem.startswith("the class"):
                yield from self._mentioning(name)
        elif isinstance(found, Class):
            for attribute in found.attributes:
                if isinstance(inner := self._codebase.attribute(found, attribute), Unreadable):
                    yield from self._at(inner)
                elif isinstance(inner, Constant):
                    yield from self._changing(inner)
        elif isinstance(found, Constant):
            yield from self._changing(found)

    def _changing(self, constant: Constant) -> Iterator[_Statement]:
        """Yields the statements that may change a constant's objects, also by another name for them."""
        escape = self._codebase.escape(constant)
        if not escape or escape[0] > self._deepest_object(constant.site.bundle, constant.value):
            return
        names = [constant.name.rpartition(".")[2]]
        for name in names:
            for module, statement in self._mentioning(name):
                yield module, statement
                if _hands_on(statement, name):
                    names += {*filter(None, map(scopes.bound_name, scopes.in_scope([statement])))} - {*names}

    def _deepest_object(self, bundle: str, node: ast.AST, hops: int = 0) -> float:
        """Returns how deep inside a value an object can lie that can be changed. It is negative if there is none."""
        if isinstance(node, ast.Call | ast.ListComp | ast.SetComp | ast.DictComp) or hops > _MOST_HOPS:
            return math.inf
        if isinstance(node, ast.Name | ast.Attribute):
            found = self._codebase.resolve_dotted(bundle, node)
            if not isinstance(found, Constant):
                return -math.inf if found else math.inf
            if found not in self._depths:
                self._depths[found] = math.inf
                self._depths[found] = self._deepest_object(found.site.bundle, found.value, hops + 1)
            return self._depths[found]
        inner = [self._deepest_object(bundle, child, hops + 1) for child in ast.iter_child_nodes(node)]
        deepest = max(inner, default=-math.inf) + isinstance(node, ast.Tuple | _DISPLAY)
        return max(deepest, 0) if isinstance(node, _DISPLAY) else deepest

    def _at(self, found: Unreadable) -> Iterator[_Statement]:
        module = self._codebase.modules[found.site.bundle]
        yield from ((module, s) for s in module.tree.body if s.lineno <= found.site.line <= (s.end_lineno or 0))

    def _mentioning(self, name: str) -> Iterator[_Statement]:
        for module in self._codebase.modules.values():
            for statement in module.tree.body:
                if statement not in self._words:
                    nodes = ast.walk(statement)
                    self._words[statement] = {getattr(node, "id", "") or getattr(node, "attr", "") for node in nodes}
                if name in self._words[statement]:
                    yield module, statement


def _hands_on(statement: ast.stmt, name: str) -> bool:
    """Whether a top-level statement can give a name's value another name, or a function can return that very value."""
    if not isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return True
    return any(isinstance(n, ast.Return) and getattr(n.value, "id", "") == name for n in ast.walk(statement))


def _references(root: ast.AST) -> Iterator[ast.expr]:
    """Yields the names and attributes under a node, also those in a quoted annotation."""
    stack = [(root, frozenset[str]())]
    while stack:
        node, targets = stack.pop()
        if isinstance(node, scopes.Comprehension):
            stack.append((node.generators[0].iter, targets))
            inner = targets | scopes.target_names(node)
            first, *others = node.generators
            parts = [part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr)]
            stack += [(part, inner) for part in (*parts, *first.ifs, *others)]
            continue
        stack += [(child, targets) for child in ast.iter_child_nodes(node)]
        if isinstance(node, ast.Name | ast.Attribute):
            if (scopes.dotted_name(node) or "").partition(".")[0] not in targets:
                yield node
        elif isinstance(node, ast.arg | ast.AnnAssign) and node.annotation:
            texts = (part.value for part in ast.walk(node.annotation) if isinstance(part, ast.Constant))
            yield from (ast.Name(word) for text in texts for word in re.findall(r"\w+", str(text)))
