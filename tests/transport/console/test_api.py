"""The console's routes, over HTTP."""

import json
import os
import signal

import pytest
import trio
from trio_websocket import open_websocket_url

from tests.support.server import HARD, cli, wait_for


def current_health(api, session):
    return wait_for(lambda: not (health := api(f"sessions/{session}/health"))["outdated"] and health)


def test_sessions_come_in_natural_order_with_the_calls_of_every_process(sample, api):
    for name in ("n10", "n2"):
        sample.session(name).ids()

    def rows():
        return [(row["session_id"], row["calls_last_hour"]) for row in api("sessions")["sessions"]]

    assert rows().index(("n2", 1)) + 1 == rows().index(("n10", 1))
    assert cli(sample.store, "call", "logic_list", "--session", "n2").returncode == 0
    assert ("n2", 2) in rows()


def test_logs_are_whole_and_the_feed_is_short(sample, api):
    agent = sample.session()
    for n in range(12):
        agent.error("logic_read", id=f"r{n}")
    agent.error("logic_list", junk=["x" * 5000] * 100)
    logs = api(f"sessions/{agent.name}/logs")["logs"]
    assert logs == agent.audit()[-10:] and api(f"sessions/{agent.name}/logs", limit=-5)["logs"] == logs[-1:]
    newest, before = api("calls", session=agent.name, limit=2)["calls"]
    assert before["call"]["arguments"] == {"id": "r11"} and len(json.dumps(newest)) < 50_000


def test_looking_writes_nothing(sample, api):
    before = sample.session("checkout").audit()
    for view in ("health", "items", "graph", "history", "logs"):
        assert api(f"sessions/checkout/{view}")["ok"]
        api(f"sessions/nobody/{view}", status=200 if view == "logs" else 404)
    api("sessions/nobody/what-if", {}, status=404)
    assert not api("sessions/nobody/reset", {})["wiped_logs"]
    assert sample.session("checkout").audit() == before and not (sample.store / "nobody").exists()


@pytest.mark.parametrize("id", ["..", ".memory", "a%20b"])
def test_a_bad_session_id_touches_nothing(api, id):
    assert not api(f"sessions/{id}", method="DELETE", status=400)["ok"]
    assert not api(f"sessions/{id}/logs", status=400)["ok"]


def test_trouble_is_marked_and_listed_first(api):
    health = current_health(api, "checkout")
    [failure] = health["failures"]
    assert (health["state"], health["passing"], failure["id"]) == ("failing", 2, "never_pays_out")
    assert failure["counterexample"]["has_coupon"] is True
    marks = [(item["id"], item["mark"]) for item in api("sessions/checkout/items", limit=3)["items"]]
    assert marks == [("never_pays_out", "fail"), ("http_timeout", "changed"), ("meets_deadline", "pass")]
    found = api("sessions/checkout/items", q="COUPON takes", kind="rule", offset=500)
    assert [item["id"] for item in found["items"]] == ["coupon"]
    assert "never_pays_out" in api("sessions/checkout/item", id="never_pay_out", status=404)["message"]


def test_health_follows_the_rules_and_is_not_carried_over_a_deletion(sample, api):
    agent = sample.session()
    agent.ids()
    assert current_health(api, agent.name)["state"] == "empty"
    agent.rules(low="x < 0", other="y > 0", high="x > 1")
    assert current_health(api, agent.name)["conflict"] == ["high", "low"]
    assert api(f"sessions/{agent.name}", method="DELETE")["deleted"] and not agent.folder.exists()
    assert api(f"sessions/{agent.name}", method="DELETE", status=404)["error"] == "session_not_found"
    agent.rules(low="x < 9", other="y > 0", high="x > 1")
    assert current_health(api, agent.name)["state"] == "consistent"


def test_a_hard_session_is_undecided_and_is_not_solved_again(sample, api):
    agent, others = sample.session(), set(sample.solvers())
    agent.rules(hard=HARD)
    assert current_health(api, agent.name)["state"] == "unknown"
    for pid in set(sample.solvers()) - others:
        os.kill(pid, signal.SIGKILL)
    wait_for(lambda: set(sample.solvers()) <= others)
    assert api(f"sessions/{agent.name}/health")["state"] == "unknown" and set(sample.solvers()) <= others
    agent.ok("logic_set_rule", id="hard", rule="a > 0", motivation="Easier")
    assert api(f"sessions/{agent.name}/health", {})["state"] == "consistent"


def test_a_damaged_session_is_reported_and_can_be_deleted(sample, api):
    (sample.store / "damaged").mkdir()
    (sample.store / "damaged/session.json").write_text('{"rules": {')
    assert "session.json" in api("sessions/damaged/items", status=500)["message"]
    assert api("sessions/damaged", method="DELETE")["deleted"]


def test_reset_needs_a_json_body(sample, api):
    agent = sample.session()
    agent.rules(r="x > 0")
    path = f"sessions/{agent.name}/reset"
    assert sample.request("POST", f"/supervisor/api/{path}", b"{}", {"Content-Type": "text/plain"})[0] == 415
    assert api(path, b'{"wipe_logs": fals', status=400)["error"] == "invalid_json"
    assert api(path, {"wipe_logs": "no"}, status=400)["error"] == "wipe_logs_must_be_boolean"
    assert agent.ids() == ["r"]
    assert api(path, {}) == {"ok": True, "session_id": agent.name, "wiped_inventory": True, "wiped_logs": True}
    assert [line["call"]["name"] for line in agent.audit()] == ["logic_reset"] and agent.ids() == []


def test_a_project_shows_its_checkpoints(api):
    assert "shop" in [project["name"] for project in api("projects")["projects"]]
    [checkpoint] = api("project", name="SHOP")["checkpoints"]
    assert checkpoint["entries"]["failed"]["shown"] == [
        {"text": "five retries → passes the gateway's deadline", "claim": "retries >= 5"}
    ]
    assert "shop" in api("project", name="shopp", status=404)["message"]
    assert api("review/999999", {"decision": "accept"}, status=404)["error"] == "E_UNKNOWN_ID"
    assert api("review/1", {"decision": "maybe"}, status=400)["error"] == "invalid_decision"


def test_memory_routes_refuse_bad_input_and_mask_secrets(sample, api):
    agent = sample.session()
    id = agent.ok("remember", project=agent.name, text="The staging login is kept in the vault")["id"]
    assert api(f"memories/{id}/correct", {"text": 5}, status=400)["error"] == "invalid_text"
    assert api(f"memories/{id}/pin", {}, status=400)["error"] == "invalid_pinned"
    assert api("memories", {"text": "x", "kind": "rumour"}, status=400)["error"] == "invalid_kind"
    corrected = api(f"memories/{id}/correct", {"text": "Staging takes password=hunter2hunter2 \ud800"})["memory"]
    assert "hunter2" not in corrected["text"]
    assert "replaced" in api(f"memories/{id}", method="DELETE", status=400)["message"]
    assert api("memories", project=agent.name, q=f"#{corrected['id']}")["memories"] == [corrected]


def test_every_view_of_the_model_follows_a_tracked_file(tracking, api, tmp_path):
    for workers, (view, query) in enumerate(
        {"items": {}, "item": {"id": "chart"}, "graph": {}, "history": {}}.items(), 71
    ):
        (tmp_path / "deploy/values.yaml").write_text(f"workers: {workers}\npool: 10\n")
        assert f"workers = {workers}" in json.dumps(api(f"sessions/{tracking.name}/{view}", **query)).replace(
            '":', " ="
        )
    assert "W_SOURCE_CHANGED" in [warning["code"] for warning in tracking.call("logic_check")["warnings"]]


def test_without_a_token_only_the_page_and_its_assets_are_served(launch):
    server, as_browser = launch("--require-token"), {"Accept": "text/html"}
    assert server.request("GET", "/supervisor/assets/app.js")[0] == 200
    status, page = server.request("GET", "/supervisor", None, as_browser)
    assert status == 401 and page.startswith(b"<!doctype html>")
    for path in ("/supervisor/api/sessions", "/supervisor/api/memories", "/metrics"):
        status, body = server.request("GET", path, None, as_browser)
        assert (status, json.loads(body)["error"]) == (401, "token_required")
    assert server.request("GET", "/supervisor/assets/../api/sessions")[0] == 404


def test_only_the_pages_own_assets_are_served_and_a_token_stays_text(sample):
    assert sample.request("GET", "/supervisor/assets/app.js")[0] == 200
    for name in ("../page.py", "..%2Fpage.html", "nothing.js"):
        status, body = sample.request("GET", f"/supervisor/assets/{name}")
        assert (status, json.loads(body)["error"]) == (404, "asset_not_found")
    assert b"<b>" not in sample.request("GET", '/supervisor?token="></script><b>')[1]


async def test_the_socket_tells_of_calls_and_a_browser_that_does_not_read_holds_up_none(sample):
    agent = sample.session()
    url = f"ws://127.0.0.1:{sample.port}/supervisor/ws"
    async with open_websocket_url(url, message_queue_size=1, disconnect_timeout=5) as socket:
        with trio.fail_after(60):
            assert json.loads(await socket.get_message())["type"] == "snapshot"
            for _ in range(300):
                agent.error("logic_list", junk=["x" * 2000] * 20)
            agent.ids()
            while not (event := json.loads(await socket.get_message()))["data"]["entry"]["response"]["ok"]:
                pass
    assert (event["event"], event["data"]["session_id"]) == ("session_log", agent.name)
