"""Writes the plugins' settings into plugins/ and meltano.yml. Run it after changing a setting:

.venv/bin/python scripts/plugin_definitions.py
"""

import json
import subprocess
import sys
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[1]
PLUGINS = {"tap-airship-rtds": "Airship RTDS", "target-airship": "Airship"}
DEFINITION_HEADER = """\
# For `meltano add --from-ref`: see docs/meltano.md. Written by scripts/plugin_definitions.py.
# `pip_url` expects this checkout beside your Meltano project, in a folder called airship-singer.
"""
PROJECT_HEADER = """\
# A Meltano project that runs the connectors in this checkout: see docs/meltano.md.
# scripts/plugin_definitions.py rewrites their capabilities and settings.
"""


def about(name: str) -> dict:
    command = [Path(sys.executable).with_name(name), "--about", "--format=json"]
    return json.loads(subprocess.check_output(command))


def kind(name: str, rule: dict) -> str:
    if "enum" in rule and name != "region":  # Meltano's options would refuse `EU`.
        return "options"
    if name == "dry_run":  # Meltano takes a misspelt boolean for false, which here would be a real run.
        return "string"
    json_type = rule["type"] if isinstance(rule["type"], str) else rule["type"][0]
    # Meltano 4.4 crashes on a `decimal` that comes from the environment. The plugins convert text themselves.
    return "string" if json_type == "number" else json_type


def setting(name: str, rule: dict) -> dict:
    entry = {"name": name, "kind": kind(name, rule)}
    if rule.get("secret"):
        entry["sensitive"] = True
    if entry["kind"] == "options":
        entry["options"] = [{"label": choice, "value": choice} for choice in rule["enum"]]
    if "default" in rule:
        entry["value"] = rule["default"]
    return entry | {"description": rule["description"]}


def definition(name: str) -> dict:
    info = about(name)
    return {
        "name": name,
        "label": PLUGINS[name],
        "description": info["description"],
        "namespace": name.replace("-", "_"),
        "variant": "airship-singer",
        "pip_url": "../airship-singer[alerts,postgres]",
        "executable": name,
        "capabilities": info["capabilities"],
        "settings_group_validation": [info["settings"]["required"]],
        "settings": [setting(*item) for item in info["settings"]["properties"].items()],
    }


def project(definitions: dict[str, dict]) -> dict:
    """meltano.yml, with one short line for each setting."""
    content = yaml.safe_load((ROOT / "meltano.yml").read_text())
    for plugin in content["plugins"]["extractors"] + content["plugins"]["loaders"]:
        if full := definitions.get(plugin["name"]):
            plugin["capabilities"] = full["capabilities"]
            plugin["settings"] = [
                {key: value for key, value in entry.items() if key not in ("description", "value")}
                for entry in full["settings"]
            ]
    return content


def files() -> dict[Path, str]:
    definitions = {name: definition(name) for name in PLUGINS}
    texts = {
        ROOT / "plugins" / f"{name}.yml": DEFINITION_HEADER + as_yaml(content, flow=False)
        for name, content in definitions.items()
    }
    return texts | {ROOT / "meltano.yml": PROJECT_HEADER + as_yaml(project(definitions), flow=None)}


def as_yaml(content: dict, flow: bool | None) -> str:
    return yaml.safe_dump(content, sort_keys=False, default_flow_style=flow, width=110)


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text)
