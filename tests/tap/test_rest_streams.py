"""The streams that come from the REST API."""

import base64
import gzip
import json
import signal
import time
import uuid
from datetime import UTC, datetime
from decimal import Decimal

import jsonschema
import pytest

from airship_sandbox.clock import event_time
from airship_sandbox.state.project import CART_AUTOMATION, SALE_EXPERIMENT
from tap_airship_rtds.rest import TABLES
from tap_airship_rtds.rest.periods import Coverage
from tests.support.waiting import wait_until
from tests.tap.harness import DAY

SALE = {
    "audience": "all",
    "device_types": ["ios"],
    "notification": {"ios": {"title": "Sale", "alert": "Half off"}},
    "campaigns": {"categories": ["spring"]},
    "options": {"message_name": "Spring sale"},
}


@pytest.fixture
def oauth(sandbox):
    """Settings with an OAuth client and no other credentials."""
    keys = sandbox.credentials
    return {"access_token": None, "client_id": keys.client_id, "client_secret": keys.client_secret}


@pytest.fixture
def master(sandbox):
    secret = sandbox.credentials.master_secret
    return {"access_token": None, "master_secret": secret, "stream_maps": {"compliance_events": None}}


def day(days_ago):
    return event_time(time.time() - days_ago * DAY)[:10]


def send(sandbox, days_ago=0, sends=1, opens=0, payload=SALE, **group):
    push = {"push_id": str(uuid.uuid4()), **group}
    when = {"occurred": event_time(time.time() - days_ago * DAY - 5)}
    encoded = base64.b64encode(json.dumps(payload).encode()).decode().rstrip("=")
    sandbox.events.add(when, type="PUSH_BODY", body={**push, "payload": encoded})
    when["device"] = {"device_type": "IOS"}
    sandbox.events.extend([when | {"type": "SEND", "body": push}] * sends)
    sandbox.events.extend([when | {"type": "OPEN", "body": {"triggering_push": push}}] * opens)
    return group.get("group_id", push["push_id"])


def by(key, records):
    return {record[key]: record for record in records}


def activated(result):
    return [message["stream"] for message in result.of_type("ACTIVATE_VERSION")]


def add_users(sandbox, count):
    for number in range(count):
        sandbox.audience.add_named_user(f"user-{number:04}")


def test_every_stream_is_read_and_fits_its_schema(tap, sandbox, master):
    sandbox.events.generate(300)
    send(sandbox)
    for platform in ("ios", "web"):
        sandbox.audience.add_channel(platform, named_user_id="ann")
    sandbox.lists.add("vip")
    result = tap.run(rest_streams=list(TABLES), **master)
    assert {each["stream"] for each in result.of_type("SCHEMA")} == set(TABLES)
    for schema in result.of_type("SCHEMA"):
        records, validator = result.records_of(schema["stream"]), jsonschema.Draft7Validator(schema["schema"])
        keys = {tuple(record[name] for name in schema["key_properties"]) for record in records}
        assert 0 < len(keys) == len(records), schema["stream"]
        for record in records:
            validator.validate(record)
    assert b"push-token" not in result.stdout and b"push-key" not in result.stdout


def test_nothing_is_read_unless_it_is_listed_whatever_the_catalog_selects(tap, sandbox, master):
    catalog = tap.catalog(rest_streams=["named_users", "segments"], **master)
    result = tap.run(catalog=catalog, rest_streams=["segments", "lists"], **master)
    assert [each.path for each in sandbox.requests] == ["/api/segments"]
    assert "Skipping `named_users`, which needs to be listed" in result.log
    assert "Skipping `lists`, which the catalog lacks" in result.log


def test_a_message_has_its_name_its_text_and_its_counts(tap, sandbox, oauth):
    sale, cart = send(sandbox, sends=4, opens=1), send(sandbox, group_id=CART_AUTOMATION)
    send(sandbox, payload=SALE | {"audience": {"named_user": "ann"}})
    messages = by("id", tap.run(rest_streams=["messages"], **oauth).records_of("messages"))
    columns = (
        "kind",
        "name",
        "title",
        "text",
        "categories",
        "app_alerting_sends",
        "app_direct_opens",
        "web_clicks",
    )
    assert {key: [each[name] for name in columns] for key, each in messages.items()} == {
        sale: ["push", "Spring sale", "Sale", "Half off", ["spring"], 4, 1, None],
        cart: ["group", "Abandoned cart", None, "Your cart is waiting", ["cart"], 1, 0, None],
    }


def test_counts_are_found_inside_details_too(tap, sandbox, oauth):
    activity = {
        "push_id": str(uuid.uuid4()),
        "timestamp": "2026-01-02 03:04:05",
        "details": {"delivery": {"web": {"total": 7}}},
    }
    sandbox.faults.add(path="*/activity/details", status=200, body={"activities": [activity]})
    [message] = tap.run(rest_streams=["messages"], **oauth).records_of("messages")
    assert (message["web_sends"], message["sent_at"], message["name"]) == (
        7,
        "2026-01-02T03:04:05+00:00",
        None,
    )


def test_a_message_whose_payload_is_gone_is_still_read_but_an_outage_blanks_no_name(tap, sandbox, oauth):
    send(sandbox)
    sandbox.faults.add(path="*/pushbody/*", status=404)
    assert [each["name"] for each in tap.run(rest_streams=["messages"], **oauth).records_of("messages")] == [
        None
    ]
    sandbox.faults.add(path="*/pushbody/*", status=404, body="<html>No route</html>", times=None)
    assert tap.fail(rest_streams=["messages"], **oauth).records_of("messages") == []
    catalog = tap.catalog(without=["name", "title", "text", "categories"], rest_streams=["messages"], **oauth)
    [message] = tap.run(catalog=catalog, rest_streams=["messages"], **oauth).records_of("messages")
    assert "name" not in message


def test_a_later_run_reads_the_last_days_again_and_an_earlier_start_date_goes_back(tap, sandbox, oauth):
    ancient, old, recent = send(sandbox, 200), send(sandbox, 40), send(sandbox, 2)
    settings = {"rest_streams": ["messages"], **oauth}
    first = tap.run(**settings)
    assert list(by("id", first.records_of("messages"))) == [old, recent]

    sandbox.events.add(type="OPEN", body={"triggering_push": {"push_id": recent}})
    second = tap.run(first.state, **settings)
    assert [(each["id"], each["app_direct_opens"]) for each in second.records_of("messages")] == [(recent, 1)]
    assert activated(first) == activated(second) == []

    third = tap.run(second.state, start_date=day(365), **settings)
    assert list(by("id", third.records_of("messages"))) == [ancient, old, recent]
    assert len(tap.run(third.state, start_date=day(365), **settings).records_of("messages")) == 1


def test_a_backfill_that_fails_half_way_resumes_and_misses_nothing(tap, sandbox, oauth):
    sent = {send(sandbox, days_ago) for days_ago in range(0, 120, 3)}
    settings = {"rest_streams": ["messages"], "start_date": day(125), **oauth}
    sandbox.faults.add(path="*/activity/details", status=503, skip=2, times=None)
    first = tap.fail(**settings)
    sandbox.faults.clear()
    second = tap.run(first.state, **settings)
    read = [set(by("id", each.records_of("messages"))) for each in (first, second)]
    assert read[0] | read[1] == sent and read[1] < sent


def test_the_activity_log_is_read_past_its_first_page(tap, sandbox, oauth):
    sent = [send(sandbox, sends=0) for _ in range(150)]
    assert list(by("id", tap.run(rest_streams=["messages"], **oauth).records_of("messages"))) == sent


@pytest.mark.parametrize(
    "now",
    ["2026-01-01T00:00:00.5Z", "2026-01-31T00:00:00.5Z", "2026-01-31T00:00:01Z", "2026-06-06T06:06:06Z"],
)
def test_periods_leave_no_gap_and_none_is_an_instant(now):
    now, start = datetime.fromisoformat(now), datetime(2026, 1, 1, tzinfo=UTC)
    reached = start.timestamp() - 1
    for period in Coverage.load({}, {"app_key": "a", "start_date": "2026-01-01"}, now).periods_up_to(now):
        assert reached + 1 == period.start.timestamp() < int(period.end.timestamp())
        reached = int(period.end.timestamp())
    assert now.timestamp() - reached < 2


def test_another_projects_bookmark_skips_nothing_and_a_damaged_one_is_refused(tap, sandbox, oauth):
    old = send(sandbox, 40)
    state = tap.run(rest_streams=["messages"], **oauth).state
    state["bookmarks"]["messages"]["app_key"] = "another"
    assert list(by("id", tap.run(state, rest_streams=["messages"], **oauth).records_of("messages"))) == [old]
    state["bookmarks"]["messages"]["replication_key_value"] = "yesterday"
    assert "does not hold a time" in tap.fail(state, rest_streams=["messages"], **oauth).failure


def test_daily_totals_join_the_reports_by_day_and_platform(tap, sandbox, oauth):
    send(sandbox, 3, sends=5, opens=2)
    date = sandbox.events.all()[0]["occurred"][:10]
    totals = tap.run(rest_streams=["daily_totals"], start_date=day(40), **oauth).records_of("daily_totals")
    assert [each for each in totals if each["sends"]] == [
        {"date": date, "platform": "ios", "sends": 5, "opens": 2, "opt_ins": 0, "opt_outs": 0}
        | {"time_in_app": 120, "direct_opens": 2, "influenced_opens": 2}
    ]
    assert len({(each["date"], each["platform"]) for each in totals}) == len(totals) >= 80


def test_the_audience_has_its_tags_attributes_and_consent(tap, sandbox, oauth):
    email = sandbox.audience.add_channel("email", address="ann@example.com", named_user_id="ann")
    email.registration["commercial_opted_out"] = "2024-02-01T00:00:00"
    sms = sandbox.audience.add_channel("sms", address="15035550100/12345")
    sms.opt_out_of_sms("2024-03-01T00:00:00")
    ann = sandbox.named_users["ann"]
    ann.tags, ann.subscriptions = {"crm": {"vip"}}, {"newsletter": {"sms", "app"}}
    ann.attributes = {"points": Decimal("0.10000000000000000001")}
    result = tap.run(rest_streams=["named_users", "channels"], omit_nulls=True, **oauth)

    [user], channels = result.records_of("named_users"), by("channel_id", result.records_of("channels"))
    assert (user["tags"], user["attributes"]) == ({"crm": ["vip"]}, ann.attributes)
    assert (user["subscription_lists"], user["channel_ids"]) == ({"newsletter": ["app", "sms"]}, [email.id])
    assert (
        channels[email.id].items()
        >= {"email_address": "ann@example.com", "commercial_opted_out": "2024-02-01T00:00:00+00:00"}.items()
    )
    assert (
        channels[sms.id].items()
        >= {
            "msisdn": "15035550100",
            "sms_sender": "12345",
            "opt_in": False,
            "sms_opted_out": "2024-03-01T00:00:00+00:00",
        }.items()
    )
    assert "msisdn" not in channels[email.id]


def test_text_that_no_database_takes_is_replaced_and_costs_no_user(tap, sandbox, oauth):
    page = json.dumps({"named_users": [{"named_user_id": "ann", "tags": {"a\0": ["half \ud83d"]}}]})
    sandbox.faults.add(status=200, body=page, headers={"Content-Type": "application/json"})
    [user] = tap.run(rest_streams=["named_users"], **oauth).records_of("named_users")
    assert user["tags"] == {"a\ufffd": ["half \ufffd"]}


def test_the_catalogues_name_their_ids(tap, sandbox, master):
    sandbox.project.automations |= {
        f"id-{number}": {"name": "More", "enabled": False} for number in range(120)
    }
    listed = {"ok": True, "lists": [{"name": "gold", "last_modified": "2020-05-01T18:00:27"}]}
    sandbox.faults.add(path="/api/lists", status=200, body=listed)
    result = tap.run(rest_streams=["automations", "experiments", "segments", "lists"], **master)
    automations = by("id", result.records_of("automations"))
    assert (len(automations), automations[CART_AUTOMATION]["text"]) == (121, "Your cart is waiting")
    variants = by("id", result.records_of("experiments"))[SALE_EXPERIMENT]["variants"]
    assert [(each["id"], each["name"], each["text"]) for each in variants] == [
        (0, "Percent", "20% off today"),
        (1, "Amount", "$10 off today"),
    ]
    assert by("name", result.records_of("segments"))["VIP"]["created_at"] == "2023-11-14T22:13:20+00:00"
    assert by("name", result.records_of("lists"))["gold"]["modified_at"] == "2020-05-01T18:00:27+00:00"


def test_each_stream_that_cannot_be_read_is_named_and_the_others_go_on(tap, sandbox, oauth):
    sandbox.credentials.client_scopes = frozenset({"rpt", "lst", "chn"})
    sandbox.reports.in_plan = False
    sandbox.faults.add(path="/api/channels", status=200, body={"ok": True, "channels": [{"created": None}]})
    event = sandbox.events.add(type="OPEN")
    streams = ["channels", "messages", "named_users", "segments", "subscription_lists"]
    result = tap.fail(**oauth | {"access_token": sandbox.credentials.rtds_token, "rest_streams": streams})
    reasons = dict(part.split("`: ", 1) for part in result.failure.split("Stream `")[1:])
    expected = {
        "channels": "channel_id",
        "messages": "plan",
        "named_users": "scope `nu`",
        "segments": "`master_secret`",
    }
    assert {name: expected[name] in reason for name, reason in reasons.items()} == dict.fromkeys(
        expected, True
    )
    assert (result.offset, activated(result)) == (event["offset"], ["subscription_lists"])


def test_rest_streams_go_on_after_the_events_have_failed(tap, sandbox, oauth):
    result = tap.fail(**oauth | {"access_token": "a-wrong-token", "rest_streams": ["subscription_lists"]})
    assert ("Stream `events`" in result.failure, len(result.records_of("subscription_lists"))) == (True, 3)


def test_with_follow_they_are_read_once_before_the_events(tap, sandbox, oauth, meanwhile):
    sandbox.events.add(type="OPEN")
    meanwhile(lambda: wait_until(lambda: tap.has_written('"type":"OPEN"')))
    settings = oauth | {
        "access_token": sandbox.credentials.rtds_token,
        "rest_streams": ["subscription_lists"],
    }
    streams = [each["stream"] for each in tap.run(follow=True, **settings).of_type("RECORD")]
    assert streams == ["subscription_lists"] * 3 + ["events"]


def test_only_a_listing_read_to_its_end_is_activated(tap, sandbox, oauth):
    add_users(sandbox, 1500)
    sandbox.faults.add(path="/api/named_users", skip=1, status=200, body="<html>Sign in</html>", times=None)
    cut = tap.fail(rest_streams=["named_users"], **oauth)
    assert (len(cut.records_of("named_users")), activated(cut), cut.of_type("STATE")) == (1000, [], [])
    sandbox.faults.clear()
    whole = tap.run(rest_streams=["named_users"], **oauth)
    *records, activation, _ = whole.messages[1:]
    assert (len(records), activation["type"]) == (1500, "ACTIVATE_VERSION")
    assert {each["version"] for each in records} == {activation["version"]}


def test_a_signal_ends_a_wait_for_airship_and_activates_nothing(tap, sandbox, oauth):
    add_users(sandbox, 1001)
    fault = sandbox.faults.add(path="/api/named_users", skip=1, status=429, headers={"Retry-After": "600"})
    process = tap.spawn(rest_streams=["named_users", "subscription_lists"], **oauth)
    for _ in range(1000):
        process.read_until("RECORD")
    wait_until(lambda: fault.hits)
    process.popen.send_signal(signal.SIGTERM)
    result = process.finish()
    assert (result.failure, activated(result), "before the end of `named_users`" in result.log) == (
        None,
        [],
        True,
    )


def test_the_connection_test_reads_a_sample_and_moves_nothing(tap, sandbox, oauth):
    add_users(sandbox, 3)
    result = tap.spawn(
        "--test", rest_streams=["named_users", "daily_totals"], start_date=day(3), **oauth
    ).finish()
    assert (result.failure, len(result.of_type("RECORD")), activated(result)) == (None, 2, [])
    assert "replication_key_value" not in result.state["bookmarks"]["daily_totals"]
    sandbox.reports.in_plan = False
    assert "Reports API" in tap.spawn("--test", rest_streams=["messages"], **oauth).finish().failure


def test_batch_files_obey_selection_and_stream_maps(tap, sandbox, oauth, tmp_path):
    sandbox.audience.add_channel("email", address="ann@example.com").attributes = {"city": "Oslo"}
    settings = {"rest_streams": ["channels"], **oauth}
    result = tap.run(
        catalog=tap.catalog(without=["attributes"], **settings),
        stream_maps={"channels": {"email_address": "md5(email_address)"}},
        batch_config={
            "encoding": {"format": "jsonl", "compression": "gzip"},
            "storage": {"root": tmp_path.as_uri()},
        },
        **settings,
    )
    [file] = tmp_path.glob("*.gz")
    record = json.loads(gzip.decompress(file.read_bytes()))
    assert (len(record["email_address"]), "attributes" in record) == (32, False)
    assert [each["type"] for each in result.messages] == ["SCHEMA", "BATCH", "STATE"]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"rest_streams": ["message"]}, "messages"),
        ({"rest_streams": ["messages"]}, "needs `master_secret`, or an OAuth client"),
        ({"rest_streams": ["messages"], "client_id": "a"}, "either `client_secret` or `private_key`"),
        ({"access_token": None, "client_id": "a", "client_secret": "b"}, "listed in `rest_streams`"),
        ({"start_date": "2025-01-01"}, "only for `rest_streams`"),
        *(
            ({"rest_streams": [], "start_date": text}, "must be a day")
            for text in ("last week", "0025-01-01", "2999-01-01")
        ),
    ],
)
def test_wrong_settings_are_explained(tap, settings, words):
    assert words in tap.fail(**settings).failure
