"""The graph of stored formulas and their names, and the slice of it (a region) that a query touches."""

from collections import deque
from collections.abc import Callable, Collection, Container, Iterable, Iterator

from logic_actors.language.formulas import Formula

SHARED = "|shared|"
"""Stands for all that SMT-LIB formulas have in common besides names: functions, sorts, the result of `(div 1 0)`.
No user's name can be spelled so, and it never has a value, so it joins them all."""

FIRST_REACH = 16
"""How many formulas a region takes in before it pins its border."""


def links(formula: Formula) -> Collection[str]:
    return (*formula.names, SHARED) if formula.shared else formula.names


class DependencyGraph:
    def __init__(self) -> None:
        self.formulas: set[Formula] = set()
        self.mentions: dict[str, dict[Formula, None]] = {}
        self.calling_stubs: dict[Formula, None] = {}

    def add(self, formula: Formula) -> None:
        self.formulas.add(formula)
        if formula.draws:
            self.calling_stubs[formula] = None
        for name in links(formula):
            self.mentions.setdefault(name, {})[formula] = None

    def remove(self, formula: Formula) -> None:
        self.formulas.remove(formula)
        self.calling_stubs.pop(formula, None)
        for name in links(formula):
            users = self.mentions[name]
            del users[formula]
            if not users:
                del self.mentions[name]

    def around(self, names: Iterable[str], extra: Collection[Formula] = ()) -> Iterator[Formula]:
        """Yields formulas breadth first, starting from these names."""
        queue = deque(names)
        reached: set[str | Formula] = set(queue)
        while queue:
            name = queue.popleft()
            for users in (extra, self.mentions.get(name, ())):
                for formula in users:
                    if formula not in reached and name in formula.names:
                        reached.add(formula)
                        yield formula
                        new = sorted(formula.names - reached)
                        reached.update(new)
                        queue += new


class Region:
    """The formulas that a question must put to Z3.

    The names in `free` may take any value, and every formula in force that mentions one is in the region. The names in
    `pinned` keep the value that they have in the witness, so all formulas outside still hold as they did. A solution of
    the region is therefore one of the whole model, and a conflict in it that blames no pin is a real one.
    """

    def __init__(self, graph: DependencyGraph, valued: Container[str], in_force: Callable[[Formula], bool]) -> None:
        self.formulas: dict[Formula, None] = {}
        self.free: set[str] = set()
        self.pinned: dict[str, None] = {}
        self._mentions = graph.mentions
        self._valued = valued
        self._in_force = in_force

    def start(self, seeds: Iterable[Formula], names: Iterable[str]) -> None:
        self.formulas = dict.fromkeys(seeds)
        own = [name for formula in self.formulas for name in links(formula)]
        # The question's own names are the likeliest to need other values, so only a hub among them starts pinned.
        likely = [name for name in own if len(self._mentions.get(name, ())) <= 4 * FIRST_REACH]
        self._grow([*likely, *names], own, len(self.formulas) + FIRST_REACH)

    def widen(self, blamed: Iterable[str]) -> None:
        """Frees these names, and doubles the region so that the rounds are few."""
        self._grow(blamed, (), 2 * len(self.formulas))

    def bounds_on(self, names: Iterable[str]) -> list[Formula]:
        """Returns a few formulas outside the region that set these pinned names, or that mention no further name."""
        found: dict[Formula, None] = {}
        queue, known = list(names), self.free.union(self.pinned)
        for name in queue:
            for formula in self._mentions[name]:
                is_bound = formula.names <= known or name in (formula.defines or ())
                if is_bound and not formula.shared and formula not in self.formulas and self._in_force(formula):
                    found[formula] = None
                    queue += sorted(formula.names - known)
                    known |= formula.names
                    if len(found) >= FIRST_REACH:
                        return list(found)
        return list(found)

    def close(self) -> None:
        """Takes in everything connected, which leaves no pins."""
        self._grow(list(self.pinned), (), float("inf"))

    def _grow(self, required: Iterable[str], wanted: Iterable[str], reach: float) -> None:
        """Frees the `required` names, then frees others breadth first up to `reach` formulas, and pins the rest."""
        formulas, free, pinned, in_force = self.formulas, self.free, self.pinned, self._in_force
        queue = [*required]
        certain = len(queue)
        queue += wanted
        for position, name in enumerate(queue):
            if name in free:
                continue
            users = self._mentions.get(name, ())
            if position >= certain and name in self._valued and (len(formulas) >= reach or len(users) > reach):
                pinned[name] = None
                continue
            free.add(name)
            pinned.pop(name, None)
            for formula in users:
                if formula not in formulas and in_force(formula):
                    formulas[formula] = None
                    queue += links(formula)
        # A pin is needless where the region already holds every formula that mentions the name.
        for name in [name for name in pinned if all(user in formulas for user in self._mentions[name])]:
            del pinned[name]
            free.add(name)
