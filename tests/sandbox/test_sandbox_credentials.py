import time
import uuid

import jwt
import pytest


def assertion(sandbox, key=None, **changes):
    now, credentials = int(time.time()), sandbox.credentials
    claims = {
        "iss": credentials.client_id,
        "aud": f"{sandbox.url}/token",
        "sub": f"app:{credentials.app_key}",
        "iat": now,
        "exp": now + 60,
        "nonce": str(uuid.uuid4()),
    }
    return jwt.encode(
        claims | changes, key or credentials.private_key, "ES384", {"kid": credentials.client_id}
    )


@pytest.mark.off_spec
@pytest.mark.parametrize(
    ("method", "path", "by"),
    [
        ("GET", "/api/channels", "app_secret"),
        ("GET", "/api/channels", "wrong_secret"),
        ("GET", "/api/channels", "rtds_token"),
        ("POST", "/api/events", "all_access_token"),
        ("POST", "/api/push", "audience_token"),
        ("POST", "/api/custom-events", "master_secret"),
        ("GET", "/api/content/templates", "all_access_token"),
        ("POST", "/api/journeys/trigger", "master_secret"),
    ],
)
def test_a_credential_of_the_wrong_kind_is_unauthorized(client, method, path, by):
    assert client.request(method, path, by=by).json() == {
        "ok": False,
        "error": "Unauthorized",
        "error_code": 40101,
    }


@pytest.mark.off_spec
def test_the_headers_must_be_right(client):
    assert client.get("/api/channels", headers={"Accept": "application/json"}).status_code == 406
    assert client.get("/api/channels", headers={"X-UA-Appkey": "another"}).status_code == 401
    assert (
        client.post("/api/custom-events", headers={"X-UA-Appkey": None}, by="audience_token").status_code
        == 400
    )
    assert client.post("/api/push", data="{}").status_code == 415


@pytest.mark.off_spec
def test_an_unknown_path_or_method_is_refused(client):
    assert (client.get("/api/nope").status_code, client.get("/api/push").status_code) == (404, 405)


@pytest.mark.off_spec
def test_an_oauth_token_serves_only_its_scopes(client):
    token = client.token(scope=["chn", "nu"])
    statuses = [
        client.get(f"/api/{name}", by=token).status_code for name in ("channels", "lists", "segments")
    ]
    assert statuses == [200, 403, 401]


def test_a_client_cannot_ask_for_more_than_it_has(sandbox, client):
    sandbox.credentials.client_scopes = {"nu"}
    assert client.ask_token(scope="psh").json()["error"] == "invalid_scope"
    assert client.ask_token(sub="app:another").json()["error"] == "unauthorized_client"


def test_a_token_ends_when_it_expires_or_is_revoked(sandbox, client):
    old = client.token()
    sandbox.clock.advance(3600)
    new = client.token()
    assert [client.get("/api/channels", by=token).status_code for token in (old, new)] == [401, 200]
    sandbox.credentials.revoke()
    assert client.get("/api/channels", by=new).status_code == 401


def test_an_assertion_buys_one_token(sandbox, client):
    signed = assertion(sandbox, scope="chn")
    assert client.get("/api/channels", by=client.token(assertion=signed)).status_code == 200
    assert client.ask_token(assertion=signed).json()["error"] == "invalid_grant"


@pytest.mark.parametrize("changes", [{"aud": "elsewhere"}, {"iss": "other"}, {"exp": 1}, {"exp": 2**32}])
def test_a_wrong_assertion_is_refused(sandbox, client, changes):
    assert client.ask_token(assertion=assertion(sandbox, **changes)).json()["error"] == "invalid_grant"


def test_an_assertion_signed_with_another_key_is_refused(sandbox, client):
    key = type(sandbox)().credentials.private_key
    assert client.ask_token(assertion=assertion(sandbox, key)).json()["error"] == "invalid_grant"
