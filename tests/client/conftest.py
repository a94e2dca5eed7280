from contextlib import ExitStack, closing

import pytest

from airship_client import pace
from airship_client.client import Client
from airship_client.credentials import BearerToken, MasterSecret, OAuth
from airship_client.hosts import Hosts


@pytest.fixture
def connect(sandbox, monkeypatch):
    """Makes clients of the sandbox, which retry twice and hardly wait."""
    monkeypatch.setattr(pace, "FIRST_DELAY_SECONDS", 0.001)
    hosts, keys = Hosts.of("us", sandbox.url), sandbox.credentials

    def make(by="master_secret"):
        if by == "oauth":
            credentials = OAuth(hosts, keys.app_key, keys.client_id, client_secret=keys.client_secret)
        elif by == "master_secret":
            credentials = MasterSecret(keys.app_key, keys.master_secret)
        else:
            credentials = BearerToken(getattr(keys, by, by))
        return clients.enter_context(closing(Client(keys.app_key, hosts, credentials, max_retries=2)))

    with ExitStack() as clients:
        yield make
