"""The witness, the regions, the warm solvers and the verdict caches, against a new Z3 solver given everything.

The models are large and connected enough that questions are answered with pins, and regions have to grow.
"""

import random
from dataclasses import replace

import pytest
import z3

from tests.support.questions import check, expect, load
from tests.support.service import WHY, Agent

NAMES = 120


class Chain:
    """Rules between near neighbours, tight enough that moving one value moves many, and a hub that many mention."""

    def __init__(self, seed, sort):
        self.rng = random.Random(seed)
        self.values = [self.rng.randrange(100) for _ in range(NAMES)]
        self.scope = {f"x{k}": z3.Const(f"x{k}", sort) for k in range(NAMES)}
        self.scope |= {"hub": z3.Bool("hub"), "Or": z3.Or, "Implies": z3.Implies}
        self.rules = {f"r{k}": self.rule(k) for k in range(2 * NAMES)}
        self.terms = {}

    def rule(self, k, least_slack=0):
        i = k // 2
        j, slack, v = (i + self.rng.choice([-2, -1, 1, 2])) % NAMES, self.rng.randrange(least_slack, 4), self.values
        gap = f"x{i} - x{j} <= {v[i] - v[j] + slack}"
        bound = f"x{i} {self.rng.choice([f'<= {v[i] + 3 * slack}', f'>= {v[i] - 3 * slack}'])}"
        return self.rng.choice([gap, gap, gap, f"Implies(hub, {gap})", f"Or(hub, {bound})", bound])

    def facts(self):
        return {f"x{k}": self.values[k] + self.rng.randrange(-9, 10) for k in self.rng.sample(range(NAMES), 2)}

    def term(self, rule):
        if rule not in self.terms:
            self.terms[rule] = eval(rule, self.scope)
        return self.terms[rule]

    def holds(self, rules, facts=(), *extra):
        solver = z3.SimpleSolver()
        for term in (*map(self.term, rules), *(self.scope[name] == facts[name] for name in facts), *extra):
            z3.Z3_solver_assert(solver.ctx.ref(), solver.solver, term.as_ast())
        return solver.check() == z3.sat


@pytest.fixture
def limits(limits):
    return replace(limits, live_solvers=1)


@pytest.mark.parametrize("sort", ["int", "float"])
async def test_answers_agree_while_a_connected_model_is_edited(agent, seed, rounds, sort):
    chain = Chain(seed, z3.IntSort() if sort == "int" else z3.RealSort())
    rng, rules, seen = chain.rng, chain.rules, set()
    await agent.declare(*(f"x{k}: {sort}" for k in range(NAMES)))
    assert await load(agent, rules) == {}
    claims = {f"e{k}": f"x{k} <= {chain.values[k] + 8}" for k in range(0, NAMES, 30)}
    for id, claim in claims.items():
        await expect(agent, id, "always", claim)

    for _ in range(rounds(25, 1000)):
        numbers = rng.sample(range(2 * NAMES), 4)
        edits = {f"r{k}": chain.rule(k, -3) for k in numbers[:2]}
        ops = [{"op": "set_rule", "id": id, "rule": rule} for id, rule in edits.items()]
        dry_run = rng.random() < 0.3
        warnings = await agent.warnings("logic_apply", ops=ops, motivation=WHY, dry_run=dry_run)
        if rules | edits != rules:
            assert ("W_CONTRADICTION" in warnings) != chain.holds((rules | edits).values())
        if not dry_run:
            rules |= edits

        if rng.random() < 0.2:
            await Agent(agent.service, "takes-the-only-solver").ok("logic_check")
        facts, added, removed = chain.facts(), {"new": chain.rule(numbers[2], -6)}, [f"r{numbers[3]}"]
        patched = {id: rule for id, rule in (rules | added).items() if id not in removed}
        result = await check(agent, facts, added, removed, detail_level="more", model_scope="all")
        for name, side_rules in (("baseline", rules), ("candidate", patched)):
            side = result[name]
            seen.add(side["status"])
            if side["status"] == "sat":
                assert chain.holds(side_rules.values(), side["model"]) and facts == {n: side["model"][n] for n in facts}
            else:
                blamed = {name: facts[name] for name in side.get("conflicting_facts", [])}
                core = [side_rules[id] for id in side["unsat_core"]]
                assert not chain.holds(core, blamed)
                assert all(chain.holds(core[:k] + core[k + 1 :], blamed) for k in range(len(core)))
            consistent = chain.holds(side_rules.values())
            for id, claim in claims.items():
                fails = consistent and chain.holds(side_rules.values(), (), z3.Not(chain.term(claim)))
                expected = "unknown" if not consistent else "fail" if fails else "pass"
                assert result["expectations"][name][id]["status"] == expected
                seen.add(expected)

        while core := (await check(agent))["baseline"].get("unsat_core"):
            mended = {id: chain.rule(int(id[1:])) for id in core}
            await load(agent, mended)
            rules |= mended
    assert seen >= {"sat", "unsat", "pass", "fail"}
