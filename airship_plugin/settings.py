"""The settings that both plugins take, and the pieces from which each declares its own."""

from typing import Any

Schema = dict[str, Any]

_HEADER_SAFE = {"pattern": r"^[!-~]+$", "patternMeans": "plain ASCII with no spaces"}


def setting(kind: str | list[str], description: str, **keywords: Any) -> Schema:
    return {"type": kind, "description": description, **keywords}


def secret(description: str, **keywords: Any) -> Schema:
    return setting("string", description, secret=True, writeOnly=True, **keywords)


def token(description: str) -> Schema:
    """A secret that travels in a header."""
    return secret(description, **_HEADER_SAFE)


def closed(properties: dict[str, Schema], *required: str) -> Schema:
    """An object in which an unknown key is a mistake."""
    return {
        "type": "object",
        "properties": properties,
        "required": [*required],
        "additionalProperties": False,
    }


PROJECT_SETTINGS = {
    "app_key": setting("string", "The app key of your Airship project.", **_HEADER_SAFE),
    "region": setting("string", "Where the project is hosted.", enum=["us", "eu"], default="us"),
    "api_url": setting(
        "string", "Replaces every Airship host, for a proxy or the sandbox. Plain http is for loopback only."
    ),
}
