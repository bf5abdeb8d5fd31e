"""A client that does not expand a variable in its settings passes the variable's name."""

import pytest

from tests.support.terminal import Terminal

REMEMBER = ("call", "remember", '{"text": "Builds run nightly"}')


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("LOGIC_STORE", "${CLAUDE_PROJECT_DIR}/.logic"),
        ("LOGIC_STORE", "$CLAUDE_PROJECT_DIR/.logic"),
        ("LOGOS_PROJECT", "${env:CLAUDE_PROJECT_DIR}"),
    ],
)
def test_a_setting_that_holds_one_is_refused(tmp_path, monkeypatch, setting, value):
    person = Terminal(tmp_path / "store")
    person.environment[setting] = value
    monkeypatch.chdir(person.home)
    assert "CLAUDE_PROJECT_DIR" in person.mistake(*REMEMBER)
    assert not list(person.home.glob("$*")) and not (person.store / ".memory").exists()


async def test_an_argument_that_holds_one_makes_no_project(agent):
    error = await agent.error("remember", text="Builds run nightly", project="${workspaceFolderBasename}")
    assert "nothing expanded" in error["message"]
    await agent.ok("remember", text="Builds run nightly", project="Ca$H")
    assert "workspace" not in (await agent.ok("list_projects"))["text"]


def test_a_store_that_already_has_such_a_path_still_opens(tmp_path):
    store = tmp_path / "${OLD}"
    store.mkdir()
    Terminal(store).ok(*REMEMBER)
    assert (store / ".memory").exists()
