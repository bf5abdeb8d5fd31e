#!/bin/sh
# Starts a server on a scratch store, and checks the MCP flow, session isolation, list and read, and the audit log.
set -eu
cd "$(dirname "$0")"
./setup
exec ../.venv/bin/python - <<'PYTHON'
from driver import scratch_server

with scratch_server() as server:
    one, other = server.session("one"), server.session("other")

    assert one.initialize()["serverInfo"]["name"] == "logic-actors"
    initialized = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    assert server.request("POST", one.path, initialized)[0] == 202
    assert {"logic_set_rule", "logic_check", "logic_list", "logic_read"} <= one.tools().keys()
    print("ok  initialize and tools/list")

    why = {"rationale": "The gateway cuts requests at 30 s"}
    calls = [
        ("logic_set_bundle", {"id": "names", "bundle": ["(declare-const retries Int)"], "motivation": why}),
        ("logic_set_rule", {"id": "deadline", "rule": "(retries + 1) * 10000 <= 30000", "motivation": why}),
        ("logic_check", {"hypothesis": {"facts": {"retries": 3}}}),
        ("logic_list", {}),
        ("logic_read", {"id": "deadline"}),
        ("logic_read", {"id": "absent"}),
    ]
    replies = [one.call(name, **arguments) for name, arguments in calls]
    bundle, rule, check, listing, item, missing = replies
    assert bundle == rule == {"ok": True}, (bundle, rule)
    assert check["result"]["baseline"]["unsat_core"] == ["deadline"], check
    print("ok  a fact that breaks a rule is traced to it")

    assert [entry["id"] for entry in listing["result"]["items"]] == ["deadline", "names"], listing
    assert item["result"]["item"]["content"] == calls[1][1]["rule"], item
    assert missing["error"]["code"] == "E_UNKNOWN_ID", missing
    print("ok  list and read")

    assert other.ids() == []
    assert other.ok("logic_check", hypothesis={"facts": {"retries": 3}})["baseline"]["status"] == "sat"
    print("ok  another session sees none of it")

    logged = [((line["call"]["name"], line["call"]["arguments"]), line["response"]) for line in one.audit()]
    assert logged == list(zip(calls, replies)), logged
    print("ok  the audit log holds each call and reply as sent")
PYTHON
