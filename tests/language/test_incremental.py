"""After any run of edits and undos, a program is what it would be if built from scratch."""

import random
from collections import Counter

import pytest

from logic_actors.language import lints
from logic_actors.language.errors import CompileError
from logic_actors.language.inputs import Facts, Key, Role, Sorts, Text
from logic_actors.language.program import Program
from logic_actors.language.terms import Term
from logic_actors.limits import Limits
from tests.support.programs import Bench, bundle, rule, rules

NUMERIC = ["{} < {}", "{} == {}", "{} + {} == {}", "{} <= {} + {}", "sum([{}, {}]) > {}", "{} < {} and {} < {}"] * 3
NUMERIC += ["{} > 0.5", "{} / 2 > {}", "{} % 2 == {}", "round({}) > {}"]
MIXED = [
    *NUMERIC[:6], *NUMERIC[-4:], "{}", "{} or {} > 1", "{} == 'admin'", "{} != 'admni'", "'a' in {}", "2 ** {} > {}",
    "f({}) > {}", "{} == red", "{} <= MAX", "{} + 1 > 0", "all({} > {} for k in [])",
]  # fmt: skip
SCRIPTS = ["(assert (> {} 0))", "(assert (= (f {}) MAX))", "(declare-const {0} Real) (assert (> {0} 0))"]
BUNDLES = {
    "pydecl": ["{}: int", "{}: float\n{}: bool", "{}: range(3)", "{}: Literal[1, 2]", "{}: Literal['admin']"],
    "smt2": [
        "(declare-fun f (Int) Int)", "(define-fun f ((k Real)) Real (+ k {}))", "(define-fun MAX () Int {})",
        "(define-fun MAX () Int (f 1))", "(define-fun f ((k Int)) Int MAX)", "(declare-const {} Int)",
        "(declare-datatype Colour ((red)))", "(declare-datatype Colour ((red) (blue)))", "(declare-const {} Colour)",
        "(define-sort Colour () Int)", "(define-const {} Bool true)",
    ],
}  # fmt: skip
VALUES = [1, 0.5, True, "1", "0.5", "true", "admin", "red", "?", "?t", "?t", "?t:Int", "?:Real"]
NAMES = ["alpha", "alpah", "a", "b", "c", "d", "e", "g"]


def random_change(rng):
    names, pick = rng.choices(NAMES, k=4), rng.random()
    if pick < 0.2:
        lang = rng.choice(["pydecl", "smt2", "smt2"])
        key, source = bundle(str(rng.randrange(4))), Text(lang, rng.choice(BUNDLES[lang]).format(*names))
    elif pick < 0.35:
        key = Key(rng.choice([Role.FACTS, Role.EXPECTATION_FACTS]))
        source = Facts({name: rng.choice(VALUES) for name in names[:2]})
    elif pick < 0.4:
        key, source = Key(Role.SORTS, str(rng.randrange(2))), Sorts({names[0]: rng.choice(["Int", "Real", "Bool"])})
    else:
        lang, forms = ("smt2", SCRIPTS) if pick < 0.47 else ("pyexpr", MIXED)
        key, source = rule(str(rng.randrange(6))), Text(lang, rng.choice(forms).format(*names))
    return key, None if rng.random() < 0.3 else source


def shape(term):
    return (term.op, term.sort, *map(shape, term.args)) if isinstance(term, Term) else term


def state(program, keys):
    return (
        {n: (program.sort_of(n), program.int_by_default(n), set(program.users(n))) for n in program.names()},
        {
            key: [(f.names, shape(f.term), f.script, f.shared, f.needs, f.label) for f in program.formulas(key)]
            for key in keys
        },
        {declaration.symbols for declaration in program.all_declarations()},
        len(lints.similar_names(program)),
    )


def from_scratch(sources):
    program = Program(Limits())
    program.edit(sources)
    return program


def declarations(program):
    """For each symbol, what Z3 would have to parse to know it."""
    entries = program.linker.namespace.table.entries
    return {
        symbol: [
            entries[one.symbols[0]].canonical if one.key else one.command for one in program.declarations_for(symbol)
        ]
        for declaration in program.all_declarations()
        for symbol in declaration.symbols
    }


def test_edits_and_undos_leave_what_a_fresh_program_has(seed, rounds):
    rng, seen = random.Random(seed), Counter()
    for _ in range(rounds(15, 1000)):
        program, sources, undoable = Program(Limits()), {}, []
        for _ in range(60):
            if undoable and rng.random() < 0.2:
                edit, sources, formulas = undoable.pop()
                program.undo(edit)
                assert {key: program.formulas(key) for key in sources} == formulas
            else:
                changes = dict(random_change(rng) for _ in range(rng.choice([1, 1, 2, 3])))
                after = {key: source for key, source in (sources | changes).items() if source}
                formulas = {key: program.formulas(key) for key in sources}
                sorts, declared = {name: program.sort_of(name) for name in program.names()}, declarations(program)
                try:
                    edit = program.edit(changes, keep_definitions=(strict := rng.random() < 0.5))
                except CompileError as error:
                    seen["refused"] += 1
                    assert error.key in changes and error.hint
                    if not (strict and "would be gone" in error.problem):
                        with pytest.raises(CompileError):
                            from_scratch(after)
                else:
                    seen["accepted"] += 1
                    lints.likely_typos(program, edit, changes)
                    now, known = {name: program.sort_of(name) for name in program.names()}, declarations(program)
                    moves = {name: (sorts.get(name), now.get(name)) for name in sorts | now}
                    assert edit.resorted == {name: move for name, move in moves.items() if move[0] != move[1]}
                    assert edit.redefined >= {s for s in declared | known if declared.get(s) != known.get(s)}
                    assert all(edit.recompiled.get(key, program.formulas(key)) == formulas[key] for key in formulas)
                    stale = {key for symbol in edit.redefined for key in program.users(symbol) if key.role is Role.RULE}
                    assert stale <= edit.recompiled.keys()
                    undoable.append((edit, sources, formulas))
                    sources = after
            shuffled = dict(rng.sample(list(sources.items()), len(sources)))
            assert state(program, sources) == state(from_scratch(shuffled), sources), sources
    assert min(seen.values()) > seen.total() / 8


def test_real_spreads_and_recedes_through_a_large_web_of_rules(seed, rounds):
    rng, bench, texts = random.Random(seed), Bench(), {}
    for _ in range(rounds(400, 20_000)):
        changes = {}
        for _ in range(rng.choice([1, 1, 4])):
            place = rng.randrange(40)
            names = [f"x{place + rng.randrange(3)}" for _ in range(4)]
            text = rng.choice(NUMERIC[:18] * 2 + NUMERIC).format(*names)
            changes[f"r{place}_{rng.randrange(2)}"] = None if rng.random() < 0.2 else text
        edit = bench.put(**changes)
        if rng.random() < 0.3:
            bench.undo(edit)
        else:
            texts = {id: text for id, text in (texts | changes).items() if text}
        if rng.random() < 0.3:
            assert bench.sorts() == Bench(**texts).sorts()


@pytest.mark.parametrize("first", ["x0 > 0", "x0 > 0.5"])
def test_an_edit_in_a_connected_model_touches_only_its_neighbours(first, monkeypatch):
    links = {f"r{k}": f"x{k} <= x{k + 1} + 1" for k in range(1000)}
    bench = Bench(first=first, **links, **{f"s{k}": f"x{k} < x{k + 2}" for k in range(999)})
    propagator, visited = type(bench.linker.namespace.inference._reals), []
    nearby = propagator._nearby
    monkeypatch.setattr(propagator, "_nearby", lambda *given: (visited.append(name) or name for name in nearby(*given)))
    changes = [{"r500": None}, {"s500": None}, {"s500": None, "r501": None}, {"r9": "x9 <= x10"}, {"first": first}]
    for change in changes * 5:
        edit = bench.put(**change)
        assert edit.recompiled.keys() == rules(**change).keys() and not edit.resorted
        bench.undo(edit)
    assert len(visited) < 20 * 5 * len(changes)


def test_sets_sorts_says_whether_dropping_rules_changes_a_sort(seed):
    rng, seen = random.Random(seed), set()
    forms = [*NUMERIC, "{} == {}", "{} == 'admin'", "{}"]
    for _ in range(300):
        texts = {rule(str(k)): Text("pyexpr", rng.choice(forms).format(*rng.choices(NAMES, k=4))) for k in range(6)}
        program, dropped = Program(Limits()), rng.sample(list(texts), rng.randrange(1, 3))
        try:
            program.edit(texts)
            said = program.sets_sorts(dropped)
            edit = program.edit(dict.fromkeys(dropped))
        except CompileError:
            continue
        assert said == any(None not in sorts for sorts in edit.resorted.values()), (texts, dropped)
        seen.add(said)
    assert seen == {True, False}
