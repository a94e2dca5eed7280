"""The manual agrees with the declarations, and its examples run."""

import json
import re
from pathlib import Path

import pytest

from tap_airship_rtds.rows import SCHEMA
from tap_airship_rtds.settings import DEFAULT_EVENT_TYPES, SETTINGS

DOCS = Path(__file__).parents[2] / "docs"
MANUAL = (DOCS / "tap.md").read_text()
TAP_CONFIGS = re.findall(r"(?<!`postgres.json`:\n\n)```json\n(.*?)```", MANUAL, re.DOTALL)
SDK_SETTINGS = ("stream_map", "faker_", "flattening_")


def settings_table() -> str:
    rows = [
        f"| `{name}` | {default(rule)} | {rule['description']}{choices(rule)} |"
        for name, rule in SETTINGS["properties"].items()
        if not name.startswith(SDK_SETTINGS)
    ]
    return "\n".join(["| Setting | Default | Meaning |", "|---|---|---|", *rows, ""])


def default(rule: dict) -> str:
    return f"`{str(rule['default']).lower()}`" if "default" in rule else ""


def choices(rule: dict) -> str:
    return f" One of {', '.join(f'`{each}`' for each in rule['enum'])}." if "enum" in rule else ""


def columns_table() -> str:
    rows = [
        f"| `{name}` | {rule.get('format', rule['type'][0])} | {rule['description']} |"
        for name, rule in SCHEMA["properties"].items()
    ]
    return "\n".join(["| Column | Type | Meaning |", "|---|---|---|", *rows, ""])


def test_the_manual_lists_the_settings_as_declared():
    assert f"\n\n{settings_table()}\n" in MANUAL, f"docs/tap.md should hold:\n{settings_table()}"


def test_the_manual_lists_the_default_types():
    assert ", ".join(DEFAULT_EVENT_TYPES) in " ".join(MANUAL.split())


def test_every_column_is_described_as_declared():
    page = (DOCS / "tap-columns.md").read_text()
    assert f"\n\n{columns_table()}\n" in page, f"docs/tap-columns.md should hold:\n{columns_table()}"


@pytest.mark.parametrize("example", TAP_CONFIGS, ids=lambda _: "")
def test_the_manuals_configs_run(tap, sandbox, tmp_path, monkeypatch, example):
    monkeypatch.chdir(tmp_path)
    sandbox.events.generate(200)
    settings = {name: value for name, value in json.loads(example).items() if value != "..."}
    assert tap.run(**settings).metric("record_count") > 0
