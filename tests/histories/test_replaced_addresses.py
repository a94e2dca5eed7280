"""Records that replace each other neither opt in a stranger nor lose an opt-out."""

from tests.histories.media import EMAIL, IN_2024, IN_2025, SMS
from tests.histories.scenes import DELETED, answering, outage

OPTED_IN = {"opted_in": IN_2024}


def test_an_address_that_is_corrected_in_the_same_input_is_never_registered(target, sandbox, medium):
    target.run(medium.sync, [medium.row(1, address, **OPTED_IN) for address in (0, 1)])
    assert medium.reachable(sandbox) == {medium.pattern.format(1)}


def test_a_row_that_is_deleted_in_the_same_input_opts_nobody_in(target, sandbox, medium):
    target.run(medium.sync, [medium.row(**OPTED_IN), medium.row(**OPTED_IN, **DELETED)])
    assert medium.reachable(sandbox) == set()


def test_an_address_that_a_rejected_row_has_is_not_given_up(target, sandbox):
    target.run(EMAIL.sync, [EMAIL.row(1, 0, **OPTED_IN)])
    target.run(EMAIL.sync, [EMAIL.row(1, 1, **OPTED_IN), EMAIL.row(2, 0, **OPTED_IN, city="x" * 300)])
    target.run(EMAIL.sync, [EMAIL.row(2, 0, **OPTED_IN, city="Oslo")])
    assert EMAIL.channel(sandbox, 0).consents()


def test_an_address_that_another_sync_holds_is_not_given_up(target, sandbox):
    target.run([EMAIL.sync, {**EMAIL.sync, "name": "other"}], [EMAIL.row(1, 0, **OPTED_IN)])
    target.run(EMAIL.sync, [EMAIL.row(1, 1, **OPTED_IN)])
    assert EMAIL.channel(sandbox, 0).consents()


def test_an_unsent_opt_out_is_not_undone_by_a_later_record_with_an_older_opt_in(target, sandbox):
    target.run(EMAIL.sync, [EMAIL.row(**OPTED_IN)])
    outage(target, EMAIL.sync, [EMAIL.row(opted_out=IN_2025)])
    target.attempt({**EMAIL.sync, "attributes": ["city", "plan"]}, [EMAIL.row(**OPTED_IN, plan="free")])
    assert EMAIL.reachable(sandbox) == set()


def test_an_unsent_opt_out_goes_although_the_sync_has_gained_a_column(target, sandbox):
    target.run(EMAIL.sync, [EMAIL.row(**OPTED_IN)])
    outage(target, EMAIL.sync, [EMAIL.row(opted_out=IN_2025)])
    target.run({**EMAIL.sync, "attributes": ["city", "plan"]}, [EMAIL.row(plan="free")])
    assert EMAIL.reachable(sandbox) == set()


def test_numbers_that_are_skipped_beside_many_refusals_do_not_stop_later_runs(on_both, sandbox):
    rows = [SMS.row(number, number, **(OPTED_IN if number >= 5 else {})) for number in range(20)]
    with answering(sandbox, 400, method="POST", path="/api/channels/sms"):
        assert on_both.attempt(SMS.sync, rows, concurrency=1).sync["skipped"] == 5
    on_both.run(SMS.sync, rows)
    assert len(SMS.reachable(sandbox)) == 15
