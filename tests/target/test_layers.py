"""The ledger stores what it is told, and knows nothing of syncs, plans or requests."""

import ast
from importlib.util import resolve_name
from pathlib import Path

from target_airship import ledger


def imported_by(path):
    """Also inside functions, and for type checking alone."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), ledger.__name__)
            yield from (f"{module}.{each.name}" for each in node.names)


def test_the_ledger_imports_only_itself_and_the_model():
    parts = {
        (path.name, name.split(".")[1])
        for path in Path(ledger.__file__).parent.rglob("*.py")
        for name in imported_by(path)
        if name.startswith("target_airship.")
    }
    assert {part for _, part in parts} == {"ledger", "model"}, sorted(parts)
