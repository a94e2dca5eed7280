import pytest

from tests.docs.manual import Terminal


@pytest.fixture
def terminal(sandbox, tmp_path):
    return Terminal(sandbox, tmp_path)
