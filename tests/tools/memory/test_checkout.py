"""What a pack says of the code, on real repositories."""

import re

import pytest

from logic_actors.git import state_outputs
from sidecar.logicar import git_outputs
from tests.support.repositories import commit, git, repository
from tests.support.service import open_agent


@pytest.fixture
def shop(tmp_path):
    return repository(tmp_path / "shop", cart="1", tax="1", fees="1")


@pytest.fixture
def call(tmp_path):
    """Make one call as an agent in a folder would, and return the reply's text."""

    async def called(folder, tool="resume", **arguments):
        async with open_agent(tmp_path / "store", "shop", folder=folder) as agent:
            return (await agent.ok(tool, **arguments))["text"]

    return called


def code(pack):
    return re.search("Code: (.*)", pack)[1]


async def test_commits_are_counted_and_files_are_compared_with_what_was_left_uncommitted(shop, call):
    (shop / "fees.py").write_text("2")
    await call(shop, "checkpoint", task="Totals", files=["cart.py:3", str(shop / "tax.py"), "fees.py", "../none.py"])
    assert code(await call(shop)).startswith("no commit since. Unchanged: 3 files. Saved on branch main at ")
    commit(shop)
    (shop / "tax.py").unlink()
    commit(shop, cart="2")
    for tool, arguments in [("resume", {"budget": 100}), ("context", {"task": "totals"}), ("why", {"file": "cart.py"})]:
        assert code(await call(shop, tool, **arguments)).startswith("2 commits since. Gone: tax.py. Changed: cart.py.")


async def test_a_checkpoint_that_names_no_files_or_commands_hides_none_of_its_task(shop, call):
    await call(shop, "checkpoint", task="Totals", files=["tax.py"], commands=["make check"])
    await call(shop, "checkpoint", task="Totals", files=["cart.py"])
    await call(shop, "handoff", task="Totals", to="bo", next="Review it")
    commit(shop, cart="2")
    pack = await call(shop)
    assert "Files, as of checkpoint 2\n- cart.py\n\n## Commands run, as of checkpoint 1\n- make check" in pack
    assert "checkpoint 2, the last to name files: 1 commit since. Changed: cart.py." in pack


async def test_each_worktree_resumes_its_own_task_and_a_branch_takes_its_task_along(shop, call, tmp_path):
    places = {name: tmp_path / name for name in ("export", "login")}
    for name, folder in places.items():
        git(shop, "worktree", "add", "-b", name, folder)
        commit(folder)
        await call(folder, "checkpoint", task=name, next=f"More {name}", decisions=[f"Keep {name}"])
    pack = await call(places["export"])
    assert "Next step: More export" in pack and "Keep login" not in pack
    pack = await call(shop)
    assert "another branch's" in pack and "1 commit of its own not here" in pack and "you are on branch main" in pack
    git(places["export"], "switch", "--detach")
    git(shop, "switch", "export")
    assert "Next step: More export" in await call(shop) and "Next step: More export" in await call(places["export"])


async def test_a_shallow_clone_does_not_guess_the_count(shop, call, tmp_path):
    await call(shop, "checkpoint", task="Totals", files=["cart.py"])
    commit(shop, cart="2")
    git(shop, "clone", "--depth=1", f"file://{shop}", tmp_path / "ci")
    assert "cannot be counted. Changed: cart.py." in code(await call(tmp_path / "ci"))


async def test_another_repository_s_files_are_not_compared(shop, call, tmp_path):
    await call(shop, "checkpoint", project="webshop", task="Totals", files=["cart.py"])
    assert "not compared" in code(await call(repository(tmp_path / "other"), project="webshop"))


async def test_no_repository_and_no_git_cost_nothing(shop, call, tmp_path, monkeypatch):
    (tmp_path / "plain").mkdir()
    await call(tmp_path / "plain", "checkpoint", task="Totals")
    assert "Code:" not in await call(shop)
    monkeypatch.setenv("PATH", "")
    await call(shop, "checkpoint", task="Totals", next="Round", files=["cart.py"])
    pack = await call(shop)
    assert "Next step: Round" in pack and "Code:" not in pack


def test_the_sidecar_and_the_server_agree_and_run_none_of_the_repository_s_code(shop, tmp_path):
    first, mark = git(shop, "rev-parse", "HEAD"), tmp_path / "ran"
    commit(shop)
    script = shop / ".git/hooks/reference-transaction"
    script.parent.mkdir(exist_ok=True)
    script.write_text(f"#!/bin/sh\ntouch {mark}\n")
    script.chmod(0o755)
    (shop / ".gitattributes").write_text("* filter=own diff=own")
    (shop / "cart.py").write_text("2")
    for setting in ("core.fsmonitor", "core.pager", "diff.external", "filter.own.clean", "remote.origin.uploadpack"):
        git(shop, "config", setting, script)
    # A partial clone would fetch the commit that it lacks, through `uploadpack`.
    git(shop, "config", "remote.origin.url", shop)
    git(shop, "config", "remote.origin.promisor", "true")
    commits = [first, "1" * 40, "--output=ran"]
    outputs = state_outputs(shop, commits)
    assert outputs == git_outputs(shop, commits) and outputs[2:] == ["1\t0", "", ""] and not mark.exists()
    git(shop, "status")
    assert mark.exists()
