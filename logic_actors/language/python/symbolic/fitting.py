"""Tells when a type has a value that equals a symbolic one, so that `name == value` has a solution."""

from collections.abc import Callable

from logic_actors.language import term_builders as build
from logic_actors.language.python import types
from logic_actors.language.python.definitions import ClassKind
from logic_actors.language.python.symbolic import values as symbolic
from logic_actors.language.python.symbolic.comparisons import has_item, plain
from logic_actors.language.python.symbolic.flatten import parts
from logic_actors.language.python.symbolic.values import Symbolic, options_of
from logic_actors.language.term_builders import FALSE, TRUE
from logic_actors.language.term_values import literals_of
from logic_actors.language.terms import BOOL, INT, REAL, STRING, Term


def fits(type: types.Type, value: Symbolic) -> Term:
    """The value must be a snapshot, whose containers hold their `initial` contents."""
    return _for_each(value, lambda option: _fits(type, option))


def is_whole(value: Symbolic) -> Term:
    """Returns a term that is false where the value is a number with a fraction."""
    return _for_each(value, lambda option: _is_whole(option) if isinstance(option, Term) else TRUE)


def _for_each(value: Symbolic, test: Callable[[Symbolic], Term]) -> Term:
    return build.conjunction([build.implication(guard, test(option)) for guard, option in options_of(value)])


def _fits(type: types.Type, value: Symbolic) -> Term:
    match type, value:
        case types.UnionType(options), _:
            return build.disjunction([_fits(option, value) for option in options])
        case types.NoneType(), None:
            return TRUE
        case types.EnumType(cls), symbolic.Member() if value.cls is cls:
            return TRUE
        case types.EnumType(cls), _:
            members = [plain(symbolic.Member(cls, build.literal(k))) for k in range(len(cls.members))]
            return build.disjunction([_equal(member, plain(value)) for member in members])
        case types.ScalarType(), _ if isinstance(term := plain(value), Term):
            return _scalar_fits(type, term)
        case types.ListType(item, most), symbolic.ListValue(cells):
            each = [build.implication(has_item(cells, k), fits(item, cell)) for k, cell in enumerate(cells.items)]
            return build.conjunction([build.negation(has_item(cells, most)), *each])
        case types.SetType(item), symbolic.SetValue(entries):
            return build.conjunction([build.implication(entry.present, fits(item, entry.key)) for entry in entries])
        case types.RecordType(cls, fields), symbolic.Instance() if value.cls is cls and cls.kind is ClassKind.DATACLASS:
            return build.conjunction([fits(part, value.initial.get(field)) for field, part in fields])
        case types.TupleType() | types.RecordType(), symbolic.TupleValue(items):
            is_tuple = isinstance(type, types.TupleType) or type.cls.kind is ClassKind.NAMED_TUPLE
            if is_tuple and len(wanted := parts(type)) == len(items):
                return build.conjunction([fits(part, item) for (_, part), item in zip(wanted, items, strict=True)])
    return FALSE


def _scalar_fits(type: types.ScalarType, term: Term) -> Term:
    if (type.sort is STRING) != (term.sort is STRING):
        return FALSE
    if isinstance(values := type.values, range):
        number, (low, high) = build.floor(_number(term)), sorted((values[0], values[-1]))
        within = build.ordering(">=", number, build.literal(low)), build.ordering("<=", number, build.literal(high))
        step = build.euclidean("mod", build.total(number, build.literal(-low)), abs(values.step))
        return build.conjunction([_is_whole(term), *within, build.equality(step, build.ZERO)])
    if values is None and type.sort is BOOL and term.sort is not BOOL:
        values = (False, True)
    if values is not None:
        if (listed := literals_of(term)) and all(each in values for each in listed):
            return TRUE
        return build.disjunction([_equal(build.literal(each), term) for each in values])
    return _is_whole(term) if type.sort is INT else TRUE


def _is_whole(term: Term) -> Term:
    return build.equality(build.floor(term), term) if term.sort is REAL else TRUE


def _equal(one: Symbolic, other: Symbolic) -> Term:
    if not (isinstance(one, Term) and isinstance(other, Term)) or (one.sort is STRING) != (other.sort is STRING):
        return FALSE
    return build.equality(_number(one), _number(other))


def _number(term: Term) -> Term:
    return build.choice(term, build.ONE, build.ZERO) if term.sort is BOOL else term
