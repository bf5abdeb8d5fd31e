"""Tells which rules define a name, and so which names are computed and which are inputs."""

from collections.abc import Collection, Iterable, Iterator

from logic_actors.language import parts
from logic_actors.language.formulas import Formula
from logic_actors.language.inputs import Role
from logic_actors.language.parts import Part
from logic_actors.language.term_builders import TRUE
from logic_actors.solver.worker.analysis.sides import NO_PATCH, Patch
from logic_actors.solver.worker.state import SolverState


class Definitions:
    """The definitions among the rules in force, found only for the names that are asked about and those upstream.

    A part of the form `name == expression` defines the name, unless another does too or it lies on a cycle.
    """

    def __init__(self, state: SolverState, patch: Patch = NO_PATCH) -> None:
        self.state, self.patch = state, patch
        self._removed = frozenset(patch.removed)
        self._added: dict[str, list[Formula]] = {}
        for formula in patch.added:
            for name in dict.fromkeys(parts.defined_names(state.program, formula)):
                self._added.setdefault(name, []).append(formula)
        self.seconds: dict[Part, list[Part]] = {}
        """For a definition, the further ones that a change adds. They must agree with it."""
        self._first: dict[str, Part] = {}
        self._is_definition: dict[Part, bool] = {}
        self._ties: dict[Formula, list[tuple[Part, frozenset[str]]]] = {}
        self._fallible: set[Part] = set()
        """The definitions that can fail, or that read one that can."""

    def parts_of(self, formula: Formula) -> tuple[Part, ...]:
        return parts.parts_of(self.state.program, formula)

    def formulas_of(self, id: str) -> tuple[Formula, ...]:
        """Returns the rule's formulas in force."""
        return self.patch.new.get(id, () if id in self.patch.old else self.state.formulas(Role.RULE, [id]))

    def in_force(self, name: str) -> Iterator[Formula]:
        """Yields the formulas in force that mention the name."""
        yield from (formula for formula in self.state.graph.mentions.get(name, ()) if formula not in self._removed)
        yield from (formula for formula in self.patch.added if name in formula.names)

    def equations(self, name: str) -> list[Part]:
        """Returns each part in force that has the form of a definition of the name."""
        stored = [formula for formula in self.state.definers.get(name, ()) if formula not in self._removed]
        formulas = (*stored, *self._added.get(name, ()))
        return [part for formula in formulas for part in self.parts_of(formula) if name in part.targets]

    def take_as_second(self, first: Part, others: Collection[Part]) -> None:
        """Keeps `first` a definition although the others define its names too. It must precede any other question.

        One that reads its own name, through any chain of equations, stays a plain rule.
        """
        self._first.update(dict.fromkeys(first.targets, first))
        self.seconds[first] = [part for part in others if part.targets.isdisjoint(self.sources(part.reads))]

    def of(self, name: str) -> Part | None:
        """Returns the name's definition, or None for an input."""
        part = self._only(name)
        if part is not None and part not in self._is_definition:
            self._classify(part)
        return part if part is not None and self._is_definition[part] else None

    def defines(self, part: Part) -> bool:
        return bool(part.targets) and self.of(min(part.targets)) is part

    def ties(self, formula: Formula) -> list[tuple[Part, frozenset[str]]]:
        """Returns a rule's plain parts that mention a name computed from an input, each with the inputs it mentions."""
        if formula.key.role not in (Role.RULE, Role.PATCH):
            return []
        if formula not in self._ties:
            known, found = self.state.program.names(), []
            for part in self.parts_of(formula) if any(map(self.equations, formula.names)) else ():
                names = part.formula.names
                computed = [] if self.defines(part) else [name for name in names if self.of(name)]
                inputs = frozenset(name for name in names.difference(computed) if name in known)
                if computed and inputs and self.inputs(computed):
                    found.append((part, inputs))
            self._ties[formula] = found
        return self._ties[formula]

    def declarations(self, part: Part) -> list[Formula]:
        """Returns the `Literal` and `range` declarations of the names that the part defines."""
        declared = self.state.program.linker.namespace.declared
        bounded = [name for name in sorted(part.targets) if name in declared and declared[name].bound]
        return [f for name in bounded for f in self.in_force(name) if f.key.role is Role.BUNDLE and f.label == name]

    def can_fail(self, part: Part) -> bool:
        """Returns whether the equation's form lets it have no solution for some values of what it reads."""
        if self.seconds.get(part):
            return True
        # A run that is cut may go on to raise, though no turn within the unrolling does.
        may_raise = part.formula.defined is not None or bool(part.formula.cuts)
        is_partial = may_raise or part.whole is not TRUE or part.fits is not TRUE
        # A setting that fails makes the rules contradict each other, which is found without this.
        return bool(part.reads) and (is_partial or bool(self.declarations(part)))

    def can_lack_value(self, name: str) -> bool:
        return self.of(name) in self._fallible

    def upstream(self, names: Iterable[str]) -> list[str]:
        """Returns the names and all that they are computed from, nearest first."""
        found = list(dict.fromkeys(names))
        seen = set(found)
        for name in found:
            if part := self.of(name):
                new = sorted(self.reads(part) - seen)
                seen.update(new)
                found += new
        return found

    def inputs(self, names: Iterable[str]) -> list[str]:
        """Returns the user's inputs among the names and all that they are computed from."""
        known = self.state.program.names()
        return [name for name in self.upstream(names) if name in known and self.of(name) is None]

    def reads(self, part: Part) -> frozenset[str]:
        return part.reads.union(*[second.reads for second in self.seconds.get(part, ())])

    def sources(self, names: Iterable[str]) -> set[str]:
        """Returns the names and all that any chain of equations reads, whether or not they are definitions."""
        seen, waiting = set(names), list(names)
        while waiting:
            new = {name for part in self.equations(waiting.pop()) for name in part.reads} - seen
            seen |= new
            waiting += new
        return seen

    def _only(self, name: str) -> Part | None:
        """Returns the name's equation if it is the only one of each of its targets."""
        if name in self._first:
            return self._first[name]
        if len(found := self.equations(name)) != 1:
            return None
        return found[0] if all(len(self.equations(other)) == 1 for other in found[0].targets - {name}) else None

    def _classify(self, start: Part) -> None:
        """Classifies the equation and all upstream, by Tarjan's algorithm, which finishes each cycle as one group."""
        index, low, group = {start: 0}, {start: 0}, [start]
        path = [(start, self._read_equations(start))]
        while path:
            part, waiting = path[-1]
            if (other := next(waiting, None)) is None:
                path.pop()
                if path:
                    low[path[-1][0]] = min(low[path[-1][0]], low[part])
                if low[part] == index[part]:
                    self._finish(part, group)
            elif other not in self._is_definition and other in index:
                low[part] = min(low[part], index[other])
            elif other not in self._is_definition:
                index[other] = low[other] = len(index)
                group.append(other)
                path.append((other, self._read_equations(other)))

    def _finish(self, root: Part, group: list[Part]) -> None:
        is_alone = group[-1] is root
        while root not in self._is_definition:
            self._is_definition[group.pop()] = is_alone
        if is_alone and (self.can_fail(root) or not self._fallible.isdisjoint(self._read_equations(root))):
            self._fallible.add(root)

    def _read_equations(self, part: Part) -> Iterator[Part]:
        return filter(None, map(self._only, sorted(self.reads(part))))
