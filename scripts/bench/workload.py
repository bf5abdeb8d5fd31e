"""A synthetic model for the benchmark: services of ten rules each, and what-ifs about them."""

import random
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import z3

from driver import HttpSession, Json, Server

NUMBERS = ("timeout", "backoff", "pool", "queue", "budget")
RULES_PER_SERVICE = 10


@dataclass(frozen=True)
class WhatIf:
    """Two facts, with one rule replaced, one added and one removed."""

    facts: dict[str, int]
    set_rules: dict[str, str]
    removed: str

    def arguments(self, level: str) -> Json:
        patch = {"set_rules": self.set_rules, "remove_rules": [self.removed]}
        return {"hypothesis": {"facts": self.facts, "patch": patch}, "detail_level": level}


class Fleet:
    """Linear rules that one hidden assignment satisfies. If `connected`, each service also constrains the next."""

    bundle: str | None = None

    def __init__(self, size: int, *, connected: bool = False, seed: int = 1) -> None:
        self._rng = random.Random(seed * 1_000_003 + size)
        self._services, self._connected = size // RULES_PER_SERVICE, connected
        self._hidden = {
            f"{number}_{service}": self._rng.randrange(200, 800)
            for service in range(self._services)
            for number in NUMBERS
        }
        self.rules = {f"rule_{position}": self._rule(position) for position in range(size)}

    def _rule(self, position: int) -> str:
        service, hidden, room = position // RULES_PER_SERVICE, self._hidden, self._rng.randrange(70)
        reach = [f"{number}_{service}" for number in NUMBERS]
        if self._connected:
            reach += [f"{number}_{(service + 1) % self._services}" for number in NUMBERS[:3]]
        a, b, c = self._rng.sample(reach, 3)
        shapes = (
            f"And({hidden[a] - room} <= {a}, {a} <= {hidden[a] + room})",
            f"{a} - {b} <= {hidden[a] - hidden[b] + room}",
            f"Implies(cached_{service}, {a} + {b} >= {hidden[a] + hidden[b] - room})",
            f"3 * {a} <= {b} + {c} + {3 * hidden[a] - hidden[b] - hidden[c] + room}",
            f"Or({a} > {hidden[a] + room}, cached_{service}, sharded_{service})",
        )
        return shapes[position % len(shapes)]

    def what_if(self) -> WhatIf:
        rng, service = self._rng, self._rng.randrange(self._services)
        names = [f"{number}_{service}" for number in rng.sample(NUMBERS, 2)]
        first = service * RULES_PER_SERVICE
        replaced, removed, model = rng.sample(range(first, first + RULES_PER_SERVICE), 3)
        return WhatIf(
            {name: self._hidden[name] + rng.randrange(-50, 50) for name in names},
            {f"rule_{replaced}": self._rule(replaced), "extra": self._rule(model)},
            f"rule_{removed}",
        )

    def rewrite(self) -> tuple[str, str]:
        position = self._rng.randrange(len(self.rules))
        self.rules[f"rule_{position}"] = self._rule(position)
        return f"rule_{position}", self.rules[f"rule_{position}"]


class TypedFleet(Fleet):
    """The same rules, with each service a record whose timeout is optional."""

    def __init__(self, size: int) -> None:
        super().__init__(size)
        fields = [f"    {number}: int{' | None' * (number == 'timeout')}" for number in NUMBERS]
        services = [f"service_{service}: Service" for service in range(self._services)]
        self.bundle = "\n".join(["@dataclass", "class Service:", *fields, *services])

    def _rule(self, position: int) -> str:
        rule = _as_fields(super()._rule(position))
        timeout = f"service_{position // RULES_PER_SERVICE}.timeout"
        return f"{timeout} is None or {rule}" if timeout in rule else rule

    def what_if(self) -> WhatIf:
        case = super().what_if()
        return replace(case, facts={_as_fields(name): value for name, value in case.facts.items()})


def _as_fields(text: str) -> str:
    return re.sub(rf"({'|'.join(NUMBERS)})_(\d+)", r"service_\2.\1", text)


class FreshSolver:
    """The yardstick: a new Z3 solver for each side, in this process, with the terms already built."""

    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        self._terms: dict[str, Any] = {}

    def _term(self, rule: str) -> Any:
        if rule not in self._terms:
            code = compile(rule, "rule", "eval")
            scope = {
                name: getattr(z3, name)
                if name[0].isupper()
                else (z3.Int if name.startswith(NUMBERS) else z3.Bool)(name)
                for name in code.co_names
            }
            self._terms[rule] = eval(code, scope)
        return self._terms[rule]

    def check(self, case: WhatIf) -> tuple[float, list[str]]:
        """The seconds taken, and the status of each side."""
        facts = [f"{name} == {value}" for name, value in case.facts.items()]
        patched = {id: rule for id, rule in (self._fleet.rules | case.set_rules).items() if id != case.removed}
        sides = [[self._term(rule) for rule in (*rules.values(), *facts)] for rules in (self._fleet.rules, patched)]
        started, statuses = time.perf_counter(), []
        for terms in sides:
            solver = z3.Solver()
            for term in terms:
                z3.Z3_solver_assert(solver.ctx.ref(), solver.solver, term.as_ast())
            statuses.append(str(solver.check()))
        return time.perf_counter() - started, statuses


def keeper(session: HttpSession) -> Callable[[], None]:
    """Returns a function to call before each timing. The server closes a connection that is idle for a few seconds."""
    used = 0.0

    def stay_connected() -> None:
        nonlocal used
        if time.monotonic() - used > 2:
            if session.connection:
                session.connection.close()
            session.connection = session.server.connect()
            session.connection.connect()
        used = time.monotonic()

    return stay_connected


class Loaded:
    """A fleet in a session of a running server. Each method gives the seconds that its call took."""

    def __init__(
        self, server: Server, size: int, *, connected: bool = False, seed: int = 1, typed: bool = False
    ) -> None:
        self.fleet = TypedFleet(size) if typed else Fleet(size, connected=connected, seed=seed)
        self.session = server.session()
        ops = [{"op": "set_rule", "id": id, "rule": rule} for id, rule in self.fleet.rules.items()]
        batches = [ops]
        if self.fleet.bundle:
            # Typed rules compile several times slower, and on a busy machine one write could pass its time limit.
            batches = [[{"op": "set_bundle", "id": "types", "bundle": self.fleet.bundle}]]
            batches += [ops[start : start + 2000] for start in range(0, size, 2000)]
        writes = ({"ops": batch, "motivation": "A benchmark"} for batch in batches)
        self.load_seconds = sum(self._timed("logic_apply", write)[0] for write in writes)
        self.statuses: list[str] = []
        self._stay_connected = keeper(self.session)

    def check(self, level: str = "minimal", case: WhatIf | None = None) -> float:
        self._stay_connected()
        seconds, result = self._timed("logic_check", (case or self.fleet.what_if()).arguments(level))
        self.statuses = [result[side]["status"] for side in ("baseline", "candidate")]
        assert "unknown" not in self.statuses, result
        return seconds

    def write(self) -> float:
        self._stay_connected()
        id, rule = self.fleet.rewrite()
        return self._timed("logic_set_rule", {"id": id, "rule": rule, "motivation": "A benchmark"})[0]

    def _timed(self, tool: str, arguments: Json) -> tuple[float, Any]:
        started = time.perf_counter()
        result = self.session.ok(tool, **arguments)
        return time.perf_counter() - started, result
