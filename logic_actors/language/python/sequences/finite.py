"""Lists the values of terms that have only a few, so that text and sets need no theory of their own in the solver."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any

from logic_actors.language import term_builders as build
from logic_actors.language.python.symbolic.intervals import Intervals
from logic_actors.language.python.symbolic.values import Member, Symbolic
from logic_actors.language.term_values import literals_of
from logic_actors.language.terms import BOOL, INT, STRING, Term, Value

MOST_MEMBERS = 32


def subterms(roots: Iterable[Term]) -> Iterator[Term]:
    """Yields each term once, after its parts."""
    seen: set[Term] = set()
    stack = [(root, False) for root in roots]
    while stack:
        term, is_ready = stack.pop()
        if is_ready:
            yield term
        elif term not in seen:
            seen.add(term)
            stack += [(term, True), *((part, False) for part in term.args if isinstance(part, Term))]


def variables_in(roots: Iterable[Term]) -> dict[str, Term]:
    return {term.args[0]: term for term in subterms(roots) if term.op == "var"}


def index_among(term: Term, literals: Sequence[Value]) -> Term:
    return _at_leaves(term, lambda leaf: build.literal(literals.index(leaf.args[0])))


def _at_leaves(root: Term, change: Callable[[Term], Term]) -> Term:
    @cache
    def visit(term: Term) -> Term:
        return build.choice(term.args[0], *map(visit, term.args[1:])) if term.op == "ite" else change(term)

    return visit(root)


def without_text(roots: Sequence[Term]) -> list[Term]:
    """Returns the same terms, with each equation between choices of literal text as a choice of truths."""
    made: dict[Term, Term] = {}
    for term in subterms(roots):
        args = tuple(made[part] if isinstance(part, Term) else part for part in term.args)
        if term.op == "=" and args[0].sort is STRING and all(map(literals_of, args)):
            made[term] = _same_literal(*args)
        else:
            made[term] = term if args == term.args else Term(term.op, args, term.sort)
    return [made[root] for root in roots]


def _same_literal(left: Term, right: Term) -> Term:
    return _at_leaves(left, lambda one: _at_leaves(right, lambda other: build.equality(one, other)))


def members_of(keys: Iterable[Symbolic]) -> dict[Hashable, Symbolic] | None:
    """Returns every value that these keys can have, if they are few and all of one type."""
    found: dict[Hashable, Symbolic] = {}
    kinds: set[object] = set()
    for key in keys:
        if isinstance(key, Member):
            kinds.add(key.cls)
            found |= {k: Member(key.cls, build.literal(k)) for k in range(len(key.cls.members))}
        elif isinstance(key, Term) and (values := _values_of(key)):
            kinds.add(key.sort)
            found |= {value: build.literal(value) for value in values}
        else:
            return None
    return found if len(kinds) <= 1 and len(found) <= MOST_MEMBERS else None


def _values_of(term: Term) -> Sequence[Value] | None:
    if term.sort is not INT:
        return (False, True) if term.sort is BOOL else literals_of(term) if term.sort is STRING else None
    low, high = Intervals(lambda name: None).of(term)
    return literals_of(term) or (range(int(low), int(high) + 1) if high - low < MOST_MEMBERS else None)


def is_member(key: Any, member: Any) -> Term:
    return build.equality(key.index, member.index) if isinstance(key, Member) else build.equality(key, member)
