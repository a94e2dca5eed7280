"""Consent to email and to texts: the latest choice wins, and an opt-out always goes."""

import pytest

from survival.histories.terminal import DAY
from tests.histories.media import EMAIL, IN_2024, IN_2025, IN_2026, SENDER, SMS
from tests.histories.scenes import DELETED, now, stopped_by_a_guard

NUMBER = SMS.pattern.format(0)


@pytest.fixture(autouse=True)
def _nobody_is_sent_an_opt_in_text(sandbox):
    yield
    assert sandbox.opt_in_texts == []


@pytest.mark.parametrize("order", [list, reversed])
def test_among_the_rows_for_an_address_the_latest_consent_wins(on_both, sandbox, medium, order):
    rows = list(order([medium.row(1, opted_out=IN_2026), medium.row(2, opted_in=IN_2024)]))
    on_both.run(medium.sync, rows)
    assert medium.reachable(sandbox) == set()


@pytest.mark.parametrize(
    "sync_options", [{}, {"key": None}, {"mode": "stream"}], ids=["keyed", "unkeyed", "stream"]
)
@pytest.mark.parametrize("runs", [1, 2])
def test_an_older_opt_in_that_comes_later_does_not_win(target, sandbox, medium, sync_options, runs):
    rows = [medium.row(1, opted_out=IN_2026), medium.row(2, opted_in=IN_2024)]
    for given in [rows] if runs == 1 else [rows[:1], rows[1:]]:
        target.attempt(medium.sync | sync_options, given)
    assert medium.reachable(sandbox) == set()


@pytest.mark.parametrize("order", [list, reversed])
def test_a_later_opt_in_wins_too(target, sandbox, medium, order):
    target.run(medium.sync, list(order([medium.row(1, opted_out=IN_2024), medium.row(2, opted_in=IN_2026)])))
    assert medium.reachable(sandbox) == {medium.pattern.format(0)}


@pytest.mark.parametrize("order", [list, reversed])
def test_an_address_is_one_address_in_any_letter_case(on_both, sandbox, order):
    rows = [EMAIL.row(1, "Bo@X.com", opted_in=IN_2024), EMAIL.row(2, "bo@x.com", opted_out=IN_2026)]
    on_both.run(EMAIL.sync, list(order(rows)))
    assert EMAIL.reachable(sandbox) == set()


def test_an_opt_out_reaches_an_address_that_was_registered_in_another_case(target, sandbox):
    target.run(EMAIL.sync, [EMAIL.row(1, "Bo@X.com", opted_in=IN_2024)])
    target.run(EMAIL.sync, [EMAIL.row(2, "bo@x.com", opted_out=IN_2026)])
    assert EMAIL.reachable(sandbox) == set()


@pytest.mark.parametrize(
    "flaw",
    [{"city": "x" * 300}, {"named_user_id": "x" * 300}, DELETED],
    ids=["long attribute", "bad user", "deleted"],
)
def test_an_opt_out_goes_whatever_else_is_wrong_with_its_row(on_both, sandbox, medium, flaw):
    on_both.run(medium.sync, [medium.row(opted_in=IN_2024)])
    result = on_both.attempt(medium.sync, [medium.row(opted_in=IN_2024, opted_out=IN_2026, **flaw)])
    assert medium.reachable(sandbox) == set()
    assert len(result.rejects) == (flaw is not DELETED)


def test_an_opt_out_goes_when_airship_refuses_the_rows_attribute(target, sandbox, medium):
    target.run(medium.sync, [medium.row(opted_in=IN_2024)])
    target.attempt(
        {**medium.sync, "attributes": {"age": "city"}}, [medium.row(opted_out=IN_2026, city="Oslo")]
    )
    assert medium.reachable(sandbox) == set()


def test_an_opt_out_goes_when_the_date_of_the_opt_in_cannot_be_read(target, sandbox, medium):
    target.run(medium.sync, [medium.row(opted_in=IN_2024)])
    target.attempt(medium.sync, [medium.row(opted_in="01/02/2024", opted_out=IN_2026)])
    assert medium.reachable(sandbox) == set()


def test_an_opt_in_does_not_go_from_a_deleted_row(target, sandbox, medium):
    target.run(medium.sync, [medium.row(opted_in=IN_2024, **DELETED)])
    assert sandbox.channels == {}


def test_an_address_that_a_row_gives_up_is_unlinked_and_opted_out(on_both, sandbox, medium):
    on_both.run(medium.sync, [medium.row(opted_in=IN_2024), medium.row(2, 9, opted_in=IN_2024)])
    changed = [medium.row(1, 1, opted_in=IN_2024)]
    for flags in (["--dry-run"], []):
        assert on_both.run(medium.sync, changed, *flags).sync["removed"] == 1
    old, new = medium.channel(sandbox, 0), medium.channel(sandbox, 1)
    assert [(each.named_user_id, each.consents()) for each in (old, new)] == [(None, False), ("bo", True)]


def test_an_address_that_another_live_row_has_is_left_alone(target, sandbox, medium):
    target.run(medium.sync, [medium.row(key, opted_in=IN_2024) for key in (1, 2)])
    target.run(medium.sync, [medium.row(1, 1, opted_in=IN_2024)])
    assert (medium.channel(sandbox).named_user_id, medium.channel(sandbox).consents()) == ("bo", True)


def test_two_rows_that_swap_addresses_opt_nobody_out(target, sandbox, medium):
    for first, second in ((0, 1), (1, 0)):
        rows = [
            medium.row(1, first, opted_in=IN_2024),
            medium.row(2, second, opted_in=IN_2024, named_user_id="al"),
        ]
        target.run(medium.sync, rows)
    assert [medium.channel(sandbox, each).named_user_id for each in (0, 1)] == ["al", "bo"]
    assert len(medium.reachable(sandbox)) == 2


def test_a_row_that_is_deleted_opts_nobody_out(target, sandbox, medium):
    target.run(medium.sync, [medium.row(opted_in=IN_2024)])
    target.run(medium.sync, [medium.row(opted_in=IN_2024, **DELETED)])
    assert medium.channel(sandbox).consents()


def test_addresses_that_all_change_at_once_trip_the_guard(target, medium):
    target.run(medium.sync, [medium.row(n, n, opted_in=IN_2024) for n in range(12)])
    shifted = [medium.row(n, n + 20, opted_in=IN_2024) for n in range(12)]
    assert stopped_by_a_guard(target, medium.sync, shifted).says("max_removed_percent")


def test_a_change_of_letter_case_is_no_change(target, sandbox):
    target.run(EMAIL.sync, [EMAIL.row(1, "Bo@X.com", opted_in=IN_2024)])
    assert target.run(EMAIL.sync, [EMAIL.row(1, "bo@x.com", opted_in=IN_2024)]).writes == []


def test_an_address_returns_only_with_newer_consent(target, sandbox, medium):
    for address in (0, 1):
        target.run(
            medium.sync, [medium.row(1, address, opted_in=IN_2024), medium.row(2, 9, opted_in=IN_2024)]
        )
    (line,) = target.attempt(medium.sync, [medium.row(1, 0, opted_in=IN_2025)]).rejects
    assert ("consent" in line["reason"], medium.channel(sandbox).consents()) == (True, False)
    target.wait(DAY)
    target.run(medium.sync, [medium.row(1, 0, opted_in=now(-60))])
    assert (medium.channel(sandbox).named_user_id, medium.channel(sandbox).consents()) == ("bo", True)


def test_a_number_is_registered_with_its_profile(target, sandbox):
    sync = {**SMS.sync, "tag_groups": {"crm": "labels"}}
    profile = {"timezone": "Europe/Oslo", "locale_country": "NO", "locale_language": "nb"}
    row = SMS.row(1, "+1 (503) 555-0100", opted_in=IN_2024, city="Oslo", labels=["new"], **profile)
    result = target.run(sync, [row])
    channel = SMS.channel(sandbox)
    assert (channel.named_user_id, channel.attributes, channel.tags["crm"]) == (
        "bo",
        {"city": "Oslo"},
        {"new"},
    )
    assert (channel.consents(), channel.registration.items() >= profile.items()) == (True, True)
    assert result.requests[0].method == "GET"
    assert target.run(sync, [row]).requests == []


@pytest.mark.parametrize("opted_out", [None, IN_2026])
def test_a_number_with_no_opt_in_is_never_registered(target, sandbox, opted_out):
    target.attempt(SMS.sync, [SMS.row(opted_out=opted_out, city="Oslo")])
    assert sandbox.channels == {}


def test_a_number_that_airship_has_gets_its_attributes_without_an_opt_in(target, sandbox):
    sandbox.people.text_join(NUMBER, SENDER)
    target.run(SMS.sync, [SMS.row(city="Oslo")])
    assert SMS.channel(sandbox).attributes == {"city": "Oslo"}


@pytest.mark.parametrize("mode", ["upsert", "stream"])
def test_a_stop_holds_until_there_is_newer_consent(target, sandbox, mode):
    sync = {**SMS.sync, "mode": mode}
    target.run(sync, [SMS.row(opted_in=IN_2024)])
    sandbox.people.text_stop(NUMBER, SENDER)
    stopped_at = SMS.channel(sandbox).registration["opt_out_date"]
    for opted_in in (IN_2024, IN_2025, stopped_at):
        target.attempt(sync, [SMS.row(opted_in=opted_in, city="Oslo")], resync=True)
        assert not SMS.channel(sandbox).consents()
    target.wait(DAY)
    target.run(sync, [SMS.row(opted_in=now(-60))])
    assert SMS.channel(sandbox).consents()


def test_a_stop_holds_for_a_ledger_that_knows_nothing_of_it(target, sandbox):
    sandbox.people.text_join(NUMBER, SENDER)
    sandbox.people.text_stop(NUMBER, SENDER)
    target.attempt(SMS.sync, [SMS.row(opted_in=IN_2024)])
    assert not SMS.channel(sandbox).consents()


def test_a_number_that_airship_suppresses_is_not_opted_in(target, sandbox):
    sandbox.audience.add_channel("sms", address=NUMBER + SMS.suffix).opt_in = False
    sandbox.people.deactivate_number(NUMBER, SENDER)
    target.attempt(SMS.sync, [SMS.row(opted_in=now())])
    assert not SMS.channel(sandbox).consents()


@pytest.mark.parametrize("mode", ["upsert", "stream"])
def test_a_number_that_airship_dropped_is_registered_again_only_on_new_consent(target, sandbox, mode):
    sync = {**SMS.sync, "mode": mode}
    target.run(sync, [SMS.row(opted_in=IN_2024)])
    sandbox.people.reassign_number(NUMBER, SENDER)
    for _ in range(2):
        target.attempt(sync, [SMS.row(opted_in=IN_2024, city="Oslo")], resync=True)
    assert sandbox.channels == {}
    target.wait(DAY)
    target.run(sync, [SMS.row(opted_in=now(-60))])
    assert SMS.channel(sandbox).consents()


def test_one_number_has_a_channel_for_each_sender(target, sandbox):
    sync = {"type": "sms_channels"}
    rows = [SMS.row(opted_in=IN_2024, sms_sender=sender) for sender in ("12345", "67890")]
    target.run(sync, rows)
    target.run(sync, [SMS.row(opted_out=IN_2026, sms_sender="67890")])
    assert [sandbox.audience.sms(NUMBER, sender).consents() for sender in ("12345", "67890")] == [True, False]


@pytest.mark.parametrize("number", ["07700 900123", "0015035550100", "55501"])
def test_a_country_is_never_guessed(target, number):
    result = target.attempt(SMS.sync, [SMS.row(1, number, opted_in=IN_2024)])
    assert (len(result.rejects), result.writes) == (1, [])


def _opted_in_and_then(target, *choices_in_airship):
    target.run(EMAIL.sync, [row := EMAIL.row(opted_in=IN_2024)])
    for choose in choices_in_airship:
        target.wait(60)
        choose(row["email_address"])
    return row


@pytest.mark.parametrize(
    "again", [{"city": "Oslo"}, {"resync": True}, DELETED], ids=["edit", "resync", "delete"]
)
def test_an_old_opt_out_does_not_replace_a_later_one_made_in_airship(target, sandbox, again):
    """Between the two lies an opt-in, which would then be the latest date."""
    row = _opted_in_and_then(target, sandbox.people.subscribe_to_email, sandbox.people.unsubscribe_from_email)
    target.run(EMAIL.sync, [row | {"commercial_opted_out": IN_2025} | again], resync="resync" in again)
    assert EMAIL.reachable(sandbox) == set()


@pytest.mark.parametrize("resync", [False, True])
def test_nor_does_an_old_opt_in(target, sandbox, resync):
    row = _opted_in_and_then(target, sandbox.people.unsubscribe_from_email, sandbox.people.subscribe_to_email)
    target.run(EMAIL.sync, [row | {"city": "Oslo"}], resync=resync)
    assert (EMAIL.channel(sandbox).consents(), EMAIL.channel(sandbox).attributes) == (True, {"city": "Oslo"})


def test_a_resync_opts_in_an_address_that_airship_has_lost(target, sandbox):
    target.run(EMAIL.sync, rows := [EMAIL.row(opted_in=IN_2024)])
    sandbox.reset()
    target.run(EMAIL.sync, rows, resync=True)
    assert EMAIL.channel(sandbox).consents()
