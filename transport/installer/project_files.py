"""The files that an install writes. All are worked out and checked before the first is written."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from logic_actors.decoding import decode
from logic_actors.errors import Code, ToolError
from transport.distribution import MANIFEST_FOLDER
from transport.installer.agents_file import section_text, with_section

_MANIFEST_NAME = ".logic_mcp_manifest"
_SNIPPET = "AGENTS.snippet.md"
_IMPORT = re.compile(r"(?<!\S)@([^\s\0]+\.md)(?!\.?\w)")


@dataclass(frozen=True)
class Places:
    project: Path
    manifest_source: Path
    manifest_target: Path
    agents_file: Path

    @classmethod
    def from_environment(cls, environment: Mapping[str, str]) -> "Places":
        def place(variable: str, default: Path) -> Path:
            return Path(os.path.abspath(os.path.expanduser(environment.get(variable) or default)))

        project = place("PROJECT_DIR", Path.cwd())
        source = place("MANIFEST_SOURCE_DIR", MANIFEST_FOLDER)
        target = place("MANIFEST_TARGET_DIR", project / _MANIFEST_NAME)
        for variable, folder in (("PROJECT_DIR", project), ("MANIFEST_SOURCE_DIR", source)):
            if not folder.is_dir():
                raise _refusal(f"{variable} is {folder}, which is not a folder.")
        if Path(os.path.realpath(source)) in Path(os.path.realpath(target)).parents:
            raise _refusal(f"The manifest cannot be copied to {target}, which is inside its source, {source}.")
        return cls(project, source, target, place("AGENTS_FILE", project / "AGENTS.md"))


@dataclass(frozen=True)
class Plan:
    contents: dict[Path, bytes]
    """Only the files that would change, in the order to write them."""
    instruction_files: list[Path]
    displaced_to: dict[Path, Path]
    """Where the text of each file's unmarked section is kept."""


def plan_files(places: Places, project_name: str, with_gemini: bool) -> Plan:
    source, target = places.manifest_source, places.manifest_target
    manifest = {
        target / file.relative_to(source): file.read_bytes()
        for file in sorted(source.rglob("*"))
        if file.is_file() and "__pycache__" not in file.relative_to(source).parts
    }
    instruction_files = [places.agents_file, *_read_instead(places, with_gemini)]
    for file in (*manifest, *instruction_files):
        _require_room_for(file)

    snippet = _text(source / _SNIPPET) or _text(MANIFEST_FOLDER / _SNIPPET)
    names = (target / f"replaced-section-{number}.md" for number in count(1))
    contents, displaced_to = {}, {}
    for file in instruction_files:
        link = Path(os.path.relpath(target, file.parent)).as_posix()
        section = section_text(snippet.replace(f"{_MANIFEST_NAME}/", f"{link}/"), project_name)
        try:
            update = with_section(_content(file) or b"", section, _text(target / _SNIPPET))
        except UnicodeError as error:
            raise _refusal(f"{file} is not whole text ({error}). Save it again as UTF-8.") from None
        if update.displaced:
            displaced_to[file] = next(name for name in names if not os.path.lexists(name))
            contents[displaced_to[file]] = update.displaced.encode(errors="backslashreplace")
        contents[file] = update.content

    # The manifest goes last, because its former snippet is what tells an old section from the user's text.
    contents |= manifest
    changed = {file: content for file, content in contents.items() if _content(file) != content}
    for file in changed:
        existing = next(path for path in (file, *file.parents) if path.exists())
        if not os.access(existing, os.W_OK):
            raise _refusal(f"You may not write to {existing}.")
        if file not in instruction_files and not Path(os.path.realpath(file)).is_relative_to(os.path.realpath(target)):
            raise _refusal(f"{file} is a link that leads out of {target}. Remove the link.")
    return Plan(changed, instruction_files, displaced_to)


def _read_instead(places: Places, with_gemini: bool) -> list[Path]:
    """Returns the files that a client reads in place of AGENTS.md, unless they import it or are links to it."""
    project = places.project
    files = [file for file in (project / "CLAUDE.md", project / ".claude/CLAUDE.md") if file.is_file()][:1]
    if with_gemini or (project / "GEMINI.md").is_file():
        settings = [folder / ".gemini/settings.json" for folder in (project, Path.home())]
        if not any('"AGENTS.md"' in _text(file) for file in settings if file.is_file()):
            files.append(project / "GEMINI.md")
    distinct = {os.path.realpath(file): file for file in files}
    distinct.pop(os.path.realpath(places.agents_file), None)
    return [file for file in distinct.values() if not (file.is_file() and _imports(file, places.agents_file))]


def _imports(file: Path, other: Path) -> bool:
    """An import's path starts from the folder of the file that holds it."""
    paths = (file.parent / os.path.expanduser(path) for path in _IMPORT.findall(_text(file)))
    return os.path.realpath(other) in map(os.path.realpath, paths)


def write_file(file: Path, content: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    if (former := _content(file)) is None:
        file.write_bytes(content)
        return
    try:
        _overwrite(file, content)
    except OSError as error:
        _overwrite(file, former)
        raise ToolError(Code.STORE, f"{file} could not be written ({error.strerror}), and is as it was.") from None


def _overwrite(file: Path, content: bytes) -> None:
    """Writes in place, so that links, owner and mode stay. It truncates last, so that a failed write can be undone."""
    with file.open("r+b") as stream:
        stream.write(content)
        stream.truncate()


def _require_room_for(file: Path) -> None:
    if file.exists() and not file.is_file():
        raise _refusal(f"{file} is not a plain file.")
    for folder in file.parents:
        if os.path.lexists(folder) and not folder.is_dir():
            raise _refusal(f"{folder} is not a folder, so {file.name} cannot go in it.")


def _content(file: Path) -> bytes | None:
    try:
        return file.read_bytes()
    except FileNotFoundError:
        return None


def _text(file: Path) -> str:
    return decode(_content(file) or b"")


def _refusal(message: str) -> ToolError:
    return ToolError(Code.INVALID_REQUEST, f"{message} Nothing was installed.")
