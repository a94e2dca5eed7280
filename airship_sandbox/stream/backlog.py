"""A made-up day in the life of a shop's app: varied events of about 1 KB, the same for the same seed."""

import base64
import zlib
from collections.abc import Iterable, Iterator
from functools import lru_cache
from random import Random
from typing import Any

import msgspec

from airship_sandbox.clock import rest_time

Entry = tuple[bytes, str, int, float]  # Line, type, shard, time of arrival.
Json = dict[str, Any]

USUAL_MIX = {
    "SEND": 30, "OPEN": 16, "CLOSE": 14, "CUSTOM": 18, "CONTROL": 2, "PUSH_BODY": 1,
    "RICH_DELIVERY": 3, "RICH_READ": 2, "RICH_DELETE": 1, "WEB_CLICK": 2, "WEB_SESSION": 3,
    "IN_APP_MESSAGE_DISPLAY": 4, "IN_APP_MESSAGE_RESOLUTION": 3, "IN_APP_MESSAGE_EXPIRATION": 1,
}  # fmt: skip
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


class Backlog:
    """Devices and bodies are encoded once and then paired at random, so a million events take seconds."""

    def __init__(self, seed: str, count: int, types: Iterable[str] | None) -> None:
        self._dice = dice = Random(seed)
        self._count = count
        mix = {kind: USUAL_MIX.get(kind, 5) for kind in types or USUAL_MIX}
        self._pushes = [self._push() for _ in range(min(count // 20 + 1, 200))]
        kinds = dice.choices(list(mix), list(mix.values()), k=min(count, 30_000))
        self._bodies = [(kind, _members({"body": self._body(kind), "type": kind})) for kind in kinds]
        people = range(min(count // 5 + 1, 5_000))
        self._apps = [_members(self._app(number)) for number in people]
        self._others = {"PUSH_BODY": [b""]}
        self._others["COMPLIANCE"] = [_members(self._inbox(number)) for number in people]
        browsers = [_members(self._browser(number)) for number in people]
        self._others |= {"WEB_CLICK": browsers, "WEB_SESSION": browsers}

    def entries(self, offsets: Iterable[str], until: float, span: float) -> Iterator[Entry]:
        random = self._dice.random
        for number, offset in enumerate(offsets):
            kind, body = self._bodies[number % len(self._bodies)]
            devices = self._others.get(kind, self._apps)
            arrival = until - span * (1 - number / self._count)
            processed = arrival - random() * 2  # Airship's times are only roughly in order.
            event_id = self._uuid()
            envelope = (
                f'"id":"{event_id}","offset":"{offset}",'
                f'"occurred":"{_stamp(processed - random() * 5)}","processed":"{_stamp(processed)}"'
            )
            line = b"{%b%b%b}\n" % (envelope.encode(), devices[int(random() * len(devices))], body)
            yield line, kind, zlib.crc32(event_id.encode()), arrival

    def _uuid(self) -> str:
        digits = self._dice.randbytes(16).hex()
        return f"{digits[:8]}-{digits[8:12]}-4{digits[13:16]}-a{digits[17:20]}-{digits[20:]}"

    def _push(self) -> Json:
        push: Json = {"push_id": self._uuid(), "campaigns": {"categories": self._dice.sample(CATEGORIES, 2)}}
        if self._dice.random() < 0.5:
            push |= {"group_id": self._uuid(), "variant_id": self._dice.randint(1, 3)}
        return push

    def _app(self, number: int) -> Json:
        pick, channel = self._dice.choice, self._uuid()
        platform = pick(list(MODELS))
        attributes = {
            "app_package_name": "com.example.shop",
            "app_version": f"7.{self._dice.randrange(12)}.0",
            "device_model": pick(MODELS[platform]),
            "device_os": pick(["14", "15", "17.5", "18.1"]),
            "background_push_enabled": pick(["true", "false"]),
        }
        device = {
            f"{platform.lower()}_channel": channel,
            "channel": channel,
            "device_type": platform,
            "identifiers": {"com.example.install_id": self._uuid()},
            "attributes": attributes | self._locale(),
        }
        return self._owned(device, number)

    def _browser(self, number: int) -> Json:
        name = self._dice.choice(["chrome", "firefox", "safari"])
        attributes = {"web_browser_name": name, "web_browser_type": "desktop", **self._locale()}
        return self._owned({"channel": self._uuid(), "device_type": "WEB", "attributes": attributes}, number)

    def _inbox(self, number: int) -> Json:
        kind, address = ("EMAIL", f"user-{number}@example.com") if number % 2 else ("SMS", f"1555{number:07}")
        return {"device": {"channel": self._uuid(), "device_type": kind, "delivery_address": address}}

    def _locale(self) -> Json:
        country, language, zone, utc_offset = self._dice.choice(PLACES)
        return {
            "locale_country_code": country,
            "locale_language_code": language,
            "locale_timezone": str(utc_offset),
            "iana_timezone": zone,
            "push_opt_in": "true",
            "ua_sdk_version": "18.4.1",
        }

    def _owned(self, device: Json, number: int) -> Json:
        """The named user may be in `user`, in `device`, in both or in neither."""
        name = {"named_user_id": f"user-{number}"}
        in_user, in_device = self._dice.random() < 0.8, self._dice.random() < 0.5
        user = {"contact_id": self._uuid(), **(name if in_user else {})}
        return {"device": device | (name if in_device else {}), "user": user}

    def _body(self, kind: str) -> Json:
        pick = self._dice.choice
        push, session = pick(self._pushes), {"session_id": self._uuid()}
        match kind:
            case "SEND":
                return {**push, "alerting": True}
            case "PUSH_BODY":
                payload = msgspec.json.encode({"audience": "all", "notification": {"alert": pick(PRODUCTS)}})
                return {
                    **push,
                    "resource": "PUSH",
                    "trimmed": False,
                    "payload": base64.b64encode(payload).decode(),
                }
            case "OPEN" | "WEB_SESSION":
                return session | self._attribution(push)
            case "CUSTOM":
                return session | self._shopping() | self._attribution(push)
            case "IN_APP_MESSAGE_RESOLUTION":
                outcome = pick(["MESSAGE_CLICK", "USER_DISMISSED", "TIMED_OUT"])
                return {**push, **session, "type": outcome, "duration": self._dice.randrange(15_000)}
            case "IN_APP_MESSAGE_EXPIRATION":
                return {**push, **session, "type": "EXPIRED"}
            case "IN_APP_MESSAGE_DISPLAY":
                return push | session
            case "CONTROL" | "WEB_CLICK" | "RICH_DELIVERY" | "RICH_READ" | "RICH_DELETE":
                return push
            case "SCREEN_VIEWED":
                return {
                    **session,
                    "viewed_screen": pick(CATEGORIES),
                    "duration": self._dice.randrange(60_000),
                }
            case "COMPLIANCE":
                return {"event_type": "registration", "properties": {"registration_type": "create"}}
            case _:
                return session

    def _attribution(self, push: Json) -> Json:
        choices: list[Json] = [{}, {"triggering_push": push}, {"last_delivered": push}]
        return self._dice.choice([*choices, {"triggering_push": push, "last_delivered": self._pushes[0]}])

    def _shopping(self) -> Json:
        pick = self._dice.choice
        return {
            "name": pick(["purchased", "added_to_cart", "browsed", "starred_product"]),
            "value": self._dice.randrange(100, 50_000) / 100,
            "transaction": self._uuid(),
            "properties": {
                "sku": f"SKU-{self._dice.randrange(100_000):05}",
                "description": pick(PRODUCTS),
                "quantity": self._dice.randint(1, 4),
                "currency": pick(["USD", "EUR", "JPY"]),
            },
        }


def _members(fields: Json) -> bytes:
    """An object's members, ready to follow others."""
    return b"," + msgspec.json.encode(fields)[1:-1]


_second = lru_cache(maxsize=64)(rest_time)


def _stamp(moment: float) -> str:
    return f"{_second(int(moment))}.{int(moment % 1 * 1000):03}Z"
