"""Attributes, tag groups and channels of named users."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from airship_plugin.errors import SettingsError
from airship_plugin.settings import setting
from target_airship.input.objects import Record
from target_airship.model import Action, Change, Line, Novelty
from target_airship.rows import identifiers as ids
from target_airship.rows import profile, values
from target_airship.rows.binding import Binding
from target_airship.rows.errors import BadRow, BadValue
from target_airship.syncs import probes
from target_airship.syncs.api import Access, Answer, Api, Needless, Refused, Unknown, accepted, escaped
from target_airship.syncs.audiences import any_device_type
from target_airship.syncs.base import Content, RowReader, Strategy, subjects
from target_airship.syncs.declaring import Scope, identifying
from target_airship.syncs.notes import Notes
from target_airship.syncs.profiles import ATTRIBUTES, ON_EMPTY, TAG_GROUPS, ProfileSync
from target_airship.syncs.removals import OCCURRED, as_requests

_CHANNEL_PARTS = {"email_address": ids.email_address, "channel_id": ids.uuid, "device_type": any_device_type}
_CHANNEL_SHAPES = ({"email_address"}, {"channel_id"}, {"channel_id", "device_type"})
_WORTH_A_LIST = 10_000
_BACK_AGAIN = (
    "The user was uninstalled before and is in Airship again, and the row has changed. Whether it is a new request "
    "cannot be told: give the field `occurred` the time of each request."
)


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
    modes = {
        "upsert": Strategy.UPSERT,
        "update": Strategy.UPSERT,
        "mirror": Strategy.MIRROR,
        "remove": Strategy.REMOVE_ONCE,
        "stream": Strategy.FORWARD,
    }
    sends = Content.USERS
    identifiers = {"named_user_id": ids.named_user_in_path("tags", "associate", "disassociate", "uninstall")}
    fields = {"associate": _channels, "disassociate": _channels}
    removal_fields = OCCURRED
    options = (
        ATTRIBUTES
        | TAG_GROUPS
        | ON_EMPTY
        | {
            "on_remove": identifying(
                setting(
                    "string",
                    "What follows when no row names a user any more. Must be given in `mirror` and `remove` modes.",
                    enum=["nothing", "clear", "uninstall"],
                ),
                Scope.REMOVING,
            ),
            "max_uninstalls_per_run": identifying(
                setting("integer", "If more are due, nobody is uninstalled.", minimum=0, default=100)
            ),
        }
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        on_remove = self.settings.get("on_remove")
        if on_remove is None and self.mode in ("mirror", "remove"):
            raise SettingsError(
                f"`on_remove` must be given in `{self.mode}` mode: nothing, clear or uninstall."
            )
        if on_remove == "clear" and not (self.settings.get("attributes") or self.settings.get("tag_groups")):
            raise SettingsError("`on_remove: clear` has nothing to clear. Give `attributes` or `tag_groups`.")

    @property
    def takes_removals(self) -> bool:
        return self.settings.get("on_remove") in ("clear", "uninstall") and self.mode != "stream"

    @property
    def uninstalls(self) -> bool:
        return self.settings.get("on_remove") == "uninstall" and self.takes_removals

    @property
    def content(self) -> Content:
        return Content.UNINSTALLS if self.uninstalls else self.sends

    @property
    def last_actions(self) -> list[Action]:
        return [Action.REMOVE] if self.uninstalls else []

    @property
    def removals_are_objections(self) -> bool:
        return self.uninstalls

    def verb(self, action: Action) -> str:
        return "uninstall" if action is Action.REMOVE and self.uninstalls else action.value

    @property
    def may_remove_the_unknown(self) -> bool:
        return "all" in (self.settings.get("attributes"), self.settings.get("tag_groups"))

    def reader(self, binding: Binding, notes: Notes) -> RowReader:
        read_profile, read_channels = self.profile_reader(binding, notes), binding.fields(self.fields)
        if self.mode == "remove":
            removal = [Line()] if self.takes_removals else []
            return as_requests(binding, lambda record, user: removal)
        has_channels = any(map(binding.has, self.fields))
        if not (has_channels or self.takes_removals):
            self.require_a_map(binding)

        def read(record: Record, user: str) -> Sequence[Line]:
            body = read_profile(record)
            if has_channels:
                body |= read_channels(record)
                if any(channel in body.get("disassociate", ()) for channel in body.get("associate", ())):
                    raise BadRow("The same channel is in both `associate` and `disassociate`.")
            return self.lines(binding, record, body)

        return read

    def removal_request(self, notes: Notes) -> str:
        return values.to_json({} if self.uninstalls else self.profile(notes).cleared())

    def advice(self, sent: int) -> str | None:
        if sent < _WORTH_A_LIST or self.settings.get("tag_groups") or self.mode == "stream":
            return None
        return (
            f"That took {sent:,} requests. An `attribute_list` with `changed_only: true` would take one upload, for "
            "users who exist and attributes that are not JSON."
        )

    def share(self, change: Change) -> Hashable:
        return "uninstall" if self._is_plain_uninstall(change) else change.id

    def batch_size(self, change: Change) -> int:
        return 100 if self._is_plain_uninstall(change) else 1

    def send(self, api: Api, batch: Sequence[Change]) -> Answer:
        change = batch[0]
        if self._is_plain_uninstall(change):
            return accepted(api.post("/api/named_users/uninstall", {"named_user_id": subjects(batch)}))
        if change.removes and self.uninstalls:
            raise (
                Unknown(_BACK_AGAIN)
                if probes.user_exists(api, change.subject)
                else Needless("already uninstalled")
            )
        if self.mode in ("update", "remove") and not probes.user_exists(api, change.subject):
            if change.removes:  # Clearing a user who is not there would create them.
                return {}
            raise Unknown("Airship has no such named user, and `update` mode creates none.")
        if body := values.decode(change.request):
            return accepted(api.post(f"/api/named_users/{escaped(change.subject)}", _request(body)))
        if change.removes:
            raise Refused(
                "There is nothing to clear: `all` has matched no column. List the attributes instead."
            )
        raise Needless("later rows about the user have set all that it would")

    def _is_plain_uninstall(self, change: Change) -> bool:
        """A `remove` row that has merely changed may be a new request, or the old one with a new status."""
        is_ambiguous = self.mode == "remove" and change.novelty is Novelty.CHANGED and not change.occurred
        return change.removes and self.uninstalls and not is_ambiguous

    def check(self, api: Api) -> Iterator[str]:
        probes.reach_named_users(api)
        yield probes.DEFINITIONS


def linked_channels(body: str) -> list[str]:
    """The addresses and channel IDs that a line's body associates with its user."""
    return [
        each.get("email_address") or each["channel_id"] for each in values.decode(body).get("associate", ())
    ]


def _request(body: dict[str, Any]) -> dict[str, Any]:
    if "attributes" in body:
        body["attributes"] = profile.attribute_operations(body["attributes"])
    if "tags" in body:
        body["tags"] = {"set": body["tags"]}
    return body
