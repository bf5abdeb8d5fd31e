"""Finds the numbers and strings in the code that something reaches. Inputs near them are the likeliest to matter."""

import ast
from contextlib import suppress
from fractions import Fraction

from logic_actors.language.formulas import CannotTell
from logic_actors.language.python.codebase import Codebase
from logic_actors.language.python.definitions import Class, CodeRefusal, Constant, Function
from logic_actors.language.python.interpreter.interpreter import Interpreter
from logic_actors.language.python.interpreter.machine import Activation
from logic_actors.language.python.interpreter.values import Thrown
from logic_actors.language.terms import Value

MOST_NODES = 20_000
LONGEST_STRING = 40
_FOLDED = (ast.Constant, ast.Name, ast.Attribute, ast.BinOp)


def constants_under(codebase: Codebase, bundle: str, root: ast.AST) -> list[Value]:
    """Returns each literal, constant and product such as `5 * 60`, nearest first. `bundle` is empty for a rule."""
    found: dict[Value, None] = {}
    interpreter, reached = Interpreter(codebase), set[object]()
    nodes = [(bundle, node) for node in ast.walk(root)]
    for position, (home, node) in enumerate(nodes):
        if position == MOST_NODES:
            break
        if isinstance(node, _FOLDED) and not any(isinstance(part, ast.Call) for part in ast.iter_child_nodes(node)):
            with suppress(CannotTell, CodeRefusal, Thrown):
                value = interpreter.value(node, Activation(home))
                if type(value) in (int, Fraction) or (type(value) is str and len(value) <= LONGEST_STRING):
                    found[value] = None
        definition = codebase.resolve(home, node.id) if isinstance(node, ast.Name) else None
        if isinstance(definition, Function | Class | Constant) and definition not in reached:
            reached.add(definition)
            code = definition.value if isinstance(definition, Constant) else definition.node
            nodes += [(definition.site.bundle, part) for part in ast.walk(code)]
    return list(found)
