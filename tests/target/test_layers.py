"""The rules of the target's design that can be read from its source."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import target_airship
from target_airship import ledger
from target_airship.syncs import TYPES

SOURCE = Path(target_airship.__file__).parent
CHOOSERS = {"plan/strategies.py", "deliver/deliveries.py"}
TELLS_THE_KIND = {"type", "mode", "strategy", "content", "sends", "items_field", "uploads_every_row"}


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


def nodes_in(*patterns):
    for path in (path for pattern in patterns for path in SOURCE.glob(pattern)):
        yield from (
            (path.relative_to(SOURCE).as_posix(), node) for node in ast.walk(ast.parse(path.read_text()))
        )


def asks_what_kind(node):
    """Whether it branches on a sync's type or mode. Passing its `type` on as a value is no branch."""
    if isinstance(node, ast.Compare) and any(
        ast.unparse(each).strip("'") in TYPES for each in node.comparators if isinstance(each, ast.Constant)
    ):
        return True
    if isinstance(node, ast.Call) and ast.unparse(node.func) == "isinstance":
        return ast.unparse(node.args[0]).endswith("sync")
    parts = [node.left, *node.comparators] if isinstance(node, ast.Compare) else [node]
    names = TELLS_THE_KIND if isinstance(node, ast.Compare) else TELLS_THE_KIND - {"type"}
    return any(
        ast.unparse(each).endswith(f"sync.{name}")
        for each in parts
        if isinstance(each, ast.Attribute)
        for name in names
    )


def test_only_the_choice_of_planner_and_delivery_looks_at_a_syncs_type_or_mode():
    nodes = nodes_in("plan/*.py", "deliver/*.py", "ledger/*.py")
    assert {path for path, node in nodes if asks_what_kind(node)} == CHOOSERS


def test_a_syncs_state_has_one_writer_once_the_ledger_is_upgraded():
    calls = (
        (path, ast.unparse(node.func)) for path, node in nodes_in("**/*.py") if isinstance(node, ast.Call)
    )
    assert {path for path, name in calls if name.endswith("ledger.save")} == {
        "state_keeper.py",
        "upgrading/ledger.py",
    }
