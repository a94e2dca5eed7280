"""Each per-row sync type, in each of its modes, with each kind of credentials."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest

from target_airship.syncs import TYPES
from target_airship.syncs.base import Content
from tests.target.harness import SEGMENT, TEMPLATE, channel_id, counted, lines, users

USERS = {"type": "named_users"}
EVENTS = {"type": "custom_events", "mode": "stream", "values": {"event_name": "Bought"}}
ANY_REJECTS = {"max_rejected_percent": 100}

MINIMAL = {
    "named_users": {"attributes": ["first_name"]},
    "channels": {"attributes": ["first_name"]},
    "email_channels": {},
    "sms_channels": {"values": {"sms_sender": "12345", "opted_in": "2024-01-01"}},
    "tags": {"mode": "upsert", "identifier": "named_user_id", "values": {"group": "crm", "tags": "a"}},
    "subscription_lists": {"mode": "upsert", "values": {"lists": "newsletter", "scopes": "app"}},
    "custom_events": {"identifier": "named_user_id", "key": ["named_user_id"], "values": {"event_name": "x"}},
    "static_list": {"identifier": "named_user_id", "wait_minutes": 0},
    "attribute_list": {"identifier": "named_user_id", "attributes": ["first_name"], "wait_minutes": 0},
    "templated_push": {"initial": "send", "values": {"template_id": TEMPLATE}},
    "push": {"initial": "send", "key": ["named_user_id"], "values": {"segment_id": SEGMENT}, "body": "Hi"},
    "sequence": {"initial": "send", "values": {"triggering_id": "welcome"}},
}
EVERYONE = counted(
    [
        {"named_user_id": name, "channel_id": channel_id(len(name)), "device_type": "ios"}
        | {"email_address": f"{name}@example.com", "msisdn": f"1503555010{len(name)}", "first_name": name}
        for name in ("ann", "berta")
    ]
)
WAYS = {
    "master_secret": lambda keys: {"master_secret": keys.master_secret},
    "access_token": lambda keys: {"access_token": keys.all_access_token},
    "client_secret": lambda keys: {"client_id": keys.client_id, "client_secret": keys.client_secret},
    "private_key": lambda keys: {"client_id": keys.client_id, "private_key": keys.private_key},
}
AIRSHIP_FORBIDS = {
    ("custom_events", "master_secret"),
    ("sequence", "master_secret"),
    ("sequence", "access_token"),
}


def ago(**span):
    return (datetime.now(UTC) - timedelta(**span)).strftime("%Y-%m-%dT%H:%M:%S")


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("kind", TYPES)
def test_every_way_to_authenticate_serves_every_type_that_airship_allows(target, sandbox, kind, way):
    target.credentials = WAYS[way](sandbox.credentials)
    if "client_id" in target.credentials:  # The first token ends before it is used.
        sandbox.faults.add(path="/token", when="after", hook=lambda _: sandbox.credentials.revoke())
    result = target.attempt({"type": kind, **MINIMAL[kind]}, EVERYONE)
    if (kind, way) in AIRSHIP_FORBIDS:
        assert (f"does not take `{way}` for `{kind}`" in result.error, result.requests) == (True, [])
    else:
        assert (result.error, result.counts) == (None, {"sent": 2})
        assert len(sandbox.traffic.find("POST", "/token")) == 2 * ("client_id" in target.credentials)


@pytest.mark.parametrize("kind", [name for name, kind in TYPES.items() if "stream" in kind.modes])
def test_stream_mode(target, kind):
    target.use_oauth()
    sync = {"type": kind, **MINIMAL[kind], "mode": "stream", "key": ["named_user_id"]}
    assert target.run(sync, EVERYONE, allow_first_run=False).counts == {"sent": 2}


@pytest.mark.parametrize("way", ["client_secret", "private_key"])
@pytest.mark.parametrize("kind", TYPES)
def test_every_type_outlives_its_token(target, sandbox, kind, way):
    target.credentials = WAYS[way](sandbox.credentials)
    sandbox.faults.add(when="after", hook=lambda _: sandbox.clock.advance(400))
    sandbox.credentials.token_lifetime = 300
    syncs = [
        {"type": kind, "name": name, **MINIMAL[kind]} | ({"list": name} if kind.endswith("_list") else {})
        for name in ("before", "after")
    ]
    if kind == "subscription_lists":  # No sync subscribes anyone to what another already has.
        syncs[1]["values"] = {"lists": "promotions", "scopes": "app"}
    result = target.run(syncs, EVERYONE, concurrency=1)
    assert [each["sent"] for each in result.report["syncs"]] == [2, 2]
    assert [request.status for request in result.requests].count(401) == 1


@pytest.mark.parametrize("kind", TYPES)
def test_a_dry_run_counts_as_the_real_run_does_with_retries_and_leftovers(target, sandbox, kind):
    target.use_oauth()
    sync = {"type": kind, **MINIMAL[kind]}
    bad = {**EVERYONE[0], "named_user_id": None, "channel_id": None, "email_address": None, "msisdn": None}
    sandbox.faults.add(status=429, times=None)
    target.fail(sync, counted([EVERYONE[0], bad]), max_retries=0, max_rejected_percent=100)
    sandbox.faults.clear()
    model = counted([*(EVERYONE if kind == "static_list" else EVERYONE[1:]), bad])
    dry, real = (target.run(sync, model, dry_run=dry_run, **ANY_REJECTS) for dry_run in (True, False))
    assert (dry.counts, dry.requests) == (real.counts, [])
    is_discarded = (
        TYPES[kind].sends is Content.MESSAGES
    )  # The unsent row is not in the whole model that follows.
    assert (real.counts["rejected"], real.counts["sent"]) == (1, 1 if is_discarded else 2)


def test_threads_share_one_renewal_of_a_token(target, sandbox):
    target.use_oauth()
    sandbox.faults.add(skip=20, hook=lambda _: sandbox.clock.advance(4000))
    assert target.run({**USERS, "attributes": "all"}, users(80, city="Oslo"), concurrency=8).counts == {
        "sent": 80
    }
    assert len(sandbox.traffic.find("POST", "/token")) == 2


def test_named_users_get_attributes_and_tag_groups_and_nothing_else(target, sandbox):
    sandbox.audience.add_named_user("42").tags.update(interests={"old"}, crm={"kept"})
    sync = {
        **USERS,
        "columns": {"named_user_id": "customer"},
        "attributes": {
            "first_name": "given",
            "lifetime_value": "ltv",
            "preferences": "prefs",
            "plan": "paid",
        },
        "tag_groups": {"interests": "likes"},
    }
    row = {
        "CUSTOMER": 42,
        "Given": "Zoë",
        "ltv": Decimal("1.10"),
        "prefs": {"a": [1]},
        "paid": True,
        "likes": "b, a",
    }
    result = target.run(sync, [{**row, "secret": "hunter2"}])
    user = sandbox.named_users["42"]
    assert user.attributes == {
        "first_name": "Zoë",
        "lifetime_value": Decimal("1.10"),
        "preferences#default": {"a": [1]},
        "plan": "true",
    }
    assert user.tags == {"interests": {"a", "b"}, "crm": {"kept"}}
    assert (b'"value":1.10' in result.requests[0].body, b"hunter2" in result.requests[0].body) == (
        True,
        False,
    )


def test_all_takes_every_column_that_has_no_other_use(target, sandbox):
    row = {
        "NAMED_USER_ID": "ann",
        "CITY": "Oslo",
        "likes": "a",
        "gone": False,
        "_sdc_batched_at": 1,
        "_ROW_COUNT": 1,
    }
    target.run(
        {**USERS, "attributes": "all", "tag_groups": {"crm": "likes"}, "deleted_column": "gone"}, [row]
    )
    assert sandbox.named_users["ann"].attributes == {"city": "Oslo"}


@pytest.mark.parametrize(
    "name", ["a/b", "a b?c#d", "100%", "a%2Fb", "Zoë😀", "a+b&c=d", "../tags", "...", "TAGS"]
)
def test_any_id_stays_text_in_a_url(target, sandbox, name):
    sandbox.audience.add_named_user(name)
    subscribe = {"type": "subscription_lists", **MINIMAL["subscription_lists"], "name": "lists"}
    target.run(
        [{**USERS, "mode": "update", "attributes": "all"}, subscribe], [{"named_user_id": name, "city": "X"}]
    )
    (user,) = sandbox.named_users.values()
    assert (user.attributes, user.subscriptions) == ({"city": "X"}, {"newsletter": {"app"}})


@pytest.mark.parametrize(
    "name", ["tags", "associate", "disassociate", "uninstall", ".", "..", "x" * 129, "a\nb", 1.5, True]
)
def test_an_id_that_cannot_be_addressed_is_rejected(target, name):
    result = target.run({**USERS, "attributes": "all"}, [{"named_user_id": name, "city": "X"}], **ANY_REJECTS)
    assert (result.counts, result.requests) == ({"rejected": 1}, [])
    assert "Column `named_user_id`" in target.rejects[0]["reason"]


def test_anonymous_rows_can_be_skipped(target):
    rows = [{"named_user_id": each, "city": "X"} for each in (None, "", "  ", "ann")]
    assert target.run({**USERS, "attributes": "all", "skip_anonymous": True}, rows).counts == {
        "sent": 1,
        "skipped": 3,
    }


@pytest.mark.parametrize(("on_empty", "left"), [("keep", 3), ("remove", 1)])
def test_empty_values_keep_or_remove_but_absent_columns_always_keep(target, sandbox, on_empty, left):
    sync = {**USERS, "attributes": "all", "tag_groups": ["crm"], "on_empty": on_empty}
    target.run(sync, users(1, city="Oslo", plan="gold", preferences={"a": 1}, crm=["a"]))
    target.run(sync, users(1, city="", preferences=None, crm=[]))
    user = sandbox.named_users["u0"]
    assert (len(user.attributes), bool(user.tags.get("crm"))) == (left, on_empty == "keep")


def test_update_mode_creates_nobody(target, sandbox):
    sandbox.audience.add_named_user("u0")
    sync = {**USERS, "mode": "update", "attributes": "all", "on_remove": "clear"}
    assert target.run(sync, users(40, city="Oslo"), **ANY_REJECTS).counts == {"sent": 1, "rejected": 39}
    target.run(sync, users(40, _sdc_deleted_at="2024-01-01"))
    assert list(sandbox.named_users) == ["u0"]


@pytest.mark.parametrize("mode", ["mirror", "remove"])
def test_clear_takes_only_what_is_mapped(target, sandbox, mode):
    sync = {
        **USERS,
        "mode": "mirror",
        "attributes": ["city", "preferences"],
        "tag_groups": ["crm"],
        "on_remove": "clear",
    }
    rows = users(2, city="Oslo", preferences={"a": 1}, crm="a")
    target.run(sync, counted(rows))
    sandbox.named_users["u1"].attributes["plan"] = "kept"
    target.run({**sync, "mode": mode}, counted(rows[:1] if mode == "mirror" else rows[1:]))
    user = sandbox.named_users["u1"]
    assert (user.attributes, user.tags.get("crm") or None) == ({"plan": "kept"}, None)
    assert sandbox.named_users["u0"].attributes["city"] == "Oslo"


def test_uninstalls_share_requests(target, sandbox):
    for row in users(150):
        sandbox.audience.add_named_user(row["named_user_id"])
    result = target.run(
        {**USERS, "mode": "remove", "on_remove": "uninstall", "max_uninstalls_per_run": 150}, users(150)
    )
    assert (len(result.requests), len(sandbox.named_users)) == (2, 0)


def test_channels_are_associated_and_disassociated(target, sandbox):
    sandbox.audience.add_channel("ios", channel_id(1), named_user_id="previous")
    sandbox.audience.add_channel("email", channel_id(2), address="ann@example.com")
    both = [{"channel_id": channel_id(1).upper(), "device_type": "iOS"}, {"email_address": "ann@example.com"}]
    target.run(USERS, [{"named_user_id": "ann", "associate": both}])
    assert set(sandbox.named_users["ann"].channels) == {channel_id(1), channel_id(2)}
    target.run(USERS, [{"named_user_id": "ann", "disassociate": '[{"email_address": "ann@example.com"}]'}])
    assert set(sandbox.named_users["ann"].channels) == {channel_id(1)}


@pytest.mark.parametrize("device_type", ["ios", "ANDROID", "amazon", "web", "email", "sms", "open"])
def test_channels_with_the_same_change_share_requests_tags_first(target, sandbox, device_type):
    rows = [
        {"channel_id": channel_id(each), "device_type": device_type, "city": "X", "crm": "a"}
        for each in range(150)
    ]
    result = target.run(
        {"type": "channels", "attributes": ["city"], "tag_groups": ["crm"]}, rows, concurrency=1
    )
    assert [request.path.rpartition("/")[2] for request in result.requests] == ["tags", "attributes"] * 2
    channel = sandbox.channels[channel_id(149)]
    assert (channel.attributes, channel.tags) == ({"city": "X"}, {"crm": {"a"}})


def test_a_channel_whose_tags_are_refused_gets_no_attributes(target):
    row = {"channel_id": channel_id(1), "device_type": "ios", "city": "X", "crm": "a", "retired": "b"}
    result = target.run(
        {"type": "channels", "attributes": ["city"], "tag_groups": ["crm", "retired"]}, [row], **ANY_REJECTS
    )
    assert ([request.path for request in result.requests], result.counts) == (
        ["/api/channels/tags"],
        {"rejected": 1},
    )


def test_email_channels_are_created_with_the_later_consent_and_associated(target, sandbox):
    sandbox.audience.channel_creation_seconds = 60
    row = {
        "email_address": " ann@example.com ",
        "named_user_id": "ann",
        "timezone": "Europe/Oslo",
        "city": "Oslo",
    }
    row |= {"commercial_opted_in": "2024-01-01", "commercial_opted_out": "2024-02-01", "crm": ["a"]}
    target.run({"type": "email_channels", "attributes": "all", "tag_groups": ["crm"]}, [row])
    channel = sandbox.audience.by_address["ann@example.com"]
    assert channel.registration == {"commercial_opted_out": "2024-02-01T00:00:00", "timezone": "Europe/Oslo"}
    assert (channel.named_user_id, channel.attributes, channel.tags) == (
        "ann",
        {"city": "Oslo"},
        {"crm": {"a"}},
    )


def test_an_email_channel_with_an_unknown_attribute_is_rejected(target):
    rows = [{"email_address": "ann@example.com", "shoe": 1}]
    assert target.run({"type": "email_channels", "attributes": "all"}, rows, **ANY_REJECTS).counts == {
        "rejected": 1
    }


def test_tags_mirror_one_row_for_each_channel_and_tag(target, sandbox):
    rows = [
        {"channel_id": channel_id(number), "device_type": kind, "group": "crm", "tags": tag}
        for number, kind in enumerate(("ios", "web", None))
        for tag in ("a", 7)
    ]
    target.run({"type": "tags", "mode": "mirror"}, counted(rows))
    target.run({"type": "tags", "mode": "mirror"}, counted(rows[1:5]))
    assert [sandbox.channels[channel_id(number)].tags["crm"] for number in range(3)] == [
        {"7"},
        {"a", "7"},
        {"a"},
    ]


def test_subscriptions_are_kept_for_each_list_and_scope(target, sandbox):
    sync = {"type": "subscription_lists", "mode": "mirror"}
    first = target.run(sync, counted(users(1, lists=["newsletter", "promotions"], scopes="APP,email")))
    target.run(
        {**sync, "max_removed_percent": 100}, counted(users(1, lists="newsletter", scopes=["email", "sms"]))
    )
    held = {name: scopes for name, scopes in sandbox.named_users["u0"].subscriptions.items() if scopes}
    assert (len(first.requests), held) == (1, {"newsletter": {"email", "sms"}})
    target.run({**sync, "mode": "remove"}, users(1, lists="newsletter", scopes="sms"))
    assert sandbox.named_users["u0"].subscriptions["newsletter"] == {"email"}


def test_an_event_carries_every_field(target, sandbox):
    text = dict.fromkeys(("unique_id", "transaction", "interaction_id", "interaction_type"), "x")
    row = {
        "named_user_id": "ann",
        "value": "19.90",
        "occurred": (when := ago(hours=1)),
        "session_id": channel_id(1),
        **text,
    }
    target.run(
        {**EVENTS, "properties": ["sku"]},
        [row | {"sku": "top", "event_properties": '{"sku": 0, "n": [true]}'}],
    )
    body = {"name": "bought", "value": Decimal("19.90"), "session_id": channel_id(1), **text}
    assert sandbox.custom_events == [
        {
            "user": {"named_user_id": "ann"},
            "occurred": when,
            "body": body | {"properties": {"sku": "top", "n": [True]}},
        }
    ]


@pytest.mark.parametrize(
    ("device_type", "key"), [("ios", "ios_channel"), ("web", "web_channel"), (None, "channel")]
)
def test_an_event_can_be_about_a_channel(target, sandbox, device_type, key):
    target.run(EVENTS, [{"channel_id": channel_id(1), "device_type": device_type}])
    assert sandbox.custom_events[0]["user"] == {key: channel_id(1)}


def test_old_events_are_skipped_and_future_ones_rejected(target):
    rows = [
        {"named_user_id": "ann", "occurred": when} for when in (ago(days=91), ago(days=89), "", ago(hours=-2))
    ]
    assert target.run(EVENTS, rows, **ANY_REJECTS).counts == {"skipped": 1, "sent": 2, "rejected": 1}


def test_an_event_fires_once_for_a_key_whatever_happens_to_its_row(on_both):
    sync = {**EVENTS, "mode": "upsert", "key": ["id"]}
    for change in (
        {},
        {"value": 2, "named_user_id": "bob"},
        {"_sdc_deleted_at": "2024-01-01"},
        {},
        {"value": "bad"},
    ):
        on_both.run(sync, [{"id": 1, "named_user_id": "ann", **change}])
    assert len(on_both.sandbox.custom_events) == 1


def test_events_need_a_key_outside_a_stream(target):
    assert "Give `key`" in target.fail({**EVENTS, "mode": "upsert"}, users(1)).error
    assert target.run(EVENTS, lines(*users(1), *users(1))).counts == {"sent": 2}


@pytest.mark.parametrize(
    ("in_doubt", "events", "counts"), [("resend", 2, {"sent": 1}), ("hold", 1, {"in_doubt": 1})]
)
def test_an_event_in_doubt_is_resent_or_held(target, sandbox, in_doubt, events, counts):
    sandbox.faults.add(method="POST", drop="reset", when="after")
    assert target.run({**EVENTS, "in_doubt": in_doubt}, users(1)).counts == counts
    assert len(sandbox.custom_events) == events
