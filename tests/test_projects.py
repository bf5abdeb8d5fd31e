import pytest

from logic_actors.memory.checkpoints.file_paths import named_in, same_file
from logic_actors.projects import local_project, local_session_id, project_key, project_name


def test_spellings_of_one_name():
    assert project_key("Web Shop") == project_key("web_shop") == project_key("WEB-SHOP") != project_key("webshop")
    assert project_name("/home/ada/shop/") == project_name("C:\\src\\shop") == "shop"


def test_the_variable_beats_the_file_beats_the_repository_beats_the_folder(tmp_path):
    folder = tmp_path / "shop/src"
    folder.mkdir(parents=True)
    assert local_project(folder, {}) == "src"
    (tmp_path / "shop/.git").mkdir()
    assert local_project(folder, {}) == "shop"
    (tmp_path / "shop/.logos-project").write_bytes("\ufeff# ours\r\n\r\nacme/store\r\n".encode())
    assert local_project(folder, {}) == "acme-store"
    assert local_project(folder, {"LOGOS_PROJECT": "other"}) == "other"


def test_a_worktree_shares_its_repository_s_project_but_not_its_session(tmp_path):
    own = tmp_path / "shop/.git/worktrees/hotfix"
    own.mkdir(parents=True)
    (own / "commondir").write_text("../..\n")
    (tmp_path / "hotfix").mkdir()
    (tmp_path / "hotfix/.git").write_text(f"gitdir: {own}\n")
    assert local_project(tmp_path / "hotfix", {}) == "shop"
    assert local_session_id(tmp_path / "hotfix", {}) == "shop.hotfix"


def test_the_home_folder_is_no_project(tmp_path):
    assert local_project(tmp_path, {"HOME": str(tmp_path)}) is None


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("src/my app/a/utils.py", "C:\\repo\\src\\my app\\a\\utils.py", True),
        ("`./src/cart.py` (new)", "cart.py:12", True),
        ("app/(shop)/page.tsx", "(shop)/page.tsx", True),
        ("docs/Plan - final.md", "Plan - final.md", True),
        ("docs/Plan - final.md", "docs/Plan - draft.md", False),
        ("a/utils.py", "b/utils.py", False),
        ("utils.py", "tils.py", False),
        ("/", "a.py", False),
    ],
)
def test_paths_match_by_whole_trailing_segments(one, other, same):
    assert same_file(one, other) == same_file(other, one) == same


def test_files_named_in_prose():
    assert named_in("Keep `src/db.py` and main.go apart, as time.sleep(1) is in 3.11.") == {"src/db.py", "main.go"}
