"""Looks for the same bugs in sequences of calls with an invariant, and with a Hypothesis state machine."""

import statistics
import time
from typing import Any, NamedTuple

from driver import scratch_server

RUNS = 3
OUR_RUNS = 20
"""The server's CPU is counted in ticks of 10 ms, so it takes more runs."""
MOST_EXAMPLES = 500


class Bug(NamedTuple):
    calls: int
    """The length of a shortest trace, after the constructor."""
    source: str
    claim: str


BUGS = (
    Bug(
        3,
        """
class Subject:
    def __init__(self):
        self.held = self.captured = 0
    def authorize(self, cents: int):
        if cents > 0 and not self.held:
            self.held = cents
    def capture(self, cents: int):
        if 0 < cents <= self.held - self.captured:
            self.captured += cents
    def release(self, cents: int):
        if 0 < cents <= self.held:
            self.held -= cents
""",
        "self.captured <= self.held",
    ),
    Bug(
        12,
        """
class Subject:
    def __init__(self):
        self.failures, self.locked = 0, False
    def fail(self):
        self.failures += 1
        self.locked = 5 <= self.failures < 12
    def succeed(self):
        if not self.locked:
            self.failures = 0
    def unlock(self, code: int):
        if code > 0:
            self.failures, self.locked = 0, False
""",
        "self.failures < 5 or self.locked",
    ),
    Bug(
        12,
        """
class Subject:
    def __init__(self):
        self.failures = self.wait = 0
    def fail(self):
        if not self.wait:
            self.failures += 1
            self.wait = 6 if self.failures == 5 else 0
    def tick(self):
        self.wait = max(0, self.wait - 1)
    def succeed(self):
        if not self.wait:
            self.failures = 0
    def unlock(self, code: int):
        if code > 0:
            self.failures = self.wait = 0
""",
        "self.failures <= 5",
    ),
)


def ours(bug: Bug) -> float:
    """Returns the mean CPU of a running server and its solver, for storing the class and finding the trace."""
    with scratch_server() as server:
        session = server.session()
        session.ok("logic_set_bundle", id="code", bundle=bug.source, motivation="A benchmark")
        session.ok("logic_ask", of="Subject", claim=bug.claim, timeout_ms=30_000)
        started = server.cpu_seconds()
        for run in range(OUR_RUNS):
            session.ok("logic_set_bundle", id="code", bundle=f"{bug.source}RUN = {run}", motivation="A benchmark")
            answer = session.ok("logic_ask", of="Subject", claim=bug.claim, timeout_ms=30_000)
            assert len(answer["trace"]) == bug.calls + 1, answer
        return (server.cpu_seconds() - started) / OUR_RUNS


def state_machine(bug: Bug) -> tuple[float, int]:
    """Returns Hypothesis's mean CPU up to its first failure, without shrinking, and how many seeds found one."""
    from hypothesis import HealthCheck, Phase, seed, settings, stateful, strategies

    scope: dict[str, Any] = {}
    exec(bug.source, scope)
    claim, cls = eval(f"lambda self: {bug.claim}"), scope["Subject"]

    def start(machine: Any) -> None:
        stateful.RuleBasedStateMachine.__init__(machine)
        machine.subject = cls()

    def check(machine: Any) -> None:
        assert claim(machine.subject)

    def rule_for(method: Any) -> Any:
        def step(machine: Any, **arguments: int) -> None:
            method(machine.subject, **arguments)

        step.__name__ = method.__name__
        arguments: dict[str, Any] = dict.fromkeys(method.__annotations__, strategies.integers())
        return stateful.rule(**arguments)(step)  # type: ignore[no-untyped-call]

    members = {name: rule_for(method) for name, method in vars(cls).items() if not name.startswith("_")}
    members |= {"__init__": start, "check": stateful.invariant()(check)}
    options = settings(
        max_examples=MOST_EXAMPLES,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.generate],
    )
    seconds, found = [], 0
    for run in range(RUNS):
        machine: Any = seed(run)(type("Machine", (stateful.RuleBasedStateMachine,), members))
        started = time.process_time()
        try:
            stateful.run_state_machine_as_test(machine, settings=options)
        except AssertionError:
            found += 1
        seconds.append(time.process_time() - started)
    return statistics.mean(seconds), found
