"""Writes our section into an AGENTS.md. Every byte outside it stays as it was."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from logic_actors.decoding import encoding_of

HEADING = "## Logic MCP"
_BEGIN = "<!-- logic-mcp:begin (`logic-actors install` rewrites what is between these marks) -->"
_END = "<!-- logic-mcp:end -->"

_LINE = re.compile(r"([^\r\n]*)(\r\n|\r|\n|\Z)")
_FENCE = re.compile(r" {0,3}(`{3,}(?=[^`]*$)|~{3,})")
_OUR_HEADING = re.compile(r" {0,3}##\s+Logic MCP[\s#]*")
# Our section ends at a heading of its level or higher, or at the comment that opens another tool's section.
_NEXT_SECTION = re.compile(r" {0,3}(#{1,2}(\s|$)|<!--)")
_UNDERLINE = re.compile(r" {0,3}(=+|-+)\s*")


class Rewrite(NamedTuple):
    content: bytes
    displaced: str
    """An unmarked section that was replaced, unless it is known to have held nothing of the user's."""


class _Line(NamedTuple):
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def section_text(snippet: str, project: str) -> str:
    # As a JSON string in a code span, no name can end the line, the span or the section.
    name = json.dumps(project, ensure_ascii=not project.isprintable())
    ticks = "`" * (1 + max(map(len, re.findall("`+", name)), default=0))
    body = [line for line in _plain(snippet).split("\n") if not _is_ours(line)]
    naming = (
        f"Pass {ticks}{name}{ticks} as `project` to every tool that takes one, so that all agents share one memory."
    )
    return "\n".join([_BEGIN, HEADING, "", "\n".join(body).strip(), "", naming, _END])


def with_section(content: bytes, section: str, former_snippet: str = "") -> Rewrite:
    """Puts `section` in place of the one that is there, else at the end. Raises UnicodeError for broken UTF-16.

    `former_snippet` is what an earlier installer may have appended without marks.
    """
    codec = encoding_of(content)
    errors = "surrogateescape" if codec.startswith("utf-8") else "surrogatepass"
    text = content.decode(codec, errors)
    if re.search("[\udc80-\udcff]", text):
        # The file is in some 8-bit encoding, of which only the ASCII part is known.
        section = re.sub(r"[^\x00-\x7f]", lambda other: json.dumps(other[0])[1:-1], section)
    newline = next(iter(Counter(re.findall(r"\r\n|\r|\n", text)).most_common(1)), ("\n",))[0]
    section = section.replace("\n", newline)

    lines, displaced = _lines_outside_code(text), ""
    spans = list(_marked_spans(lines))
    if not spans and (unmarked := _unmarked_span(text, lines, former_snippet)):
        spans = [unmarked]
        if _plain(text[slice(*unmarked)]) != _plain(former_snippet):
            displaced = text[slice(*unmarked)]
    for start, end in reversed(spans):
        text = text[:start] + (section if start == spans[0][0] else "") + text[end:]
    if not spans:
        gap = "" if not text or text.endswith(newline * 2) else newline if text[-1] in "\r\n" else newline * 2
        text += gap + section + newline
    if not content.startswith("".encode(codec)):  # Python writes a byte order mark little-endian, whatever it read.
        text, codec = "\ufeff" + text, f"{codec}-be"
    return Rewrite(text.encode(codec, errors), displaced)


def _plain(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text).strip()


def _is_begin(line: str) -> bool:
    return line.strip().startswith("<!-- logic-mcp:begin")


def _is_ours(line: str) -> bool:
    return _is_begin(line) or line.strip() == _END or _OUR_HEADING.fullmatch(line) is not None


def _lines_outside_code(text: str) -> list[_Line]:
    """Returns the lines outside code fences. An unclosed fence hides none, since our section may follow it."""
    lines: list[_Line] = []
    fence, opened_at = "", 0
    for match in _LINE.finditer(text):
        lines.append(_Line(match[1], match.start()))
        found = _FENCE.match(match[1])
        if found and not fence:
            fence, opened_at = found[1], len(lines)
        elif found and found[1].startswith(fence) and match[1].strip() == found[1]:
            del lines[opened_at:]
            fence = ""
    return lines


def _marked_spans(lines: list[_Line]) -> Iterator[tuple[int, int]]:
    start = None
    for line in lines:
        if _is_begin(line.text):
            start = line.start
        elif line.text.strip() == _END and start is not None:
            yield start, line.end
            start = None


def _unmarked_span(text: str, lines: list[_Line], former_snippet: str) -> tuple[int, int] | None:
    """Finds the section under our heading when one mark or both are missing."""
    heading = next((index for index, line in enumerate(lines) if _OUR_HEADING.fullmatch(line.text)), None)
    if heading is None:
        return None
    start = lines[heading - 1 if heading and _is_begin(lines[heading - 1].text) else heading].start
    known = r"(?:\r\n|\r|\n)".join(map(re.escape, _plain(former_snippet).split("\n")))
    if former_snippet.strip() and (same := re.compile(known + r"(?![^\r\n])").match(text, start)):
        return same.span()
    end = len(text)
    for previous, line in zip(lines[heading:], lines[heading + 1 :], strict=False):
        if line.text.strip() == _END:
            return start, line.end
        if _NEXT_SECTION.match(line.text):
            end = line.start
            break
        if _UNDERLINE.fullmatch(line.text):
            end = previous.start if previous.text.strip() and previous is not lines[heading] else line.start
            break
    return start, start + len(text[start:end].rstrip())
