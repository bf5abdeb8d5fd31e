"""Collects the statements that some symbols reach, and gives each global name one spelling across files."""

import ast
import builtins
import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from logic_actors.language.python.definitions import External, Unreadable
from logic_actors.sources.linking.project import GlobalName, LinkError, ProjectFiles, Resolution, UnseenFiles
from logic_actors.sources.linking.references import GlobalUse, GlobalUses
from logic_actors.sources.readings import SourceLine
from logic_actors.text import did_you_mean, quoted

MOST_REACHED_LINES = 10_000
_BUILT_IN = frozenset(name for name in vars(builtins) if not name.startswith("_"))


class BundleStatement(NamedTuple):
    path: str
    node: ast.stmt


@dataclass(slots=True)
class LinkedName:
    target: GlobalName | External
    first_use: SourceLine
    spellings: dict[str, None] = field(default_factory=dict)
    """How the kept code spells it. A name reached through a module has its dots."""
    passed: set[GlobalName] = field(default_factory=set)
    name: str = ""
    """Its name in the bundle."""


class SymbolLinker:
    def __init__(self, project: ProjectFiles, path: str, symbols: Sequence[str]) -> None:
        """Raises UnseenFiles and LinkError."""
        self._project = project
        self.names: dict[GlobalName | External, LinkedName] = {}
        self.statements: list[BundleStatement] = []
        """Each comes after those that it uses, whatever the order in the files."""
        self._uses: list[tuple[GlobalUse, Resolution]] = []
        self._locals: set[str] = set()
        self._kept: set[ast.stmt] = set()
        self._reached_lines = 0
        self._unseen: dict[str, None] = {}
        exported = {symbol: self._export(path, symbol) for symbol in sorted(symbols)}
        if self._unseen:
            raise UnseenFiles(self._unseen)
        self._choose_names({symbol: linked for symbol, linked in exported.items() if linked})
        for use, resolution in self._uses:
            use.respell(self.names[resolution.target].name, resolution.attributes)

    def _export(self, path: str, symbol: str) -> LinkedName | None:
        known = self._project.module(path).definitions
        if symbol not in known:
            classes = (node for node in self._project.module(path).tree.body if isinstance(node, ast.ClassDef))
            is_method = "." in symbol or any(getattr(part, "name", "") == symbol for c in classes for part in c.body)
            hint = " Name the class, which brings its methods." if is_method else did_you_mean(symbol, known)
            raise LinkError(path, f"There is no top-level {quoted(symbol)}.{hint}")
        resolution = self._follow(SourceLine(path, 0), [symbol])
        if resolution and isinstance(resolution.target, External):
            raise LinkError(path, f"{quoted(symbol)} is a module, or is imported from outside the project.")
        return self.names[resolution.target] if resolution else None

    def _follow(
        self, use: SourceLine, parts: Sequence[str], is_annotation: bool = False, in_method: bool = False
    ) -> Resolution | None:
        """Returns None for a name that is left as it is. A method's undefined name is refused on a call."""
        try:
            resolution = self._project.resolve(use, parts)
        except UnseenFiles as unseen:  # The walk goes on, so that one round asks for as many files as it can.
            self._unseen.update(dict.fromkeys(unseen.paths))
            return None
        target = resolution.target
        if (
            isinstance(target, GlobalName)
            and target.name not in (module := self._project.module(target.path)).definitions
        ):
            if target.name.startswith("__") or (is_annotation and target.name not in _BUILT_IN):
                return None
            if not module.star and not module.effects.dynamic:
                if target.name in _BUILT_IN:
                    # Another file can still set the name on this module, and so hide the built-in.
                    resolution = Resolution(External(f"builtins.{target.name}"), resolution.attributes, (target,))
                    target = resolution.target
                elif not in_method:
                    raise LinkError(use.path, f"`{target.name}` is used, but is not defined.", use.line)
        is_new = target not in self.names
        linked = self.names.setdefault(target, LinkedName(target, use))
        linked.spellings[".".join(parts[: len(parts) - len(resolution.attributes)])] = None
        linked.passed.update(resolution.passed)
        if is_new and isinstance(target, GlobalName):
            self._keep(target)
        return resolution

    def _keep(self, name: GlobalName) -> None:
        original = defining_statement(self._project, name)
        if original is None or original in self._kept:
            return
        self._kept.add(original)
        self._reached_lines += (original.end_lineno or original.lineno) - original.lineno + 1
        if self._reached_lines > MOST_REACHED_LINES:
            cause = f"The symbols reach more than {MOST_REACHED_LINES:,} lines of code. Track smaller functions."
            raise LinkError(name.path, cause, original.lineno)
        statement = copy.deepcopy(original)
        found = GlobalUses(statement)
        self._locals |= found.locals
        members = statement.body if isinstance(statement, ast.ClassDef) else []
        methods = [member for member in members if isinstance(member, ast.FunctionDef | ast.AsyncFunctionDef)]
        in_methods = {node for method in methods for part in method.body for node in ast.walk(part)}
        for use in found.uses:
            place = SourceLine(name.path, use.line)
            if resolution := self._follow(place, use.parts, use.is_annotation, use.node in in_methods):
                self._uses.append((use, resolution))
        self.statements.append(BundleStatement(name.path, statement))

    def _choose_names(self, exported: dict[str, LinkedName]) -> None:
        """A name keeps its spelling unless another has it, or a local name would capture a use that is respelled."""
        taken = set(exported)
        built_in_first = sorted(self.names.values(), key=lambda linked: not _is_built_in(linked))
        for linked in built_in_first:
            wishes = [symbol for symbol, owner in exported.items() if owner is linked]
            linked.name = next(
                name
                for name in _candidates(linked, wishes)
                if (name in wishes or name not in taken)
                and (name not in self._locals or linked.spellings.keys() == {name})
            )
            taken.add(linked.name)
        for symbol, linked in exported.items():
            if linked.name != symbol:
                self.statements += synthetic(f"{symbol} = {linked.name}", linked.first_use)

    def imports(self) -> Iterator[BundleStatement]:
        for linked in self.names.values():
            if isinstance(linked.target, External) and linked.target.name != f"builtins.{linked.name}":
                package, _, name = linked.target.name.lstrip(".").rpartition(".")
                source = f"from {package} import {name}" if package else f"import {name}"
                yield from synthetic(source + f" as {linked.name}" * (name != linked.name), linked.first_use)


def defining_statement(project: ProjectFiles, name: GlobalName) -> ast.stmt | None:
    """Returns None unless one plain statement gives the name its only value."""
    module = project.module(name.path)
    found = module.definitions.get(name.name)
    if found is None or isinstance(found, Unreadable | External):
        return None
    on_line = (node for node in module.tree.body if node.lineno == found.site.line)
    own = getattr(found, "node", None) or getattr(found, "value", None)
    return next(node for node in on_line if own in (node, getattr(node, "value", None)))


def synthetic(source: str, place: SourceLine) -> list[BundleStatement]:
    """Returns statements that are in no file, and are reported at `place`."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.stmt | ast.expr):
            node.lineno = max(place.line, 1)
    return [BundleStatement(place.path, statement) for statement in tree.body]


def _is_built_in(linked: LinkedName) -> bool:
    return isinstance(linked.target, External) and linked.target.name.startswith("builtins.")


def _candidates(linked: LinkedName, wishes: list[str]) -> Iterator[str]:
    own = linked.target.name.rpartition(".")[2]
    yield from (*wishes, own)
    yield from (f"{own}_{number}" for number in count(2))
