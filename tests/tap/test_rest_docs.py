"""The page on the REST streams agrees with their declarations, and its example runs."""

import json

import pytest

from tap_airship_rtds.rest import TABLES
from tests.docs.manual import Terminal, section, text

PAGE = "docs/tap-rest.md"


def columns_table(table) -> str:
    rows = [
        f"| `{each.name}` | {each.kind.schema.get('format', each.kind.schema['type'])} | {each.description} |"
        for each in table.columns
    ]
    return "\n".join(["| Column | Type | Meaning |", "|---|---|---|", *rows, ""])


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_every_stream_is_described_as_declared(table):
    assert columns_table(table) in text(PAGE), f"{PAGE} should hold:\n{columns_table(table)}"
    key, scope = ", ".join(f"`{name}`" for name in table.key), f"`{table.scope}`" if table.scope else "None"
    assert f"| {key} | {scope} |" in next(
        line for line in text(PAGE).splitlines() if f"[`{table.name}`]" in line
    )


def test_the_first_example_runs(sandbox, tmp_path):
    sandbox.events.generate(500, hours=1)
    sandbox.audience.add_named_user("ann")
    terminal = Terminal(sandbox, tmp_path)
    terminal.follow(section(PAGE, "The tap's REST streams"))
    read = {each["stream"] for each in terminal.read("airship.jsonl") if each["type"] == "RECORD"}
    assert read == {"events", *json.loads((tmp_path / "tap.json").read_text())["rest_streams"]}
