import os
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

from checks.chromium import launch_chromium
from checks.sample_project import record, refunds
from tests.support.server import Server, strict_json


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """A server that holds the sample project. Tests that write do so in sessions and projects of their own."""
    server = Server(tmp_path_factory.mktemp("console") / "store")
    try:
        record(server)
        server.request("POST", "/supervisor/api/sessions/checkout/health", {})  # This try outlasts a busy machine.
        yield server
    finally:
        server.stop()


@pytest.fixture
def tracking(sample, tmp_path):
    """The agent of a session with Python code and a sidecar, which reads tracked files in `tmp_path`."""
    with refunds(sample, tmp_path, sample.session().name) as agent:
        yield agent


@pytest.fixture
def api(sample):
    def request(path, body=None, *, method=None, status=200, **query):
        method = method or ("GET" if body is None else "POST")
        found, content = sample.request(method, f"/supervisor/api/{path}?{urlencode(query)}", body)
        assert found == status, content
        return strict_json(content)

    return request


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        try:
            chromium = launch_chromium(playwright)
        except FileNotFoundError as error:
            (pytest.fail if os.environ.get("LOGIC_TEST_EVERYTHING") == "1" else pytest.skip)(str(error))
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser):
    """A page that must raise no error, break no content policy and ask nothing of another origin."""
    page, faults, origins = browser.new_page(), [], set()
    page.set_default_timeout(60_000)
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    page.on("request", lambda request: origins.add(request.url.split("/")[2]))
    yield page
    page.close()
    assert faults == [] and len(origins) == 1
