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
        "opt_in": channel.opt_in,
        "named_user_id": channel.named_user_id,
        "created": rest_time(channel.created),
        "last_registration": rest_time(channel.created),
        "tags": [],
        "tag_groups": _tags(channel),
        "attributes": channel.live_attributes(airship.clock.now()),
        **{
            name: value
            for name, value in channel.registration.items()
            if "opt" in name or "suppression" in name
        },
    } | _addressing(channel)


def _addressing(channel: Channel) -> dict[str, Any]:
    """How a message reaches the channel. For an app or a browser these are secrets, made up here."""
    if channel.device_type == "email":
        return {"email_address": channel.address, "address": None}
    if channel.device_type == "sms":
        msisdn, sender = channel.number
        own = {
            "ua_channel_type": ["sms"],
            "ua_sender_id": [sender],
            "ua_opt_in": [str(channel.opt_in).lower()],
        }
        return {"msisdn": msisdn, "push_address": None, "tag_groups": _tags(channel) | own}
    token = {"push_address": f"push-token-{channel.id}"}
    keys = {"auth": f"push-key-{channel.id}", "p256dh": f"push-key-{channel.id}"}
    return token | ({"web": {"subscription": keys}} if channel.device_type == "web" else {})


def subscriptions_view(user: NamedUser) -> list[dict[str, Any]]:
    scopes = ALL_SCOPES if user.subscriptions else ()
    return [{"scope": scope, "list_ids": sorted(ids)} for scope in scopes if (ids := user.lists_in(scope))]


def _tags(profile: Profile) -> dict[str, list[str]]:
    return {group: sorted(tags) for group, tags in profile.tags.items()}
