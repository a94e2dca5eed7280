"""The shop's customers, devices and purchases, drawn at random."""

from random import Random
from typing import Any

from airship_sandbox.stream.campaigns import Channel

Json = dict[str, Any]

PLACES = [
    ("US", "en", "America/Chicago", -21600),
    ("GB", "en", "Europe/London", 0),
    ("FR", "fr", "Europe/Paris", 3600),
    ("BR", "pt", "America/Sao_Paulo", -10800),
    ("JP", "ja", "Asia/Tokyo", 32400),
]
MODELS = {"IOS": ["iPhone14,5", "iPhone16,1", "iPad13,4"], "ANDROID": ["Pixel 8", "SM-S918B", "moto g54"]}
PRODUCTS = ["Trail shoes", "Crème brûlée torch", 'Monitor, 27"', "抹茶セット", "Party hats 🎉", "Rain jacket"]
CATEGORIES = ["welcome", "winback", "weekly", "cart", "loyalty", "sale"]
SMS_SENDER = "15550100"


class Dice(Random):
    def uuid(self) -> str:
        digits = self.randbytes(16).hex()
        return f"{digits[:8]}-{digits[8:12]}-4{digits[13:16]}-a{digits[17:20]}-{digits[20:]}"


def device_of(dice: Dice, customer: int, channel: Channel, *, named: bool = True) -> Json:
    """An event's `device` and `user`. Airship may put the named user in either, or in both."""
    match channel:
        case "email":
            device = _address(dice, "EMAIL", f"user-{customer}@example.com")
        case "sms":
            device = _address(dice, "SMS", f"1555{customer:07}") | {"identifiers": {"sender": SMS_SENDER}}
        case "web":
            device = _browser(dice)
        case _:
            device = _app(dice)
    name = {"named_user_id": f"user-{customer}"} if named else {}
    in_user, in_device = dice.choice([(name, {}), (name, name), (name, name), ({}, name)])
    return {"device": device | in_device, "user": {"contact_id": dice.uuid(), **in_user}}


def shopping(dice: Dice, name: str) -> Json:
    """A custom event's body."""
    return {
        "name": name,
        "value": dice.randrange(100, 50_000) / 100,
        "transaction": dice.uuid(),
        "source": "SDK",
        "properties": {
            "sku": f"SKU-{dice.randrange(100_000):05}",
            "description": dice.choice(PRODUCTS),
            "quantity": dice.randint(1, 4),
            "currency": dice.choice(["USD", "EUR", "JPY"]),
        },
    }


def _address(dice: Dice, kind: str, address: str) -> Json:
    return {"channel": dice.uuid(), "device_type": kind, "delivery_address": address}


def _browser(dice: Dice) -> Json:
    name = dice.choice(["chrome", "firefox", "safari"])
    attributes = {"web_browser_name": name, "web_browser_type": "desktop", **_locale(dice)}
    return {"channel": dice.uuid(), "device_type": "WEB", "attributes": attributes}


def _app(dice: Dice) -> Json:
    channel, platform = dice.uuid(), dice.choice(list(MODELS))
    attributes = {
        "app_package_name": "com.example.shop",
        "app_version": f"7.{dice.randrange(12)}.0",
        "device_model": dice.choice(MODELS[platform]),
        "device_os": dice.choice(["14", "15", "17.5", "18.1"]),
        "background_push_enabled": dice.choice(["true", "false"]),
        "location_permission": dice.choice(["NOT_ALLOWED", "ALWAYS_ALLOWED"]),
    }
    return {
        f"{platform.lower()}_channel": channel,
        "channel": channel,
        "device_type": platform,
        "identifiers": {"com.example.install_id": dice.uuid()},
        "attributes": attributes | _locale(dice),
    }


def _locale(dice: Dice) -> Json:
    country, language, zone, utc_offset = dice.choice(PLACES)
    return {
        "locale_country_code": country,
        "locale_language_code": language,
        "locale_timezone": str(utc_offset),
        "iana_timezone": zone,
        "push_opt_in": "true",
        "ua_sdk_version": "18.4.1",
    }
