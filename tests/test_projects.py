import pytest

from logic_actors.memory.checkpoints.file_paths import named_in, same_file
from logic_actors.projects import project_key, project_name


def test_spellings_of_one_name():
    assert project_key("Web Shop") == project_key("web_shop") == project_key("WEB-SHOP") != project_key("webshop")
    assert project_name("/home/ada/shop/") == project_name("C:\\src\\shop") == "shop"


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
