"""The project's credentials, and who may call what."""

from __future__ import annotations

import base64
import secrets
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from urllib.parse import unquote_plus

from airship_sandbox.clock import Clock
from airship_sandbox.errors import Refusal

SCOPES = frozenset({"att", "chn", "cnt", "evt", "jny", "lst", "nu", "pln", "psh", "rpt", "sch", "tpl"})


class Kind(StrEnum):
    NONE = "none"
    APP_SECRET = "app_secret"
    MASTER_SECRET = "master_secret"
    ALL_ACCESS = "all_access_token"
    AUDIENCE = "audience_token"
    RTDS = "rtds_token"
    OAUTH = "oauth_token"
    OAUTH_CLIENT = "oauth_client"


@dataclass(frozen=True, slots=True)
class Caller:
    kind: Kind
    scopes: frozenset[str] = frozenset()
    expires: float = float("inf")


NOBODY = Caller(Kind.NONE)


class Access:
    """The credentials that an endpoint takes. OAuth is one of them if the endpoint has a scope."""

    def __init__(self, *kinds: Kind, scope: str | None = None) -> None:
        self.kinds = frozenset(kinds)
        self.scope = scope

    def check(self, caller: Caller) -> None:
        if caller.kind is Kind.OAUTH and self.scope:
            if self.scope not in caller.scopes:
                raise Refusal(403, f"The token lacks the scope {self.scope}.")
        elif caller.kind not in self.kinds:
            raise Refusal(401)


@dataclass
class Credentials:
    clock: Clock
    # Airship's own client insists on 22 characters for these three.
    app_key: str = "sandbox-app-key-000001"
    app_secret: str = "sandbox-app-secret-001"
    master_secret: str = "sandbox-master-secret1"
    all_access_token: str = "sandbox-all-access-token"
    audience_token: str = "sandbox-audience-token"
    rtds_token: str = "sandbox-rtds-token"
    client_id: str = "sandbox-client-id"
    client_secret: str = "sandbox-client-secret"
    client_scopes: frozenset[str] = SCOPES
    token_lifetime: int = 3600

    def __post_init__(self) -> None:
        self.issued: dict[str, Caller] = {}
        self.revoked: set[str] = set()
        self.nonces: set[str] = set()

    @cached_property
    def private_key(self) -> str:
        """The OAuth client's ES384 key as PEM, made on first use."""
        from cryptography.hazmat.primitives.asymmetric import ec
        from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

        key = ec.generate_private_key(ec.SECP384R1())
        return key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode()

    @cached_property
    def public_key(self) -> bytes:
        from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat, load_pem_private_key

        key = load_pem_private_key(self.private_key.encode(), password=None).public_key()
        return key.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)

    def as_dict(self) -> dict[str, str]:
        names = ("app_key", "app_secret", "master_secret", "all_access_token", "audience_token", "rtds_token")
        return {name: getattr(self, name) for name in (*names, "client_id", "client_secret", "private_key")}

    def issue(self, scopes: frozenset[str]) -> str:
        token = f"sandbox-oauth-{secrets.token_urlsafe(24)}"
        self.issued[token] = Caller(Kind.OAUTH, scopes, self.clock.now() + self.token_lifetime)
        return token

    def revoke(self, *tokens: str) -> None:
        """Revoke these bearer tokens or, given none, every OAuth token issued so far."""
        self.revoked.update(tokens or list(self.issued))

    def identify(self, authorization: str) -> Caller:
        scheme, _, value = authorization.partition(" ")
        if scheme == "Basic":
            return self._by_password(value)
        if scheme == "Bearer" and value not in self.revoked:
            return self._by_token(value)
        return NOBODY

    def _by_password(self, encoded: str) -> Caller:
        try:
            user, _, password = base64.b64decode(encoded, validate=True).decode().partition(":")
        except ValueError:
            return NOBODY
        kinds = {
            (self.app_key, self.master_secret): Kind.MASTER_SECRET,
            (self.app_key, self.app_secret): Kind.APP_SECRET,
        }
        if (unquote_plus(user), unquote_plus(password)) == (self.client_id, self.client_secret):
            return Caller(Kind.OAUTH_CLIENT)  # OAuth URL-encodes both (RFC 6749, 2.3.1).
        return Caller(kinds.get((user, password), Kind.NONE))

    def _by_token(self, token: str) -> Caller:
        if caller := self.issued.get(token):
            return caller if self.clock.now() < caller.expires else NOBODY
        kinds = {
            self.all_access_token: Kind.ALL_ACCESS,
            self.audience_token: Kind.AUDIENCE,
            self.rtds_token: Kind.RTDS,
        }
        return Caller(kinds.get(token, Kind.NONE))
