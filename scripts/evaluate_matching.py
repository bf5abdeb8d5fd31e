"""Measures `before_you_try` and `recall` on labelled cases, by words alone and with the embedding model.

    .venv/bin/python scripts/evaluate_matching.py [CASES.json]

The default cases, tests/memory/semantic/cases.json, show the format. The model is downloaded into a scratch store.
"""

import argparse
import json
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

import trio

from logic_actors.actors.service import open_service
from logic_actors.caller import Caller
from logic_actors.limits import Limits
from logic_actors.memory.route_records import read_record
from logic_actors.memory.search.semantic.download import fetch

OWN_CASES = Path(__file__).resolve().parents[1] / "tests/memory/semantic/cases.json"


async def evaluate(cases: dict[str, Any], store: Path) -> dict[str, tuple[int, int]]:
    """For each measure, how many cases came out right, and of how many."""
    outcomes: defaultdict[str, list[bool]] = defaultdict(list)
    async with open_service(store, Limits()) as service:

        async def call(tool: str, **arguments: object) -> Any:
            return (await service.call(Caller("evaluation"), tool, arguments))["result"]

        await call("checkpoint", task="Assorted work", failed=cases["dead_ends"])
        for case in cases["approaches"]:
            reply = await call("before_you_try", approach=case["text"])
            if case["dead_end"] is None:
                outcomes[f"{case['kind']} approaches left alone"].append(reply["verdict"] == "no_record")
            else:
                route = read_record(cases["dead_ends"][case["dead_end"]]).route
                outcomes[f"{case['kind']} dead ends found"].append(route[:40] in reply["text"])

        stored = [(await call("remember", text=text))["id"] for text in cases["memories"]]
        for case in cases["questions"]:
            ids = (await call("recall", query=case["text"]))["ids"]
            if case["memory"] is None:
                outcomes["unrelated questions left alone"].append(not ids)
            else:
                outcomes["memories in the top 5"].append(stored[case["memory"]] in ids)
                outcomes["memories ranked first"].append(stored[case["memory"]] in ids[:1])
    return {measure: (sum(results), len(results)) for measure, results in sorted(outcomes.items())}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="?", type=Path, default=OWN_CASES)
    cases = json.loads(parser.parse_args().cases.read_bytes())
    with tempfile.TemporaryDirectory() as scratch:
        by_words = trio.run(evaluate, cases, Path(scratch, "plain"))
        fetch(Path(scratch, "semantic"))
        by_meaning = trio.run(evaluate, cases, Path(scratch, "semantic"))
    print(f"{'':34}{'cases':>7}{'words':>7}{'model':>7}")
    for measure, (right, total) in by_words.items():
        print(f"{measure:34}{total:7}{right:7}{by_meaning[measure][0]:7}")


if __name__ == "__main__":
    main()
