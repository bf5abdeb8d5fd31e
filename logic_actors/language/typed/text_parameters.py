"""Tells from a function's body that a parameter with no annotation is a string.

An undeclared name is a whole number by default. Passed to `role == "admin"`, it would then make that false everywhere.
"""

import ast

from logic_actors.language.python.codebase import Codebase
from logic_actors.language.python.definitions import Constant, Function

_STRING_METHODS = frozenset(dir(str)) - {*dir(list), *dir(dict), *dir(float)}


def takes_text(codebase: Codebase, function: Function, parameter: str, seen: set[tuple[Function, str]]) -> bool:
    """Whether the function, or one that it passes the parameter to, uses it as only a string is used."""
    if (function, parameter) in seen:
        return False
    seen.add((function, parameter))
    bundle = function.site.bundle

    def is_it(node: ast.expr) -> bool:
        return isinstance(node, ast.Name) and node.id == parameter

    def value(node: ast.expr) -> ast.expr:
        is_global = isinstance(node, ast.Name) and node.id not in function.local_names
        found = codebase.resolve_dotted(bundle, node) if is_global else None
        return found.value if isinstance(found, Constant) and not found.path else node

    def is_text(node: ast.expr) -> bool:
        """Whether the node is a string, or a collection whose members or keys are."""
        members = node.keys if isinstance(node := value(node), ast.Dict) else getattr(node, "elts", [node])
        return any(isinstance(member, ast.Constant) and isinstance(member.value, str) for member in members)

    def shows_it(node: ast.AST) -> bool:
        match node:
            case ast.Compare(left, [operator], [right]):
                is_equality = isinstance(operator, ast.Eq | ast.NotEq)
                return (is_it(left) and is_text(right)) or (is_equality and is_it(right) and is_text(left))
            case ast.Subscript(table, key) | ast.Call(ast.Attribute(table, "get"), [key, *_]) if is_it(key):
                return isinstance(value(table), ast.Dict) and is_text(table)
            case ast.Attribute(subject, word):
                return is_it(subject) and word in _STRING_METHODS
            case ast.Match(subject, cases) if is_it(subject):
                patterns = (inner for case in cases for inner in ast.walk(case.pattern))
                return any(isinstance(inner, ast.MatchValue) and is_text(inner.value) for inner in patterns)
            case ast.Call(callee, arguments, keywords):
                if isinstance(found := codebase.resolve_dotted(bundle, callee), Function):
                    words = (one.arg for one in (*found.node.args.posonlyargs, *found.node.args.args))
                    passed = [*zip(words, arguments, strict=False), *((one.arg, one.value) for one in keywords)]
                    return any(word and is_it(it) and takes_text(codebase, found, word, seen) for word, it in passed)
        return False

    return any(map(shows_it, ast.walk(function.node)))
