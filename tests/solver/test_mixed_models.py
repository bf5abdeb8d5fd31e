"""A session that is edited, restored, shared and restarted, against text compiled anew and a new Z3 solver each time.

The rules mix both languages, strings, enums, functions and bounded names, and their undeclared names change sorts.
"""

import copy
import random
from contextlib import suppress
from functools import cache, partial

import z3

from logic_actors.errors import ToolError
from logic_actors.language.inputs import Facts, Key, Quantity, Role, Text, bundle_lang, rule_lang
from logic_actors.language.program import Program
from logic_actors.limits import Limits
from logic_actors.solver.worker.backend.encode import Asts
from logic_actors.solver.worker.backend.smtlib import Rejected
from tests.support.service import WHY, Agent, open_agent

FORMS = [
    "{0} < {1}", "{0} + {1} <= {k}", "{0} > {k} and {0} < {k} + 2", "{0} > {k} and {0} < {k} + 1 or {f}", "{0} == {k}",
    "{0} <= {k}.5", "2 * {0} == {1} + 1", "{0} / 2 >= {1}", "{f} -> {0} >= {k}", "not {f}", "{f} == ({0} > {1})",
    "{0} != {1}", "[1, 0][n] <= {0}", "2 ** n >= {0}", "n > {k} or {f}", "6 // n >= {k}", "tier != 'pro' or {0} > {k}",
    "tier == 'free'", "s == tier", "s != 'pro' -> {f}", "c == red or {0} < {k}", "c != green", "g({k}) > {0}",
    "g(n) == {k}", "twice(n) > {0}", "(assert (> (g 1) (g 0)))", "(assert (=> p (= c blue)))", "{0} <= CAP",
    "(assert (= (div n 0) {k}))", "(declare-const w Int)(assert (< 0 w n))", "(assert (< 0 x 1))",
]  # fmt: skip
BUNDLES = {
    "counts": ["n: range(0, 4)", "n: range(0, 2)", "n: range(1, 6)"],
    "plain": [
        "p: bool\ns: str\ntier: Literal['free', 'pro']",
        "p: bool\ns: str\ntier: Literal['pro', 'max']\nx: float",
    ],
    "colours": [
        "(declare-datatype Colour ((red) (green) (blue)))(declare-const c Colour)",
        "(declare-datatype Colour ((blue) (green) (red) (grey)))(declare-const c Colour)(assert (distinct c blue))",
    ],
    "functions": [
        "(declare-fun g (Int) Int)(define-fun twice ((a Int)) Int (* 2 a))(define-const CAP Int 2)",
        "(define-fun g ((a Int)) Int (+ a 1))(define-fun twice ((a Int)) Int (+ a a 1))(define-const CAP Real 0.5)",
    ],
}
FACTS = {
    "x": [0, 1, 2, 0.5, "?a"], "y": [0, 1, "3/2", "?a", "?"], "z": [-1, 2], "n": [0, 1, 3], "p": [True, False],
    "tier": ["free", "pro"], "c": ["red", "green"],
}  # fmt: skip
RELATIONS = {(0, 0): "equivalent", (1, 0): "stricter", (0, 1): "looser", (1, 1): "different"}


def random_rule(rng):
    return rng.choice(FORMS).format(*rng.sample("xyzu", 2), k=rng.randrange(3), f=rng.choice("pq"))


def random_facts(rng):
    return {name: rng.choice(FACTS[name]) for name in rng.sample(sorted(FACTS), rng.randrange(3))}


def text(rule):
    return Text(rule_lang(rule), rule)


@cache
def context_for(datatypes):
    """A Z3 context is slow to make, and can hold only one version of a datatype."""
    return Asts()


class Oracle:
    """The items, which are the ops that set them, and a hypothesis. Raises if they do not compile."""

    def __init__(self, items, added=(), removed=(), **supposed):
        self.items, self.program, self.asts = (
            items,
            Program(Limits()),
            copy.copy(context_for(items["colours"]["bundle"])),
        )
        self.asts.needs = self.program.declarations_for
        sources = {Key(Role[role.upper()], role): source for role, source in supposed.items()}
        sources |= {Key(Role.PATCH, id): text(added[id]) for id in added}
        for id, item in items.items():
            if "bundle" in item:
                sources[Key(Role.BUNDLE, id)] = Text(bundle_lang(item["bundle"]), item["bundle"])
            elif "rule" in item:
                sources[Key(Role.RULE, id)] = text(item["rule"])
            elif "claim" in item:
                sources[Key(Role.EXPECTATION, id)] = text(item["claim"])
                sources[Key(Role.EXPECTATION_FACTS, id)] = Facts(item["facts"])
        self.program.edit(sources)
        self.solver = z3.SimpleSolver(self.asts.context)
        self.rules = {id: self.term(Role.RULE, id) for id in items if "rule" in items[id]}
        self.bundles = {id: self.term(Role.BUNDLE, id) for id in BUNDLES}
        self.patched = {id: rule for id, rule in self.rules.items() if id not in removed}
        self.patched |= {id: self.term(Role.PATCH, id) for id in added}
        facts = self.program.formulas(Key(Role.FACTS, "facts"))
        self.facts = {fact.label: self.asts.expression(fact) for fact in facts}
        self.assumed = self.term(Role.ASSUMPTION, "assumption")
        self.given = [*self.facts.values(), self.assumed]

    def term(self, role, id):
        return z3.And([*map(self.asts.expression, self.program.formulas(Key(role, id)))], self.asts.context)

    def name(self, name):
        return self.asts.wrap(self.asts.constant(name, self.program.sort_of(name)))

    def equal(self, name, value):
        sort = (constant := self.name(name)).sort()
        if isinstance(sort, z3.DatatypeSortRef):
            return next(
                sort.recognizer(k)(constant)
                for k in range(sort.num_constructors())
                if sort.constructor(k).name() == value
            )
        return constant == (z3.StringVal(value, sort.ctx) if z3.is_string(constant) else sort.cast(value))

    def values(self, example):
        return [self.equal(name, value) for name, value in example.items()]

    def alone(self, *terms):
        self.solver.reset()
        for term in terms:
            z3.Z3_solver_assert(self.asts.ref, self.solver.solver, term.as_ast())
        answer = self.solver.check()
        assert answer != z3.unknown
        return answer == z3.sat

    def holds(self, rules, *terms):
        return self.alone(*self.bundles.values(), *rules.values(), *terms)

    def passes(self, id, rules):
        """None where the rules contradict each other."""
        item = self.items[id]
        if not self.holds(rules):
            return None
        if "claim" in item:
            claim, facts = self.term(Role.EXPECTATION, id), self.term(Role.EXPECTATION_FACTS, id)
            if item["kind"] == "always":
                return self.holds(rules, facts) and not self.holds(rules, facts, z3.Not(claim))
            return self.holds(rules, facts, claim) == (item["kind"] == "possible")
        refs = item["a_ref"], item["b_ref"]
        a, b = ((self.rules | rules)[ref] for ref in refs)
        others = {each: rule for each, rule in rules.items() if each not in refs}
        difference = z3.And(a, z3.Not(b)) if item["kind"] == "entails" else a != b
        return not self.holds(others, difference) and not self.holds(rules, z3.Not(z3.And(a, b)))

    def failing(self):
        return {id for id in self.items if "kind" in self.items[id] and self.passes(id, self.rules) is False}

    def is_minimal_conflict(self, rules, ids, facts, *goals):
        named = self.bundles | rules | {"assumption_1": self.assumed}
        parts = {id: named[id] for id in ids} | {f"fact {name}": self.facts[name] for name in facts}
        # A rule that was expanded under the bounds of `n` always comes with their bundle.
        return not self.alone(*parts.values(), *goals) and all(
            self.alone(*(parts[id] for id in parts if id != dropped), *goals) for dropped in parts.keys() - {"counts"}
        )


async def test_answers_agree_through_every_kind_of_edit(tmp_path, seed, rounds):
    rng = random.Random(seed)
    async with open_agent(tmp_path, live_solvers=1) as first, open_agent(tmp_path) as second:
        items = {id: {"op": "set_bundle", "id": id, "bundle": texts[0]} for id, texts in BUNDLES.items()}
        items["x_exists"] = {"op": "set_rule", "id": "x_exists", "rule": "x < x + 1"}  # For SMT-LIB text to see.
        await first.ok("logic_apply", ops=list(items.values()), motivation=WHY)
        history = [items]
        for _ in range(rounds(25, 500)):
            agent = first if rng.random() < 0.8 else second
            await edit(agent, rng, history)
            if rng.random() < 0.05:  # Another session takes the place of this one's solver.
                await Agent(first.service, "other").ok("logic_check")
            if rng.random() < 0.05:
                await agent.ok("logic_reset", confirm="reset-session")
                assert "forced" not in await first.ok("logic_ask", forced=True)
                await agent.ok("logic_apply", restore_revision=len(history))
                history += [{}, history[-1]]
            for compare in rng.sample([compare_check, compare_check, compare_ask, compare_ask, compare_review], 2):
                await compare(agent, rng, history[-1])


def random_op(rng, items):
    rules, id, draw = [id for id in items if "rule" in items[id]], f"r{rng.randrange(7)}", rng.random()
    if draw < 0.12:
        id = rng.choice(sorted(BUNDLES))
        return {"op": "set_bundle", "id": id, "bundle": rng.choice(BUNDLES[id])}
    if draw < 0.35:
        op = {"op": "set_expectation", "id": f"e{rng.randrange(4)}"}
        if rules and rng.random() < 0.4:
            kind = rng.choice(["entails", "equivalent"])
            return op | {"kind": kind, "a_ref": rng.choice(rules), "b_ref": rng.choice(rules)}
        kind = rng.choice(["always", "never", "possible"])
        return op | {"kind": kind, "claim": random_rule(rng), "facts": random_facts(rng)}
    if draw < 0.5 and id in rules and not any(id in (each.get("a_ref"), each.get("b_ref")) for each in items.values()):
        return {"op": "remove_rule", "id": id}
    return {"op": "set_rule", "id": id, "rule": random_rule(rng)}


async def edit(agent, rng, history):
    items, dry_run = history[-1], rng.random() < 0.2
    if rng.random() < 0.08:
        revision = rng.choice([number for number, items in enumerate(history) if items])
        edited, arguments = history[revision], {"restore_revision": revision + 1}
    else:
        op = random_op(rng, items)
        edited, arguments = items | {op["id"]: op}, {"ops": [op], "motivation": WHY}
        if op["op"] == "remove_rule":
            del edited[op["id"]]
    reply = await agent.call("logic_apply", dry_run=dry_run, **arguments)
    try:
        after = Oracle(edited)
    except ToolError:
        assert not reply["ok"]
        return
    assert reply["ok"], reply
    warned = {warning["code"]: warning.get("details") for warning in reply.get("warnings", [])}
    if edited != items and "W_UNCHECKED" not in warned:
        assert ("W_CONTRADICTION" in warned) == (not after.holds(after.rules))
        old = {id for id in Oracle(items).failing() if items[id] == edited.get(id)}
        assert set(warned.get("W_EXPECTATION_FAILS", {"ids": []})["ids"]) == after.failing() - old
    if reply["result"]["revision"] > len(history):
        history.append(edited)


def sides(items, added, removed, **supposed):
    """An oracle for each side. They are one and the same unless the patch, once stored, would change a sort."""
    baseline = Oracle(items)
    with suppress(ToolError, Rejected):
        linked = {each.get(ref) for each in items.values() for ref in ("a_ref", "b_ref")}
        patched = {id: item for id, item in items.items() if id in linked or id not in removed}
        patched |= {id: {"rule": rule} for id, rule in added.items()}
        sorts = [Oracle(patched).program.sort_of, baseline.program.sort_of]
        with suppress(ToolError):
            sorts.append(Oracle(items, added, removed).program.sort_of)
        if len(sorts) < 3 or any(len({sort(name) for sort in sorts} - {None}) > 1 for name in baseline.program.names()):
            return partial(Oracle, items, **supposed), partial(Oracle, patched, (), removed, **supposed)
    return (cache(partial(Oracle, items, added, removed, **supposed)),) * 2


async def suppose(agent, rng, items, tool, question, **arguments):
    """The result, the oracles of its sides, and its patch; or None if they refuse the hypothesis as the agent does."""
    facts, assumptions = random_facts(rng), [random_rule(rng)] * (rng.random() < 0.3)
    added = {f"r{rng.randrange(9)}": random_rule(rng) for _ in range(rng.randrange(3))}
    removed = [id for id in items if "rule" in items[id] and id not in added and rng.random() < 0.15]
    hypothesis = {"facts": facts, "assumptions": assumptions, "patch": {"set_rules": added, "remove_rules": removed}}
    reply = await agent.call(tool, hypothesis=hypothesis, timeout_ms=50_000, **arguments)
    supposed = {"facts": Facts(facts), **question} | ({"assumption": text(assumptions[0])} if assumptions else {})
    try:
        oracles = [side() for side in sides(items, added, removed, **supposed)[bool(question) :]]
    except ToolError:
        assert not reply["ok"]
        return None
    assert reply["ok"], reply
    return reply["result"], oracles, (added, removed)


async def compare_check(agent, rng, items):
    if not (asked := await suppose(agent, rng, items, "logic_check", {}, detail_level="full")):
        return
    result, (before, after), patch = asked
    bare_before, bare_after = (side() for side in sides(items, *patch))
    for name, oracle, rules, apart, own in (
        ("baseline", before, before.rules, bare_before, bare_before.rules),
        ("candidate", after, after.patched, bare_after, bare_after.patched),
    ):
        side = result[name]
        assert side["status"] == ("sat" if oracle.holds(rules, *oracle.given) else "unsat")
        if side["status"] == "sat":
            assert oracle.holds(rules, *oracle.given, *oracle.values(side["model"]))
        else:
            assert oracle.is_minimal_conflict(rules, side.get("unsat_core", []), side.get("conflicting_facts", []))
        for id, verdict in result.get("expectations", {}).get(name, {}).items():
            assert verdict["status"] == {True: "pass", False: "fail", None: "unknown"}[apart.passes(id, own)]
            if "counterexample" in verdict and "claim" in items[id]:
                claim = apart.term(Role.EXPECTATION, id)
                shown = apart.values(verdict["counterexample"])
                assert apart.holds(own, *shown, claim if items[id]["kind"] == "never" else z3.Not(claim))
    if before is after and (change := result.get("change")):
        found = []
        for key, side, other in (
            ("newly_forbidden", oracle.rules, oracle.patched),
            ("newly_allowed", oracle.patched, oracle.rules),
        ):
            lost = z3.Not(z3.And(list(other.values()), oracle.asts.context))
            found.append(oracle.holds(side, *oracle.given, lost))
            assert found[-1] == oracle.holds(side, *oracle.given, lost, *oracle.values(change.get(key, {})))
        assert change["relation"] == RELATIONS[tuple(found)]
    if result["candidate"]["status"] == "unsat":
        for kind, parts, fixed in (("rules", oracle.patched, oracle.facts), ("facts", oracle.facts, oracle.patched)):
            dropped = result["candidate"].get("repair", {}).get(kind, [])
            assert bool(dropped) == oracle.holds(fixed, oracle.assumed)
            for kept in [None, *dropped] if dropped else []:
                rest = [parts[id] for id in parts if id not in dropped or id == kept]
                assert oracle.holds(fixed, oracle.assumed, *rest) == (kept is None)


async def compare_ask(agent, rng, items):
    claim, quantity = random_rule(rng), rng.choice(["x", "y - z", "n + u"])
    question = {"claim": text(claim), "range": Quantity(quantity)}
    arguments = {"claim": claim, "ranges": [quantity], "forced": True, "examples": 2}
    if not (asked := await suppose(agent, rng, items, "logic_ask", question, **arguments)):
        return
    result, [oracle], _ = asked
    claim = oracle.term(Role.CLAIM, "claim")

    def can(*terms):
        return oracle.holds(oracle.patched, *oracle.given, *terms)

    verdicts = {(0, 0): "contradictory", (1, 0): "always", (0, 1): "never", (1, 1): "sometimes"}
    assert result["verdict"] == verdicts[can(claim), can(z3.Not(claim))]
    if result["verdict"] != "sometimes":
        goals = {"always": [z3.Not(claim)], "never": [claim], "contradictory": []}[result["verdict"]]
        because = result.get("because", {})
        assert oracle.is_minimal_conflict(oracle.patched, because.get("rules", []), because.get("facts", []), *goals)
    if result["verdict"] == "contradictory":
        return
    assert all(can(claim, *oracle.values(example)) for example in result.get("examples", []))
    assert "counterexample" not in result or can(z3.Not(claim), *oracle.values(result["counterexample"]))
    assert can()
    model = oracle.solver.model()
    names = {name: oracle.name(name) for name in oracle.program.names()}
    forced = {name for name, term in names.items() if not can(term != model.eval(term, model_completion=True))}
    assert result.get("forced", {}).keys() == forced and can(*oracle.values(result.get("forced", {})))
    ends = result["ranges"][quantity]
    [formula] = oracle.program.formulas(Key(Role.RANGE, "range"))
    for sign, reached, approached in ((1, "max", "below"), (-1, "min", "above")) * ("unknown" not in ends):
        end = z3.RealVal(ends.get(reached, ends.get(approached, 0)), oracle.asts.context)
        past = sign * (oracle.asts.expression(formula) - end)
        if reached in ends or approached in ends:
            assert not can(past > 0) and can(past == 0) == (reached in ends) and can(1000 * past > -1)
        else:
            assert can(past > 1000)


async def compare_review(agent, rng, items):
    review, found, oracle = await agent.ok("logic_review", limit=100, timeout_ms=50_000), {}, Oracle(items)
    for finding in review["findings"]:
        found.setdefault(finding["code"], set()).update(finding["ids"])
        assert finding["code"] != "contradiction" or oracle.is_minimal_conflict(oracle.rules, finding["ids"], [])
    assert review["complete"] and ("contradiction" in found) == (not oracle.holds(oracle.rules))
    if "contradiction" not in found:
        assert found.get("expectation_fails", set()) == oracle.failing()
        redundant = {id for id, rule in oracle.rules.items() if not oracle.holds(oracle.rules | {id: z3.Not(rule)})}
        assert found.get("redundant_rule", set()) == redundant
