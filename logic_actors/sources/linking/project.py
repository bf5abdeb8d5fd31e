"""Follows imports through a project's files, which are asked for as they turn out to be needed."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import PurePosixPath
from typing import NamedTuple

from logic_actors.language.python.definitions import External
from logic_actors.language.python.modules import Module
from logic_actors.sources.formats.python import parse_file
from logic_actors.sources.readings import ReadError, SourceLine, text_of

MOST_PATHS = 1000
_MOST_REEXPORTS = 20


class GlobalName(NamedTuple):
    path: str
    name: str


class Resolution(NamedTuple):
    target: GlobalName | External
    attributes: Sequence[str]
    """What is left of a dotted name, once the modules at its start are passed."""
    passed: tuple[GlobalName, ...] = ()
    """The imported names on the way to the target."""


class UnseenFiles(Exception):
    def __init__(self, paths: Iterable[str]) -> None:
        self.paths = tuple(paths)


class LinkError(Exception):
    def __init__(self, path: str, cause: str, line: int | None = None) -> None:
        self.path = path
        self.error = ReadError(cause, line)


class ProjectFiles:
    def __init__(self, tracked: str, files: Mapping[str, bytes | None]) -> None:
        self._files = files
        self._folders = PurePosixPath(tracked).parts[:-1]
        self.consulted: dict[str, None] = {}
        """Every path that was looked at, in order."""

    def existing(self, paths: Sequence[str]) -> list[str]:
        """Raises UnseenFiles."""
        self.consulted.update(dict.fromkeys(paths))
        if unseen := [path for path in paths if path not in self._files]:
            raise UnseenFiles(unseen)
        return [path for path in paths if self._files[path] is not None]

    def text(self, path: str) -> str:
        try:
            return text_of(self._files[path] or b"")
        except ReadError as error:
            raise LinkError(path, error.cause, error.line) from None

    def module(self, path: str) -> Module:
        try:
            return _parsed(path, self._files[path] or b"")
        except ReadError as error:
            raise LinkError(path, error.cause, error.line) from None

    def files_on_the_way(self, importer: str, dotted: str) -> list[str | None]:
        """Returns the file, if any, of each leading part of an imported name. A leading dot stands for a package."""
        level = len(dotted) - len(dotted.lstrip("."))
        parts = dotted[level:].split(".")
        if level:
            folders = PurePosixPath(importer).parts[:-1]
            if level - 1 > len(folders):
                raise LinkError(importer, "A relative import leads outside the project's folder.")
            roots, parts = [folders[: len(folders) - level + 1]], ["", *parts]
        else:
            roots = list(dict.fromkeys([(), ("src",), *self._own_roots(parts[0])]))
        ways = [[_spellings(root, parts[:length]) for length in range(1, len(parts) + 1)] for root in roots]
        if parts[0] in sys.stdlib_module_names and not self.existing([path for way in ways for path in way[0]]):
            return [None] * len(parts)
        present = self.existing([path for way in ways for step in way for path in step])
        found = [[next((path for path in step if path in present), None) for step in way] for way in ways]
        found = [way for way in found if any(way)] or found[:1]
        if len(found) > 1:
            first, second = (next(filter(None, way)) for way in found[:2])
            raise LinkError(importer, f"`{parts[0]}` may be imported from either {first} or {second}.")
        return found[0]

    def _own_roots(self, package: str) -> list[tuple[str, ...]]:
        """Returns the folders from which the tracked file's own package of that name can be imported."""
        above = (self._folders[:depth] for depth, folder in enumerate(self._folders) if folder == package)
        return [root for root in above if not root or not self.existing(_spellings(root, [""]))]

    def resolve(self, use: SourceLine, dotted: Sequence[str], passed: tuple[GlobalName, ...] = ()) -> Resolution:
        """Returns what a dotted name means at the top level of a file."""
        own, attributes = GlobalName(use.path, dotted[0]), dotted[1:]
        imported = self.module(use.path).definitions.get(own.name)
        if not isinstance(imported, External):
            return Resolution(own, attributes, passed)
        if len(passed) > _MOST_REEXPORTS:
            raise LinkError(use.path, f"The imports of `{own.name}` lead in a circle.")
        passed = (*passed, own)
        whole = ".".join([imported.name, *attributes])
        files = self.files_on_the_way(use.path, whole)
        parts = whole.split(".")[-len(files) :]
        last_imported = len(files) - len(attributes) - 1
        for index, path in enumerate(files[:-1]):
            name, is_submodule = parts[index + 1], any(files[index + 1 :])
            # `from a.b import c` names the module `b`, even if the package `a` has a function of that name.
            if path is None or GlobalName(path, name) in passed or (is_submodule and index + 1 < last_imported):
                continue
            module = self.module(path)
            if name in module.definitions or (module.star and not is_submodule):
                return self.resolve(SourceLine(path, 1), parts[index + 1 :], passed)
        is_ours = any(files) or whole.startswith(".") or self._own_roots(parts[0])
        if is_ours and not files[-1]:
            raise LinkError(use.path, f"`{whole}` is imported, but is not in the project's Python files.", use.line)
        return Resolution(imported, attributes, passed)


def _spellings(root: Sequence[str], parts: Sequence[str]) -> list[str]:
    """Returns the paths that a module may have, a package first."""
    stem = PurePosixPath(*root, *parts)
    return [str(stem / "__init__.py"), *([f"{stem}.py"] if parts[-1] else [])]


@lru_cache(maxsize=32)
def _parsed(path: str, content: bytes) -> Module:
    """A reading starts again each time that it is given more files. Callers must not change the tree."""
    return parse_file(path, text_of(content))
