"""Finding a binding's excerpt in its file."""

import pytest

from logic_actors.model.items import Binding, Position
from logic_actors.sources.bindings import judge_bindings, judge_file
from logic_actors.sources.reader import FolderReader

CODE = "import os\n\nlimit = 5\n\ndef total(price):\n    return price - limit\n"


def judge(content, excerpt, *ends):
    """Each end is a line or a Position. The default is line 1."""
    start, end, *_ = [Position(each) if isinstance(each, int) else each for each in ends or [1]] + [None]
    binding = Binding(id="b", path="a.py", line_excerpt=excerpt, start=start, end=end)
    return judge_file([binding], content.encode() if isinstance(content, str) else content)[0]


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
def test_an_excerpt_at_its_lines_is_in_place(excerpt, first, last):
    assert judge(CODE, excerpt, first, last).state == "in_place"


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
def test_an_excerpt_found_once_elsewhere_has_moved(excerpt, old, new):
    finding = judge(CODE, excerpt, *old)
    assert finding.state == "moved" and not finding.is_stale
    assert tuple(end.line for end in (finding.start, finding.end) if end) == new


def test_columns_are_kept_unless_the_range_would_run_backwards():
    assert judge(CODE, "limit = 5", Position(9, 2), Position(9, 7)).end == Position(3, 7)
    finding = judge(CODE, "limit =\n5", Position(8, 5), 9)
    assert finding.start == finding.end == Position(3)


@pytest.mark.parametrize("now", ["limit = 6", "limit = 50", "limit = 5.5", "limit = 5_000", "max_limit = 5", ""])
def test_changed_code_is_not_taken_for_the_excerpt(now):
    assert judge(now, "limit = 5").state == "changed"


@pytest.mark.parametrize(
    ("now", "state"), [("0.5 * price", "changed"), ("15 * price", "changed"), ("5*price", "in_place")]
)
def test_an_excerpt_does_not_start_inside_a_number(now, state):
    assert judge(f"fee = {now}", "5 * price").state == state


def test_an_excerpt_in_two_other_places_is_not_guessed_at():
    finding = judge("a\nx = 1\nx = 1\n", "x = 1")
    assert finding.state == "changed" and "2 other places" in finding.reason


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        *[(encoding, "größe") for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "latin-1")],
        ("cp1252", "€"),
        ("cp1250", "żółć"),
        ("cp1251", "предел"),
        ("shift_jis", "上限"),
    ],
)
def test_encodings_and_line_endings_change_nothing(encoding, word, ending):
    content = ending.join(["# one\x0c", "", f"say('{word}')", ""]).encode(encoding)
    assert judge(content, f"say('{word}')").start == Position(3)


def test_an_excerpt_is_text_and_not_a_pattern():
    assert judge("x = a[0] * (b + 1)\n", "a[0] * (b + 1)").state == "in_place"
    assert judge("abc\n", "a.c").state == "changed"


@pytest.mark.parametrize("excerpt", [None, "", " \n"])
async def test_without_an_excerpt_nothing_is_judged(tmp_path, excerpt):
    [finding] = await judge_bindings([Binding(id="b", path="gone.py", line_excerpt=excerpt)], FolderReader(tmp_path))
    assert finding.state == "no_excerpt"


def test_a_stray_byte_in_utf8_hides_no_excerpt():
    assert judge("größe = 1 # ".encode() + b"\xff", "größe = 1").state == "in_place"
