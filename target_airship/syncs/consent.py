"""The rules that addresses and numbers share: a person's latest choice wins, and an opt-out always gets through."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from difflib import get_close_matches
from typing import Any, ClassVar

from airship_client.errors import Denied, Invalid
from target_airship.input.objects import Record
from target_airship.model import Action, Change, Consent, choice, opts_in, time_of
from target_airship.rows import dates, values
from target_airship.rows import identifiers as ids
from target_airship.rows.binding import Binding
from target_airship.rows.errors import BadRow
from target_airship.syncs import probes
from target_airship.syncs.api import (
    Access,
    Answer,
    Api,
    Needless,
    Refused,
    Unknown,
    Warned,
    accepted,
    airship_time,
    found,
)
from target_airship.syncs.base import ChoiceReader, Content, Strategy
from target_airship.syncs.profiles import ATTRIBUTES, TAG_GROUPS, ProfileSync

Choices = dict[str, int]
"""By topic, a `model.choice`. A topic is what its fields' names start with, such as `commercial_`."""

LOCALE = ("timezone", "locale_country", "locale_language")
CHANNEL_FIELDS = {**dict.fromkeys(LOCALE, values.trimmed(128)), "named_user_id": ids.named_user}

_MISSPELT = 0.8


def date_fields(topics: Sequence[str]) -> dict[str, values.Converter]:
    return {f"{topic}opted_{way}": dates.event_date for topic in topics for way in ("in", "out")}


class ConsentSync(ProfileSync):
    """A body is {"channel": its fields, "attributes": ..., "tags": ...}."""

    access = Access("chn", other_scope=", and `nu` to associate named users")
    modes = {"upsert": Strategy.UPSERT, "stream": Strategy.FORWARD}
    options = ATTRIBUTES | TAG_GROUPS
    sends = Content.ADDRESSES
    takes_several_requests = True

    device_type: ClassVar[str]
    noun: ClassVar[str]
    topics: ClassVar[tuple[str, ...]]
    """The first is the one that is opted out when a row moves on to another address or number."""

    @property
    def takes_removals(self) -> bool:
        return True

    @abstractmethod
    def place_reader(self, binding: Binding) -> Callable[[Record], tuple[str, str]]:
        """Gives a record's (item, request) for a change of consent alone. Raises `BadRow`."""

    @abstractmethod
    def send_row(self, api: Api, change: Change, body: dict[str, Any], latest: Choices) -> Answer:
        """Create or update the channel, with these choices."""

    @abstractmethod
    def opt_out(self, api: Api, change: Change, choices: Choices) -> list[Answer]:
        """Create nothing. Returns Airship's records of the channel, as they were."""

    def choice_reader(self, binding: Binding) -> ChoiceReader:
        self._refuse_misspelt_opt_outs(binding)
        read_place = self.place_reader(binding)
        # One by one, so that a date that cannot be read does not hide another.
        readers = [
            binding.fields({name: dates.event_date}) for name in date_fields(self.topics) if binding.has(name)
        ]

        def read(record: Record, subject: str) -> Sequence[tuple[str, str, str, str, int]]:
            channel: dict[str, Any] = {}
            for read_date in readers:
                with suppress(BadRow):
                    channel |= read_date(record)
            place = ("", "", "{}")
            with suppress(BadRow):
                place = (subject, *read_place(record)) if subject else place
            return [(*place, *each) for each in self.choices_in(channel).items()]

        return read

    def _refuse_misspelt_opt_outs(self, binding: Binding) -> None:
        """Left unread, such a column would have its person opted in against their will."""
        spare = {
            name.lower(): name
            for name in binding.layout.columns
            if "out" in name.lower() and name not in binding.used
        }
        for field in (f"{topic}opted_out" for topic in self.topics):
            if binding.has(field) or field in self.settings.get("columns", {}):
                continue
            if close := get_close_matches(field, spare, n=1, cutoff=_MISSPELT):
                binding.faults.append(
                    f"The column `{spare[close[0]]}` looks like the field `{field}`, but is not read as that. "
                    f"Name it in `columns.{field}`, or set that to null if it means something else."
                )

    @classmethod
    def choices_in(cls, channel: Mapping[str, Any]) -> Choices:
        found: Choices = {}
        for topic in cls.topics:
            for way in ("in", "out"):
                if date := channel.get(f"{topic}opted_{way}"):
                    found[topic] = max(found.get(topic, 0), choice(epoch(date), opts_in=way == "in"))
        return found

    def with_latest_dates(self, channel: dict[str, Any]) -> dict[str, Any]:
        """Only the later of each opt-in and opt-out counts."""
        for topic, latest in self.choices_in(channel).items():
            channel.pop(f"{topic}opted_{'out' if opts_in(latest) else 'in'}", None)
        return channel

    def send(self, api: Api, batch: Sequence[Change]) -> Answer:
        (change,) = batch
        consent = consent_of(change)
        if change.removes:
            return self._retire(api, change, consent)
        body = {"channel": {}} | values.decode(change.request)
        own = self.choices_in(body["channel"])
        known = _latest(consent.choices, change.choices or {}, own)
        news = {topic: each for topic, each in known.items() if each > consent.choices.get(topic, 0)}
        if change.action is Action.CONSENT and not any(map(opts_in, news.values())):
            return self._pass_on_opt_outs(api, change, news)
        try:
            self._refuse_a_return_without_consent(consent, known)
            return self.send_row(api, change, body, {topic: known[topic] for topic in own | news})
        except (Refused, Invalid, Denied):
            with suppress(Needless):  # Whatever is wrong with the rest of the row, its opt-out must arrive.
                self._pass_on_opt_outs(api, change, news)
            raise

    def link(self, api: Api, channel_id: str, user: str) -> None:
        """By ID and type, because a new channel cannot yet be found by its address or number."""
        accepted(api.post("/api/named_users/associate", self._pair(channel_id, user)))

    def check(self, api: Api) -> Iterator[str]:
        probes.reach_channels(api)
        yield probes.DEFINITIONS

    def _pass_on_opt_outs(self, api: Api, change: Change, news: Choices) -> Answer:
        consent = consent_of(change)
        outs = {
            topic: each
            for topic, each in news.items()
            if not opts_in(each) and each > consent.choices.get(topic, 0)
        }
        if not outs:
            raise Needless("Airship already has a later choice")
        self.opt_out(api, change, outs)
        consent.choices |= outs
        return {}

    def _retire(self, api: Api, change: Change, consent: Consent) -> Answer:
        """Its row has moved on to another address or number, so this one may be a stranger's by now."""
        now = airship_time(api)
        outs = {self.topics[0]: choice(now, opts_in=False)}
        for channel in self.opt_out(api, change, outs):
            if change.owner and channel.get("named_user_id", change.owner) == change.owner:
                accepted(
                    api.post("/api/named_users/disassociate", self._pair(channel["channel_id"], change.owner))
                )
        consent.choices, consent.retired_at = _latest(consent.choices, outs), now
        return {}

    def _refuse_a_return_without_consent(self, consent: Consent, known: Choices) -> None:
        if consent.retired_at and not opts_in(known[self.topics[0]]):
            raise Unknown(
                f"The {self.noun} was opted out when its row changed to another, and has come back without newer "
                f"consent. Give it a later `{self.topics[0]}opted_in`."
            )
        consent.retired_at = 0

    def _pair(self, channel_id: str, user: str) -> dict[str, str]:
        return {"channel_id": channel_id, "device_type": self.device_type, "named_user_id": user}


def consent_of(change: Change) -> Consent:
    assert change.consent is not None, "The delivery attaches one wherever the content `has_consent`."
    return change.consent


def channel_at(api: Api, path: str) -> Answer | None:
    """Airship's record of an address or number, if it has one."""
    answer = found(api, path)
    return answer and answer["channel"]


def epoch(date: str) -> int:
    """Of a date as Airship spells it. One before 1970 is still earlier than any other."""
    when = dates.moment(date)
    return max(1, int(when.timestamp())) if when else 0


def field_of(topic: str, chosen: int) -> str:
    return f"{topic}opted_{'in' if opts_in(chosen) else 'out'}"


def dated(choices: Choices) -> dict[str, str]:
    """As fields of a request. Airship's own tools put a Z on these dates."""
    return {
        field_of(topic, each): dates.stamp(datetime.fromtimestamp(time_of(each), UTC)) + "Z"
        for topic, each in choices.items()
    }


def registration(body: Mapping[str, Any]) -> dict[str, Any]:
    """The parts that a request to register a channel can carry beside it."""
    parts = {"attributes": body.get("attributes"), "tag_operations": "tags" in body and {"set": body["tags"]}}
    return {name: part for name, part in parts.items() if part}


def require_all_parts(answer: Answer) -> Answer:
    for part in ("attributes", "tags"):
        try:
            accepted(answer.get(part) or {})
        except Warned as warning:
            raise Warned(f"The channel's {part} were not set: {warning}") from None
    return answer


def _latest(*sources: Choices) -> Choices:
    return {topic: max(each.get(topic, 0) for each in sources) for source in sources for topic in source}
