"""The soak's calls. Each agent keeps its own copy of what it wrote, and checks every answer against brute force."""

import itertools
import random
from abc import ABC, abstractmethod
from collections import Counter
from functools import lru_cache
from typing import Any

from driver import HttpSession

NAMES = ("a", "b", "c", "d")
VALUES = range(4)
WORLDS = [dict(zip(NAMES, values, strict=True)) for values in itertools.product(VALUES, repeat=len(NAMES))]
RULE_IDS = [f"r{number}" for number in range(6)]
DOMAIN = " and ".join(f"{VALUES[0]} <= {name} <= {VALUES[-1]}" for name in NAMES)


@lru_cache(maxsize=4096)
def worlds_of(rule: str) -> frozenset[int]:
    """A `pyexpr` rule means what Python means, so Python is the judge."""
    code = compile(rule, "rule", "eval")
    return frozenset(index for index, world in enumerate(WORLDS) if eval(code, {}, world))


def allowed_by(*rules: str) -> frozenset[int]:
    return worlds_of(DOMAIN).intersection(*map(worlds_of, rules))


class SoakAgent(ABC):
    """The only client of one session, and of a project of the same name."""

    def __init__(self, session: HttpSession, seed: int) -> None:
        self.session = session
        self.random = random.Random(f"{seed} {session.name}")
        self.tally: Counter[str] = Counter()

    @abstractmethod
    def step(self) -> None:
        """Makes one call of any kind, and checks its answer."""

    @abstractmethod
    def check(self) -> None:
        """Makes one what-if, and checks its answer."""

    def call(self, tool: str, **arguments: object) -> Any:
        self.tally["calls"] += 1
        return self.session.call(tool, **arguments)

    def result(self, tool: str, **arguments: object) -> Any:
        envelope = self.call(tool, **arguments)
        assert envelope["ok"], (self.session.name, tool, arguments, envelope)
        return envelope.get("result")

    def is_stored(self, envelope: Any) -> bool:
        """Counts a write's reply. Only a killed solver may fail one."""
        assert envelope["ok"] or envelope["error"]["code"] in ("E_LIMIT", "E_SOLVER_ERROR"), envelope
        self.tally["writes" if envelope["ok"] else "unanswered"] += 1
        return bool(envelope["ok"])

    def find_every_write(self) -> None:
        # A sidecar that attaches calls logic_history, and no agent has yet.
        audited = sum(entry["call"]["name"] != "logic_history" for entry in self.session.audit())
        assert audited == self.tally["calls"], (self.session.name, audited, self.tally)


class Agent(SoakAgent):
    """Keeps rules and memories."""

    def __init__(self, session: HttpSession, seed: int) -> None:
        super().__init__(session, seed)
        self.rules: dict[str, str] = {}
        self.revision = 1
        self.memories: dict[int, str] = {}
        self.checkpoints: dict[int, str] = {}
        assert self.call("logic_set_rule", id="domain", rule=DOMAIN, motivation="Small enough to enumerate")["ok"]

    def step(self) -> None:
        weights = {
            self.check: 40,
            self.ask: 15,
            self.write: 20,
            self.list_rules: 5,
            self.remember: 5,
            self.recall: 7,
            self.checkpoint: 3,
            self.resume: 5,
        }
        self.random.choices(list(weights), list(weights.values()))[0]()

    def random_rule(self) -> str:
        x, y = self.random.sample(NAMES, 2)
        n = self.random.choice(VALUES)
        forms = [
            f"{x} <= {y} + {n}",
            f"{x} + {y} >= {n}",
            f"{x} != {n}",
            f"{x} < {n} or {y} > {x}",
            f"{x} - {y} != {n}",
        ]
        return self.random.choice(forms)

    def word(self) -> str:
        return "".join(self.random.choices("bcdfghjkmnpqrtvwxz", k=14))

    def write(self) -> None:
        id, rule = self.random.choice(RULE_IDS), self.random_rule()
        if id in self.rules and self.random.random() < 0.4:
            wanted = {other: text for other, text in self.rules.items() if other != id}
            envelope = self.call("logic_remove_rule", id=id)
        else:
            wanted = self.rules | {id: rule}
            envelope = self.call("logic_set_rule", id=id, rule=rule, motivation="Soak")
        if self.is_stored(envelope):
            self.revision += wanted != self.rules
            self.rules = wanted

    def check(self) -> None:
        facts = {name: self.random.choice(VALUES) for name in self.random.sample(NAMES, 2)}
        patch = {self.random.choice(RULE_IDS): self.random_rule()}
        result = self.result("logic_check", hypothesis={"facts": facts, "patch": {"set_rules": patch}})
        given = {name: f"{name} == {value}" for name, value in facts.items()}
        sides = {"baseline": self.rules, "candidate": self.rules | patch}
        self.tally["unanswered"] += any(result[side]["status"] == "unknown" for side in sides)
        for side, rules in sides.items():
            answer = result[side]
            expected = "sat" if allowed_by(*rules.values(), *given.values()) else "unsat"
            assert answer["status"] in (expected, "unknown"), (rules, facts, side, result)
            if answer["status"] == "unsat":
                core = [rules[id] for id in answer.get("unsat_core", []) if id != "domain"]
                core += [given[name] for name in answer.get("conflicting_facts", [])]
                assert not allowed_by(*core), (rules, facts, side, result)

    def ask(self) -> None:
        claim = self.random_rule()
        verdict = self.result("logic_ask", claim=claim)["verdict"]
        allowed = allowed_by(*self.rules.values())
        holds = allowed & worlds_of(claim)
        expected = (
            "contradictory" if not allowed else "always" if holds == allowed else "sometimes" if holds else "never"
        )
        assert verdict in (expected, "unknown"), (self.rules, claim, verdict)
        self.tally["unanswered"] += verdict == "unknown"

    def list_rules(self) -> None:
        ids = [item["id"] for item in self.result("logic_list")["items"]]
        assert ids == sorted(["domain", *self.rules]), (self.rules, ids)

    def remember(self) -> None:
        word = self.word()
        result = self.result("remember", text=f"{word} {self.word()} {self.word()}", project=self.session.name)
        assert result["status"] == "stored", result
        self.memories[result["id"]] = word
        self.tally["writes"] += 1

    def recall(self, id: int | None = None) -> None:
        if self.memories:
            id = id or self.random.choice(list(self.memories))
            result = self.result("recall", query=self.memories[id], project=self.session.name)
            assert result["ids"][:1] == [id], (id, result)

    def checkpoint(self) -> None:
        step = f"Look at {self.word()}"
        self.checkpoints[self.result("checkpoint", project=self.session.name, task="Soak", next=step)["checkpoint"]] = (
            step
        )
        self.tally["writes"] += 1

    def resume(self, id: int | None = None) -> None:
        if self.checkpoints:
            result = self.result("resume", project=self.session.name, conversation=id and str(id))
            assert self.checkpoints[id or max(self.checkpoints)] in result["text"], (id, result)

    def find_every_write(self) -> None:
        super().find_every_write()
        assert self.result("logic_history", limit=1)["revision"] == self.revision, self.session.name
        self.list_rules()
        for rule_id, rule in self.rules.items():
            assert self.result("logic_read", id=rule_id)["item"]["content"] == rule, (self.session.name, rule_id)
        for id in self.memories:
            self.recall(id)
        for id in self.checkpoints:
            self.resume(id)
