"""Finds the global names that a top-level statement uses or binds, so that they can be followed and renamed."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from logic_actors.language.python import scopes
from logic_actors.sources.excerpts import parse_python


@dataclass(frozen=True, slots=True)
class GlobalUse:
    parts: list[str]
    """The name, and the attributes that are read from it."""
    line: int
    parent: ast.AST
    node: ast.AST
    is_annotation: bool

    def respell(self, name: str, attributes: Iterable[str]) -> None:
        if isinstance(self.node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            self.node.name = name
        elif isinstance(self.node, ast.Global):
            self.node.names[self.node.names.index(self.parts[0])] = name
        else:
            new: ast.expr = ast.Name(name)
            for attribute in attributes:
                new = ast.Attribute(new, attribute)
            ast.copy_location(new, self.node)
            for field, value in ast.iter_fields(self.parent):
                if value is self.node:
                    setattr(self.parent, field, new)
                elif isinstance(value, list) and self.node in value:
                    value[value.index(self.node)] = new


class _Names(NamedTuple):
    enclosing: frozenset[str] = frozenset()
    """The locals of the functions and comprehensions round a node."""
    in_class: frozenset[str] = frozenset()
    """What the class's body has bound so far. Its methods do not see these."""
    is_annotation: bool = False


class GlobalUses:
    """Also drops the statement's docstrings, and unquotes its annotations."""

    def __init__(self, statement: ast.stmt) -> None:
        self.uses: list[GlobalUse] = []
        self.locals: set[str] = set()
        if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            self.uses.append(GlobalUse([statement.name], statement.lineno, statement, statement, False))
        self._visit(statement, statement, _Names())

    def _visit(self, parent: ast.AST, node: ast.AST, names: _Names) -> None:
        dotted = scopes.dotted_name(node)
        if dotted and isinstance(node, ast.expr) and (isinstance(node, ast.Name) or _is_read(node)):
            if dotted.partition(".")[0] not in names.enclosing | names.in_class:
                self.uses.append(GlobalUse(dotted.split("."), node.lineno, parent, node, names.is_annotation))
        elif isinstance(node, ast.Global):
            self.uses += (GlobalUse([name], node.lineno, parent, node, False) for name in node.names)
        elif isinstance(node, scopes.FunctionNode):
            self._function(node, names)
        elif isinstance(node, ast.ClassDef):
            self._class(node, names)
        elif isinstance(node, scopes.Comprehension):
            self.locals |= (targets := scopes.target_names(node))
            inner, first = _Names(names.enclosing | targets), node.generators[0]
            self._visit(first, first.iter, names)
            self._children(first, inner, but=[first.iter])
            self._children(node, inner, but=[first])
        else:
            self._children(node, names)

    def _children(self, node: ast.AST, names: _Names, but: Iterable[ast.AST] = ()) -> None:
        skipped = set(but)
        annotations = []
        for field in ("annotation", "returns"):
            if annotation := getattr(node, field, None):
                annotations.append(_unquoted(annotation))
                setattr(node, field, annotations[-1])
        for child in list(ast.iter_child_nodes(node)):
            if child not in skipped:
                self._visit(node, child, names._replace(is_annotation=True) if child in annotations else names)

    def _function(self, node: scopes.FunctionNode, names: _Names) -> None:
        _drop_docstrings(node)
        body = scopes.body(node)
        self._children(node, names, but=body)
        self.locals |= (local := scopes.local_names(node))
        declared = {name for part in scopes.in_scope(body) if isinstance(part, ast.Global) for name in part.names}
        for statement in body:
            self._visit(node, statement, _Names((names.enclosing | local) - declared))

    def _class(self, node: ast.ClassDef, names: _Names) -> None:
        _drop_docstrings(node)
        self._children(node, names, but=node.body)
        bound: frozenset[str] = frozenset()
        for statement in node.body:
            own = frozenset(filter(None, map(scopes.bound_name, scopes.in_scope([statement]))))
            self.locals |= own
            if isinstance(statement, ast.Assign | ast.AnnAssign):  # `LIMIT = LIMIT` reads the global name.
                targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
                stored = [target for target in targets if not isinstance(target, ast.Attribute | ast.Subscript)]
                self._children(statement, _Names(names.enclosing, bound), but=stored)
                bound |= own if statement.value else frozenset()
            else:
                is_definition = isinstance(statement, scopes.FunctionNode | ast.ClassDef)
                self._visit(node, statement, _Names(names.enclosing, bound if is_definition else bound | own))
                bound |= own


def _is_read(node: ast.expr) -> bool:
    return isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load)


def _drop_docstrings(node: scopes.FunctionNode | ast.ClassDef) -> None:
    if not isinstance(node, ast.Lambda):
        kept = [statement for statement in node.body if not _is_text(statement)]
        node.body = kept or [ast.copy_location(ast.Pass(), node.body[0])]


def _is_text(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and isinstance(node.value.value, str)


def _unquoted(node: ast.expr) -> ast.expr:
    match node:
        case ast.Constant(str(text)) if (tree := parse_python(text.strip())) and len(tree.body) == 1:
            if isinstance(tree.body[0], ast.Expr):
                return _unquoted(ast.increment_lineno(tree.body[0].value, node.lineno - 1))
        case ast.Subscript() if (scopes.dotted_name(node.value) or "").endswith("Annotated"):
            if isinstance(node.slice, ast.Tuple) and node.slice.elts:
                node.slice.elts[0] = _unquoted(node.slice.elts[0])
        case ast.Subscript() if not (scopes.dotted_name(node.value) or "").endswith("Literal"):
            node.slice = _unquoted(node.slice)
        case ast.Tuple():
            node.elts = list(map(_unquoted, node.elts))
        case ast.BinOp():
            node.left, node.right = _unquoted(node.left), _unquoted(node.right)
    return node
