"""A message's payload, as it was given to Airship's API → the name, title and text that a person would know it by."""

from base64 import b64decode
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from tap_airship_rtds.repair import looks_sound, repaired

# A dot steps into an object, or into each object of a list. Where several places hold text, the first wins.
_PUSHES = ("", "push", "outcome.push", "variants.push")  # A push, a schedule, an automation, an A/B test.
_PLATFORMS = ("ios", "android", "amazon", "web", "email", "sms", "mms", "open::*")
_PARTS = ("notification", *(f"notification.{platform}" for platform in _PLATFORMS), "message", "in_app")
_FIELDS = ("", "template.fields")
_TITLES = ("title", "alert.title", "subject")
_TEXTS = ("alert", "alert.body", "plaintext_body", "fallback_text", "body", "html_body")


class MessageText(NamedTuple):
    name: str | None = None
    title: str | None = None
    text: str | None = None


def message_text(payload: str) -> MessageText:
    """`payload` is JSON in base64. All three are None if it cannot be decoded, as when Airship trimmed it."""
    return text_of(decoded(payload))


def decoded(payload: str) -> Any:
    try:
        data = b64decode(payload + "==", altchars=b"-_")  # Airship may leave the padding off.
        with suppress(msgspec.DecodeError):
            if looks_sound(data):
                return msgspec.json.decode(data)
        return msgspec.json.decode(repaired(data))
    except (ValueError, RecursionError):
        return None


def text_of(root: Any) -> MessageText:
    pushes = list(_found([root], _PUSHES))
    parts = list(_found(_found(pushes, _PARTS), _FIELDS))
    return MessageText(
        name=_first_text([root], ["name"]) or _first_text(pushes, ["options.message_name"]),
        title=_first_text(parts, _TITLES),
        text=_first_text(parts, _TEXTS),
    )


def categories_of(root: Any) -> list[str] | None:
    found = _found(_found([root], _PUSHES), ["campaigns.categories"])
    return list(dict.fromkeys(each for each in found if isinstance(each, str))) or None


def _first_text(values: Iterable[Any], paths: Iterable[str]) -> str | None:
    return next((each for each in _found(values, paths) if isinstance(each, str) and each), None)


def _found(values: Iterable[Any], paths: Iterable[str]) -> Iterator[Any]:
    return (each for value in values for path in paths for each in _at(value, path))


def _at(value: Any, path: str) -> Iterator[Any]:
    key, _, rest = path.partition(".")
    if isinstance(value, list):
        yield from _found(value, [path])
    elif not path:
        yield value
    elif isinstance(value, dict) and key in value:
        yield from _at(value[key], rest)
    elif isinstance(value, dict) and key == "open::*":
        yield from _found((item for name, item in value.items() if name.startswith("open::")), [rest])
