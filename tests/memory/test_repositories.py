"""Which project a folder belongs to, on real repositories."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from logic_actors.errors import ToolError
from logic_actors.memory.admin import examine_memory
from logic_actors.memory.repositories.local import local_project
from logic_actors.memory.repositories.registry import REGISTRY_FILE
from tests.support.repositories import commit, git, repository
from tests.support.service import open_agent


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def name(store):
    return lambda folder, **environ: local_project(folder, environ, store).name


def clone(source, target, *flags):
    git(source, "clone", *flags, f"file://{source}", target)
    return target


def test_the_variable_beats_the_file_beats_the_repository_beats_the_folder(tmp_path, name, store):
    folder = tmp_path / "shop/src"
    folder.mkdir(parents=True)
    assert name(folder) == "src" and name(tmp_path, HOME=str(tmp_path)) is None and not store.exists()
    git(tmp_path / "shop", "init")
    assert name(folder) == "shop"
    (tmp_path / "shop/.logos-project").write_bytes("\ufeff# ours\r\n\r\nacme/store\r\n".encode())
    assert name(folder) == "acme-store" and name(folder, LOGOS_PROJECT="other") == "other"


def test_a_worktree_shares_its_repository_s_project_but_not_its_session(tmp_path, store):
    git(repository(tmp_path / "shop"), "worktree", "add", tmp_path / "hotfix")
    found = local_project(tmp_path / "hotfix", {}, store)
    assert (found.name, found.session_id) == ("shop", "shop.hotfix")


def test_unrelated_repositories_of_one_name_are_kept_apart_and_each_is_found_again(tmp_path, name):
    first, second = repository(tmp_path / "acme/api"), repository(tmp_path / "globex/api")
    third = repository(tmp_path / "old/globex/API")
    assert [name(first), name(second), name(third)] == ["api", "globex-api", "globex-API-2"]
    assert name(clone(second, tmp_path / "copy/api")) == "globex-api"
    assert name(first.rename(tmp_path / "acme/backend")) == "api"
    assert name(repository(tmp_path / "acme/api")) == "acme-api"


def test_repositories_that_arrive_at_once_get_one_name_each(tmp_path, name):
    folders = [repository(tmp_path / owner / "api") for owner in "abcd"]
    with ThreadPoolExecutor() as pool:
        names = list(pool.map(name, folders))
    assert len(set(names)) == 4 and "api" in names and list(map(name, folders)) == names


def test_a_shallow_clone_is_known_by_its_origin_and_keeps_its_name_when_deepened(tmp_path, name):
    source = repository(tmp_path / "shop")
    commit(source)
    shallow = clone(source, tmp_path / "ci/build", "--depth=1")
    assert name(shallow) == "build" and name(clone(source, tmp_path / "ci/again", "--depth=1")) == "build"
    git(shallow, "fetch", "--unshallow")
    git(shallow, "remote", "remove", "origin")
    assert name(shallow) == name(source) == "build"


def test_spellings_of_one_origin_agree_and_its_password_is_not_kept(tmp_path, name, store):
    urls = [
        "https://ada:swordfish@Example.org/acme/api.git",
        "git@example.org:acme/api",
        "ssh://example.org:22/acme/api/",
    ]
    for number, url in enumerate([*urls, "git@example.org:globex/api"]):
        git(tmp_path, "init", f"c{number}")
        git(tmp_path / f"c{number}", "remote", "add", "origin", url)
    assert [name(tmp_path / f"c{number}") for number in range(4)] == ["c0", "c0", "c0", "c3"]
    assert "swordfish" not in (store / REGISTRY_FILE).read_text()


def test_a_repository_keeps_its_name_as_its_history_starts_and_is_rewritten(tmp_path, name):
    git(tmp_path, "init", "shop")
    assert name(tmp_path / "shop") == "shop"
    commit(tmp_path / "shop")
    folder = (tmp_path / "shop").rename(tmp_path / "store-front")
    assert name(folder) == "shop"
    git(folder, "commit", "--amend", "--allow-empty", "-m", "Another start")
    git(folder, "config", "user.name", "ada")
    assert name(folder) == "shop"


def test_another_repository_in_the_same_folder_is_another_project(tmp_path, name):
    folder, other = repository(tmp_path / "work/api"), repository(tmp_path / "other")
    kept = clone(folder, tmp_path / "kept")
    assert name(folder) == "api"
    shutil.rmtree(folder)
    assert name(clone(other, folder)) == "work-api" and name(kept) == "api"


async def test_clones_that_had_a_project_each_keep_them(tmp_path, name, store):
    async with open_agent(store) as agent:
        for project in ("shop", "shop-v2"):
            await agent.ok("checkpoint", project=project, task="Older than the registry")
    first = repository(tmp_path / "shop")
    assert [name(first), name(clone(first, tmp_path / "shop-v2")), name(clone(first, tmp_path / "new"))] == [
        "shop",
        "shop-v2",
        "shop",
    ]


async def test_a_folder_s_path_as_the_project_means_its_repository(tmp_path, name, store):
    first, second = repository(tmp_path / "acme/api"), repository(tmp_path / "globex/api")
    async with open_agent(store) as agent:
        await agent.ok("checkpoint", project=name(first), next="Drop the table")
        assert name(second) == (await agent.ok("resume", project=str(second)))["project"] == "globex-api"


def test_a_known_repository_needs_no_git(tmp_path, name, monkeypatch):
    known, unknown = repository(tmp_path / "acme/api"), repository(tmp_path / "globex/api")
    assert name(known) == "api"
    git(known, "config", "user.name", "ada")
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        assert [name(known), name(unknown)] == ["api", "globex-api"]
    assert name(unknown) == "globex-api"


@pytest.mark.parametrize("content", ["", "[]", '{"format": 1, "clones": [3], "inherited": []}', '{"format": 2}'])
def test_a_registry_that_cannot_be_read_is_not_taken_for_an_empty_one(tmp_path, name, store, content):
    folder = repository(tmp_path / "api")
    store.mkdir()
    (store / REGISTRY_FILE).write_text(content)
    with pytest.raises(ToolError, match=REGISTRY_FILE):
        name(folder)
    assert (store / REGISTRY_FILE).read_text() == content and len(examine_memory(store)) == 1
