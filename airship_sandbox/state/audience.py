"""Named users and their channels."""

import uuid
from typing import Any

from msgspec import Struct

from airship_sandbox.clock import Clock


class Profile(Struct, kw_only=True):
    created: float
    attributes: dict[str, Any] = {}
    attribute_expiry: dict[str, float] = {}  # Only JSON attributes expire.
    tags: dict[str, set[str]] = {}  # By group. An emptied group is dropped.

    def live_attributes(self, now: float) -> dict[str, Any]:
        expired = {key for key, expiry in self.attribute_expiry.items() if expiry <= now}
        return {key: value for key, value in self.attributes.items() if key not in expired}


class NamedUser(Profile, kw_only=True):
    id: str
    channels: set[str] = set()
    subscriptions: dict[str, set[str]] = {}  # Scopes by list. A list with none is dropped.

    def lists_in(self, scope: str) -> set[str]:
        return {name for name, scopes in self.subscriptions.items() if scope in scopes}


class Channel(Profile, kw_only=True):
    id: str
    device_type: str
    address: str | None = None  # An email address, or `sms_address(msisdn, sender)`.
    opt_in: bool = True  # Email channels go by their dates instead.
    named_user_id: str | None = None
    registration: dict[str, str] = {}  # Dates of consent, suppression, time zone and locale.
    known_from: float = 0  # Creation is asynchronous.

    @property
    def number(self) -> tuple[str, str]:
        """An SMS channel's MSISDN and sender."""
        msisdn, _, sender = (self.address or "").partition("/")
        return msisdn, sender

    def consents(self, message_type: str = "commercial") -> bool:
        """For email the later date wins, and a transactional one needs no opt-in unless the person opted out."""
        if self.device_type != "email":
            return self.opt_in
        opted_in, opted_out = (
            self.registration.get(f"{message_type}_opted_{way}", "") for way in ("in", "out")
        )
        return opted_in > opted_out or (message_type == "transactional" and not opted_out)

    def opt_in_to_sms(self, date: str) -> None:
        self.opt_in, self.registration["opt_in_date"] = True, date

    def opt_out_of_sms(self, date: str) -> None:
        self.opt_in, self.registration["opt_out_date"] = False, date


def sms_address(msisdn: str, sender: str) -> str:
    return f"{msisdn}/{sender}"


class Audience:
    def __init__(self, clock: Clock) -> None:
        self.named_users: dict[str, NamedUser] = {}
        self.channels: dict[str, Channel] = {}
        self.by_address: dict[str, Channel] = {}
        self.held: dict[str, Profile] = {}  # Uploaded attributes that wait for their named user to exist.
        # Real devices register through Airship's SDK, for which the sandbox has no stand-in.
        self.imagine_devices = True
        self.tags_create_users = True
        self.secure_group_fails_request = False
        self.channel_creation_seconds: float = 0
        self._clock = clock

    def add_named_user(self, named_user_id: str) -> NamedUser:
        """The named user, created if need be."""
        user = self.named_users.get(named_user_id)
        if user is None:
            user = self.named_users[named_user_id] = NamedUser(id=named_user_id, created=self._clock.now())
            if waiting := self.held.pop(named_user_id, None):
                user.attributes = waiting.attributes
        return user

    def add_channel(
        self,
        device_type: str,
        channel_id: str | None = None,
        *,
        named_user_id: str | None = None,
        address: str | None = None,
    ) -> Channel:
        channel_id = (channel_id or str(uuid.uuid4())).lower()
        channel = Channel(id=channel_id, device_type=device_type, address=address, created=self._clock.now())
        self.channels[channel_id] = channel
        if address:
            self.by_address[address] = channel
        if named_user_id:
            self.associate(channel, named_user_id)
        return channel

    def register(self, device_type: str, address: str) -> Channel:
        """A channel made through the API, which lookups find only after a while."""
        channel = self.add_channel(device_type, address=address)
        channel.known_from = channel.created + self.channel_creation_seconds
        return channel

    def sms(self, msisdn: str, sender: str) -> Channel | None:
        return self.by_address.get(sms_address(msisdn, sender))

    def find_channel(self, channel_id: str, device_type: str | None = None) -> Channel | None:
        """The channel, unless it is of another type. An ID never seen may be taken for a real device."""
        channel = self.channels.get(channel_id.lower())
        if channel is None and self.imagine_devices:
            return self.add_channel(device_type or "web", channel_id)
        return channel if channel and device_type in (None, channel.device_type) else None

    def associate(self, channel: Channel, named_user_id: str) -> None:
        self.disassociate(channel)
        channel.named_user_id = named_user_id
        self.add_named_user(named_user_id).channels.add(channel.id)

    def disassociate(self, channel: Channel) -> None:
        if channel.named_user_id:
            self.named_users[channel.named_user_id].channels.discard(channel.id)
        channel.named_user_id = None

    def drop(self, channel: Channel) -> None:
        self.disassociate(channel)
        del self.channels[channel.id]
        self.by_address.pop(channel.address or "", None)

    def uninstall(self, named_user_id: str) -> None:
        if user := self.named_users.get(named_user_id):
            for channel_id in list(user.channels):
                self.drop(self.channels[channel_id])
            del self.named_users[named_user_id]

    def clear(self) -> None:
        for records in (self.named_users, self.channels, self.by_address, self.held):
            records.clear()
