"""The planner for each strategy. This is the one place where a sync's type and mode choose how it is planned."""

from target_airship.plan.fire_once import FireOnce, FireOnEntry, FireStream
from target_airship.plan.forward import Forward, Resend
from target_airship.plan.planner import Planner
from target_airship.plan.reconcile import Mirror, Replace, Upsert
from target_airship.plan.remove_once import RemoveOnce
from target_airship.syncs.base import Strategy

PLANNERS: dict[Strategy, type[Planner]] = {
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
