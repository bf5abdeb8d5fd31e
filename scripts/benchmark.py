"""Measures speed and memory against scratch servers on loopback. Linux only; about five minutes.

    scripts/setup bench && .venv/bin/python scripts/benchmark.py [PART ...] [--plot FILE]

Parts: sizes, proofs, types, neighbours, crowd, starts, memory, edits, sequences. Each ratio compares medians of timings
taken in turn, so that a noisy machine affects both sides alike. Every status is compared with a fresh solver's wherever
one is timed.
"""

import argparse
import http.client
import json
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from bench import code_edits, guarded, memory_scaling, state_machines
from bench.load import echo_server, throughput
from bench.workload import FreshSolver, Loaded
from driver import StdioSession, call_message, scratch_server

HARD = {"patch": {"set_rules": {"hard": "i**3 + j**3 + k**3 == 114"}}}
SIZES = {100: 30, 1000: 10, 10_000: 3}
"""Rules, and how many times a fresh solver is timed on them."""

Curves = dict[str, dict[int, float]]


def show(label: str, value: float, unit: str = "") -> None:
    print(f"{label:<58}{value:>10,.{2 if value < 100 else 0}f} {unit}", flush=True)


def medians(*timings: Callable[[], float], rounds: int = 300) -> list[float]:
    samples = [[timing() for timing in timings] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*samples, strict=True)]


def ratio(first: Callable[[], float], second: Callable[[], float], rounds: int = 300) -> float:
    top, bottom = medians(first, second, rounds=rounds)
    return top / bottom


def against_fresh(loaded: Loaded, rounds: int) -> tuple[float, float]:
    yardstick, fresh, ours = FreshSolver(loaded.fleet), [], []
    for _ in range(rounds):
        case = loaded.fleet.what_if()
        seconds, statuses = yardstick.check(case)
        fresh.append(seconds)
        ours += [*(loaded.check() for _ in range(300 // rounds)), loaded.check(case=case)]
        assert loaded.statuses == statuses, case
    return statistics.median(fresh), statistics.median(ours)


def against_echo(loaded: Loaded, what_if: Callable[[], float]) -> float:
    body = json.dumps(call_message("logic_check", **loaded.fleet.what_if().arguments("minimal"))).encode()
    with echo_server() as port, closing(http.client.HTTPConnection("127.0.0.1", port, timeout=30)) as connection:

        def echo() -> float:
            started = time.perf_counter()
            connection.request("POST", "/", body, {"Content-Type": "application/json"})
            json.loads(connection.getresponse().read())
            return time.perf_counter() - started

        return ratio(what_if, echo)


def sizes() -> Curves:
    curves: Curves = {}
    with scratch_server() as server:
        Loaded(server, 10)  # Starts the fork server, which no later load should pay for.
        small, middle, large = models = [Loaded(server, size) for size in SIZES]
        show("What-if on 100 rules / a bare Hypercorn echo", against_echo(small, small.check))
        show("The same at the default level", against_echo(small, lambda: small.check("compact")))
        show("Compact what-if / minimal", ratio(lambda: small.check("compact"), small.check))
        show("What-if on 10,000 rules / on 100", ratio(large.check, small.check))
        show("Write on 10,000 rules / on 100", ratio(large.write, small.write, 100))
        show("Write on 100 rules", medians(small.write, rounds=100)[0] * 1000, "ms")
        show("Loading 10,000 rules / 1,000", large.load_seconds / middle.load_seconds)
        show("Loading 10,000 rules", large.load_seconds, "s")
        connected = [Loaded(server, size, connected=True) for size in SIZES]
        for shape, group in (("in groups of ten", models), ("all connected", connected)):
            for (size, rounds), loaded in zip(SIZES.items(), group, strict=True):
                fresh, ours = against_fresh(loaded, rounds)
                curves.setdefault(f"fresh solver, {shape}", {})[size] = fresh
                curves.setdefault(f"logic-actors, {shape}", {})[size] = ours
                show(f"Fresh solver / ours, {size:,} rules {shape}", fresh / ours, f"({ours * 1000:.2f} ms)")
    return curves


def proofs() -> None:
    """What-ifs at the default level, on models with expectations."""
    with scratch_server() as server:
        plain, large, small = Loaded(server, 100), guarded.services(server, 5000), guarded.services(server, 100)
        show("Proved what-if, 100 rules and 40 expectations", medians(small)[0] * 1000, "ms")
        show("The same / a bare Hypercorn echo", against_echo(plain, small))
        show("Proved what-if on 5,000 rules / on 100", ratio(large, small))
        for label, loosens in ("Tightening", False), ("Loosening", True):
            many, one = (guarded.fed_by_one_input(server, reached, loosens=loosens) for reached in (100, 1))
            show(f"{label} that reaches 100 expectations / 1", ratio(many, one, 50))
        shared, apart = guarded.capped(server, shared=True), guarded.capped(server, shared=False)
        show("300 expectations that share a setting / that do not", ratio(shared, apart, 100))


def types() -> None:
    with scratch_server() as server:
        plain, small, large = Loaded(server, 100), Loaded(server, 100, typed=True), Loaded(server, 10_000, typed=True)
        show("Records and optionals: what-if on 10,000 rules / on 100", ratio(large.check, small.check))
        show("Records and optionals: what-if on 100 rules / plain", ratio(small.check, plain.check))
        show("Records and optionals: loading 10,000 rules", large.load_seconds, "s")


def neighbours() -> None:
    with scratch_server() as server, ThreadPoolExecutor() as pool:
        loaded = Loaded(server, 100)
        [alone] = medians(loaded.check)
        hogs = [pool.submit(server.session().ok, "logic_check", hypothesis=HARD, timeout_ms=6000) for _ in range(4)]
        time.sleep(1.5)
        [beside] = medians(loaded.check)
        assert not any(hog.done() for hog in hogs)
        show("What-if beside four hard problems / alone", beside / alone)


def crowd() -> None:
    sessions: list[Loaded] = []
    with scratch_server() as server:
        for count in (1, 16, 200):
            sessions += [Loaded(server, 100, seed=seed) for seed in range(len(sessions), count)]
            throughput(sessions, seconds=5)
            before = server.cpu_seconds()
            result = throughput(sessions, seconds=10)
            cpu_ms = (server.cpu_seconds() - before) * 1000 / (result.calls_per_second * 10)
            label = f"What-ifs a second, sessions: {count}, solver processes: {len(server.solvers())}"
            costs = f"99th percentile {result.p99_ms:.1f} ms, {cpu_ms:.1f} ms of CPU each, {server.megabytes():.0f} MB"
            show(label, result.calls_per_second, f"({costs})")


def starts() -> None:
    with scratch_server() as server:
        models = {
            size: [Loaded(server, size, seed=seed) for seed in range(count)] for size, count in ((100, 9), (10_000, 1))
        }
        server.stop()
        server.start()
        show("First what-if after a restart, 100 rules", models[100].pop().check() * 1000, "ms")
        for size, group in models.items():
            seconds = statistics.median(loaded.check() for loaded in group)
            show(f"First what-if of a cold session, {size:,} rules", seconds * 1000, "ms")

    def stdio(store: Path) -> float:
        started = time.perf_counter()
        with StdioSession(store) as session:
            session.initialize()
            session.tools()
            return time.perf_counter() - started

    with tempfile.TemporaryDirectory() as folder:
        [seconds] = medians(lambda: stdio(Path(folder) / "store"), rounds=7)
        show("Start over stdio, up to the tool list", seconds * 1000, "ms")


def memory() -> None:
    for tool, (small, large) in memory_scaling.measure().items():
        show(f"{tool} on 100,000 memories / on 1,000", large / small, f"({large * 1000:.2f} ms)")


def edits() -> None:
    every, start = code_edits.seeded_edits(), code_edits.crosshair_start_seconds()
    show("CPU that CrossHair takes to start", start * 1000, "ms")
    for shape, loops in ("no loop", False), ("a loop", True):
        cases = [edit for edit in every if ("    while " in edit.before) == loops]
        ours, theirs = code_edits.ours(cases), code_edits.crosshair(cases)
        for name, tally in ("Ours", ours), ("CrossHair", theirs):
            found = f"ms ({tally.differences} differences and {tally.proofs} proofs in {len(cases)} edits)"
            show(f"{name}, CPU for an edit of a function with {shape}", tally.cpu_seconds / len(cases) * 1000, found)
        show("CrossHair's CPU / ours", theirs.cpu_seconds / ours.cpu_seconds)
        show("The same, without its start", (theirs.cpu_seconds - len(cases) * start) / ours.cpu_seconds)


def sequences() -> None:
    for bug in state_machines.BUGS:
        ours = state_machines.ours(bug)
        show(f"Ours, CPU for a bug {bug.calls} calls deep", ours * 1000, "ms")
        theirs, found = state_machines.state_machine(bug)
        note = f"({theirs * 1000:.0f} ms, found in {found} of {state_machines.RUNS} runs)"
        show("Hypothesis's CPU / ours", theirs / ours, note)


def plot(curves: Curves, file: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes = figure.subplots()
    for label, curve in sorted(curves.items()):
        style = ("C0" if label.startswith("logic") else "C1") + ("o--" if "connected" in label else "o-")
        axes.loglog(list(curve), [seconds * 1000 for seconds in curve.values()], style, label=label)
    axes.set(xlabel="Rules in the session", ylabel="One what-if (ms, median)")
    axes.set_xticks(list(SIZES), [f"{size:,}" for size in SIZES])
    axes.yaxis.set_major_formatter("{x:,g}")
    axes.grid(alpha=0.3)
    axes.legend(frameon=False)
    figure.savefig(file, dpi=110)


def main() -> None:
    parts: dict[str, Callable[[], Curves | None]] = {
        part.__name__: part for part in (sizes, proofs, types, neighbours, crowd, starts, memory, edits, sequences)
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--plot", type=Path, help="where to draw the part `sizes`")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - parts.keys():
        parser.error(f"{min(unknown)} is not a part")
    for name in arguments.parts or parts:
        if (curves := parts[name]()) and arguments.plot:
            plot(curves, arguments.plot)


if __name__ == "__main__":
    main()
