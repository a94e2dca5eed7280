"""The three ways to prove who we are."""

import base64
import threading
import time
import uuid
from abc import ABC, abstractmethod
from typing import ClassVar
from urllib.parse import quote_plus, urlencode

from airship_client import answers, forms
from airship_client.errors import (
    AirshipError,
    Denied,
    ForeignAnswer,
    NoAnswer,
    ServerError,
    Unreachable,
    error_for,
)
from airship_client.hosts import Hosts
from airship_client.secrets import remember
from airship_client.transport import Transport

_ASSERTION_SECONDS = 300
_RENEW_AT_SHARE_OF_LIFE = 0.8


class Credentials(ABC):
    setting: ClassVar[str]
    advice: ClassVar[str]
    """What to check after a 401."""

    @abstractmethod
    def header(self, transport: Transport) -> str: ...

    def forget(self, refused_header: str) -> bool:
        """Drop a header that got a 401. True if a fresh one is worth trying."""
        return False


class MasterSecret(Credentials):
    setting = "master_secret"
    advice = "Check `app_key`, and that `master_secret` holds the master secret and not the app secret."

    def __init__(self, app_key: str, secret: str) -> None:
        self._header = _basic(app_key, secret)

    def header(self, transport: Transport) -> str:
        return self._header


class BearerToken(Credentials):
    setting = "access_token"
    advice = "Check that `access_token` belongs to the project of `app_key` and has not been revoked."

    def __init__(self, token: str) -> None:
        self._header = _bearer(token)

    def header(self, transport: Transport) -> str:
        return self._header


class OAuth(Credentials):
    setting = "client_id"
    advice = "Check that the OAuth client belongs to the project of `app_key`."

    def __init__(
        self,
        hosts: Hosts,
        app_key: str,
        client_id: str,
        *,
        client_secret: str | None = None,
        private_key: str | None = None,
    ) -> None:
        self._hosts = hosts
        self._subject = f"app:{app_key}"
        self._client_id = client_id
        # Unlike plain Basic authentication, OAuth URL-encodes both parts first (RFC 6749, 2.3.1).
        self._login = (
            _basic(quote_plus(client_id), quote_plus(remember(client_secret))) if client_secret else None
        )
        # Environment variables and YAML often carry a key's line breaks as a backslash and an n.
        self._private_key = remember(private_key or "").replace("\\n", "\n")
        self._lock = threading.Lock()
        self._header = ""
        self._renew_at = 0.0
        self.scopes: frozenset[str] | None = None
        """What the latest token may do, if Airship said."""

    def header(self, transport: Transport) -> str:
        with self._lock:
            if time.time() >= self._renew_at:
                self._renew(transport)
            return self._header

    def forget(self, refused_header: str) -> bool:
        with self._lock:
            if refused_header == self._header:  # Else another thread has renewed it already.
                self._renew_at = 0.0
        return True

    def _renew(self, transport: Transport) -> None:
        asked_at = time.time()
        try:
            answer = self._ask(transport)
        # The request that needed the token was never made, so it is not in doubt.
        except ForeignAnswer as error:
            error.may_have_arrived = False
            raise
        except (NoAnswer, ServerError) as error:
            raise Unreachable(f"Could not get an OAuth token. {error}") from None
        self._header = _bearer(str(answer["access_token"]))
        self._renew_at = asked_at + float(str(answer.get("expires_in") or 3600)) * _RENEW_AT_SHARE_OF_LIFE
        self.scopes = frozenset(str(answer["scope"]).split()) if answer.get("scope") else None

    def _ask(self, transport: Transport) -> dict[str, object]:
        headers = {"Accept": "application/json", "Content-Type": "application/x-www-form-urlencoded"}
        if self._login:
            headers["Authorization"] = self._login
        proof = {"sub": self._subject} if self._login else {"assertion": self._assertion()}
        form = urlencode({"grant_type": "client_credentials", **proof}).encode()
        response = transport.send("POST", self._hosts.tokens, "/token", headers, form, observed=False)
        from_airship = forms.token(response)
        if from_airship and forms.succeeded(response):
            return answers.body(response)
        error = error_for(response, from_airship)
        if error.transient:
            raise error
        secret = "client_secret" if self._login else "private_key"
        advice = f"Check `app_key`, `client_id` and `{secret}`. {self._hosts.region_advice}"
        raise Denied(response, advice, from_airship=from_airship)

    def _assertion(self) -> str:
        import jwt

        now = int(time.time())
        claims = {
            "iss": self._client_id,
            "sub": self._subject,
            "aud": f"{self._hosts.tokens}/token",
            "iat": now,
            "exp": now + _ASSERTION_SECONDS,
            "nonce": uuid.uuid4().hex,
        }
        try:
            return remember(jwt.encode(claims, self._private_key, "ES384", {"kid": self._client_id}))
        except (ValueError, TypeError, jwt.PyJWTError):
            raise AirshipError(
                "`private_key` is not a P-384 private key in PEM form. "
                "Paste the whole text of the key that Airship gave you, with its BEGIN and END lines."
            ) from None


def _basic(user: str, password: str) -> str:
    return "Basic " + remember(base64.b64encode(f"{user}:{remember(password)}".encode()).decode())


def _bearer(token: str) -> str:
    return "Bearer " + remember(token)
