"""Calls: binding arguments, running a body, and constructing objects."""

import ast
from collections.abc import Callable, Sequence
from functools import partial
from typing import NoReturn

from logic_actors.language import term_builders as build
from logic_actors.language.python import scopes
from logic_actors.language.python.definitions import (
    ENUM_KINDS,
    Class,
    ClassKind,
    CodeRefusal,
    External,
    Field,
    Function,
    Site,
)
from logic_actors.language.python.symbolic import library, outside
from logic_actors.language.python.symbolic.attributes import exception_class
from logic_actors.language.python.symbolic.comparisons import equal
from logic_actors.language.python.symbolic.machine import Keywords, PathMachine
from logic_actors.language.python.symbolic.merging import select
from logic_actors.language.python.symbolic.methods import call_method
from logic_actors.language.python.symbolic.names import computed_once, copied, is_mutable, parts, value_of
from logic_actors.language.python.symbolic.run import StubCall
from logic_actors.language.python.symbolic.values import (
    APPEND_ONLY,
    OMITTED,
    CallFrame,
    Choice,
    Closure,
    DictValue,
    ExceptionValue,
    Instance,
    KeyEntry,
    Member,
    Method,
    Symbolic,
    TupleValue,
    Uncomputed,
    describe,
    options_of,
)
from logic_actors.language.terms import Term

MOST_CALL_DEPTH = 400
LOCK = "<threading.Lock>"
MADE_OUTSIDE = {"logging.getLogger": "logging.Logger", "threading.Lock": LOCK, "threading.RLock": "<threading.RLock>"}
"""The outside functions whose result may be kept, and its name."""


def call(machine: PathMachine, callee: Symbolic, arguments: Sequence[Symbolic], keywords: Keywords) -> Symbolic:
    match callee:
        case Choice():
            return machine.each(callee, lambda option: call(machine, option, arguments, keywords))
        case Method("append", receiver) if receiver is APPEND_ONLY and len(arguments) == 1 and not keywords:
            return None
        case Method(str(name), receiver):
            return call_method(machine, receiver, name, arguments, keywords)
        case Method(Function() as function, receiver):
            return call(machine, function, [receiver, *arguments], keywords)
        case External():
            return _call_external(machine, callee, arguments, keywords)
        case Closure():
            frame = CallFrame(callee.frame.bundle, scopes.local_names(callee.node), callee.frame)
            return _run(
                machine, callee.node, frame, _bind(machine, callee.node, arguments, keywords, callee.defaults.get)
            )
        case Function() | Class():
            if machine.isolates_calls and not machine.frame.bundle:
                copies: dict[Symbolic, Symbolic] = {}
                arguments = [copied(machine, value, copies) for value in arguments]
                keywords = {name: copied(machine, value, copies) for name, value in keywords.items()}
            if isinstance(callee, Class):
                return _construct(machine, callee, arguments, keywords)
            return _invoke(machine, callee, arguments, keywords)
        case Term("var", (str(name),)) if machine.frame.bundle and machine.isolates_calls:
            problem = f"this calls `{name}`, which is a variable of the model"
            raise machine.refusal(problem, "Pass a function that a bundle defines, or a stub.")
        case Instance() | Uncomputed():
            raise machine.unsupported("a call", callee)
    if not machine.frame.bundle:
        raise machine.refusal(f"{describe(callee)} is called", "Leave out the brackets.")
    return machine.throw(TypeError)


def _call_external(
    machine: PathMachine, callee: External, arguments: Sequence[Symbolic], keywords: Keywords
) -> Symbolic:
    name = callee.name.removeprefix("builtins.")
    if function := library.FUNCTIONS.get(callee.name) or outside.WORLD.get(callee.name):
        return library.apply(machine, name, function, arguments, keywords)
    if exception := exception_class(callee):
        if keywords or (exception is OSError and len(arguments) > 1):
            raise machine.unsupported(f"`{name}` with these arguments")
        return ExceptionValue(exception)
    if callee.name in MADE_OUTSIDE:
        return External(MADE_OUTSIDE[callee.name])
    if callee.name in ("sys.exit", "builtins.exit", "builtins.quit"):
        machine.throw(SystemExit)
    raise needs_stub(machine, callee.name, len(arguments), list(keywords))


def needs_stub(machine: PathMachine, name: str, count: int, keywords: list[str]) -> CodeRefusal:
    source, _, short = name.rpartition(".")
    listed = ", ".join([*(f"x{k + 1}" for k in range(count)), *keywords])
    if source in ("builtins", "math"):
        hint = f"Restate it, or call a stub of your own instead: `def any_{short}({listed}) -> int: ...`."
        return machine.refusal(f"`{name.removeprefix('builtins.')}` is not supported", hint)
    hint = f"Add a stub with its real return type to a bundle: `def {short}({listed}) -> int: ...`."
    return machine.refusal(f"the result of `{name}` is used, and its code is in no bundle", hint)


def _invoke(machine: PathMachine, function: Function, arguments: Sequence[Symbolic], keywords: Keywords) -> Symbolic:
    default = partial(_default, machine, function.site, function.owner)
    values = _bind(machine, function.node, arguments, keywords, default)
    if function.is_stub:
        given = copied(machine, TupleValue(tuple(values.values())), {})
        machine.stub_calls.append(StubCall(function.name, machine.state.path.condition, given))
        return None if function.node.name == "__init__" else outside.call_stub(machine, function)
    return _run(machine, function.node, CallFrame(function.site.bundle, function.local_names, None, function), values)


def _default(machine: PathMachine, site: Site, owner: Class | None, node: ast.expr) -> Symbolic:
    value = computed_once(machine, node, site, owner)
    inside = list(parts(machine, value))
    has_methods = any(isinstance(part, Instance | Method) or getattr(part, "cls", None) for part, _ in inside)
    depths = [depth for part, depth in inside if is_mutable(part)]
    if depths and (has_methods or not machine.codebase.is_read_only(site.bundle, node, max(depths))):
        problem = "this default is one object that all calls share, so it has no known value"
        raise CodeRefusal(Site(site.bundle, node.lineno), problem, "Use `None` or a tuple as the default.")
    return value


def _mismatch(machine: PathMachine, name: str, parameters: str) -> NoReturn:
    if not machine.frame.bundle and machine.isolates_calls:
        raise machine.refusal(f"these arguments do not fit `{name}`", f"Call it as `{name}({parameters})`.")
    machine.throw(TypeError)


def _bind(
    machine: PathMachine,
    node: ast.FunctionDef | ast.Lambda,
    arguments: Sequence[Symbolic],
    keywords: Keywords,
    default: Callable[[ast.expr], Symbolic],
) -> dict[str, Symbolic]:
    given = node.args
    positional = [parameter.arg for parameter in (*given.posonlyargs, *given.args)]
    values = dict(zip(positional, arguments, strict=False))
    named = {parameter.arg for parameter in (*given.args, *given.kwonlyargs)}
    extra = {name: value for name, value in keywords.items() if name not in named}
    fits = not (keywords.keys() & named & values.keys())
    fits &= bool(given.kwarg or not extra) and bool(given.vararg or len(arguments) <= len(positional))
    values |= {name: value for name, value in keywords.items() if name in named}
    defaults = scopes.defaults(node)
    missing = [name for name in (*positional, *(parameter.arg for parameter in given.kwonlyargs)) if name not in values]
    if not fits or not all(map(defaults.get, missing)):
        _mismatch(machine, getattr(node, "name", "lambda"), ast.unparse(given))
    values |= {name: default(defaults[name]) for name in missing}
    for name, value in values.items() if not machine.stack else ():
        if any(option is OMITTED for _, option in options_of(value)):
            values[name] = machine.each(value, partial(_or_default, machine, defaults.get(name), default))
    if given.vararg:
        values[given.vararg.arg] = TupleValue(tuple(arguments[len(positional) :]))
    if given.kwarg:
        values[given.kwarg.arg] = DictValue(tuple(KeyEntry(build.TRUE, build.literal(k), v) for k, v in extra.items()))
    return values


def _or_default(
    machine: PathMachine, node: ast.expr | None, default: Callable[[ast.expr], Symbolic], value: Symbolic
) -> Symbolic:
    if value is not OMITTED:
        return value
    return default(node) if node else machine.throw(TypeError)


def _run(
    machine: PathMachine, node: ast.FunctionDef | ast.Lambda, frame: CallFrame, values: dict[str, Symbolic]
) -> Symbolic:
    depth = machine.stack.count(node)
    machine.unrolled |= depth > 0
    if depth > machine.turns or len(machine.stack) >= MOST_CALL_DEPTH:
        machine.cut(f"the recursion can go over {min(machine.turns, len(machine.stack))} calls deep")
    machine.spend(2)
    machine.state.store[frame] = values
    outer = machine.loop, machine.returning
    machine.loop, machine.returning = None, frame
    machine.stack.append(node)
    mark = len(machine.exits)
    try:
        body = partial(machine.evaluate, node.body) if isinstance(node, ast.Lambda) else partial(machine.run, node.body)
        value = machine.within(frame, lambda: machine.catch(frame, body))
        if not frame.captured:
            del machine.state.store[frame]
        return value
    finally:
        machine.stack.pop()
        machine.loop, machine.returning = outer
        for exit in machine.exits[mark:] if not frame.captured else ():
            exit.state.store.pop(frame, None)


def _construct(machine: PathMachine, cls: Class, arguments: Sequence[Symbolic], keywords: Keywords) -> Symbolic:
    if cls.kind in ENUM_KINDS:
        if len(arguments) != 1 or keywords:
            raise machine.unsupported(f"`{cls.name}` with these arguments")
        return _member_with(machine, cls, arguments[0])
    if cls.kind is ClassKind.NAMED_TUPLE:
        return TupleValue(tuple(_field_values(machine, cls, arguments, keywords).values()), cls)
    if name := _abstract_method(cls):
        raise machine.refusal(f"`{cls.name}` has the abstract method `{name}`", "Use a subclass that defines it.")
    made = Instance(cls, {})
    machine.state.store[made] = {}
    if cls.kind is ClassKind.DATACLASS:
        if "__init__" in cls.attributes:
            raise CodeRefusal(cls.site, f"the dataclass `{cls.name}` defines `__init__`", "Remove one or the other.")
        machine.state.store[made] = _field_values(machine, cls, arguments, keywords)
        _initialise(machine, made, "__post_init__", (), {})
    elif not _initialise(machine, made, "__init__", arguments, keywords) and (
        keywords or (arguments and cls.kind is not ClassKind.EXCEPTION)
    ):
        _mismatch(machine, cls.name, "")
    if cls.kind is not ClassKind.EXCEPTION:
        return made
    return ExceptionValue(cls, None, made if machine.read(made) else None)


def _abstract_method(cls: Class) -> str | None:
    nodes = (node for owner in cls.lineage()[::-1] for node in owner.node.body)
    decorators = {
        node.name: node.decorator_list for node in nodes if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    }
    return next(
        (
            name
            for name, some in decorators.items()
            if any("abstract" in (scopes.dotted_name(one) or "") for one in some)
        ),
        None,
    )


def _initialise(
    machine: PathMachine, made: Instance, name: str, arguments: Sequence[Symbolic], keywords: Keywords
) -> bool:
    """Calls a constructor, and returns whether the class has one."""
    found = machine.codebase.attribute(made.cls, name)
    if found is None:
        return False
    function = value_of(machine, found)
    if not isinstance(function, Function) or function.node.decorator_list:
        raise CodeRefusal(made.cls.site, f"`{made.cls.name}.{name}` is not a plain method", "Restate it as one.")
    result = _invoke(machine, function, [made, *arguments], keywords)
    if name == "__init__":
        machine.each(result, lambda value: None if value is None else machine.throw(TypeError))
    return True


def _member_with(machine: PathMachine, cls: Class, value: Symbolic) -> Symbolic:
    def one(option: Symbolic) -> Symbolic:
        if isinstance(option, Member) and option.cls is cls:
            return option
        found = [equal(machine, option, build.literal(its)) for its in cls.members.values()]
        machine.require(build.disjunction(found), ValueError)
        return select([(match, Member(cls, build.literal(k))) for k, match in enumerate(found)])

    return machine.each(value, one)


def _field_values(machine: PathMachine, cls: Class, arguments: Sequence[Symbolic], keywords: Keywords) -> Keywords:
    positional = [field.name for field in cls.parameters if not field.keyword_only]
    given = dict(zip(positional, arguments, strict=False))
    fits = (
        len(arguments) <= len(positional) and keywords.keys() <= {field.name for field in cls.parameters} - given.keys()
    )
    given |= keywords
    if not fits or not all(field.name in given or field.default or field.factory for field in cls.parameters):
        _mismatch(machine, cls.name, ", ".join(field.name for field in cls.parameters))

    def default(field: Field) -> Symbolic:
        owner = next(
            owner for owner in cls.lineage() if not isinstance(owner.base, Class) or field not in owner.base.fields
        )
        if field.factory:
            factory = computed_once(machine, field.factory, field.site, owner)
            return machine.within(CallFrame(field.site.bundle), lambda: call(machine, factory, (), {}))
        return _default(machine, field.site, owner, field.default) if field.default else None

    fields = [field for field in cls.fields if field.is_parameter or field.default or field.factory]
    return {field.name: given[field.name] if field.name in given else default(field) for field in fields}
