"""The solver's copy of a session's bundles, rules and expectations, with the indexes and caches that follow them."""

from collections.abc import Collection, Container, Hashable, Iterable, Mapping

from logic_actors.language.formulas import Formula
from logic_actors.language.inputs import Facts, Input, Key, Lang, Role, Text
from logic_actors.language.parts import defined_names, has_branches, parts_of
from logic_actors.language.program import Program
from logic_actors.language.symbols import discard
from logic_actors.language.terms import DEFAULTS
from logic_actors.limits import Limits
from logic_actors.model.items import ExpectationKind
from logic_actors.solver.requests import Expected, Logic, Statement
from logic_actors.solver.results import ExpectationStatus, Reason
from logic_actors.solver.worker.backend.engine import Engine
from logic_actors.solver.worker.search.prover import Prover
from logic_actors.solver.worker.search.query import STORED
from logic_actors.solver.worker.search.slicing import DependencyGraph, links
from logic_actors.solver.worker.search.taint import Taint
from logic_actors.solver.worker.search.witness import Witness
from logic_actors.solver.worker.verdict_cache import CachedVerdict, VerdictCache

ASSERTED = (Role.BUNDLE, Role.RULE)
STORED_ROLES = (*ASSERTED, Role.EXPECTATION, Role.EXPECTATION_FACTS)
MOST_SETTINGS_IN_A_CHAIN = 4


def compiler_inputs(id: str, item: Logic | None) -> dict[Key, Input]:
    if isinstance(item, Statement):
        text: dict[Key, Input] = {Key(Role.BUNDLE if item.is_bundle else Role.RULE, id): Text(item.lang, item.text)}
        return text | {Key(Role.BUNDLE, id): Text(Lang.PYTHON, item.code)} if item.code else text
    found: dict[Key, Input] = {}
    if item is not None and item.claim is not None:
        found[Key(Role.EXPECTATION, id)] = item.claim
        if item.facts:
            found[Key(Role.EXPECTATION_FACTS, id)] = Facts(item.facts)
    return found


class IndexedModel:
    def __init__(self, engine: Engine, limits: Limits) -> None:
        self.engine = engine
        self.limits = limits
        self.program = Program(limits)
        self.graph = DependencyGraph()
        self.witness = Witness(self._follow_witness)
        self.prover = Prover(engine, self.program, self.graph, self.witness)
        self.items: dict[str, Logic] = {}
        self.counts = dict.fromkeys((*ASSERTED, Role.EXPECTATION), 0)
        self.expectations = VerdictCache()
        self.raising = VerdictCache()
        """For each rule that can raise, `fail` if the other rules let it."""
        self.losing = VerdictCache()
        """For each rule with a branch or a part of the form `name == expression`, `fail` if it loses a case."""
        self._caches = (self.expectations, self.raising, self.losing)
        self.definers: dict[str, dict[Formula, None]] = {}
        """For each name, the rules that have such a part."""
        self.branching: set[str] = set()
        """The rules that have a branch."""
        self.claims = DependencyGraph()
        """The expectations' claims and facts."""
        self.waived: set[str] = set()
        self.universal: set[str] = set()
        """The `always` and `never` expectations that are not waived."""
        self.relations: set[str] = set()
        """The expectations that relate two rules."""

    def formulas(self, role: Role, ids: Iterable[str]) -> tuple[Formula, ...]:
        return tuple([formula for id in ids for formula in self.program.formulas(Key(role, id))])

    def rule_ids(self) -> list[str]:
        return [id for id in self.items if self.is_rule(id)]

    def is_rule(self, id: str) -> bool:
        return isinstance(item := self.items.get(id), Statement) and not item.is_bundle

    def affected_names(self, old: Collection[Formula], new: Collection[Formula], moved: Iterable[str] = ()) -> set[str]:
        """Returns the names through which a change of formulas, and of the `moved` names' values, can alter a verdict.

        Invariant: a name that is left out has one and the same value in every solution before and after the change.
        A formula that mentions it could have that value in its place, so it joins no formula to another.
        """
        changed, moved = (*old, *new), set(moved)
        names = moved.union(*map(links, changed))
        read = [name for name in names if name in self.definers and self.expectations.has_readers(name)]
        if not read:
            return names
        redefined = {name for formula in old for name in formula.defines or ()}
        redefined.update(name for formula in new for name in defined_names(self.program, formula))
        constants = {name for name in read if self._is_constant(name, redefined, MOST_SETTINGS_IN_A_CHAIN)}
        # A formula on constants alone may still be in a cached core.
        return (names - constants).union(*[formula.names for formula in changed if formula.names <= constants])

    def _is_constant(self, name: str, redefined: Container[str], depth: int) -> bool:
        """Returns whether one equation sets the name, from literals and other such names, for every expectation."""
        definers = self.definers.get(name, {})
        if not depth or len(definers) != 1 or name in redefined or self.program.sort_of(name) not in DEFAULTS:
            return False
        (formula,) = definers
        if formula.shared or formula.cuts or formula.defined is not None or formula.key.id in self.related_rules():
            return False
        part = next((part for part in parts_of(self.program, formula) if name in part.targets), None)
        if part is None or len(part.reads) > MOST_SETTINGS_IN_A_CHAIN:
            return False
        return all(self._is_constant(read, redefined, depth - 1) for read in part.reads)

    def related_rules(self, ignored: Container[str] = ()) -> set[str]:
        """Returns the rules that an `entails` or an `equivalent` names."""
        relations = [self.items[id] for id in self.relations if id not in ignored]
        return {ref for each in relations if isinstance(each, Expected) for ref in (each.a_ref, each.b_ref) if ref}

    def _index_items(self, changes: Mapping[str, Logic | None]) -> None:
        for id, item in changes.items():
            if (old := self.items.pop(id, None)) is not None:
                self.counts[_role(old)] -= 1
                self.expectations.remove(id)
                for group in (self.waived, self.universal, self.relations):
                    group.discard(id)
            if item is not None:
                self.items[id] = item
                self.counts[_role(item)] += 1
                if isinstance(item, Expected):
                    self._add_expectation(id, item)
        self._follow_unreadable(changes)

    def _add_expectation(self, id: str, expected: Expected) -> None:
        self.expectations.add(id)
        if expected.waived:
            self.waived.add(id)
        elif expected.kind in (ExpectationKind.ALWAYS, ExpectationKind.NEVER):
            self.universal.add(id)
        if expected.kind.relates_rules:
            self.relations.add(id)

    def _recall_timeout(self, id: str, seconds: float) -> None:
        """Takes over an earlier solver's failure to decide, until an edit touches what the expectation is joined to."""
        if not isinstance(expected := self.items.get(id), Expected):
            return
        keys = [
            *compiler_inputs(id, expected),
            *(Key(Role.RULE, ref) for ref in (expected.a_ref, expected.b_ref) if ref),
        ]
        region = self.prover.closure(STORED.plus(*(formula for key in keys for formula in self.program.formulas(key))))
        footprint = frozenset((*keys, *region.free))
        verdict = CachedVerdict(ExpectationStatus.UNKNOWN, Reason.TIMEOUT, footprint=footprint, tried_seconds=seconds)
        self.expectations.record(id, verdict)

    def _follow_unreadable(self, changes: Mapping[str, Logic | None]) -> None:
        """Finds again what depends on an unreadable item, and drops the verdicts on all that does or did."""
        former = self.prover.taint
        marked = [id for id, item in changes.items() if isinstance(item, Statement) and item.is_unreadable]
        if former.ids or marked:
            ids = former.ids.difference(changes).union(marked)
            self.prover.taint = Taint.of(ids, self.graph)
            both = Taint(former.ids | ids, former.names | self.prover.taint.names)
            keys = (key for id, item in self.items.items() for key in compiler_inputs(id, item))
            self._invalidate([*both.names, *(key for key in keys if both.touches(self.program.formulas(key)))])

    def _relink(
        self, keys: list[Key], before: Mapping[Key, tuple[Formula, ...]]
    ) -> tuple[list[Formula], list[Formula]]:
        """Brings the graph and the caches in line with the program. Returns the formulas removed and added."""
        asserted = [key for key in keys if key.role in ASSERTED]
        old = [formula for key in asserted for formula in before[key]]
        new = [formula for key in asserted for formula in self.program.formulas(key)]
        for formula in old:
            self._unlink(formula)
        for formula in new:
            self._link(formula)
        for key in keys:
            if key.role not in ASSERTED:
                for formula in before[key]:
                    self.claims.remove(formula)
                for formula in self.program.formulas(key):
                    self.claims.add(formula)
        self.engine.asts.retire(old)
        self.losing.invalidate([*keys, *(name for formula in (*old, *new) for name in links(formula))])
        marks = [*keys, *self.affected_names(old, new)]
        self.expectations.invalidate(marks)
        self.raising.invalidate(marks)
        return old, new

    def _link(self, formula: Formula) -> None:
        self.graph.add(formula)
        if formula.key.role is not Role.RULE:
            return
        if formula.defined is not None:
            self.raising.add(formula.key.id)
        if has_branches(self.program, formula):
            self.branching.add(formula.key.id)
        if (names := defined_names(self.program, formula)) or formula.key.id in self.branching:
            self.losing.add(formula.key.id)
            for name in names:
                self.definers.setdefault(name, {})[formula] = None

    def _unlink(self, formula: Formula) -> None:
        self.graph.remove(formula)
        if formula.key.role is Role.RULE:
            self.raising.remove(formula.key.id)
            self.losing.remove(formula.key.id)
            self.branching.discard(formula.key.id)
            for name in set(formula.defines or ()):
                discard(self.definers, name, formula)

    def _follow_witness(self, moved: Iterable[str]) -> None:
        """What could not be decided does not depend on the witness."""
        for cache in self._caches:
            cache.invalidate(moved, cache.undecided)

    def _invalidate(self, marks: Iterable[Hashable]) -> None:
        for cache in self._caches:
            cache.invalidate(marks)


def _role(item: Logic) -> Role:
    if isinstance(item, Expected):
        return Role.EXPECTATION
    return Role.BUNDLE if item.is_bundle else Role.RULE
