"""Reads tracked Python symbols, with what they use from the project's other files, as one bundle."""

import ast
import re
import sys
from collections.abc import Iterator, Mapping, Sequence

from logic_actors.language.python import scopes
from logic_actors.sources.linking.changes import changes, module_name
from logic_actors.sources.linking.linker import BundleStatement, SymbolLinker
from logic_actors.sources.linking.project import MOST_PATHS, GlobalName, LinkError, ProjectFiles, UnseenFiles
from logic_actors.sources.readings import FilesNeeded, SourceLine, SourceRefusal, SymbolReading
from logic_actors.sources.secret_literals import secret_line
from logic_actors.text import listed, quoted


def read_symbols(
    path: str, symbols: Sequence[str], files: Mapping[str, bytes | None]
) -> SymbolReading | FilesNeeded | SourceRefusal:
    """`files` has None for a file that does not exist. After `FilesNeeded`, add those files and call again."""
    project = ProjectFiles(path, files)
    try:
        return _link(project, path, symbols)
    except UnseenFiles as unseen:
        if len(project.consulted) <= MOST_PATHS:
            return FilesNeeded(unseen.paths)
        failure = LinkError(path, f"Following its imports means looking at more than {MOST_PATHS:,} paths.")
    except RecursionError:
        failure = LinkError(path, "The code is nested too deeply, or uses too long a chain of definitions.")
    except LinkError as error:
        failure = error
    return failure.error.refusal(failure.path, f"for {listed(map(quoted, symbols), 3)}")


def _link(project: ProjectFiles, path: str, symbols: Sequence[str]) -> SymbolReading:
    if not path.endswith((".py", ".pyi")):
        raise LinkError(path, "Symbols are read from Python files only. For other code, track values by pattern.")
    if not project.existing([path]):
        raise LinkError(path, "The file is not there.")
    linker = SymbolLinker(project, path, symbols)
    for statement in linker.statements:
        if line := secret_line(statement.node):
            raise LinkError(statement.path, "This line seems to hold a secret, and secrets are never stored.", line)
    searched = _searched(project, path, linker)
    lines = [
        line
        for statement in (*linker.imports(), *linker.statements, *changes(project, linker, searched))
        for line in _lines(statement)
    ]
    return SymbolReading(
        "\n".join(text for text, _ in lines), tuple(origin for _, origin in lines), tuple(project.consulted)
    )


def _searched(project: ProjectFiles, path: str, linker: SymbolLinker) -> list[str]:
    """Returns the files that gave something, and those that the tracked file imports if they mention any of it."""
    unseen: list[str] = []
    for dotted in _imported(project.module(path).tree):
        try:
            project.files_on_the_way(path, dotted)
        except UnseenFiles as error:
            unseen += error.paths
        except LinkError:  # An import that nothing tracked uses need not be resolved.
            continue
    if unseen:
        raise UnseenFiles(dict.fromkeys(unseen))
    homes = {home for linked in linker.names.values() for home in (linked.target, *linked.passed)}
    used = {home.path for home in homes if isinstance(home, GlobalName)}
    words = {module_name(path) for path in used} | {home.name for home in homes if isinstance(home, GlobalName)}
    present = project.existing(list(project.consulted))
    return [path for path in present if path in used or not words.isdisjoint(re.findall(r"\w+", project.text(path)))]


def _imported(tree: ast.Module) -> Iterator[str]:
    for node in scopes.in_scope(tree.body):
        if isinstance(node, ast.Import | ast.ImportFrom):
            module = getattr(node, "module", None)
            package = "." * getattr(node, "level", 0) + (f"{module}." if module else "")
            for alias in node.names:
                dotted = (package + alias.name).removesuffix(".*")
                if dotted.partition(".")[0] not in sys.stdlib_module_names and dotted.strip(".*"):
                    yield dotted


def _lines(statement: BundleStatement) -> list[tuple[str, SourceLine]]:
    """Writes a statement out, and pairs each line with the one that it came from."""
    try:
        text = ast.unparse(statement.node)
        written = ast.parse(text).body[0]
    except (ValueError, SyntaxError):
        raise LinkError(
            statement.path, "This statement has a string that cannot be kept.", statement.node.lineno
        ) from None
    if "\ufffd" in text:
        raise LinkError(statement.path, "The file is not valid Unicode. Save it as UTF-8.", statement.node.lineno)
    origins = dict(zip(_starts(written), _starts(statement.node), strict=True))
    lines, origin = [], statement.node.lineno
    for number, line in enumerate(text.split("\n"), 1):
        origin = origins.get(number, origin)
        if line:
            lines.append((line, SourceLine(statement.path, origin)))
    return lines


def _starts(statement: ast.stmt) -> Iterator[int]:
    """Yields the line of each part that `ast.unparse` gives a line of its own."""
    for node in ast.walk(statement):
        if isinstance(node, ast.stmt | ast.ExceptHandler):
            yield node.lineno
            yield from (decorator.lineno for decorator in getattr(node, "decorator_list", ()))
        elif isinstance(node, ast.match_case):
            yield node.pattern.lineno
