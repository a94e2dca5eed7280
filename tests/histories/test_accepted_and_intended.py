"""The ledger knows what Airship has accepted, and tells it from what was only intended."""

import pytest

from survival.histories.terminal import DAY
from tests.histories.scenes import (
    DELETED,
    NEWS,
    PROFILES,
    VIP,
    answering,
    cities,
    names,
    outage,
    subscribers,
    tagged,
    uninstalled,
)
from tests.target.harness import counted, singer, users

NEWS_MIRROR = {**NEWS, "mode": "mirror"}
MIRRORS = pytest.mark.parametrize(("mirror", "holders"), [(VIP, tagged), (NEWS_MIRROR, subscribers)])


def test_undoing_a_failed_change_costs_only_the_requests_that_were_made(on_both, sandbox):
    rows = users(40, city="Oslo", town="Rome")
    on_both.run(PROFILES, rows)
    with answering(sandbox, 401, skip=5):
        failed = on_both.fail({**PROFILES, "attributes": {"city": "town"}}, rows, concurrency=1)
    assert "Rome" in cities(sandbox).values()
    assert len(on_both.run(PROFILES, rows).writes) <= len(failed.writes) < 10
    assert cities(sandbox) == dict.fromkeys(names(40), "Oslo")


def test_a_change_that_may_have_arrived_is_undone(target, sandbox):
    target.run(PROFILES, users(1, city="Oslo"))
    with answering(sandbox, 503, when="after"):
        target.fail(PROFILES, users(1, city="Rome"), max_retries=0)
    target.run(PROFILES, users(1, city="Oslo"))
    assert cities(sandbox) == {"u0": "Oslo"}


def test_a_row_whose_tag_was_never_sent_takes_none_away(on_both, sandbox):
    sandbox.audience.add_named_user("u3").tags["loyalty"] = {"vip"}
    on_both.first_run(VIP, counted(users(3)))
    outage(on_both, VIP, counted(users(4)))
    assert on_both.run(VIP, counted(users(3))).writes == []
    assert tagged(sandbox) == names(4)


def test_a_row_that_was_never_sent_uninstalls_nobody_by_leaving_a_mirror(target, sandbox):
    sync = {**PROFILES, "mode": "mirror", "on_remove": "uninstall"}
    target.first_run(sync, counted(users(3, city="Oslo")))
    outage(target, sync, counted(users(4, city="Oslo")))
    target.run(sync, counted(users(3, city="Oslo")))
    assert uninstalled(sandbox) == set()


def test_a_rejected_row_takes_nothing_away(target, sandbox):
    sandbox.audience.add_named_user("u0").tags["loyalty"] = {"vip"}
    sync = {**VIP, "mode": "upsert"}
    with answering(sandbox, 400):
        target.fail(sync, users(1))
    target.run(sync, users(1, **DELETED))
    assert tagged(sandbox) == {"u0"}


@MIRRORS
def test_a_row_whose_request_may_have_arrived_takes_it_away(target, sandbox, mirror, holders):
    target.first_run(mirror, counted(users(3)))
    with answering(sandbox, 503, when="after", method="POST"):
        target.fail(mirror, counted(users(4)), max_retries=0)
    assert holders(sandbox) == names(4)
    target.run(mirror, counted(users(3)))
    assert holders(sandbox) == names(3)


def _two_mirrors(mirror):
    return [{**mirror, "name": name, "stream": name} for name in ("spenders", "staff")]


def _models(spenders, staff):
    return singer(counted(spenders), stream="spenders") + singer(counted(staff), stream="staff")


@MIRRORS
@pytest.mark.parametrize("order", [list, reversed])
def test_users_who_move_between_two_mirrors_keep_what_both_give(on_both, sandbox, mirror, holders, order):
    syncs = list(order(_two_mirrors(mirror)))
    on_both.first_run(syncs, _models(users(8), users(4, 8)))
    on_both.run(syncs, _models(users(3), users(9, 3)))
    assert holders(sandbox) == names(12)


@MIRRORS
def test_users_who_move_between_two_jobs_keep_it_too(target, sandbox, mirror, holders):
    spenders, staff = _two_mirrors(mirror)
    target.first_run([spenders, staff], _models(users(3), users(1, 3)))
    target.run(staff, singer(counted(users(2, 2)), stream="staff"))
    assert target.run(spenders, singer(counted(users(2)), stream="spenders")).says("staff")
    assert holders(sandbox) == names(4)


@MIRRORS
def test_what_two_mirrors_held_goes_once_both_let_go(target, sandbox, mirror, holders):
    syncs = _two_mirrors(mirror)
    target.first_run(syncs, _models(users(3), users(3)))
    target.run(syncs, _models(users(2), users(2)))
    assert holders(sandbox) == names(2)


@pytest.mark.parametrize(("days", "kept"), [(7, 3), (9, 2)])
def test_a_mirror_that_has_not_run_for_eight_days_holds_nothing(target, sandbox, days, kept):
    spenders, staff = _two_mirrors(VIP)
    target.first_run([spenders, staff], _models(users(3), users(3)))
    target.wait(days * DAY)
    target.run(spenders, singer(counted(users(2)), stream="spenders"))
    assert tagged(sandbox) == names(kept)
