"""The cases are made up and model-labelled."""

import random

import pytest

from logic_actors.memory.facts.conflicts import contradicts, may_contradict
from logic_actors.memory.search.tokenizer import document_terms

CONFLICTS = """
The tick rate is 64 / The tick rate is 128
The renderer targets 60 fps / The renderer targets 30 fps
Firmware images must stay under 512 KB / Firmware images must stay under 1 MB
The watchdog timeout is 5 seconds / The watchdog timeout is now 5 minutes
The metrics port is 9100 / Metrics are served on port 9200
Traces are kept for forty days / Traces are kept for ninety days
Priya maintains the tokenizer / Marco maintains the tokenizer
We deploy on Tuesdays / We deploy on Thursdays
MAX_PLAYERS = 16 / MAX_PLAYERS = 32
We pin Rust to 1.74 / We pin Rust to 1.79
The nightly export starts at 02:00 / The nightly export starts at 03:30
The cluster has three brokers / The cluster has five brokers
Shard 3 holds 40 GB / Shard 3 holds 55 GB
The batch size is 32 / The batch size was changed to 64
Raw events are kept for 30 days / Raw events are kept for 90 days
The scheduler is thread-safe / The scheduler is not thread-safe
The simulator needs a GPU / The simulator doesn't need a GPU
Always squash commits before merging / Never squash commits before merging
The importer supports streaming / The importer no longer supports streaming
The build system is Bazel / The build system is CMake
The default branch is master / The default branch is main
We use Poetry for packaging / We use Hatch for packaging
Crash dumps are stored in S3 / Crash dumps are stored in Azure Blob Storage
Releases ship on Mondays / Releases ship on Thursdays
The linter runs before the tests / The linter runs after the tests
Compaction runs nightly / Compaction runs weekly
Telemetry is enabled by default / Telemetry is disabled by default
The tokenizer is maintained by Priya / The tokenizer is maintained by Jonas
The app stores drafts in SQLite / The app stores drafts in Realm
Use tabs for indentation / Use spaces for indentation
The warehouse is in eu-west-1 / The warehouse is in us-east-2
Verbose logging is on / Verbose logging is off
Der Standardport ist 8080 / Der Standardport ist 9090
默认端口是8080 / 默认端口是9090
"""
COMPATIBLE = """
The client tick rate is 64 / The server tick rate is 128
The tick rate is 64 / The replay tick rate is 16
The timeout is 5 s in staging / The timeout is 30 s in production
The timeout is 5 s / The timeout is 30 s for uploads
Shard 3 is in Frankfurt / Shard 4 is in Frankfurt
Node 1 has 8 cores / Node 2 has 16 cores
Ticket 4411 tracks the flaky login test / Ticket 4590 tracks the flaky login test
The SDK supports Android 12 / The SDK supports Android 13
The exporter supports Parquet / The exporter supports Avro
The engine depends on SDL / The engine depends on Vulkan
We use Redis for locks / We use Redis for rate limits
Tracing is disabled in staging / Tracing is disabled in production
The port is 8080 on Linux / The port is 8080 on Windows
Priya maintains the tokenizer / Priya maintains the scheduler
Unit tests run on every push / Soak tests run on every push
The parser is written in Rust / The linker is written in Rust
The cache is not shared / The cache is not encrypted
The importer does not support XML / The importer supports JSON
The queue holds 500 jobs / The queue retries 3 times
The minimum pool size is 2 / The maximum pool size is 20
The timeout is 30 seconds / The timeout is 30s
Maya: I went to Lisbon last week / Maya: I went to Porto last week
Maya: That is wonderful! / Maya: That is terrible!
Maya: I love hiking. / Maya: I love painting.
Tom: I ran 5 miles yesterday. / Tom: I ran 8 miles yesterday.
Tom: Thanks, Maya. It is lovely. / Tom: Thanks, Maya. It is huge.
We released version 2.1 in March / We released version 2.2 in March
Priya reviews the tokenizer / Marco reviews the tokenizer
We run tests before merging / We run linters before merging
Never log passwords / Never log tokens
Migration 41 adds the audit table / Migration 42 adds the ledger table
"""


def pairs(cases):
    return [tuple(line.split(" / ")) for line in cases.strip().splitlines()]


@pytest.mark.parametrize(("old", "new"), pairs(CONFLICTS))
def test_another_value_for_one_subject_is_a_conflict(old, new):
    assert may_contradict(document_terms(new), document_terms(old)) and contradicts(new, old)


@pytest.mark.parametrize(("one", "other"), pairs(COMPATIBLE))
def test_statements_that_can_both_hold_are_not(one, other):
    assert not contradicts(one, other) and not contradicts(other, one)


def test_any_two_statements_can_be_compared(seed, rounds):
    chance = random.Random(seed)
    vocabulary = (CONFLICTS + COMPATIBLE).split()
    for _ in range(rounds(500, 50_000)):
        old = chance.choices(vocabulary, k=chance.randint(0, 7))
        new = [chance.choice(vocabulary) if chance.random() < 0.25 else word for word in old]
        assert contradicts(" ".join(new), " ".join(old)) in (True, False)
        assert not contradicts(" ".join(old), " ".join(old))
