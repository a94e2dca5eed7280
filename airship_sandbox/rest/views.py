"""Named users and channels as lookups show them."""

from typing import Any

from airship_sandbox.airship import Airship
from airship_sandbox.clock import rest_time
from airship_sandbox.state.audience import Channel, NamedUser, Profile
from airship_sandbox.state.project import ALL_SCOPES


def named_user_view(airship: Airship, user: NamedUser) -> dict[str, Any]:
    return {
        "named_user_id": user.id,
        "created": rest_time(user.created),
        "last_modified": rest_time(user.created),
        "tags": _tags(user),
        "attributes": user.live_attributes(airship.clock.now()),
        "user_attributes": {},
        "subscription_lists": subscriptions_view(user),
        "channels": [channel_view(airship, airship.channels[each]) for each in sorted(user.channels)],
    }


def channel_view(airship: Airship, channel: Channel) -> dict[str, Any]:
    return {
        "channel_id": channel.id,
        "device_type": channel.device_type,
        "installed": True,
        "opt_in": True,
        "named_user_id": channel.named_user_id,
        "created": rest_time(channel.created),
        "last_registration": rest_time(channel.created),
        "tags": [],
        "tag_groups": _tags(channel),
        "attributes": channel.live_attributes(airship.clock.now()),
        **{name: value for name, value in channel.registration.items() if "_opted_" in name},
    }


def subscriptions_view(user: NamedUser) -> list[dict[str, Any]]:
    lists = {
        scope: sorted(k for k, scopes in user.subscriptions.items() if scope in scopes)
        for scope in ALL_SCOPES
    }
    return [{"scope": scope, "list_ids": ids} for scope, ids in lists.items() if ids]


def _tags(profile: Profile) -> dict[str, list[str]]:
    return {group: sorted(tags) for group, tags in profile.tags.items()}
