"""Custom events."""

import time
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from msgspec import Raw

from target_airship.input.objects import Record
from target_airship.model import (
    CLOCK_SLACK_SECONDS,
    DAY,
    Change,
    Line,
)
from target_airship.rows import dates, values
from target_airship.rows import identifiers as ids
from target_airship.rows.binding import Binding, reader
from target_airship.rows.profile import map_setting
from target_airship.syncs import probes
from target_airship.syncs.api import (
    Access,
    Answer,
    Api,
)
from target_airship.syncs.audiences import any_device_type, attribute_audience
from target_airship.syncs.base import RowReader
from target_airship.syncs.declaring import identifying
from target_airship.syncs.notes import Notes
from target_airship.syncs.once import OnceSync, firing, once_options

_LONGEST = 255
_OLDEST_SECONDS = 90 * DAY - 900  # Airship's limit, less the time that a request may take to get there.

_text = values.trimmed(_LONGEST)


def _name(value: Any) -> str | None:
    return _text(value.lower() if type(value) is str else value)


class CustomEvents(OnceSync):
    type = "custom_events"
    access = Access("evt", credentials=("access_token", "client_id"))
    modes = firing("upsert", "stream")
    identifiers = {"named_user_id": ids.named_user, "channel_id": ids.uuid}
    fields = {
        "event_name": _name,
        "value": values.number,
        "occurred": dates.moment,
        "session_id": ids.uuid,
        **dict.fromkeys(("unique_id", "transaction", "interaction_id"), ids.reference(_LONGEST)),
        "interaction_type": _text,
        "event_properties": values.json_object(_LONGEST),
        "device_type": any_device_type,
    }
    companions = {"device_type": "channel_id"}
    has_natural_key = False
    options = {
        "properties": identifying(map_setting("The event's properties")),
        **once_options(initial="send", in_doubt="resend"),
    }

    @property
    def lifetime(self) -> int:
        return _OLDEST_SECONDS

    def too_old(self) -> str:
        return "older than the 90 days that Airship accepts"

    def too_early(self) -> str:
        column = self.settings.get("columns", {}).get("occurred") or "occurred"
        return f"Column `{column}` is in the future; no zone means UTC."

    def reader(self, binding: Binding, notes: Notes) -> RowReader:
        read_fields = binding.fields(self.fields, required=["event_name"])
        any_value = values.any_json(_LONGEST)
        read_properties = reader(
            [(name, column, any_value) for name, column in binding.mapped("properties").items()]
        )
        for_users = binding.identifier == "named_user_id"

        def read(record: Record, subject: str) -> Sequence[Line]:
            body = read_fields(record)
            body["name"] = body.pop("event_name")
            user = "named_user_id" if for_users else attribute_audience(body.pop("device_type", None))
            event: dict[str, Any] = {"user": {user: subject}, "body": body}
            at = 0
            if occurred := body.pop("occurred", None):
                at = max(1, int(occurred.timestamp()))
                # Airship refuses a time just ahead of its own clock. Given none, it takes the present.
                if not 0 < at - time.time() <= CLOCK_SLACK_SECONDS:
                    event["occurred"] = dates.stamp(occurred)
            properties = read_properties(record)
            if "event_properties" in body:
                properties = body.pop("event_properties") | properties
            if properties:
                body["properties"] = properties
            return (Line(request=values.to_json(event), occurred=at),)

        return read

    def share(self, change: Change) -> Hashable:
        return None

    def batch_size(self, change: Change) -> int:
        return 100

    def send(self, api: Api, batch: Sequence[Change]) -> Answer:
        return self.fire(api, "/api/custom-events", [Raw(change.request) for change in batch])

    def check(self, api: Api) -> Iterator[str]:
        if api.credentials.setting == "access_token":  # The same roles allow both.
            probes.reach_named_users(api)
        yield "that Airship takes its events: there is no way to try without sending one"
