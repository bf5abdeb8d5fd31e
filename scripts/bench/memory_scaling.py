"""Compares the cost of the memory tools on a small store and on one a hundred times its size.

    .venv/bin/python scripts/bench/memory_scaling.py [--memories 100000] [--projects 1 5]

The words are made up, and drawn by Zipf's law, so that a few are in most records, as in real notes.
Each tool is called on the two stores in turn, and its median CPU time is compared. It exits 1 if a ratio is over 5,
other than that of `forget`, which rewrites the file.
"""

import argparse
import itertools
import random
import statistics
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

import trio

from logic_actors.actors.service import Service, open_service
from logic_actors.caller import Caller
from logic_actors.limits import Limits
from logic_actors.memory.checkpoints.entries import Entry, EntryKind
from logic_actors.memory.checkpoints.saving import CheckpointDraft, save_checkpoint
from logic_actors.memory.database import open_database
from logic_actors.memory.facts.history import MemoryChange, record
from logic_actors.memory.facts.records import index_memory, read_memory
from logic_actors.memory.project_catalog import touch_project
from logic_actors.memory.stored_text import fingerprint

SMALL = 1000
MOST_RATIO = 5
_VOCABULARY = 20_000
_CALLS = 15
_INTENT = "the first customer stays"
_CHECKPOINTS_A_TASK = 20


class Writer:
    def __init__(self, seed: int) -> None:
        syllables = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aiou"]
        words = ["".join(parts) for parts in itertools.product(syllables, repeat=3)]
        self._words = random.Random(0).sample(words, _VOCABULARY)
        self._weights = list(itertools.accumulate(1 / rank for rank in range(1, _VOCABULARY + 1)))
        self._chance = random.Random(seed)

    def sentence(self, length: int) -> str:
        return " ".join(self._chance.choices(self._words, cum_weights=self._weights, k=length))

    def title(self, task: int) -> str:
        return " ".join(random.Random(task).choices(self._words, cum_weights=self._weights, k=6))

    def path(self, commonest: bool = False) -> str:
        """A tenth of all checkpoints name the commonest file, so that both stores have a history of it."""
        return f"src/{self._words[0] if commonest else self.sentence(1)}.py"

    def is_one_in(self, count: int) -> bool:
        return self._chance.randrange(count) == 0


def fill(store: Path, memories: int, projects: int) -> None:
    """A checkpoint for every ten memories, and twenty to a task. It skips the slow search for conflicts."""
    writer = Writer(1)
    with open_database(store, Limits()) as db, db.writing():
        ids = [touch_project(db, f"project-{number}").id for number in range(projects)]
        for number in range(memories):
            text = writer.sentence(12)
            columns = {"kind": "fact", "status": "live", "agent": "bench", "time": time.time()}
            id = db.insert(
                "memories", project=ids[number % projects], text=text, fingerprint=fingerprint(text), **columns
            )
            memory = read_memory(db, id)
            index_memory(db, memory)
            record(db, MemoryChange.ADDED, memory)
        tasks = max(memories // 10 // _CHECKPOINTS_A_TASK, projects)
        for number in range(memories // 10):
            entries = {
                EntryKind.FAILED: [Entry(f"route: {writer.sentence(6)} | observation: {writer.sentence(6)}")],
                EntryKind.DECISION: [Entry(writer.sentence(10))],
                EntryKind.VERIFIED: [Entry(writer.sentence(8))],
                EntryKind.BLOCKER: [Entry(writer.sentence(6))] if writer.is_one_in(5) else [],
                EntryKind.FILE: [Entry(writer.path())],
            }
            task = number % tasks
            project, agent, state = f"project-{task % projects}", f"agent-{task % 7}", writer.sentence(30)
            draft = CheckpointDraft(
                project, agent, agent, writer.title(task), writer.sentence(8), state, writer.sentence(6), entries
            )
            save_checkpoint(db, draft if number else replace(draft, intent=f"So that {_INTENT}"))


def _calls(writer: Writer) -> Mapping[str, Callable[[], dict[str, object]]]:
    """Return what makes each call's arguments. A name is a tool's, and perhaps a remark after a space."""
    ids = itertools.count(1)

    def saved() -> dict[str, object]:
        texts = {"state": writer.sentence(30), "next": writer.sentence(6), "decisions": [writer.sentence(10)]}
        return {"task": writer.title(0), **texts}

    return {
        "remember": lambda: {"text": writer.sentence(12)},
        "recall": lambda: {"query": writer.sentence(5)},
        "resume": dict,
        "resume (a checkpoint)": lambda: {"conversation": "1"},
        "resume (an intent)": lambda: {"conversation": _INTENT},
        "context": lambda: {"task": f"{writer.title(0)} {writer.sentence(2)}"},
        "context (any words)": lambda: {"task": writer.sentence(6)},
        "before_you_try": lambda: {"approach": writer.sentence(7)},
        "why": lambda: {"file": writer.path(commonest=True)},
        "note_progress": lambda: {"text": writer.sentence(10)},
        "checkpoint": saved,
        "handoff": lambda: {"to": "successor", **saved()},
        "list_memories": dict,
        "memory_diff": lambda: {"subject": writer.sentence(2)},
        "list_projects": dict,
        "correct": lambda: {"id": next(ids), "text": writer.sentence(12)},
        "pin_memory": lambda: {"id": next(ids), "unpin": True},
        "exclude_memory": lambda: {"id": next(ids)},
        "forget": lambda: {"id": next(ids)},
    }


async def _seconds(service: Service, tool: str, arguments: dict[str, object]) -> float:
    started = time.process_time()
    reply = await service.call(Caller("bench", project="project-0"), tool, arguments)
    if not reply["ok"]:
        raise RuntimeError(reply)
    return time.process_time() - started


async def compare(small: Path, large: Path) -> dict[str, tuple[float, float]]:
    """Return each call's median CPU seconds on the two stores, through the service and from a cold start."""
    calls = _calls(Writer(2))
    seconds: dict[str, list[tuple[float, float]]] = {name: [] for name in calls}
    async with open_service(small, Limits()) as one, open_service(large, Limits()) as other:
        for _, (name, make) in itertools.product(range(_CALLS), calls.items()):
            tool, arguments = name.partition(" ")[0], make()
            seconds[name].append((await _seconds(one, tool, arguments), await _seconds(other, tool, arguments)))
    return {
        name: (statistics.median(pair[0] for pair in pairs), statistics.median(pair[1] for pair in pairs))
        for name, pairs in seconds.items()
    }


def measure(memories: int = 100 * SMALL, projects: int = 1) -> dict[str, tuple[float, float]]:
    """Compare a store of 1,000 memories and 100 checkpoints with the large one."""
    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder, "small"), Path(folder, "large")
        fill(small, SMALL, projects)
        fill(large, memories, projects)
        return trio.run(compare, small, large)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--memories", type=int, default=100 * SMALL, help="in the large store")
    parser.add_argument("--projects", type=int, nargs="+", default=[1], help="one run for each number")
    options = parser.parse_args()
    worst = 0.0
    for projects in options.projects:
        print(f"{SMALL:,} and {options.memories:,} memories, a tenth as many checkpoints, projects: {projects}")
        for tool, (small, large) in measure(options.memories, projects).items():
            print(f"  {tool:24}{small * 1000:7.1f} ms{large * 1000:7.1f} ms{large / small:6.1f}x", flush=True)
            worst = max(worst, 0 if tool == "forget" else large / small)
    return int(worst > MOST_RATIO)


if __name__ == "__main__":
    raise SystemExit(main())
