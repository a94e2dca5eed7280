"""Attributes and tag groups of existing channels."""

from collections.abc import Hashable, Iterator, Sequence

from target_airship.input.objects import Record
from target_airship.model import Change, Line
from target_airship.rows import identifiers as ids
from target_airship.rows import profile, values
from target_airship.rows.binding import Binding
from target_airship.syncs import probes
from target_airship.syncs.api import Access, Answer, Api, accepted
from target_airship.syncs.audiences import any_device_type, attribute_audience, tag_audience
from target_airship.syncs.base import RowReader, Strategy, subjects
from target_airship.syncs.notes import Notes
from target_airship.syncs.profiles import ATTRIBUTES, ON_EMPTY, TAG_GROUPS, ProfileSync


class Channels(ProfileSync):
    type = "channels"
    access = Access("chn")
    modes = {"update": Strategy.UPSERT, "stream": Strategy.FORWARD}
    takes_several_requests = True
    identifiers = {"channel_id": ids.uuid}
    fields = {"device_type": any_device_type}
    options = ATTRIBUTES | TAG_GROUPS | ON_EMPTY

    def reader(self, binding: Binding, notes: Notes) -> RowReader:
        self.require_a_map(binding)
        read_profile, read_device = (
            self.profile_reader(binding, notes),
            binding.fields(self.fields, ["device_type"]),
        )

        def read(record: Record, channel: str) -> Sequence[Line]:
            device, body = read_device(record), read_profile(record)
            return self.lines(binding, record, body and device | body)

        return read

    def share(self, change: Change) -> Hashable:
        return change.request

    def batch_size(self, change: Change) -> int:
        return 100 if '"attributes":' in change.request else 1000

    def send(self, api: Api, batch: Sequence[Change]) -> Answer:
        body, channels = values.decode(batch[0].request), subjects(batch)
        if tags := body.get("tags"):
            audience = {tag_audience(body["device_type"]): channels}
            accepted(api.post("/api/channels/tags", {"audience": audience, "set": tags}))
        if attributes := body.get("attributes"):
            audience = {attribute_audience(body["device_type"]): channels}
            operations = profile.attribute_operations(attributes)
            accepted(api.post("/api/channels/attributes", {"audience": audience, "attributes": operations}))
        return {}

    def check(self, api: Api) -> Iterator[str]:
        probes.reach_channels(api)
        yield probes.DEFINITIONS
