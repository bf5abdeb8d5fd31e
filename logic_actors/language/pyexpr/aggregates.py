"""Lowers operations on collections: sums, quantifiers, extremes, membership and look-ups."""

from collections.abc import Sequence
from itertools import combinations

from logic_actors.language import term_builders as build
from logic_actors.language.errors import quote, unsupported
from logic_actors.language.pyexpr.arithmetic import add_up
from logic_actors.language.pyexpr.context import Lowerer, LoweringContext, check_alike, noun
from logic_actors.language.pyexpr.iteration import Step, is_unordered, members, read_range, steps
from logic_actors.language.pyexpr.syntax import COLLECTIONS, Node
from logic_actors.language.term_builders import FALSE, ONE, TRUE, ZERO
from logic_actors.language.terms import BOOL, INT, STRING, Term

Pair = tuple[Term, Term]


def short_circuit(context: LoweringContext, decisive: bool, parts: Sequence[Pair]) -> Term:
    """Lowers Python's `or` (if `decisive` is True) or `and`. Each part is a value and when that is defined."""
    connect = build.disjunction if decisive else build.conjunction

    def in_turn(first: Pair, second: Pair) -> Pair:
        goes_on = build.negation(first[0]) if decisive else first[0]
        return connect((first[0], second[0])), build.conjunction((first[1], build.implication(goes_on, second[1])))

    for _, defined in parts:
        if defined is not TRUE:
            context.require(build.balanced(parts, in_turn)[1])
            break
    return connect([value for value, _ in parts])


def _first_decisive(context: LoweringContext, decisive: bool, source: Node, parts: Sequence[Pair]) -> Term:
    if is_unordered(source) and any(defined is not TRUE for _, defined in parts):
        problem = "a set has no order, so whether this raises before it stops is left to chance"
        raise unsupported(problem, "Loop over a list instead.", source.at)
    return short_circuit(context, decisive, parts)


def _quantify(context: LoweringContext, node: Node) -> Term:
    parts = []
    for step in steps(context, node.args[0]):
        value = context.as_condition(step.value, step.node)
        counted = (
            build.conjunction((step.present, value)) if node.op == "any" else build.implication(step.present, value)
        )
        parts.append((counted, step.defined))
    return _first_decisive(context, node.op == "any", node.args[0], parts)


def contains(context: LoweringContext, member: Term, member_node: Node, source: Node) -> Term:
    if source.op == "range":
        check_alike(member, ZERO, member_node)
        inside = read_range(context, source).holds(whole := build.floor(member))
        return inside if member.sort is INT else build.conjunction((build.equality(whole, member), inside))
    if source.op not in COLLECTIONS:
        return _substring(context, member, member_node, source)
    if source.op == "display":
        # Repeats make no difference here, so a set need not be rid of them.
        source = Node("display", source.at, source.args, "list")
    parts = []
    for step in steps(context, source):
        if step.present is FALSE:
            parts.append((FALSE, step.defined))
        else:
            check_alike(member, step.value, step.node)
            parts.append((build.conjunction((step.present, build.equality(member, step.value))), step.defined))
    return _first_decisive(context, True, source, parts)


def _substring(context: LoweringContext, part: Term, part_node: Node, source: Node) -> Term:
    text = context.lower(source)
    if text.sort is not STRING:
        what = quote(source.value) if source.op == "name" else noun(text)
        raise unsupported(
            f"{what} is not known to be a string, and a name cannot stand for a collection",
            "Write the members in place (`x in ['a', 'b']`), use one Bool a member (`can_write`), "
            "or declare the name as `str` to look for a substring.",
            source.at,
        )
    context.as_string(part, part_node)
    if part.op == text.op == "lit":
        return build.literal(part.args[0] in text.args[0])
    return Term("str.contains", (text, part), BOOL)


def _sum(context: LoweringContext, node: Node) -> Term:
    found = members(context, node.args[0])
    terms = [build.choice(step.present, context.as_count(step.value, step.node), ZERO) for step in found]
    return add_up(context, terms + [context.number(start) for start in node.args[1:]], node)


def _length(context: LoweringContext, node: Node) -> Term:
    source = node.args[0]
    if source.op in COLLECTIONS and source.value != "generator":
        return add_up(context, [build.choice(step.present, ONE, ZERO) for step in members(context, source)], node)
    text = context.as_string(context.lower(source), source)
    return build.literal(len(text.args[0])) if text.op == "lit" else Term("str.len", (text,), INT)


def _extreme(context: LoweringContext, node: Node) -> Term:
    def better(first: Pair, second: Pair) -> Pair:
        beats = build.ordering("<=" if node.op == "min" else ">=", first[1], second[1])
        wins = build.conjunction((first[0], build.implication(second[0], beats)))
        return build.disjunction((first[0], second[0])), build.choice(wins, first[1], second[1])

    found = [(step.present, context.as_number(step.value, step.node)) for step in members(context, node.args[0])]
    present, best = build.balanced(found, better) if found else (FALSE, ZERO)
    if len(node.args) > 1:
        return build.choice(present, best, context.number(node.args[1]))
    context.require(present)
    return best


def _parity(context: LoweringContext, node: Node) -> Term:
    found = members(context, node.args[0])
    terms = [build.conjunction((step.present, context.as_condition(step.value, step.node))) for step in found]
    return build.balanced(terms or [FALSE], build.exclusive)


def _distinct(context: LoweringContext, node: Node) -> Term:
    found = members(context, node.args[0])
    for step in found:
        check_alike(found[0].value, step.value, step.node)
    values = [step.value for step in found]
    if len(found) > 2 and all(step.present is TRUE for step in found):
        mixed = len({value.sort for value in values}) > 1
        return Term("distinct", tuple(map(build.to_real, values) if mixed else values), BOOL)
    context.spend(len(found) ** 2 // 2, node)
    repeats = [
        build.conjunction((a.present, b.present, build.equality(a.value, b.value))) for a, b in combinations(found, 2)
    ]
    return build.negation(build.disjunction(repeats))


def _look_up(context: LoweringContext, node: Node) -> Term:
    table, key_node = node.args
    entries = _by_key(context, table, key_node) if table.op == "dict" else _by_position(context, table, key_node)
    if not entries:
        raise unsupported("the table is empty, so this always raises", "Give it at least one entry.", node.at)
    for entry in entries:
        check_alike(entries[0].value, entry.value, entry.node, "in one table with")

    def later_wins(first: Pair, second: Pair) -> Pair:
        return build.disjunction((first[0], second[0])), build.choice(second[0], second[1], first[1])

    context.require(build.disjunction([entry.present for entry in entries]))
    return build.balanced([(entry.present, entry.value) for entry in entries], later_wins)[1]


def _by_key(context: LoweringContext, table: Node, key_node: Node) -> list[Step]:
    terms = [context.lower(part) for part in table.args]
    key, entries = context.lower(key_node), []
    for k in range(0, len(terms), 2):
        check_alike(key, terms[k], table.args[k])
        entries.append(Step(build.equality(key, terms[k]), terms[k + 1], table.args[k + 1]))
    return entries


def _by_position(context: LoweringContext, table: Node, key_node: Node) -> list[Step]:
    hint = "Index a list or a dict written in place, one level deep: `[10, 20][i]`, `{'a': 1}[key]`."
    if table.op not in COLLECTIONS or table.value == "generator" or is_unordered(table):
        raise unsupported("this cannot be indexed", hint, table.at)
    found = members(context, table)
    if any(step.present is not TRUE for step in found):
        raise unsupported("a list whose length varies cannot be indexed", hint, table.at)
    index = context.whole(key_node)
    return [
        step._replace(
            present=build.disjunction([build.equality(index, build.literal(place)) for place in (k, k - len(found))])
        )
        for k, step in enumerate(found)
    ]


def _misplaced(context: LoweringContext, node: Node) -> Term:
    hint = "Use it after `in`, index it, or give it to `sum`, `all`, `any`, `min`, `max` or `distinct`."
    if node.op == "dict":
        hint = "Look a key up in it, as in `{'a': 1}[key]`. To test for a key, write `key in ['a']`."
    raise unsupported("a collection stands where one value belongs", hint, node.at)


RULES: dict[str, Lowerer] = {
    "all": _quantify,
    "any": _quantify,
    "sum": _sum,
    "len": _length,
    "min": _extreme,
    "max": _extreme,
    "xor": _parity,
    "distinct": _distinct,
    "index": _look_up,
    **dict.fromkeys((*COLLECTIONS, "dict"), _misplaced),
}
