"""Finds the secret literals in Python code."""

import ast
from collections.abc import Iterator

from logic_actors.language.python import scopes
from logic_actors.sources.secrecy import is_secret


def secret_line(code: ast.AST, within: str | None = None) -> int | None:
    """Returns the line of a literal that masking would hide, by itself or under the name that it is given.

    With `within`, only the literals that are part of that text count.
    """
    for node in ast.walk(code):
        for holder, value in _pairs(node):
            label = _label(holder)
            for literal in _literals(value):
                text = _text(literal)
                # `PASSWORD = "password"` names a field.
                if (within is None or text in within) and text.lower() != label.lower() and is_secret([label], text):
                    return literal.lineno
    return None


def _pairs(node: ast.AST) -> Iterator[tuple[ast.AST | None, ast.expr | None]]:
    """Yields each value under a node, with what names it."""
    match node:
        case ast.Constant(str() | bytes()):
            yield None, node
        case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Tuple(elts=values)):
            yield from zip(targets, values, strict=False)
        case ast.Assign():
            yield from ((target, node.value) for target in node.targets)
        case ast.AnnAssign() | ast.NamedExpr():
            yield node.target, node.value
        case ast.keyword():
            yield node, node.value
        case ast.Dict():
            yield from zip(node.keys, node.values, strict=True)
        case ast.arguments():
            yield from zip(reversed([*node.posonlyargs, *node.args]), reversed(node.defaults), strict=False)
            yield from zip(node.kwonlyargs, node.kw_defaults, strict=True)
        case ast.Compare(ops=[ast.Eq() | ast.NotEq()], comparators=[right]):
            yield from ((node.left, right), (right, node.left))
        case ast.Call(args=[first, second]) | ast.Tuple(elts=[ast.Constant() as first, second]):
            yield first, second


def _label(holder: ast.AST | None) -> str:
    match holder:
        case ast.Constant(str(name)) | ast.Subscript(slice=ast.Constant(str(name))) | ast.Attribute(attr=name):
            return name
        case ast.keyword(arg=str(name)) | ast.arg(arg=name):
            return name
    return (holder and scopes.dotted_name(holder)) or ""


def _literals(value: ast.expr | None) -> Iterator[ast.Constant]:
    """Yields the literals that a value may be. A call's first argument is taken for a key, as in `getenv`."""
    match value:
        case ast.Constant(str() | bytes()):
            yield value
        case ast.Constant(int(number)) if number > 999:
            yield value
        case ast.Call(args=[_, *parts]) | ast.BoolOp(values=parts) | ast.List(elts=parts) | ast.Tuple(elts=parts):
            for part in parts:
                yield from _literals(part)
        case ast.IfExp(body=left, orelse=right) | ast.BinOp(left=left, op=ast.Add(), right=right):
            yield from (*_literals(left), *_literals(right))


def _text(literal: ast.Constant) -> str:
    return literal.value.decode(errors="replace") if isinstance(literal.value, bytes) else str(literal.value)
