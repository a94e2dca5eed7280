"""An opt-out arrives although its row has lost its address, and a misspelt one is not passed over."""

import pytest

from tests.histories.media import EMAIL, IN_2024, IN_2025, IN_2026, SMS
from tests.histories.scenes import DELETED, NOTHING_NEW, outage

BLANKED = {"address": None, "opted_in": IN_2024, "opted_out": IN_2025}


def opt_two_in(target, medium):
    target.run(medium.sync, [medium.row(key, key, opted_in=IN_2024) for key in (1, 2)])


@pytest.mark.parametrize(
    ("settings", "cells"),
    [({}, {}), ({}, {"address": "n/a"}), ({"skip_anonymous": True}, {}), ({}, DELETED)],
    ids=["rejected", "unreadable", "skipped", "deleted"],
)
def test_it_goes_to_the_address_that_the_row_had(on_both, sandbox, medium, settings, cells):
    sync, rows = (
        medium.sync | settings,
        [medium.row(1, **BLANKED | cells), medium.row(2, 2, opted_in=IN_2024)],
    )
    opt_two_in(on_both, medium)
    on_both.run(sync, rows)
    assert medium.reachable(sandbox) == {medium.pattern.format(2)}
    assert on_both.run(sync, rows).writes == []


@pytest.mark.parametrize("cells", [{}, DELETED], ids=["skipped", "deleted"])
def test_also_after_an_outage_if_the_tap_does_not_repeat_it(target, sandbox, medium, cells):
    sync = medium.sync | {"skip_anonymous": True}
    opt_two_in(target, medium)
    outage(target, sync, [medium.row(1, **BLANKED, **cells)])
    target.run(sync, NOTHING_NEW)
    assert medium.reachable(sandbox) == {medium.pattern.format(2)}


def test_or_if_a_later_record_deletes_the_row(on_both, sandbox, medium):
    opt_two_in(on_both, medium)
    outage(on_both, medium.sync, rows := [medium.row(1, **BLANKED), medium.row(1, None, **DELETED)])
    on_both.run(medium.sync, [*rows, medium.row(2, 2, opted_in=IN_2024)])
    assert medium.reachable(sandbox) == {medium.pattern.format(2)}


@pytest.mark.parametrize("taken", ["earlier", "in the same run"])
def test_it_spares_an_address_that_has_passed_to_someone_else(on_both, sandbox, medium, taken):
    sync, cy = medium.sync | {"skip_anonymous": True}, medium.row(3, 1, opted_in=IN_2025, named_user_id="cy")
    opt_two_in(on_both, medium)
    if taken == "earlier":
        on_both.run(sync, [medium.row(1, None), cy])
    on_both.run(sync, [medium.row(1, None, opted_out=IN_2026), *[cy] * (taken != "earlier")])
    assert medium.pattern.format(1) in medium.reachable(sandbox)


def test_a_deleted_row_holds_its_address_no_longer_once_its_opt_out_has_gone(on_both, sandbox):
    opt_two_in(on_both, EMAIL)
    on_both.run(EMAIL.sync, [EMAIL.row(1, **BLANKED, **DELETED)])
    for address in (1, 3):
        on_both.run(EMAIL.sync, [EMAIL.row(3, address, opted_in=IN_2026, named_user_id="cy")])
    assert EMAIL.reachable(sandbox) == {EMAIL.pattern.format(each) for each in (2, 3)}


def test_runs_that_repeat_an_unsent_opt_out_keep_it_once(on_both, sandbox, medium):
    opt_two_in(on_both, medium)
    for _ in range(3):
        outage(on_both, medium.sync, [medium.row(1, 1, opted_out=IN_2025, **DELETED)])
    assert "unsent 1\n" in on_both.operate(medium.sync, "--status").log.partition("last run")[0]
    on_both.run(medium.sync, NOTHING_NEW)
    assert medium.reachable(sandbox) == {medium.pattern.format(2)}


def test_a_row_that_never_had_an_address_or_is_not_the_syncs_opts_nobody_out(target, medium):
    sync = medium.sync | {"skip_anonymous": True, "where": {"city": "Oslo"}}
    target.run(sync, [medium.row(1, opted_in=IN_2024, city="Oslo")])
    rows = [medium.row(2, **BLANKED, city="Oslo"), medium.row(1, **BLANKED, city="Rome")]
    assert target.run(sync, rows).writes == []


@pytest.mark.parametrize(("medium", "typo"), [(EMAIL, "commercial_opt_out"), (SMS, "OPT_OUT")])
def test_a_column_that_is_nearly_an_opt_out_must_be_named_or_waved_off(target, sandbox, medium, typo):
    field, row = medium.columns[2], medium.row(opted_in=IN_2024)
    row[typo] = row.pop(field) or IN_2025
    refusal = target.fail(medium.sync, [row])
    assert refusal.says(f"`{typo}` looks like the field `{field}`")
    assert refusal.writes == []
    target.run(medium.sync | {"columns": {field: typo}}, [row])
    assert medium.reachable(sandbox) == set()
    other = row | {"id": 2, medium.columns[0]: medium.pattern.format(2)}
    target.run(medium.sync | {"columns": {field: None}}, [other])
    assert medium.reachable(sandbox) == {medium.pattern.format(2)}
