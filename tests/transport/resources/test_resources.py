import json
from urllib.parse import quote

import pytest

from logic_actors.caller import Caller
from logic_actors.errors import ToolError
from transport.resources import catalog, completion, prompts
from transport.resources.pages import FOCUSES

CALLER = Caller("mine")
ITEM = {"type": "ref/resource", "uri": "logic://session/{session_id}/item/{item_id}"}


async def read(service, path):
    return (await catalog.read_resource(service, CALLER, f"logic://{path}"))["contents"][0]["text"]


async def add_rules(service, *ids):
    ops = [{"op": "set_rule", "id": id, "rule": "flag or not flag"} for id in ids]
    assert (await service.call(CALLER, "logic_apply", {"ops": ops, "motivation": "For a test"}))["ok"]


def test_a_client_can_read_all_that_is_listed_and_no_session_is_made(client):
    assert 0 < len(client.initialize()["instructions"]) < 1000
    uris = [resource["uri"] for resource in client.rpc("resources/list")["resources"]]
    uris += [f"logic://session/this/playbook/{focus}" for focus in FOCUSES if focus != "discovery"]
    texts = {client.rpc("resources/read", {"uri": uri})["contents"][0]["text"] for uri in uris}
    assert len(texts) == len(uris) == 12
    assert len(client.rpc("resources/templates/list")["resourceTemplates"]) == 3
    for prompt in client.rpc("prompts/list")["prompts"]:
        arguments = {argument["name"]: f"$goal {{{argument['name']}}}" for argument in prompt["arguments"]}
        [message] = client.rpc("prompts/get", {"name": prompt["name"], "arguments": arguments})["messages"]
        assert message["role"] == "user" and all(value in message["content"]["text"] for value in arguments.values())
    assert not client.folder.exists()


async def test_the_templates_give_the_tools_replies(service):
    odd = "a/b c?d#e%"
    await add_rules(service, odd, "second", "third")
    listed = await service.call(CALLER, "logic_list", {"show": ["rules"], "detail_level": "minimal", "limit": 2})
    assert json.loads(await read(service, "session/mine/inventory/minimal?show=rules,bundles&limit=2")) == listed
    cursor = quote(listed["result"]["next_cursor"])
    rest = json.loads(await read(service, f"session/current/inventory/more?show=concepts&show=rules&cursor={cursor}"))
    assert [item["id"] for item in rest["result"]["items"]] == ["third"]
    item = await read(service, f"session/active/item/{quote(odd, safe='')}")
    assert json.loads(item) == await service.call(CALLER, "logic_read", {"id": odd})


@pytest.mark.parametrize(
    ("path", "said"),
    [
        ("guide/overveiw", "logic://guide/overview"),
        ("guide/../models/README", "no resource"),
        ("session/other/snapshot", "your own session"),
        ("session/current/item/absent", "no item"),
        ("session/current/inventory/full", "detail_level"),
        ("session/current/inventory/more?limit=many", "limit"),
    ],
)
async def test_a_bad_uri_says_what_is_wrong(service, path, said):
    with pytest.raises(ToolError, match=said):
        await read(service, path)


async def test_the_snapshot_and_completions_count_everything_and_show_a_part(service):
    assert "resume" in await read(service, "session/current/snapshot")
    await add_rules(service, *(f"Rule{number:03}" for number in range(600)))
    snapshot = await read(service, "session/current/snapshot")
    assert "Rules: 600 ('Rule000', " in snapshot and "and 594 more" in snapshot and "expectation`" in snapshot
    found = (await completion.complete(service, CALLER, ITEM, {"name": "item_id", "value": "rule5"}))["completion"]
    assert (found["values"][0], len(found["values"]), found["total"], found["hasMore"]) == ("Rule500", 30, 100, True)


@pytest.mark.parametrize(
    ("ref", "name", "typed", "values"),
    [
        (ITEM, "detail_level", "F", ["full"]),
        (ITEM | {"uri": "logic://session/{session_id}/inventory/{detail_level}"}, "detail_level", "f", []),
        (ITEM, "session_id", "", ["current", "mine"]),
        (ITEM, "focus", "h", ["hygiene", "handoff"]),
        ({"type": "ref/prompt", "name": "logic_graph_handoff"}, "focus", "co", ["concepts", "code-bindings"]),
        ({"type": "ref/prompt", "name": "absent"}, "focus", "", []),
    ],
)
async def test_completions(service, ref, name, typed, values):
    found = await completion.complete(service, CALLER, ref, {"name": name, "value": typed})
    assert found["completion"]["values"] == values


@pytest.mark.parametrize(
    ("name", "arguments", "said"),
    [
        ("absent", None, "logic_orient"),
        ("logic_capture_discovery", {"discovery": " "}, "needs the argument discovery"),
        ("logic_orient", {"gaol": "x"}, "goal and certainty"),
    ],
)
def test_a_bad_prompt_request_says_what_is_wrong(name, arguments, said):
    with pytest.raises(ToolError, match=said):
        prompts.get_prompt(name, arguments)
