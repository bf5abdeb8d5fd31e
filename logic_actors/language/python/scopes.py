"""Python's scoping rules, read from a syntax tree."""

import ast
import re
from collections.abc import Iterable, Iterator
from typing import TypeAlias

FunctionNode: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
Comprehension: TypeAlias = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_WORD = re.compile(r"\w+")
_LONGEST_QUOTED_TYPE = 1000


def parameters(node: FunctionNode) -> list[ast.arg]:
    given = node.args
    return [*given.posonlyargs, *given.args, *given.kwonlyargs, *filter(None, (given.vararg, given.kwarg))]


def defaults(node: FunctionNode) -> dict[str, ast.expr]:
    """Returns the default of each parameter that has one."""
    given = node.args
    pairs = (
        *zip([*given.posonlyargs, *given.args][::-1], given.defaults[::-1], strict=False),
        *zip(given.kwonlyargs, given.kw_defaults, strict=True),
    )
    return {parameter.arg: default for parameter, default in pairs if default}


def bases(node: ast.ClassDef) -> list[ast.expr]:
    """Returns a class's bases, without their type arguments."""
    return [base.value if isinstance(base, ast.Subscript) else base for base in node.bases]


def body(node: FunctionNode) -> list[ast.AST]:
    return [node.body] if isinstance(node, ast.Lambda) else list(node.body)


def in_scope(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Yields the nodes and those under them, but for inner bodies and the targets of comprehensions."""
    stack = list(nodes)
    while stack:
        yield (node := stack.pop())
        if isinstance(node, FunctionNode | ast.ClassDef):
            inner = set(node.body if isinstance(node, ast.ClassDef) else body(node))
            stack.extend(child for child in ast.iter_child_nodes(node) if child not in inner)
        elif isinstance(node, ast.comprehension):
            stack.extend((node.iter, *node.ifs))
        else:
            stack.extend(ast.iter_child_nodes(node))


def bound_name(node: ast.AST) -> str | None:
    """Returns the name that this very node binds or deletes."""
    match node:
        case ast.Name(name, ast.Store() | ast.Del()):
            return name
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return node.name
        case ast.ExceptHandler() | ast.MatchAs() | ast.MatchStar():
            return node.name
        case ast.MatchMapping():
            return node.rest
        case ast.alias() if node.name != "*":
            return node.asname or node.name.partition(".")[0]
    return None


def local_names(node: FunctionNode) -> frozenset[str]:
    names, outer = {parameter.arg for parameter in parameters(node)}, set()
    for inner in in_scope(body(node)):
        if isinstance(inner, ast.Global | ast.Nonlocal):
            outer.update(inner.names)
        elif name := bound_name(inner):
            names.add(name)
    return frozenset(names - outer)


def target_names(node: Comprehension) -> frozenset[str]:
    targets = (inner for generator in node.generators for inner in ast.walk(generator.target))
    return frozenset(filter(None, map(bound_name, targets)))


def dotted_name(node: ast.AST) -> str | None:
    """Returns `a.b.c` for that expression, and None for any that is not a name or a chain of attributes on one."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return ".".join([node.id, *reversed(parts)]) if isinstance(node, ast.Name) else None


def words_in(tree: ast.AST) -> set[str]:
    """Returns every name that the code may refer to, also as an attribute of a module or in a quoted type."""
    words: set[str] = set()
    for node in ast.walk(tree):
        match node:
            case ast.Name(word) | ast.Attribute(_, word) | ast.alias(word):
                words.add(word)
            case ast.Constant(str(text)) if len(text) <= _LONGEST_QUOTED_TYPE:
                words.update(_WORD.findall(text))
    return words


def mangle_private_names(tree: ast.Module) -> None:
    """Spells `__x` as `_Class__x` inside classes, as CPython does."""
    stack: list[tuple[ast.AST, str]] = [(tree, "")]
    while stack:
        node, owner = stack.pop()
        for attribute in ("id", "attr", "name", "arg") if owner and not isinstance(node, ast.keyword) else ():
            name = getattr(node, attribute, None)
            if isinstance(name, str) and name.startswith("__") and not name.endswith("__"):
                setattr(node, attribute, f"_{owner}{name}")
        inner = node.name.lstrip("_") if isinstance(node, ast.ClassDef) else owner
        stack.extend((child, inner) for child in ast.iter_child_nodes(node))
