"""Evaluates a call as it is written: its arguments, the forms that rules have, and calls whose result is unused."""

import ast
from collections.abc import Callable
from functools import partial
from typing import Any, cast

from logic_actors.errors import Code
from logic_actors.language import term_builders as build
from logic_actors.language.python import scopes
from logic_actors.language.python.definitions import Class, ClassKind, CodeRefusal, Constant, External, Function
from logic_actors.language.python.escapes import CHANGERS, LOG_METHODS, MUTATORS
from logic_actors.language.python.symbolic import calls, library, names, outside
from logic_actors.language.python.symbolic.attributes import NONE_TYPE, bound_method, exception_class, is_instance
from logic_actors.language.python.symbolic.comparisons import truth
from logic_actors.language.python.symbolic.iteration import any_item, to_list, with_items
from logic_actors.language.python.symbolic.machine import RAISED, Keywords, PathMachine, PathState
from logic_actors.language.python.symbolic.values import (
    TEXT,
    DictValue,
    Instance,
    Lazy,
    ListValue,
    Method,
    Symbolic,
    TupleValue,
)
from logic_actors.language.term_builders import FALSE, TRUE
from logic_actors.language.terms import STRING, Term
from logic_actors.text import shortened

Evaluate = Callable[[ast.expr], Symbolic]

_NEVER_ASSUMED = ("builtins.", "math.", *CHANGERS, "os._exit", "os.abort")
"""These change their arguments, raise or end the program, so doing nothing would be a wrong guess."""
_NEVER_FAIL = frozenset(f"builtins.{name}" for name in ("type", "id", "str", "repr", "ascii", "map"))
_LONGEST_PART = 60
_EXITS = ("sys.exit", "builtins.exit", "builtins.quit")


def evaluate_call(machine: PathMachine, node: ast.Call, *, unused: bool = False) -> Symbolic:
    if _is_super(machine, node.func):
        return _call_inherited(machine, node, cast(ast.Attribute, node.func))
    callee = (_unseen_callee(machine, node.func) if unused else None) or machine.evaluate(node.func)
    return machine.each(callee, lambda one: _call(machine, node, one, unused))


def _call(machine: PathMachine, node: ast.Call, callee: Symbolic, unused: bool) -> Symbolic:
    name = callee.name if isinstance(callee, External) else ""
    if name in _FORMS:
        if node.keywords or any(isinstance(argument, ast.Starred) for argument in node.args):
            raise machine.unsupported(f"`{name.partition('.')[2]}` with these arguments")
        return library.apply(machine, name.partition(".")[2], _FORMS[name], cast(Any, node.args), {})
    known = name in library.FUNCTIONS or name in outside.WORLD
    silent = name == "builtins.print" or (name.startswith("logging.") and name.rpartition(".")[2] in LOG_METHODS)
    raises = bool(exception_class(callee)) or name in _EXITS
    assumed = bool(name) and unused and not (known or silent or raises or name.startswith(_NEVER_ASSUMED))
    if silent or assumed:
        for argument in (*node.args, *(keyword.value for keyword in node.keywords)):
            message(machine, argument)
        if assumed:
            machine.assumed[name.lstrip(".")] = None
        return None
    if name and not (known or raises):
        if name in calls.MADE_OUTSIDE:
            return machine.call(callee, ())
        raise calls.needs_stub(machine, name, len(node.args), [keyword.arg or "**more" for keyword in node.keywords])
    stub = callee.function if isinstance(callee, Method) else callee
    evaluate: Evaluate = partial(message, machine) if raises or getattr(stub, "is_stub", False) else machine.evaluate
    evaluate = partial(_argument, machine, node, callee, evaluate)
    return with_values(
        machine, node.args, evaluate, lambda values: _with_keywords(machine, node, callee, values, evaluate)
    )


def _argument(machine: PathMachine, call: ast.Call, callee: Symbolic, usual: Evaluate, node: ast.expr) -> Symbolic:
    """Evaluates an argument. Some built-in functions take an iterator, or a union of classes."""
    name = callee.name if isinstance(callee, External) else ""
    alone = len(call.args) == 1 or name not in ("builtins.min", "builtins.max")
    uses_up = (name in library.TAKE_ITERATORS and alone) or (isinstance(callee, Method) and callee.function == "extend")
    if (uses_up and node in call.args[:1]) or name in ("builtins.zip", "builtins.map", "builtins.filter"):
        return machine.evaluate(node, lazily=True)
    return _classes(machine, node) if name == "builtins.isinstance" and node in call.args[1:] else usual(node)


def _classes(machine: PathMachine, node: ast.expr) -> Symbolic:
    """Evaluates what `isinstance` tests for. A union is the tuple of its members."""
    if not isinstance(node, ast.BinOp) or not isinstance(node.op, ast.BitOr):
        return machine.evaluate(node)
    return TupleValue(tuple(_classes(machine, side) or NONE_TYPE for side in (node.left, node.right)))


def _with_keywords(
    machine: PathMachine, node: ast.Call, callee: Symbolic, values: list[Symbolic], evaluate: Evaluate
) -> Symbolic:
    keywords: Keywords = {}
    for keyword in node.keywords:
        value = evaluate(keyword.value)
        pairs = [(keyword.arg, value)] if keyword.arg else _spread(machine, value)
        for name, item in pairs:
            if name in keywords:
                machine.throw(TypeError)
            keywords[name] = item
    return machine.call(callee, values, keywords)


def _spread(machine: PathMachine, table: Symbolic) -> list[tuple[str, Symbolic]]:
    entries = machine.read(table) if isinstance(table, DictValue) else None
    if entries is None or not all(e.present is TRUE and getattr(e.key, "op", "") == "lit" for e in entries):
        raise machine.refusal("`**` needs a dict whose keys are known", "Pass each keyword by itself.")
    return [(str(entry.key.args[0]), entry.value) for entry in entries]


def with_values(
    machine: PathMachine, nodes: list[ast.expr], evaluate: Evaluate, action: Callable[[list[Symbolic]], Symbolic]
) -> Symbolic:
    """Applies an action to the values of some expressions, with the starred ones spread out."""
    values: list[Symbolic] = []
    for k, node in enumerate(nodes):
        if isinstance(node, ast.Starred):
            rest = nodes[k + 1 :]

            def spread(items: Any, rest: list[ast.expr] = rest) -> Symbolic:
                return with_values(machine, rest, evaluate, lambda later: action([*values, *items, *later]))

            return with_items(machine, machine.evaluate(node.value, lazily=True), spread)
        values.append(evaluate(node))
    return action(values)


def _unseen_callee(machine: PathMachine, node: ast.expr) -> External | None:
    """Returns a name for a callee that no bundle defines, such as a method of `client = sdk.Client()`."""
    dotted = scopes.dotted_name(node) or ""
    root, *rest = dotted.split(".")
    if not root or not machine.frame.bundle or names.frame_of(machine, root):
        return None
    found = names.definition(machine, root)
    made_outside = False
    if isinstance(found, Constant) and isinstance(found.value, ast.Call) and rest:
        maker = machine.codebase.resolve_dotted(found.site.bundle, found.value.func)
        made_outside = isinstance(maker, External) and not maker.name.startswith((*_NEVER_ASSUMED, "logging.getLogger"))
    imported_object = isinstance(found, External) and found.name.count(".") + len(rest) > 1
    may_change = bool(rest) and (rest[-1] in MUTATORS or rest[-1].startswith(("append", "pop", "extend")))
    if may_change and (made_outside or imported_object or found is None):
        problem = f"this changes the top-level `{root}`, which then has no known value"
        raise machine.refusal(problem, "Keep it in a field of an object, or call a stub instead.")
    if found is None:
        try:
            machine.declared(root)
        except KeyError:
            return External(dotted)
    return External(dotted) if made_outside else None


def message(machine: PathMachine, node: ast.expr) -> Symbolic:
    """Evaluates an expression whose text is not needed. A part that cannot be read is skipped if it can do no harm."""
    state, marks = PathState(machine.state.path, dict(machine.state.store)), len(machine.exits)
    draws, cuts, hidden = len(machine.draws), len(machine.cuts), len(machine.hidden)
    try:
        return (
            to_list(machine, machine.evaluate(node.value, lazily=True))
            if isinstance(node, ast.Starred)
            else machine.evaluate(node)
        )
    except CodeRefusal as refusal:
        here = refusal.site.bundle == machine.frame.bundle and node.lineno <= refusal.site.line <= (
            node.end_lineno or 0
        )
        # A refusal from elsewhere may come from a method or a property, which could have had an effect.
        by_parts = isinstance(node, ast.Name | ast.BinOp | ast.JoinedStr | ast.Tuple | ast.List | ast.Dict)
        if refusal.code is Code.LIMIT or not _is_harmless(machine, node) or not (here or by_parts):
            raise
    machine.state = state
    del machine.exits[marks:], machine.draws[draws:], machine.cuts[cuts:], machine.hidden[hidden:]
    if isinstance(node, ast.Call):
        callee = names.outside_name(machine, node.func)
        if callee and callee not in _NEVER_FAIL:
            machine.assumed[callee] = None
        inner = [] if callee else [cast(ast.Attribute, node.func).value]
        inner += [*node.args, *(keyword.value for keyword in node.keywords)]
    elif isinstance(node, scopes.Comprehension | ast.IfExp | ast.BoolOp | ast.Lambda):
        inner = []
    else:
        inner = [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
    parts = [message(machine, child) for child in inner]
    if _may_raise(node, parts):
        machine.assumed[shortened(ast.unparse(node), _LONGEST_PART)] = None
    return TEXT


def _may_raise(node: ast.expr, parts: list[Symbolic]) -> bool:
    """Whether a part of a message that was skipped, and is no call, does more than put text together."""
    match node:
        case ast.Attribute(_, name):
            return isinstance(parts[0], Instance) and not name.startswith("__")
        case ast.BinOp(op=ast.Add() | ast.Mod()):
            return not any(part is TEXT or getattr(part, "sort", None) is STRING for part in parts)
    return isinstance(node, ast.Subscript | ast.BinOp | ast.IfExp | ast.BoolOp | scopes.Comprehension)


def _is_harmless(machine: PathMachine, node: ast.AST) -> bool:
    """Whether a node itself, or all of it if its parts run only sometimes, neither binds a name nor calls our code."""
    whole = isinstance(node, scopes.Comprehension | ast.IfExp | ast.BoolOp)
    for part in ast.walk(node) if whole else [node]:
        if isinstance(part, ast.NamedExpr):
            return False
        if isinstance(part, ast.Call):
            name = names.outside_name(machine, part.func)
            if name is None and not (isinstance(part.func, ast.Attribute) and hasattr(str, part.func.attr)):
                return False
            if name and name.rpartition(".")[2] in (
                "setattr",
                "delattr",
                "next",
                "exec",
                "eval",
                "heappop",
                "heappush",
            ):
                return False
    return True


def _is_super(machine: PathMachine, node: ast.expr) -> bool:
    inner = node.value if isinstance(node, ast.Attribute) else None
    return (
        isinstance(inner, ast.Call) and not inner.args and names.outside_name(machine, inner.func) == "builtins.super"
    )


def _call_inherited(machine: PathMachine, node: ast.Call, method: ast.Attribute) -> Symbolic:
    function = machine.frame.function
    receiver = names.load(machine, function.node.args.args[0].arg) if function and function.node.args.args else None
    if not function or not function.owner or not isinstance(receiver, Instance):
        raise machine.unsupported("`super` outside a plain method")
    owner = next(cls for cls in receiver.cls.lineage() if cls.node is function.owner.node)
    found = machine.codebase.attribute(owner.base, method.attr) if isinstance(owner.base, Class) else None
    if found is None and method.attr == "__init__" and owner.kind is not ClassKind.DATACLASS:
        for argument in node.args:
            message(machine, argument)
        if node.keywords or (node.args and owner.kind is not ClassKind.EXCEPTION):
            machine.throw(TypeError)
        return None
    inherited = names.value_of(machine, found) if found else None
    if not isinstance(inherited, Function):
        raise machine.unsupported(f"`super().{method.attr}`")
    return _call(machine, node, bound_method(machine, inherited, receiver.cls, receiver), False)


def _condition(machine: PathMachine, node: ast.expr) -> Term:
    return truth(machine, machine.evaluate(node))


def _implies(machine: PathMachine, condition: ast.expr, conclusion: ast.expr, /) -> Symbolic:
    return machine.branch(_condition(machine, condition), lambda: _condition(machine, conclusion), lambda: TRUE)


def _if(machine: PathMachine, condition: ast.expr, then: ast.expr, otherwise: ast.expr, /) -> Symbolic:
    return machine.evaluate(ast.copy_location(ast.IfExp(condition, then, otherwise), condition))


def _connective(decisive: Term) -> Callable[..., Symbolic]:
    def form(machine: PathMachine, first: ast.expr, /, *rest: ast.expr) -> Symbolic:
        value = machine.evaluate(first, lazily=not rest)
        if not rest and isinstance(value, TupleValue | ListValue | Lazy):
            found = any_item(machine, value, lambda item: build.equality(truth(machine, item), decisive))
            return build.equality(found, decisive)
        ends = build.equality(truth(machine, value), decisive)
        return machine.branch(
            ends, lambda: decisive, lambda: form(machine, *rest) if rest else build.negation(decisive)
        )

    return form


def _raises(machine: PathMachine, attempt: ast.expr, wanted: ast.expr | None = None, /) -> Symbolic:
    classes = machine.evaluate(wanted) if wanted else External("builtins.Exception")
    mark = len(machine.exits)
    outcomes = [(state, FALSE) for state, _ in machine.attempt(machine.state, lambda: machine.evaluate(attempt))]
    raised = machine.take_exits(mark, lambda exit: exit.target is RAISED)

    def caught(error: Symbolic) -> Symbolic:
        ordinary = is_instance(machine, error, External("builtins.Exception"))
        matched = is_instance(machine, error, classes)
        machine.branch(build.negation(build.disjunction((ordinary, matched))), lambda: machine.leave(RAISED, error))
        return matched

    handled = [outcome for state, error in raised for outcome in machine.attempt(state, partial(caught, error))]
    return machine.join([*handled, *outcomes])


_FORMS: dict[str, Callable[..., Symbolic]] = {
    "rules.implies": _implies,
    "rules.Implies": _implies,
    "rules.If": _if,
    "rules.And": _connective(FALSE),
    "rules.Or": _connective(TRUE),
    "rules.raises": _raises,
}
