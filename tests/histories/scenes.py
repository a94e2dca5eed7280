"""The syncs, mishaps and views of Airship that many histories share."""

import json
import time
from contextlib import contextmanager

from airship_sandbox.clock import rest_time
from tests.target.harness import SEGMENT, TEMPLATE, lines, schema, state

WELCOME = {"type": "templated_push", "values": {"template_id": TEMPLATE}}
SEND = {**WELCOME, "initial": "send"}
BROADCAST = {"type": "push", "key": ["id"], "initial": "send", "values": {"segment_id": SEGMENT}}
EVENTS = {"type": "custom_events", "key": ["named_user_id"], "values": {"event_name": "purchased"}}
PROFILES = {"type": "named_users", "attributes": ["city"]}
ERASE = {"type": "named_users", "mode": "remove", "on_remove": "uninstall"}
VIP = {"type": "tags", "mode": "mirror", "values": {"group": "loyalty", "tags": "vip"}}
NEWS = {"type": "subscription_lists", "mode": "upsert", "values": {"lists": "newsletter", "scopes": "email"}}
LEAVE_NEWS = {**NEWS, "mode": "remove"}

DELETED = {"_sdc_deleted_at": "2026-01-01T00:00:00Z"}
NOTHING_NEW = lines(state())
FIRST = "--allow-first-run"


def names(count, start=0):
    return {f"u{number}" for number in range(start, start + count)}


def now(seconds_later=0):
    return rest_time(time.time() + seconds_later) + "Z"


def no_rows(*columns):
    """What an incremental tap sends on a quiet day."""
    return lines(schema(["named_user_id", *columns]), state())


@contextmanager
def answering(sandbox, status, **fault):
    sandbox.faults.add(status=status, times=None, **fault)
    try:
        yield
    finally:
        sandbox.faults.clear()


def outage(target, syncs, given, *flags, **settings):
    """A run in which Airship takes nothing, and leaves no doubt of it."""
    with answering(target.sandbox, 429):
        result = target.fail(syncs, given, *flags, max_retries=0, **settings)
    assert result.requests, result.log
    assert not result.passed_state
    return result


def stopped_by_a_guard(target, syncs, given, *flags, **settings):
    result = target.fail(syncs, given, *flags, **settings)
    assert (result.writes, result.passed_state) == ([], False), result.log
    return result


def left_waiting(target, syncs, given, count, **settings):
    """The run does its own work, passes STATE on, and fails with the number and the two ways on."""
    result = target.fail(syncs, given, **settings)
    assert result.passed_state, result.log
    assert result.says(f"{count:,} ", "--retry", "--discard"), result.log
    return result


def planned(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def messaged(sandbox):
    """Each user, as often as they were sent a push."""
    return sorted(push.payload["audience"]["named_user"] for push in sandbox.pushes)


def alerts(sandbox):
    return sorted(push.payload["notification"]["alert"] for push in sandbox.pushes)


def buyers(sandbox):
    return sorted(event["user"]["named_user_id"] for event in sandbox.custom_events)


def uninstalled(sandbox):
    requests = sandbox.traffic.find("POST", "/api/named_users/uninstall")
    return {name for request in requests if request.applied for name in request.json["named_user_id"]}


def tagged(sandbox, tag="vip", group="loyalty"):
    return {name for name, user in sandbox.named_users.items() if tag in user.tags.get(group, ())}


def subscribers(sandbox, list_id="newsletter"):
    return {name for name, user in sandbox.named_users.items() if user.subscriptions.get(list_id)}


def cities(sandbox):
    users = sandbox.named_users.items()
    return {name: user.attributes["city"] for name, user in users if "city" in user.attributes}


def members(sandbox, list_name):
    return {name for _, name in sandbox.lists[list_name].rows}
