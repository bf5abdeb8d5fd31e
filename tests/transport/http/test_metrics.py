from prometheus_client.parser import text_string_to_metric_families


def samples(server):
    status, page = server.request("GET", "/metrics")
    assert status == 200 and b"private" not in page
    families = text_string_to_metric_families(page.decode())
    return {(s.name, *sorted(s.labels.values())): s.value for family in families for s in family.samples}


def test_calls_are_counted_by_tool_and_outcome_and_no_callers_text_shows(server):
    before = samples(server)
    client = server.session("private-session")
    client.rules(r="x > 0")
    client.error("logic_read", id="private-id")
    client.error("private_tool")
    after = samples(server)

    def grown(*key):
        return after[key] - before.get(key, 0)

    assert grown("logic_calls_total", "logic_set_rule", "ok") == 1
    assert grown("logic_calls_total", "E_UNKNOWN_ID", "logic_read") == 1
    assert grown("logic_calls_total", "E_INVALID_REQUEST", "unknown") == 1
    assert grown("logic_call_seconds_count", "logic_set_rule") == 1
    assert after["logic_live_actors",] >= 1 and after["logic_live_solvers",] >= 1
    assert grown("logic_actor_restarts_total") == grown("logic_solver_kills_total") == 0
