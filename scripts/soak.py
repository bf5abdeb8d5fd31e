"""Runs calls on rules, Python code, tracked files and memory against a scratch server, while killing its solvers.

    .venv/bin/python scripts/soak.py [--sessions 200] [--minutes 15] [--seed 1]

Exits 0 if every answer was right, every acknowledged write is there after a restart, and, from the end of the
warm-up (the first fifth) on, memory grew by less than 10%, open files only with the solver processes, and those
stayed within their limit. Linux only.
"""

import argparse
import contextlib
import os
import random
import signal
import sys
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from checks.soak_code import BundleAgent, FileAgent, sidecar_folder
from checks.soak_workload import Agent, SoakAgent
from driver import Server, scratch_server
from logic_actors.limits import Limits

CLIENTS = 8
SIDECARS = 4
KILLS_PER_SECOND = 2
CALLS_PER_CONNECTION = 50
MEMORY_GROWTH = 0.10
FILES_PER_SOLVER = 4
"""Both ends of its socket, its stdout and its stderr."""


@dataclass(frozen=True)
class Footprint:
    """Of the server and all its descendants."""

    megabytes: float
    files: int
    processes: int

    def __str__(self) -> str:
        return f"{self.megabytes:.0f} MB, {self.files} open files, {self.processes} processes"


def footprint(server: Server, agents: list[SoakAgent]) -> Footprint:
    """Taken at rest, after one check in each session, so that kills and calls in flight do not blur it."""
    for agent in agents:
        agent.check()
    time.sleep(4)  # for pending snapshots and closing connections
    pids = server.processes()
    return Footprint(server.megabytes(), sum(len(os.listdir(f"/proc/{pid}/fd")) for pid in pids), len(pids))


def load(server: Server, agents: list[SoakAgent], seconds: float, chance: random.Random) -> int:
    """Gives the number of solvers killed."""
    end, kills = time.monotonic() + seconds, 0

    def work(own: list[SoakAgent], choice: random.Random) -> None:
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


@contextlib.contextmanager
def open_agents(server: Server, sessions: int, seed: int) -> Iterator[list[SoakAgent]]:
    """Every third agent works on Python code, and a few of those keep it in files."""
    agents: list[SoakAgent] = []
    with contextlib.ExitStack() as sidecars:
        for number in range(sessions):
            session = server.session(f"soak-{number}")
            if number % 3:
                agents.append(Agent(session, seed))
            elif number < 6 * SIDECARS and number % 6 == 0:
                agents.append(FileAgent(session, seed, sidecars.enter_context(sidecar_folder(session))))
            else:
                agents.append(BundleAgent(session, seed))
        yield agents


def soak(server: Server, agents: list[SoakAgent], seconds: float, seed: int) -> list[str]:
    """Gives what fell short. A wrong answer or a lost write raises at once."""
    chance = random.Random(seed)
    kills, footprints = 0, []
    for fifth in range(1, 6):
        kills += load(server, agents, seconds / 5, chance)
        footprints.append(footprint(server, agents))
        print(f"{fifth * seconds / 5:5.0f} s  {footprints[-1]}", flush=True)
    warm, last = footprints[0], footprints[-1]
    tally = sum((agent.tally for agent in agents), Counter[str]())
    print(f"{tally['calls']:,} calls in {len(agents)} sessions, none answered wrongly")
    print(f"{kills:,} solvers killed, which cost {tally['unanswered']:,} calls an answer")
    print(f"memory after warm-up: {last.megabytes / warm.megabytes - 1:+.1%}")

    exit_code, output = server.stop(), server.output.read_text()
    server.start()
    for agent in agents:
        agent.find_every_write()
    print(f"{tally['writes']:,} acknowledged writes and every audit line accounted for after a restart")

    shortfalls = {
        "Memory grew.": last.megabytes >= warm.megabytes * (1 + MEMORY_GROWTH),
        "Open files grew.": last.files - warm.files > FILES_PER_SOLVER * (last.processes - warm.processes),
        "There were too many processes.": max(each.processes for each in footprints) > Limits().live_solvers + 2,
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
    with scratch_server() as server, open_agents(server, options.sessions, options.seed) as agents:
        shortfalls = soak(server, agents, options.minutes * 60, options.seed)
    print("\n".join(shortfalls) or "The soak is clean.")
    sys.exit(1 if shortfalls else 0)


if __name__ == "__main__":
    main()
