"""The page in Chromium, used as a person would."""

import re
import shlex
import signal
import subprocess
import sys
from urllib.parse import quote

from playwright.sync_api import expect

from tests.support.server import cli, environment
from tests.transport.console.browsing import visit

NASTY = "<img src=x onerror=\"document.title='x'\">'&/?#%"
POINTS_BEHIND_BOXES = """() => {
  const boxes = [...document.querySelectorAll(".node rect")].map((rect) => rect.getBBox());
  const points = [...document.querySelectorAll(".graph path")].flatMap((path) =>
    Array.from({ length: 99 }, (_, step) => path.getPointAtLength((path.getTotalLength() * step) / 99)));
  const inside = (at, box) =>
    at.x > box.x + 1 && at.x < box.x + box.width - 1 && at.y > box.y && at.y < box.y + box.height;
  return points.filter((at) => boxes.some((box) => inside(at, box))).length;
}"""


def test_a_session_shows_its_trouble_and_works_by_keyboard(page, sample):
    visit(page, sample, "sessions/checkout/rules")
    expect(page.locator(".verdict")).to_contain_text("1 expectation of 3 fails")
    expect(page.locator(".rows li").first).to_contain_text(re.compile("never_pays_out.*fails"))
    page.keyboard.press("/")
    page.keyboard.type("half a second")
    expect(page.locator(".rows li")).to_have_count(1)
    for _ in range(8):
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator(".item")).to_contain_text("Half a second between attempts")
    expect(page.locator(".item")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.locator(".item")).to_be_hidden()
    expect(page.locator(".rows a")).to_be_focused()
    page.reload()
    expect(page.get_by_label("Filter the items")).to_have_value("half a second")


def test_the_graph_is_drawn_and_can_be_centred(page, sample):
    visit(page, sample, "sessions/checkout/graph")
    expect(page.locator(".node.bad")).to_contain_text("never_pays_out")
    boxes = page.locator(".node rect").evaluate_all("all => all.map(r => [r.x.baseVal.value, r.y.baseVal.value])")
    assert len(boxes) == 23 and not any(a < b and a[0] == b[0] and b[1] - a[1] < 30 for a in boxes for b in boxes)
    page.get_by_role("link", name="Concept pricing").click()
    expect(page.locator(".node.centre")).to_contain_text("Pricing")
    expect(page.get_by_role("link", name="Rule backoff")).to_have_count(0)


def test_the_page_follows_an_agent_then_resets_and_deletes_its_session(page, sample):
    agent = sample.session()
    agent.rules(low="x < 0")
    visit(page, sample, f"sessions/{agent.name}/rules")
    expect(page.locator(".verdict")).to_contain_text("The rules agree")
    page.locator(".call summary").click()
    agent.rules(high="x > 1")
    expect(page.locator(".rows li.bad")).to_have_count(2)
    expect(page.locator(".call")).to_have_count(2)
    expect(page.locator(".call[open]")).to_contain_text("x < 0")
    for verb, then in (("Reset", "Nothing is recorded here"), ("Delete", "Overview")):
        assert agent.folder.exists()
        page.get_by_role("button", name=verb).click()
        page.get_by_role("dialog").get_by_role("button", name=verb).click()
        expect(page.get_by_role("heading", name=then)).to_be_visible()
    assert not agent.folder.exists()


def test_users_text_stays_text_in_every_view(page, sample):
    agent = sample.session()
    agent.ok("logic_set_rule", id=NASTY, rule='tag == "<img src=x>"', motivation=NASTY)
    concept = {"concept": NASTY, "meaning": NASTY, "related_rule_ids": [NASTY], "motivation": NASTY}
    agent.ok("logic_context_patch", ops=[{"op": "set_concept", "id": "__proto__", "set": concept}])
    agent.ok("checkpoint", project=NASTY, task=NASTY, failed=[NASTY])
    session, id = f"sessions/{agent.name}", quote(NASTY, safe="")
    views = [f"rules?item={id}", f"graph?focus={id}", f"history?id={id}", "calls"]
    for path in [*(f"{session}/{view}" for view in views), "projects", f"projects/{id}"]:
        visit(page, sample, path)
        expect(page.locator("main .card").filter(has_text=NASTY).first).to_be_visible()
        assert page.locator("main img, main .problem").count() == 0
    visit(page, sample, f"{session}/calls")
    expect(page.locator(".call summary").filter(has_text="logic_context_patch")).to_contain_text("__proto__")


def test_a_large_session_is_paged_and_drawn_in_part(page, sample):
    agent = sample.session()
    ops = [{"op": "set_rule", "id": f"r{n:04}", "rule": f"x{n} > {n}"} for n in range(120)]
    agent.ok("logic_apply", ops=ops, motivation="Many")
    visit(page, sample, f"sessions/{agent.name}/rules")
    page.get_by_role("link", name="Next").click()
    expect(page.locator(".items footer")).to_contain_text("51–100 of 120")
    expect(page.locator(".rows li")).to_have_count(50)
    page.get_by_role("link", name="Graph").click()
    page.get_by_label("Centre on an item").fill("r0077")
    page.keyboard.press("Enter")
    expect(page.locator(".node")).to_contain_text(["x77", "r0077"])


def test_no_line_of_the_graph_runs_behind_a_box_and_long_ids_are_told_apart(page, sample):
    agent, ids = sample.session(), [f"services.payment.gateway.{end}" for end in ("retries", "timeout")]
    agent.rules(**{id: f"x{n} > {n}" for n, id in enumerate(ids)})
    for session in ("checkout", agent.name):
        visit(page, sample, f"sessions/{session}/graph")
        expect(page.get_by_role("heading", name=session)).to_be_visible()
        expect(page.locator(".graph path").first).to_be_attached()
        assert page.evaluate(POINTS_BEHIND_BOXES) == 0
    assert {"".join(node.locator("text").all_text_contents()) for node in page.locator(".node.rule").all()} == {*ids}
    page.get_by_label("Centre on an item").fill("x1")
    page.keyboard.press("Enter")
    expect(page.locator(".node.centre")).to_contain_text("x1")


def test_history_shows_what_each_revision_changed(page, sample):
    agent = sample.session()
    for intent, retries in (("Keep it short", 1), ("Fit the deadline", 2)):
        rule = {"op": "set_rule", "id": "cap", "rule": "retries <= 3", "intent": intent}
        claim = {"op": "set_expectation", "id": "few", "kind": "always", "claim": "retries < 9"}
        agent.ok("logic_apply", ops=[rule, claim | {"facts": {"retries": retries}}], motivation="Why")
    agent.ok("logic_remove_rule", id="cap")
    visit(page, sample, f"sessions/{agent.name}/history")
    expect(page.locator(".change .badge")).to_have_text(["removed", "changed", "changed", "added", "added"])
    changes = ["- Keep it short", "+ Fit the deadline", "- retries = 1", "+ retries = 2"]
    expect(page.locator("[data-revision='2'] :is(ins, del)")).to_have_text(changes)


def test_calls_tell_dry_runs_stale_bindings_and_a_persons_own_questions(page, sample, api):
    agent = sample.session()
    agent.ok("logic_apply", ops=[{"op": "set_rule", "id": "r", "rule": "x > 0"}], motivation="Why", dry_run=True)
    binding = {"path": "a.py", "stale": "changed", "motivation": "Why"}
    agent.rules(r="x > 0")
    link = {"op": "set_code_binding", "id": "b", "set": binding | {"related_rule_ids": ["r"]}}
    agent.ok("logic_context_patch", ops=[link])
    api(f"sessions/{agent.name}/what-if", {"claim": "x >= 0"})
    visit(page, sample, f"sessions/{agent.name}/calls")
    calls = [r"console.*logic_ask.*always.*stale binding", "patch.*stale binding", "assumed sort$", "apply.*dry run"]
    expect(page.locator(".call summary")).to_have_text([re.compile(call) for call in calls])
    assert [row["calls_last_hour"] for row in api("sessions")["sessions"] if row["session_id"] == agent.name] == [3]


def test_an_agents_edit_swallows_neither_a_click_nor_a_selection(page, sample):
    agent = sample.session()
    agent.rules(mine="x > 0")
    visit(page, sample, f"sessions/{agent.name}/rules")
    expect(page.locator(".verdict")).to_contain_text("The rules agree")
    page.locator(".rows a").hover()
    page.mouse.down()
    with page.expect_response(lambda reply: "/items" in reply.url and "above" in reply.text()):
        agent.rules(above="y > 0")
    page.mouse.up()
    expect(page.locator(".item h2")).to_have_text("mine")
    page.locator(".rows .text").last.select_text()
    agent.rules(above="y > 1", also="z > 0")
    expect(page.locator(".rows li")).to_have_count(3)
    assert page.evaluate("String(getSelection())").strip() == "x > 0"


def test_with_a_token_a_person_signs_in_starts_a_sidecar_and_sees_the_server_hang(page, launch, tmp_path):
    token, workdir = "a+b/c=&d" * 4, tmp_path / "<b>'work"
    server = launch("--require-token", LOGIC_TOKEN=token)
    session_token = cli(server.store, "token", "--session", "mine", LOGIC_TOKEN=token).stdout.strip()
    page.clock.install()  # It runs as usual, and can skip the page's waits between pings and between reconnections.
    assert page.goto(f"{server.url}/supervisor#/sidecars").status == 401
    for given, refusal in (("wrong", "not accepted"), (session_token, "needs the admin token"), (token, None)):
        page.get_by_label("Token").fill(given)
        page.keyboard.press("Enter")
        if refusal:
            expect(page.get_by_role("alert")).to_contain_text(refusal)
    expect(page.locator("main")).to_contain_text("No sidecar")
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Token")).to_be_visible()
    page.goto(f"{server.url}/supervisor/?token={quote(token, safe='')}")
    expect(page.locator("main")).to_contain_text(f"logic-actors install my-project {server.url}")
    assert page.url == f"{server.url}/supervisor/"
    for section, advice in (("Projects", "No project"), ("Review", "Nothing to review"), ("Sidecars", "No sidecar")):
        page.get_by_role("link", name=section).click()
        expect(page.locator("main")).to_contain_text(advice)

    (workdir / ".git").mkdir(parents=True)
    commands = page.locator(".shell code").inner_text().replace("uv run", f"exec {shlex.quote(sys.executable)}")
    env = environment(server.store, LOGIC_TOKEN=token, no_proxy="127.0.0.1")
    with subprocess.Popen(["sh", "-c", commands], cwd=workdir, env=env) as sidecar:
        try:
            expect(page.get_by_role("heading", name=str(workdir))).to_be_visible()
            expect(page.locator(".shell")).to_be_visible()
            page.get_by_label("Session id").fill("mine")
            page.keyboard.press("Enter")
            expect(page.locator(".output")).to_have_text("Attached to mine.")
            gone = {"path": "gone.py", "line_excerpt": "x = 1", "motivation": "Why"}
            agent = server.session("mine", token=token)
            agent.rules(r="x == 1")
            link = {"op": "set_code_binding", "id": "b", "set": gone | {"related_rule_ids": ["r"]}}
            agent.ok("logic_context_patch", ops=[link])
            page.get_by_role("button", name="Check bindings").click()
            expect(page.locator(".cards")).to_contain_text("check_bindings: 1 stale")
        finally:
            sidecar.terminate()
    server.process.send_signal(signal.SIGSTOP)
    try:
        page.clock.run_for(5000)
        expect(page.locator(".connection")).to_have_text("Not answering")
        expect(page.get_by_text("may be out of date")).to_be_visible()
    finally:
        server.process.send_signal(signal.SIGCONT)
    server.stop()
    expect(page.locator(".connection")).to_contain_text("Offline")
    server.start()
    page.clock.fast_forward(10_000)
    expect(page.locator(".connection")).to_have_text("Live")
