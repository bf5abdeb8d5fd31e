"""The page in Chromium, used as a person would."""

import re
import subprocess
import sys
from urllib.parse import quote

from playwright.sync_api import expect

from tests.support.server import ROOT, cli, environment

NASTY = "<img src=x onerror=\"document.title='x'\">'&/?#%"


def visit(page, server, path=""):
    page.goto(f"{server.url}/supervisor#/{path}")


def test_a_session_shows_its_trouble_and_works_by_keyboard(page, sample):
    visit(page, sample, "sessions/checkout/rules")
    expect(page.locator(".verdict")).to_contain_text("1 expectation of 3 fails")
    expect(page.locator(".rows li").first).to_contain_text(re.compile("never_pays_out.*fails"))
    page.keyboard.press("/")
    page.keyboard.type("half a second")
    expect(page.locator(".rows li")).to_have_count(1)
    for _ in range(7):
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


def test_what_if_proves_a_break_and_changes_nothing(page, sample):
    visit(page, sample, "sessions/checkout/rules?item=retry_count")
    page.get_by_role("link", name="What if it changed?").click()
    text, answer = page.get_by_label("Rule text"), page.locator(".answer")
    expect(text).to_have_value("retries == 3")
    text.fill("retries == ")
    text.press("Control+Enter")
    expect(answer.get_by_role("alert")).to_be_visible()
    text.fill("retries == 5")
    text.press("Control+Enter")
    expect(answer).to_contain_text(re.compile("This breaks something.*meets_deadline.*payments/client.py:14"))
    page.reload()
    expect(text).to_have_value("retries == 5")
    page.get_by_label("Facts").fill("has_coupon = true\nprice = 7.5")
    page.get_by_label("Claim").fill("total == 2.5")
    page.get_by_role("button", name="Check").click()
    expect(answer).to_contain_text("The claim always holds")
    assert sample.session("checkout").ok("logic_read", id="retry_count")["item"]["content"] == "retries == 3"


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


def test_a_person_settles_disputed_memories(page, sample):
    agent = sample.session()
    for text in ("The cache port is 1000", "The cache port is 2000", "The pool size is 5", "The pool size is 9"):
        agent.ok("remember", project="settled", text=text)
    visit(page, sample, "review")
    for text, button in (("port is 2000", "Accept"), ("size is 9", "Reject")):
        card = page.locator(".card").filter(has_text=text)
        card.get_by_role("button", name=button).click()
        expect(card).to_have_count(0)
    visit(page, sample, "projects/settled")
    expect(page.locator(".memory > :first-child")).to_have_text(["The pool size is 5", "The cache port is 2000"])


def test_a_large_session_is_paged_and_drawn_in_part(page, sample):
    agent = sample.session()
    ops = [{"op": "set_rule", "id": f"r{n:04}", "rule": f"x{n} > {n}"} for n in range(1200)]
    agent.ok("logic_apply", ops=ops, motivation="Many")
    visit(page, sample, f"sessions/{agent.name}/rules")
    page.get_by_role("link", name="Next").click()
    expect(page.locator(".items footer")).to_contain_text("51–100 of 1,200")
    expect(page.locator(".rows li")).to_have_count(50)
    page.get_by_role("link", name="Graph").click()
    page.get_by_label("Centre on an item").fill("r0777")
    page.keyboard.press("Enter")
    expect(page.locator(".node")).to_contain_text(["x777", "r0777"])


def test_with_a_token_it_starts_empty_commands_a_sidecar_and_outlives_a_restart(page, launch, tmp_path):
    token, workdir = "a+b/c=&d" * 4, tmp_path / "<b>'work"
    server = launch("--require-token", LOGIC_TOKEN=token)
    assert cli(server.store, "token", LOGIC_TOKEN=token).stdout.strip() == token
    page.goto(f"{server.url}/supervisor/?token={quote(token, safe='')}")
    expect(page.locator("main")).to_contain_text(f"logic-actors install my-project {server.url}")
    for section, advice in (("Projects", "No project"), ("Review", "Nothing to review"), ("Sidecars", "No sidecar")):
        page.get_by_role("link", name=section).click()
        expect(page.locator("main")).to_contain_text(advice)

    workdir.mkdir()
    flags = ["--workdir", workdir, "--remote", server.url, "--token", token]
    with subprocess.Popen([sys.executable, ROOT / "sidecar/logicar.py", *flags], env=environment(server.store)) as car:
        try:
            expect(page.get_by_role("heading", name=str(workdir))).to_be_visible()
            page.get_by_label("Session id").fill("mine")
            page.keyboard.press("Enter")
            expect(page.locator(".output")).to_have_text("Attached to mine.")
            page.get_by_role("button", name="Check bindings").click()
            expect(page.locator(".output")).to_have_text("Checked 0 bindings.")
        finally:
            car.terminate()
    server.stop()
    expect(page.locator(".connection")).to_contain_text("Offline")
    server.start()
    expect(page.locator(".connection")).to_have_text("Live")
