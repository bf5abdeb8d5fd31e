"""Carries into a bundle what the rest of the files may do to its names, without storing that code.

Each finding becomes the shortest statement that the prover reads in the same way, such as `TABLE.clear()`.
"""

import ast
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from logic_actors.language.python import scopes
from logic_actors.language.python.definitions import Class, Constant, External, Unreadable
from logic_actors.language.python.effects import ANY
from logic_actors.language.python.escapes import Escape
from logic_actors.language.python.modules import Module, is_generator
from logic_actors.sources.linking.linker import BundleStatement, LinkedName, SymbolLinker, synthetic
from logic_actors.sources.linking.project import GlobalName, ProjectFiles
from logic_actors.sources.readings import SourceLine

_GIVE_IMMUTABLES = ("int", "float", "bool", "str", "len", "round", "abs", "range", "frozenset")
_Finding = tuple[str, SourceLine]


def changes(project: ProjectFiles, linker: SymbolLinker, searched: Sequence[str]) -> list[BundleStatement]:
    finder = _ChangeFinder(project, linker, [_SearchedFile(project.module(path)) for path in searched])
    findings: dict[str, SourceLine] = {}
    for linked in linker.names.values():
        for source, place in finder.findings(linked):
            findings.setdefault(source, place)
    return [statement for source in sorted(findings) for statement in synthetic(source, findings[source])]


def module_name(path: str) -> str:
    """Returns the last part of the name by which a file is imported."""
    return path.rpartition(".")[0].removesuffix("/__init__").rpartition("/")[2]


class _SearchedFile:
    """Imports are matched by their last part alone, which can only find too much."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.effects = module.effects
        self.aliases: dict[str, set[str]] = {}
        """From the last part of an imported name to the names that it is given."""
        self.untraced: dict[str, int] = {}
        """The imports whose uses the analysis does not follow: those in functions, and those like `import a.b`."""
        self.bases: list[tuple[str, int]] = []
        top_level = set(scopes.in_scope(module.tree.body))
        for node in ast.walk(module.tree):
            if isinstance(node, ast.alias):
                last = node.name.rpartition(".")[2]
                self.aliases.setdefault(last, set()).add(node.asname or last)
                if node not in top_level or ("." in node.name and not node.asname):
                    self.untraced.update(dict.fromkeys(node.name.split("."), node.lineno))
            elif isinstance(node, ast.ClassDef):
                self.bases += ((scopes.dotted_name(base) or "", node.lineno) for base in node.bases)

    def place(self, line: int) -> SourceLine:
        return SourceLine(self.module.id, line)

    def spellings(self, homes: set[GlobalName]) -> set[str]:
        """Returns the names by which this file may know something. An attribute of a module starts with a dot."""
        found = set()
        for path, name in homes:
            found |= {name} if path == self.module.id or self.module.star else set()
            found |= self.aliases.get(name, set()) | ({f".{name}"} if path != self.module.id else set())
        return found

    def exposes(self, module: str) -> bool:
        """Whether an imported module stands anywhere that its attributes could be set."""
        escape = self.effects.escapes.get(f".{module}")
        is_aliased = any(alias in self.effects.exposed for alias in self.aliases.get(module, ()))
        return is_aliased or module in self.untraced or bool(escape and escape.depth == 0)

    def sets_on_module(self, module: str, attribute: str) -> int | None:
        """Returns a line that may set an attribute of an imported module."""
        line = self.effects.stored.get(attribute) or self.effects.stored.get(ANY)
        return line if line and self.exposes(module) else None


class _KeptClass(NamedTuple):
    node: ast.ClassDef
    bound: set[str | None]
    constants: list[tuple[str, ast.expr]]
    """The names that its body, or an inner class's, assigns."""

    @classmethod
    def of(cls, node: ast.ClassDef) -> "_KeptClass":
        parts = list(ast.walk(node))
        statements = (statement for part in parts if isinstance(part, ast.ClassDef) for statement in part.body)
        return cls(node, set(map(scopes.bound_name, parts)), list(_assigned(statements)))


class _ChangeFinder:
    def __init__(self, project: ProjectFiles, linker: SymbolLinker, files: list[_SearchedFile]) -> None:
        self._project = project
        self._files = files
        kept = [statement.node for statement in linker.statements]
        self._classes = {node.name: _KeptClass.of(node) for node in kept if isinstance(node, ast.ClassDef)}
        self._kept_lines = {(path, node.lineno) for path, node in linker.statements}
        self._depths: dict[str, float] = {}
        """How deep inside each top-level constant something mutable may lie."""
        for name, value in _assigned(kept):
            self._depths[name] = self._mutable_depth(value)
        self._attributes = {part.attr for node in kept for part in ast.walk(node) if isinstance(part, ast.Attribute)}

    def findings(self, linked: LinkedName) -> Iterator[_Finding]:
        target, name = linked.target, linked.name
        homes = linked.passed | ({target} if isinstance(target, GlobalName) else set())
        if isinstance(target, GlobalName) and (unreadable := self._unreadable(target, name, linked.first_use)):
            yield unreadable
            return
        for file in self._files:
            rebindings = [file.sets_on_module(module_name(home.path), home.name) for home in sorted(homes)]
            if isinstance(target, External):
                package, _, last = target.name.rpartition(".")
                rebindings.append(file.sets_on_module(package.rpartition(".")[2], last))
                for attribute in self._attributes if file.exposes(last) else ():
                    if line := file.sets_on_module(last, attribute):
                        yield f"{name}.{attribute} = ...", file.place(line)
            elif file.spellings(homes) & file.effects.exposed.keys():
                rebindings.append(file.effects.dynamic)  # As in `backoff.__defaults__ = (9,)`.
            if line := next(filter(None, rebindings), None):
                # Bound at the top level, the name would hide a built-in from every other bundle too.
                hiding = f"def _hides_{name}():\n    global {name}\n    {name} = ..."
                yield hiding if target == External(f"builtins.{name}") else _rebinding(name), file.place(line)
            if isinstance(target, GlobalName):
                definition = self._project.module(target.path).definitions[target.name]
                if isinstance(definition, Constant):
                    escapes = [file.effects.escapes.get(key) for key in file.spellings(homes)]
                    escapes += [Escape(0, file.untraced[home.name]) for home in homes if home.name in file.untraced]
                    yield from self._mutations(name, self._depths[name], list(filter(None, escapes)), file)
                elif isinstance(definition, Class):
                    yield from self._class_changes(name, homes, file)

    def _unreadable(self, target: GlobalName, name: str, use: SourceLine) -> _Finding | None:
        module = self._project.module(target.path)
        definition = module.definitions.get(target.name)
        if definition is not None and not isinstance(definition, Unreadable):
            return None
        if not (line := definition.site.line if definition else module.star or module.effects.dynamic):
            return f"del {name}", use
        place = SourceLine(target.path, line)
        for node in module.tree.body:
            if node.lineno == line and scopes.bound_name(node) == target.name:
                if isinstance(node, ast.AsyncFunctionDef):
                    return f"async def {name}(): pass", place
                if isinstance(node, ast.FunctionDef) and is_generator(node):
                    return f"def {name}(): yield", place
        return _rebinding(name), place

    def _mutations(self, name: str, depth: float, escapes: list[Escape], file: _SearchedFile) -> Iterator[_Finding]:
        if escapes and (escape := min(escapes)).depth <= depth:
            part = name + "[0]" * escape.depth
            yield f"{part}.clear()", file.place(escape.line)
            for attribute in self._attributes & file.effects.stored.keys() if depth == math.inf else ():
                yield f"{part}.{attribute} = ...", file.place(escape.line)

    def _class_changes(self, name: str, homes: set[GlobalName], file: _SearchedFile) -> Iterator[_Finding]:
        effects, spellings = file.effects, file.spellings(homes)
        node, own, constants = self._classes[name]
        for base, line in file.bases:
            if {base, "." + base.rpartition(".")[2]} & spellings and (file.module.id, line) not in self._kept_lines:
                yield f"class _{name}Subclass({name}): pass", file.place(line)
        for spelling in spellings & effects.handed_over.keys():
            yield f"changes({name})", file.place(effects.handed_over[spelling])
        is_exposed = (
            effects.exposed.keys() & {ANY, *spellings}
            or any(spelling.startswith(".") and spelling in effects.escapes for spelling in spellings)
            or any(home.name in file.untraced for home in homes)
        )
        has_inner_class = any(isinstance(part, ast.ClassDef) for part in node.body)
        for attribute, line in effects.stored.items() if is_exposed or has_inner_class else ():
            if attribute == ANY:
                yield f"setattr({name}, ..., ...)", file.place(line)
            elif attribute in own or attribute in self._attributes or attribute.startswith("__"):
                yield f"{name}.{attribute} = ...", file.place(line)
        for constant, value in constants:
            if escape := effects.escapes.get(f".{constant}"):
                yield from self._mutations(f"{name}.{constant}", self._mutable_depth(value), [escape], file)

    def _mutable_depth(self, node: ast.AST) -> float:
        """Returns the greatest depth inside a value at which something mutable may lie, or -1 if nothing is."""
        match node:
            case ast.Constant() | ast.UnaryOp() | ast.Compare() | ast.JoinedStr():
                return -1
            case ast.Call(func=ast.Name(id=function)) if function in _GIVE_IMMUTABLES:
                return -1
            case ast.Name(id=name) if name in self._depths:
                return self._depths[name]
            case ast.Attribute(value=ast.Name(id=owner)) if self._is_enum(owner):
                return -1
            case ast.BinOp() | ast.BoolOp() | ast.IfExp() | ast.Tuple() | ast.List() | ast.Set() | ast.Dict():
                parts = (part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr))
                inner = max(map(self._mutable_depth, parts), default=-1)
                if isinstance(node, ast.List | ast.Set | ast.Dict) or (isinstance(node, ast.Tuple) and inner >= 0):
                    return inner + 1
                return inner
        return math.inf

    def _is_enum(self, name: str) -> bool:
        bases = self._classes[name].node.bases if name in self._classes else []
        return any((scopes.dotted_name(base) or "").endswith("Enum") for base in bases)


def _assigned(statements: Iterable[ast.stmt]) -> Iterator[tuple[str, ast.expr]]:
    for node in statements:
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                yield from ((part.id, node.value) for part in ast.walk(target) if isinstance(part, ast.Name))


def _rebinding(name: str) -> str:
    return f"{name} = ...\n{name} = ..."
