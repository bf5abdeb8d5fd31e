"""Checks that a record's constructor keeps its fields within their annotations, which a declared one is held to."""

import ast
from collections.abc import Iterator

from logic_actors.language.python import scopes
from logic_actors.language.python.annotations import read_annotation
from logic_actors.language.python.classes import CONSTRUCTORS
from logic_actors.language.python.definitions import Class, ClassKind, CodeRefusal, Function, Site
from logic_actors.language.python.symbolic.attributes import get_attribute
from logic_actors.language.python.symbolic.fitting import fits
from logic_actors.language.python.symbolic.flatten import flatten
from logic_actors.language.python.symbolic.machine import Keywords, PathMachine
from logic_actors.language.python.symbolic.names import copied, parts
from logic_actors.language.python.symbolic.values import TEXT, UNBOUND, Instance, Symbolic
from logic_actors.language.python.types import RecordType, ScalarType, Type, types_in
from logic_actors.language.terms import STRING

_TURNS = 24


def read_type(machine: PathMachine, bundle: str, annotation: ast.expr) -> Type:
    """Reads the type of a value that comes from outside the code. Raises CodeRefusal."""
    type, checked = read_annotation(machine.codebase, bundle, annotation), machine.codebase.fitting
    for record in types_in(type):
        if isinstance(record, RecordType) and record.cls not in checked:
            checked.add(record.cls)
            if refusal := _misfit(machine, record):
                checked.remove(record.cls)
                raise refusal
    return type


def _misfit(machine: PathMachine, record: RecordType) -> CodeRefusal | None:
    cls = record.cls
    is_plain = not any(machine.codebase.attribute(cls, name) for name in CONSTRUCTORS)
    if is_plain and not any(field.default or field.factory for field in cls.fields):
        return None
    unread: CodeRefusal | None = None
    try:
        types, optional = _parameters(machine, record)
    except CodeRefusal as refusal:
        return _unless_copies(cls, refusal)
    for omitted in dict.fromkeys([(), optional, *([] if is_plain else [(name,) for name in optional])]):
        try:
            if name := _moved_field(machine.apart(_TURNS), record, {n: types[n] for n in types if n not in omitted}):
                site = next(field.site for field in cls.fields if field.name == name)
                problem = f"constructing a `{cls.name}` may give `{name}` a value outside its annotation"
                return CodeRefusal(site, problem, "Widen the annotation, or narrow the constructor's parameters.")
        except CodeRefusal as refusal:
            unread = refusal
    return unread and _unless_copies(cls, unread)


def _parameters(machine: PathMachine, record: RecordType) -> tuple[dict[str, Type], tuple[str, ...]]:
    """Returns the type of each of the constructor's parameters, and those that have a default."""
    cls, fields = record.cls, dict(record.fields)
    if cls.kind is not ClassKind.PLAIN:
        optional = tuple(field.name for field in cls.parameters if field.default or field.factory)
        return {field.name: fields[field.name] for field in cls.parameters}, optional
    if not isinstance(found := machine.codebase.attribute(cls, "__init__"), Function):
        return {}, ()
    types, given = {}, found.node.args
    for one in scopes.parameters(found.node)[1:]:
        if one in (*given.posonlyargs, given.vararg, given.kwarg) or not (one.annotation or one.arg in fields):
            raise CodeRefusal(found.site, f"`{one.arg}` is no plain, annotated parameter", "Make it one.")
        annotation = one.annotation
        types[one.arg] = (
            read_annotation(machine.codebase, found.site.bundle, annotation) if annotation else fields[one.arg]
        )
    return types, tuple(scopes.defaults(found.node))


def _moved_field(machine: PathMachine, record: RecordType, types: dict[str, Type]) -> str | None:
    """Constructs a record from any arguments of these types. Returns a field that is not seen to fit."""
    given: Keywords = {name: flatten(type, f"|made|{name}") for name, type in types.items()}
    for _, made in machine.attempt(machine.state, lambda: machine.call(record.cls, (), given)):
        for field, (name, type) in zip(record.cls.fields, record.fields, strict=True):
            if isinstance(made, Instance) and not field.default:
                value = machine.read(made).get(name, UNBOUND)
            else:
                value = get_attribute(machine, made, name)
            is_given = any(value is argument and types[key] == type for key, argument in given.items())
            is_written = any(part in machine.state.store for part, _ in parts(machine, value))
            if (is_written or not is_given) and not _is_of(machine, type, value):
                return name
    if machine.cuts:
        raise CodeRefusal(Site(*machine.cuts[0][1:3]), machine.cuts[0].what, "Bound the loop.")
    return None


def _is_of(machine: PathMachine, type: Type, value: Symbolic) -> bool:
    options, verdicts = getattr(type, "options", (type,)), []

    def judge(one: Symbolic) -> None:
        # An object of a plain class equals no other, so `fits` denies it. Its own constructor is checked in turn.
        is_record = isinstance(one, Instance) and one.cls.kind is ClassKind.PLAIN
        verdicts.append(
            one is UNBOUND
            or (one is TEXT and ScalarType(STRING) in options)
            or (is_record and any(getattr(option, "cls", None) is getattr(one, "cls", 0) for option in options))
            or machine.decide(fits(type, copied(machine, one, {})))
        )

    machine.each(value, judge)
    return all(verdicts)


def _unless_copies(cls: Class, refusal: CodeRefusal) -> CodeRefusal | None:
    """A constructor that cannot be read is refused, unless all that it does to the fields is to copy arguments."""
    fields, nodes = {field.name for field in cls.fields}, list(_constructing(cls))
    computed = set(map(scopes.bound_name, nodes))
    for node in nodes:
        match node:
            case ast.Assign([ast.Attribute()], ast.Name(name)) | ast.AnnAssign(ast.Attribute(), _, ast.Name(name)) if (
                name not in computed
            ):
                continue
            case ast.Assign() | ast.AnnAssign() | ast.AugAssign():
                stored = {
                    part.attr
                    for part in ast.walk(node)
                    if isinstance(part, ast.Attribute) and isinstance(part.ctx, ast.Store)
                }
            case ast.Call(function, arguments) if "setattr" in ast.unparse(function) and arguments[1:]:
                stored = {str(arguments[1].value)} if isinstance(arguments[1], ast.Constant) else fields
            case ast.Call(ast.Attribute(ast.Attribute(_, field), "append" | "extend" | "insert" | "add" | "update")):
                stored = {field}
            case _:
                continue
        if moved := sorted(fields & stored):
            problem = f"the constructor of `{cls.name}` may move `{moved[0]}` outside its annotation: {refusal.problem}"
            return CodeRefusal(refusal.site, problem, refusal.hint, refusal.code)
    return None


def _constructing(cls: Class) -> Iterator[ast.AST]:
    """Yields the nodes of the constructors, and of the methods that they may call."""
    methods = [node for owner in cls.lineage() for node in owner.node.body if isinstance(node, ast.FunctionDef)]
    names = list(CONSTRUCTORS)
    for name in names:
        for node in (node for method in methods if method.name == name for node in ast.walk(method)):
            names += [node.attr] if isinstance(node, ast.Attribute) and node.attr not in names else []
            yield node
