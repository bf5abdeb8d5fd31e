"""Reads a class statement: its kind, base, methods, fields and members. What is not understood is refused."""

import ast
import builtins
import operator
from collections.abc import Callable
from dataclasses import replace

from logic_actors.language.python import scopes
from logic_actors.language.python.definitions import (
    ENUM_KINDS,
    Class,
    ClassKind,
    CodeRefusal,
    Constant,
    Definition,
    External,
    Field,
    Function,
    FunctionKind,
    Site,
    Unreadable,
)
from logic_actors.language.python.modules import block_definitions

Resolver = Callable[[ast.expr], Definition | None]
"""Gives what a name or a dotted name stands for."""

EXCEPTIONS: dict[str, type[BaseException]] = {
    f"builtins.{name}": value
    for name, value in vars(builtins).items()
    if isinstance(value, type) and issubclass(value, BaseException) and not name.startswith("_")
    if not issubclass(value, BaseExceptionGroup | UnicodeError) or value is UnicodeError
}
_BASES = {
    (): ClassKind.PLAIN,
    ("builtins.object",): ClassKind.PLAIN,
    ("typing.NamedTuple",): ClassKind.NAMED_TUPLE,
    ("enum.Enum",): ClassKind.ENUM,
    ("enum.IntEnum",): ClassKind.INT_ENUM,
    ("builtins.int", "enum.Enum"): ClassKind.INT_ENUM,
    ("enum.StrEnum",): ClassKind.STR_ENUM,
    ("builtins.str", "enum.Enum"): ClassKind.STR_ENUM,
}
_METHOD_KINDS = {
    "builtins.property": FunctionKind.PROPERTY,
    "builtins.staticmethod": FunctionKind.STATIC,
    "builtins.classmethod": FunctionKind.CLASS,
}
_NO_EFFECT = ("typing.final", "typing.override", "enum.unique")
CONSTRUCTORS = ("__init__", "__post_init__")
_TEXT_METHODS = frozenset({"__repr__", "__str__", "__format__", "__doc__"})
PLAIN_SPECIALS = _TEXT_METHODS | {*CONSTRUCTORS, "__slots__", "__enter__", "__exit__"}
_HOOKS = frozenset({
    "__new__", "__getattr__", "__getattribute__", "__setattr__", "__delattr__", "__init_subclass__", "__del__",
    "__get__", "__set__", "__delete__", "__set_name__", "__class__", "__dict__",
})  # fmt: skip
_FOLDED: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
}  # fmt: skip
_MOST_BITS = 128
_RESTATE = "Restate it as a plain class, a dataclass, a `NamedTuple` or an enum."


def is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def _external(resolve: Resolver, node: ast.expr) -> str | None:
    found = resolve(node)
    if isinstance(found, Unreadable):
        raise found.refusal()
    return found.name if isinstance(found, External) else None


def decorated(function: Function, resolve: Resolver) -> Definition:
    """Returns the function with the kind that its decorators give it, or why it cannot be read."""
    kind = FunctionKind.PLAIN
    for node in function.node.decorator_list:
        found = resolve(node)
        name = found.name if isinstance(found, External) else None
        if function.owner and name in _METHOD_KINDS and kind is FunctionKind.PLAIN:
            kind = _METHOD_KINDS[name]
        elif name not in _NO_EFFECT:
            problem = f"the decorator `{ast.unparse(node)}` may change what `{function.name}` does"
            hint = "Remove it, and write what it does in the function."
            return Unreadable(Site(function.site.bundle, node.lineno), problem, hint)
    return function if kind is FunctionKind.PLAIN else replace(function, kind=kind)


def read_class(cls: Class, resolve: Resolver) -> Class:
    """Fills in a class from its statement. One whose base is in another bundle is copied, as that bundle may change."""
    kind, base = _kind_and_base(cls, resolve)
    if isinstance(base, Class) and any(other.site.bundle != cls.site.bundle for other in base.lineage()):
        cls = replace(cls)
    options = _dataclass_options(cls, resolve)
    if options is not None and kind is not ClassKind.PLAIN and kind is not ClassKind.DATACLASS:
        raise _refuse(cls, cls.node, "is a dataclass with a special base")
    if options is None and kind is ClassKind.DATACLASS:
        raise _refuse(cls, cls.node, "inherits from a dataclass but is none", "Decorate it with `@dataclass`.")
    cls.kind, cls.base = ClassKind.DATACLASS if options is not None else kind, base
    options = options or {}
    cls.frozen, cls.ordered = options.get("frozen", False), options.get("order", False)
    own = block_definitions(cls.site.bundle, cls.node.body, cls)
    _check_body(cls, own)

    def in_body(node: ast.expr) -> Definition | None:
        return None if (scopes.dotted_name(node) or "").partition(".")[0] in own else resolve(node)

    cls.attributes = {
        name: decorated(found, in_body) if isinstance(found, Function) else found for name, found in own.items()
    }
    if cls.kind in ENUM_KINDS:
        cls.members = _members(cls, resolve)
        cls.attributes = {name: found for name, found in cls.attributes.items() if name not in cls.members}
    else:
        cls.fields = _fields(cls, resolve, options.get("kw_only", False))
    return cls


def _refuse(cls: Class, node: ast.stmt | ast.expr, problem: str, hint: str = _RESTATE) -> CodeRefusal:
    return CodeRefusal(Site(cls.site.bundle, node.lineno), f"the class `{cls.name}` {problem}", hint)


def _kind_and_base(cls: Class, resolve: Resolver) -> tuple[ClassKind, Class | type[BaseException] | None]:
    node = cls.node
    if node.keywords or getattr(node, "type_params", None):
        raise _refuse(cls, node, "has a metaclass or parameters")
    bases = [base for base in scopes.bases(node) if _external(resolve, base) not in ("typing.Generic", "abc.ABC")]
    names = tuple(_external(resolve, base) or "" for base in bases)
    if names in _BASES:
        return _BASES[names], None
    if len(names) == 1 and names[0] in EXCEPTIONS:
        return ClassKind.EXCEPTION, EXCEPTIONS[names[0]]
    base = resolve(bases[0]) if len(names) == 1 else None
    if isinstance(base, Class) and base.kind in (ClassKind.PLAIN, ClassKind.DATACLASS, ClassKind.EXCEPTION):
        return base.kind, base
    raise _refuse(cls, node, f"inherits from `{', '.join(map(ast.unparse, node.bases))}`, which cannot be read")


def _dataclass_options(cls: Class, resolve: Resolver) -> dict[str, bool] | None:
    options = None
    for node in cls.node.decorator_list:
        name = _external(resolve, node.func if isinstance(node, ast.Call) else node)
        if name in _NO_EFFECT:
            continue
        if name != "dataclasses.dataclass" or getattr(node, "args", None):
            raise _refuse(cls, node, f"has the decorator `{ast.unparse(node)}`, which may change it", "Remove it.")
        options = {}
        for keyword in getattr(node, "keywords", ()):
            value = getattr(keyword.value, "value", None)
            if not isinstance(value, bool) or (keyword.arg in ("eq", "init", "match_args") and not value):
                raise _refuse(cls, node, f"has the option `{ast.unparse(keyword)}`", "Remove it.")
            options[keyword.arg] = value
    return options


def _check_body(cls: Class, own: dict[str, Definition]) -> None:
    for node in cls.node.body:
        simple = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.Assign | ast.AnnAssign)
        if not simple and not isinstance(node, ast.Pass) and not isinstance(getattr(node, "value", 0), ast.Constant):
            raise _refuse(cls, node, "runs code in its body")
    for name in own:
        if cls.kind in (*ENUM_KINDS, ClassKind.NAMED_TUPLE):
            special = name.startswith("_") and name.endswith("_") and name not in _TEXT_METHODS
            understood = not special and (cls.kind is ClassKind.NAMED_TUPLE or name not in ("name", "value"))
        elif cls.kind is ClassKind.EXCEPTION:
            understood = not is_special(name) or name in PLAIN_SPECIALS
        else:
            understood = name not in _HOOKS
        if not understood:
            raise _refuse(cls, cls.node, f"defines `{name}`", "Remove it, or restate what it does as a plain method.")


def _members(cls: Class, resolve: Resolver) -> dict[str, int | str]:
    members: dict[str, int | str] = {}
    hint = "Give each member a whole number or a string of its own, or `auto()`."
    order = [scopes.bound_name(n) for s in cls.node.body if isinstance(s, ast.Assign) for n in ast.walk(s)]
    for name, found in sorted(cls.attributes.items(), key=lambda pair: (*order, pair[0]).index(pair[0])):
        if isinstance(found, Function) or (isinstance(found, Unreadable) and name not in order):
            continue
        if not isinstance(found, Constant) or name.startswith("_") or name not in order:
            raise _refuse(cls, cls.node, f"has `{name}`, which is not a plain member", hint)
        node, value = found.value, None
        for position, count in found.path:
            node = node.elts[position] if isinstance(node, ast.Tuple) and len(node.elts) == count else ast.Name("")
        match node:
            case ast.Constant(int() | str() as written):
                value = written
            case ast.UnaryOp() | ast.BinOp():
                value = _whole_number(node)
            case ast.Call(function, [], []) if _external(resolve, function) == "enum.auto" and not found.path:
                value = _automatic(cls, name, list(members.values()))
        wanted = {ClassKind.INT_ENUM: (int,), ClassKind.STR_ENUM: (str,)}.get(cls.kind, (int, str))
        if value is None or type(value) not in wanted or value in members.values():
            raise _refuse(cls, found.value, f"gives `{name}` a value that is computed or repeated", hint)
        members[name] = value
    if not members:
        raise _refuse(cls, cls.node, "has no members", hint)
    return members


def _whole_number(node: ast.expr) -> int | None:
    """Folds arithmetic on literals, as in `60 * 60` or `1 << 4`."""
    match node:
        case ast.Constant(int(written)) if written.bit_length() <= _MOST_BITS:
            return int(written)
        case ast.UnaryOp(ast.USub(), operand):
            return _whole_number(ast.BinOp(ast.Constant(0), ast.Sub(), operand))
        case ast.BinOp(left, op, right) if type(op) in _FOLDED:
            a, b = _whole_number(left), _whole_number(right)
            if a is not None and b is not None and (0 <= b <= _MOST_BITS or not isinstance(op, ast.LShift | ast.Pow)):
                return _whole_number(ast.Constant(_FOLDED[type(op)](a, b)))
    return None


def _automatic(cls: Class, name: str, earlier: list[int | str]) -> int | str | None:
    if cls.kind is ClassKind.STR_ENUM:
        return name.lower() if len(cls.node.bases) == 1 else None
    numbers = [value for value in earlier if isinstance(value, int)]
    # After numbers that do not rise, Python's versions differ.
    return None if numbers != earlier or numbers != sorted(numbers) else max(numbers, default=0) + 1


def _fields(cls: Class, resolve: Resolver, keyword_only: bool) -> tuple[Field, ...]:
    base = cls.base if isinstance(cls.base, Class) and cls.base.kind is cls.kind else None
    fields = {field.name: field for field in base.fields} if base else {}
    for node in cls.node.body:
        if not isinstance(node, ast.AnnAssign) or not isinstance(node.target, ast.Name):
            continue
        name, spelling = node.target.id, ast.unparse(node.annotation)
        if "ClassVar" in spelling or (cls.kind is ClassKind.PLAIN and "Final" in spelling and node.value):
            continue
        field = Field(name, Site(cls.site.bundle, node.lineno), node.annotation, node.value, None, keyword_only)
        if cls.kind is not ClassKind.PLAIN and cls.kind is not ClassKind.EXCEPTION:
            inherited = not node.value and any(name in other.attributes for other in cls.lineage())
            twice = isinstance(cls.attributes.get(name), Unreadable)
            if "InitVar" in spelling or "KW_ONLY" in spelling or inherited or twice:
                raise _refuse(cls, node, f"has `{name}`, which is not a plain field", "Write `name: type = default`.")
            if isinstance(node.value, ast.Call) and _external(resolve, node.value.func) == "dataclasses.field":
                field = _with_options(cls, field, node.value)
        fields[name] = field
    return tuple(fields.values())


def _with_options(cls: Class, field: Field, call: ast.Call) -> Field:
    given = {keyword.arg: keyword.value for keyword in call.keywords}
    init = getattr(given.pop("init", ast.Constant(True)), "value", None)
    if call.args or given.keys() - {"default", "default_factory", "repr", "metadata", "hash"} or type(init) is not bool:
        hint = "Keep only `default`, `default_factory` and `init`."
        raise _refuse(cls, call, f"gives `{field.name}` special options", hint)
    del cls.attributes[field.name]
    if "default" in given:
        cls.attributes[field.name] = Constant(f"{cls.name}.{field.name}", field.site, given["default"], (), cls)
    return replace(field, default=given.get("default"), factory=given.get("default_factory"), is_parameter=init)
