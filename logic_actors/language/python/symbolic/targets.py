"""Binds the targets of assignments and loops, and the patterns of `match`."""

import ast
from collections.abc import Sequence
from functools import partial
from typing import cast

from logic_actors.language.python.definitions import Class, ClassKind
from logic_actors.language.python.symbolic import containers
from logic_actors.language.python.symbolic.attributes import get_attribute, is_instance, set_attribute
from logic_actors.language.python.symbolic.comparisons import identical
from logic_actors.language.python.symbolic.iteration import new_list, with_items
from logic_actors.language.python.symbolic.machine import Action, PathMachine
from logic_actors.language.python.symbolic.names import frame_of, literal
from logic_actors.language.python.symbolic.operators import compare
from logic_actors.language.python.symbolic.values import ListValue, RangeValue, Symbolic, TupleValue
from logic_actors.language.term_builders import FALSE, TRUE
from logic_actors.language.terms import Term


def bind_name(machine: PathMachine, name: str, value: Symbolic) -> None:
    frame = frame_of(machine, name)
    if frame is None:
        problem = f"this rebinds the top-level `{name}`, which then has no known value"
        raise machine.refusal(problem, "Return the new value, or keep it in a field of an object.")
    machine.changes += frame is not machine.frame
    machine.bind(frame, name, value)


def index_of(machine: PathMachine, target: ast.Subscript) -> Symbolic:
    if isinstance(target.slice, ast.Slice):
        raise machine.refusal("changing a slice is not supported", "Build a new list.")
    return machine.evaluate(target.slice)


def store(
    machine: PathMachine, target: ast.Attribute | ast.Subscript, owner: Symbolic, index: Symbolic, value: Symbolic
) -> None:
    if isinstance(target, ast.Attribute):
        machine.each(owner, lambda one: set_attribute(machine, one, target.attr, value))
    else:
        machine.changes += 1
        machine.each(owner, lambda one: containers.set_item(machine, one, index, value))


def assign(machine: PathMachine, target: ast.expr, value: Symbolic) -> None:
    match target:
        case ast.Name(name):
            bind_name(machine, name, value)
        case ast.Attribute():
            store(machine, target, machine.evaluate(target.value), None, value)
        case ast.Subscript():
            store(machine, target, machine.evaluate(target.value), index_of(machine, target), value)
        case ast.Tuple(targets) | ast.List(targets):
            with_items(machine, value, partial(_unpack, machine, targets))
        case _:
            raise machine.unsupported("this target")


def _fitted(items: Sequence[Symbolic], count: int, star: int | None) -> list[Symbolic] | None:
    """Returns one value for each of `count` targets, of which one may be starred, or None if they do not fit."""
    if star is None:
        return list(items) if len(items) == count else None
    end = len(items) - (count - star - 1)
    return [*items[:star], new_list(items[star:end]), *items[end:]] if end >= star else None


def _unpack(machine: PathMachine, targets: list[ast.expr], items: Sequence[Symbolic]) -> None:
    star = next((k for k, target in enumerate(targets) if isinstance(target, ast.Starred)), None)
    values = _fitted(items, len(targets), star)
    if values is None:
        machine.throw(ValueError)
    for target, value in zip(targets, values, strict=True):
        assign(machine, target.value if isinstance(target, ast.Starred) else target, value)


def match_pattern(machine: PathMachine, pattern: ast.pattern, subject: Symbolic) -> Term:
    """Returns whether a value fits a pattern, and binds the pattern's names where it does."""
    captures: list[tuple[str, Symbolic]] = []

    def bind_all() -> Term:
        for name, value in captures:
            bind_name(machine, name, value)
        return TRUE

    return _match(machine, [(pattern, subject)], captures, bind_all)


def _match(
    machine: PathMachine, work: list[tuple[ast.pattern, Symbolic]], captures: list[tuple[str, Symbolic]], done: Action
) -> Term:
    """Matches each pair in turn. Names are bound only once all have matched, as CPython does."""
    if not work:
        return cast(Term, done())
    (pattern, subject), rest = work[0], work[1:]
    machine.spend(1)

    def then(condition: Term, more: Sequence[tuple[ast.pattern, Symbolic]] = ()) -> Term:
        machine.probe(condition)
        return cast(
            Term, machine.branch(condition, lambda: _match(machine, [*more, *rest], captures, done), lambda: FALSE)
        )

    match pattern:
        case ast.MatchValue(value):
            return then(compare(machine, ast.Eq(), subject, machine.evaluate(value)))
        case ast.MatchSingleton(constant):
            return then(identical(machine, subject, literal(machine, constant)))
        case ast.MatchAs(name=name) | ast.MatchStar(name=name):
            inner, mark = getattr(pattern, "pattern", None), len(captures)
            captures += [(name, subject)] if name else []
            try:
                return then(TRUE, [(inner, subject)] if inner else [])
            finally:
                del captures[mark:]
        case ast.MatchOr(options) if not any(map(_binds, options)):
            found = FALSE
            for option in options:
                test = partial(match_pattern, machine, option, subject)
                found = cast(Term, machine.branch(found, lambda: TRUE, test))
            return then(found)
        case ast.MatchSequence(patterns):
            star = next((k for k, part in enumerate(patterns) if isinstance(part, ast.MatchStar)), None)

            def by_items(items: Sequence[Symbolic]) -> Term:
                values = _fitted(items, len(patterns), star)
                return FALSE if values is None else then(TRUE, list(zip(patterns, values, strict=True)))

            def sequence(value: Symbolic) -> Symbolic:
                if not isinstance(value, Term | TupleValue | ListValue | RangeValue | None) and not hasattr(
                    value, "cls"
                ):
                    raise machine.unsupported("a sequence pattern", value)
                is_sequence = isinstance(value, TupleValue | ListValue | RangeValue)
                return with_items(machine, value, by_items) if is_sequence else FALSE

            return cast(Term, machine.each(subject, sequence))
        case ast.MatchClass():
            wanted = machine.evaluate(pattern.cls)

            def instance(value: Symbolic) -> Term:
                if is_instance(machine, value, wanted) is FALSE:
                    return FALSE
                return then(TRUE, _class_parts(machine, pattern, wanted, value))

            return cast(Term, machine.each(subject, instance))
    raise machine.refusal("this pattern is not supported", "Match on values, or restate it with `if`.")


def _binds(pattern: ast.pattern) -> bool:
    return any(getattr(node, "name", None) for node in ast.walk(pattern))


def _class_parts(
    machine: PathMachine, pattern: ast.MatchClass, wanted: Symbolic, value: Symbolic
) -> list[tuple[ast.pattern, Symbolic]]:
    parts = pattern.patterns + pattern.kwd_patterns
    if not parts or (isinstance(value, Term) and len(pattern.patterns) == len(parts) == 1):
        return [(part, value) for part in parts]
    is_record = isinstance(wanted, Class) and wanted.kind in (ClassKind.DATACLASS, ClassKind.NAMED_TUPLE)
    if isinstance(wanted, Class) and is_record and not machine.codebase.attribute(wanted, "__match_args__"):
        names = [field.name for field in wanted.parameters if not field.keyword_only][: len(pattern.patterns)]
        names += pattern.kwd_attrs
        if len({field.name for field in wanted.fields}.intersection(names)) == len(parts):
            return [(part, get_attribute(machine, value, name)) for part, name in zip(parts, names, strict=True)]
    raise machine.refusal("this pattern is not supported", "Match on values, or restate it with `if`.")
