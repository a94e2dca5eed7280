"""The one place where a sync's type and mode choose how it is planned."""

from target_airship.plan import addresses, memberships, messages, users
from target_airship.plan.fire_once import FireOnce, FireOnEntry, FireStream
from target_airship.plan.forward import Forward, Resend
from target_airship.plan.planner import Planner
from target_airship.plan.reconcile import Mirror, Replace, Upsert
from target_airship.plan.remove_once import RemoveOnce
from target_airship.syncs.base import Content, Strategy, Sync

_PLANNERS: dict[Strategy, type[Planner]] = {
    Strategy.UPSERT: Upsert,
    Strategy.MIRROR: Mirror,
    Strategy.REPLACE: Replace,
    Strategy.REMOVE_ONCE: RemoveOnce,
    Strategy.FIRE_ONCE: FireOnce,
    Strategy.FIRE_ON_ENTRY: FireOnEntry,
    Strategy.FIRE_STREAM: FireStream,
    Strategy.FORWARD: Forward,
    Strategy.RESEND: Resend,
}

# Those that add to a strategy the rules for what the sync sends.
_REFINED: dict[tuple[Content, Strategy], type[Planner]] = {
    (Content.USERS, Strategy.UPSERT): users.UpsertUsers,
    (Content.USERS, Strategy.MIRROR): users.MirrorUsers,
    (Content.UNINSTALLS, Strategy.UPSERT): users.UpsertOrUninstall,
    (Content.UNINSTALLS, Strategy.MIRROR): users.MirrorOrUninstall,
    (Content.UNINSTALLS, Strategy.REMOVE_ONCE): users.UninstallOnce,
    (Content.ADDRESSES, Strategy.UPSERT): addresses.UpsertAddresses,
    (Content.TAGS, Strategy.UPSERT): memberships.UpsertMemberships,
    (Content.TAGS, Strategy.MIRROR): memberships.MirrorMemberships,
    (Content.SUBSCRIPTIONS, Strategy.UPSERT): memberships.UpsertSubscriptions,
    (Content.SUBSCRIPTIONS, Strategy.MIRROR): memberships.MirrorSubscriptions,
    (Content.SUBSCRIPTIONS, Strategy.REMOVE_ONCE): memberships.Unsubscribe,
    (Content.MESSAGES, Strategy.FIRE_ONCE): messages.MessageOnce,
    (Content.MESSAGES, Strategy.FIRE_ON_ENTRY): messages.MessageOnEntry,
    (Content.MESSAGES, Strategy.FIRE_STREAM): messages.MessageStream,
}


def planner_for(sync: Sync) -> type[Planner]:
    return _REFINED.get((sync.content, sync.strategy), _PLANNERS[sync.strategy])
