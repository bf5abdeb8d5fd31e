"""Splits SMT-LIB text into commands by the standard's lexical rules.

Z3 reads and writes files on command, so it must never see a command that we did not see. It gets text with the
comments blanked, made only of tokens that its lexer and the standard read alike; anything else is refused.
"""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

from logic_actors.language.errors import Refusal, past_limit, quote, unsupported
from logic_actors.language.values import check_characters, too_many_digits
from logic_actors.limits import Limits

_TOKEN = re.compile(r'[()]|;[^\n]*|"[^"]*(?:""[^"]*)*"?|\|[^|]*\|?|[^ \t\r\n();"|]+')
_SYMBOL_TEXT = r"[A-Za-z0-9~!@$%^&*_+=<>.?/-]+"
# Z3 reads `-1` as a number, and `-1x` as a number and a symbol.
_SYMBOL = re.compile(rf"(?!-?[0-9]){_SYMBOL_TEXT}")
_LITERAL = re.compile(rf"-?[0-9]+(?:\.[0-9]*)?|#x[0-9a-fA-F]+|#b[01]+|:{_SYMBOL_TEXT}")
_UNSAFE_IN_BARS = re.compile(r"[\\\ud800-\udfff]")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_INK = re.compile(r"[^\n]")


class Literal(str):
    """A number, string or keyword, as written. A symbol is a plain `str`, without any bars."""

    __slots__ = ()


class Group(list["Sexp"]):
    __slots__ = ("at",)
    at: int


Sexp: TypeAlias = str | Group


@dataclass
class Command:
    name: str
    body: Group
    """The command's name, then its arguments. A command that is not forwarded keeps only its nested lists."""
    end: int = 0
    changes: list[tuple[int, int, str]] = field(default_factory=list)
    """Spans of its text, each with what Z3 gets in its place."""
    labels: list[tuple[int, int, str]] = field(default_factory=list)
    """Each `:named` attribute's span and label."""

    def text_for_z3(self, text: str, kept_labels: Container[str] = ()) -> str:
        """Returns the text to send to Z3. Unused labels are left out, so that they cannot clash with another item's."""
        unused = [(start, end, blank(text[start:end])) for start, end, name in self.labels if name not in kept_labels]
        pieces, at = [], self.body.at
        for start, end, replacement in sorted(self.changes + unused):
            if start >= at:
                pieces += [text[at:start], replacement]
                at = end
        return "".join([*pieces, text[at : self.end]])


def blank(text: str) -> str:
    return _INK.sub(" ", text)


def spell_symbol(symbol: str) -> str:
    return symbol if _SYMBOL.fullmatch(symbol) else f"|{symbol}|"


def spell(sexp: Sexp) -> str:
    if isinstance(sexp, Group):
        return f"({' '.join([spell(part) for part in sexp])})"
    return sexp if isinstance(sexp, Literal) else spell_symbol(sexp)


def split(text: str, limits: Limits, forwarded: Container[str]) -> Iterator[Command]:
    """Yields the commands. Only those named in `forwarded` have their tokens read, and Z3 never sees the others."""
    if "\0" in text:
        raise Refusal("the text holds a NUL character", r"In a string, write it as `\u{0}`.", text.index("\0"))
    tokens = _TOKEN.finditer(text, text.startswith("\ufeff"))
    for match in tokens:
        token, at = match[0], match.start()
        if token == "(":
            yield _command(tokens, at, limits, forwarded)
        elif token == ")":
            raise Refusal("this `)` closes nothing", "Check that the brackets match.", at)
        elif token[0] == ";":
            _check_comment(match)
        else:
            hint = "SMT-LIB is a list of commands such as `(assert (> x 0))`, and its comments start with `;`."
            raise Refusal(f"expected a command, but found {quote(token)}", hint, at)


def _command(tokens: Iterator[re.Match[str]], start: int, limits: Limits, forwarded: Container[str]) -> Command:
    group = Group()
    group.at = start
    command, outer = Command("", group), list[Group]()
    is_read, label_at = False, None
    atoms: dict[str, str] = {}
    for match in tokens:
        token = match[0]
        if token[0] == ";":
            _check_comment(match)
            command.changes.append((*match.span(), " " * len(token)))
            continue
        if not command.name:
            if token in "()":
                raise Refusal("a command must start with its name", "Write it as `(assert ...)`.", match.start())
            command.name, is_read = token, token in forwarded
        if token == "(":
            outer.append(group)
            group = Group()
            group.at = match.start()
            outer[-1].append(group)
            if is_read and len(outer) > limits.smt2_depth:
                problem = f"the text is nested more than {limits.smt2_depth:,} levels deep"
                raise past_limit(problem, "Give its inner parts names, with `define-fun`.", group.at)
        elif token == ")":
            if not outer:
                command.end = match.end()
                return command
            group = outer.pop()
        elif is_read:
            if token not in atoms:
                atoms[token] = _atom(token, match.start(), limits)
            atom = atoms[token]
            group.append(atom)
            if token[0] == '"' and not token.isascii():
                command.changes.append((*match.span(), atom))
            elif label_at is not None and type(atom) is str and group[0] == "!":
                command.labels.append((label_at, match.end(), atom))
            _check_not_a_command(group)
        else:
            _check_closed(token, match.start())
        label_at = match.start() if token == ":named" else None
    raise Refusal("this `(` is never closed", "Check that the brackets match.", start)


def _atom(token: str, at: int, limits: Limits) -> str:
    _check_closed(token, at)
    if token[0] == '"':
        check_characters(token, at)
        return Literal(_NOT_ASCII.sub(lambda match: f"\\u{{{ord(match[0]):x}}}", token))
    if token[0] == "|":
        if _UNSAFE_IN_BARS.search(token):
            raise Refusal("a quoted symbol holds a backslash or a broken character", "Rename it.", at)
        return token[1:-1]
    if _SYMBOL.fullmatch(token):
        return token
    if not _LITERAL.fullmatch(token):
        hint = "Write numbers as `12`, `0.5` or `#xff`, put an unusual name in |bars|, and start a comment with `;`."
        raise Refusal(f"{quote(token)} is neither a number nor a symbol", hint, at)
    if token[0] not in "#:" and len(token.lstrip("-").replace(".", "")) > limits.number_digits:
        raise too_many_digits(limits.number_digits, at)
    return Literal(token)


def _check_closed(token: str, at: int) -> None:
    if token[0] in '"|' and token.count(token[0]) % 2:
        what = "a string" if token[0] == '"' else "a quoted symbol"
        raise Refusal(f"{what} is never closed", f"End it with `{token[0]}`.", at)


def _check_comment(match: re.Match[str]) -> None:
    if "\r" in match[0].rstrip():
        problem = "a comment holds a bare carriage return, which ends it for some readers and not for others"
        raise Refusal(problem, "End lines with LF or CRLF.", match.start())


def _check_not_a_command(group: Group) -> None:
    """Refuses a nested command that opens files, which Z3 could run if it lost its place after an error."""
    if group[0] == "set-option" or (
        group[0] == "include" and isinstance(last := group[-1], Literal) and last[0] == '"'
    ):
        raise unsupported(f"`{group[0]}` stands inside another command", "Check that the brackets match.", group.at)
