"""A cache of verdicts on expectations and rules, each valid until something in its footprint changes."""

from collections.abc import Callable, Hashable, Iterable, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from logic_actors.errors import Notice
from logic_actors.language.formulas import Formula
from logic_actors.solver.results import ExpectationResult, ExpectationStatus, Reason
from logic_actors.solver.worker.backend.connectives import not_all
from logic_actors.solver.worker.backend.decode import Found, on_wire
from logic_actors.solver.worker.search.query import STORED, Premises
from logic_actors.solver.worker.watchdog import time_slices


class Proof(NamedTuple):
    """Formulas that cannot hold together with the claim or, if `denied`, with its negation. A conflict has no claim."""

    core: tuple[Formula, ...]
    claim: tuple[Formula, ...] = ()
    denied: bool = False
    premises: Premises = STORED
    """What was assumed, of which the core is a part."""
    is_joint: bool = False
    """Whether each formula of `claim` is a claim of its own, and all are proved."""

    def goals(self, claim: Sequence[Formula]) -> Sequence[Formula]:
        """Returns what cannot hold with the core, given the claim or another reading of it."""
        if self.denied:
            return [not_all(claim)]
        return [not_all([not_all([each]) for each in claim])] if self.is_joint else claim


@dataclass(frozen=True)
class CachedVerdict:
    status: ExpectationStatus
    reason: str = ""
    counterexample: dict[str, Found] = field(default_factory=dict)
    core: tuple[Formula, ...] = ()
    """The unsat core, if a proof decided it."""
    footprint: frozenset[Hashable] = field(default=frozenset(), repr=False)
    """The names and keys that it depends on.

    A proof is valid while its formulas are unchanged. A counterexample is valid while its region is unchanged and the
    witness keeps its values at that region's border. So only an edit or a witness move within the footprint matters.
    """
    proofs: tuple[Proof, ...] = ()
    """If an expectation passes by proof, that proof. An `equivalent` has two."""
    caveats: tuple[Notice, ...] | None = None
    """What those lean on, or None until they are examined."""
    tried_seconds: float = 0
    """If it is undecided, the timeout of the call that gave it all the time that could be spared."""
    depth: int | None = None

    @cached_property
    def result(self) -> ExpectationResult:
        return ExpectationResult(self.status, self.reason, on_wire(self.counterexample), bool(self.core), self.depth)


class VerdictCache:
    def __init__(self) -> None:
        self.verdicts: dict[str, CachedVerdict] = {}
        """The last verdict on each id, which is out of date if the id is in `stale`."""
        self.stale: dict[str, None] = {}
        self.failing: set[str] = set()
        self.undecided: set[str] = set()
        self.unexamined: set[str] = set()
        self.cautioned: set[str] = set()
        """The ids whose proofs have caveats."""
        self._readers: dict[Hashable, set[str]] = {}
        self._saved: dict[str, tuple[CachedVerdict | None, bool]] | None = None
        """Within a transaction, the former verdict of each id that has changed, and whether it was stale."""

    @property
    def ids(self) -> set[str]:
        return self.verdicts.keys() | self.stale.keys()

    def add(self, id: str) -> None:
        self.remove(id)
        self.stale[id] = None

    def remove(self, id: str) -> None:
        self._note(id)
        self._unlink(id)
        self.verdicts.pop(id, None)
        self.stale.pop(id, None)
        for group in (self.failing, self.undecided, self.unexamined, self.cautioned):
            group.discard(id)

    def record(self, id: str, verdict: CachedVerdict) -> None:
        self.remove(id)
        self.verdicts[id] = verdict
        for mark in verdict.footprint:
            self._readers.setdefault(mark, set()).add(id)
        if verdict.status != ExpectationStatus.PASS:
            (self.failing if verdict.status == ExpectationStatus.FAIL else self.undecided).add(id)
        elif verdict.proofs and verdict.caveats != ():
            (self.cautioned if verdict.caveats else self.unexamined).add(id)

    def has_readers(self, mark: Hashable) -> bool:
        return mark in self._readers

    def refresh(
        self, decide: Callable[[str, float], CachedVerdict], until: float, seconds: float, *, retry: bool
    ) -> None:
        """Decides what is stale and, with `retry`, what a call with fewer `seconds` left undecided."""
        older = self.undecided.difference(self.stale) if retry else ()
        ids = [*self.stale, *sorted(id for id in older if self.verdicts[id].tried_seconds < seconds)]
        for id, share in time_slices(ids, until):
            self.record(id, decide(id, share))
        waiting = [id for id in ids if id not in self.stale and self.verdicts[id].reason == Reason.TIMEOUT]
        for id, share in time_slices(waiting, until):
            self.record(id, replace(decide(id, share), tried_seconds=seconds))

    def failures(self) -> dict[str, CachedVerdict]:
        """Returns the failing verdicts that are not stale, by id."""
        return {id: self.verdicts[id] for id in sorted(self.failing.difference(self.stale))}

    def readers(self, marks: Iterable[Hashable]) -> set[str]:
        """Returns the ids whose footprint has one of these names or keys."""
        if not self._readers:
            return set()
        return set().union(*[self._readers[mark] for mark in marks if mark in self._readers])

    def invalidate(self, marks: Iterable[Hashable], spared: Set[str] = frozenset()) -> None:
        for id in sorted(self.readers(marks) - spared):
            self._note(id)
            self._make_stale(id)

    def save(self) -> None:
        """Starts a transaction, which `keep` commits and `restore` rolls back."""
        self._saved = {}

    def keep(self) -> None:
        self._saved = None

    def restore(self) -> None:
        """Brings back the former verdicts. The formulas and the witness must be as they were too."""
        saved, self._saved = self._saved, None
        assert saved is not None
        for id, (verdict, was_stale) in saved.items():
            self.remove(id)
            if verdict is not None:
                self.record(id, verdict)
            if was_stale:
                self._make_stale(id)

    def _note(self, id: str) -> None:
        if self._saved is not None:
            self._saved.setdefault(id, (self.verdicts.get(id), id in self.stale))

    def _make_stale(self, id: str) -> None:
        self._unlink(id)
        self.stale[id] = None

    def _unlink(self, id: str) -> None:
        if id in self.verdicts and id not in self.stale:
            for mark in self.verdicts[id].footprint:
                self._readers[mark].discard(id)
                if not self._readers[mark]:
                    del self._readers[mark]
