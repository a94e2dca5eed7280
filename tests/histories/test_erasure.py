"""A user who is uninstalled stays erased, in Airship and in the ledger."""

import signal
import sqlite3
from contextlib import closing

import pytest

from tests.histories.ledger_contents import traces
from tests.histories.scenes import (
    BROADCAST,
    DELETED,
    ERASE,
    EVENTS,
    FIRST,
    LEAVE_NEWS,
    NEWS,
    NOTHING_NEW,
    PROFILES,
    SEND,
    VIP,
    answering,
    buyers,
    cities,
    left_waiting,
    members,
    messaged,
    outage,
    uninstalled,
)
from tests.target.harness import counted, lines, singer

ERASER = {**ERASE, "name": "erase"}
EMAILS = {"type": "email_channels", "name": "emails"}
NUMBERS = {"type": "sms_channels", "name": "numbers", "values": {"sms_sender": "12345"}}
CONSENT = "2025-01-01T00:00:00Z"
EVERY_KIND = [
    {**PROFILES, "name": "profiles"},
    EMAILS,
    NUMBERS,
    {**VIP, "name": "vip", "max_removed_percent": 100},
    {**NEWS, "name": "news"},
    {"type": "static_list", "name": "members", "list": "members"},
    {"type": "attribute_list", "name": "scores", "attributes": ["city"]},
    {**EVENTS, "name": "events", "properties": ["city"]},
    {**SEND, "name": "welcome", "personalization": ["city"]},
    {"type": "sequence", "name": "journey", "initial": "send", "values": {"triggering_id": "welcome"}},
]


def person(name, city, msisdn):
    contact = {"email_address": f"{city.lower()}.resident@example.com", "msisdn": msisdn}
    return {
        "named_user_id": name,
        "city": city,
        **contact,
        "commercial_opted_in": CONSENT,
        "opted_in": CONSENT,
    }


ANN, BOB = person("annika-lindqvist", "Hammerfest", "15035550177"), person("bob", "Rome", "15035550188")
ANN_ID = ANN["named_user_id"]
HER_VALUES = [ANN[column] for column in ("named_user_id", "city", "email_address", "msisdn")]


def as_named(syncs):
    """With both an ID and an address in a row, some types have to be told which is meant."""
    return [
        sync | ({"identifier": "named_user_id"} if sync["type"] == "attribute_list" else {}) for sync in syncs
    ]


def erase(target, name=ANN_ID):
    return target.first_run(ERASER, [{"named_user_id": name}])


def mentions(result, *texts):
    return [
        each for each in result.writes for text in texts if text in each.path or text.encode() in each.body
    ]


def test_an_erased_user_who_is_still_in_the_models_stays_erased(on_both, sandbox):
    syncs = [{**PROFILES, "name": "profiles"}, EMAILS]
    on_both.run(syncs, [ANN, BOB])
    erase(on_both)
    for rows in ([ANN, BOB], [ANN | {"city": "Oslo"}, BOB]):
        next_night = on_both.run(syncs, rows)
        assert [sync["skipped"] for sync in next_night.report["syncs"]] == [1, 1]
        assert next_night.says("suppressed")
    assert (set(sandbox.named_users), set(sandbox.audience.by_address)) == ({"bob"}, {BOB["email_address"]})


def test_every_type_skips_an_erased_user(target, sandbox):
    erase(target)
    result = target.first_run(as_named(EVERY_KIND), counted([ANN, BOB]))
    assert [sync["skipped"] for sync in result.report["syncs"]] == [1] * len(EVERY_KIND)
    assert (mentions(result, *HER_VALUES), members(sandbox, "members")) == ([], {"bob"})
    assert ANN_ID not in {*sandbox.named_users, *sandbox.audience.held}
    assert traces(target.ledger_url, *HER_VALUES) == set()


@pytest.mark.parametrize("sync", [PROFILES, {**VIP, "mode": "stream"}, {**SEND, "mode": "stream"}])
def test_a_sync_that_remembers_nothing_skips_them_too(target, sandbox, sync):
    erase(target)
    result = target.run(
        {**sync, "stream": None, "key": ["city"]} if sync is PROFILES else sync, lines(ANN, BOB)
    )
    assert (result.sync["skipped"], mentions(result, ANN_ID)) == (1, [])


def test_a_run_that_erases_a_user_does_not_end_with_them_in_airship(target, sandbox):
    syncs = [{**ERASER, "stream": "erasures"}, {**PROFILES, "name": "profiles"}, EMAILS]
    target.first_run(syncs, singer([{"named_user_id": ANN_ID}], stream="erasures") + singer([ANN]))
    assert (sandbox.named_users, sandbox.channels) == ({}, {})
    assert traces(target.ledger_url, *HER_VALUES) == set()


def test_an_erasure_whose_answer_was_lost_holds(on_both, sandbox):
    on_both.run(PROFILES, [ANN])
    at_the_uninstall = {"path": "/api/named_users/uninstall", "when": "after"}
    on_both.interrupt(signal.SIGKILL, ERASER, [{"named_user_id": ANN_ID}], FIRST, at=at_the_uninstall)
    on_both.run(PROFILES, [ANN | {"city": "Oslo"}])
    assert sandbox.named_users == {}


def test_an_uninstall_that_was_discarded_suppresses_nobody(target, sandbox):
    outage(target, ERASER, [{"named_user_id": ANN_ID}], FIRST)
    target.operate(ERASER, "--discard", "erase")
    target.run(PROFILES, [ANN])
    assert cities(sandbox) == {ANN_ID: "Hammerfest"}


def test_an_erasure_is_for_one_app_key(target, sandbox):
    erase(target)
    sandbox.credentials.app_key = "another-app-key-000002"
    target.run(PROFILES, [ANN])
    assert cities(sandbox) == {ANN_ID: "Hammerfest"}


@pytest.mark.parametrize(("sync", "column"), [(EMAILS, "email_address"), (NUMBERS, "msisdn")])
def test_a_linked_address_is_suppressed_until_a_row_gives_it_to_another_user(target, sandbox, sync, column):
    target.run(sync, [ANN])
    erase(target)
    unlinked = ANN | {"named_user_id": None, "email_address": ANN["email_address"].upper()}
    assert (target.run(sync, [unlinked]).sync["skipped"], sandbox.channels) == (1, {})
    target.run(sync, [ANN | {"named_user_id": "cat"}])
    (channel,) = sandbox.channels.values()
    assert (channel.named_user_id, channel.address.startswith(ANN[column])) == ("cat", True)


def test_a_linked_address_is_left_out_of_an_attribute_list(target, sandbox):
    target.run(EMAILS, [ANN])
    erase(target)
    scores = {"type": "attribute_list", "identifier": "email_address", "attributes": ["city"]}
    assert target.run(scores, [ANN, BOB]).sync["skipped"] == 1


def test_an_unsubscribe_is_not_skipped_and_creates_nobody(target, sandbox):
    erase(target)
    target.run(LEAVE_NEWS, [ANN])
    assert sandbox.named_users == {}
    sandbox.audience.add_named_user(ANN_ID).subscriptions["newsletter"] = {"email"}
    target.run({**LEAVE_NEWS, "name": "again"}, [ANN])
    assert sandbox.named_users[ANN_ID].subscriptions == {}
    assert traces(target.ledger_url, *HER_VALUES) == set()


@pytest.mark.parametrize(
    ("sync", "field", "kind", "spelling"),
    [
        (EMAILS, "commercial_opted_out", "email", ANN["email_address"]),
        (NUMBERS, "opted_out", "sms", f"{ANN['msisdn']}/12345"),
    ],
)
def test_an_opt_out_is_not_skipped_and_creates_no_channel(target, sandbox, sync, field, kind, spelling):
    target.run(sync, [ANN | {field: None}])
    erase(target)
    target.run(sync, [ANN | {field: "2025-06-01T00:00:00Z"}])
    assert (sandbox.named_users, sandbox.channels) == ({}, {})
    channel = sandbox.audience.add_channel(kind, address=spelling)
    channel.registration["commercial_opted_in"] = "2025-07-01T00:00:00"
    target.run(sync, [ANN | {field: "2025-08-01T00:00:00Z"}])
    assert (channel.consents(), channel.named_user_id, sandbox.named_users) == (False, None, {})
    assert traces(target.ledger_url, *HER_VALUES) == set()


def test_a_second_syncs_uninstall_is_not_skipped(target, sandbox):
    erase(target)
    sandbox.audience.add_named_user(ANN_ID)
    target.first_run({**ERASE, "name": "another"}, [{"named_user_id": ANN_ID}])
    assert sandbox.named_users == {}


def test_nothing_about_an_erased_user_can_be_read_in_the_ledger(on_both, sandbox):
    syncs = as_named(EVERY_KIND)
    on_both.first_run(syncs, counted([ANN, BOB]))
    assert {text for text, _ in traces(on_both.ledger_url, *HER_VALUES)} == set(HER_VALUES)
    erase(on_both)
    assert traces(on_both.ledger_url, *HER_VALUES) == set()
    on_both.run(syncs, counted([ANN, BOB]))
    erase(on_both)
    assert traces(on_both.ledger_url, *HER_VALUES) == set()
    assert traces(on_both.ledger_url, BOB["email_address"])


def test_nor_can_their_rejected_unsent_and_doubtful_rows(on_both, sandbox):
    with answering(
        sandbox, 400, body={"ok": False, "error": f"No good: {ANN_ID} in Hammerfest"}, method="POST"
    ):
        on_both.fail({**PROFILES, "name": "rejected"}, [ANN])
    on_both.fail({**PROFILES, "name": "invalid"}, [ANN | {"city": "Hammerfest" * 30}])
    outage(on_both, {**EMAILS, "name": "unsent"}, [ANN])
    outage(on_both, {**SEND, "name": "waiting"}, [ANN], FIRST)
    with answering(sandbox, 503, path="/api/named_users/*"):
        on_both.fail({**PROFILES, "name": "failed"}, [ANN], max_retries=0)
    with answering(sandbox, 503, path="/api/push"):
        on_both.fail({**SEND, "name": "doubtful", "key": ["email_address"]}, [ANN], FIRST)
    erase(on_both)
    assert traces(on_both.ledger_url, *HER_VALUES) == set()


def test_nor_can_a_row_that_a_mirror_uninstalled(on_both):
    sync = {**PROFILES, "mode": "mirror", "on_remove": "uninstall"}
    on_both.first_run(sync, counted([ANN, BOB]))
    on_both.run(sync, counted([BOB]))
    assert traces(on_both.ledger_url, *HER_VALUES) == set()


def test_nor_can_their_row_be_read_when_a_later_run_fails(on_both):
    erase(on_both)
    outage(on_both, PROFILES, [ANN, BOB])
    on_both.fail({**PROFILES, "attributes": ["town"]}, singer([row | {"_sdc_lsn": 1} for row in (ANN, BOB)]))
    assert traces(on_both.ledger_url, *HER_VALUES) == set()


def test_the_log_of_a_sqlite_file_that_another_job_has_open_is_wiped_too(target, tmp_path):
    target.run({**PROFILES, "name": "warm-up"}, [BOB])
    with closing(sqlite3.connect(tmp_path / "ledger.db")) as another_job:
        another_job.execute("select * from sqlite_master").fetchall()
        target.run(PROFILES, [ANN])
        assert traces(target.ledger_url, ANN_ID)
        erase(target)
        assert traces(target.ledger_url, *HER_VALUES) == set()


def test_a_sync_that_is_forgotten_leaves_no_address_behind(on_both):
    rows = [
        {"email_address": f"person{n}@forgotten.example", "commercial_opted_in": CONSENT} for n in range(150)
    ]
    on_both.run(EMAILS, rows)
    assert traces(on_both.ledger_url, "forgotten.example")
    on_both.operate(EMAILS, "--forget", "emails")
    assert traces(on_both.ledger_url, "forgotten.example") == set()


def test_forgetting_the_sync_that_erased_a_user_does_not_bring_them_back(target, sandbox):
    erase(target)
    target.operate(ERASER, "--forget", "erase")
    target.run(PROFILES, [ANN])
    assert sandbox.named_users == {}


@pytest.mark.parametrize(("sync", "reached"), [(SEND, messaged), (EVENTS, buyers)])
@pytest.mark.parametrize("key", ["named_user_id", "email_address", "order"])
def test_nothing_fires_twice_or_late_for_a_user_who_returns(target, sandbox, sync, reached, key):
    sync, before, meanwhile = {**sync, "key": [key]}, ANN | {"order": 1}, ANN | {"order": 2}
    target.first_run(sync, [before])
    erase(target)
    target.run(sync, [meanwhile])
    target.operate(sync, "--unsuppress", ANN_ID)
    target.run(sync, [before, meanwhile])
    assert reached(sandbox) == [ANN_ID]


def test_a_message_that_was_waiting_does_not_reach_an_erased_user(target, sandbox):
    outage(target, SEND, [ANN], FIRST)
    target.operate(SEND, "--retry", "rows")
    erase(target)
    target.run(SEND, NOTHING_NEW)
    assert sandbox.pushes == []


def test_unsuppress_lets_a_user_and_their_address_back(on_both, sandbox):
    syncs = [{**PROFILES, "name": "profiles"}, EMAILS]
    on_both.run(syncs, [ANN])
    erase(on_both)
    assert on_both.operate(syncs, "--unsuppress", ANN_ID).requests == []
    on_both.run(syncs, [ANN])
    assert cities(sandbox) == {ANN_ID: "Hammerfest"}
    assert sandbox.audience.by_address[ANN["email_address"]].named_user_id == ANN_ID


def test_an_old_request_does_not_erase_a_user_again_after_unsuppress(target, sandbox):
    erase(target)
    target.operate(ERASER, "--unsuppress", ANN_ID)
    target.run(PROFILES, [ANN])
    erase(target)
    assert cities(sandbox) == {ANN_ID: "Hammerfest"}


def test_unsuppress_says_so_when_nobody_has_that_id(target):
    erase(target)
    target.fail(ERASER, "", "--unsuppress", ANN_ID.upper())


def _without_ann(sync):
    return counted([BOB]) if sync["mode"] == "mirror" else [ANN | DELETED]


@pytest.mark.parametrize("mode", ["mirror", "upsert"])
def test_the_sync_that_uninstalled_a_user_brings_them_back_when_they_are_live_again(target, sandbox, mode):
    sync = {**PROFILES, "name": "profiles", "mode": mode, "on_remove": "uninstall"}
    target.first_run(sync, counted([ANN, BOB]))
    target.run(sync, _without_ann(sync))
    assert target.run(EMAILS, [ANN]).sync["skipped"] == 1
    target.run(sync, counted([ANN, BOB]))
    target.run(EMAILS, [ANN])
    assert len(sandbox.named_users[ANN_ID].channels) == 1


REVIVER = {**PROFILES, "name": "profiles", "mode": "upsert", "on_remove": "uninstall"}


def test_a_sync_that_has_done_nothing_with_its_requests_asks_before_it_uninstalls(target, sandbox):
    target.run({**ERASER, "on_remove": "nothing"}, [ANN])
    assert target.fail(ERASER, [ANN]).says("uninstalls the user of each request", "--approve")
    assert uninstalled(sandbox) == set()


def test_a_request_that_was_only_cleared_is_due_though_another_sync_has_uninstalled_the_user(target, sandbox):
    target.first_run(REVIVER, counted([ANN, BOB]))
    target.run({**ERASER, "on_remove": "clear", "attributes": ["city"]}, [ANN])
    target.run(REVIVER, _without_ann(REVIVER))
    target.fail(ERASER, [ANN])
    target.operate(ERASER, "--approve", "erase")
    target.run(ERASER, [ANN])
    target.run(REVIVER, [ANN])
    assert ANN_ID not in sandbox.named_users


def test_so_is_a_second_request_of_someone_who_was_erased_and_came_back(target, sandbox):
    erasing = {**ERASER, "columns": {"occurred": "at"}}
    first, second = ([ANN | {"at": f"{year}-01-01T00:00:00Z"}] for year in (2025, 2026))
    target.first_run(erasing, first)
    target.operate(erasing, "--unsuppress", ANN_ID)
    target.first_run(REVIVER, [ANN, BOB])
    target.run({**erasing, "on_remove": "clear", "attributes": ["city"]}, second)
    target.run(REVIVER, _without_ann(REVIVER))
    target.fail(erasing, second)
    target.operate(erasing, "--approve", "erase")
    target.run(erasing, second)
    target.run(REVIVER, [ANN])
    assert ANN_ID not in sandbox.named_users


def test_requests_that_were_only_cleared_are_due_when_the_sync_begins_to_uninstall(on_both, sandbox):
    clear, first, later = {**ERASER, "on_remove": "clear", "attributes": ["city"]}, [ANN], [ANN, BOB]
    on_both.run(PROFILES, later)
    on_both.first_run(ERASER, first)
    on_both.operate(ERASER, "--unsuppress", ANN_ID)
    on_both.run(PROFILES, first)
    on_both.run(clear, later)
    assert cities(sandbox).keys() == {ANN_ID}

    assert on_both.fail(ERASER, later, FIRST).says(
        "`on_remove` has changed from clear to uninstall", "--approve"
    )
    assert len(sandbox.named_users) == 2
    on_both.operate(ERASER, "--approve", "erase")
    on_both.run(ERASER, later)
    assert sandbox.named_users.keys() == {ANN_ID}  # Her request was carried out before she came back.
    assert on_both.run(ERASER, later).requests == []


@pytest.mark.parametrize("requested", ["before", "after"])
def test_but_not_once_a_remove_sync_has_named_them(target, sandbox, requested):
    sync = {**PROFILES, "name": "profiles", "mode": "mirror", "on_remove": "uninstall"}
    target.first_run(sync, counted([ANN, BOB]))
    steps = [lambda: erase(target), lambda: target.run(sync, counted([BOB]))]
    for step in steps if requested == "before" else reversed(steps):
        step()
    target.run(sync, counted([ANN, BOB]))
    assert set(sandbox.named_users) == {"bob"}


def test_a_dry_run_neither_suppresses_nor_ends_a_suppression(target, sandbox):
    sync = {**PROFILES, "name": "profiles", "mode": "mirror", "on_remove": "uninstall"}
    target.first_run(sync, counted([ANN, BOB]))
    target.run(sync, counted([BOB]), "--dry-run")
    assert target.run(EMAILS, [ANN]).sync["sent"] == 1
    target.run(sync, counted([BOB]))
    target.run(sync, counted([ANN, BOB]), "--dry-run")
    assert target.run(EMAILS, [ANN]).sync["skipped"] == 1


def test_erasures_do_not_trip_a_mirrors_guard(target, sandbox):
    people = [{"named_user_id": f"u{number}"} for number in range(13)]
    members_list = {"type": "static_list", "name": "members", "list": "members"}
    target.first_run([{**VIP, "name": "vip"}, members_list], counted(people))
    target.first_run(ERASER, people[:12])
    target.run([{**VIP, "name": "vip"}, members_list], counted(people))
    assert (uninstalled(sandbox), members(sandbox, "members")) == ({f"u{n}" for n in range(12)}, {"u12"})


@pytest.mark.parametrize("sync", [EMAILS, NUMBERS], ids=["email", "sms"])
def test_an_erased_users_row_that_comes_twice_registers_nothing(target, sandbox, sync):
    target.run(sync, [ANN])
    erase(target)
    target.run(sync, [ANN, ANN])
    assert sandbox.channels == {}


def test_an_address_is_suppressed_when_it_is_also_the_users_id(target, sandbox):
    address = ANN["email_address"]
    target.run(EMAILS, [ANN | {"named_user_id": address}])
    erase(target, address)
    target.run({**EMAILS, "name": "leads"}, [{"email_address": address, "commercial_opted_in": CONSENT}])
    assert sandbox.channels == {}


def test_the_address_of_a_row_that_was_deleted_before_the_erasure_cannot_be_read(target):
    target.run(EMAILS, [ANN | {"commercial_opted_out": None}])
    target.run(EMAILS, [ANN | {"commercial_opted_out": "2025-06-01"} | DELETED])
    erase(target)
    assert traces(target.ledger_url, *HER_VALUES) == set()


def test_an_erased_users_row_with_no_address_leaves_no_trace(target):
    erase(target)
    target.attempt(
        {**EMAILS, "key": ["msisdn"], "attributes": ["city"]}, [ANN | {"email_address": None}, BOB]
    )
    assert traces(target.ledger_url, ANN_ID, ANN["city"]) == set()


def test_an_erasure_leaves_a_waiting_row_whose_key_only_looks_like_the_user(target):
    broadcast = {**BROADCAST, "body": "Back in stock"}
    outage(target, broadcast, [{"id": "42"}], FIRST)
    erase(target, "42")
    left_waiting(target, broadcast, NOTHING_NEW, 1)
