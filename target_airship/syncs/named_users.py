"""Attributes, tag groups and channels of named users."""

import time
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

from airship_plugin.errors import SettingsError
from airship_plugin.settings import setting
from target_airship.input.objects import Record
from target_airship.rows import identifiers as ids
from target_airship.rows import profile, values
from target_airship.rows.binding import Binding
from target_airship.rows.errors import BadRow, BadValue
from target_airship.syncs import probes
from target_airship.syncs.audiences import any_device_type
from target_airship.syncs.base import (
    Access,
    Api,
    Entry,
    Line,
    Refused,
    RowReader,
    Unknown,
    accepted,
    subjects,
)
from target_airship.syncs.profiles import ProfileSync

_CHANNEL_PARTS = {"email_address": ids.email_address, "channel_id": ids.uuid, "device_type": any_device_type}
_CHANNEL_SHAPES = ({"email_address"}, {"channel_id"}, {"channel_id", "device_type"})


def _channels(value: Any) -> list[dict[str, str]] | None:
    return [
        _channel(each) for each in values.parsed([value] if isinstance(value, dict) else value, list)
    ] or None


def _channel(given: Any) -> dict[str, str]:
    parts = {name.lower(): part for name, part in given.items() if part} if isinstance(given, dict) else {}
    if set(parts) <= set(_CHANNEL_PARTS):
        channel = {name: found for name in sorted(parts) if (found := _CHANNEL_PARTS[name](parts[name]))}
        if set(channel) in _CHANNEL_SHAPES:
            return channel
    raise BadValue("must list {email_address} or {channel_id, device_type} objects", given)


class NamedUsers(ProfileSync):
    type = "named_users"
    access = Access("nu")
    modes = ("upsert", "update", "mirror", "remove", "stream")
    identifiers = {"named_user_id": ids.named_user_in_path("tags", "associate", "disassociate", "uninstall")}
    fields = {"associate": _channels, "disassociate": _channels}
    options = {
        **profile.ATTRIBUTES,
        **profile.TAG_GROUPS,
        **profile.ON_EMPTY,
        "on_remove": setting(
            "string",
            "What follows when no row names a user any more. Must be given in `mirror` and `remove` modes.",
            enum=["nothing", "clear", "uninstall"],
        ),
        "max_uninstalls_per_run": setting(
            "integer", "If more are due, nobody is uninstalled.", minimum=0, default=100
        ),
    }

    def __init__(self, settings: Mapping[str, Any]) -> None:
        super().__init__(settings)
        on_remove = settings.get("on_remove")
        if on_remove is None and self.mode in ("mirror", "remove"):
            raise SettingsError(
                f"`on_remove` must be given in `{self.mode}` mode: nothing, clear or uninstall."
            )
        if on_remove == "clear" and not (settings.get("attributes") or settings.get("tag_groups")):
            raise SettingsError("`on_remove: clear` has nothing to clear. Give `attributes` or `tag_groups`.")
        self.takes_removals = on_remove in ("clear", "uninstall")
        self.uninstalls = on_remove == "uninstall"

    @property
    def may_remove_the_unknown(self) -> bool:
        return "all" in (self.settings.get("attributes"), self.settings.get("tag_groups"))

    def reader(self, binding: Binding) -> RowReader:
        read_profile, read_channels = self.profile.reader(binding), binding.fields(self.fields)
        if self.mode == "remove":
            removal: list[Line] = [("", self.settings["on_remove"], 0, "")]
            return lambda record, user: removal if self.takes_removals else ()
        has_channels = any(map(binding.has, self.fields))
        if not (has_channels or self.takes_removals):
            self.require_a_map(binding)
        now = int(time.time())

        def read(record: Record, user: str) -> Sequence[Line]:
            body = read_profile(record)
            if has_channels:
                body |= read_channels(record)
                if any(channel in body.get("disassociate", ()) for channel in body.get("associate", ())):
                    raise BadRow("The same channel is in both `associate` and `disassociate`.")
            return self.lines(body, now)

        return read

    def share(self, entry: Entry) -> Hashable:
        return "uninstall" if entry.removes and self.uninstalls else entry.id

    def batch_size(self, entry: Entry) -> int:
        return 100 if entry.removes and self.uninstalls else 1

    def send(self, api: Api, batch: Sequence[Entry]) -> None:
        entry = batch[0]
        if entry.removes and self.uninstalls:
            accepted(api.post("/api/named_users/uninstall", {"named_user_id": subjects(batch)}))
        elif self.mode in ("update", "remove") and not probes.user_exists(api, entry.subject):
            if not entry.removes:  # Clearing a user who is not there would create them.
                raise Unknown("Airship has no such named user, and `update` mode creates none.")
        elif body := self.profile.cleared() if entry.removes else values.decode(entry.body):
            accepted(api.post(f"/api/named_users/{probes.escaped(entry.subject)}", _request(body)))
        else:
            raise Refused(
                "There is nothing to clear: `all` has matched no column. List the attributes instead."
            )

    def check(self, api: Api) -> Iterator[str]:
        probes.reach_named_users(api)
        yield probes.DEFINITIONS


def _request(body: dict[str, Any]) -> dict[str, Any]:
    if "attributes" in body:
        body["attributes"] = profile.attribute_operations(body["attributes"])
    if "tags" in body:
        body["tags"] = {"set": body["tags"]}
    return body
