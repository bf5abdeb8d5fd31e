"""Tells a file's code from its comments and strings. Pygments does it for the languages that it knows by file name."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

# Pygments takes a few seconds for a megabyte.
_MOST_LEXED_CHARACTERS = 1024 * 1024
# A mark counts only after a space or a statement's end, so that `http://host/*` holds no comment.
_COMMON_SYNTAX = re.compile(
    r"""(?P<string>"{3}.*?(?:"{3}|\Z)|(?<!\w)(?:"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?))
    |(?P<comment>(?<![^\s;,{}])(?:(?:\#|//)[^\n]*+|/\*(?:\*|(?=\s)|(?=[^\n]{0,200}?\*/)).*?(?:\*/|\Z))
        |(?<!\S);[ \t]*+[^\s\#][^\n]*+|<!--.*?(?:-->|\Z))""",
    re.X | re.S,
)
_LEADING_OPERATOR = re.compile(r"(?:[-+*/%?]|\*\*|<<|>>|\|\||&&|\?\?)\s|[-+*/]\d|\.[a-z]\w*\(")


@dataclass(frozen=True, slots=True)
class LexedText:
    code: str
    """The text with spaces in place of its comments, so that offsets and lines are unchanged."""
    string_lines: frozenset[int]
    """The lines that start inside a string."""


def lex(path: str, text: str, last_line: int) -> LexedText:
    """Reads as far as the end of `last_line`, and leaves the rest as it is."""
    pieces = []
    string_lines: set[int] = set()
    line, position = 1, 0
    for kind, piece in _pieces(path, text):
        breaks = piece.count("\n")
        if kind == "string":
            string_lines.update(range(line + 1, line + breaks + 1))
        pieces.append(re.sub(r"[^\n]", " ", piece) if kind == "comment" else piece)
        line, position = line + breaks, position + len(piece)
        if line > last_line:
            break
    return LexedText("".join(pieces) + text[position:], frozenset(string_lines))


def is_program(path: str) -> bool:
    """Whether a bare word in the file may be a variable."""
    lexer = _lexer(path.rpartition("/")[2])
    return lexer is not None and lexer.name not in ("YAML", "XML", "Docker", "Markdown", "reStructuredText")


def goes_on(path: str, code_lines: Sequence[str], number: int) -> bool:
    """Whether the expression that ends a line goes on, after a backslash or at an operator that starts the next."""
    if code_lines[number - 1].rstrip().endswith("\\"):
        return True
    following = (code_lines[index].strip() for index in range(number, len(code_lines)))
    return is_program(path) and bool(_LEADING_OPERATOR.match(next(filter(None, following), "")))


def _pieces(path: str, text: str) -> Iterator[tuple[str, str]]:
    """Yields the whole text in order, each piece with its kind."""
    lexer = _lexer(path.rpartition("/")[2])
    if lexer is None or len(text) > _MOST_LEXED_CHARACTERS:
        yield from _common_pieces(text)
        return
    from pygments.token import Comment, String

    position, is_after_heredoc = 0, False
    for _, token, piece in lexer.get_tokens_unprocessed(text + "\n"):
        piece = piece[: len(text) - position]
        if not text.startswith(piece, position):  # A few lexers drop or repeat text.
            break
        position += len(piece)
        if token in Comment and token not in (Comment.Preproc, Comment.PreprocFile):
            yield "comment", piece
        else:
            yield "string" if token in String and not (is_after_heredoc and piece == "\n") else "code", piece
        is_after_heredoc = token in String.Delimiter
    yield from _common_pieces(text[position:])


def _common_pieces(text: str) -> Iterator[tuple[str, str]]:
    position = 0
    for match in _COMMON_SYNTAX.finditer(text):
        yield "code", text[position : match.start()]
        yield str(match.lastgroup), match[0]
        position = match.end()
    yield "code", text[position:]


@lru_cache(maxsize=256)
def _lexer(file_name: str) -> Any:
    """Returns None for settings files, whose names say little about their comments."""
    from pygments.lexers import find_lexer_class_for_filename

    if file_name.lower().endswith((".conf", ".cfg", ".cnf", ".ini", ".txt", ".env", ".service")):
        return None
    name = re.sub(r"\.(?:jsonc|json5|[cm]js|[cm]ts)\Z", ".ts", file_name)
    lexer = find_lexer_class_for_filename(name) or find_lexer_class_for_filename(name.lower())
    return lexer and lexer()
