#!/bin/sh
# Starts a server on a scratch store, and checks that a body that is not JSON is audited as escaped text.
set -eu
cd "$(dirname "$0")"
./setup
exec ../.venv/bin/python - <<'PYTHON'
import json

from driver import scratch_server

BROKEN = b'{"method": "tools/call", "params": {"name": "logic_list"\n\t"\xff'

with scratch_server() as server:
    session = server.session()
    status, body = server.request("POST", session.path, BROKEN)
    assert (status, json.loads(body)["error"]["code"]) == (400, -32700), body
    print("ok  a broken body is refused as a parse error")

    [line] = session.audit()
    fault = line["call"]["call_parse_error"]
    assert fault["message"] and fault["raw_body"].startswith('{"method"') and "\\xff" in fault["raw_body"], fault
    print("ok  it is one line of strict JSON in the audit log, and readable")

    server.stop()
    server.env["LOGIC_STRICT_RAW_CALL_LOGGING"] = "0"
    server.start()
    assert server.request("POST", session.path, BROKEN)[0] == 400
    assert session.ids() == []
    assert sum("call_parse_error" in line["call"] for line in session.audit()) == 1
    print("ok  LOGIC_STRICT_RAW_CALL_LOGGING=0 leaves the body out")
PYTHON
