"""Reads a value from any text, by a `pattern`: one whole line with `{}` for the value."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from logic_actors.redaction import REDACTED
from logic_actors.sources.arithmetic import evaluate
from logic_actors.sources.comments import goes_on, is_program, lex
from logic_actors.sources.formats.tree import Leaf
from logic_actors.sources.keys import LabelledLeaf
from logic_actors.sources.readings import ReadError, ValueQuery
from logic_actors.sources.secrecy import LOOKS_SECRET, group_labels, masked_line
from logic_actors.sources.units import has_suffix
from logic_actors.text import listed

_QUOTES = ("'", '"', "`")


@dataclass(frozen=True, slots=True)
class LinePattern:
    before: str
    after: str
    _start: re.Pattern[str]
    _reversed_end: re.Pattern[str]
    """It is matched on the reversed line, which keeps the time linear."""

    @classmethod
    def parse(cls, pattern: str) -> "LinePattern":
        before, *rest = pattern.strip().split("{}")
        if len(rest) != 1 or "\n" in pattern.strip() or not (before + rest[0]).strip():
            raise ReadError("A pattern is one whole line, with {} once in place of the value.")
        return cls(before, rest[0], _leading(before), _leading(rest[0][::-1]))

    def value_in(self, line: str) -> str | None:
        start = self._start.match(line)
        end = start and self._reversed_end.match(line[start.end() :][::-1])
        if not start or not end:
            return None
        value = line[start.end() : len(line) - end.end()]
        if self.before.endswith(_QUOTES):
            return value
        is_comparison = self.before.rstrip().endswith("=") and value.startswith("=")
        return None if is_comparison else value.strip()

    def find(self, path: str, text: str) -> LabelledLeaf:
        """Returns the text in place of `{}` on the one line that matches. Raises ReadError."""
        lines = text.split("\n")
        clue = max(re.findall(r"\w+|\S", f"{self.before} {self.after}"), key=len)
        candidates = [number for number, line in enumerate(lines, 1) if clue in line]
        lexed = lex(path, text, max(candidates, default=0))
        code_lines = lexed.code.split("\n")
        found: dict[int, str] = {}
        inactive = []
        for number in candidates:
            line, code = masked_line(text, lines, number, code_lines[number - 1])
            value = self.value_in(code) if code.strip() else None
            if value is None and code.strip() and self._has_comment(path):
                value = self.value_in(line) if self._start.match(code) else None
            if value is not None and number not in lexed.string_lines:
                found[number] = REDACTED if REDACTED in code else value
            elif value is not None or self.value_in(re.sub(r"^[\s#/*;-]+", "", line)) is not None:
                inactive.append(number)
        if len(found) > 1:
            raise ReadError(f"It matches lines {listed(map(str, found))}, and must match exactly one.")
        if not found:
            aside = f" Line {inactive[0]} would, but is in a comment or a string." if inactive else ""
            raise ReadError(f"No line matches.{aside or ' A pattern must spell out the whole line.'}")
        [(number, value)] = found.items()
        if REDACTED in value:
            raise ReadError(LOOKS_SECRET, number)
        if not self.after.strip() and goes_on(path, code_lines, number):
            raise ReadError("Its value goes on in the next line.", number)
        return LabelledLeaf(Leaf(value, number), (*self._labels(), *group_labels(_headings(code_lines, number))))

    def _has_comment(self, path: str) -> bool:
        """Whether the pattern ends in a comment of its own, which may be what tells two lines apart."""
        line = f"{self.before}0{self.after}"
        return lex(path, line, 1).code != line

    def _labels(self) -> tuple[str, ...]:
        words = re.findall(r"[A-Za-z][\w-]*", self.before)
        # Redis spells its passwords `requirepass` and `masterauth`.
        return tuple("password" if word in ("requirepass", "masterauth") else word for word in words)

    def literal(self, leaf: Leaf, path: str, query: ValueQuery) -> Leaf:
        """Returns the result of arithmetic, or else the literal without its quotes. Raises ReadError."""
        text = leaf.text
        is_enclosed = self.before.endswith(_QUOTES)
        if is_enclosed or (len(text) > 1 and text[0] == text[-1] and text[0] in _QUOTES):
            quote, inner = (self.before[-1], text) if is_enclosed else (text[0], text[1:-1])
            if quote in inner or "\\" in inner:
                raise ReadError("Its value is not one plain string: it has an escape, or several parts.")
            return Leaf(inner, leaf.line)
        is_word = not is_program(path) and query.is_text
        if is_word or has_suffix(text) or text.lower() in ("true", "false"):
            return leaf
        amount = evaluate(text, path)
        if amount is None:
            hint = "" if is_program(path) else " To read it as text, declare the name as str."
            raise ReadError(f"Its value is not a literal or arithmetic on literals, and may be a variable.{hint}")
        is_operand = self.before.rstrip().endswith(tuple("*/%-")) or self.after.lstrip().startswith(tuple("*/%"))
        if is_operand and re.search(r"[\d)]\s*[-+<>]", text):
            raise ReadError("Its value is a sum beside an operator of the pattern, which takes only one of its terms.")
        return Leaf(text, leaf.line, amount=amount)


def _headings(lines: list[str], number: int) -> Iterator[str]:
    """Yields the words of each `name:` or `name {` that a line is indented under, and of its `[section]`."""
    depth = len(lines[number - 1]) - len(lines[number - 1].lstrip())
    for line in reversed(lines[: number - 1]):
        heading, indent = line.strip(), len(line) - len(line.lstrip())
        is_section = line.startswith("[")
        if is_section or (heading.endswith((":", "{")) and indent < depth):
            depth = indent
            yield from re.findall(r"[\w-]+", heading)
        if is_section:
            return


def _leading(part: str) -> re.Pattern[str]:
    """Matches one side of a pattern from the line's edge. Spacing counts only where it parts two words."""
    tokens = re.findall(r"\w+|\S", part)
    pieces = []
    for previous, token in zip(["", *tokens], tokens, strict=False):
        pieces.append((r"\s++" if re.match(r"\w\w", previous[-1:] + token[0]) else r"\s*+") + re.escape(token))
    return re.compile("".join(pieces) + (r"(?=\s)" if re.search(r"\w\s+\Z", part) else ""))
