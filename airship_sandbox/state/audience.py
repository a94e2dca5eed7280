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


class Channel(Profile, kw_only=True):
    id: str
    device_type: str
    address: str | None = None
    named_user_id: str | None = None
    registration: dict[str, str] = {}  # Opt-in dates, time zone and locale.
    known_from: float = 0  # Creation is asynchronous.


class Audience:
    def __init__(self, clock: Clock) -> None:
        self.named_users: dict[str, NamedUser] = {}
        self.channels: dict[str, Channel] = {}
        self.by_address: dict[str, Channel] = {}
        self.held: dict[str, Profile] = {}  # Uploaded attributes that wait for their named user to exist.
        # Real devices register through Airship's SDK, for which the sandbox has no stand-in.
        self.imagine_devices = True
        self.tags_create_users = True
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

    def uninstall(self, named_user_id: str) -> None:
        user = self.named_users.pop(named_user_id, None)
        for channel_id in user.channels if user else ():
            self.by_address.pop(self.channels.pop(channel_id).address or "", None)

    def clear(self) -> None:
        for records in (self.named_users, self.channels, self.by_address, self.held):
            records.clear()
