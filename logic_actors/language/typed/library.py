"""A program's Python bundles, and which of their names an edit can give another meaning."""

import ast
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from logic_actors.errors import Code
from logic_actors.language.python import scopes
from logic_actors.language.python.codebase import Codebase
from logic_actors.language.python.definitions import CodeRefusal, External, Site
from logic_actors.language.python.modules import Module
from logic_actors.language.python.symbolic.executor import Executor
from logic_actors.language.python.symbolic.flatten import variables
from logic_actors.language.python.types import Type
from logic_actors.language.symbols import discard
from logic_actors.language.typed.sorts import pieces

MOST_SCALARS = 10_000
_LINE_END = re.compile(r"\r\n?|\n")


class Annotation(NamedTuple):
    """What gives a name its type. The type is read again for each `Codebase`, whose classes are its own."""

    name: str
    bundle: str
    node: ast.expr


class Outline:
    """What must be known of a bundle's code to tell what an edit to it affects."""

    def __init__(self, module: Module, source: str) -> None:
        self.module = module
        self.texts: dict[str, list[tuple[int, list[str]]]] = {}
        """For each top-level name, the first line number and the lines of each statement that binds it."""
        self.words: dict[str, set[str]] = {}
        """For each top-level name, all names that those statements may refer to."""
        lines = _LINE_END.split(source)
        for statement in module.tree.body:
            names = module.definitions.keys() & set(map(scopes.bound_name, scopes.in_scope([statement])))
            if names:
                first = min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ())))
                text, words = (first, lines[first - 1 : statement.end_lineno]), scopes.words_in(statement)
                for name in names:
                    self.texts.setdefault(name, []).append(text)
                    self.words.setdefault(name, set()).update(words)
        effects = module.effects
        tables = (effects.rebound, effects.stored, effects.stored_on_self, effects.exposed, effects.handed_over)
        classes = (node for node in ast.walk(module.tree) if isinstance(node, ast.ClassDef))
        self.influence = (
            [set(table) for table in tables],
            {name: escape.depth for name, escape in effects.escapes.items()},
            (bool(effects.dynamic), module.star),
            {name: found for name, found in module.definitions.items() if isinstance(found, External)},
            {(node.name, ast.unparse(base)) for node in classes for base in node.bases},
            {ast.unparse(node.target) for node in module.declarations},
        )
        """All that can change the meaning of names which it does not bind, as `global` and subclasses do."""


class Library:
    def __init__(self) -> None:
        self.codebase = Codebase({})
        self.owners: dict[str, dict[str, None]] = {}
        """For each name that other items see, the bundles that define it."""
        self._outlines: dict[str, Outline] = {}
        self._used_by: dict[str, dict[tuple[str, str], None]] = {}
        self._types: dict[tuple[str, str], Type] = {}

    def swap(self, old: Iterable[Outline], new: Iterable[Outline]) -> tuple[list[str], list[str]]:
        """Replaces bundles. Returns the names whose own code changed, and those that came into or went out of sight."""
        before, after = ({outline.module.id: outline for outline in side} for side in (old, new))
        public = {name: name in self.owners for one in (*before.values(), *after.values()) for name in one.texts}
        for id, outline in before.items():
            del self._outlines[id]
            for index, word, member in self._memberships(outline):
                discard(index, word, member)
        for id, outline in after.items():
            self._outlines[id] = outline
            for index, word, member in self._memberships(outline):
                index.setdefault(word, {})[member] = None
        self.codebase = Codebase({id: self._outlines[id].module for id in sorted(self._outlines)})
        self._types.clear()

        changed: list[str] = []
        for id in {**before, **after}:
            was, now = before.get(id), after.get(id)
            if not (was and now and was.influence == now.influence):
                changed = [*public, *(name for outline in self._outlines.values() for name in outline.texts)]
                break
            changed += [name for name in {**was.texts, **now.texts} if was.texts.get(name) != now.texts.get(name)]
        return changed, [name for name, was_seen in public.items() if was_seen != (name in self.owners)]

    def _memberships(self, outline: Outline) -> Iterator[tuple[dict[str, dict[Any, None]], str, object]]:
        id = outline.module.id
        yield from ((self.owners, name, id) for name in outline.module.public)
        for name, words in outline.words.items():
            yield from ((self._used_by, word, (id, name)) for word in words)

    def reaching(self, names: Iterable[str]) -> Collection[str]:
        """Returns these names, and those whose code may refer to one of them, directly or not."""
        found = dict.fromkeys(names)
        waiting = list(found) if self._used_by else []
        while waiting:
            for _, user in self._used_by.get(waiting.pop(), ()):
                if user not in found:
                    found[user] = None
                    waiting.append(user)
        return found

    def bundles_reached(self, words: Iterable[str]) -> frozenset[str]:
        """Returns the bundles that bind one of these names, or a name that their code may refer to."""
        bundles, waiting = set(), list(words)
        seen = set(waiting)
        while waiting:
            word = waiting.pop()
            for id, outline in self._outlines.items():
                if word in outline.module.public or (word in outline.words and id in bundles):
                    bundles.add(id)
                    waiting += outline.words[word] - seen
                    seen |= outline.words[word]
        return frozenset(bundles)

    def types(self, annotation: Annotation) -> dict[str, Type]:
        """Returns the type of the annotated name and of each of its fields or items, or raises a `CodeRefusal`."""
        name, bundle, node = annotation
        if (key := (bundle, ast.dump(node))) not in self._types:
            type = Executor(self.codebase).read_type(bundle, node)
            if next(islice(variables(type, ""), MOST_SCALARS, None), None):
                problem = f"a value of this type is made of more than {MOST_SCALARS:,} scalars"
                raise CodeRefusal(Site(bundle, node.lineno), problem, "Use a smaller `MaxLen`.", Code.LIMIT)
            self._types[key] = type
        return dict(pieces(name, self._types[key]))
