"""The cases are made up and model-labelled."""

import pytest

from logic_actors.memory.facts.conflicts import contradicts
from logic_actors.memory.stored_text import fingerprint, same_text

CONFLICTS = """
The tick rate is 64 / The tick rate is now 128.
Traces are kept for three days / Traces are kept for 90 days
MAX_PLAYERS = 16 / MAX_PLAYERS = 32
We pin Rust to 1.74.0 / We pin Rust to 1.79.1
The export starts at 02:00 / The export starts at 03:30
The heap is 512m / The heap is 1024m
The offset is 5 / The offset is -5
The scheduler is thread-safe / The scheduler is not thread-safe
The simulator needs a GPU / The simulator doesn't need a GPU
Always squash commits before merging / Never squash commits before merging
The importer supports streaming / The importer no longer supports streaming
Der Standardport ist 8080 / Der Standardport ist 9090
默认端口是8080 / 默认端口是9090
"""
COMPATIBLE = """
The app uses React / The app uses TypeScript
The client tick rate is 64 / The server tick rate is 128
The timeout is 5 s in staging / The timeout is 30 s in production
Node 1 has 8 cores / Node 2 has 16 cores
The port is 8080 / The port is not 9090
Keep load > 5 / Keep load < 9
Dumps go to s3 / Dumps go to s4
The linter runs before the tests / The linter does not run after the tests
The cache is not shared / The cache is not encrypted
The cluster has three brokers / The cluster has 3 brokers
1 / 2
"""


def pairs(cases):
    return [tuple(line.split(" / ")) for line in cases.strip().splitlines()]


@pytest.mark.parametrize(("one", "other"), pairs(CONFLICTS))
def test_another_number_or_a_negation_is_a_conflict(one, other):
    assert contradicts(one, other) and contradicts(other, one) and not contradicts(one, one)


@pytest.mark.parametrize(("one", "other"), pairs(COMPATIBLE))
def test_any_other_difference_is_not(one, other):
    assert not contradicts(one, other) and not contradicts(other, one)


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Use the API, (Mostly).", "use  the api, (mostly)", True),
        ("git branch -d", "git branch -D", False),
        ("Format with %m", "Format with %M", False),
        ("The limit is 512m", "The limit is 512M", False),
        ("Read MAX_SIZE", "Read max_size", False),
    ],
)
def test_case_counts_in_a_word_that_is_not_all_letters(one, other, same):
    assert fingerprint(one) == fingerprint(other) and same_text(one, other) == same
