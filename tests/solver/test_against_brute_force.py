"""Every answer on a small model, against Python's own evaluation of every assignment, while the model is edited."""

import itertools
import random
from functools import cache

from tests.support.questions import check, hypothesis
from tests.support.service import WHY

NUMBERS, FLAGS = "abcd", "pq"
WORLDS = [
    dict(zip(NUMBERS + FLAGS, values, strict=True))
    for values in itertools.product(*[range(-1, 3)] * len(NUMBERS), *[(False, True)] * len(FLAGS))
]
FORMS = [
    "{0} <= {1}", "{0} + {1} != {k}", "{0} > {k} or {f}", "not {f} or {0} == {1}", "{0} // {1} <= {k}", "{0} >= {k}",
    "{0} * {1} <= {2} + 1", "{f} == ({0} < {1})", "{1} == 0 or {0} % {1} == 0", "[1, 0][{0}] <= {1}", "{0} != {k}",
]  # fmt: skip
RELATIONS = {(0, 0): "equivalent", (1, 0): "stricter", (0, 1): "looser", (1, 1): "different"}


@cache
def outcomes(rule):
    """The worlds in which it holds, and those in which it raises."""
    code, holds, raises = compile(rule, "rule", "eval"), set(), set()
    for number, world in enumerate(WORLDS):
        try:
            if eval(code, {}, world):
                holds.add(number)
        except (ZeroDivisionError, IndexError):
            raises.add(number)
    return holds, raises


def worlds(*rules, **values):
    texts = [*rules, *(f"{name} == {value}" for name, value in values.items())]
    return set(range(len(WORLDS))).intersection(*(outcomes(text)[0] for text in texts))


def random_rule(rng):
    return rng.choice(FORMS).format(*rng.sample(NUMBERS, 3), k=rng.randrange(-1, 2), f=rng.choice(FLAGS))


def random_facts(rng):
    return {name: rng.randrange(-1, 3) for name in rng.sample(NUMBERS, rng.randrange(3))}


def passes(expected, rules):
    """None where the rules contradict each other."""
    if not worlds(*rules.values()):
        return None
    given = worlds(*rules.values(), **expected["facts"])
    holds = given & worlds(expected["claim"])
    return {"always": bool(given) and holds == given, "never": not holds, "possible": bool(holds)}[expected["kind"]]


def failing(expectations, rules):
    return {id for id, expected in expectations.items() if passes(expected, rules) is False}


def raising(rules):
    lenient = worlds().intersection(*(set.union(*outcomes(rule)) for rule in rules.values()))
    return {id for id, rule in rules.items() if lenient & outcomes(rule)[1]}


async def test_writes_checks_and_questions(agent, seed, rounds):
    rng, rules, expectations, seen = random.Random(seed), {}, {}, set()
    await agent.declare(*(f"{name}: range(-1, 3)" for name in NUMBERS), *(f"{name}: bool" for name in FLAGS))
    for _ in range(rounds(250, 5000)):
        rules, expectations = await edit(agent, rng, rules, expectations, seen)
        facts = random_facts(rng)
        added = {f"r{rng.randrange(8)}": random_rule(rng) for _ in range(rng.randrange(3))}
        removed = [id for id in rules if id not in added and rng.random() < 0.15]
        patched = {id: rule for id, rule in (rules | added).items() if id not in removed}
        result = await check(agent, facts, added, removed, detail_level="more", model_scope="all")
        compare_check(result, facts, rules, patched, expectations)
        seen.add(result["verdict"])
        await compare_ask(agent, rng, hypothesis(facts, added, removed), worlds(*patched.values(), **facts), seen)
        if rng.random() < 0.2:
            await compare_review(agent, rules, expectations)
    assert seen >= {"breaks", "conflict", "holds", "always", "never", "sometimes", "W_MAY_RAISE", "W_EXPECTATION_FAILS"}


async def edit(agent, rng, rules, expectations, seen):
    new_rules, new_expectations, id = dict(rules), dict(expectations), f"r{rng.randrange(6)}"
    if rng.random() < 0.25:
        id, kind = f"e{rng.randrange(3)}", rng.choice(["always", "never", "possible", "possible"])
        new_expectations[id] = {"kind": kind, "claim": random_rule(rng), "facts": random_facts(rng)}
        op = {"op": "set_expectation", "id": id, **new_expectations[id]}
    elif id in rules and (rng.random() < 0.3 or not worlds(*rules.values())):
        del new_rules[id]
        op = {"op": "remove_rule", "id": id}
    else:
        new_rules[id] = random_rule(rng)
        op = {"op": "set_rule", "id": id, "rule": new_rules[id]}
    dry_run = rng.random() < 0.2
    reply = await agent.call("logic_apply", ops=[op], motivation=WHY, dry_run=dry_run)
    if (new_rules, new_expectations) != (rules, expectations):
        warned = {}
        for warning in reply.get("warnings", []):
            warned.setdefault(warning["code"], []).append(warning["details"])
        seen.update(warned)
        assert ("W_CONTRADICTION" in warned) == (not worlds(*new_rules.values()))
        news = failing(new_expectations, new_rules) - (failing(expectations, rules) - {id})
        assert {id for details in warned.get("W_EXPECTATION_FAILS", []) for id in details["ids"]} == news
        if worlds(*new_rules.values()) and worlds(*rules.values()):
            news = raising(new_rules) - (raising(rules) - {id})
            assert {details["id"] for details in warned.get("W_MAY_RAISE", [])} == news
    return (rules, expectations) if dry_run else (new_rules, new_expectations)


def compare_check(result, facts, rules, patched, expectations):
    before, after = (worlds(*side.values(), **facts) for side in (rules, patched))
    for name, side_rules, solutions in (("baseline", rules, before), ("candidate", patched, after)):
        side = result[name]
        assert side["status"] == ("sat" if solutions else "unsat")
        if solutions:
            assert solutions & worlds(**side["model"])
        else:
            parts = [side_rules[id] for id in side["unsat_core"] if id != "declarations"]
            parts += [f"{name} == {facts[name]}" for name in side.get("conflicting_facts", [])]
            assert not worlds(*parts)
            # Without the bundle there are more worlds than these, so a core that names it can only be smaller here.
            if "declarations" in side["unsat_core"]:
                assert all(worlds(*parts[:k], *parts[k + 1 :]) for k in range(len(parts)))
        for id, expected in expectations.items():
            verdict = result["expectations"][name][id]
            assert verdict["status"] == {True: "pass", False: "fail", None: "unknown"}[passes(expected, side_rules)]
            if "counterexample" in verdict:
                found = worlds(*side_rules.values(), **verdict["counterexample"]) & worlds(**expected["facts"])
                assert found and bool(found & worlds(expected["claim"])) == (expected["kind"] == "never")

    broken = any(passes(each, rules) and passes(each, patched) is False for each in expectations.values())
    if lost := result.get("lost"):
        assert not worlds(*patched.values(), **lost["example"])
    assert result["breaks"] == (broken or (bool(before) and not after) or bool(lost))
    if "change" in result:
        assert result["change"]["relation"] == RELATIONS[bool(before - after), bool(after - before)]
    if dropped := result["candidate"].get("repair", {}).get("rules"):
        for kept in (None, *dropped):
            rest = [rule for id, rule in patched.items() if id not in dropped or id == kept]
            assert bool(worlds(*rest, **facts)) == (kept is None)


async def compare_ask(agent, rng, supposed, solutions, seen):
    claim, names = random_rule(rng), rng.sample(NUMBERS, 2)
    quantity = rng.choice(["{} + 2 * {}", "{} * {}", "abs({} - {})"]).format(*names)
    arguments = {"ranges": [quantity], "forced": True, "examples": 5, "model_symbols": names}
    answer = await agent.ok("logic_ask", claim=claim, hypothesis=supposed, **arguments)
    holds = solutions & worlds(claim)
    verdict = (
        "contradictory" if not solutions else "always" if holds == solutions else "sometimes" if holds else "never"
    )
    assert answer["verdict"] == verdict
    seen.add(verdict)
    if solutions:
        reached = [eval(quantity, {}, WORLDS[k]) for k in solutions]
        assert answer["ranges"] == {quantity: {"min": min(reached), "max": max(reached)}}
        options = {name: {WORLDS[k][name] for k in solutions} for name in NUMBERS + FLAGS}
        assert answer.get("forced", {}) == {name: min(values) for name, values in options.items() if len(values) == 1}
        every = {tuple(WORLDS[k][name] for name in names) for k in holds}
        listed = {tuple(example[name] for name in names) for example in answer.get("examples", [])}
        assert listed <= every and len(listed) == min(5, len(every)) and answer["exhausted"] == (len(every) <= 5)


async def compare_review(agent, rules, expectations):
    review, found = await agent.ok("logic_review"), {}
    for finding in review["findings"]:
        found.setdefault(finding["code"], set()).update(finding["ids"])
    assert review["complete"]
    if not worlds(*rules.values()):
        assert found.keys() == {"contradiction"}
        return
    redundant = {id for id in rules if worlds(*(rules[each] for each in rules if each != id)) <= worlds(rules[id])}
    assert found.get("redundant_rule", set()) == redundant
    assert found.get("expectation_fails", set()) == failing(expectations, rules)
    assert found.get("may_raise", set()) == raising(rules)
