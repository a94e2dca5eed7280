"""Attributes and tag groups of existing channels."""

import time
from collections.abc import Hashable, Iterator, Sequence

from target_airship.input.objects import Record
from target_airship.rows import identifiers as ids
from target_airship.rows import profile, values
from target_airship.rows.binding import Binding
from target_airship.syncs import probes
from target_airship.syncs.audiences import attribute_audience, tag_audience
from target_airship.syncs.base import Access, Api, Entry, Line, RowReader, accepted, subjects
from target_airship.syncs.profiles import ProfileSync


class Channels(ProfileSync):
    type = "channels"
    access = Access("chn")
    modes = ("update", "stream")
    identifiers = {"channel_id": ids.uuid}
    fields = {"device_type": values.one_of(("ios", "android", "amazon", "web", "email", "open"))}
    options = profile.ATTRIBUTES | profile.TAG_GROUPS | profile.ON_EMPTY

    def reader(self, binding: Binding) -> RowReader:
        self.require_a_map(binding)
        read_profile, read_device = self.profile.reader(binding), binding.fields(self.fields, ["device_type"])
        now = int(time.time())

        def read(record: Record, channel: str) -> Sequence[Line]:
            device, body = read_device(record), read_profile(record)
            return self.lines(body and device | body, now)

        return read

    def share(self, entry: Entry) -> Hashable:
        return entry.body

    def batch_size(self, entry: Entry) -> int:
        return 100 if '"attributes":' in entry.body else 1000

    def send(self, api: Api, batch: Sequence[Entry]) -> None:
        body, channels = values.decode(batch[0].body), subjects(batch)
        if tags := body.get("tags"):
            audience = {tag_audience(body["device_type"]): channels}
            accepted(api.post("/api/channels/tags", {"audience": audience, "set": tags}))
        if attributes := body.get("attributes"):
            audience = {attribute_audience(body["device_type"]): channels}
            operations = profile.attribute_operations(attributes)
            accepted(api.post("/api/channels/attributes", {"audience": audience, "attributes": operations}))

    def check(self, api: Api) -> Iterator[str]:
        probes.reach_channels(api)
        yield probes.DEFINITIONS
