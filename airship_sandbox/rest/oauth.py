"""OAuth tokens, for a client secret or a signed assertion."""

import time
from urllib.parse import parse_qs

from airship_sandbox.airship import Airship
from airship_sandbox.credentials import Credentials, Kind
from airship_sandbox.errors import Refusal
from airship_sandbox.routing import Call, Reply, Route
from airship_sandbox.shapes import listed

FORM = "application/x-www-form-urlencoded"
Fields = dict[str, list[str]]


class Denied(Refusal):
    """The token service speaks OAuth's errors, not Airship's."""

    def __init__(self, error: str, description: str, status: int = 400) -> None:
        super().__init__(status)
        self.envelope = {"error": error, "error_description": description}


def issue_token(airship: Airship, call: Call) -> Reply:
    credentials, fields = airship.credentials, _form(call)
    if "assertion" in fields:
        fields = _claims(credentials, call, fields["assertion"][0])
    elif call.caller.kind is not Kind.OAUTH_CLIENT:
        raise Denied("invalid_client", "Client authentication failed.", 401)
    if "sub" not in fields:
        raise Denied("invalid_request", "sub is required.")
    if _words(fields["sub"]) != {f"app:{credentials.app_key}"}:
        raise Denied("unauthorized_client", "The client may not act for this subject.")
    scopes = _words(fields.get("scope", [])) or frozenset(credentials.client_scopes)
    if beyond := scopes.difference(credentials.client_scopes):
        raise Denied("invalid_scope", f"The client lacks the scopes {' '.join(sorted(beyond))}.")
    body = {
        "access_token": credentials.issue(scopes),
        "token_type": "Bearer",
        "scope": " ".join(sorted(scopes)),
        "expires_in": credentials.token_lifetime,
    }
    return Reply(200, body, {"Content-Type": "application/json", "Cache-Control": "no-store"})


def _form(call: Call) -> Fields:
    if not any(
        kind in call.headers.get("Accept", "*/*") for kind in ("*/*", "application/json", FORM, "text/plain")
    ):
        raise Denied("invalid_request", "Unsupported Accept header.", 406)
    if not call.headers.get("Content-Type", "").startswith(FORM):
        raise Denied("invalid_request", f"The Content-Type must be {FORM}.")
    fields = parse_qs(call.body.decode(errors="replace"))
    if fields.get("grant_type") != ["client_credentials"]:
        raise Denied("unsupported_grant_type", "grant_type must be client_credentials.")
    return fields


def _claims(credentials: Credentials, call: Call, assertion: str) -> Fields:
    import jwt  # Slow to import, and seldom needed.

    if "Authorization" in call.headers:
        raise Denied("invalid_request", "Send an assertion or an Authorization header, not both.")
    try:
        token = jwt.decode_complete(
            assertion,
            credentials.public_key,
            algorithms=["ES384"],
            audience=f"{call.origin}/token",
            issuer=credentials.client_id,
            options={"require": ["exp", "iat", "sub", "nonce"]},
        )
    except jwt.InvalidTokenError as error:
        raise Denied("invalid_grant", str(error)) from None
    claims, nonce = token["payload"], str(token["payload"]["nonce"])
    if token["header"].get("kid") != credentials.client_id:
        raise Denied("invalid_grant", "kid must be the client ID.")
    # By the real clock, so that a test which moves time to expire a token can still get the next one.
    if float(claims["exp"]) > time.time() + 600:
        raise Denied("invalid_grant", "The assertion must expire within 10 minutes.")
    if not 1 <= len(nonce) <= 50 or nonce in credentials.nonces:
        raise Denied("invalid_grant", "The nonce must be new, and of 1 to 50 characters.")
    credentials.nonces.add(nonce)
    return {"sub": [claims["sub"]], "scope": listed(claims.get("scope", []))}


def _words(values: list[str]) -> frozenset[str]:
    return frozenset(" ".join(map(str, values)).split())


ROUTES = [Route("POST", "/token", issue_token, access=None, media_type=None)]
