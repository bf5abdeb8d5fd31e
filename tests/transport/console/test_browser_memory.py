"""Projects, memories and the review queue, in Chromium."""

import re

from playwright.sync_api import expect

from tests.transport.console.browsing import is_within_the_window, visit

ARABIC = "النشر يحتاج إلى موافقة."


def test_a_project_shows_by_task_what_resume_would_say(page, sample):
    agent = sample.session()
    agent.rules(cap="retries <= 3")
    dead_end = "route: five retries | observation: too slow | claim: retries >= 5"
    agent.ok("checkpoint", task="Tune retries", failed=[dead_end, "Jitter made it worse"])
    agent.ok("checkpoint", task="Tune retries", verified=["Few | claim: retries < 4", "Bounded | claim: retries < 99"])
    agent.ok("checkpoint", task="Rename the queue", next="Update the docs", commands=["cd docs\nmake html"])
    agent.ok("checkpoint", blockers=["The broker is down"])
    agent.ok("checkpoint", state="Paused")
    agent.ok("remember", text="The broker is up again")
    visit(page, sample, f"projects/{agent.name}")
    expect(page.locator(".banner")).to_contain_text("3 claims on record")
    expect(page.locator("details[open] pre")).to_have_js_property("innerText", "cd docs\nmake html")
    expect(page.locator("details[open]")).to_contain_text(
        re.compile("Last step givenUpdate the docs.*is down.*up again")
    )
    agent.rules(cap="retries <= 9")
    assert "2 claims no longer hold" in agent.ok("resume")["text"]
    expect(page.locator(".banner")).to_contain_text("2 claims no longer hold")
    task = page.locator("details").filter(has_text="2 no longer hold")
    task.locator("summary").click()
    expect(task.locator("dt:text('No longer holds') + dd .badge")).to_have_text(["broken", "reopened"])
    expect(task.locator("dt:text('Dead ends') + dd li")).to_have_text([re.compile("^Jitter made it worse")])
    expect(task.locator("dt:text('Verified') + dd li")).to_have_text([re.compile("^Bounded.*proved")])


def test_a_person_finds_corrects_pins_and_forgets_memories(page, sample, api):
    agent = sample.session()
    for text in ("The oldest note is about zebras", *(f"Topic{n} belongs to team{n}" for n in range(30)), ARABIC):
        agent.ok("remember", text=text)
    api("memories", {"text": "Always answer in English"})
    visit(page, sample, f"projects/{agent.name}")
    own = page.locator(".card").filter(has=page.get_by_label("Search memories"))
    expect(page.get_by_text("Always answer in English")).to_be_visible()
    expect(page.get_by_text(ARABIC)).to_have_css("direction", "rtl")
    own.get_by_role("link", name="Older").click()
    expect(own.locator(".memory").last).to_contain_text("zebras")
    expect(own.locator(".memory").first).to_be_in_viewport()
    page.get_by_label("Search memories").fill("ZÉBRA")
    expect(own.locator(".memory")).to_have_count(1)
    own.get_by_role("button", name="Correct").click()
    page.get_by_label("What is true now").fill("Zebras have stripes")
    page.get_by_role("button", name="Save").click()
    expect(own).to_contain_text("Zebras have stripes")
    own.get_by_role("button", name="Pin").click()
    expect(own.locator(".badge")).to_have_text("pinned")
    assert re.search(r"Pinned\n.*Zebras have stripes", agent.ok("resume")["text"])
    own.get_by_role("button", name="Forget").click()
    page.get_by_role("dialog").get_by_role("button", name="Forget").click()
    expect(own).to_contain_text("Nothing matches")
    assert "ebra" not in agent.ok("resume")["text"]


def test_one_click_is_one_decision_on_the_record_that_was_shown(page, sample, api):
    agent, subjects = sample.session(), ("cache port", "pool size", "batch limit")
    ids = {(what, n): agent.ok("remember", text=f"The {what} is {n}")["id"] for what in subjects for n in (10, 20)}
    page.set_viewport_size({"width": 390, "height": 800})
    visit(page, sample, "review")
    cache, pool, batch = (page.locator(".card").filter(has_text=f"{what} is 20") for what in subjects)
    cache.get_by_role("button", name="Reject").dblclick(delay=150)
    expect(cache).to_contain_text("is discarded")
    assert is_within_the_window(page)
    cache.get_by_role("button", name="Undo").click()
    expect(cache).to_have_count(2)
    batch.get_by_role("button", name="Keep both").click()
    expect(batch).to_contain_text("both stand")

    # The correction comes between the click and its request.
    def correct_first(route):
        agent.ok("correct", id=ids["pool size", 10], text="The pool size is 15")
        route.continue_()

    page.route("**/review/*", correct_first, times=1)
    pool.get_by_role("button", name="Accept").click()
    expect(pool).to_contain_text("nothing was decided")
    pool.get_by_role("button", name="Show").click()
    expect(pool).to_contain_text("The pool size is 15")
    pool.get_by_role("button", name="Accept").click()
    expect(pool).to_contain_text("replaces")
    standing = {memory["text"] for memory in api("memories", project=agent.name)["memories"]}
    assert standing == {"The cache port is 10", "The pool size is 20", "The batch limit is 10", "The batch limit is 20"}

    visit(page, sample, "projects")
    expect(page.locator("td[data-label=Active]").first).to_be_in_viewport(ratio=1)
    assert is_within_the_window(page)
