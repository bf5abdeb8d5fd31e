"""Runs mixed logic and memory calls against a scratch server on loopback, while killing its solvers at random.

    .venv/bin/python scripts/soak.py [--sessions 200] [--minutes 15] [--seed 1]

Exits 0 if every answer was right, every acknowledged write is there after a restart, and, from the end of the
warm-up (the first fifth) on, memory grew by less than 10% and open files and processes not at all. Linux only.
"""

import argparse
import contextlib
import os
import random
import signal
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from checks.soak_workload import Agent
from driver import Server, scratch_server

CLIENTS = 8
KILLS_PER_SECOND = 2
CALLS_PER_CONNECTION = 50
MEMORY_GROWTH = 0.10


@dataclass(frozen=True)
class Footprint:
    """Of the server and all its descendants."""

    megabytes: float
    files: int
    processes: int

    def __str__(self) -> str:
        return f"{self.megabytes:.0f} MB, {self.files} open files, {self.processes} processes"


def footprint(server: Server, agents: list[Agent]) -> Footprint:
    """Taken at rest, after one check in each session, so that kills and calls in flight do not blur it."""
    for agent in agents:
        agent.check()
    time.sleep(4)  # for pending snapshots and closing connections
    pids = server.processes()
    return Footprint(server.megabytes(), sum(len(os.listdir(f"/proc/{pid}/fd")) for pid in pids), len(pids))


def load(server: Server, agents: list[Agent], seconds: float, chance: random.Random) -> int:
    """Gives the number of solvers killed."""
    end, kills = time.monotonic() + seconds, 0

    def work(own: list[Agent], choice: random.Random) -> None:
        while own and time.monotonic() < end:
            with contextlib.closing(server.connect()) as connection:
                for agent in choice.choices(own, k=CALLS_PER_CONNECTION):
                    agent.session.connection = connection
                    agent.step()
                    agent.session.connection = None

    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = [pool.submit(work, agents[k::CLIENTS], random.Random(chance.random())) for k in range(CLIENTS)]
        while time.monotonic() < end:
            if solvers := server.solvers():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(chance.choice(solvers), signal.SIGKILL)
                    kills += 1
            time.sleep(chance.uniform(0, 2 / KILLS_PER_SECOND))
            if any(client.done() and client.exception() for client in clients):
                end = 0
    for client in clients:
        client.result()
    return kills


def soak(server: Server, sessions: int, seconds: float, seed: int) -> list[str]:
    """Gives what fell short. A wrong answer or a lost write raises at once."""
    chance = random.Random(seed)
    agents = [Agent(server.session(f"soak-{number}"), seed) for number in range(sessions)]
    kills, footprints = 0, []
    for fifth in range(1, 6):
        kills += load(server, agents, seconds / 5, chance)
        footprints.append(footprint(server, agents))
        print(f"{fifth * seconds / 5:5.0f} s  {footprints[-1]}", flush=True)
    warm, last = footprints[0], footprints[-1]
    tally = sum((agent.tally for agent in agents), Counter[str]())
    print(f"{tally['calls']:,} calls in {sessions} sessions, none answered wrongly")
    print(f"{kills:,} solvers killed, which cost {tally['unanswered']:,} calls an answer")
    print(f"memory after warm-up: {last.megabytes / warm.megabytes - 1:+.1%}")

    exit_code, output = server.stop(), server.output.read_text()
    server.start()
    for agent in agents:
        agent.find_every_write()
    print(f"{tally['writes']:,} acknowledged writes and every audit line accounted for after a restart")

    shortfalls = {
        "Memory grew.": last.megabytes >= warm.megabytes * (1 + MEMORY_GROWTH),
        "Open files grew.": last.files > warm.files,
        "Processes grew.": last.processes > warm.processes,
        "A kill cost more than one call.": tally["unanswered"] > kills,
        f"The server exited with {exit_code}.": exit_code != 0,
        f"The server logged a traceback:\n{output[-3000:]}": "Traceback" in output,
    }
    return [message for message, happened in shortfalls.items() if happened]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sessions", type=int, default=200)
    parser.add_argument("--minutes", type=float, default=15)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with scratch_server() as server:
        shortfalls = soak(server, options.sessions, options.minutes * 60, options.seed)
    print("\n".join(shortfalls) or "The soak is clean.")
    sys.exit(1 if shortfalls else 0)


if __name__ == "__main__":
    main()
