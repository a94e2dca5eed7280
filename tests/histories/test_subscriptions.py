"""A repeated request is acted on, and nobody is subscribed against their will."""

import pytest

from survival.histories.terminal import DAY
from tests.histories.scenes import (
    DELETED,
    ERASE,
    FIRST,
    LEAVE_NEWS,
    NEWS,
    PROFILES,
    VIP,
    answering,
    cities,
    no_rows,
    now,
    outage,
    subscribers,
    tagged,
)
from tests.target.harness import counted

ANN, BOB = {"named_user_id": "ann"}, {"named_user_id": "bob"}
FEBRUARY, APRIL = "2026-02-01", "2026-04-01"
DATED = {"columns": {"occurred": "at"}}
BY_USER = {**NEWS, "name": "news", "key": ["named_user_id"], "values": {"scopes": "email"}}
NEWS_MIRROR = {**NEWS, "name": "news", "mode": "mirror"}


def give_everything(sandbox, name="ann"):
    user = sandbox.audience.add_named_user(name)
    user.subscriptions["newsletter"], user.tags["loyalty"], user.attributes["city"] = (
        {"email"},
        {"vip"},
        "Oslo",
    )


def existing(sandbox):
    return set(sandbox.named_users)


UNTAG, CLEAR = {**VIP, "mode": "remove"}, {**PROFILES, "mode": "remove", "on_remove": "clear"}
REVERSIBLE = [(LEAVE_NEWS, subscribers), (UNTAG, tagged)]
REMOVALS = pytest.mark.parametrize(("sync", "holders"), [*REVERSIBLE, (CLEAR, cities), (ERASE, existing)])


@pytest.mark.parametrize(("sync", "holders"), REVERSIBLE)
def test_a_second_request_with_another_value_removes_again(on_both, sandbox, sync, holders):
    for date in (FEBRUARY, APRIL):
        give_everything(sandbox)
        on_both.run(sync, [ANN | {"at": date}])
        assert not holders(sandbox)


def test_a_second_erasure_with_no_date_is_reported_if_the_user_is_back(on_both, sandbox):
    on_both.first_run(ERASE, [ANN | {"at": FEBRUARY}])
    give_everything(sandbox)
    (line,) = on_both.attempt(ERASE, [ANN | {"at": APRIL}]).rejects
    assert ("occurred" in line["reason"], existing(sandbox)) == (True, {"ann"})


def test_a_second_erasure_with_no_date_is_no_problem_if_the_user_is_still_gone(target):
    target.first_run(ERASE, [ANN | {"at": FEBRUARY}])
    assert target.run(ERASE, [ANN | {"at": APRIL}]).rejects == []


def test_the_advice_for_a_second_erasure_leads_to_it(target, sandbox):
    sync = {**ERASE, "name": "erase"}
    target.first_run(sync, [ANN | {"at": FEBRUARY}])
    give_everything(sandbox)
    target.wait(DAY)
    second = [ANN | {"at": now()}]
    target.attempt(sync, second)
    target.run(sync | DATED, second)
    assert existing(sandbox) == set()


@REMOVALS
def test_the_same_request_is_acted_on_once(target, sandbox, sync, holders):
    target.first_run(sync, [ANN | {"city": None, "_loaded_at": FEBRUARY}])
    give_everything(sandbox)
    again = target.run(sync, [ANN | {"city": None, "_loaded_at": APRIL}])
    assert (again.writes, again.rejects, set(holders(sandbox))) == ([], [], {"ann"})


@REMOVALS
def test_a_request_acts_again_only_when_its_date_is_later(target, sandbox, sync, holders):
    target.first_run(sync | DATED, [ANN | {"city": None, "at": "2026-03-01"}])
    give_everything(sandbox)
    for date in (FEBRUARY, "2026-03-01T00:00:00Z"):
        assert target.run(sync | DATED, [ANN | {"city": "x", "at": date}]).writes == []
    target.run(sync | DATED, [ANN | {"city": None, "at": APRIL}])
    assert not holders(sandbox)


@REMOVALS
def test_a_request_acts_again_when_it_has_failed_where_in_between(target, sandbox, sync, holders):
    sync = {**sync, "where": {"status": "out"}}
    target.first_run(sync, [ANN | {"city": None, "status": "out"}])
    give_everything(sandbox)
    for status in ("in", "out"):
        target.run(sync, [ANN | {"city": None, "status": status}])
    assert not holders(sandbox)


@pytest.mark.parametrize("order", [list, reversed])
def test_a_row_that_goes_out_and_in_by_turns_ends_as_it_last_was(on_both, sandbox, order):
    joins = {**NEWS, "name": "in", "where": {"status": "in"}}
    leaves = {**LEAVE_NEWS, "name": "out", "where": {"status": "out"}}
    for status in ("out", "in", "out", "in"):
        on_both.first_run(list(order([joins, leaves])), [ANN | {"status": status}])
        assert subscribers(sandbox) == ({"ann"} if status == "in" else set())


def _rows(**bobs):
    return [ANN | {"id": 1, "lists": "newsletter"}, BOB | {"id": 2, "lists": "newsletter"} | bobs]


def _gains_a_list(target):
    target.run(BY_USER, _rows(lists=["newsletter", "promotions"]))
    assert subscribers(target.sandbox, "promotions") == {"bob"}


def _changes_key(target):
    rekeyed = {**BY_USER, "key": ["id"]}
    if target.attempt(rekeyed, _rows()).code:
        target.operate(rekeyed, "--approve", "news")
    target.run(rekeyed, _rows())


def _has_a_new_row(target):
    target.first_run({**BY_USER, "key": ["id"]}, _rows())
    target.run({**BY_USER, "key": ["id"]}, _rows(id=3))


def _is_renamed(target):
    target.attempt({**BY_USER, "name": "letters"}, _rows())
    target.run({**BY_USER, "name": "letters", "renamed_from": "news"}, _rows())


def _is_resynced(target):
    target.run(BY_USER, _rows(), resync=True)


def _misses_a_run(target):
    for rows in (_rows()[:1], _rows()):
        target.first_run({**BY_USER, "mode": "mirror"}, counted(rows))


def _is_deleted_and_restored(target):
    for rows in (_rows(**DELETED), _rows()):
        target.run(BY_USER, rows)


def _has_a_bad_value_for_a_while(target):
    for rows in (_rows(lists="x" * 300), _rows()):
        target.run(BY_USER, rows)


@pytest.mark.parametrize(
    "then",
    [
        _gains_a_list,
        _changes_key,
        _has_a_new_row,
        _is_renamed,
        _is_resynced,
        _misses_a_run,
        _is_deleted_and_restored,
        _has_a_bad_value_for_a_while,
    ],
)
def test_somebody_who_unsubscribed_in_airship_is_not_subscribed_again(on_both, sandbox, then):
    on_both.first_run(BY_USER, _rows())
    sandbox.people.unsubscribe("bob", "newsletter")
    then(on_both)
    assert subscribers(sandbox) == {"ann"}


def test_somebody_whom_only_the_sync_unsubscribed_is_subscribed_again(target, sandbox):
    target.first_run(NEWS_MIRROR, counted([ANN, BOB]))
    for rows, expected in (([ANN], {"ann"}), ([ANN, BOB], {"ann", "bob"})):
        target.run(NEWS_MIRROR, counted(rows))
        assert subscribers(sandbox) == expected


def test_but_not_if_the_ledger_cannot_tell_who_ended_the_subscription(target, sandbox):
    target.first_run(NEWS_MIRROR, counted([ANN, BOB]))
    with answering(sandbox, 503, method="POST", when="after"):
        target.fail(NEWS_MIRROR, counted([ANN]), max_retries=0)
    target.run(NEWS_MIRROR, counted([ANN]))
    assert target.run(NEWS_MIRROR, counted([ANN, BOB])).sync["skipped"] == 1
    assert subscribers(sandbox) == {"ann"}


def test_an_unsubscribe_is_sent_whatever_the_look_up_says(target, sandbox):
    """Airship can take minutes to show a subscription."""
    target.first_run(NEWS_MIRROR, counted([ANN, BOB]))
    sandbox.faults.add(method="GET", path="*/bob", status=200, body={"ok": True, "subscription_lists": []})
    result = target.run(NEWS_MIRROR, counted([ANN]))
    assert (result.requests[0].method, subscribers(sandbox)) == ("GET", {"ann"})


def test_a_date_that_is_later_than_the_send_subscribes_again(target, sandbox):
    sync = NEWS | DATED
    target.first_run(sync, [BOB | {"at": now(-2 * DAY)}])
    sandbox.people.unsubscribe("bob", "newsletter")
    target.run(sync, [BOB | {"at": now(-DAY)}])
    assert subscribers(sandbox) == set()
    target.wait(DAY)
    asked_again = [BOB | {"at": now(-60)}]
    target.run(sync, asked_again)
    assert subscribers(sandbox) == {"bob"}
    sandbox.people.unsubscribe("bob", "newsletter")
    target.run(sync, asked_again)
    assert subscribers(sandbox) == set()


def test_a_date_in_the_future_does_not_subscribe_again_in_every_run(target, sandbox):
    rows = [BOB | {"at": now(30 * DAY)}]
    target.attempt(NEWS | DATED, rows, FIRST)
    sandbox.audience.add_named_user("bob").subscriptions.clear()
    target.attempt(NEWS | DATED, rows)
    assert subscribers(sandbox) == set()


def test_a_stream_subscribes_whoever_it_is_told_to(target, sandbox):
    target.run({**NEWS, "mode": "stream"}, [BOB])
    sandbox.people.unsubscribe("bob", "newsletter")
    target.run({**NEWS, "mode": "stream"}, [BOB])
    assert subscribers(sandbox) == {"bob"}


def test_a_request_to_leave_is_not_undone_by_a_row_that_returns_to_a_mirror(target, sandbox):
    target.first_run(NEWS_MIRROR, counted([ANN, BOB]))
    target.run(NEWS_MIRROR, counted([BOB]))
    target.wait(DAY)
    target.run(LEAVE_NEWS, [ANN | {"occurred": now(-60)}])
    target.run(NEWS_MIRROR, counted([ANN, BOB]))
    assert subscribers(sandbox) == {"bob"}


def test_a_request_to_leave_is_not_undone_by_an_older_unsent_row(target, sandbox):
    sandbox.audience.add_named_user("ann")
    outage(target, NEWS, [ANN], FIRST)
    target.wait(DAY)
    target.run({**LEAVE_NEWS, "name": "leave"}, [ANN | {"occurred": now(-60)}])
    target.run(NEWS, no_rows())
    assert subscribers(sandbox) == set()


@pytest.mark.parametrize("date", [{"occurred": FEBRUARY}, {}], ids=["dated", "undated"])
def test_an_erasure_request_whose_user_is_corrected_erases_that_user(target, sandbox, date):
    sync = {**ERASE, "key": ["ticket"]}
    give_everything(sandbox)
    for name in ("anm", "ann"):
        target.first_run(sync, [{"ticket": 7, "named_user_id": name, **date}])
    assert existing(sandbox) == set()
