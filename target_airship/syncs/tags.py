"""Tags on named users or channels. Tags that the sync did not add are never touched."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from airship_client.errors import Invalid
from target_airship.input.objects import Record
from target_airship.rows import identifiers as ids
from target_airship.rows import values
from target_airship.rows.binding import Binding
from target_airship.rows.errors import BadValue
from target_airship.rows.profile import tag_list
from target_airship.syncs import probes
from target_airship.syncs.audiences import any_device_type, tag_audience
from target_airship.syncs.base import (
    Access,
    Api,
    Entry,
    Kind,
    Line,
    Refused,
    RowReader,
    RowSync,
    accepted,
    subjects,
)

_group_name = values.trimmed(128)


def _group(value: Any) -> str | None:
    if (name := _group_name(value)) and name.startswith("ua_"):
        raise BadValue("is one of Airship's own tag groups, which start with `ua_`", value)
    return name


class Tags(RowSync):
    type = "tags"
    kind = Kind.MEMBERSHIP
    access = Access("nu", other_scope=", or `chn` for channels")
    modes = ("mirror", "upsert", "remove", "stream")
    mode_must_be_given = True
    identifiers = {"named_user_id": ids.named_user, "channel_id": ids.uuid}
    fields = {"group": _group, "tags": tag_list, "device_type": any_device_type}
    companions = {"device_type": "channel_id"}
    key_fields = ("group", "tags")
    items_field = "tags"
    delivery_order = ("item", "body")
    takes_removals = True

    def reader(self, binding: Binding) -> RowReader:
        read_fields = binding.fields(self.fields, required=["group"], present=["tags"])
        for_users = binding.identifier == "named_user_id"

        def lines(record: Record) -> list[Line]:
            found = read_fields(record)
            endpoint = "named_users" if for_users else "channels"
            audience = "named_user_id" if for_users else tag_audience(found.get("device_type"))
            return [
                (values.to_json([endpoint, found["group"], tag]), audience, 0, "")
                for tag in found.get("tags", ())
            ]

        return binding.remembering(self.fields, lines)

    def share(self, entry: Entry) -> Hashable:
        return entry.action, entry.item, entry.body

    def batch_size(self, entry: Entry) -> int:
        return 1000

    def send(self, api: Api, batch: Sequence[Entry]) -> None:
        first = batch[0]
        endpoint, group, tag = values.decode(first.item)
        request = {
            "audience": {first.body: subjects(batch)},
            "remove" if first.removes else "add": {group: [tag]},
        }
        try:
            accepted(api.post(f"/api/{endpoint}/tags", request))
        except Invalid as error:
            if "tag group" in error.reason.lower():
                raise Refused(error.reason) from None
            raise

    def check(self, api: Api) -> Iterator[str]:
        by_channel = self.settings.get("identifier") == "channel_id" or self.settings.get("columns", {}).get(
            "channel_id"
        )
        (probes.reach_channels if by_channel else probes.reach_named_users)(api)
        yield probes.DEFINITIONS
