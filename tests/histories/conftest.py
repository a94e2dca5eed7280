import pytest

from survival.histories.terminal import Terminal
from tests.histories.media import EMAIL, SMS


@pytest.fixture
def target(sandbox, tmp_path):
    """Unlike the one in tests/target, it allows no first run unless a test says so."""
    with Terminal(sandbox, tmp_path, f"sqlite:///{tmp_path}/ledger.db") as terminal:
        yield terminal


@pytest.fixture(params=[EMAIL, SMS], ids=["email", "sms"])
def medium(request):
    return request.param
