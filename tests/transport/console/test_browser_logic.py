"""What-ifs, and the way from a failure to its cause, in Chromium."""

import re

from playwright.sync_api import expect

from tests.transport.console.browsing import visit


def test_what_if_proves_a_break_marks_an_error_and_changes_nothing(page, sample):
    visit(page, sample, "sessions/checkout/rules?item=retry_count")
    page.get_by_role("link", name="What if it changed?").click()
    text, answer = page.get_by_label("Rule text"), page.locator(".answer")
    expect(text).to_have_value("retries == 3")
    text.fill("retries == 5 5")
    text.press("Control+Enter")
    expect(answer.locator("mark")).to_have_text("5")
    hint = sample.session().error("logic_ask", claim="retries == 5 5")["details"]["hint"]
    assert answer.inner_text().count(hint) == 1
    text.fill("retries == 5")
    text.press("Control+Enter")
    expect(answer).to_contain_text(re.compile("This breaks something.*meets_deadline.*payments/client.py:14"))
    page.reload()
    expect(text).to_have_value("retries == 5")
    page.get_by_label("Facts").fill("has_coupon = true\nprice = 7.5")
    page.get_by_label("Claim", exact=True).fill("total == 2.5")
    page.get_by_role("button", name="Check").click()
    expect(answer).to_contain_text("The claim always holds")
    assert sample.session("checkout").ok("logic_read", id="retry_count")["item"]["content"] == "retries == 3"


def test_an_answer_names_its_edit_follows_the_address_and_says_when_it_is_out_of_date(page, sample):
    agent = sample.session()
    agent.rules(cap="retries <= 3")
    agent.ok("logic_set_expectation", id="few", kind="always", claim="retries < 5", motivation="Why")
    visit(page, sample, f"sessions/{agent.name}/what-if")
    text, answer, outdated = page.get_by_label("Rule text"), page.locator(".answer"), page.locator(".outdated")
    page.get_by_label("Rule id").fill("cap")
    page.keyboard.press("Enter")
    expect(answer).to_contain_text(re.compile("At revision 2.*Replaces cap.*Every expectation holds"))
    text.fill("")
    expect(outdated).to_contain_text("The form has changed")

    # The first of two checks is answered last.
    held = []
    page.route("**/what-if", lambda route: held.append(route), times=1)
    with page.expect_request("**/what-if"):
        text.press("Control+Enter")
    text.fill("retries <= 4")
    text.press("Control+Enter")
    expect(answer).to_contain_text(re.compile("Replaces cap.*Every expectation holds"))
    with page.expect_response(lambda reply: "/health" in reply.url), page.expect_response("**/what-if"):
        held[0].continue_()
    expect(answer).not_to_contain_text(re.compile("Drops|Out of date"))

    page.go_back()
    expect(text).to_have_value("")
    expect(answer).to_contain_text(re.compile("Drops cap.*This breaks something"))
    page.get_by_label("Rule id").fill("caps")
    text.fill("retries <= 4")
    text.press("Control+Enter")
    expect(answer).to_contain_text(re.compile("Adds caps.*Every expectation holds"))
    expect(answer.locator(".body .notice").first).to_contain_text("'caps'")
    agent.rules(floor="retries >= 3")
    expect(outdated).to_contain_text("now at revision 3")


def test_a_failure_leads_to_its_rules_files_and_lines(page, sample, api, tracking, tmp_path):
    api(f"sessions/{tracking.name}/health", {})  # On a busy machine the usual try may be too short.
    page.clock.install()
    item, rules = page.locator(".item"), f"sessions/{tracking.name}/rules"
    visit(page, sample, "sessions/checkout/rules")
    page.locator(".verdict").get_by_role("link", name="never_pays_out").click()
    expect(item.locator(".behind li").first).to_contain_text(re.compile("cart_total.*cart/totals.py:41"))

    visit(page, sample, f"{rules}?item=can_burst")
    expect(item).to_contain_text(re.compile("Ruled out by.*chart.*connections.*deploy/values.yaml:2"))
    expect(page.locator(".verdict")).to_contain_text(re.compile("3 expectations of 4 fail.*Waived.*fair_share"))
    expect(page.locator(".rows [data-id=fair_share] .badge")).to_have_text("waived")
    page.locator(".rows [data-id=jobs_each]").get_by_text("loses cases").click()
    expect(item).to_contain_text("idle = 0")
    visit(page, sample, f"{rules}?item=no_over_refund")
    expect(item.locator("ol.trace li")).to_contain_text(["self = Payment(", "self.refund(", "self.refund("])
    for id in ("fee_is_known", "fees"):
        visit(page, sample, f"{rules}?item={id}")
        expect(item.locator("h2")).to_have_text(id)
        expect(item.locator(".line.failing")).to_have_text(re.compile(r"^9\s+return fee // items"))

    visit(page, sample, f"{rules}?item=chart")
    expect(item).to_contain_text("workers = 4")
    (tmp_path / "deploy/values.yaml").write_text("workers: 6\npool: 10\n")
    api(f"sessions/{tracking.name}/health", {})
    page.clock.fast_forward(5000)  # No event tells of a file, so the page looks every 5 s.
    expect(item.locator(":is(ins, del)")).to_have_text(["- workers = 4", "+ workers = 6"])
    expect(page.locator(".rows [data-id=fits_database] .badge")).to_have_text("fails")


def test_what_if_takes_edits_to_code(page, sample, tracking):
    answer, check = page.locator(".answer"), page.get_by_role("button", name="Check")
    visit(page, sample, f"sessions/{tracking.name}/what-if?bundle=payment")
    code = page.get_by_label("Bundle text")
    expect(code).to_have_value(re.compile("class Payment"))
    code.fill(code.input_value().replace("if cents >", "if self.refunded + cents >"))
    page.get_by_role("button", name="Edit a tracked file").click()
    for label, text in (("File path", "billing/fees.py"), ("Old text", "= 30"), ("New text", "= 45")):
        page.get_by_label(label).fill(text)
    check.click()
    expect(answer).to_contain_text(
        re.compile(
            "Edits billing/fees.py.*can_burstIt holds in no case.*Passes, if no.*no_over_refund.*fee_each differs"
        )
    )

    visit(page, sample, f"sessions/{tracking.name}/what-if?claim=self.refunded <= self.amount&of=Payment&check=1")
    expect(answer.locator(".banner.bad")).to_contain_text("Some calls break the claim")

    agent = sample.session()
    agent.rules(inputs="0 <= runs <= 9", share="share == 100 // max(runs, 1)")
    agent.ok("logic_set_expectation", id="bounded", kind="always", claim="share <= 100", motivation="Why")
    visit(page, sample, f"sessions/{agent.name}/what-if?rule=share&to=share == 100 // runs&check=1")
    expect(answer).to_contain_text(re.compile("This breaks something.*Loses a case.*share.*runs = 0"))
