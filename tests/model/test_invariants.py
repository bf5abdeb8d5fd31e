"""Checking only what a change touches gives the same verdict as checking everything."""

import random

from logic_actors.errors import ToolError
from logic_actors.limits import Limits
from logic_actors.model import Binding, Concept, Expectation, Kind, Model, Rule, dump_model, load_model
from logic_actors.model.draft import Draft

RULES, EXPECTATIONS = ["r0", "r1"], ["e0"]
CONTEXT = [f"n{number}" for number in range(6)]


def is_valid(items):
    def grounded(item, seen):
        if item.type in (Kind.RULE, Kind.EXPECTATION):
            return True
        return any(grounded(items[ref], seen | {ref}) for _, ref in item.links() if ref not in seen)

    links = [link for item in items.values() for link in item.links()]
    resolved = all(ref in items and items[ref].type is kind for kind, ref in links)
    return resolved and all(grounded(item, {item.id}) for item in items.values())


def random_edit(rng, draft):
    def some(kind, chance):
        live = [id for id in RULES + EXPECTATIONS + CONTEXT if (item := draft.get(id)) and item.type is kind]
        return tuple(id for id in live if rng.random() < chance) or ("absent",) * (rng.random() < 0.01)

    id = rng.choice(RULES + EXPECTATIONS + CONTEXT)
    old = draft.get(id)
    links = {"related_rule_ids": some(Kind.RULE, 0.2), "related_expectation_ids": some(Kind.EXPECTATION, 0.1)}
    if old and rng.random() < 0.25:
        draft.remove(old.type, id)
    elif id in RULES:
        draft.put(Rule, id, lang="pyexpr", content=f"x > {rng.randrange(3)}")
    elif id in EXPECTATIONS:
        draft.put(Expectation, id, kind="entails", a_ref=rng.choice(RULES), b_ref=rng.choice(RULES))
    elif isinstance(old, Concept) or (not old and rng.random() < 0.5):
        draft.put(Concept, id, concept="c", meaning="m", related_code_binding_ids=some(Kind.CODE_BINDING, 0.5), **links)
    else:
        draft.put(Binding, id, path="a.py", related_concept_ids=some(Kind.CONCEPT, 0.5), **links)


def test_random_batches(seed, rounds):
    rng, model, refusals = random.Random(seed), Model(), set()
    for _ in range(rounds(3000, 100_000)):
        draft = Draft(model, Limits(), 0)
        for _ in range(rng.randrange(1, 4)):
            random_edit(rng, draft)
        items = {id: item for id in RULES + EXPECTATIONS + CONTEXT if (item := draft.get(id))}
        try:
            model.apply(draft.finish())
        except ToolError as error:
            assert not is_valid(items), error
            refusals |= {why for why in ("nothing", "no such", "still used", "leads to no") if why in error.message}
            continue
        assert is_valid(items) and model.items.keys() == items.keys()
        assert model.sorted_ids() == sorted(items)
        assert model.sorted_ids([Kind.CONCEPT]) == sorted(model.all(Concept))
        for id in items:
            linking = {item.id for item in items.values() if any(ref == id for _, ref in item.links())}
            assert set(model.referrers(id)) == linking
    assert len(refusals) == 4
    assert dump_model(load_model(dump_model(model))) == dump_model(model)
