from contextlib import closing

import pytest

from airship_client import pace
from target_airship import lanes
from target_airship.deliver import list_api
from tests.support import statements
from tests.target.harness import Target


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    monkeypatch.setattr(pace, "FIRST_DELAY_SECONDS", 0.002)
    monkeypatch.setattr(list_api, "FIRST_POLL_SECONDS", 0.01)
    monkeypatch.setattr(lanes, "WINDOW_SECONDS", 3600)  # One window, however slow the machine.


@pytest.fixture
def target(sandbox, tmp_path):
    with (
        statements.compiled_once(),
        closing(Target(sandbox, tmp_path, f"sqlite:///{tmp_path}/ledger.db")) as target,
    ):
        yield target
