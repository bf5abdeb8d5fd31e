"""Bytes to text."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from logic_actors.decoding import decode, legacy_readings

# Each of these makes some detector take UTF-8 for something else.
TRAPS = ["\x1b[0m", "\x1b$B", "+AGE-", "~{ab~}", "# coding: latin-1\n", '<meta charset="koi8-r">', "GIF89a", "BM", "é"]
PIECES = st.sampled_from(TRAPS) | st.characters(codec="utf-8", exclude_characters="\0\ufeff")


@settings(max_examples=500, deadline=None, derandomize=True, database=None)
@given(st.lists(PIECES, max_size=8).map("".join))
def test_utf8_is_never_misread_however_short(text):
    assert decode(text.encode()) == text


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_unicode_is_read_with_or_without_a_mark(codec, mark):
    assert decode(f"{mark}größe = '上限'\n".encode(codec)) == "größe = '上限'\n"


def test_a_stray_byte_spoils_only_itself():
    assert decode("größe ".encode() + b"\xff!") == "größe \ufffd!"


def test_text_after_a_long_ascii_start_is_read():
    assert decode(b"x = 1\n" * 100_000 + "é".encode()).endswith("\né")


@pytest.mark.parametrize(("codec", "word"), [("cp1250", "żółć"), ("koi8-r", "да"), ("big5", "上限"), ("cp949", "한계")])
def test_a_short_legacy_file_has_its_true_reading_among_the_others(codec, word):
    assert f"say('{word}')" in legacy_readings(f"say('{word}')".encode(codec))
