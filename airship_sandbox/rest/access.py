"""The combinations of credentials that the REST endpoints take."""

from airship_sandbox.credentials import Access, Kind


def audience(scope: str | None) -> Access:
    return Access(Kind.MASTER_SECRET, Kind.ALL_ACCESS, Kind.AUDIENCE, scope=scope)


def audience_or_app(scope: str) -> Access:
    """Endpoints that a phone may call also take the app secret."""
    return Access(Kind.APP_SECRET, *audience(scope).kinds, scope=scope)
