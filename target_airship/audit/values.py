"""Whether an attribute is what was sent. Airship converts a value to the attribute's type, which we cannot see."""

from decimal import Decimal
from typing import Any

from target_airship.rows import dates, values
from target_airship.rows.errors import BadValue


def is_same(sent: Any, found: Any) -> bool:
    if sent == found:
        return True
    # Airship may show the expiry that it gave the value.
    if isinstance(sent, dict) and isinstance(found, dict):
        return _is_same_json(sent | {"exp": None}, found | {"exp": None})
    if isinstance(sent, str) and isinstance(found, str):
        when, shown = dates.recognised(sent), dates.recognised(found)
        return bool(when and shown and dates.stamp(when) == dates.stamp(shown))
    return _is_same_number(sent, found)


def has_expired(sent: Any, now: int) -> bool:
    """A JSON value with its own `exp` is meant to go."""
    return isinstance(sent, dict) and isinstance(expiry := sent.get("exp"), int | Decimal) and expiry <= now


def _is_same_json(sent: Any, found: Any) -> bool:
    if isinstance(sent, dict) and isinstance(found, dict):
        return sent.keys() == found.keys() and all(_is_same_json(sent[name], found[name]) for name in sent)
    if isinstance(sent, list) and isinstance(found, list):
        return len(sent) == len(found) and all(map(_is_same_json, sent, found))
    return bool(sent == found) or (str not in (type(sent), type(found)) and _is_same_number(sent, found))


def _is_same_number(sent: Any, found: Any) -> bool:
    """Either may be written as text, and Airship may have rounded ours to a double."""
    try:
        ours, theirs = values.number(sent), values.number(found)
    except BadValue:
        return False
    return ours is not None and theirs in (ours, Decimal(repr(float(Decimal(ours)))))
