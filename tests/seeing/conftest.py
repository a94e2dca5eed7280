import json
import subprocess

import pytest

from airship_client.errors import AirshipError
from airship_plugin.errors import Failure
from target_airship.commands import audit
from target_airship.commands.options import operate
from target_airship.target import TargetAirship
from tests.target.conftest import _short_waits, target  # noqa: F401 (fixtures)
from tests.target.harness import _signals_restored


@pytest.fixture
def ask(target, capsys):  # noqa: F811
    """Runs an option that reads no input, in this process, which saves starting one."""

    def ask(syncs, settings=None, **options):
        capsys.readouterr()
        error = ""
        with _signals_restored():
            plugin = TargetAirship(config=target.config(syncs, **(settings or {})))
            try:
                operate(options, plugin.settings, plugin.stop)
            except (Failure, AirshipError) as failure:
                error = str(failure)
        out, err = capsys.readouterr()
        return subprocess.CompletedProcess(options, int(bool(error)), out, err + error)

    return ask


@pytest.fixture
def audited(ask, tmp_path, monkeypatch):
    """An audit in which everything has settled. Its result has the rows of `plan_path` as `findings`."""
    monkeypatch.setattr(audit, "SETTLE_SECONDS", -60)

    def audited(syncs, settings=None, **options):
        (path := tmp_path / "findings.jsonl").write_text("")
        done = ask(syncs, {"plan_path": str(path), **(settings or {})}, audit=True, **options)
        done.findings = [json.loads(line) for line in path.read_text().splitlines()]
        done.brief = sorted((each["finding"], each["identifier"]) for each in done.findings)
        return done

    return audited
