"""A message goes to new rows only, and never twice."""

import json
import signal
import subprocess
import time
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests.support.waiting import wait_until
from tests.target.harness import (
    COMMAND,
    PUSHES,
    SEGMENT,
    STATE,
    TEMPLATE,
    counted,
    lines,
    singer,
    state,
    together,
    users,
)

WELCOME = {"type": "templated_push", "values": {"template_id": TEMPLATE}}
SEND = {**WELCOME, "initial": "send"}
PUSH = {"type": "push", "key": ["id"], "initial": "send", "values": {"segment_id": SEGMENT}}
EMAIL = {"sender_name": "Shop", "sender_address": "shop@example.com", "reply_to": "shop@example.com"}
TRICKY = "{{first_name}} {% raw %} <b>&amp;</b>"


def recipients(sandbox):
    return Counter(push.payload["audience"]["named_user"] for push in sandbox.pushes)


def ago(minutes):
    return (datetime.now(UTC) - timedelta(minutes=minutes)).isoformat()


@pytest.fixture
def ann(sandbox):
    """In the segment, with a channel of each kind."""
    for device_type in ("ios", "android", "sms"):
        sandbox.audience.add_channel(device_type, named_user_id="ann")
    sandbox.audience.add_channel("email", named_user_id="ann", address="ann@example.com")
    sandbox.named_users["ann"].attributes["first_name"] = "Ann"
    return lambda device_type: next(each for each in sandbox.deliveries if each.device_type == device_type)


def test_the_first_run_sends_nothing_and_later_only_new_rows_get_a_push(on_both):
    sync = {**WELCOME, "personalization": ["first_name"]}
    assert on_both.run(sync, counted(users(3, first_name="Old"))).counts == {"skipped": 3}
    on_both.run(sync, counted(users(4, first_name="New")), resync=True)
    assert [(each.named_user_id, each.body) for each in on_both.sandbox.deliveries] == [("u3", "Hi New!")]


@pytest.mark.parametrize("cut_off", [singer(users(2, _row_count=5)), singer(users(2)), ""])
def test_a_first_run_that_is_cut_off_stays_the_first_run(on_both, cut_off):
    assert "The first run is not finished" in on_both.fail(WELCOME, cut_off).error
    on_both.run(WELCOME, counted(users(5)), allow_first_run=False)
    on_both.run(WELCOME, counted(users(6)), allow_first_run=False)
    assert recipients(on_both.sandbox) == {"u5": 1}


def test_a_row_that_was_bad_in_the_first_run_is_not_new_once_fixed(target, sandbox):
    target.run({"type": "templated_push"}, counted(users(1, template_id="nonsense")))
    target.run({"type": "templated_push"}, counted(users(1, template_id=TEMPLATE)))
    assert sandbox.pushes == []


@pytest.mark.parametrize("initial", ["skip", "send"])
@pytest.mark.parametrize("change", [{"key": ["email"]}, {"columns": {"named_user_id": "email"}}])
def test_a_changed_key_never_makes_old_rows_look_new(on_both, initial, change):
    def model(count):
        return counted([{**row, "email": row["named_user_id"] + "@example.com"} for row in users(count)])

    sync = {**WELCOME, "name": "welcome", "initial": initial}
    before = len(on_both.run(sync, model(3)).requests)
    assert "key has changed" in on_both.fail({**sync, **change}, model(3), allow_first_run=False).error
    on_both.run({**sync, **change}, model(3))
    assert len(on_both.sandbox.requests) == before
    assert on_both.run({**sync, **change}, model(4)).counts == {"sent": 1, "unchanged": 3}


def test_a_lost_ledger_sends_nothing(target, sandbox):
    target.run(WELCOME, counted(users(3)))
    lost = {"ledger_url": f"sqlite:///{target.folder}/lost.db"}
    target.fail(WELCOME, counted(users(4)), allow_first_run=False, **lost)
    target.run(WELCOME, counted(users(4)), **lost)
    assert sandbox.pushes == []


def test_leaving_stream_mode_is_a_first_run(target, sandbox):
    sync = {**SEND, "key": ["named_user_id"]}
    target.run({**sync, "mode": "stream"}, users(1))
    target.run(sync, counted(users(5)))
    assert recipients(sandbox) == {"u0": 1}


@pytest.mark.parametrize(("mode", "pushes"), [("mirror", 2), ("upsert", 1)])
def test_only_in_a_mirror_does_a_returning_row_fire_again(on_both, mode, pushes):
    for count in (3, 2, 3):
        on_both.run({**SEND, "mode": mode}, counted(users(count)))
    assert recipients(on_both.sandbox) == {"u0": 1, "u1": 1, "u2": pushes}


def test_a_cut_off_mirror_does_not_make_its_missing_rows_fire_again(on_both):
    sync = {**SEND, "mode": "mirror"}
    on_both.run(sync, counted(users(3)))
    on_both.fail(sync, users(2, _row_count=3))
    assert on_both.run(sync, counted(users(3))).requests == []


def test_a_welcome_from_an_incremental_tap_reaches_only_new_sign_ups(target, sandbox):
    sync = {**WELCOME, "max_age_minutes": 60, "columns": {"occurred": "signed_up"}}
    target.run(sync, singer(counted(users(2, signed_up=ago(5))), bookmark_properties=["updated"]))
    later = [
        *users(1, 0, signed_up=ago(5)),
        *users(1, 2, signed_up=ago(9999)),
        *users(1, 3, signed_up=ago(1)),
    ]
    target.run(sync, singer(later, bookmark_properties=["updated"]))
    assert recipients(sandbox) == {"u3": 1}


@pytest.mark.parametrize("fault", [{"status": 429}, {"status": 400}])
def test_a_message_that_has_grown_too_old_is_not_retried(on_both, monkeypatch, fault):
    sync, now = {**SEND, "max_age_minutes": 60}, time.time()
    on_both.sandbox.faults.add(path=PUSHES, **fault)
    on_both.fail(sync, users(1, occurred=ago(50)), max_retries=0)
    monkeypatch.setattr(time, "time", lambda: now + 15 * 60)
    assert on_both.run(sync, lines(state())).writes == []


def test_max_age_needs_a_time_to_go_by(target):
    assert "no column `occurred`" in target.fail({**SEND, "max_age_minutes": 5}, users(1)).error


def test_a_singer_stream_of_messages_needs_a_key_and_is_deduplicated_by_it(target, sandbox):
    sync, rows = {**WELCOME, "mode": "stream"}, [{"id": each, "named_user_id": "ann"} for each in (1, 2, 1)]
    assert "Give `key`" in target.fail(sync, rows).error
    for _ in range(2):
        target.run(sync, singer(rows, key=["id"]))
    assert recipients(sandbox) == {"ann": 2}


@pytest.mark.parametrize("when", ["before", "after"])
@pytest.mark.parametrize("fault", [{"status": 500}, {"drop": "reset"}, {"drop": "hang"}])
def test_a_push_in_doubt_is_listed_and_never_repeated(on_both, fault, when):
    on_both.sandbox.faults.add(path=PUSHES, skip=1, when=when, **fault)
    patience = 2 if fault.get("drop") == "hang" else 60
    result = on_both.fail(SEND, users(250), concurrency=1, request_timeout_seconds=patience)
    assert result.counts == {"sent": 10, "in_doubt": 90, "unsent": 150}
    assert on_both.run(SEND, users(250)).counts == {"sent": 150, "unchanged": 100}
    got, in_doubt = recipients(on_both.sandbox), {reject["key"] for reject in on_both.rejects}
    assert (set(got.values()), len(in_doubt), len(in_doubt | set(got))) == ({1}, 90, 250)


@pytest.mark.parametrize("when", ["before", "after"])
def test_after_kill_9_around_a_push_nobody_gets_two(on_both, when):
    process = on_both.start(SEND, concurrency=1)
    on_both.sandbox.faults.add(path=PUSHES, skip=1, when=when, hook=lambda _: process.kill(), drop="reset")
    process.communicate(singer(users(250)))
    assert process.returncode == -signal.SIGKILL
    assert "in doubt" in on_both.fail(SEND, users(250)).error
    assert on_both.run(SEND, users(250)).requests == []
    got, in_doubt = recipients(on_both.sandbox), {reject["key"] for reject in on_both.rejects}
    assert (set(got.values()), len(in_doubt), len(in_doubt | set(got))) == ({1}, 90, 250)


def test_a_429_or_a_failure_to_connect_leaves_no_doubt(target, sandbox):
    assert target.fail(SEND, users(1), api_url="http://127.0.0.1:1", max_retries=1).counts == {"unsent": 1}
    sandbox.faults.add(path=PUSHES, status=429, times=2)
    assert target.run(SEND, users(1)).counts == {"sent": 1}


def test_a_token_outage_leaves_no_doubt(target, sandbox):
    target.use_oauth()
    sandbox.faults.add(path="/token", status=503, times=2)
    assert target.run(SEND, users(1)).counts == {"sent": 1}


def test_a_stream_goes_on_past_a_doubt(target, sandbox):
    sandbox.faults.add(path=PUSHES, status=500)
    result = target.run(
        {**WELCOME, "mode": "stream"}, singer(users(150), key=["named_user_id"]), concurrency=1
    )
    assert (result.counts, result.states) == ({"in_doubt": 10, "sent": 140}, [STATE])


def test_a_2xx_is_final_whatever_it_warns_of(target, sandbox):
    sandbox.faults.add(path=PUSHES, status=202, body='{"ok": true, "warnings": ["Hmm"]}', when="after")
    result = target.run(SEND, users(1))
    assert (result.counts, "Hmm" in result.log, target.run(SEND, users(1)).requests) == (
        {"sent": 1},
        True,
        [],
    )


def test_few_message_requests_are_in_flight(target, sandbox):
    # The first request goes alone. The delay gives a fifth the time to show itself.
    sandbox.faults.add(path=PUSHES, skip=1, times=4, hook=together(4), delay=0.3)
    target.run(SEND, users(1000))
    assert sandbox.traffic.peak_concurrency == 4


def test_personalization_is_merged_over_the_object_and_stays_text(target, sandbox):
    row = {"named_user_id": "ann", "name": TRICKY, "global_attributes": {"first_name": "under", "n": 1}}
    target.run(
        {**SEND, "personalization": {"first_name": "name"}, "categories": "a", "device_types": "amazon"},
        [row],
    )
    payload = sandbox.pushes[0].payload
    assert payload["global_attributes"] == {"first_name": TRICKY, "n": 1}
    assert (payload["campaigns"], payload["device_types"]) == ({"categories": ["a"]}, ["amazon"])
    assert "{{first_name}}" in sandbox.deliveries[0].body


@pytest.mark.parametrize("name", ["ua_x", "_x", "1x"])
def test_personalization_names_are_checked(target, name):
    assert (
        "must start with a letter"
        in target.fail({**SEND, "personalization": {name: "x"}}, users(1, x=1)).error
    )
    assert "must start with a letter" in target.fail(SEND, users(1, global_attributes={name: 1})).error


def test_a_sequence_is_entered_with_its_values(target, sandbox):
    target.use_oauth()
    sync = {
        "type": "sequence",
        "initial": "send",
        "values": {"triggering_id": "welcome"},
        "personalization": "all",
    }
    result = target.run(
        sync, [*users(3, entrance_id="e", plan="gold"), *users(1, 3, entrance_id=None, plan="free")]
    )
    entered = {each.named_user_id: (each.entrance_id, each.global_attributes) for each in sandbox.entrances}
    assert (entered["u2"], entered["u3"]) == (("e", {"plan": "gold"}), (None, {"plan": "free"}))
    assert len(sandbox.traffic.find("POST", "/api/journeys/trigger")) == 2 < len(result.requests)


def test_a_push_to_ios_with_media_and_android_with_extras(target, ann):
    sync = {**PUSH, "title": "{{ row.name | upcase }}", "body": "Back: {{ row.TEXT }}"}
    sync["ios"] = {"media_attachment": {"url": "https://example.com/{{ row.name }}.png"}}
    sync["android"] = {"extra": {"id": "{{ row.id }}", "version": 2}}
    target.run(sync, [{"id": 1, "name": "a/b?c", "text": TRICKY}])
    assert {(ann(each).title, ann(each).body) for each in ("ios", "android")} == {
        ("A/B?C", f"Back: {TRICKY}")
    }
    assert ann("ios").fields["media_attachment"] == {"url": "https://example.com/a%2Fb%3Fc.png"}
    assert ann("android").fields["extra"] == {"id": "1", "version": "2"}


def test_a_push_by_sms_with_expiry(target, ann):
    target.run(
        {**PUSH, "device_types": ["sms"], "body": "{{ row.text }}", "sms": {"expiry": 3600}},
        [{"id": 1, "text": TRICKY}],
    )
    assert (ann("sms").body, ann("sms").fields["expiry"]) == (TRICKY, 3600)


@pytest.mark.parametrize("message_type", ["commercial", "transactional"])
def test_a_push_by_email_escapes_html_and_airships_own_markup(target, sandbox, ann, message_type):
    email = {
        **EMAIL,
        "message_type": message_type,
        "subject": "{{ row.subject }}",
        "sender_name": "{{ row.text }}",
    }
    email["plaintext_body"] = "{{ row.text }} {{ row.link }} [[ua-unsubscribe]]"
    email["html_body"] = '<p>{{ row.text }}</p><a data-ua-unsubscribe="1">Stop</a>'
    row = {
        "id": 1,
        "text": TRICKY,
        "subject": "Hi\r\nBcc: x",
        "link": '[[ua-opt-in href="https://example.com"]]',
    }
    target.run({**PUSH, "device_types": ["email"], "email": email}, [row])
    sent = sandbox.pushes[0].payload["notification"]["email"]
    assert sent["html_body"].startswith("<p>{{first_name}} {% raw %} &lt;b&gt;&amp;amp;&lt;/b&gt;</p>")
    assert sent["plaintext_body"].replace("\u2060", "") == f"{TRICKY} {row['link']} [[ua-unsubscribe]]"
    assert ("[[ua-opt-in" in sent["plaintext_body"], "{{" in sent["sender_name"]) == (False, False)
    assert (sent["subject"], sandbox.pushes[0].personalized) == ("Hi Bcc: x", False)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"body": "{{ name }}"}, "unknown variable `name`"),
        ({"body": "{{ row.nme }}"}, "no column `nme`, which is needed for `body`. Did you mean `name`?"),
        ({"body": "{% if %}"}, "`body` is not valid Liquid"),
        ({"body": "{{ row.name.first.x }}"}, "cannot be filled in"),
        ({"body": "{{ row.nothing }}"}, "comes out empty"),
        ({}, "Give `body`"),
        ({"body": "x", "options": {"personalization": True}}, "evaluate the rows' text"),
        ({"body": "x", "ios": {"template": {}}}, "evaluate the rows' text"),
        ({"body": "x", "sms": {}}, "not in `device_types`"),
        ({"device_types": ["email"], "email": EMAIL}, "needs `message_type`, `subject`, `plaintext_body`"),
        (
            {
                "device_types": ["email"],
                "email": {**EMAIL, "message_type": "commercial", "subject": "s", "plaintext_body": "b"},
            },
            "needs an unsubscribe link",
        ),
    ],
)
def test_a_faulty_push_is_explained_and_not_sent(target, settings, message):
    result = target.fail({**PUSH, **settings}, [{"id": 1, "name": "Ann", "nothing": None}])
    assert (message in result.error, result.requests) == (True, []), result.error


def test_at_most_ten_segment_pushes_go_in_a_run(target):
    assert "11 messages are due" in target.fail({**PUSH, "body": "x"}, [{"id": at} for at in range(11)]).error


def test_the_tap_piped_into_a_stream_turns_a_new_event_into_a_push(target, sandbox):
    def event(name, user, **times):
        sandbox.events.add(type="CUSTOM", body={"name": name}, user={"named_user_id": user}, **times)

    event("cart_abandoned", "backlog", occurred=ago(120), processed=ago(120))
    keys, config = sandbox.credentials, target.folder / "tap.json"
    config.write_text(
        json.dumps(
            {"app_key": keys.app_key, "access_token": keys.rtds_token, "api_url": sandbox.url, "follow": True}
        )
    )
    sync = {
        **WELCOME,
        "stream": "events",
        "mode": "stream",
        "where": {"type": "CUSTOM", "body_name": "cart_abandoned"},
    }
    loader = target.start(sync, allow_first_run=False)
    tap = [Path(COMMAND).with_name("tap-airship-rtds"), "--config", config]
    with subprocess.Popen(tap, stdout=loader.stdin, stderr=subprocess.DEVNULL) as extractor:
        try:
            wait_until(lambda: sandbox.traffic.open_streams)
            event("browsed", "bob")
            event("cart_abandoned", "ann")
            wait_until(lambda: sandbox.pushes)
        finally:
            extractor.terminate()
    loader.communicate()
    assert (loader.returncode, recipients(sandbox)) == (0, {"ann": 1})


def test_a_rejected_message_with_no_key_is_retried_only_until_it_is_sent(on_both):
    sync = {**WELCOME, "mode": "stream"}
    on_both.sandbox.faults.add(path=PUSHES, status=400)
    on_both.fail(sync, lines({"named_user_id": "ann"}))
    for at in range(3):
        on_both.run(sync, lines(*users(1, at)))
    assert recipients(on_both.sandbox) == {"ann": 1, "u0": 1, "u1": 1, "u2": 1}


def test_a_first_run_that_cannot_record_its_rows_is_not_finished(on_both):
    result = on_both.fail(WELCOME, counted([{"named_user_id": None}] * 50))
    assert ("first run is not finished" in result.error, result.counts) == (True, {"rejected": 50})
    assert on_both.run(WELCOME, counted(users(50))).counts == {"skipped": 50}


def test_a_retry_is_not_filled_in_from_columns_that_were_not_kept(target, sandbox, ann):
    sandbox.faults.add(path=PUSHES, status=400)
    target.fail({**PUSH, "body": "Sale: {{ row.a }}"}, [{"id": 1, "a": "hats", "b": "coats"}])
    changed = {**PUSH, "body": "Sale: {{ row.b }}"}
    result = target.fail(changed, lines(state()))
    assert (result.requests, "--full-refresh" in result.log) == ([], True)
    target.run(changed, [{"id": 1, "a": "hats", "b": "coats"}])
    assert ann("ios").body == "Sale: coats"


def test_a_row_that_stops_matching_cancels_its_retry(on_both):
    sync = {**SEND, "where": {"consent": True}}
    on_both.sandbox.faults.add(path=PUSHES, status=400)
    on_both.fail(sync, users(1, consent=True))
    assert on_both.run(sync, users(1, consent=False)).requests == []


def test_a_changed_where_does_not_make_old_rows_look_new(on_both):
    def model(count):
        return counted([*users(1, 99, plan="Gold"), *users(count, plan="gold")])

    on_both.run({**WELCOME, "where": {"plan": "Gold"}}, model(5))
    sync = {**WELCOME, "where": {"plan": "gold"}}
    refused = on_both.fail(sync, model(5), allow_first_run=False)
    assert "`where` or its stream map's filter has changed" in refused.error
    on_both.run(sync, model(5))
    on_both.run({**WELCOME, "where": {"PLAN": ["gold"]}}, model(6), allow_first_run=False)
    assert recipients(on_both.sandbox) == {"u5": 1}


def test_a_stream_does_not_forget_its_keys_unasked(target, sandbox):
    sync, rows = {**WELCOME, "mode": "stream"}, users(1, a=1, b=2)
    target.run({**sync, "key": ["a"]}, rows)
    assert "key has changed" in target.fail({**sync, "key": ["b"]}, rows, allow_first_run=False).error
    assert recipients(sandbox) == {"u0": 1}


@pytest.mark.parametrize(
    "age", [{}, {"max_age_minutes": 60, "values": {"template_id": TEMPLATE, "occurred": "2999-01-01"}}]
)
def test_an_increment_cannot_finish_a_restart_on_trust(target, sandbox, age):
    def incremental(rows):
        return singer([{**row, "id": row["named_user_id"] + "!"} for row in rows], bookmark_properties=["at"])

    sync = {**WELCOME, "trust_end_of_input": True, **age}
    target.run(sync, incremental(users(20)))
    rekeyed = {**sync, "key": ["id"]}
    assert "--full-refresh" in target.fail(rekeyed, incremental(users(1, 20))).error
    target.run(rekeyed, incremental(counted(users(21))))
    assert sandbox.pushes == []


def test_a_stream_sends_the_rest_of_a_split_batch_after_a_doubt(target, sandbox):
    sandbox.faults.add(path=PUSHES, status=400)
    sandbox.faults.add(path=PUSHES, status=500)
    result = target.run({**WELCOME, "mode": "stream"}, singer(users(4), key=["named_user_id"]))
    assert (result.counts, result.states) == ({"in_doubt": 2, "sent": 2}, [STATE])


def test_a_first_run_stays_open_while_any_row_lacks_its_key(target, sandbox):
    sync, rows = {**WELCOME, "key": ["id"]}, [{**row, "id": at} for at, row in enumerate(users(20))]
    assert "1 row has no key" in target.fail(sync, counted([{**rows[0], "id": None}, *rows[1:]])).error
    target.run(sync, counted(rows))
    assert sandbox.pushes == []


@pytest.mark.parametrize("lost", ["id", "named_user_id"])
def test_a_row_that_loses_its_key_or_user_for_a_run_does_not_fire_again(on_both, lost):
    sync = {**SEND, "mode": "mirror", "key": ["id"], "skip_anonymous": True}
    rows = [{**row, "id": at} for at, row in enumerate(users(20))]
    on_both.run(sync, counted(rows))
    on_both.attempt(sync, counted([{**rows[0], lost: None}, *rows[1:]]))
    assert on_both.run(sync, counted(rows)).requests == []


def test_a_waiting_push_is_not_cancelled_by_another_row_of_its_user(on_both):
    sync, rows = (
        {**SEND, "where": {"status": "shipped"}},
        [*users(1, status="shipped"), *users(1, status="new")],
    )
    on_both.sandbox.faults.add(path=PUSHES, status=429)
    on_both.fail(sync, rows, max_retries=0)
    assert on_both.run(sync, rows).counts == {"sent": 1, "skipped": 1}


def test_a_changed_where_still_sends_what_was_due(on_both):
    sync = {**WELCOME, "where": {"plan": "gold"}}
    on_both.run(sync, counted(users(1, plan="gold")))
    on_both.sandbox.faults.add(path=PUSHES, status=429)
    on_both.fail(sync, counted(users(2, plan="gold")), max_retries=0)
    on_both.run(WELCOME, counted([*users(2, plan="gold"), *users(1, 2, plan="free")]))
    assert recipients(on_both.sandbox) == {"u1": 1}


def test_text_that_only_starts_with_a_url_is_not_encoded(target, ann):
    target.run(
        {**PUSH, "body": "https://example.com/{{ row.id }} for {{ row.name }}!"}, [{"id": 1, "name": "Zoë L"}]
    )
    assert ann("ios").body == "https://example.com/1 for Zoë L!"


@pytest.mark.parametrize(
    ("liquid", "text"),
    [
        ("{{ row.price }} {{ row.tiny }} {{ row.more.prices[0] }}", "19.90 0.00000001 2.50"),
        ("{{ row.price | round: 1 }} {{ row.price | floor }} {{ row.price | plus: 0.1 }}", "19.9 19 20.0"),
        ("{{ 3 | times: row.price }} {{ row.more.prices | sum }}", "59.7 4.0"),
        ("{% if row.price == 19.9 and row.price > 19 %}sale{% endif %}", "sale"),
    ],
)
def test_liquid_can_reckon_with_decimals(target, sandbox, liquid, text):
    row = '{"id": 1, "price": 19.90, "tiny": 0.00000001, "more": {"prices": [2.50, 1.5]}}'
    target.run({**PUSH, "body": liquid}, row)
    assert [push.payload["notification"]["alert"] for push in sandbox.pushes] == [text]
