"""Finding a binding's excerpt in its file."""

import os

import pytest

from sidecar.logicar import judge_binding

CODE = "import os\n\nlimit = 5\n\ndef total(price):\n    return price - limit\n"


@pytest.fixture
def workdir(tmp_path):
    (tmp_path / "work").mkdir()
    return tmp_path / "work"


def judge(workdir, content, excerpt, first=1, last=None):
    (workdir / "a.py").write_bytes(content.encode() if isinstance(content, str) else content)
    lines = {name: {"line": line} for name, line in (("from", first), ("to", last)) if line}
    return judge_binding(workdir, {"path": "a.py", "line_excerpt": excerpt, **lines})


@pytest.mark.parametrize(
    ("excerpt", "first", "last"),
    [
        ("limit = 5", 3, None),
        ("  limit=5\t", 3, 3),
        ("price - limit", 6, None),
        ("return price - limit", 5, 6),
        ("def total(price): return price - limit", 5, None),
        ("limit", 6, None),
        ("limit", None, None),
    ],
)
def test_an_excerpt_at_its_lines_is_in_place(workdir, excerpt, first, last):
    assert judge(workdir, CODE, excerpt, first, last).state == "in_place"


@pytest.mark.parametrize(
    ("excerpt", "old", "new"),
    [
        ("limit = 5", (1,), (3,)),
        ("limit = 5", (900, 900), (3, 3)),
        ("def total(price):\n    return price - limit", (4, 5), (5, 6)),
        ("def total(price):\n    return price - limit", (6, 7), (5, 6)),
        ("limit =\n5", (8, 9), (3, 3)),
        ("import os", (10, 12), (1, 3)),
        ("def total(price):", (20, 40), (5, 6)),
    ],
)
def test_an_excerpt_found_once_elsewhere_has_moved(workdir, excerpt, old, new):
    finding = judge(workdir, CODE, excerpt, *old)
    assert finding.state == "moved" and not finding.is_stale
    assert tuple(end["line"] for end in finding.place.values()) == new


def test_columns_are_kept_unless_the_range_would_run_backwards(workdir):
    (workdir / "a.py").write_text(CODE)

    def moved(excerpt, start, end):
        return judge_binding(workdir, {"path": "a.py", "line_excerpt": excerpt, "from": start, "to": end}).place

    assert moved("limit = 5", {"line": 9, "col": 2}, {"line": 9, "col": 7})["to"] == {"line": 3, "col": 7}
    assert moved("limit =\n5", {"line": 8, "col": 5}, {"line": 9}) == {"from": {"line": 3}, "to": {"line": 3}}


@pytest.mark.parametrize("now", ["limit = 6", "limit = 50", "limit = 5.5", "limit = 5_000", "max_limit = 5", ""])
def test_changed_code_is_not_taken_for_the_excerpt(workdir, now):
    assert judge(workdir, now, "limit = 5").state == "changed"


@pytest.mark.parametrize(
    ("now", "state"), [("0.5 * price", "changed"), ("15 * price", "changed"), ("5*price", "in_place")]
)
def test_an_excerpt_does_not_start_inside_a_number(workdir, now, state):
    assert judge(workdir, f"fee = {now}", "5 * price").state == state


def test_an_excerpt_in_two_other_places_is_not_guessed_at(workdir):
    finding = judge(workdir, "a\nx = 1\nx = 1\n", "x = 1")
    assert finding.state == "changed" and "2 other places" in finding.reason


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        *[(encoding, "größe") for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "latin-1")],
        ("cp1252", "€"),
        ("cp1251", "предел"),
        ("shift_jis", "上限"),
    ],
)
def test_encodings_and_line_endings_change_nothing(workdir, encoding, word, ending):
    content = ending.join(["# one\x0c", "", f"say('{word}')", ""]).encode(encoding)
    assert judge(workdir, content, f"say('{word}')").place == {"from": {"line": 3}}


def test_an_excerpt_is_text_and_not_a_pattern(workdir):
    assert judge(workdir, "x = a[0] * (b + 1)\n", "a[0] * (b + 1)").state == "in_place"
    assert judge(workdir, "abc\n", "a.c").state == "changed"


@pytest.mark.parametrize("excerpt", [None, "", " \n"])
def test_without_an_excerpt_nothing_is_judged(workdir, excerpt):
    assert judge_binding(workdir, {"path": "gone.py", "line_excerpt": excerpt}).state == "no_excerpt"


def test_only_plain_files_inside_the_work_folder_are_read(workdir, tmp_path):
    outside = tmp_path / "outside.py"
    for file in (outside, workdir / "real.py"):
        file.write_text("x = 1\n")
    links = {"out.py": outside, "up": tmp_path, "loop": workdir / "loop", "alias.py": workdir / "real.py"}
    for name, target in links.items():
        (workdir / name).symlink_to(target)
    os.mkfifo(workdir / "pipe")

    def state(path):
        return judge_binding(workdir, {"path": path, "from": {"line": 1}, "line_excerpt": "x = 1"}).state

    escapes = ["../outside.py", str(outside), "out.py", "up/outside.py", "loop/../out.py"]
    assert {state(path) for path in [*escapes, "gone.py", ".", "pipe", "loop", "a\0b", "a" * 5000]} == {"missing"}
    assert state("alias.py") == "in_place"
