"""Parses one Python bundle, and finds what each of its top-level names is bound to."""

import ast
import builtins
import re
import textwrap
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from logic_actors.errors import Code
from logic_actors.language.python import scopes
from logic_actors.language.python.definitions import (
    Class,
    CodeRefusal,
    Constant,
    Definition,
    External,
    Function,
    Site,
    Unreadable,
)
from logic_actors.language.python.effects import Effects, find_effects
from logic_actors.limits import Limits

MOST_NESTING = 500
BUILT_IN = frozenset(name for name in vars(builtins) if not name.startswith("_"))
_DEFAULT_LIMITS = Limits()
_LOOKS_LIKE_CODE = re.compile(
    r"^[ \t]*(?:(?:async[ \t]+)?def[ \t]+\w+[ \t]*[(\[]|class[ \t]+\w+[ \t]*[:(\[]"
    r"|import[ \t]+\w|from[ \t]+[\w.]+[ \t]+import\b)",
    re.MULTILINE,
)
_BIND_ONCE = "Bind it once, at the top level and under no condition, or pass its value as an argument."


@dataclass(frozen=True, eq=False, slots=True)
class Module:
    id: str
    tree: ast.Module
    definitions: dict[str, Definition]
    """What each top-level name is by this bundle alone. `Codebase.resolve` has the last word."""
    public: frozenset[str]
    """The names that other items see, which leaves out imports."""
    declarations: list[ast.AnnAssign]
    """The top-level `name: type` lines that have no value."""
    effects: Effects
    star: int | None
    """The last line that has `import *`."""

    @property
    def mentions(self) -> set[str]:
        return self.effects.mentions


def is_python(source: str) -> bool:
    """Whether a bundle holds a `def`, a `class`, an import or an assignment."""
    if _LOOKS_LIKE_CODE.search(source.removeprefix("\ufeff")):
        return True
    if "=" not in source:
        return False
    try:
        tree = _parse("", source)
    except CodeRefusal:
        return False
    return any(isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign) and node.value for node in tree.body)


def parse_module(bundle: str, source: str, limits: Limits = _DEFAULT_LIMITS) -> Module:
    if len(source) > limits.item_bytes:
        problem = f"the source has more than {limits.item_bytes:,} characters"
        raise CodeRefusal(Site(bundle, 1), problem, "Keep only the code that your rules need.", Code.LIMIT)
    tree = _parse(bundle, source)
    _check_nesting(bundle, tree)
    if "__" in source:
        scopes.mangle_private_names(tree)
    definitions = block_definitions(bundle, tree.body)
    imported = {name for name, found in definitions.items() if isinstance(found, External)}
    effects = find_effects(tree, frozenset(definitions))
    stars = [node.lineno for node in scopes.in_scope(tree.body) if isinstance(node, ast.alias) and node.name == "*"]
    star = max(stars, default=None)
    declarations = [node for node in tree.body if isinstance(node, ast.AnnAssign) and node.value is None]
    public = frozenset(definitions.keys() - imported)
    if star:
        late = {scopes.bound_name(node) for node in scopes.in_scope(s for s in tree.body if s.lineno > star)}
        definitions |= {name: shadowed(bundle, star, name) for name in definitions if name not in late}
    for name, line in effects.rebound.items():
        definitions[name] = rebound(Site(bundle, line), name)
    if effects.dynamic:
        definitions = {name: dynamic(bundle, effects.dynamic, name) for name in definitions}
    return Module(bundle, tree, definitions, public, declarations, effects, star)


def shadowed(bundle: str, line: int, name: str) -> Unreadable:
    return Unreadable(Site(bundle, line), f"`import *` may rebind `{name}`", "Import the names one by one.")


def rebound(site: Site, name: str) -> Unreadable:
    hint = "Pass its value as an argument, or keep it in a field of an object."
    return Unreadable(site, f"`{name}` is rebound here, so it has no known value", hint)


def dynamic(bundle: str, line: int, name: str) -> Unreadable:
    problem = f"this line can rebind any name, so `{name}` has no known value"
    return Unreadable(Site(bundle, line), problem, "Copy the code that you need into a bundle without it.")


def _parse(bundle: str, source: str) -> ast.Module:
    source = source.removeprefix("\ufeff").replace("\r\n", "\n")
    first = next((line for line in source.split("\n") if line.strip() and not line.lstrip().startswith("#")), "")
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(textwrap.dedent(source) if first[:1].isspace() else source)
    except (SyntaxError, ValueError) as error:
        site, column = Site(bundle, getattr(error, "lineno", 1) or 1), getattr(error, "offset", 1) or 1
        problem = getattr(error, "msg", str(error))
        code = Code.LIMIT if problem.startswith(("too many", "Exceeds the limit")) else Code.PARSE_ERROR
        raise CodeRefusal(site, problem, "The bundle must be valid Python.", code, column) from None
    except (RecursionError, MemoryError):
        raise _too_deep(Site(bundle, 1)) from None


def _check_nesting(bundle: str, tree: ast.Module) -> None:
    level: list[ast.AST] = [tree]
    for _ in range(MOST_NESTING):
        if not (level := [child for node in level for child in ast.iter_child_nodes(node)]):
            return
    raise _too_deep(Site(bundle, max(getattr(node, "lineno", 1) for node in level)))


def _too_deep(site: Site) -> CodeRefusal:
    problem = f"the code is nested more than {MOST_NESTING} deep"
    return CodeRefusal(site, problem, "Split it into several statements or functions.", Code.LIMIT)


def block_definitions(bundle: str, block: Sequence[ast.stmt], owner: Class | None = None) -> dict[str, Definition]:
    """Returns what each name is that the top level, or a class's body, binds."""
    found: dict[str, list[tuple[int, Definition | None]]] = defaultdict(list)
    for statement in block:
        if isinstance(statement, ast.AnnAssign) and statement.value is None:
            continue
        decorators = map(scopes.dotted_name, getattr(statement, "decorator_list", ()))
        if any((name or "").rpartition(".")[2] == "overload" for name in decorators) and _is_rebound(statement, block):
            continue
        plain = dict(_plain_bindings(bundle, statement, owner))
        for node in scopes.in_scope([statement]):
            if isinstance(node, ast.Import | ast.ImportFrom):
                for name, external in _imports(node):
                    found[name].append((node.lineno, external))
                    # Where the import does not run, the name is the built-in one.
                    if node is not statement and name in BUILT_IN:
                        found[name].append((node.lineno, External(f"builtins.{name}")))
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Del) and node.id not in found:
                undefined = Unreadable(Site(bundle, node.lineno), f"`{node.id}` is not defined", "Define or import it.")
                found[node.id].append((node.lineno, undefined))
            elif not isinstance(node, ast.alias) and (bound := scopes.bound_name(node)):
                found[bound].append((getattr(node, "lineno", statement.lineno), plain.get(node)))
    return {name: _only(bundle, name, sorted(each, key=lambda one: one[0])) for name, each in found.items()}


def _is_rebound(statement: ast.stmt, block: Sequence[ast.stmt]) -> bool:
    """Whether a later statement of a block binds the same name in any case, as the one after an overload does."""
    return any(
        scopes.bound_name(later) == scopes.bound_name(statement) for later in block[block.index(statement) + 1 :]
    )


def _only(bundle: str, name: str, bindings: list[tuple[int, Definition | None]]) -> Definition:
    line, last = bindings[-1]
    if last is None and len(bindings) == 1:
        return Unreadable(Site(bundle, line), f"`{name}` is bound by code that runs on import", _BIND_ONCE)
    if len(bindings) == 2 and isinstance(getter := bindings[0][1], Function) and isinstance(last, Function):
        decorators = [list(map(scopes.dotted_name, each.node.decorator_list)) for each in (getter, last)]
        if decorators == [["property"], [f"{name}.setter"]]:
            return replace(getter, setter=last)
    stands_in = isinstance(last, Function) and last.is_stub
    if last and all(other == last or (stands_in and isinstance(other, External)) for _, other in bindings):
        return last
    return Unreadable(Site(bundle, line), f"`{name}` is bound more than once", _BIND_ONCE)


def _imports(node: ast.Import | ast.ImportFrom) -> Iterator[tuple[str, External]]:
    for alias in node.names:
        if name := scopes.bound_name(alias):
            if isinstance(node, ast.Import):
                yield name, External(alias.name if alias.asname else name)
            else:
                yield name, External("." * node.level + ".".join(filter(None, (node.module, alias.name))))


def _plain_bindings(bundle: str, node: ast.stmt, owner: Class | None) -> Iterator[tuple[ast.AST, Definition]]:
    site, prefix = Site(bundle, node.lineno), f"{owner.name}." if owner else ""
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        yield node, _function(prefix + node.name, site, node, owner)
    elif isinstance(node, ast.ClassDef):
        yield node, Class(prefix + node.name, site, node)
    elif isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        # `A = B = []` gives one object two names, so only a literal may have several targets.
        if len(targets) == 1 or isinstance(node.value, ast.Constant):
            for target, path in (pair for whole in targets for pair in _unpacked(whole, ())):
                yield target, Constant(prefix + target.id, site, node.value, path, owner)


def _unpacked(
    target: ast.expr, path: tuple[tuple[int, int], ...]
) -> Iterator[tuple[ast.Name, tuple[tuple[int, int], ...]]]:
    if isinstance(target, ast.Name):
        yield target, path
    elif isinstance(target, ast.Tuple | ast.List) and not any(isinstance(item, ast.Starred) for item in target.elts):
        for position, item in enumerate(target.elts):
            yield from _unpacked(item, (*path, (position, len(target.elts))))


def _function(name: str, site: Site, node: ast.FunctionDef | ast.AsyncFunctionDef, owner: Class | None) -> Definition:
    if isinstance(node, ast.AsyncFunctionDef):
        return Unreadable(site, f"`{name}` is `async`", "Restate it as a plain `def`, without `await`.")
    if is_generator(node):
        return Unreadable(site, f"`{name}` is a generator", "Restate it as a function that returns a list.")
    match node.body[ast.get_docstring(node, clean=False) is not None :]:
        case [ast.Expr(ast.Constant(value))]:
            is_stub = value is Ellipsis
        case _:
            is_stub = False
    return Function(name, site, node, scopes.local_names(node), owner=owner, is_stub=is_stub)


def is_generator(node: scopes.FunctionNode) -> bool:
    return any(isinstance(inner, ast.Yield | ast.YieldFrom) for inner in scopes.in_scope(scopes.body(node)))
