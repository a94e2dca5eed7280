"""The parts of an Airship event that become columns, and how one line is decoded into them."""

from collections.abc import Callable
from datetime import datetime
from functools import cache
from typing import Annotated, Any, TypeVar, get_args

import msgspec
from msgspec import Meta, Raw, Struct

Key = Annotated[str, Meta(min_length=1, max_length=512)]  # Far longer would not fit in a database's index.
Time = Annotated[datetime, Meta(tz=True)]
BigInt = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]


class Campaigns(Struct, gc=False):
    categories: list[str] | None = None


class Push(Struct, gc=False):
    push_id: str | None = None
    group_id: str | None = None
    variant_id: int | str | None = None
    experiment_id: str | None = None
    campaigns: Campaigns | None = None
    time: Time | None = None


class ListChanges(Struct, gc=False):
    enrolled: list[str] | None = None
    canceled: list[str] | None = None


class Unread(Struct, gc=False):
    """An object that is not decoded. A field can hold a column's value in one type of event, and this in another."""


class Body(Push, gc=False):
    triggering_push: Push | None = None
    last_delivered: Push | None = None
    session_id: str | None = None
    name: str | None = None
    value: Any = None  # Declared as a float, it would lose digits.
    properties: dict[str, Raw] | None = None  # Only passed on, so not worth decoding.
    source: str | None = None
    transaction: str | None = None
    customer_id: str | None = None
    interaction_id: str | None = None
    interaction_type: str | None = None
    alerting: bool | None = None
    type: str | None = None
    app_defined_id: str | None = None
    button_id: str | None = None
    button_description: str | None = None
    button_group: str | None = None
    duration: BigInt | None = None
    time_sent: Time | None = None
    time_expired: Time | None = None
    resource: str | None = None
    payload: str | None = None
    trimmed: bool | None = None
    event_type: str | None = None
    identifiers: dict[str, Raw] | None = None
    status: str | None = None
    reason: str | None = None
    open_tracking: bool | None = None
    click_tracking: bool | None = None
    decay: bool | None = None
    enrolled: list[str] | None = None
    canceled: list[str] | None = None
    current: list[str] | Unread | None = None
    scope: str | None = None
    subscription_lists: ListChanges | None = None


class Attributes(Struct, gc=False):
    app_package_name: str | None = None
    app_version: str | None = None
    device_os: str | None = None
    device_model: str | None = None
    locale_language_code: str | None = None
    locale_country_code: str | None = None
    iana_timezone: str | None = None
    push_opt_in: str | bool | None = None


class Device(Struct, gc=False):
    channel: str | None = None
    device_type: str | None = None
    named_user_id: str | None = None
    named_user: str | None = None
    delivery_address: str | None = None
    attributes: Attributes | None = None


class User(Struct, gc=False):
    named_user_id: str | None = None
    contact_id: str | None = None


class Experiment(Struct, gc=False):
    experiment_id: str | None = None
    variant_id: int | str | None = None


class Event(Struct, gc=False):
    id: Key | BigInt | None = None
    offset: Key | BigInt | None = None
    type: str | None = None
    occurred: Time | None = None
    processed: Time | None = None
    device: Device | None = None
    user: User | None = None
    body: Body | None = None
    experiment_id: str | None = None
    experiments: Experiment | None = None


_S = TypeVar("_S", bound=Struct)


@cache
def _decoder(kind: Any) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(kind, float_hook=Raw)  # As text, a fraction keeps every digit.


decode: Callable[[bytes], Event] = _decoder(Event).decode
"""Fast, and refuses the whole event over one field of the wrong type."""


def decode_leniently(text: bytes | Raw, kind: type[_S]) -> _S:
    """Leaves out each field of the wrong type. Refuses only what is not a JSON object."""
    given = _decoder(dict[str, Raw]).decode(text)
    types = _field_types(kind)
    return kind(**{name: decode_field(given[name], types[name]) for name in given.keys() & types.keys()})


def decode_field(text: Raw, kind: Any) -> Any:
    """None if it is of another type."""
    try:
        return _decoder(kind).decode(text)
    except msgspec.ValidationError:
        structs = [each for each in get_args(kind) if isinstance(each, type) and issubclass(each, Struct)]
        return decode_leniently(text, structs[0]) if structs and bytes(text).startswith(b"{") else None


@cache
def _field_types(kind: type[Struct]) -> dict[str, Any]:
    return {field.name: field.type for field in msgspec.structs.fields(kind)}
