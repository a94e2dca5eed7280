from collections.abc import Iterator

import pytest

from airship_sandbox import Sandbox


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "off_spec: sends the sandbox requests that are wrong on purpose")


@pytest.fixture
def sandbox() -> Iterator[Sandbox]:
    with Sandbox() as sandbox:
        yield sandbox
