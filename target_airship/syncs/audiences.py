"""How each of Airship's endpoints names a channel of a given device type."""

from target_airship.rows import values

_APPS = ("ios", "android", "amazon")

any_device_type = values.one_of((*_APPS, "web", "email", "sms", "open"))


def tag_audience(device_type: str | None) -> str:
    return f"{device_type}_channel" if device_type in _APPS else "channel"


def attribute_audience(device_type: str | None) -> str:
    """Events name their channel in the same way."""
    return "web_channel" if device_type == "web" else tag_audience(device_type)
