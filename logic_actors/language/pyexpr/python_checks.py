"""Refuses what is valid Python in a rule but always false or always raises, since it would guard nothing."""

from logic_actors.language.errors import Refusal, quote, unsupported
from logic_actors.language.pyexpr.lowering import check_variable
from logic_actors.language.pyexpr.python_names import RuleNames, item_type, without_none
from logic_actors.language.pyexpr.syntax import Node
from logic_actors.language.pyexpr.syntax_hints import DECLARE_NONE
from logic_actors.language.python.definitions import Class, ClassKind, CodeRefusal
from logic_actors.language.python.types import EnumType, NoneType, RecordType, ScalarType, Type, UnionType
from logic_actors.language.symbols import prefixes, root_of
from logic_actors.language.terms import STRING, SmtSort
from logic_actors.language.typed.library import Annotation
from logic_actors.language.typed.sorts import spell_type
from logic_actors.text import listed, nearest

_TYPES = "A bundle can declare it, as in `status: Status` or `tags: set[Literal['a', 'b']]`."


def check_python_rule(tree: Node, names: RuleNames) -> None:
    for node, variable in names.variables.items():
        _check_variable(node, variable, names)
    for node, root in names.code.items():
        _check_code(node, root, names)
    for annotation in names.annotated_arguments():
        _check_argument(annotation, names)
    waiting = [tree]
    while waiting:
        node = waiting.pop()
        waiting += node.args
        if node.op == "compare":
            for left, operator, right in zip(node.args, node.value, node.args[1:], strict=False):
                _check_link(left, operator, right, names)


def _check_variable(node: Node, variable: str, names: RuleNames) -> None:
    scope = names.scope
    if variable not in scope.declared:
        check_variable(variable, node)
    if (root := root_of(variable)) in scope.library.owners and root in scope.table.entries:
        raise _both(root, node, names)
    if node.value != variable and scope.is_explicit(node.value) and variable in scope.sorts:
        problem = f"{quote(node.value)} is declared, but it is also a part of {quote(variable)}"
        raise unsupported(problem, "Remove one of the two declarations.", node.at, (node.value, variable))
    term = scope.terms.get(variable)
    if not scope.typed_part(variable) and (term is None or term.op != "var" or isinstance(term.sort, SmtSort)):
        raise _smt_lib(variable, node)
    for owner, name in zip(prefixes(node.value), list(prefixes(node.value))[1:], strict=False):
        type = without_none(names.declared_type(owner))
        if isinstance(type, RecordType | EnumType) and name[len(owner)] == ".":
            known = [*dict(type.fields)] if isinstance(type, RecordType) else ["name", "value"]
            _check_attribute(type.cls, name[len(owner) + 1 :], known, node)


def _check_argument(annotation: Annotation, names: RuleNames) -> None:
    """Refuses an undeclared name whose parameter has a type that cannot be read, since any other would be a guess."""
    if not any(part in names.scope.table.entries for part in prefixes(annotation.name)):
        try:
            names.scope.library.types(annotation)
        except CodeRefusal as refusal:
            refusal.hint += f" Or declare {quote(annotation.name)} in a bundle, with a type that can be read."
            raise


def _check_code(node: Node, root: str, names: RuleNames) -> None:
    scope = names.scope
    if root in scope.table.entries:
        if root in scope.library.owners:
            raise _both(root, node, names)
        if scope.table.entries[root].is_smt2:
            raise _smt_lib(root, node)
    cls = scope.library.codebase.resolve("", root)
    if isinstance(cls, Class) and node.value.startswith(root + "."):
        _check_attribute(cls, list(prefixes(node.value))[1][len(root) + 1 :], [], node)


def _check_attribute(cls: Class, word: str, known: list[str], node: Node) -> None:
    known = [*known, *cls.members, *(name for owner in cls.lineage() for name in owner.attributes)]
    if word not in known and not word.startswith("_"):
        matches, members = nearest(word, known), listed(dict.fromkeys(map(quote, known)))
        hint = f"Did you mean {quote(matches[0])}?" if matches else f"It has {members or 'no attributes'}."
        raise Refusal(f"{quote(cls.name)} has no {quote(word)}", hint, node.at)


def _both(name: str, node: Node, names: RuleNames) -> Refusal:
    bundle = min(names.scope.library.owners[name])
    problem = f"{quote(name)} is declared, and the code of bundle '{bundle}' defines it too"
    return unsupported(problem, "Rename one of them.", node.at, (name,))


def _smt_lib(name: str, node: Node) -> Refusal:
    problem = f"{quote(name)} is SMT-LIB's, and this rule also uses a Python type or function"
    return unsupported(problem, "Give its value a name, in a rule of its own.", node.at, (name,))


def _check_link(left: Node, operator: str, right: Node, names: RuleNames) -> None:
    if "in" not in operator:
        _check_alike(left, right, names.type_of(right), names)
        _check_alike(right, left, names.type_of(left), names)
        return
    if names.is_undeclared(right) and names.scope.sorts[right.value] is not STRING:
        raise unsupported(f"{quote(right.value)} is not declared as a set or a list", _TYPES, right.at)
    for member in right.args if right.op == "display" else ():
        _check_link(left, "==", member, names)
    _check_alike(left, right, item_type(names.type_of(right)), names)


def _check_alike(node: Node, other: Node, wanted: Type | None, names: RuleNames) -> None:
    """Refuses an undeclared name, a literal or a display that is compared with what it can never equal."""
    wanted, is_declared = without_none(wanted), other.op == "name" and other in names.variables
    if names.is_undeclared(node):
        _check_undeclared(node, wanted)
    if isinstance(wanted, EnumType) and node.op == "lit" and wanted.cls.kind is ClassKind.ENUM:
        hint = f"Write `{wanted.cls.name}.{next(iter(wanted.cls.members))}`, or compare its `.value`."
        raise Refusal(f"a `{wanted.cls.name}` never equals {quote(repr(node.value))}", hint, node.at)
    if node.op == "display" and (
        names.is_undeclared(other) or (is_declared and isinstance(wanted, ScalarType | EnumType))
    ):
        raise Refusal(f"{quote(other.value)} is one value, and is compared with several", "Write `in`.", node.at)
    if isinstance(wanted, ScalarType) and is_declared and (node.op == "lit" or names.is_undeclared(node)):
        is_text = isinstance(node.value, str) if node.op == "lit" else names.scope.sorts[node.value] is STRING
        if is_text != (wanted.sort is STRING):
            problem = f"{quote(other.value)} is compared with {'a string' if is_text else 'a number'}"
            raise Refusal(problem, "Strings and numbers are never converted.", node.at, names=(other.value,))


def _check_undeclared(node: Node, wanted: Type | None) -> None:
    if isinstance(wanted, NoneType):
        raise unsupported(f"{quote(node.value)} is not declared, so it is never None", DECLARE_NONE, node.at)
    if wanted and not isinstance(wanted, ScalarType | UnionType):
        hint = f"Declare it in a bundle: `{node.value}: {spell_type(wanted)}`."
        raise unsupported(f"{quote(node.value)} is not declared, so it is a plain scalar", hint, node.at)
