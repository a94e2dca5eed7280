"""Audience selectors: from an expression to the devices that it reaches."""

import uuid
from typing import Any

from airship_sandbox.airship import Airship
from airship_sandbox.errors import invalid
from airship_sandbox.rest.values import NAMED_USER_ID, UUID, platform_of
from airship_sandbox.shapes import listed
from airship_sandbox.state.audience import Channel

CHANNEL_SELECTORS = "channel", "ios_channel", "android_channel", "amazon_channel", "open_channel"
ANY_PLATFORM = "any"

Devices = dict[str, Channel]


def reach(airship: Airship, selector: Any) -> Devices:
    """Checks the selector too. Changes nothing."""
    match selector:
        case "all":
            return _everyone(airship)
        case {"tag": str(tag), **rest} if set(rest) <= {"group"}:
            return _tagged(airship, str(rest.get("group", "device")), tag)
        case dict() if len(selector) == 1:
            [(kind, operand)] = selector.items()
            return _combined(airship, kind, operand)
    raise invalid("Not an audience selector that the sandbox knows", "audience")


def _combined(airship: Airship, kind: str, operand: Any) -> Devices:
    if kind.upper() == "NOT":
        excluded = reach(airship, operand)
        return {key: device for key, device in _everyone(airship).items() if key not in excluded}
    operands, compound = listed(operand), kind.upper() in ("AND", "OR")
    if not 1 <= len(operands) <= (10 if compound else 100):
        raise invalid(f"{kind} has too few or too many values", "audience")
    parts = [reach(airship, each) if compound else _atom(airship, kind, each) for each in operands]
    union = {key: device for part in parts for key, device in part.items()}
    if kind.upper() == "AND":
        return {key: device for key, device in union.items() if all(key in part for part in parts)}
    return union


def _atom(airship: Airship, kind: str, value: Any) -> Devices:
    if isinstance(value, str):
        if kind == "named_user" and NAMED_USER_ID.fullmatch(value):
            return _of_user(airship, value)
        if kind in CHANNEL_SELECTORS and UUID.fullmatch(value):
            return _of_channel(airship, value, platform_of(kind))
        if kind == "segment" and value in airship.project.segments:
            return reach(airship, airship.project.segments[value].criteria)
        if kind == "static_list" and value in airship.lists:
            return _of_list(airship, airship.lists[value].rows)
    raise invalid(f"Unknown or invalid {kind}: {value}", "audience")


def _of_user(airship: Airship, name: str) -> Devices:
    user = airship.named_users.get(name)
    if user and user.channels:
        return {key: airship.channels[key] for key in sorted(user.channels)}
    return _imagined(airship, str(uuid.uuid5(uuid.NAMESPACE_URL, name)), ANY_PLATFORM, name)


def _of_channel(airship: Airship, channel_id: str, platform: str | None) -> Devices:
    channel = airship.channels.get(channel_id.lower())
    if channel is None:
        return _imagined(airship, channel_id.lower(), platform or ANY_PLATFORM, None)
    return {channel.id: channel} if platform in (None, channel.device_type) else {}


def _of_list(airship: Airship, rows: list[list[str]]) -> Devices:
    devices: Devices = {}
    for kind, key, *_ in rows:
        devices |= (
            _of_user(airship, key) if kind == "named_user" else _of_channel(airship, key, platform_of(kind))
        )
    return devices


def _imagined(airship: Airship, channel_id: str, platform: str, name: str | None) -> Devices:
    if not airship.audience.imagine_devices:
        return {}
    consent = {"commercial_opted_in": "2020-01-01T00:00:00"}
    device = Channel(id=channel_id, device_type=platform, named_user_id=name, registration=consent, created=0)
    return {channel_id: device}


def _everyone(airship: Airship) -> Devices:
    devices = dict(airship.channels)
    for name in airship.named_users:
        devices |= _of_user(airship, name)
    return devices


def _tagged(airship: Airship, group: str, tag: str) -> Devices:
    def has_tag(device: Channel) -> bool:
        owner = airship.named_users.get(device.named_user_id or "", device)
        return tag in device.tags.get(group, ()) or tag in owner.tags.get(group, ())

    return {key: device for key, device in _everyone(airship).items() if has_tag(device)}
