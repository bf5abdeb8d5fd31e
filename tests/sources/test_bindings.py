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


def states(path, text, *bound):
    """Each binding is an excerpt and its line. A binding that moved gives its new line."""
    bindings = [Binding(id=str(line), path=path, line_excerpt=quote, start=Position(line)) for quote, line in bound]
    return [found.start.line if found.start else found.state for found in judge_file(bindings, text.encode())]


CHARGE = 'def charge(n):\n    """Adds\n    tax."""\n    if n:\n        log()\n    return n + 1\n'
METHOD = "class A:\n" + "".join(f"    {line}\n" for line in CHARGE.splitlines())


@pytest.mark.parametrize("elsewhere", ["", "type Newer = int\nbroken(\n"])
@pytest.mark.parametrize(
    ("now", "state"),
    [
        (CHARGE.replace("n + 1", "(n\n + 1)  # one").replace('"""', "'''"), "in_place"),
        (METHOD, 2),
        (CHARGE + "    raise Unreachable\n", "changed"),
        (CHARGE.replace("    return", "        return"), "changed"),
        (CHARGE.replace("1", "1.0"), "changed"),
        ("@cached(\n    1,\n)\n" + CHARGE, "changed"),
        (CHARGE.replace("1", "2") + METHOD, "changed"),
        (f"'''\n{CHARGE}'''\n", "changed"),
    ],
)
def test_a_whole_definition_is_compared_by_its_tree(now, state, elsewhere):
    assert states("a.py", now + elsewhere, (CHARGE, 1)) == [state]


@pytest.mark.parametrize("later", ["def charge(n):\n    return 0\n", "charge = twice(charge)\n"])
def test_a_definition_that_is_replaced_has_changed(later):
    assert states("a.py", CHARGE + later, (CHARGE, 1)) == ["changed"]


def test_a_method_may_be_quoted_with_or_without_its_first_indentation():
    text = "class A:\n    @property\n    def n(self):\n        return 1  # one\n"
    quote = "    @property\n    def n(self):\n        return 1"
    assert states("a.py", text, (quote, 2), (quote.strip(), 2)) == ["in_place"] * 2


def test_a_definition_stays_whole_after_it_moves_and_grows_a_comment():
    finding = judge("\n\ndef f():\n    # why\n    g()\n", "def f():\n    g()", 1, 2)
    assert judge("\n\ndef f():\n    g()\n    h()\n", "def f():\n    g()", finding.start, finding.end).is_stale


def test_a_range_past_the_excerpt_makes_it_the_start_of_a_definition():
    assert judge("def f():\n    g()\n    h()\n", "def f():\n    g()", 1, 3).state == "in_place"


@pytest.mark.parametrize(
    ("path", "excerpt", "now", "is_stale"),
    [
        ("a.py", "        a()\n    b()", "        a()\n        b()", True),
        ("a.py", "a()\n    b()", "        a()\n        b()", True),
        ("a.py", "a()\n    b()", "        a()\n    b()", False),
        ("a.py", "if a:\n    b()", "    if a:\n        # why\n        b()", False),
        ("a.py", "f(a,\n  b)", "f(a,\n      b)", False),
        ("a.yaml", "  a: 1\n  b: 2", "  a: 1\nb: 2", True),
        ("a.c", "  a();\n  b();", "  a();\nb();", False),
        ("a.py", "wait(5)", "pass  # wait(5)", True),
        ("a.py", "wait(5)", '"""\nwait(5)\n"""', True),
        ("a.py", "at most five", '"""Waits\nat most five"""', False),
        ("a.py", "# wait(5)", "# wait(5)", False),
        ("a.py", "wait(5)  # why", "# wait(5)  # why", True),
        ("a.py", "wait(5)  # why", "wait(5)  # why", False),
        ("a.js", "wait(5);", "/*\nwait(5);\n*/", True),
        ("a.js", "* Waits 5 s.", "/**\n * Waits 5 s.\n */", False),
        ("a.c", "in ms. */\nint n = 5;", "/* in ms. */\nint n = 5;", False),
        ("a.c", "in ms. */\nint n = 5;", "/* in ms. */\nint n = 5 * 2;", True),
        ("a.c", "*p = 5;", "/* *p = 5; */", True),
        ("a.c", "* rate;", "/* n = a\n * 2; */\n// * rate;", True),
        ("a.js", "wait(5)", "get('http://a'); wait(5)", False),
        ("a.conf", "wait 5;", "#wait 5;", True),
        ("a.c", "#define N 5", "#define N 5", False),
        ("a.py", "n = 5", "n = 5 * 2", True),
        ("a.py", "n = 5", "n = 5 // 2", True),
        ("a.py", "n = 5", "n = 5 if a else 6", True),
        ("a.py", "n = 5", "n = 5, 6", True),
        ("a.py", "n = 5", "n = 5 \\\n * 2", True),
        ("a.js", "n = 5", "n = 5\n  * 2", True),
        ("a.js", "n = 5", "const n = 5; // why", False),
        ("a.js", "n: 5", "  n: 5,", False),
        ("a.py", "n=5", "f(n=5, *rest)", False),
        ("a.py", "n = min(", "n = min(a, b)", False),
        ("a.py", "f(n=5)", "with f(n=5) as g:", False),
        ("a.py", "if n == 5", "if n == 5:", False),
        ("a.xml", 'n="5"', '<a n="5" m="6"/>', False),
        ("a.yaml", "n: 1", "max-n: 1", True),
        ("a.yaml", "n: 1", "n: 20\nb:\n  n: 1", True),
        ("a.yaml", "n: 1", "# new\nn: 20\nb:\n  n: 1", True),
        ("a.yaml", "n: 1\nm: 2", "n: 1\nm: 3\n---\nn: 1\nm: 2", True),
    ],
)
def test_indentation_comments_and_values(path, excerpt, now, is_stale):
    assert (states(path, now, (excerpt, 1)) == ["changed"]) == is_stale


def test_a_repeated_excerpt_follows_the_other_bindings():
    text = "# new\nweb:\n  n: 1\n  port: 80\njobs:\n  n: 1\n"
    assert states("a.yaml", text, ("n: 1", 2), ("port: 80", 3)) == [3, 4]
    assert states("a.yaml", text, ("n: 1", 2), ("n: 1", 5)) == [3, 6]
    assert states("a.yaml", text, ("n: 1", 2)) == ["changed"]
    assert states("a.yaml", text.replace("n: 1", "n: 9", 1), ("n: 1", 2), ("port: 80", 3)) == ["changed", 4]


def test_a_namesake_that_slides_onto_the_bound_line_hides_no_change():
    text = "#\n#\n#\nweb:\n  n: 1\n  port: 80\njobs:\n  n: 9\n"
    assert states("a.yaml", text, ("port: 80", 3), ("n: 1", 5)) == [6, "changed"]


def test_an_excerpt_may_end_inside_a_block_comment():
    excerpt = "limit = 5;\n/**\n * The next one."
    binding = Binding(id="b", path="a.js", line_excerpt=excerpt)
    assert not judge_file([binding], f"{excerpt}\n */\n".encode())[0].is_stale
