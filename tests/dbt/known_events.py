"""Events whose right answers are known, beside the sandbox's own campaigns."""

import base64
import json
from datetime import UTC, datetime, timedelta

START = datetime(2026, 3, 1, tzinfo=UTC)
A = {"push_id": "push-a", "group_id": "welcome", "variant_id": 1}
B = {"push_id": "push-b", "group_id": "welcome", "variant_id": 2}
HOLDOUT = {"push_id": "push-a", "group_id": "welcome"}
ONE_OFF = {"push_id": "sale"}
FLOP = {"push_id": "flop"}
REPEATS = 100  # Of the sandbox's events, in a later load.


def at(day):
    return (START + timedelta(days=day)).isoformat().replace("+00:00", "Z")


def event(kind, person, body, day=0.0, device=None, on="IOS", **attributes):
    return {
        "type": kind,
        "occurred": at(day),
        "user": {"named_user_id": person} if person else {},
        "device": {"channel": device or f"{person}-phone", "device_type": on, "attributes": attributes},
        "body": body,
    }


def opened(person, push, day=0.1, **others):
    return event("OPEN", person, {"triggering_push": push}, day, **others)


def bought(person, day, value=1, push=None, name="purchased", **others):
    attribution = {"triggering_push": push} if push else {}
    return event("CUSTOM", person, {"name": name, "value": value} | attribution, day, **others)


def sent(on, person, push_id, day=0.0, **body):
    return event("SEND", person, {"push_id": push_id} | body, day, f"{person}-{on}", on)


def reported(on, person, push_id, name, day=0.1, **properties):
    """As Airship reports on an email or an SMS."""
    body = {"name": name, "triggering_push": {"push_id": push_id}, "properties": properties}
    return event("CUSTOM", person, body, day, f"{person}-{on}", on)


def push_body(ids, name, day=0.0, resource="PUSH"):
    push = {"notification": {"alert": "Hello"}} | ({"options": {"message_name": name}} if name else {})
    payload = push if resource == "PUSH" else {"name": name, "outcome": {"push": {}}}
    encoded = base64.b64encode(json.dumps(payload).encode()).decode()
    return {
        "type": "PUSH_BODY",
        "occurred": at(day),
        "body": ids | {"resource": resource, "payload": encoded},
    }


PUSHES = [
    # Variant 1: of four people, two open and three buy, two of them straight from the push.
    *(event("SEND", person, A) for person in ("a1", "a2", "a3", "a4")),
    event("SEND", "a1", A, device="a1-tablet"),
    opened("a1", A),
    opened("a1", A),
    opened(None, A, device="a2-phone"),
    bought("a1", 1, 10.25, A),
    bought("a1", 2, 5, A),
    bought(None, 1, 20, A, device="a2-phone"),
    bought("a3", 6.9),
    bought("a4", 1, push=A, name="delivery"),
    event("OPEN", "a4", {"last_delivered": A}),
    opened("never sent to", A),
    # Variant 2: two people, who buy too early and too late.
    *(event("SEND", person, B) for person in ("b1", "b2")),
    event("WEB_CLICK", "b1", B),
    bought("b1", -1),
    bought("b2", 7),
    # The holdout: of four people, one buys. A fifth got variant 2 on another device.
    *(event("CONTROL", person, HOLDOUT) for person in ("c1", "c2", "c3", "c4", "both")),
    bought("c1", 3),
    event("SEND", "both", B, device="both-tablet"),
    bought("both", 1),
    # A push with no holdout, one whose holdout never buys, and a silent one.
    event("SEND", "a1", ONE_OFF),
    event("SEND", None, ONE_OFF, device="stranger"),
    opened(None, ONE_OFF, device="stranger"),
    event("SEND", "a3", FLOP),
    event("CONTROL", "c2", FLOP),
    event("SEND", "a1", {"push_id": "silent", "alerting": False}),
]

EMAILS_AND_TEXTS = [
    # No SEND says that opens are tracked, but an open proves it. One person is reached at the second try.
    *(sent("EMAIL", person, "mail") for person in ("m1", "m2", "m3", "m4", "m5")),
    reported("EMAIL", "m1", "mail", "open"),
    reported("EMAIL", "m2", "mail", "click"),
    reported("EMAIL", "m3", "mail", "bounce"),
    reported("EMAIL", "m3", "mail", "delivery", 0.2),
    reported("EMAIL", "m4", "mail", "initial_open", is_prefetched=True),
    reported("EMAIL", "m5", "mail", "delivery"),
    reported("EMAIL", "m5", "mail", "bounce", 0.2),
    reported("EMAIL", "never sent to", "mail", "bounce"),
    bought("m1", 1, 30, {"push_id": "mail"}),
    sent("EMAIL", "m1", "ignored mail", open_tracking=True, click_tracking=True),
    sent("EMAIL", "m1", "mail of unknown tracking"),
    # Of four texts, only the two that went as RCS can be marked as read.
    *(sent("SMS", person, "text") for person in ("t1", "t2", "t3", "t4")),
    *(reported("SMS", person, "text", "delivered", is_rcs=True) for person in ("t1", "t2")),
    reported("SMS", "t1", "text", "read", 0.2),
    sent("SMS", "t1", "text with no reports"),
]

AWKWARD_PUSHES = [
    # Only a rejection is reported, and a custom event of the app's own is called `bounce`.
    event("SEND_REJECTED", "r1", {"push_id": "dead"}),
    event("SEND", "r2", {"push_id": "dead"}),
    bought("r2", 0.1, push={"push_id": "dead"}, name="bounce"),
    event("SEND_ABORTED", "r1", {"push_id": "capped"}),
    # One push is a notification and an inbox message. It is one send, and its purchase counts once.
    event("SEND", "x1", {"push_id": "twofold"}),
    event("RICH_DELIVERY", "x1", {"push_id": "twofold"}),
    event("RICH_READ", "x1", {"push_id": "twofold"}, 0.1),
    bought("x1", 0.2, 7, {"push_id": "twofold"}),
    # A daily automation, sent late in the day. One open omits the group, and one names a push of no SEND.
    push_body({"group_id": "daily"}, "Daily tip", resource="PIPELINES"),
    *(event("SEND", "d1", {"push_id": f"daily-{n}", "group_id": "daily"}, 20.99 + n) for n in range(3)),
    opened("d1", {"push_id": "daily-0"}, 21.5, device="d1-tablet"),
    opened("d1", {"push_id": "daily", "group_id": "daily"}, 22.5),
    # The device changes hands between the send and the open.
    event("SEND", "seller", {"push_id": "resold"}, device="resold"),
    opened("buyer", {"push_id": "resold"}, device="resold"),
    # An in-app message is shown twice, in a session that another push started.
    *(
        event("IN_APP_MESSAGE_DISPLAY", "i1", {"push_id": "banner", "triggering_push": ONE_OFF}, day)
        for day in (0, 1)
    ),
]

NAMES = [
    push_body(ONE_OFF, "Draft"),
    push_body(ONE_OFF, "Spring sale", 1),
    push_body(FLOP, None),
    push_body({"push_id": "paris", "group_id": "local"}, "Good morning"),
    event("SEND", "l1", {"push_id": "tokyo", "group_id": "local"}),
    push_body({"push_id": "renamed"}, "Old name"),
    *(event("SEND", "n1", {"push_id": push}) for push in ("renamed", "logged")),
    event("SEND", "n1", {"push_id": "child", "group_id": "automated"}),
    event("SEND", "n1", {"push_id": "arm", "group_id": "tested"}),
]


def consent(kind, device, event_type, day, on="EMAIL", lists=None, **properties):
    body = {"event_type": event_type, "properties": properties} | (
        {"subscription_lists": lists} if lists else {}
    )
    address = {"address": f"{device}@example.com"} if on == "EMAIL" else {"msisdn": "15035550100"}
    return event(kind, None, body | {"identifiers": address}, day, device, on)


def joined(device, day, since=None, kind="SUBSCRIPTION"):
    return consent(kind, device, "registration", day, commercial_opted_in=at(day if since is None else since))


def texted(device, event_type, day, **properties):
    return consent("COMPLIANCE", device, event_type, day, "SMS", **properties)


CONSENT = [
    event("OPEN", "p1", {}, 1, "muted", push_opt_in="true"),
    event("OPEN", "p1", {}, 2, "muted", push_opt_in="false"),
    event("UNINSTALL", None, {}, 1, "gone"),
    event("SEND", "p2", {"push_id": "late"}, 2, "gone", push_opt_in="true"),
    event("UNINSTALL", None, {}, 1, "back"),
    event("OPEN", "p3", {}, 2, "back", push_opt_in="true"),
    *(
        joined(device, 1)
        for device in ("left", "returned", "reimported", "tied", "off-one-list", "dead", "revived")
    ),
    *(consent("SUBSCRIPTION", device, "link_unsubscribe", 2) for device in ("returned", "reimported")),
    joined("returned", 3),
    joined("reimported", 3, since=1),
    consent("SUBSCRIPTION", "tied", "registration", 2, commercial_opted_out=at(1)),
    consent("SUBSCRIPTION", "off-one-list", "link_unsubscribe", 2, lists={"canceled": ["deals"]}),
    event("SUBSCRIPTION_LIST", "s1", {"enrolled": ["deals", "news", "tips"], "scope": "email"}, 1),
    event("SUBSCRIPTION_LIST", "s1", {"enrolled": ["deals"], "scope": "sms"}, 1),
    event("SUBSCRIPTION_LIST", "s1", {"canceled": ["news"], "current": ["deals"], "scope": "email"}, 2),
]

COMPLIANCE = [
    consent("COMPLIANCE", "left", "registration", 2, registration_type="unsubscribe"),
    consent("COMPLIANCE", "off-one-list", "bounce", 2, bounce_class="22"),  # A full mailbox.
    *(consent("COMPLIANCE", device, "bounce", 2, bounce_class="10") for device in ("dead", "revived")),
    consent(
        "COMPLIANCE", "revived", "registration", 3, registration_type="unbounce", suppression_state="none"
    ),
    *(texted(device, "mobile_opt_in", 1) for device in ("stopped", "cut-off", "scanned", "reassigned")),
    texted("stopped", "mobile_opt_out", 2),
    texted("stopped", "registration", 3, opted_in=at(0)),
    *(texted(device, "carrier_deactivation", 2, action="suppressed") for device in ("cut-off", "scanned")),
    texted("scanned", "rnd_scan", 3, action="suppression_removed"),
    texted("reassigned", "rnd_scan", 3, action="uninstalled"),
    texted("asked", "api_initiate_opt_in", 1),
]

REST_RECORDS = {
    "messages": [
        {"id": "renamed", "kind": "push", "name": "New name", "sent_at": at(0)},
        {"id": "logged", "kind": "push", "title": "Only a title", "categories": ["news"], "sent_at": at(0)},
        {"id": "sale", "kind": "push", "sent_at": at(0)},
    ],
    "automations": [{"id": "automated", "name": "Birthday"}],
    "experiments": [{"id": "experiment", "push_id": "tested", "name": "Subject test"}],
    "subscription_lists": [{"id": "deals", "name": "Weekly deals"}],
    "channels": [
        {
            "channel_id": "quiet",
            "device_type": "email",
            "email_address": "quiet@example.com",
            "named_user_id": "q1",
            "installed": True,
            "opt_in": True,
            "commercial_opted_in": at(-20),
            "commercial_opted_out": at(-10),
            "transactional_opted_in": at(-20),
        },
        {"channel_id": "dropped", "device_type": "ios", "opt_in": True},
        {"channel_id": "idle", "device_type": "android", "installed": True, "opt_in": True},
    ],
}
