"""Compares an excerpt that quotes a whole Python function or class with the file's, by syntax tree."""

import ast
import re
from collections.abc import Iterator
from typing import TypeAlias

from logic_actors.language.python import scopes
from logic_actors.sources.excerpts import BoundFile, LineSpan, parse_python

DefinitionNode: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def whole_definition(excerpt: str) -> DefinitionNode | None:
    """Returns the one `def` or `class` that the excerpt is. It may be indented, with or without its first line."""
    head = re.search(r"(?m)^([ \t]*+)(?:async[ \t]+)?(?:def|class)\b", excerpt)
    if head is None:
        return None
    indent = head[1]
    tree = parse_python(f"if 1:\n{indent}{excerpt.lstrip()}" if indent else excerpt)
    block = tree.body if tree else []
    if indent and len(block) == 1 and isinstance(block[0], ast.If):
        block = block[0].body
    return block[0] if len(block) == 1 and isinstance(block[0], DefinitionNode) else None


def namesakes(quoted: DefinitionNode, file: BoundFile) -> dict[LineSpan, bool]:
    """Returns each definition of the same name, and whether it is the quoted one and still in force."""
    wanted, tree = _normalised(quoted), file.tree
    if tree is None:
        return {span: node is not None and _normalised(node) == wanted for span, node in _cut_out(quoted.name, file)}
    found = {}
    for scope in ast.walk(tree):
        if isinstance(scope, ast.Module | DefinitionNode):
            for node in scopes.in_scope(scope.body):
                if isinstance(node, DefinitionNode) and node.name == quoted.name:
                    first = min(part.lineno for part in (node, *node.decorator_list))
                    is_same = _normalised(node) == wanted and not _is_replaced(node, scope.body)
                    found[LineSpan(first, node.end_lineno or first)] = is_same
    return found


def _is_replaced(node: DefinitionNode, block: list[ast.stmt]) -> bool:
    """A later definition with decorators may only add to this one, as a property's setter does."""
    for later in block:
        if later.lineno > node.lineno:
            if isinstance(later, DefinitionNode) and later.name == node.name and not later.decorator_list:
                return True
            if isinstance(later, ast.Assign) and node.name in map(scopes.bound_name, later.targets):
                return True
    return False


def _normalised(node: DefinitionNode) -> list[object]:
    """Lists the tree's nodes without their positions. A docstring's own layout is left out."""
    parts: list[object] = []
    docstrings: set[ast.AST] = set()
    for part in ast.walk(node):
        if isinstance(part, ast.Expr):
            docstrings.add(part.value)
        if isinstance(part, ast.Constant):
            is_prose = part in docstrings and isinstance(part.value, str)
            parts.append(str(part.value).split() if is_prose else (type(part.value), part.value))
        else:
            parts.append((type(part), [_shape(value) for _, value in ast.iter_fields(part)]))
    return parts


def _shape(value: object) -> object:
    return [_shape(item) for item in value] if isinstance(value, list) else ... if isinstance(value, ast.AST) else value


def _cut_out(name: str, file: BoundFile) -> Iterator[tuple[LineSpan, DefinitionNode | None]]:
    """Finds definitions by indentation, in a file that has an error elsewhere or is for a newer Python."""
    lines = {number: line.strip() for number, line in enumerate(file.code_lines, 1) if line.strip()}
    numbers = [number for number in lines if number not in file.lexed.string_lines and lines[number][0] not in ")]}"]
    for index, number in enumerate(numbers):
        if re.match(rf"(?:async\s+)?(?:def|class)\s+{re.escape(name)}\b", lines[number]):
            depth, first = file.indentation(number), number
            for above in (numbers[earlier] for earlier in range(index - 1, -1, -1)):
                if file.indentation(above) <= depth:
                    if not lines[above].startswith("@"):
                        break
                    first = above
            below = (numbers[later] for later in range(index + 1, len(numbers)))
            end = next((line for line in below if file.indentation(line) <= depth), len(file.code_lines) + 1)
            last = next(line for line in range(end - 1, 0, -1) if line in lines)
            yield LineSpan(first, last), whole_definition("\n".join(file.code_lines[first - 1 : last]))
