"""The shortcuts for models with many expectations, against deciding each expectation alone and against brute force."""

import itertools
import random
from functools import cache

import pytest
import z3

from logic_actors.language.inputs import Lang, Text
from logic_actors.model.items import ExpectationKind
from logic_actors.model.views import Detail
from logic_actors.solver.protocol import Order, Sync
from logic_actors.solver.requests import Check, Expected, Hypothesis, Statement
from logic_actors.solver.worker.analysis import joint_proofs, scheduling
from logic_actors.solver.worker.backend.engine import Engine
from logic_actors.solver.worker.serve import carry_out
from logic_actors.solver.worker.state import SolverState
from logic_actors.solver.worker.watchdog import Watchdog


@pytest.fixture(autouse=True)
def z3_timeout():
    """No watchdog thread runs here to interrupt a check that never ends."""
    former = z3.get_param("timeout")
    z3.set_param("timeout", 5000)
    yield
    z3.set_param("timeout", former)


class Model:
    """A solver in this process, so that a test can count its queries or switch a shortcut off."""

    def __init__(self, limits, rules, claims):
        self.state, self.revision = SolverState(Engine(Watchdog()), limits), None
        self.store(rules, claims)

    def store(self, rules, claims=(), **marks):
        changes = {id: Statement(False, Lang.PYEXPR, text, **marks) for id, text in rules.items()}
        changes |= {f"e{k}": each for k, each in enumerate(claims)}
        sync, self.revision = Sync(self.revision, changes, {}), (self.revision or 0) + 1
        return self.check(sync=sync)

    def check(self, rules=(), removed=(), sync=None):
        texts = {id: Text(Lang.PYEXPR, text) for id, text in dict(rules).items()}
        request = Check(Hypothesis(set_rules=texts, remove_rules=tuple(removed)), Detail.COMPACT)
        result = carry_out(self.state, Order(self.revision, sync, request, 60, 120, 0, ())).outcome
        self.state.take_back()
        self.state.tidy()
        return result


def expected(kind, claim):
    return Expected(ExpectationKind(kind), claim=Text(Lang.PYEXPR, claim))


def always(*claims):
    return [expected("always", claim) for claim in claims]


def codes(result):
    return {warning.code for warning in result.warnings}


@pytest.fixture
def sizes(monkeypatch):
    """The number of formulas in each query that goes to Z3."""
    found, quickly = [], Engine.quickly
    monkeypatch.setattr(
        Engine, "quickly", lambda self, formulas, until: found.append(len(formulas)) or quickly(self, formulas, until)
    )
    return found


@pytest.mark.parametrize("setting", [{"s": "limit == 1000"}, {"s": "limit == 2 * base", "b": "base == 500"}])
def test_a_shared_setting_joins_no_expectations_until_it_changes(limits, sizes, setting):
    rules = setting | {f"r{k}": f"0 <= v{k} <= limit" for k in range(80)}
    model = Model(limits, rules, always(*(f"v{k} <= 1000" for k in range(80))))
    sizes.clear()
    assert model.check({"r1": "0 <= v1 <= 900"}).verdict == "holds"
    assert len(sizes) < 10 and max(sizes) < 10
    assert model.check({"r1": "0 <= v1 <= limit + 1"}).broken == ["e1"]
    last = list(setting)[-1]
    assert len(model.check({last: setting[last] + " + 1"}).broken) == 80
    assert len(model.store({last: setting[last] + " + 1"}).baseline.expectations.failing) == 80


def test_a_setting_that_a_relation_names_is_no_constant_for_it(limits):
    entails = Expected(ExpectationKind.ENTAILS, a_ref="low", b_ref="s")
    model = Model(limits, {"s": "limit == 5", "low": "limit >= 5", "cap": "limit <= w <= 5"}, [entails])
    assert model.check({"cap": "limit <= w <= 6"}).broken == ["e0"]
    model = Model(limits, {"s": "limit == 5", "low": "limit >= 5"}, [entails])
    assert model.check({"cap": "limit <= w <= 5"}).verdict == "fixes"
    assert not model.store({"cap": "limit <= w <= 5"}).baseline.is_bad


@pytest.mark.parametrize("kind", ["always", "never"])
def test_an_edit_that_reaches_many_expectations_takes_few_queries(limits, sizes, kind):
    rules = {"r": "0 <= load <= 10"} | {f"d{k}": f"cost{k} == load + {k}" for k in range(30)}
    sign = "<=" if kind == "always" else ">"
    model = Model(limits, rules, [expected(kind, f"cost{k} {sign} {2 * k + 12}") for k in range(30)])
    for high in (9, 12):
        sizes.clear()
        assert model.check({"r": f"0 <= load <= {high}"}).verdict == "holds"
        assert len(sizes) < 15
    assert model.check({"r": "0 <= load <= 14"}).broken == ["e0", "e1"]
    # Each has the stored bound or the claims' only because `load` is whole, but just the second needs that.
    for high in (11, 13):
        assert codes(model.check({"r": f"0 <= load < {high}"})) == ({"W_ASSUMED_SORT"} if high == 13 else set())


def test_a_rule_that_hides_a_case_is_found_among_many_proofs(limits):
    rules = {"n": "0 <= n <= 50", "pages": "pages == max(1, n)", "page": "1 <= page <= pages"}
    model = Model(limits, rules, always("pages >= 1", "pages > 0", "pages != 0", "pages <= 50"))
    assert model.check({"pages": "pages == n"}).lost.reason == "excluded"


def test_a_waived_expectation_guards_nothing_in_a_joint_proof(limits):
    claims = [*always("a <= 9", "a < 10", "a != 10"), expected("always", "b <= 9")._replace(waived=True)]
    model = Model(limits, {"a": "0 <= a <= 5", "b": "0 <= b <= 5"}, claims)
    result = model.check({"a": "0 <= a <= 6", "b": "0 <= b <= 6"})
    assert result.verdict == "holds"
    assert [each.details for each in result.warnings if each.code == "W_UNGUARDED"] == [{"ids": ["b"]}]


def test_no_proof_is_kept_or_joined_while_a_setting_is_unreadable(limits):
    setting = {"s": "limit == 5"}
    model = Model(limits, setting | {"a": "0 <= a <= limit"}, always("a <= 9", "a <= 8", "a <= 7"))
    for is_unreadable, verdict in (False, "holds"), (True, "unknown"), (False, "holds"):
        model.store(setting, is_unreadable=is_unreadable)
        for patch in "0 <= a <= limit - 1", "0 <= a <= limit + 1":
            assert model.check({"a": patch}).verdict == verdict


NAMES = "abcd"
RULES = ["{0} <= {1}", "{0} <= {k}", "{0} < {k}", "{0} == {k}", "{0} == {1} + 1", "{0} + {1} <= 5", "4 // {0} >= {1}"]
CLAIMS = ["{0} <= 4", "{0} <= 3", "{0} + {1} <= 7", "{0} <= {1} + 3", "{0} + {1} <= 6"]


@cache
def worlds(text, steps=1):
    """The assignments on which the text holds, with this many steps from one whole number to the next."""

    def holds(world):
        try:
            return eval(code, {}, world)
        except ZeroDivisionError:
            return False

    code = compile(text, "rule", "eval")
    grid = itertools.product([k / steps for k in range(4 * steps + 1)], repeat=len(NAMES))
    return frozenset(k for k, values in enumerate(grid) if holds(dict(zip(NAMES, values, strict=True))))


def solutions(rules, steps=1):
    return frozenset.intersection(*(worlds(text, steps) for text in rules.values()))


def test_the_shortcuts_change_no_answer(limits, seed, rounds, monkeypatch):
    rng, seen = random.Random(seed), set()

    def text(forms):
        return rng.choice(forms).format(*rng.sample(NAMES, 2), k=rng.randrange(1, 5))

    def noting(method):
        def noted(*arguments):
            if verdict := method(*arguments):
                seen.add(method.__name__)
            return verdict

        monkeypatch.setattr(joint_proofs.JointProver, method.__name__, noted)

    noting(joint_proofs.JointProver.carried_over)
    noting(joint_proofs.JointProver.together)
    for _ in range(rounds(6, 200)):
        rules = {name: f"0 <= {name} <= 4" for name in NAMES} | {f"r{k}": text(RULES) for k in range(3)}
        stored = solutions(rules)
        claims = [claim for claim in (text(CLAIMS) for _ in range(40)) if stored <= worlds(claim)][:10]
        wanted = [expected("never", f"not ({c})") if rng.random() < 0.4 else expected("always", c) for c in claims]
        if (model := Model(limits, rules, wanted)).check().baseline.status == "unsat":
            continue
        for _ in range(12):
            patch = {f"r{rng.randrange(4)}": text(RULES)}
            result = model.check(patch)
            if allowed := solutions(rules | patch):
                failing = [f"e{k}" for k, claim in enumerate(claims) if not allowed <= worlds(claim)]
                assert result.candidate.expectations.failing == failing, (rules, patch)
                assert not result.candidate.expectations.undecided
            with monkeypatch.context() as plain:
                plain.setattr(scheduling, "prove_jointly", lambda *_: {})
                plain.setattr(SolverState, "_is_constant", lambda *_: False)
                assert model.check(patch).verdict == result.verdict, (rules, patch)
            if result.verdict == "holds" and not codes(result) and "//" not in str(rules | patch):
                assert all(solutions(rules | patch, 2) <= worlds(claim, 2) for claim in claims), (rules, patch)
            if allowed and rng.random() < (0.1 if failing else 0.4):
                rules |= patch
                assert model.store(patch).baseline.expectations.failing == failing
    assert seen == {"carried_over", "together"}
