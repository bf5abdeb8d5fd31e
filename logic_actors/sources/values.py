"""Reads tracked values from a file's bytes."""

import re
from collections.abc import Sequence
from functools import cached_property
from importlib import import_module

from logic_actors.sources.formats.tree import Entry
from logic_actors.sources.keys import KeyStep, LabelledLeaf, NameStep, every_label, look_up, parse_key
from logic_actors.sources.patterns import LinePattern
from logic_actors.sources.readings import ReadError, Setting, SourceRefusal, ValueQuery, ValueReading, text_of
from logic_actors.sources.scalars import MOST_VALUE_CHARACTERS, to_setting
from logic_actors.sources.secrecy import group_labels, refuse_secret
from logic_actors.sources.units import UNITS
from logic_actors.text import listed, quoted

# The first that fits a file's name wins. Each is a module of `formats`, imported when it is first needed.
_FORMATS = {
    "yaml": r".*\.ya?ml",
    "json": r".*\.json[c5]?|\.(?:babel|eslint|swc)rc",
    "toml": r".*\.toml|pipfile",
    "python": r".*\.pyi?",
    "properties": r".*\.properties",
    "ini": r".*\.(?:ini|cfg|cnf)|\.(?:flake8|coveragerc|pylintrc)",
    "dotenv": r"\.env[.-].*|.*\.env",
}


def read_values(path: str, content: bytes, queries: Sequence[ValueQuery]) -> list[ValueReading | SourceRefusal]:
    """Returns a result for each query, in order. The file is parsed once."""
    file = _TrackedFile(path, content)
    results: list[ValueReading | SourceRefusal] = []
    for query in queries:
        try:
            results.append(file.read(query))
        except ReadError as error:
            subject = f"key {quoted(query.key)}" if query.key else f"pattern {quoted(query.pattern or '')}"
            results.append(error.refusal(path, subject))
    return results


class _TrackedFile:
    def __init__(self, path: str, content: bytes) -> None:
        self._path = path
        self._content = content
        name = path.rpartition("/")[2].lower()
        self._format = next((format for format, names in _FORMATS.items() if re.fullmatch(names, name)), None)
        self._labels = group_labels(name.split("."))
        # Docker Compose counts `1M` in 1024s.
        self._is_manifest = self._format in ("yaml", "json") and "compose" not in name

    @cached_property
    def _text(self) -> str:
        return text_of(self._content)

    @cached_property
    def _tree(self) -> Entry | ReadError:
        if self._format is None:
            kinds = "YAML, JSON, TOML, .env, INI, properties and Python files"
            return ReadError(f"Keys are read from {kinds}, known by their names. For this file, give a pattern.")
        try:
            tree: Entry = import_module(f"logic_actors.sources.formats.{self._format}").parse(self._text)
        except ReadError as error:
            return _with_hidden_cause(error, self._text) if error.line else error
        return tree

    def read(self, query: ValueQuery) -> ValueReading:
        if (query.key is None) == (query.pattern is None):
            raise ReadError("Give either a key or a pattern.")
        if query.unit is not None and query.unit not in UNITS:
            raise ReadError(f"There is no unit {quoted(query.unit)}. The units are {listed(UNITS)}.")
        pattern = None if query.pattern is None else LinePattern.parse(query.pattern)
        found = pattern.find(self._path, self._text) if pattern else self._look_up(query.key or "")
        try:
            return ValueReading(query.name, self._setting(found, query, pattern), found.leaf.line)
        except ReadError as error:
            raise ReadError(error.cause, found.leaf.line) from None

    def _look_up(self, key: str) -> LabelledLeaf:
        is_flat = self._format in ("dotenv", "properties") and not key.startswith("[")
        steps: Sequence[KeyStep] = [NameStep(key, is_quoted=True)] if is_flat else parse_key(key)
        if isinstance(self._tree, ReadError):
            raise self._tree
        found = look_up(self._tree, steps)
        return LabelledLeaf(found.leaf, (*found.labels, *self._aliased_labels.get(id(found.leaf), ())))

    @cached_property
    def _aliased_labels(self) -> dict[int, set[str]]:
        has_aliases = self._format == "yaml" and re.search(r"[\s\[,]\*\w", self._text)
        return every_label(self._tree) if has_aliases and not isinstance(self._tree, ReadError) else {}

    def _setting(self, found: LabelledLeaf, query: ValueQuery, pattern: LinePattern | None) -> Setting:
        if len(found.leaf.text) > MOST_VALUE_CHARACTERS:
            raise ReadError(f"Its value is longer than {MOST_VALUE_CHARACTERS:,} characters.")
        refuse_secret([*found.labels, *self._labels], found.leaf.text)
        if pattern is None:
            return to_setting(found.leaf, query, self._is_manifest)
        refuse_secret([], pattern.before + found.leaf.text + pattern.after)
        return to_setting(pattern.literal(found.leaf, self._path, query), query, self._is_manifest)


def _with_hidden_cause(error: ReadError, text: str) -> ReadError:
    """Names what text that was pasted from a page brings with it."""
    if text.lstrip().startswith("```"):
        return ReadError(f"{error.cause} It starts with a Markdown fence.", 1)
    if "\xa0" in text:
        line = text.count("\n", 0, text.index("\xa0")) + 1
        return ReadError(f"{error.cause} Line {line} has a no-break space.", error.line)
    return error
