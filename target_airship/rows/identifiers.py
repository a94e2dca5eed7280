"""Converters for the values that say who a row is about, and which row it is."""

import re
from decimal import Decimal
from hashlib import blake2b
from typing import Any

from target_airship.rows import dates
from target_airship.rows.errors import BadValue
from target_airship.rows.values import Converter, finite, to_json, trimmed

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_UUID_LENGTH = 36
_EMAIL = re.compile(r"[^@\s,;<>]+@[^@\s,;<>.]+(\.[^@\s,;<>.]+)+")
# The `(0)` of `+44 (0) 7700 900123` is dialled only from inside the country.
_TRUNK_PREFIX = re.compile(r"^(\+?[0-9]{1,3})[ .-]?\(0\)")
_PHONE_PUNCTUATION = re.compile(r"^\+|[ ().-]")
_MSISDN = re.compile(r"[1-9][0-9]{1,14}")
_UNSAFE = re.compile("[\x00-\x1f\x7f\ufffd]")
_EXACT_DIGITS = 15
_FLOATS_SKIP_FROM = 2**53
_LONGEST_KEY = 200


def identifier(value: Any) -> str | None:
    kind = type(value)
    if kind is str:
        word: str = value.strip()
        if not (word.isascii() and word.isprintable()) and _UNSAFE.search(word):
            raise BadValue("holds a control character or a broken one", value)
        return word or None
    if kind is int:
        return str(value)
    if kind is Decimal and finite(value) == value.to_integral_value():
        if abs(value) >= (10**_EXACT_DIGITS if value.as_tuple().exponent > 0 else _FLOATS_SKIP_FROM):
            raise BadValue("is a rounded number, so may be someone else's ID; export it as text", value)
        return str(int(value))
    raise BadValue("is not text or a whole number", value)


def reference(longest: int) -> Converter:
    """The ID of something other than a person: any text, but 7.0 is 7, as it is in an identifier."""
    as_text = trimmed(longest)

    def convert(value: Any) -> Any:
        is_whole = type(value) is Decimal and finite(value) == value.to_integral_value()
        return as_text(identifier(value) if is_whole else value)

    return convert


def named_user(value: Any) -> str | None:
    word = identifier(value)
    if word and len(word) > 128:
        raise BadValue("is longer than 128 characters", value)
    return word


def named_user_in_path(*other_endpoints: str) -> Any:
    """For an ID that becomes part of a URL, where some would lead elsewhere however they are escaped."""
    unsafe = {".", "..", *other_endpoints}

    def convert(value: Any) -> str | None:
        if (word := named_user(value)) in unsafe:
            raise BadValue("is an ID that Airship's API would take for another address", value)
        return word

    return convert


def uuid(value: Any) -> str | None:
    word = (identifier(value) or "").lower()
    if word and not _UUID.fullmatch(word):
        raise BadValue("is not a UUID", value)
    return word or None


def email_address(value: Any) -> str | None:
    word = identifier(value)
    if word and (len(word) > 254 or not _EMAIL.fullmatch(word)):
        raise BadValue("is not an email address", value)
    return word


def msisdn(value: Any) -> str | None:
    word = _TRUNK_PREFIX.sub(r"\1", identifier(value) or "")
    digits = _PHONE_PUNCTUATION.sub("", word)
    # In `+49 (030) 901820` the 0 is no part of the number either, but in Italy's `+39 (06) 698` it is.
    if digits and ("(0" in word or not _MSISDN.fullmatch(digits)):
        raise BadValue("is not a phone number with its country code and no leading 0", value)
    return digits or None


def comparable(value: Any) -> str:
    """One spelling of a value, so that 7, 7.0 and "7" are the same key and match the same `where`.

    So are a time in any zone, and a UUID in any letter case.
    """
    kind = type(value)
    if kind is int:
        return str(value)
    if kind is str:
        word: str = value.strip()
        if "-" not in word:
            return word
        if len(word) == _UUID_LENGTH and not word.islower() and _UUID.fullmatch(word.lower()):
            return word.lower()
        when = word[4:5] == "-" and dates.recognised(word)
        return when.isoformat() if when else word
    if kind is Decimal and value.is_finite() and abs(value.adjusted()) < _LONGEST_KEY:
        digits = format(value, "f")
        return digits.rstrip("0").removesuffix(".") if "." in digits else digits
    return "" if value is None else to_json(value)


def storable(key: str) -> str:
    """Keys are kept readable, unless a database could not index them."""
    return key if len(key) <= _LONGEST_KEY and key.isprintable() else "#" + digest(key)


def digest(text: str) -> str:
    return blake2b(text.encode(), digest_size=16).hexdigest()
