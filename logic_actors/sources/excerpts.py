"""Finds where a binding's excerpt stands in a file as code, and where it has been given another value."""

import ast
import re
import warnings
from bisect import bisect_right
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from logic_actors.sources.comments import LexedText, goes_on, lex

# These are the letters of the scripts that put spaces between words. In the others, an excerpt may start anywhere.
_WORD = r"[0-9A-Za-z_\u00c0-\u052f]"
_STRUCTURE = re.compile(r"""[(\[{]|[)\]}]|[=!<>]==?|=>|::|://|:=|[=:]""")
_NEXT_SETTING = r"""["']?[\w.-]++["']?\s*+[=:]"""
# What may follow a whole value on its line. A comma before more values would make it a list.
_VALUE_END = re.compile(rf"""\s*+(?:\Z|[;)\]{{}}"']|:\s*+\Z|/?>\s*+(?:\Z|<)|,\s*+(?:\Z|[)\]}}]|{_NEXT_SETTING}))""")
_ATTRIBUTE = re.compile(rf"\s++{_NEXT_SETTING}")


class LineSpan(NamedTuple):
    first: int
    last: int


class BoundFile:
    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text
        self.is_python = path.endswith((".py", ".pyi"))
        self.line_starts = list(accumulate((len(line) + 1 for line in text.split("\n")), initial=0))

    @cached_property
    def lexed(self) -> LexedText:
        return lex(self.path, self.text, len(self.line_starts))

    @cached_property
    def code_lines(self) -> list[str]:
        return self.lexed.code.split("\n")

    @cached_property
    def tree(self) -> ast.Module | None:
        return parse_python(self.text)

    def line_at(self, offset: int) -> int:
        return bisect_right(self.line_starts, offset)

    def indentation(self, line: int) -> int:
        return _indentation(self.text[self.line_starts[line - 1] : self.line_starts[line] - 1])


def parse_python(source: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


class Excerpt:
    def __init__(self, text: str, file: BoundFile) -> None:
        self._file = file
        self._lines = text.split("\n")
        self._pattern = _pattern(text)
        # An excerpt can start inside a block comment: at a line with a star, or before the comment's end.
        opening = (
            "/* " if "/*" in file.text and re.match(r"\s*+\*(?:\s|\Z)|(?:(?!/\*).)*?(?<!\S)\*/", text, re.S) else ""
        )
        # It can end inside one too.
        closing = "\n*/" if opening or text.rfind("/*") > text.rfind("*/") else ""
        self._code = lex(file.path, opening + text + closing, len(self._lines)).code[len(opening) :][: len(text)]
        self._has_comment = self._code != text
        self._last_head = _head(self._code.rstrip().rpartition("\n")[2])

    def occurrences(self) -> list[LineSpan]:
        file = self._file
        spans, position = [], 0
        while match := self._pattern.search(file.text if self._has_comment else file.lexed.code, position):
            position = match.start() + 1
            span = LineSpan(file.line_at(match.start()), file.line_at(match.end() - 1))
            if self._is_code(match, span) and self._is_whole_value(match, span) and self._is_indented_alike(match):
                spans.append(span)
        return spans

    def rivals(self) -> set[int]:
        """Returns the lines at which the excerpt would start, but for another value after one of its `=` or `:`."""
        found: set[int] = set()
        for offset, line in enumerate(self._code.split("\n")):
            if (head := _head(line)) and line.strip() != head.strip():
                start, whole = _pattern(head), _pattern(line)
                for number, code in enumerate(self._file.code_lines, 1):
                    if start.search(code):
                        same = whole.search(code)
                        if not same or not self._ends_value(code, same.start(), same.end()):
                            found.add(number - offset)
        return found

    def _is_code(self, match: re.Match[str], span: LineSpan) -> bool:
        """Whether what is code in the excerpt is code in the file, and not commented out."""
        file = self._file
        if file.is_python and span.first in file.lexed.string_lines and self._is_python_statement:
            return False
        before = file.text[file.line_starts[span.first - 1] : match.start()]
        if match[0].startswith("*") and "//" in before:  # A factor on a line of its own also starts with a star.
            return False
        return len("".join(file.lexed.code[match.start() : match.end()].split())) >= len("".join(self._code.split()))

    @cached_property
    def _is_python_statement(self) -> bool:
        """Python is also commented out with triple quotes, but prose in a docstring can be bound."""
        first = self._lines[0].strip()
        tree = parse_python(first) or parse_python(first + " pass")
        kinds = ast.Assign | ast.AugAssign | ast.Call | ast.Return | ast.Raise | ast.If | ast.FunctionDef | ast.ClassDef
        return tree is not None and any(isinstance(node, kinds) for node in ast.walk(tree))

    def _is_whole_value(self, match: re.Match[str], span: LineSpan) -> bool:
        if not self._last_head or self._code.rstrip()[-1] in "=:,;([{+-*/|&.\\":
            return True
        file = self._file
        code, line_start = file.code_lines[span.last - 1], file.line_starts[span.last - 1]
        if not code[match.end() - line_start :].strip():
            return not goes_on(file.path, file.code_lines, span.last)
        return self._ends_value(code, max(match.start() - line_start, 0), match.end() - line_start)

    @staticmethod
    def _ends_value(line: str, start: int, end: int) -> bool:
        is_argument = bool(line[:start].strip()) and line[end:].lstrip().startswith(",")
        is_unfinished = line[end - 1] in ",;([{+-*/|&.\\"
        return is_argument or is_unfinished or bool(_VALUE_END.match(line, end) or _ATTRIBUTE.match(line, end))

    def _is_indented_alike(self, match: re.Match[str]) -> bool:
        file = self._file
        if len(self._lines) == 1 or not (file.is_python or file.path.endswith((".yaml", ".yml"))):
            return True
        offsets = [character.start() + match.start() for character in re.finditer(r"\S", match[0])]
        shifts, seen, depth = [], 0, 0
        for line, code in zip(self._lines, self._code.split("\n"), strict=False):
            if code.strip() and depth <= 0:  # Inside brackets, indentation is only layout.
                shifts.append(file.indentation(file.line_at(offsets[seen])) - _indentation(line))
            seen += len("".join(line.split()))
            bare = re.sub(r""""[^"]*+"|'[^']*+'""", "", code)
            depth = max(depth + sum(map(bare.count, "([{")) - sum(map(bare.count, ")]}")), 0)
        return len(set(shifts)) <= 1 or (not _indentation(self._lines[0]) and not any(shifts[1:]))


def _indentation(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs(4))


def _head(line: str) -> str:
    """Returns a line up to its first `=` or `:` that is not inside closed brackets, or nothing."""
    ends = [0]  # One for each open bracket.
    for match in _STRUCTURE.finditer(line):
        if match[0] in "([{":
            ends.append(0)
        elif match[0] in ")]}":
            ends = ends[:-1] or ends
        elif match[0] in ("=", ":", ":=", "=>"):
            ends[-1] = ends[-1] or match.end()
    head = line[: next(filter(None, ends), 0)]
    return head if re.search(r"\w", head) else ""


def _pattern(text: str) -> re.Pattern[str]:
    """The pattern ignores whitespace, but not the rest of a name or number: `limit = 5` is not in `limit = 50`."""
    text = text.strip()
    before = f"(?<!{_WORD})" if re.match(_WORD, text[0]) else ""
    after = f"(?!{_WORD})" if re.match(_WORD, text[-1]) else ""
    if text[0].isdigit():
        before += r"(?<!\d\.)"
    elif re.match(r"[\w-]+\s*[=:]", text):
        before += r"(?<!\w-)"
    if text[-1].isdigit():
        after += r"(?!\.\d)"
    if text[-1] == "=":
        after += "(?!=)"
    return re.compile(before + r"\s*+".join(map(re.escape, "".join(text.split()))) + after)
