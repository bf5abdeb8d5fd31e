import pytest

from tests.support.service import WHY


def binding(id="k", **fields):
    return {"op": "set_code_binding", "id": id, "set": fields}


def concept(id="c", **fields):
    return {"op": "set_concept", "id": id, "set": fields}


NEW_BINDING = {"path": "a.py", "related_rule_ids": ["r"], "motivation": WHY}
NEW_CONCEPT = {"concept": "Retry", "meaning": "One more attempt", "motivation": WHY}


@pytest.fixture
async def agent(agent):
    await agent.rules(r="p")
    return agent


async def item(agent, id):
    return (await agent.ok("logic_read", id=id))["item"]


async def test_links_may_point_forward_and_updates_merge(agent):
    ops = [
        concept(**NEW_CONCEPT, related_code_binding_ids=["k", "k"], related_rule_ids="r"),
        binding(**NEW_BINDING | {"path": " .\\src//a.py ", "from": {"line": 3}, "stale": "changed"}),
    ]
    assert await agent.call("logic_context_patch", ops=ops) == {"ok": True}
    assert (await item(agent, "k"))["stale"] == "changed"
    await agent.ok("logic_context_patch", ops=[binding(to={"line": 4, "col": 2}, stale="no", concept="")])

    place = {"id": "k", "path": "src/a.py", "from": {"line": 3}, "to": {"line": 4, "col": 2}}
    rest = {"type": "code_binding", "kind": "source", "related_rule_ids": ["r"], "motivation": WHY}
    assert await item(agent, "k") == place | rest
    assert (await item(agent, "c"))["related_code_binding_ids"] == ["k"]
    assert (
        (await item(agent, "c"))["related_code_bindings"]
        == (await item(agent, "r"))["related_code_bindings"]
        == [place]
    )
    affected = (await agent.ok("logic_check", hypothesis={"patch": {"remove_rules": ["r"]}}))["affected"]
    assert affected == {"concepts": ["c"], "code_bindings": [place]}


async def test_to_without_from_is_dropped_with_a_warning(agent):
    warnings = await agent.warnings("logic_context_patch", ops=[binding(**NEW_BINDING, to={"line": 2})])
    assert warnings == {"W_BINDING_TO_WITHOUT_FROM": {"id": "k"}} and "to" not in await item(agent, "k")


async def test_a_bad_op_is_named_and_the_patch_changes_nothing(agent):
    paths = ["/etc/a.py", "C:\\a.py", "a/../b.py", "./", "a.py:12"]
    loop = {"related_rule_ids": [], "related_concept_ids": ["c"]}
    for op, words in [
        *((binding(**NEW_BINDING | {"path": path}), "The path") for path in paths),
        (binding(**NEW_BINDING | {"from": {"line": 5}, "to": {"line": 4}}), "is before"),
        (binding(**NEW_BINDING, meaning="m"), "has no meaning"),
        (binding(related_rule_ids=["r"]), "needs path and motivation"),
        (binding("r", **NEW_BINDING), "belongs to a rule"),
        (binding(**NEW_BINDING | {"related_rule_ids": []}), "links to nothing"),
        (binding(**NEW_BINDING, related_expectation_ids=["r"]), "is a rule, not an expectation"),
        (binding(**NEW_BINDING | loop), "leads to no rule"),
        (binding(**NEW_BINDING | {"motivation": {"rationale": "why", "motivatedByItem": "c"}}), "no such item"),
        ({"op": "set_code_binding", "id": "k"}, "needs `set`"),
        ({"op": "remove_concept", "id": "absent"}, "no concept"),
        ({"op": "remove_rule", "id": "r"}, "must be"),
    ]:
        ops = [binding("fine", **NEW_BINDING), op, concept(**NEW_CONCEPT, related_code_binding_ids=["k"])]
        error = await agent.error("logic_context_patch", ops=ops)
        assert words in error["message"] and error["details"]["index"] == 1, error
    assert await agent.ids() == ["r"]


async def test_removal_is_refused_and_never_cascaded(agent):
    await agent.ok("logic_context_patch", ops=[binding(**NEW_BINDING)])
    assert (await agent.error("logic_remove_rule", id="r"))["details"] == {"id": "k", "ref": "r"}
    await agent.ok("logic_apply", ops=[{"op": "remove_rule", "id": "r"}, {"op": "remove_code_binding", "id": "k"}])
    await agent.rules(k="p")
    assert (await item(agent, "k"))["version"] == 1
