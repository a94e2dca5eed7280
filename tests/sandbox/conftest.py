from collections.abc import Iterator

import pytest

from airship_sandbox import Sandbox
from tests.support.raw_client import RawClient


@pytest.fixture
def client(sandbox: Sandbox) -> Iterator[RawClient]:
    with RawClient(sandbox.url, sandbox.credentials.as_dict()) as client:
        yield client
