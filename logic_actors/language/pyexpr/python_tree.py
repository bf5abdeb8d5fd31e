"""Converts a rule's tree to Python's own, for the rules that use a declared type or Python code."""

import ast
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from typing import Any

from logic_actors.language.pyexpr.syntax import Node
from logic_actors.language.symbols import prefixes

_BINARY: dict[str, type[ast.operator]] = {
    "+": ast.Add, "-": ast.Sub, "*": ast.Mult, "/": ast.Div, "//": ast.FloorDiv, "%": ast.Mod, "**": ast.Pow,
    "<<": ast.LShift, ">>": ast.RShift, "&": ast.BitAnd, "|": ast.BitOr, "^": ast.BitXor,
}  # fmt: skip
_COMPARISONS: dict[str, type[ast.cmpop]] = {
    "==": ast.Eq, "!=": ast.NotEq, "<": ast.Lt, "<=": ast.LtE, ">": ast.Gt, ">=": ast.GtE, "in": ast.In,
    "not in": ast.NotIn, "is": ast.Is, "is not": ast.IsNot,
}  # fmt: skip
_UNARY: dict[str, type[ast.unaryop]] = {"not": ast.Not, "neg": ast.USub, "pos": ast.UAdd}
_DISPLAYS: dict[str, Any] = {"list": ast.List, "tuple": ast.Tuple}
_COMPREHENSIONS: dict[str, Any] = {"list": ast.ListComp, "set": ast.SetComp, "generator": ast.GeneratorExp}
_LOAD, _STORE = ast.Load(), ast.Store()


def python_tree(tree: Node, variables: Mapping[Node, str], line: int = 1) -> ast.expr:
    """Returns the same expression, in which each column is a token's index.

    `variables` has the part of each name that is one name of the model, such as `order.total` or `v[0]`.
    """

    def convert(node: Node) -> ast.expr:
        if node.op in ("name", "call"):
            python = _path(node.value, variables.get(node))
            if node.op == "call":
                python = ast.Call(python, [convert(argument) for argument in node.args], [])
        elif node.op == "comprehension":
            clauses = [_clause(clause.value, [convert(part) for part in clause.args]) for clause in node.args[1:]]
            python = _COMPREHENSIONS[node.value](convert(node.args[0]), clauses)
        else:
            python = _operation(node, [convert(part) for part in operands(node)])
        return _placed(python, line, node.at)

    return convert(tree)


def operands(node: Node) -> Sequence[Node]:
    """Returns a node's operands as they were written, since the parser gathers those of `min(a, b)` into a tuple."""
    is_gathered = node.op in ("min", "max", "xor", "distinct") and node.args[0].at == node.at
    return node.args[0].args if is_gathered else node.args


def _operation(node: Node, args: list[ast.expr]) -> ast.expr:
    op, value = node.op, node.value
    match op:
        case "lit" | "none":
            return ast.Constant(value)
        case "and" | "or":
            return ast.BoolOp(ast.And() if op == "and" else ast.Or(), args) if args[1:] else args[0]
        case "not" | "neg" | "pos":
            return ast.UnaryOp(_UNARY[op](), args[0])
        case "add" | "multiply" | "shift" | "&" | "|" | "^" | "**":
            steps = zip([op] if op == "**" else value, args[1:], strict=True)
            return reduce(lambda left, step: ast.BinOp(left, _BINARY[step[0]](), step[1]), steps, args[0])
        case "compare":
            return ast.Compare(args[0], [_COMPARISONS[operator]() for operator in value], args[1:])
        case "if":
            return ast.IfExp(args[0], args[1], args[2])
        case "implies":
            return ast.IfExp(args[0], args[1], ast.Constant(True))
        case "iff":
            return ast.Compare(ast.UnaryOp(ast.Not(), args[0]), [ast.Eq()], [ast.UnaryOp(ast.Not(), args[1])])
        case "display":
            display: ast.expr = ast.Set(args) if value == "set" else _DISPLAYS[value](args, _LOAD)
            return display
        case "dict":
            return ast.Dict(list(args[::2]), args[1::2])
        case "index":
            return ast.Subscript(args[0], args[1], _LOAD)
        case "attribute":
            return ast.Attribute(args[0], value, _LOAD)
        case "startswith" | "endswith":
            return ast.Call(ast.Attribute(args[0], op, _LOAD), args[1:], [])
        case "apply":
            split = len(args) - len(value)
            keywords = [ast.keyword(word, given) for word, given in zip(value, args[split:], strict=True)]
            return ast.Call(args[0], args[1:split], keywords)
        case "min" | "max" if len(node.args) == 2:
            return ast.Call(ast.Name(op, _LOAD), args[:1], [ast.keyword("default", args[1])])
    return ast.Call(_path(op if op in ("all", "any") else value, None), args, [])


def _path(name: str, variable: str | None) -> ast.expr:
    """Returns a dotted or subscripted name as attributes and items of its first part, or of `variable`."""
    done, *longer = (prefix for prefix in prefixes(name) if len(prefix) >= len(variable or ""))
    python: ast.expr = ast.Name(done, _LOAD)
    for prefix in longer:
        step, done = prefix[len(done) :], prefix
        if step[0] == ".":
            python = ast.Attribute(python, step[1:], _LOAD)
        else:
            python = ast.Subscript(python, _forget_places(ast.parse(step[1:-1], mode="eval").body), _LOAD)
    return python


def _clause(variables: str, parts: list[ast.expr]) -> ast.comprehension:
    names: list[ast.expr] = [ast.Name(name, _STORE) for name in variables.split(",")]
    return ast.comprehension(ast.Tuple(names, _STORE) if names[1:] else names[0], parts[0], parts[1:], 0)


def _forget_places(python: ast.expr) -> ast.expr:
    for node in ast.walk(python):
        vars(node).pop("lineno", None)
    return python


def _placed(python: ast.expr, line: int, at: int) -> ast.expr:
    for node in _unplaced(python):
        vars(node).update(lineno=line, end_lineno=line, col_offset=at, end_col_offset=at)
    return python


def _unplaced(python: ast.AST) -> Iterator[ast.AST]:
    waiting = [python]
    while waiting:
        if not hasattr(node := waiting.pop(), "lineno") and not isinstance(node, ast.expr_context):
            yield node
            waiting += ast.iter_child_nodes(node)
