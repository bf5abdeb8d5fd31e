"""The cases are made up and model-labelled."""

import pytest

from logic_actors.memory.route_records import read_record
from logic_actors.memory.search.approach_matching import similarity, tells_of_failure

# A dead end, ways to propose it again, and other ideas that share some of its words.
CASES = [
    (
        "route: pool particle objects in a free list | observation: fragmentation got worse",
        ["Use a free list for pooling the particles", "particle object pooling"],
        ["Render particles on the GPU", "List the free levels in the shop"],
    ),
    (
        "Tried vendoring OpenSSL for the musl build, but the link step ran out of memory",
        ["Vendor openssl in musl builds", "For the musl target I want to build with a vendored OpenSSL"],
        ["Upgrade OpenSSL to 3.2", "Give the link step more memory", "Drop the musl build"],
    ),
    (
        "route: cache Gradle outputs in GitHub Actions | observation: the cache is evicted daily",
        ["Caching the gradle output on GitHub Actions", "Let GitHub Actions cache Gradle's outputs"],
        ["Move the release job to GitHub Actions", "Upgrade Gradle"],
    ),
    (
        "Raising maxPollRecords on the Kafka consumer caused endless rebalances",
        ["raise max_poll_records for kafka consumers", "Increase max.poll.records in the consumer"],
        ["Lower maxPollRecords on the Kafka consumer", "Add a Kafka consumer for audit events"],
    ),
    (
        "route: normalise colours before quantisation | observation: banding",
        ["Normalize the colors, then quantize", "quantise after normalising colour"],
        ["Quantize the model weights to int8", "Let users pick colours"],
    ),
    (
        "route: push telemetry over a WebSocket | observation: the proxy drops idle sockets",
        ["Push the telemetry through web sockets", "websocket push for telemetry"],
        ["Use a WebSocket for chat", "Sample telemetry at 1 Hz"],
    ),
    (
        "Mixed precision training diverged after 3k steps; loss went to NaN",
        ["Train with mixed precision", "try mixed-precision for the training run"],
        ["Train on a larger corpus", "Report precision and recall"],
    ),
    (
        "route: debounce the interrupt handler in firmware | observation: misses short pulses",
        ["Debouncing interupts in the firmware handler", "firmware-side debounce of the interrupt"],
        ["Sign the firmware image", "Add a handler for brown-out"],
    ),
    ("route: esbuild | observation: no decorator metadata", ["Bundle with esbuild"], ["Bundle with Rollup"]),
    (
        "route: downgrade numpy to 1.26 | observation: scipy then fails to import",
        ["Downgrading NumPy", "pin numpy by downgrading to 1.26"],
        ["Upgrade numpy to 2.1", "Vectorise the loop with numpy"],
    ),
    (
        "Sharding the events table by tenant made cross-tenant reports time out",
        ["Shard events by tenant", "per-tenant shards for the event table"],
        ["Add an index to the events table", "Export tenant reports as CSV"],
    ),
    ("route: 用消息队列同步库存 | observation: 消息乱序", ["通过消息队列来同步库存"], ["给库存页面加搜索"]),
]


@pytest.mark.parametrize(("dead_end", "approach"), [(case[0], text) for case in CASES for text in case[1]])
def test_a_reworded_attempt_is_recognised(dead_end, approach):
    assert similarity(approach, read_record(dead_end)) > 0


@pytest.mark.parametrize(("dead_end", "approach"), [(case[0], text) for case in CASES for text in case[2]])
def test_another_idea_about_the_same_things_is_not(dead_end, approach):
    assert similarity(approach, read_record(dead_end)) == 0


def test_no_attempt_matches_another_case():
    for dead_end, _, _ in CASES:
        others = [text for case in CASES if case[0] != dead_end for text in (*case[1], *case[2])]
        assert [text for text in others if similarity(text, read_record(dead_end))] == []


def test_a_note_tells_of_failure_only_if_something_failed():
    assert tells_of_failure("Inlining the parser didn't help") and tells_of_failure("Reverted the lock-free queue")
    assert not any(map(tells_of_failure, ["Fixed the test that failed", "12 passed, 0 failed", "Reading the parser"]))
