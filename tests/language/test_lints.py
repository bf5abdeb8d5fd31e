import random
import re

import pytest

from logic_actors.language.lints import assumed_sorts, likely_typos, similar_names
from logic_actors.language.typo_index import SpellingIndex
from tests.support.programs import Bench, bundles, facts, rule, rules

KNOWN = {
    "limits": "retries < limit + sim1_ms + rate",
    "roles": "role in ['admin', 'viewer'] and {'gold': 1}[tier] > 0",
}


def warnings(changes):
    bench = Bench("(define-const MAX_WAIT Int 9) (declare-const spare Int)", **KNOWN)
    return [(notice.code, *notice.details.values()) for notice in likely_typos(bench, bench.edit(changes), changes)]


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        (rules(r="retires > 0"), [("W_SIMILAR_NAME", "retires", "retries")]),
        (rules(r="LIMIT > rates"), [("W_SIMILAR_NAME", "LIMIT", "limit"), ("W_SIMILAR_NAME", "rates", "rate")]),
        (rules(r="x < MAX_WAIR"), [("W_SIMILAR_NAME", "MAX_WAIR", "MAX_WAIT")]),
        (bundles(b="limti: int"), [("W_SIMILAR_NAME", "limti", "limit")]),
        (rules(a="budget > 0", b="budgte > 0"), [("W_SIMILAR_NAME", "budgte", "budget")]),
        (facts({"budgte": 1}) | rules(a="budget > 0"), [("W_SIMILAR_NAME", "budgte", "budget")]),
        (rules(r="role != 'Admin'"), [("W_SIMILAR_NAME", "Admin", "admin")]),
        (rules(r="role in ['viewer', 'veiwer']"), [("W_SIMILAR_NAME", "veiwer", "viewer")]),
        (facts({"tier": "golde"}), [("W_SIMILAR_NAME", "golde", "gold")]),
        (rules(r="role in (admin, other)"), [("W_UNQUOTED", "admin")]),
        (facts({"limt": 1, "z": 2, "a": "?"}), [("W_SIMILAR_NAME", "limt", "limit"), ("W_UNUSED_FACT", ["a", "z"])]),
    ],
)
def test_a_typo_is_noticed(changes, expected):
    assert warnings(changes) == expected


@pytest.mark.parametrize(
    "changes",
    [
        rules(r="sim2_ms + sim_ms + limit2 + rats > 0"),
        rules(r="start_x < start_y"),
        rules(limits="retires < limit"),
        rules(r="role in ['owner', 'owners'] and mode == 'viewers' and role == other"),
        facts({"spare": 1, "retries": 2, "role": "admin"}),
        facts({"retries": "?t", "copy": "?t"}),
    ],
)
def test_what_is_meant_raises_no_alarm(changes):
    assert warnings(changes) == []


def test_a_quoted_value_that_comes_later_shows_up_the_unquoted_one():
    bench, changes = Bench(r="role == admin"), bundles(b="role: Literal['admin']")
    [notice] = likely_typos(bench, bench.edit(changes), changes)
    assert notice.message == "`admin` is a name here, which can have any value. If you meant the string, write 'admin'."


def test_guessed_and_changed_sorts_are_announced():
    bench = Bench("d: float", old="x > 0")
    edit = bench.put(r="p and s == 'a' and n > 0 and x < y + d")
    [every], [changed] = assumed_sorts(bench, edit, False), assumed_sorts(bench, edit, True)
    assert every.message.startswith("Took `n` as Int; `x` as Real (was Int); `y` as Real. If that is wrong, declare")
    assert (every.details, changed.details) == (
        {"sorts": {"n": "Int", "x": "Real", "y": "Real"}},
        {"sorts": {"x": "Real"}},
    )
    assert assumed_sorts(bench, bench.edit(bundles(b="n: float")), False) == []


def test_a_review_lists_each_pair_once_with_the_rarer_first():
    bench = Bench("side_a: int\nside_b: int", **KNOWN, more="retries > 0", slip="retires > 0 and role != 'veiwer'")
    assert similar_names(bench) == [
        (
            "`retires` in rule 'slip' and `retries` in rule 'limits' are spelled almost alike. "
            "If they are the same thing, use one spelling.",
            (rule("slip"), rule("limits")),
        ),
        (
            "'veiwer' in rule 'slip' and 'viewer' in rule 'roles' are spelled almost alike as values of `role`. "
            "If they are the same thing, use one spelling.",
            (rule("slip"), rule("roles")),
        ),
    ]


def one_typo_from(word):
    cuts = [(word[:k], word[k:]) for k in range(len(word) + 1)]
    edits = {start + letter + end[skip:] for start, end in cuts for letter in ("", *"abA1") for skip in (0, 1)}
    return edits | {start + end[1] + end[0] + end[2:] for start, end in cuts if len(end) > 1}


@pytest.mark.parametrize("prefix", ["", "long" * 11])
def test_the_index_finds_what_a_scan_finds(seed, prefix):
    rng, spellings, words = random.Random(seed), SpellingIndex([]), set()
    for _ in range(600):
        word = prefix + "".join(rng.choices("aaabbbA1", k=rng.randrange(3, 8)))
        (spellings.remove if word in words else spellings.add)(word)
        words ^= {word}
        near = one_typo_from(word)
        assert spellings.similar(word) == sorted(
            other
            for other in words - {word}
            if (other in near or other.lower() == word.lower())
            and max(len(word), len(other)) >= 5
            and re.findall("1+", word) == re.findall("1+", other)
        )
