"""Reads an annotation as a `Type`. A type is never guessed: what is not understood is refused."""

import ast
from fractions import Fraction

from logic_actors.errors import Code
from logic_actors.language.errors import quote
from logic_actors.language.python import scopes
from logic_actors.language.python.codebase import Codebase
from logic_actors.language.python.definitions import (
    ENUM_KINDS,
    Class,
    ClassKind,
    CodeRefusal,
    Constant,
    External,
    Field,
    Site,
    Unreadable,
)
from logic_actors.language.python.types import (
    EnumType,
    ListType,
    NoneType,
    RecordType,
    ScalarType,
    SetType,
    TupleType,
    Type,
    UnionType,
)
from logic_actors.language.terms import BOOL, INT, REAL, STRING, BasicSort, Value

MOST_ITEMS = 256
_MOST_DEPTH = 16
_MOST_PARTS = 5000
_SCALARS = {"int": INT, "float": REAL, "bool": BOOL, "str": STRING}
_SORTS: dict[type, BasicSort] = {int: INT, Fraction: REAL, bool: BOOL, str: STRING}
_TYPING = ("builtins", "typing", "typing_extensions", "annotated_types")
KNOWN_TYPES = (
    "Use `int`, `float`, `bool`, `str`, `range(0, 8)`, a `Literal`, `T | None`, a tuple, an enum, a dataclass, "
    "a set of literals, or `Annotated[list[int], MaxLen(4)]`."
)


class UnknownType(CodeRefusal):
    """An annotation that names a type which is not modelled, such as `bytes` or an imported class."""


def read_annotation(codebase: Codebase, bundle: str, node: ast.expr) -> Type:
    return _TypeReader(codebase).read(Site(bundle, getattr(node, "lineno", 1)), node, 0)


class _TypeReader:
    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase
        self._parts = 0

    def read(self, site: Site, node: ast.expr, depth: int) -> Type:
        self._parts += 1
        if depth > _MOST_DEPTH or self._parts > _MOST_PARTS:
            problem = f"the type holds itself, is nested more than {_MOST_DEPTH} deep or has over {_MOST_PARTS:,} parts"
            raise CodeRefusal(site, problem, "Declare only the fields that your rules need.", Code.LIMIT)
        match node:
            case ast.Constant(None):
                return NoneType()
            case ast.Constant(str(text)):
                return self.read(site, _quoted(site, text), depth + 1)
            case ast.BinOp(op=ast.BitOr()):
                options: list[ast.expr] = []
                while isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
                    options.insert(0, node.right)
                    node = node.left
                return _union([self.read(site, option, depth + 1) for option in (node, *options)])
            case ast.Call(function, [_, *_] as ends, []) if self._word(site, function) == "range" and len(ends) <= 3:
                numbers = [self._whole(site, end) for end in ends]
                if 0 in numbers[2:] or not range(*numbers):
                    raise CodeRefusal(site, f"{quote(ast.unparse(node))} has no values", "Widen it.")
                return ScalarType(INT, range(*numbers))
            case ast.Subscript(head, inside):
                arguments = inside.elts if isinstance(inside, ast.Tuple) else [inside]
                if found := self._generic(site, self._word(site, head), arguments, depth + 1):
                    return found
            case ast.Name() | ast.Attribute():
                if found := self._named(site, node, depth + 1):
                    return found
        raise UnknownType(site, f"the type {quote(ast.unparse(node))} cannot be read", KNOWN_TYPES)

    def _word(self, site: Site, node: ast.expr) -> str | None:
        """Returns the name that Python or its `typing` module has for a node. Most need no import."""
        found = self._codebase.resolve_dotted(site.bundle, node)
        if isinstance(found, Unreadable):
            raise found.refusal()
        if isinstance(found, External):
            source, _, name = found.name.rpartition(".")
            return name if source in _TYPING else None
        return None if found else scopes.dotted_name(node)

    def _named(self, site: Site, node: ast.expr, depth: int) -> Type | None:
        word, found = self._word(site, node), self._codebase.resolve_dotted(site.bundle, node)
        if word in _SCALARS:
            return ScalarType(_SCALARS[word])
        if word in ("list", "List"):
            raise _unbounded(site, "int")
        if isinstance(found, Constant) and not found.path:
            return self.read(found.site, found.value, depth)
        if not isinstance(found, Class) or found.kind is ClassKind.EXCEPTION:
            return None
        if found.kind in ENUM_KINDS:
            return EnumType(found)
        if other := self._codebase.subclass(found):
            problem = f"a `{found.name}` may be of this subclass, which can behave differently"
            raise CodeRefusal(other, problem, "Declare the subclass itself, or remove it from the bundle.")
        if not found.fields:
            hint = "Annotate its fields in the class, as in `total: int`, or construct it in a function."
            raise CodeRefusal(found.site, f"the class `{found.name}` has no annotated fields", hint)
        return RecordType(found, tuple((field.name, self._field(field, depth)) for field in found.fields))

    def _field(self, field: Field, depth: int) -> Type:
        """A field that is written `due: int = None` can be `None`."""
        type = self.read(field.site, field.annotation, depth)
        is_none = isinstance(field.default, ast.Constant) and field.default.value is None
        return _union([NoneType(), type]) if is_none else type

    def _generic(self, site: Site, word: str | None, arguments: list[ast.expr], depth: int) -> Type | None:
        match word, arguments:
            case "Optional", [inner]:
                return _union([NoneType(), self.read(site, inner, depth)])
            case "Final", [inner]:
                return self.read(site, inner, depth)
            case "Union", [_, *_]:
                return _union([self.read(site, option, depth) for option in arguments])
            case "Literal", [_, *_]:
                return self._literal(site, arguments)
            case "tuple" | "Tuple", _:
                return TupleType(tuple(self.read(site, item, depth) for item in arguments))
            case "list" | "List" | "Sequence", [item]:
                raise _unbounded(site, ast.unparse(item))
            case "set" | "Set" | "frozenset" | "FrozenSet", [inner]:
                member = self.read(site, inner, depth)
                listed = isinstance(member, ScalarType) and (member.sort is BOOL or member.values)
                if isinstance(member, EnumType) or (
                    isinstance(member, ScalarType) and listed and not (member.values or ())[MOST_ITEMS:]
                ):
                    return SetType(member, frozen=word in ("frozenset", "FrozenSet"))
                problem = f"a set must be of an enum, or of at most {MOST_ITEMS} listed values"
                raise CodeRefusal(site, problem, 'Write `set[Literal["read", "write"]]`.')
            case "Annotated", [ast.Subscript(head, item), ast.Call(bound, [most], [])]:
                if self._word(site, head) in ("list", "List") and self._word(site, bound) == "MaxLen":
                    if not 0 <= (length := self._whole(site, most)) <= MOST_ITEMS:
                        problem = f"a list's bound must be from 0 to {MOST_ITEMS}"
                        raise CodeRefusal(site, problem, "Use a smaller `MaxLen`.", Code.LIMIT)
                    return ListType(self.read(site, item, depth), length)
            case "Annotated", [inner, *notes] if all(isinstance(note, ast.Constant) for note in notes):
                return self.read(site, inner, depth)
        return None

    def _literal(self, site: Site, nodes: list[ast.expr]) -> Type:
        by_sort: dict[BasicSort, dict[Value, None]] = {}
        options: list[Type] = []
        for node in nodes:
            if isinstance(node, ast.Constant) and node.value is None:
                options.append(NoneType())
            else:
                value = self._value(site, node, 0)
                by_sort.setdefault(_SORTS[type(value)], {})[value] = None
        return _union([*options, *(ScalarType(sort, tuple(values)) for sort, values in by_sort.items())])

    def _whole(self, site: Site, node: ast.expr) -> int:
        value = self._value(site, node, 0)
        if type(value) is not int:
            raise CodeRefusal(site, f"{quote(ast.unparse(node))} is no whole number", "Write the number itself.")
        return value

    def _value(self, site: Site, node: ast.expr, depth: int) -> Value:
        self._parts += depth > 0
        match node if depth < _MOST_DEPTH and self._parts < _MOST_PARTS else None:
            case ast.Constant(bool() | int() | str() | Fraction() as value):
                return value
            case ast.Constant(float(number)) if number - number == 0:
                return Fraction(repr(number))
            case ast.UnaryOp(ast.USub(), operand):
                if not isinstance(inner := self._value(site, operand, depth + 1), str):
                    return -inner
            case ast.BinOp(left, ast.Add() | ast.Sub() | ast.Mult() as op, right):
                a, b = self._value(site, left, depth + 1), self._value(site, right, depth + 1)
                if type(a) is int and type(b) is int and a.bit_length() + b.bit_length() < 4096:
                    return a + b if isinstance(op, ast.Add) else a - b if isinstance(op, ast.Sub) else a * b
            case ast.Name() | ast.Attribute():
                found = self._codebase.resolve_dotted(site.bundle, node)
                if isinstance(found, Unreadable):
                    raise found.refusal()
                if isinstance(found, Constant) and not found.path and not (found.owner and depth):
                    return self._value(found.site, found.value, depth + 1)
        raise CodeRefusal(site, f"{quote(ast.unparse(node))} is not a plain value", "Write the value itself.")


def _quoted(site: Site, text: str) -> ast.expr:
    try:
        return ast.parse(text[:1000].strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise CodeRefusal(site, f"the type {quote(text)} cannot be read", KNOWN_TYPES) from None


def _unbounded(site: Site, item: str) -> CodeRefusal:
    return CodeRefusal(site, "a list needs a bound on its length", f"Write `Annotated[list[{item}], MaxLen(4)]`.")


def _union(options: list[Type]) -> Type:
    flat = [one for option in options for one in (option.options if isinstance(option, UnionType) else (option,))]
    distinct = sorted(dict.fromkeys(flat), key=lambda option: not isinstance(option, NoneType))
    return distinct[0] if len(distinct) == 1 else UnionType(tuple(distinct))
