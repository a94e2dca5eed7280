"""plugins/*.yml and the meltano.yml files."""

import json

import jsonschema
import pytest
import yaml

from scripts import plugin_definitions
from tests.support.meltano import ROOT


def test_the_definitions_say_what_the_plugins_say_about_themselves():
    for path, text in plugin_definitions.files().items():
        assert path.read_text() == text, "Run: .venv/bin/python scripts/plugin_definitions.py"


@pytest.mark.parametrize(
    ("plugin", "secrets"),
    [
        ("tap-airship-rtds", "access_token client_secret master_secret private_key"),
        ("target-airship", "access_token alert_urls client_secret ledger_url master_secret private_key"),
    ],
)
def test_secrets_are_marked_sensitive(plugin, secrets):
    settings = yaml.safe_load((ROOT / "plugins" / f"{plugin}.yml").read_text())["settings"]
    assert sorted(setting["name"] for setting in settings if setting.get("sensitive")) == secrets.split()


@pytest.mark.usefixtures("blank_project")
@pytest.mark.parametrize("project", ["meltano.yml", "examples/partitions/meltano.yml"])
def test_a_project_is_valid_against_meltanos_own_schema(project):
    [schema] = ROOT.glob(".tools/meltano/lib/*/site-packages/meltano/schemas/meltano.schema.json")
    jsonschema.validate(yaml.safe_load((ROOT / project).read_text()), json.loads(schema.read_text()))
