"""Which settings make a history one sync's own, and what follows from a change to them."""

import pytest

from target_airship.plan.identity import Response, compare
from target_airship.settings import SETTINGS, SYNC_SETTINGS, sync_schema
from target_airship.syncs import TYPES
from target_airship.syncs.declaring import Scope
from target_airship.target import TargetAirship

SCOPES = {name: rule["identity"] for name, rule in SYNC_SETTINGS.items()} | {"api_url": [Scope.EVERY_SYNC]}
FIRING = Scope.EVERY_SYNC, Scope.FIRING
NOTHING, ASKS = Response(), Response(asks=True)
FORGETS, RECORDS = Response(forgets=True), Response(asks=True, records=True)


def undeclared(rules):
    return [name for name, rule in rules.items() if not set(rule.get("identity", [None])) <= set(Scope)]


def test_every_top_level_setting_says_whether_it_is_part_of_the_identity():
    """The SDK adds its settings for stream maps. A sync's identity has what those do to its rows instead."""
    from_sdk = {"properties": {}}
    TargetAirship.append_builtin_config(from_sdk)
    assert set(undeclared(SETTINGS["properties"])) <= from_sdk["properties"].keys()


@pytest.mark.parametrize("kind", TYPES)
def test_so_does_every_setting_of_every_type(kind):
    assert undeclared(sync_schema(TYPES[kind])["properties"]) == []


def change(responses, *, fires=False, may_be_shared=False):
    """Each part that is named changes, and the strategy responds to it as given."""
    before, now = dict.fromkeys(responses, "old"), dict.fromkeys(responses, "new")
    return compare(
        before,
        now,
        SCOPES,
        responses.get,
        counted=FIRING if fires else [Scope.EVERY_SYNC],
        may_be_shared=may_be_shared,
    )


@pytest.mark.parametrize(
    ("part", "named", "named_and_firing", "unnamed"),
    [
        ("mode", True, True, True),
        ("key", True, True, True),
        ("api_url", True, True, True),
        ("stream", False, True, False),
        ("deleted_column", False, True, False),
        ("where", False, True, True),
        ("values", False, False, True),
        ("columns", False, False, True),
        ("resync", False, False, False),
    ],
)
def test_for_which_syncs_a_part_counts(part, named, named_and_firing, unnamed):
    for kind, counts in (
        ({}, named),
        ({"fires": True}, named_and_firing),
        ({"may_be_shared": True}, unnamed),
    ):
        transition = change({part: ASKS}, **kind)
        assert (transition.response.asks, len(transition.changes)) == (counts, counts), kind


@pytest.mark.parametrize(
    ("responses", "kind", "response", "may_be_another_job", "is_first_run_flag_enough"),
    [
        ({"key": NOTHING}, {}, NOTHING, False, True),
        ({"key": FORGETS}, {}, FORGETS, False, True),
        ({"key": ASKS}, {}, ASKS, False, True),
        ({"api_url": ASKS}, {}, ASKS, False, False),
        ({"stream": RECORDS}, {"fires": True}, RECORDS, False, False),
        ({"where": RECORDS}, {"fires": True}, RECORDS, False, True),
        ({"where": RECORDS}, {"fires": True, "may_be_shared": True}, RECORDS, True, True),
        ({"where": NOTHING}, {"may_be_shared": True}, ASKS, True, False),
        ({"values": FORGETS}, {"may_be_shared": True}, ASKS, True, False),
        ({"api_url": ASKS, "key": ASKS}, {}, ASKS, False, False),
        ({"key": FORGETS, "where": RECORDS}, {"fires": True}, Response(True, True, True), False, True),
    ],
)
def test_what_follows_from_a_change(responses, kind, response, may_be_another_job, is_first_run_flag_enough):
    found = change(responses, **kind)
    assert (found.response, found.may_be_another_job, found.is_first_run_flag_enough) == (
        response,
        may_be_another_job,
        is_first_run_flag_enough,
    )


@pytest.mark.parametrize(
    ("before", "now"), [({}, {"key": "a"}), ({"key": "a"}, {}), ({"key": "a"}, {"key": "a"})]
)
def test_a_part_that_is_the_same_or_that_either_side_lacks_changes_nothing(before, now):
    found = compare(before, now, SCOPES, lambda _: ASKS, counted=FIRING, may_be_shared=True)
    assert (found.changes, found.response) == ((), NOTHING)


def test_a_change_is_named_with_its_values_unless_they_are_digests():
    before, now = {"deleted_column": "gone", "values": "1f"}, {"deleted_column": "", "values": "2e"}
    assert compare(before, now, SCOPES, lambda _: ASKS, counted=FIRING, may_be_shared=True).changes == (
        "`deleted_column` has changed from gone to none",
        "`values` has changed",
    )
