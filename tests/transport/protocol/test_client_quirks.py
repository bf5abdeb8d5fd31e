"""One test for each way in which real MCP clients are reported to misbehave."""

import json

import pytest
from jsonschema import Draft202012Validator

from tests.support.server import HARD, call_message, request_message

FACT = ["boolean", "number", "string"]


@pytest.fixture(scope="module")
def tools(server):
    return server.session().tools()


def schemas_in(schema):
    yield schema
    for child in (*schema.get("properties", {}).values(), schema.get("items"), schema.get("additionalProperties")):
        if isinstance(child, dict):
            yield from schemas_in(child)


@pytest.fixture(scope="module")
def schemas(tools):
    return [
        part for tool in tools.values() for root in ("inputSchema", "outputSchema") for part in schemas_in(tool[root])
    ]


def test_both_roots_are_plain_objects(tools):
    assert {tool[root]["type"] for tool in tools.values() for root in ("inputSchema", "outputSchema")} == {"object"}


def test_no_schema_has_references_or_unions(schemas):
    assert [schema for schema in schemas if {"$ref", "$defs", "anyOf", "oneOf", "allOf"} & schema.keys()] == []


def test_everything_has_one_type_and_null_is_never_advertised(schemas):
    types = ("object", "array", "string", "integer", "number", "boolean", FACT)
    assert [schema for schema in schemas if schema.get("type") not in types] == []


def test_every_array_says_what_it_holds(schemas):
    assert [schema for schema in schemas if schema["type"] == "array" and "items" not in schema] == []


def test_a_list_can_say_what_a_hidden_map_would(client):
    client.rules(r="x > 1")
    for hypothesis in ({"facts": {"x": 0}}, {"assumptions": ["x == 0"]}):
        assert client.ok("logic_check", hypothesis=hypothesis)["baseline"]["status"] == "unsat"


def test_objects_and_lists_may_arrive_as_json_text(client):
    client.rules(r="x > 1")
    assert client.ok("logic_check", hypothesis='{"facts": {"x": 1}}')["baseline"]["status"] == "unsat"
    assert len(client.ok("logic_list", show='["rules"]')["items"]) == 1
    assert client.rpc("tools/call", {"name": "logic_read", "arguments": '{"id": "r"}'})["isError"] is False


def test_numbers_and_booleans_may_arrive_quoted(client):
    client.rules(a="x > 1", b="x < 9")
    assert len(client.ok("logic_list", limit="1")["items"]) == 1
    assert client.ok("logic_check", hypothesis={"facts": {"x": "5"}})["baseline"]["status"] == "sat"
    assert client.ok("logic_reset", confirm="reset-session", wipe_logs="false")["wiped_logs"] is False


@pytest.mark.parametrize("unset", ["", "null", None, ["null"]])
def test_an_unset_optional_may_arrive_in_disguise(client, unset):
    client.ok("logic_set_rule", id="r", rule="x > 1", intent=unset, motivation="Why")
    assert len(client.ok("logic_list", cursor=unset, limit=unset, show=unset)["items"]) == 1


@pytest.mark.parametrize("slash", ["", "/"])
@pytest.mark.parametrize("accept", [None, "*/*", "application/json", "text/event-stream"])
def test_there_is_no_redirect_and_any_accept_will_do(server, slash, accept):
    for message in (call_message("logic_list"), request_message("prompts/get", {"name": "logic_orient"})):
        status, body = server.request("POST", f"/sessions/plain{slash}", message, {"Accept": accept} if accept else {})
        assert status == 200 and "result" in json.loads(body)


def test_a_session_id_from_before_a_restart_does_no_harm(client):
    client.headers["Mcp-Session-Id"] = "from-a-former-life"
    assert client.ids() == [] and client.rpc("prompts/get", {"name": "logic_orient"})["messages"]


def test_failures_and_warnings_fit_the_output_schema(client, tools):
    validator = Draft202012Validator(tools["logic_set_rule"]["outputSchema"])
    envelopes = [client.call("logic_set_rule", id="r", rule=rule, motivation="Why") for rule in ("x >", "x > 1")]
    assert "error" in envelopes[0] and "warnings" in envelopes[1]
    assert all(map(validator.is_valid, envelopes))


def test_the_text_and_the_structure_are_each_complete(client):
    for tool, arguments in [("logic_list", {}), ("logic_set_rule", {"id": "r"}), ("forget", {"id": 10**9})]:
        envelope = client.call(tool, **arguments)
        assert [json.loads(block["text"]) for block in client.last["content"]] == [envelope]
        assert client.last["isError"] is not envelope["ok"]
    result = client.ok("remember", text="Deploys need approval")
    assert client.last["content"] == [{"type": "text", "text": result["text"]}]


def test_a_default_reply_is_short_and_starts_with_the_verdict(client):
    ops = [{"op": "set_rule", "id": f"rule_{k}", "rule": f"a_rather_long_name_{k} > {k}"} for k in range(400)]
    client.ok("logic_apply", ops=ops, motivation="Why")
    for tool, first in (("logic_list", "items"), ("logic_check", "verdict")):
        assert next(iter(client.ok(tool))) == first
        assert len(client.last["content"][0]["text"]) < 8192


def test_tool_sets_fit_under_a_cap_on_tools(server):
    assert [len(server.session(query=f"?tools={name}").tools()) for name in ("logic", "continuity")] == [15, 11]


def test_a_hard_problem_is_answered_at_its_deadline(client):
    assert client.ok("logic_ask", claim=HARD, timeout_ms=200)["verdict"] == "unknown"
