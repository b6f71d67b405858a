"""Imports run one way, and the science never sees Snakemake."""

import ast
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "src/search_or_label"
ORDER = [
    *("errors", "arrays", "files", "hdf5", "cache", "locking", "terminal", "rendering", "layout"),
    *("sampling", "ranking"),
    *("settings", "formats", "library", "features", "web", "labels", "models", "quality", "asking"),
    *("papers", "demo", "study", "report", "workbench", "workflow", "commands"),
    *("steps", "__init__", "__main__"),
]


def imports():
    """Yield each top-level part of the package with each dotted name that it imports."""
    for path in PACKAGE.rglob("*.py"):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                origin = [node.module] if isinstance(node, ast.ImportFrom) else []
                yield from ((part, ".".join([*origin, alias.name])) for alias in node.names)


def test_a_package_imports_only_those_before_it():
    own = [(part, name) for part, name in imports() if name.startswith("search_or_label.")]
    assert own
    assert [(p, name) for p, name in own if ORDER.index(name.split(".")[1]) > ORDER.index(p)] == []


def test_only_the_workflow_may_know_of_snakemake():
    assert {part for part, name in imports() if name.startswith("snakemake")} <= {"workflow"}
