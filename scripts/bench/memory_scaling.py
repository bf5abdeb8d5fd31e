"""Compares the cost of the memory tools on a small store and on one a hundred times its size.

    .venv/bin/python scripts/bench/memory_scaling.py [--memories 100000] [--projects 1 200]

The words are made up, and drawn by Zipf's law, so that a few are in most records, as in real notes.
"""

import argparse
import itertools
import random
import statistics
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path

import trio

from logic_actors.actors.service import open_service
from logic_actors.caller import Caller
from logic_actors.limits import Limits
from logic_actors.memory.checkpoints.entries import Entry, EntryKind
from logic_actors.memory.checkpoints.records import CheckpointDraft, save_checkpoint
from logic_actors.memory.database import open_database
from logic_actors.memory.facts.records import index_memory, read_memory
from logic_actors.memory.project_catalog import touch_project
from logic_actors.memory.stored_text import fingerprint

SMALL = 1000
MOST_RATIO = 10
_VOCABULARY = 20_000
_CALLS = 60


class Writer:
    def __init__(self, seed: int) -> None:
        syllables = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aiou"]
        words = ["".join(parts) for parts in itertools.product(syllables, repeat=3)]
        self._words = random.Random(0).sample(words, _VOCABULARY)
        self._weights = list(itertools.accumulate(1 / rank for rank in range(1, _VOCABULARY + 1)))
        self._chance = random.Random(seed)

    def sentence(self, length: int) -> str:
        return " ".join(self._chance.choices(self._words, cum_weights=self._weights, k=length))


def fill(store: Path, memories: int, projects: int) -> None:
    """A checkpoint for every ten memories. It skips the search for conflicts, which would only slow the filling."""
    writer = Writer(1)
    with open_database(store, Limits()) as db, db.writing():
        ids = [touch_project(db, f"project-{number}").id for number in range(projects)]
        for number in range(memories):
            text = writer.sentence(12)
            columns = {"kind": "fact", "status": "live", "agent": "bench", "time": time.time()}
            id = db.insert(
                "memories", project=ids[number % projects], text=text, fingerprint=fingerprint(text), **columns
            )
            index_memory(db, read_memory(db, id))
        for number in range(memories // 10):
            entries = {
                EntryKind.FAILED: [Entry(f"route: {writer.sentence(6)} | observation: {writer.sentence(6)}")],
                EntryKind.DECISION: [Entry(writer.sentence(10))],
                EntryKind.FILE: [Entry(f"src/{writer.sentence(1)}.py")],
            }
            project, task, state = f"project-{number % projects}", writer.sentence(6), writer.sentence(30)
            save_checkpoint(
                db, CheckpointDraft(project, "bench", "bench", task, "", state, writer.sentence(6), entries)
            )


async def _median_seconds(store: Path) -> dict[str, float]:
    """Through the service, audit log included, from a cold start."""
    writer = Writer(2)
    calls: Mapping[str, Callable[[], dict[str, str]]] = {
        "remember": lambda: {"text": writer.sentence(12)},
        "recall": lambda: {"query": writer.sentence(5)},
        "resume": dict,
        "before_you_try": lambda: {"approach": writer.sentence(7)},
    }
    seconds: dict[str, list[float]] = {tool: [] for tool in calls}
    async with open_service(store, Limits()) as service:
        for _, (tool, arguments) in itertools.product(range(_CALLS), calls.items()):
            sent = {"project": "project-0", **arguments()}
            started = time.perf_counter()
            reply = await service.call(Caller("bench"), tool, sent)
            seconds[tool].append(time.perf_counter() - started)
            if not reply["ok"]:
                raise RuntimeError(reply)
    return {tool: statistics.median(times) for tool, times in seconds.items()}


def measure(memories: int = 100 * SMALL, projects: int = 1) -> dict[str, tuple[float, float]]:
    """Tool -> its median seconds on 1,000 memories and 100 checkpoints, and on the large store."""
    medians = []
    for size in (SMALL, memories):
        with tempfile.TemporaryDirectory() as folder:
            fill(Path(folder), size, projects)
            medians.append(trio.run(_median_seconds, Path(folder)))
    return {tool: (small, medians[1][tool]) for tool, small in medians[0].items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--memories", type=int, default=100 * SMALL, help="in the large store")
    parser.add_argument("--projects", type=int, nargs="+", default=[1, 200], help="one run for each number")
    options = parser.parse_args()
    worst = 0.0
    for projects in options.projects:
        print(f"{SMALL:,} and {options.memories:,} memories, a tenth as many checkpoints, projects: {projects}")
        for tool, (small, large) in measure(options.memories, projects).items():
            print(f"  {tool:15}{small * 1000:7.1f} ms{large * 1000:7.1f} ms{large / small:6.1f}x", flush=True)
            worst = max(worst, large / small)
    return int(worst > MOST_RATIO)


if __name__ == "__main__":
    raise SystemExit(main())
