"""What the ledgers `upgrade-1.*.sql` hold: a sync of every type and kind of mode, and some awkward ones.

Each sync has a stream and users of its own, so that one run can serve them all and a request shows whose it is.
"""

import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field

from tests.target.harness import SEGMENT, TEMPLATE, lines, record, schema, state

DELIVERED, REJECTED, IN_DOUBT, WAITING, NEW = [0, 1, 2], 3, 4, 5, 6
"""What became of the rows, by number. In a mirror, the removal of the last delivered row is waiting too."""

DECIMAL = {"type": ["string"], "format": "singer.decimal"}


@dataclass(frozen=True)
class Scene:
    name: str
    options: dict
    cells: Callable[[str, int], dict] = lambda who, number: {}
    """A row's own columns, from its user and its number."""
    key: str = "id"
    types: dict = field(default_factory=dict)

    @property
    def sync(self):
        return {"name": self.name, "stream": self.name, **self.options}

    @property
    def is_mirror(self):
        return self.options["mode"] == "mirror"

    @property
    def is_message(self):
        return self.options["type"] in ("templated_push", "push", "sequence")

    @property
    def fires(self):
        return self.is_message or self.options["type"] == "custom_events"

    def user(self, number):
        return f"{self.name}--{number}"

    def row(self, number):
        who = self.user(number)
        is_sound = number != REJECTED
        return {
            "id": number,
            "named_user_id": who if is_sound else "\t\x01",
            "who": who,
            "segment_id": SEGMENT if is_sound else "none",
            **self.cells(who, number),
        }

    def messages(self, numbers, *, whole):
        rows = [self.row(number) | ({"_row_count": len(numbers)} if whole else {}) for number in numbers]
        columns = {column: {} for column in self.row(0)} | self.types
        if whole:
            columns["_row_count"] = {}
        return lines(schema(columns, [self.key], self.name), *(record(row, self.name) for row in rows))


def given(scenes, numbers, *, mirrored=None, whole=False):
    """One input for all the scenes. Mirrors get the whole model `mirrored`, if there is one."""
    parts = (
        scene.messages(mirrored or numbers, whole=True)
        if scene.is_mirror
        else scene.messages(numbers, whole=whole)
        for scene in scenes
    )
    return "".join(parts) + lines(state())


def touched(scene, result):
    """The rows that the run's writes were about, as often as a request named them."""
    pattern = re.compile(rf"(?<![\w-]){scene.name}--(\d+)")
    found = (set(pattern.findall(each.path + _text(each.body))) for each in result.writes if each.applied)
    return sorted(int(number) for numbers in found for number in numbers)


def _text(body):
    return (zlib.decompress(body, wbits=31) if body.startswith(b"\x1f\x8b") else body).decode()


def _channel(who, number):
    return {"channel_id": f"11111111-0000-4000-8000-{number:012}" if number != REJECTED else "none"}


def _address(who, number):
    return {"email_address": f"{who}@example.com", "commercial_opted_in": "2025-01-01T00:00:00Z"}


def _in_modes(name, modes, options, **others):
    return [Scene(f"{name}_{mode}", {**options, "mode": mode}, **others) for mode in modes.split()]


_CITY = {"attributes": {"city": "who"}}
_PROFILES = {"type": "named_users", **_CITY}
_TAGS = {"type": "tags", "values": {"group": "loyalty", "tags": "vip"}}
_NEWS = {"type": "subscription_lists", "values": {"lists": "newsletter", "scopes": "email"}}
_EVENTS = {"type": "custom_events", "mode": "upsert", "values": {"event_name": "purchased"}}
_WELCOME = {"type": "templated_push", "mode": "upsert", "values": {"template_id": TEMPLATE}}
_SEQUENCE = {"type": "sequence", "values": {"triggering_id": "welcome"}}
_SEND = {"initial": "send"}

ORDINARY = [
    *_in_modes("profiles", "upsert stream", _PROFILES),
    *_in_modes("clear", "mirror remove", {**_PROFILES, "on_remove": "clear"}),
    *_in_modes("uninstall", "mirror", {**_PROFILES, "on_remove": "uninstall"}),
    *_in_modes("uninstall", "remove", {"type": "named_users", "on_remove": "uninstall"}),
    *_in_modes(
        "devices",
        "update stream",
        {"type": "channels", "values": {"device_type": "ios"}, **_CITY},
        cells=_channel,
    ),
    *_in_modes("emails", "upsert stream", {"type": "email_channels"}, cells=_address),
    *_in_modes("tags", "mirror upsert remove stream", _TAGS),
    *_in_modes("news", "mirror upsert remove stream", _NEWS),
    *_in_modes("members", "mirror", {"type": "static_list"}),
    *_in_modes("scores", "upsert", {"type": "attribute_list", **_CITY}),
    *_in_modes("events", "upsert stream", _EVENTS),
    *_in_modes("pushes", "upsert mirror stream", _WELCOME | _SEND),
    *_in_modes("broadcasts", "upsert mirror", {"type": "push", "body": "old {{ row.who }}", **_SEND}),
    *_in_modes("sequences", "upsert mirror stream", _SEQUENCE | _SEND),
]
"""These have rejected and waiting rows, and the messages have rows in doubt."""


def _uuid_key(who, number):
    return {"id": f"ABCDEF00-0000-4000-8000-{number:012}"}


def _decimal_key(who, number):
    return {"id": f"{number + 40}.00"}


def _decimal_user(who, number):
    return {"named_user_id": f"{number + 40}.00" if number else "7"}


_DECIMAL_USERS = {"cells": _decimal_user, "key": "named_user_id", "types": {"named_user_id": DECIMAL}}
_PAID = {"cells": lambda who, number: {"paid": True}, "types": {"paid": {"type": ["boolean"]}}}
_NAMED_IN_THE_PUSH = {**_WELCOME, "personalization": ["who"]}

READ_DIFFERENTLY = [
    Scene("uuid_pushes", _WELCOME, _uuid_key),
    Scene("uuid_events", _EVENTS, _uuid_key),
    Scene("uuid_stream", {**_WELCOME, "mode": "stream"}, _uuid_key),
    Scene("uuid_mirror", {**_WELCOME, "mode": "mirror"}, _uuid_key),
    Scene("decimal_key_pushes", _WELCOME, _decimal_key, types={"id": DECIMAL}),
    Scene("decimal_key_events", _EVENTS, _decimal_key, types={"id": DECIMAL}),
    Scene("decimal_user_pushes", _NAMED_IN_THE_PUSH, **_DECIMAL_USERS),
    Scene("sheet_pushes", _WELCOME, lambda who, number: {"__sdc_row": number + 2}, key="__sdc_row"),
    Scene("paid_pushes", {**_WELCOME, "where": {"paid": 1}}, **_PAID),
    Scene("paid_events", {**_EVENTS, "where": {"paid": 1}}, **_PAID),
]
"""Events and messages whose delivered rows look new, unless the upgrade allows for how they were read."""

UUID_PROFILES = Scene("uuid_profiles", {**_PROFILES, "mode": "mirror", "on_remove": "uninstall"}, _uuid_key)
UUID_TAGS = Scene("uuid_tags", {**_TAGS, "mode": "upsert"}, _uuid_key)
DECIMAL_PROFILES = Scene("decimal_profiles", UUID_PROFILES.options, **_DECIMAL_USERS)
PAID_ERASURES = Scene(
    "paid_erasures",
    {"type": "named_users", "mode": "remove", "on_remove": "uninstall", "where": {"paid": 1}},
    **_PAID,
)
CURRENT = Scene("current_update", {**_PROFILES, "mode": "update"})
SETTLED = [*READ_DIFFERENTLY, UUID_PROFILES, UUID_TAGS, DECIMAL_PROFILES, PAID_ERASURES, CURRENT]
"""These have only delivered rows."""

RECORDING = Scene("recording", _WELCOME)
"""Its first run had no proof, so it is still recording."""
UNNAMED = {"stream": "unnamed", **_TAGS, "mode": "mirror"}
UNNAMED_SCENE = Scene("unnamed", UNNAMED)

BY_NAME = {scene.name: scene for scene in ORDINARY}
