"""Reading a project back: long listings and reports."""

import pytest

from airship_sandbox.clock import rest_time

PUSH = {"audience": "all", "device_types": ["ios"], "notification": {"alert": "Hi"}}


def activities(sandbox, client):
    period = {"start": "2020-01-01T00:00:00", "end": rest_time(sandbox.clock.now())}
    return client.get("/api/reports/activity/details", params=period).json()["activities"]


def test_the_activity_log_counts_what_people_do_also_after_its_events_have_expired(sandbox, client):
    for name in ("ann", "bob"):
        sandbox.audience.add_channel("ios", named_user_id=name)
    unlogged = [
        PUSH | {"audience": {"named_user": "ann"}},
        PUSH | {"options": {"omit_from_activity_log": True}},
    ]
    push_id = client.post("/api/push", json=[PUSH, *unlogged]).json()["push_ids"][0]
    assert [
        (each["push_id"], each["delivery"]["app"]["alerting"]) for each in activities(sandbox, client)
    ] == [(push_id, 2)]
    sandbox.events.expire()
    sandbox.people.open(push_id, "ann")
    [activity] = activities(sandbox, client)
    assert (activity["delivery"]["app"]["alerting"], activity["details"]["interaction"]["app"]["direct"]) == (
        2,
        1,
    )


@pytest.mark.parametrize(("end", "status", "days"), [("01T00:00:00", 500, 0), ("02T00:00:00", 200, 2)])
def test_a_report_includes_its_end_and_fails_on_an_instant(client, end, status, days):
    period = {"start": "2026-01-01T00:00:00", "end": f"2026-01-{end}", "precision": "DAILY"}
    response = client.get("/api/reports/sends", params=period)
    assert (response.status_code, len(response.json().get("sends", []))) == (status, days)


def test_a_listing_skips_users_who_left_meanwhile_and_the_next_shows_those_who_came(sandbox, client):
    def names(page):
        return "".join(each["named_user_id"] for each in page["named_users"])

    for name in "abcd":
        sandbox.audience.add_named_user(name)
    first = client.get("/api/named_users?limit=2").json()
    sandbox.audience.uninstall("c")
    sandbox.audience.add_named_user("e")
    second = client.get(first["next_page"].removeprefix(sandbox.url)).json()
    assert (names(first), names(second), names(client.get("/api/named_users").json())) == ("ab", "d", "abde")
