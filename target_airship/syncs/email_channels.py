"""Email addresses, with their consent, attributes, tag groups and named user."""

import time
from collections.abc import Iterator, Sequence
from typing import Any

from target_airship.input.objects import Record
from target_airship.rows import dates, profile, values
from target_airship.rows import identifiers as ids
from target_airship.rows.binding import Binding
from target_airship.syncs import probes
from target_airship.syncs.base import Access, Api, Entry, Line, Refused, RowReader, accepted
from target_airship.syncs.profiles import ProfileSync

_CONSENTS = ("commercial", "transactional", "open_tracking", "click_tracking")


class EmailChannels(ProfileSync):
    type = "email_channels"
    access = Access("chn", other_scope=", and `nu` to associate named users")
    modes = ("upsert", "stream")
    identifiers = {"email_address": ids.email_address}
    fields = {
        **{f"{consent}_opted_{way}": dates.date for consent in _CONSENTS for way in ("in", "out")},
        **dict.fromkeys(("timezone", "locale_country", "locale_language"), values.trimmed(128)),
        "named_user_id": ids.named_user,
    }
    options = profile.ATTRIBUTES | profile.TAG_GROUPS

    def reader(self, binding: Binding) -> RowReader:
        read_profile, read_fields = self.profile.reader(binding), binding.fields(self.fields)
        now = int(time.time())

        def read(record: Record, address: str) -> Sequence[Line]:
            channel = _latest_consents(read_fields(record))
            return self.lines(
                {"channel": channel, **read_profile(record)}, now, channel.get("named_user_id", "")
            )

        return read

    def send(self, api: Api, batch: Sequence[Entry]) -> None:
        body = values.decode(batch[0].body)
        user = body["channel"].pop("named_user_id", None)
        body["channel"] |= {"type": "email", "address": batch[0].subject}
        if tags := body.pop("tags", None):
            body["tag_operations"] = {"set": tags}
        answer = accepted(api.post("/api/channels/email", body))
        if user:  # By ID and type, because a new channel cannot yet be found by its address.
            channel = {"channel_id": answer.get("channel_id", "<the new channel>"), "device_type": "email"}
            accepted(api.post("/api/named_users/associate", {**channel, "named_user_id": user}))
        for part in ("attributes", "tags"):
            try:
                accepted(answer.get(part) or {})
            except Refused as refusal:
                raise Refused(f"The channel's {part} were not set: {refusal}") from None

    def check(self, api: Api) -> Iterator[str]:
        probes.reach_channels(api)
        yield probes.DEFINITIONS


def _latest_consents(channel: dict[str, Any]) -> dict[str, Any]:
    """Airship takes one date of each kind at a time. In a tie, the person has opted out."""
    for consent in _CONSENTS:
        opted_in, opted_out = f"{consent}_opted_in", f"{consent}_opted_out"
        if opted_in in channel and opted_out in channel:
            del channel[opted_out if channel[opted_in] > channel[opted_out] else opted_in]
    return channel
