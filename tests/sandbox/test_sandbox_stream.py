import gzip
import json
import threading
from email.utils import parsedate_to_datetime

import pytest
import requests

from airship_sandbox import Sandbox


@pytest.fixture(autouse=True)
def quick_keepalives(sandbox):
    sandbox.stream.keepalive_seconds = 0.02


def ids(events):
    return [event["id"] for event in events]


def test_a_stream_resumes_after_an_offset_that_cannot_be_compared(sandbox, client):
    sandbox.events.generate(1200)
    events = client.read_stream()
    offsets = [event["offset"] for event in events]

    assert events == sandbox.events.all()
    assert offsets != sorted(offsets)
    assert client.read_stream(resume_offset=offsets[700]) == events[701:]


def test_a_backlog_is_varied_and_set_by_its_seed():
    first, second = Sandbox().events, Sandbox().events
    for log in (first, second, first):
        log.generate(1000, seed=7)
    events = first.all()

    assert ids(events[:1000]) == ids(second.all())
    assert len(set(ids(events))) == 2000
    assert len({event["type"] for event in events}) > 20
    assert 800 < len(json.dumps(events)) / 2000 < 1300


def test_latest_gives_its_place_and_then_what_happens(sandbox, client):
    old = sandbox.events.add()
    with client.open_stream(start="LATEST") as response:
        lines = map(json.loads, response.iter_lines())
        update = next(lines)
        new = sandbox.events.add()
        assert (update["type"], update["offset"]) == ("OFFSET_UPDATE", old["offset"])
        assert next(line for line in lines if line["type"] != "OFFSET_UPDATE") == new


def test_a_keepalive_is_a_blank_line_unless_offset_updates_are_asked_for(client):
    with client.open_stream(enable_offset_updates=False) as response:
        assert next(response.iter_content(None)) == b"\n"


def test_an_offset_update_can_come_in_the_middle_of_a_filtered_backlog(sandbox, client):
    sandbox.stream.page_size, sandbox.stream.keepalive_in_backlog = 1, True
    skipped, wanted = sandbox.events.extend([{"type": "SEND"}, {"type": "OPEN"}])
    with client.open_stream(filters=[{"types": ["OPEN"]}]) as response:
        lines = map(json.loads, response.iter_lines())
        assert (next(lines)["offset"], next(lines)) == (skipped["offset"], wanted)


def where(key, scope="body", **matcher):
    return {"predicates": [{"scope": scope, "key": key, "value": matcher}]}


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ([{"types": ["OPEN"]}], "a"),
        ([{"types": ["OPEN"], "device_types": ["android"]}], ""),
        ([{"types": ["OPEN"]}, {"device_types": ["android"]}], "ab"),
        ([{"users": [{"named_user_id": "ann"}]}], "a"),
        ([{"devices": [{"channel": "c2"}]}], "b"),
        ([{"notifications": {"push_id": "p1"}}], "a"),
        ([{"latency": 60_000}], "a"),
        ([where("value", at_least=1, at_most=5)], "b"),
        ([where("value", is_present=False)], "a"),
        ([where("app", ["device"], version_matches="[1.9,2.0[")], "a"),
        ([where("items", array_contains={"key": "sku", "value": {"equals": "x"}})], "b"),
        ([{"predicates": {"not": {"key": "type", "value": {"equals": "OPEN"}}}}], "b"),
    ],
)
def test_filters_select(sandbox, client, filters, expected):
    ann = {"device": {"device_type": "IOS", "app": "1.10"}, "user": {"named_user_id": "ann"}}
    sandbox.events.add(ann, id="a", type="OPEN", body={"triggering_push": {"push_id": "p1"}})
    old = {"device": {"device_type": "ANDROID", "channel": "c2"}, "occurred": "2020-01-01T00:00:00.000Z"}
    sandbox.events.add(old, id="b", body={"value": 2.5, "items": [{"sku": "x"}]})

    assert ids(client.read_stream(filters=filters)) == list(expected)


def test_partitions_share_out_every_event_and_keep_repeats_together(sandbox, client):
    sandbox.events.generate(300)
    sandbox.events.extend(sandbox.events.all()[:50])
    parts = [
        ids(client.read_stream(subset={"type": "PARTITION", "count": 3, "selection": n})) for n in range(3)
    ]

    assert sum(map(len, parts)) == 350
    assert sum(len(set(part)) for part in parts) == 300
    assert all(parts)


def test_a_sample_is_about_its_proportion(sandbox, client):
    sandbox.events.generate(2000)
    assert 350 < len(client.read_stream(subset={"type": "SAMPLE", "proportion": 0.25})) < 650


@pytest.mark.off_spec
@pytest.mark.parametrize(
    "query",
    [
        {"filters": []},
        {"filters": [{"types": []}]},
        {"filters": [{"types": ["NOPE"]}]},
        {"filters": [{"kinds": ["OPEN"]}]},
        {"filters": [{"predicates": [{"and": []}]}]},
        {"start": "earliest"},
        {"start": "LATEST", "resume_offset": "x"},
        {"resume_offset": "1"},
        {"subset": {"type": "PARTITION", "count": 2, "selection": 2}},
        {"path": "/api/events/general", "filters": [{"types": ["COMPLIANCE"]}]},
    ],
)
def test_an_invalid_query_is_a_400(client, query):
    assert client.open_stream(**query).json()["error_code"] == 40001


def test_a_filter_may_name_a_new_type_once_the_stream_has_carried_it(sandbox, client):
    event = sandbox.events.add(type="HOLOGRAM")
    assert client.read_stream(filters=[{"types": ["HOLOGRAM"]}]) == [event]


def test_the_compliance_stream_is_separate(sandbox, client):
    sandbox.events.generate(5)
    sandbox.compliance.generate(20)
    events = client.read_stream("/api/events/general")

    assert [event["type"] for event in events] == ["COMPLIANCE"] * 20
    assert client.open_stream(resume_offset=events[0]["offset"]).json()["ok"] is False


def test_an_expired_offset_is_refused_or_jumps(sandbox, client):
    first, last_lost = sandbox.events.extend([{}, {}])
    sandbox.clock.advance(8 * 86400)
    kept = sandbox.events.add()

    assert "offset" in client.open_stream(resume_offset=first["offset"]).json()["details"]["error"]
    assert client.read_stream(resume_offset=last_lost["offset"]) == [kept]
    sandbox.stream.on_expired_offset = "jump"
    assert client.read_stream(resume_offset=first["offset"]) == [kept]


def test_the_date_header_follows_the_clock(sandbox, client):
    sandbox.clock.advance(-86400)
    with client.open_stream() as response:
        assert parsedate_to_datetime(response.headers["Date"]).timestamp() <= sandbox.clock.now()


def test_a_project_can_lack_entitlements_connections_or_data(sandbox, client):
    sandbox.stream.unentitled_types = {"SEND", "CONTROL"}
    response = client.open_stream(filters=[{"types": ["SEND", "OPEN", "CONTROL"]}])
    assert response.status_code == 403
    assert response.json()["error"].endswith("not entitled CONTROL,SEND")

    sandbox.stream.max_connections = 1
    with client.open_stream(), client.open_stream() as second:
        assert second.status_code == 402
    sandbox.stream.has_data = False
    assert client.open_stream().json()["error_code"] == 40401


def test_a_redirect_sets_a_cookie_and_no_location(sandbox, client):
    sandbox.stream.require_cookie = True
    with client.open_stream() as first, client.open_stream() as second:
        assert (first.status_code, "Location" in first.headers, second.status_code) == (307, False, 200)


def test_raw_lines_and_half_an_emoji_arrive_as_given(sandbox, client):
    offset = sandbox.events.add_raw(b"\xff $OFFSET")
    sandbox.events.add(type="OPEN", body={"name": "\ud83d"})
    sandbox.faults.add(after_lines=2)
    raw, event = client.open_stream(filters=[{"types": ["OPEN"]}]).content.splitlines()

    assert raw == b"\xff " + offset.encode()
    assert rb'"\ud83d"' in event


def test_gzip_is_whole_when_the_stream_ends_cleanly_also_from_the_cache(sandbox, client):
    sandbox.events.generate(1100)
    sandbox.stream.gzip = "always"
    sandbox.faults.add(after_lines=1100, times=2)
    for _ in range(2):
        lines = gzip.decompress(client.open_stream().raw.read()).splitlines()
        assert list(map(json.loads, lines)) == sandbox.events.all()


def test_a_stream_can_end_at_any_byte(sandbox, client):
    sandbox.events.generate(5)
    sandbox.faults.add(at_byte=1234)
    assert len(client.open_stream().content) == 1234


@pytest.mark.parametrize(
    ("drop", "symptom"), [("reset", "reset"), ("close", "prematurely"), ("hang", "timed out")]
)
def test_a_stream_can_break_or_fall_silent(sandbox, client, drop, symptom):
    sandbox.events.generate(5)
    opened = threading.Event()  # A reset may discard headers that are still unread.
    sandbox.faults.add(at_byte=1234, drop=drop, hook=lambda _: opened.wait(60))
    with client.open_stream() as response:
        opened.set()
        if drop == "hang":
            response.raw.connection.sock.settimeout(0.5)
        with pytest.raises(requests.RequestException, match=symptom):
            list(response.iter_content(None))
