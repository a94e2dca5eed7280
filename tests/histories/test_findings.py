"""Faults that random histories have found, each cut down to a few runs."""

from tests.histories.scenes import (
    DELETED,
    FIRST,
    NOTHING_NEW,
    PROFILES,
    VIP,
    answering,
    cities,
    names,
    outage,
    stopped_by_a_guard,
    tagged,
    uninstalled,
)
from tests.target.harness import counted, users


def test_an_approval_passes_in_stream_mode_when_the_rows_come_again(target, sandbox):
    mirror, rows = {**VIP, "name": "vip", "key": ["id"]}, [row | {"id": n} for n, row in enumerate(users(4))]
    target.first_run(mirror, counted(rows[:3]))
    stream = {**mirror, "mode": "stream"}
    for _ in range(2):
        assert stopped_by_a_guard(target, stream, rows).sync["unsent"] == 4
    target.operate(stream, "--approve", "vip")
    target.run(stream, rows)
    assert tagged(sandbox) == names(4)


def test_a_deletion_cancels_a_streams_waiting_row(target, sandbox):
    sync = {**PROFILES, "name": "live", "mode": "stream"}
    (row,) = users(1, city="Oslo", plan="free")
    outage(target, sync, [row])
    edited = {**sync, "attributes": ["city", "plan"]}
    target.run(edited, [row | DELETED])
    target.run(edited, NOTHING_NEW)
    assert cities(sandbox) == {}


def test_a_rejected_profile_does_not_become_an_uninstall(target, sandbox):
    profiles = {**PROFILES, "name": "users"}
    target.run(profiles, [*users(1, city="Oslo"), *users(1, 1, city="x" * 300)])
    erasures = {**profiles, "mode": "remove", "on_remove": "uninstall"}
    stopped_by_a_guard(target, erasures, users(1, 2, city=None))
    target.operate(erasures, "--approve", "users")
    target.attempt(erasures, users(1, 2, city=None))
    assert uninstalled(sandbox) == {"u2"}


def test_a_rejected_tag_does_not_become_a_removal(target, sandbox):
    sandbox.audience.add_named_user("u0").tags["loyalty"] = {"vip"}
    sync = {**VIP, "name": "vip", "mode": "upsert"}
    with answering(sandbox, 400):
        target.fail(sync, users(1))
    target.attempt({**sync, "mode": "remove"}, users(1, 1), FIRST)
    assert tagged(sandbox) == {"u0"}


def test_an_approval_passes_for_addresses_when_the_rows_come_again(target, sandbox):
    emails = {"type": "email_channels", "name": "emails", "key": ["id"]}
    rows = [{"id": n, "email_address": f"u{n}@x.com", "commercial_opted_in": "2024-01-01"} for n in range(3)]
    target.run(emails, rows[:1])
    rekeyed = {**emails, "key": ["email_address"]}
    stopped_by_a_guard(target, rekeyed, rows)
    target.operate(rekeyed, "--approve", "emails")
    target.run(rekeyed, rows)
    assert len(sandbox.channels) == 3


def test_a_mirrors_unsent_rows_wait_when_the_sync_becomes_an_upsert(on_both, sandbox):
    mirror, rows = {**VIP, "name": "vip"}, users(4)
    on_both.first_run(mirror, counted(rows[:1]))
    outage(on_both, mirror, counted(rows))
    upsert = {**mirror, "mode": "upsert"}
    result = on_both.attempt(upsert, rows[1:2])
    assert (result.code, result.sync["waiting"]) == (1, 2)
    on_both.operate(upsert, "--retry", "vip")
    assert "until the tap brings them again" in on_both.attempt(upsert, NOTHING_NEW).log
    on_both.run(upsert, rows)
    assert tagged(sandbox) == names(4)
