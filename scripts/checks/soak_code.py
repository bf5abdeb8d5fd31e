"""The soak's calls about Python code: a function and a class with an invariant, in a bundle or in tracked files."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from checks.soak_workload import SoakAgent
from driver import COMMAND, HttpSession, environment, wait_for

CAPACITIES = range(2, 9)
SAFE_LEVEL = 5
CODE = """\
CAPACITY = {}

def clamp(amount: int) -> int:
    return max(0, min(amount, CAPACITY))

class Tank:
    def __init__(self):
        self.level = 0

    def fill(self, amount: int):
        self.level = clamp(self.level + amount)

    def drain(self):
        self.level = 0
"""
INVARIANT = {"op": "set_expectation", "id": "safe", "kind": "invariant", "of": "Tank"}


class BundleAgent(SoakAgent):
    """Its code is a bundle. Every right answer follows from the tank's capacity."""

    target = ("id", "tank")

    def __init__(self, session: HttpSession, seed: int) -> None:
        super().__init__(session, seed)
        self.capacity = SAFE_LEVEL
        ops = [*self.first_ops(), INVARIANT | {"claim": f"self.level <= {SAFE_LEVEL}"}]
        self.result("logic_apply", ops=ops, motivation="Soak")

    def first_ops(self) -> list[dict[str, Any]]:
        return [{"op": "set_bundle", "id": "tank", "bundle": CODE.format(self.capacity)}]

    def step(self) -> None:
        self.random.choice([self.check, self.ask_function, self.ask_invariant, self.write])()

    def write(self) -> None:
        capacity = self.random.choice(CAPACITIES)
        if self.is_stored(self.call("logic_set_bundle", id="tank", bundle=CODE.format(capacity), motivation="Soak")):
            self.capacity = capacity

    def expect(self, verdict: str, tool: str, **arguments: object) -> None:
        envelope = self.call(tool, **arguments)
        is_stale = any(warning["code"] == "W_SOURCE_UNSEEN" for warning in envelope.get("warnings", ()))
        if error := envelope.get("error"):
            was_cut_short = "was not read to the end" in error["message"]
            assert was_cut_short or error["code"] in ("E_LIMIT", "E_SOLVER_ERROR"), envelope
        if not envelope["ok"] or is_stale or envelope["result"]["verdict"] == "unknown":
            self.tally["unanswered"] += 1
        else:
            assert envelope["result"]["verdict"] == verdict, (self.session.name, self.capacity, arguments, envelope)

    def check(self) -> None:
        capacity = self.random.choice([each for each in CAPACITIES if each != self.capacity])
        edit = dict([self.target], old=f"CAPACITY = {self.capacity}", new=f"CAPACITY = {capacity}")
        verdicts = {(True, True): "holds", (True, False): "breaks", (False, True): "fixes", (False, False): "conflict"}
        verdict = verdicts[self.capacity <= SAFE_LEVEL, capacity <= SAFE_LEVEL]
        self.expect(verdict, "logic_check", hypothesis={"patch": {"edits": [edit]}})

    def ask_function(self) -> None:
        bound = self.random.choice(CAPACITIES)
        self.expect("always" if self.capacity <= bound else "sometimes", "logic_ask", claim=f"clamp(n) <= {bound}")

    def ask_invariant(self) -> None:
        bound = self.random.choice(CAPACITIES)
        verdict = "always" if self.capacity <= bound else "sometimes"
        self.expect(verdict, "logic_ask", of="Tank", claim=f"self.level <= {bound}")

    def find_every_write(self) -> None:
        super().find_every_write()
        assert f"CAPACITY = {self.capacity}" in json.dumps(self.result("logic_read", id="tank")), self.session.name


class FileAgent(BundleAgent):
    """Its code and a setting are files, which the server reads through a sidecar."""

    target = ("path", "tank.py")

    def __init__(self, session: HttpSession, seed: int, folder: Path) -> None:
        self.folder = folder
        super().__init__(session, seed)

    def first_ops(self) -> list[dict[str, Any]]:
        self.save()
        return [
            {"op": "track", "id": "tank", "path": "tank.py", "symbols": ["clamp", "Tank"]},
            {"op": "track", "id": "settings", "path": "app.json", "values": [{"name": "alarm", "key": "alarm"}]},
        ]

    def save(self) -> None:
        (self.folder / "tank.py").write_text(CODE.format(self.capacity))
        (self.folder / "app.json").write_text(json.dumps({"alarm": self.capacity}))

    def write(self) -> None:
        self.capacity = self.random.choice(CAPACITIES)
        self.save()
        self.expect("always", "logic_ask", claim=f"clamp(100) == alarm == {self.capacity}")


@contextmanager
def sidecar_folder(session: HttpSession) -> Iterator[Path]:
    """Yields a new folder, with a sidecar in it that serves the session."""
    server = session.server
    folder = server.store.parent / f"project-{session.name}"
    folder.mkdir()
    output = folder.with_suffix(".out")
    command = [COMMAND, "sidecar", "--remote", server.url, "--session", session.name, "--workdir", str(folder)]
    with output.open("wb") as log:
        process = subprocess.Popen(
            command, env=environment(server.store), stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
    try:
        wait_for(lambda: "Ready." in output.read_text())
        yield folder
    finally:
        process.kill()
        process.wait()
