"""Phone numbers, with their consent, attributes, tag groups and named user."""

from collections.abc import Callable, Sequence
from typing import Any

from target_airship.input.objects import Record
from target_airship.model import Change, Line, choice, opts_in, time_of
from target_airship.rows import identifiers as ids
from target_airship.rows import profile
from target_airship.rows.binding import Binding
from target_airship.rows.errors import BadValue
from target_airship.syncs import consent
from target_airship.syncs.api import Answer, Api, Needless, accepted, airship_time, escaped
from target_airship.syncs.base import RowReader
from target_airship.syncs.consent import LOCALE, Choices, ConsentSync, consent_of
from target_airship.syncs.notes import Notes

_SMS = ""  # Its one topic: the fields are plainly `opted_in` and `opted_out`.
_SENDER = {"sms_sender": ids.named_user_in_path()}
_NORTH_AMERICAN_DIGITS = 11
_FEWEST_DIGITS = 8


def _number(value: Any) -> str | None:
    """Ten digits with no `+` are a North American number without its country code far more often than not."""
    if not (digits := ids.msisdn(value)):
        return None
    fewest = (
        _FEWEST_DIGITS if str(value).lstrip().startswith("+") and digits[0] != "1" else _NORTH_AMERICAN_DIGITS
    )
    if len(digits) < fewest:
        raise BadValue(
            "has too few digits for a number with its country code; if it has one, put + first", value
        )
    return digits


class SmsChannels(ConsentSync):
    type = "sms_channels"
    device_type, noun = "sms", "number"
    topics = (_SMS,)
    identifiers = {"msisdn": _number}
    fields = _SENDER | consent.date_fields(topics) | consent.CHANNEL_FIELDS
    key_fields = ("sms_sender",)

    def reader(self, binding: Binding, notes: Notes) -> RowReader:
        read_profile, read_fields = (
            self.profile_reader(binding, notes),
            binding.fields(self.fields, ["sms_sender"]),
        )

        def read(record: Record, number: str) -> Sequence[Line]:
            channel = self.with_latest_dates(read_fields(record))
            body = {"channel": channel, **read_profile(record)}
            return self.lines(
                binding, record, body, item=channel.pop("sms_sender"), owner=channel.get("named_user_id", "")
            )

        return read

    def place_reader(self, binding: Binding) -> Callable[[Record], tuple[str, str]]:
        read_sender = binding.fields(_SENDER, ["sms_sender"])
        return lambda record: (read_sender(record)["sms_sender"], "{}")

    @staticmethod
    def describe_item(item: str) -> dict[str, str]:
        return {"sender": item}

    def send_row(self, api: Api, change: Change, body: dict[str, Any], latest: Choices) -> Answer:
        known, channel = consent_of(change), _look_up(api, change)
        wish = latest.get(_SMS, 0)
        obstacle = _obstacle(channel, wish, known.choices.get(_SMS, 0))
        locale = {name: body["channel"][name] for name in LOCALE if name in body["channel"]}
        if not obstacle and opts_in(wish) and wish and not (channel and channel.get("opt_in")):
            request = _place(change) | consent.dated(latest) | locale | consent.registration(body)
            answer = api.post("/api/channels/sms", request)
            known.choices, known.opted_in_at = latest, airship_time(api)
            if change.owner:
                self.link(api, answer.get("channel_id", "<the new channel>"), change.owner)
            return consent.require_all_parts(accepted(answer))
        if channel and not opts_in(wish) and wish > known.choices.get(_SMS, 0):
            self._opt_out(api, change, channel, wish)
        known.choices = {_SMS: max(wish, known.choices.get(_SMS, 0), _last_stop(channel))}
        if channel:
            self._update(api, change, channel, body, locale)
        if obstacle:
            raise Needless(obstacle)
        return {}

    def opt_out(self, api: Api, change: Change, choices: Choices) -> list[Answer]:
        if channel := _look_up(api, change):
            self._opt_out(api, change, channel, choices[_SMS])
        return [channel] if channel else []

    def _opt_out(self, api: Api, change: Change, channel: Answer, wish: int) -> None:
        """Airship takes no date, so an opt-out would also undo a later JOIN.

        The date of an opt-in that we sent may be that of our request, and so shows nothing.
        """
        joined_at = 0 if consent_of(change).opted_in_at else consent.epoch(channel.get("opt_in_date") or "")
        if joined_at <= time_of(wish):
            accepted(api.post("/api/channels/sms/opt-out", _place(change)))

    def _update(
        self, api: Api, change: Change, channel: Answer, body: dict[str, Any], locale: dict[str, str]
    ) -> None:
        """By requests that cannot touch consent."""
        audience = {"audience": {"channel": [channel["channel_id"]]}}
        if any(channel.get(name) != value for name, value in locale.items()):
            accepted(api.put(f"/api/channels/sms/{escaped(channel['channel_id'])}", _place(change) | locale))
        if change.owner and channel.get("named_user_id") != change.owner:
            self.link(api, channel["channel_id"], change.owner)
        if tags := body.get("tags"):
            accepted(api.post("/api/channels/tags", audience | {"set": tags}))
        if attributes := body.get("attributes"):
            operations = profile.attribute_operations(attributes)
            accepted(api.post("/api/channels/attributes", audience | {"attributes": operations}))


def _place(change: Change) -> dict[str, Any]:
    return {"msisdn": change.subject, "sender": change.item}


def _look_up(api: Api, change: Change) -> Answer | None:
    return consent.channel_at(api, f"/api/channels/sms/{change.subject}/{escaped(change.item)}")


def _last_stop(channel: Answer | None) -> int:
    date = channel and not channel.get("opt_in") and channel.get("opt_out_date")
    return choice(consent.epoch(date), opts_in=False) if date else 0


def _obstacle(channel: Answer | None, wish: int, acted_on: int) -> str | None:
    """Why a row cannot have its way. Registering a number with any `opted_in` at all may undo a STOP."""
    wants_in = wish and opts_in(wish)
    if not channel:
        if not wants_in:
            return "not registered: without a current `opted_in`, Airship would text the person"
        return (
            "not registered again on the same consent: Airship has dropped the number"
            if wish <= acted_on
            else None
        )
    if wants_in and channel.get("suppression_state"):
        return "not opted in: Airship suppresses the number"
    if wants_in and not channel.get("opt_in") and max(_last_stop(channel), acted_on) >= wish:
        return "not opted in: the person has opted out in Airship since"
    return None
