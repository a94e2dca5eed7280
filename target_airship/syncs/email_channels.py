"""Email addresses, with their consent, attributes, tag groups and named user."""

from collections.abc import Callable, Sequence
from typing import Any

from target_airship.input.objects import Record
from target_airship.model import Change, Line, opts_in, time_of
from target_airship.rows import identifiers as ids
from target_airship.rows.binding import Binding
from target_airship.rows.values import decode, to_json
from target_airship.syncs import consent
from target_airship.syncs.api import Answer, Api, accepted, escaped
from target_airship.syncs.base import RowReader
from target_airship.syncs.consent import LOCALE, Choices, ConsentSync, consent_of
from target_airship.syncs.notes import Notes


def in_lower_case(address: str) -> str:
    """Only ASCII is folded, which keeps every letter in its place."""
    return address.encode().lower().decode()


def capitals_of(address: str) -> int:
    return sum(1 << at for at, letter in enumerate(address) if "A" <= letter <= "Z")


def _address(value: Any) -> str | None:
    return in_lower_case(address) if (address := ids.email_address(value)) else None


class EmailChannels(ConsentSync):
    """Whether Airship minds an address's letter case is undocumented. So the ledger does not mind it, each
    address keeps the spelling in which it was first registered, and an opt-out goes to every spelling known."""

    type = "email_channels"
    device_type, noun = "email", "address"
    topics = ("commercial_", "transactional_", "open_tracking_", "click_tracking_")
    identifiers = {"email_address": _address}
    ignores_case = True
    fields = consent.date_fields(topics) | consent.CHANNEL_FIELDS

    def reader(self, binding: Binding, notes: Notes) -> RowReader:
        read_profile, read_fields = self.profile_reader(binding, notes), binding.fields(self.fields)
        column = binding.columns["email_address"]

        def read(record: Record, address: str) -> Sequence[Line]:
            body = {"channel": self.with_latest_dates(read_fields(record)), **read_profile(record)}
            request = (
                "" if (spelt := record[column].strip()) == address else to_json(body | {"address": spelt})
            )
            return self.lines(
                binding, record, body, request=request, owner=body["channel"].get("named_user_id", "")
            )

        return read

    def place_reader(self, binding: Binding) -> Callable[[Record], tuple[str, str]]:
        column = binding.columns["email_address"]
        return lambda record: ("", to_json({"address": record[column].strip()}))

    def send_row(self, api: Api, change: Change, body: dict[str, Any], latest: Choices) -> Answer:
        address, *other_spellings = self._spellings(change)
        channel = {name: body["channel"][name] for name in LOCALE if name in body["channel"]}
        channel |= {"type": "email", "address": address}
        channel |= consent.dated(self._safe_to_send(api, address, latest, consent_of(change).choices))
        answer = api.post("/api/channels/email", {"channel": channel, **consent.registration(body)})
        known = consent_of(change)
        known.capitals = known.capitals or [capitals_of(address)]
        if outs := {topic: each for topic, each in latest.items() if not opts_in(each)}:
            self._opt_out(api, other_spellings, outs)
        known.choices |= latest
        accepted(answer)
        if change.owner:
            self.link(api, answer.get("channel_id", "<the new channel>"), change.owner)
        return consent.require_all_parts(answer)

    def _safe_to_send(self, api: Api, address: str, latest: Choices, sent: Choices) -> Choices:
        """Airship may keep whichever date it was given last, so an old one could undo a later choice made there."""
        if all(map(opts_in, latest.values())) and not self.settings["resync"]:
            return {topic: each for topic, each in latest.items() if each > sent.get(topic, 0)}
        return _later_than(_look_up(api, address) or {}, latest) if latest else {}

    def opt_out(self, api: Api, change: Change, choices: Choices) -> list[Answer]:
        return self._opt_out(api, self._spellings(change), choices)

    def _opt_out(self, api: Api, spellings: Sequence[str], choices: Choices) -> list[Answer]:
        channels = {each["channel_id"]: each for address in spellings if (each := _look_up(api, address))}
        for channel_id, channel in channels.items():
            if news := _later_than(channel, choices):
                update = {"channel": {"type": "email", **consent.dated(news)}}
                accepted(api.put(f"/api/channels/email/{escaped(channel_id)}", update))
        return list(channels.values())

    def _spellings(self, change: Change) -> list[str]:
        """Those that Airship was given, and then the row's own."""
        given = (
            "".join(
                letter.upper() if capitals >> at & 1 else letter for at, letter in enumerate(change.subject)
            )
            for capitals in consent_of(change).capitals
        )
        return list(dict.fromkeys([*given, decode(change.request).get("address", change.subject)]))


def _look_up(api: Api, address: str) -> Answer | None:
    return consent.channel_at(api, f"/api/channels/email/{escaped(address)}")


def _later_than(channel: Answer, choices: Choices) -> Choices:
    """Those that are later than the date which the channel has in the same field."""
    return {
        topic: each
        for topic, each in choices.items()
        if time_of(each) > consent.epoch(channel.get(consent.field_of(topic, each)) or "")
    }
