"""Times `logic-actors import` on a made-up transcript and on one ten times as long, and reports its peak memory.

.venv/bin/python scripts/benchmark_import.py [--turns 5000]
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from driver import COMMAND, environment

WORDS = ("the", "test", "passed", "in", "0.42s", "src/stock/count.py:17", "warning:", "token", "request_id=81", "\n")


def write_transcript(path: Path, turns: int) -> None:
    """Claude Code's format. Each turn is a shell command whose output has 10 to 400 words."""
    chance = random.Random(1)
    heading = {"sessionId": "benchmark", "cwd": "/code/depot", "timestamp": "2026-02-03T09:00:00.000Z"}
    with path.open("w") as file:
        for turn in range(turns):
            output = " ".join(chance.choices(WORDS, k=chance.randint(10, 400)))
            call = {"type": "tool_use", "id": f"t{turn}", "name": "Bash", "input": {"command": f"pytest -k case{turn}"}}
            result = {"type": "tool_result", "tool_use_id": f"t{turn}", "content": output}
            for role, block in (("assistant", call), ("user", result)):
                print(json.dumps({"type": role, **heading, "message": {"role": role, "content": [block]}}), file=file)


def run_import(store: Path, transcript: Path) -> tuple[float, float, float]:
    """Seconds, CPU seconds and peak resident megabytes."""
    command = [str(COMMAND), "import", "--from", "transcripts", "--path", str(transcript), "--auto"]
    start = time.perf_counter()
    with subprocess.Popen(command, env=environment(store), stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("The import failed.")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak_bytes / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--turns", type=int, default=5000, help="of the shorter transcript")
    shorter = parser.parse_args().turns
    print(f"{'turns':>9}{'file MB':>9}{'seconds':>9}{'CPU s':>9}{'peak MB':>9}{'again, s':>10}")
    for turns in (shorter, 10 * shorter):
        with tempfile.TemporaryDirectory() as scratch:
            store, transcript = Path(scratch, "store"), Path(scratch, "transcript.jsonl")
            write_transcript(transcript, turns)
            seconds, cpu, peak = run_import(store, transcript)
            again, _, _ = run_import(store, transcript)
            size = transcript.stat().st_size / 1e6
            print(f"{turns:9,}{size:9.0f}{seconds:9.1f}{cpu:9.1f}{peak:9.0f}{again:10.1f}")


if __name__ == "__main__":
    main()
