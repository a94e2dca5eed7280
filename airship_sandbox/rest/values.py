"""Values that many endpoints share."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from msgspec import Meta

from airship_sandbox.clock import parse_time
from airship_sandbox.shapes import Strict

UUID = re.compile(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.[^@\s]+")
MSISDN = re.compile(r"[1-9][0-9]{0,14}")
NAMED_USER_ID = re.compile(r"(?!\s).{1,128}(?<!\s)")
DATE_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?Z?")

Uuid = Annotated[str, Meta(pattern=rf"^{UUID.pattern}\Z")]
Email = Annotated[str, Meta(pattern=rf"^{EMAIL.pattern}\Z")]
Msisdn = Annotated[str, Meta(pattern=rf"^{MSISDN.pattern}\Z")]
NamedUserId = Annotated[str, Meta(pattern=rf"^{NAMED_USER_ID.pattern}\Z")]
DeviceType = Literal["ios", "android", "amazon", "web", "open", "email", "sms"]


class Campaigns(Strict):
    categories: Annotated[list[Annotated[str, Meta(max_length=64)]], Meta(min_length=1, max_length=10)]


def read_time(value: object) -> float:
    """A date-time in the one format that the API documents. Raises `ValueError`."""
    if not isinstance(value, str) or not DATE_TIME.fullmatch(value):
        raise ValueError(f"Unable to parse date: {value}")
    return parse_time(value)


def stored_time(value: str) -> str:
    """A date-time as Airship keeps and shows it: in whole seconds, with no `Z`. Raises `ValueError`."""
    read_time(value)
    return f"{value[:10]}T{value[11:19]}"


def platform_of(selector: str) -> str | None:
    """`ios` for `ios_channel`. Plain `channel` stands for any platform."""
    return selector.removesuffix("channel").removesuffix("_") or None


def strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)
