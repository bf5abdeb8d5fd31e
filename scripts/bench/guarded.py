"""Synthetic models with expectations. Each gives a timed what-if at the default level, which must be proved."""

import itertools
import random
import time
from collections.abc import Callable, Iterator

from bench.workload import keeper
from driver import Server

Timing = Callable[[], float]


def services(server: Server, rules: int) -> Timing:
    """Services of five rules and two expectations each. An edit moves one service's bound up or down."""
    rng, count = random.Random(rules), rules // 5
    stored, claims = dict[str, str](), list[str]()
    for k in range(count):
        stored |= {
            f"retries_{k}": f"0 <= retries_{k} <= 5",
            f"timeout_{k}": f"100 <= timeout_{k} <= 2000",
            f"workers_{k}": f"1 <= workers_{k} <= 16",
            f"wait_{k}": f"wait_{k} == timeout_{k} + 250 * retries_{k}",
            f"pool_{k}": f"pool_{k} == 2 * workers_{k} + retries_{k}",
        }
        claims += [f"wait_{k} <= 5000", f"pool_{k} <= 50"]
    chosen = (rng.randrange(count) for _ in itertools.count())
    edits = ({f"timeout_{k}": f"100 <= timeout_{k} <= {rng.randrange(500, 3500)}"} for k in chosen)
    return _proving(server, stored, claims, edits)


def fed_by_one_input(server: Server, reached: int, *, loosens: bool) -> Timing:
    """A hundred values computed from the input that is edited, with an expectation on `reached` of them."""
    stored = {"size": "1 <= size <= 4000"} | {f"bytes_{k}": f"bytes_{k} == {k + 2} * size + 64" for k in range(100)}
    claims = [f"bytes_{k} <= {(k + 2) * 8000 + 64}" for k in range(reached)]
    edits = ({"size": f"1 <= size <= {4000 + (step if loosens else -step)}"} for step in itertools.count(1))
    return _proving(server, stored, claims, edits)


def capped(server: Server, *, shared: bool) -> Timing:
    """Three hundred queues with an expectation each, capped by one setting or each by a number."""
    cap = "cap" if shared else "4000"
    stored = {"cap": "cap == 4000"} | {f"queue_{k}": f"0 <= queue_{k} <= {cap}" for k in range(300)}
    edits = ({f"queue_{k % 300}": f"0 <= queue_{k % 300} <= {cap} - {k}"} for k in itertools.count(1))
    return _proving(server, stored, [f"queue_{k} <= 4000" for k in range(300)], edits)


def _proving(server: Server, rules: dict[str, str], claims: list[str], edits: Iterator[dict[str, str]]) -> Timing:
    session = server.session()
    stay_connected = keeper(session)
    ops = [{"op": "set_rule", "id": id, "rule": rule} for id, rule in rules.items()]
    ops += [{"op": "set_expectation", "id": f"e{k}", "kind": "always", "claim": each} for k, each in enumerate(claims)]
    session.ok("logic_apply", ops=ops, motivation="A benchmark")
    session.ok("logic_check", timeout_ms=50_000)

    def what_if() -> float:
        stay_connected()
        started = time.perf_counter()
        result = session.ok("logic_check", hypothesis={"patch": {"set_rules": next(edits)}})
        assert result["verdict"] == "holds", result
        return time.perf_counter() - started

    return what_if
