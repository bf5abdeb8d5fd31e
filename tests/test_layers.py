"""The import contracts in pyproject.toml cover every package, and fail on each kind of breach."""

import graphlib
import pkgutil
import re
import shutil
import subprocess
import sys
import tomllib
from collections import Counter
from pathlib import Path

import pytest

import logic_actors

grimp = pytest.importorskip("grimp")

ROOT = Path(__file__).parents[1]
BREACHES = [
    ("logic_actors.store.journal", "logic_actors.tools.tool"),
    ("logic_actors.memory.catalog", "logic_actors.actors.service"),
    ("logic_actors.memory.catalog", "logic_actors.solver.requests"),
    ("logic_actors.solver.pool", "logic_actors.store.disk"),
    ("logic_actors.tools.registry", "logic_actors.actors.service"),
    ("logic_actors.rule_files.writing", "logic_actors.tools.registry"),
    ("logic_actors.language.terms", "logic_actors.model.items"),
    ("logic_actors.text", "logic_actors.language.terms"),
    ("logic_actors.actors.service", "transport.access"),
    ("logic_actors.solver.client", "z3"),
    ("logic_actors.model.draft", "pathlib"),
    ("logic_actors.session.session", "click"),
    ("transport.access", "sqlite3"),
    ("transport.access", "logic_actors.store.journal"),
]


def test_every_part_of_the_core_has_a_layer():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]
    [layers] = [contract["layers"] for contract in contracts if contract["type"] == "layers"]
    parts = {module.name for module in pkgutil.iter_modules(logic_actors.__path__, "logic_actors.")}
    assert {name for layer in layers for name in layer.split(" | ")} == parts | {"transport"}


def test_no_module_is_in_an_import_cycle():
    """The linter's own contract misses a cycle between a package's `__init__` and its modules."""
    graph = grimp.build_graph("logic_actors", "transport", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert set(graphlib.TopologicalSorter(imports).static_order()) == graph.modules


def test_planted_breaches_are_reported(tmp_path):
    for package in ("logic_actors", "transport"):
        shutil.copytree(ROOT / package, tmp_path / package, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    for importer, imported in BREACHES:
        with (tmp_path / f"{importer.replace('.', '/')}.py").open("a") as source:
            source.write(f"if TYPE_CHECKING:\n    import {imported}\n")

    linter = Path(sys.executable).with_name("lint-imports")
    done = subprocess.run([linter, "--no-cache"], cwd=tmp_path, capture_output=True, text=True)

    report = " ".join(done.stdout.split())
    assert done.returncode == 1 and "No import cycle, in any package BROKEN" in report
    assert [breach for breach in BREACHES if " -> ".join(breach) not in report] == []


def test_no_class_name_is_defined_twice():
    files = [file for package in ("logic_actors", "transport") for file in (ROOT / package).rglob("*.py")]
    names = Counter(name for file in files for name in re.findall(r"(?m)^class (\w+)", file.read_text("utf-8")))
    assert len(names) > 100 and [name for name, count in names.items() if count > 1] == []
