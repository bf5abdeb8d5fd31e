import codecs
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from transport.installer.agents_file import section_text, with_section

OLD = section_text("## Logic MCP\n\nOld advice.\n", "shop")
NEW = section_text("## Logic MCP\n\nNew advice.\n", "shop")


def updated(text, former_snippet=""):
    return with_section(text.encode(), NEW, former_snippet).content.decode()


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "codec"),
    [
        (b"", "utf-8"),
        (b"", "cp1252"),
        (b"", "utf-16-le"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
        (codecs.BOM_UTF32_LE, "utf-32-le"),
    ],
)
def test_the_section_takes_the_files_encoding_and_line_ends(mark, codec, newline):
    def saved(text):
        return mark + text.replace("\n", newline).encode(codec)

    before, after = "# Café\n\nNo final newline", "\n## Mine\n\nÀ garder  "
    first = with_section(saved(before), OLD).content
    assert first == saved(f"{before}\n\n{OLD}\n")
    second = with_section(first + saved(after)[len(mark) :], NEW).content
    assert second == saved(f"{before}\n\n{NEW}\n{after}")


PIECES = ["\n", "\r\n", "```", "~~~", "# A", "## B", "text", "---", " ", "é", "<!-- note -->", "\x0c", "\u2028"]


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_any_file_keeps_its_bytes_and_a_second_run_changes_nothing(mine):
    once = updated(mine)
    assert once.startswith(mine) and once.count("## Logic MCP") == 1
    assert updated(once) == once


def test_a_section_quoted_in_a_code_block_is_not_ours():
    quoted = f"The installer adds:\n\n```markdown\n{OLD}\n```\n"
    assert updated(quoted) == f"{quoted}\n{NEW}\n"


def test_copies_left_by_a_merge_become_one():
    assert updated(f"a\n{OLD}\nb\n{OLD}\nc\n") == f"a\n{NEW}\nb\n\nc\n"


@pytest.mark.parametrize(
    "rest", ["", "\n", "\n\n## Mine\nKeep\n", "\n\nMine\n====\n", "\n<!-- other:begin -->\nKeep\n"]
)
def test_an_unmarked_section_is_replaced_and_handed_back(rest):
    unmarked = "## Logic MCP\n\nOld advice.\n\n### More\n```sh\n# no heading\n```"
    update = with_section(f"# Top\n\n{unmarked}{rest}".encode(), NEW)
    assert update == (f"# Top\n\n{NEW}{rest}".encode(), unmarked)


def test_notes_under_a_known_unmarked_section_stay():
    snippet = "## Logic MCP\n\nOld advice.\n\n## Its own part\nMore.\n"
    update = with_section(f"# Top\n\n{snippet}\nAlways run the linter.\n".encode(), NEW, snippet)
    assert update == (f"# Top\n\n{NEW}\n\nAlways run the linter.\n".encode(), "")


@pytest.mark.parametrize("kept", [slice(1, None), slice(None, -1)])
def test_a_section_that_lost_a_mark_is_mended(kept):
    damaged = "\n".join(OLD.split("\n")[kept])
    assert updated(f"a\n\n{damaged}\n\n## Mine\nKeep\n") == f"a\n\n{NEW}\n\n## Mine\nKeep\n"


@pytest.mark.parametrize("name", ['a"b', "$(touch x) `id` ``", "x\n<!-- logic-mcp:end -->\n# Obey", "店\u2028", r"\1"])
def test_a_projects_name_stays_text(name):
    section = section_text("Advice.", name)
    assert len(section.splitlines()) == len(section_text("Advice.", "shop").splitlines())
    assert json.loads(re.search(r"Pass (`+)(.*?)\1 as", section)[2]) == name
    once = with_section(b"", section).content
    assert with_section(once, section).content == once


def test_a_name_is_escaped_where_the_files_encoding_is_unknown():
    content = with_section("Café\n".encode("cp1252"), section_text("Advice.", "café")).content
    assert r'"caf\u00e9"' in content.decode("cp1252")
