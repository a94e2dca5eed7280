"""Rewrites the parts of docs/ that come from the code. Run it after changing a setting, a sync type or an example:

.venv/bin/python scripts/docs_tables.py

Such a part lies between `<!-- generated: NAME -->` and `<!-- end -->`. A page in docs/syncs/ is named after its type.
"""

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from target_airship.commands.options import OPTIONS
from target_airship.settings import SETTINGS, SYNC_SETTINGS
from target_airship.syncs import TYPES
from target_airship.syncs.base import Sync

ROOT = Path(__file__).parents[1]
PART = re.compile(r"(<!-- generated: (.+?) -->\n).*?(<!-- end -->)", re.DOTALL)
SDK_SETTINGS = ("stream_map", "faker_", "flattening_")


def table(header: list[str], rows: Iterable[Iterable[str]]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def settings(rules: Mapping[str, dict]) -> str:
    shown = {name: rule for name, rule in rules.items() if not name.startswith(SDK_SETTINGS)}
    header = ["Setting", "Default", "Meaning"]
    if any(rule["identity"] for rule in shown.values()):
        header.append("Part of the identity of")
    rows = (
        [f"`{name}`", default(rule), meaning(name, rule), "; ".join(rule["identity"]).capitalize()][
            : len(header)
        ]
        for name, rule in shown.items()
    )
    return table(header, rows) if shown else "It has no settings of its own."


def command_line() -> str:
    groups = {
        title: ([code([f"{each.opts[0]} {each.metavar or ''}".strip()]), each.help] for each in options)
        for title, options in OPTIONS.items()
    }
    return "\n\n".join(
        f"## {title}\n\n{table(['Option', 'Meaning'], rows)}" for title, rows in groups.items()
    )


def default(rule: dict) -> str:
    value = rule.get("default")
    return "" if value is None else code([value if isinstance(value, str) else json.dumps(value)])


def meaning(name: str, rule: dict) -> str:
    if "enum" in rule and name != "type":  # The types have a table of their own.
        return f"{rule['description']} One of {code(rule['enum'])}."
    if choices := rule.get("items", {}).get("enum"):
        return f"{rule['description']} Any of {code(choices)}."
    return rule["description"]


def modes(kind: type[Sync]) -> str:
    if kind.mode_must_be_given:
        return f"{code(kind.modes)}; one must be given"
    first, *others = kind.modes
    return ", ".join(filter(None, [f"`{first}` (default)", code(others)]))


def access(kind: type[Sync]) -> str:
    needs = kind.access
    ways = {
        "master_secret": ("Master secret", "Yes"),
        "access_token": ("Bearer token", f"Role {needs.role}"),
        "client_id": ("OAuth", f"Scope `{needs.scope}`{needs.other_scope}"),
    }
    cells = [need if setting in needs.credentials else "No" for setting, (_, need) in ways.items()]
    return table(["Modes", *(label for label, _ in ways.values())], [[modes(kind), *cells]])


def purpose(kind: type[Sync]) -> str:
    """The first sentence of its page."""
    text = (ROOT / f"docs/syncs/{kind.type}.md").read_text().split("\n\n")[1]
    return " ".join(text.split()).partition(". ")[0].rstrip(".")


def part(name: str, page: Path) -> str:
    match name:
        case "settings":
            return settings(SETTINGS["properties"])
        case "sync settings":
            return settings(SYNC_SETTINGS)
        case "command line":
            return command_line()
        case "types":
            rows = (
                [f"[`{each.type}`]({each.type}.md)", purpose(each), modes(each)] for each in TYPES.values()
            )
            return table(["`type`", "Does", "Modes"], rows)
        case "access":
            return access(TYPES[page.stem])
        case "options":
            return settings(TYPES[page.stem].options)
        case "example":
            return f"```json\n{(ROOT / f'examples/syncs/{page.stem}.json').read_text()}```"
    raise SystemExit(f"{page} asks for `{name}`, which {Path(__file__).name} does not make.")


def rewritten(page: Path) -> str:
    return PART.sub(lambda found: f"{found[1]}{part(found[2], page)}\n\n{found[3]}", page.read_text())


if __name__ == "__main__":
    for page in (ROOT / "docs").rglob("*.md"):
        if (text := rewritten(page)) != page.read_text():
            page.write_text(text)
