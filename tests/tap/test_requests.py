"""What the tap asks for, and the settings that it refuses before asking."""

import pytest

from airship_client.hosts import Hosts
from tap_airship_rtds.settings import DEFAULT_EVENT_TYPES, Limits
from tap_airship_rtds.tap import TapAirshipRTDS
from tests.tap.harness import ids

DEFAULTS = list(DEFAULT_EVENT_TYPES)


def test_the_first_request_gives_start_and_the_next_only_the_offset(tap, sandbox):
    sandbox.events.add()
    tap.run(tap.run().state, start_position="latest")
    common = {"enable_offset_updates": True, "filters": [{"types": DEFAULTS}]}
    assert [request.json for request in sandbox.requests] == [
        {"start": "EARLIEST"} | common,
        {"resume_offset": sandbox.events.last_offset} | common,
    ]
    assert len(set(DEFAULTS)) == 24


@pytest.mark.parametrize(
    ("settings", "filters"),
    [
        ({"event_types": ["All"]}, None),
        ({"event_types": ["all"], "filters": []}, None),
        ({"event_types": ["all"], "filters": [{"latency": 5}, {}]}, None),
        ({"event_types": ["all"], "filters": [{"latency": 5}]}, [{"latency": 5}]),
        ({"event_types": "open, SEND,OPEN"}, [{"types": ["OPEN", "SEND"]}]),
        (
            {"event_types": ["OPEN"], "filters": [{"device_types": ["iOS"]}, {"types": ["send"]}]},
            [{"device_types": ["ios"], "types": ["OPEN"]}, {"types": ["SEND"]}],
        ),
    ],
)
def test_event_types_apply_to_each_filter_that_names_none(tap, sandbox, settings, filters):
    tap.run(**settings)
    assert sandbox.requests[0].json.get("filters") == filters


def test_airships_own_filters_are_passed_on(tap, sandbox):
    sandbox.events.generate(20)
    wanted = [
        sandbox.events.add(user={"named_user_id": "ann"}),
        sandbox.events.add(type="SEND", body={"push_id": "sale"}),
        sandbox.events.add(body={"name": "rare"}),
    ]
    predicate = {"scope": ["body"], "key": "name", "value": {"equals": "rare"}}
    filters = [
        {"users": [{"named_user_id": "ann"}]},
        {"notifications": {"push_id": "sale"}},
        {"predicates": [predicate]},
    ]
    assert ids(tap.run(filters=filters).records) == ids(wanted)


def test_a_type_that_this_release_never_heard_of_can_be_asked_for(tap, sandbox):
    sandbox.events.add(type="OPEN")
    event = sandbox.events.add(type="TELEPATHY")
    assert ids(tap.run(event_types=["TELEPATHY"]).records) == [event["id"]]


def test_default_types_that_the_token_lacks_are_dropped_with_a_warning(tap, sandbox):
    sandbox.stream.unentitled_types = {"CONTROL", "WEB_CLICK"}
    event = sandbox.events.add(type="OPEN")
    result = tap.run()
    assert ids(result.records) == [event["id"]]
    assert "Going on without `CONTROL`, `WEB_CLICK`" in result.log


@pytest.mark.parametrize(
    "settings", [{"event_types": ["OPEN", "CONTROL"]}, {"filters": [{"types": ["CONTROL"]}, {"latency": 1}]}]
)
def test_types_that_the_user_asked_for_and_the_token_lacks_fail_by_name(tap, sandbox, settings):
    sandbox.stream.unentitled_types = {"CONTROL"}
    assert "not entitled to the event types `CONTROL`" in tap.fail(**settings).failure


def test_a_token_that_lacks_every_default_type_fails(tap, sandbox):
    sandbox.stream.unentitled_types = set(DEFAULTS)
    assert "not entitled" in tap.fail().failure


def test_partitions_load_each_event_exactly_once(tap, sandbox):
    states, parts = [None] * 3, []
    for _ in range(2):
        sandbox.events.generate(150)
        for index in range(3):
            result = tap.run(states[index], partition_count=3, partition_index=index)
            states[index] = result.state
            parts.append(ids(result.records))
    assert all(parts)
    assert sorted(each for part in parts for each in part) == sorted(ids(sandbox.events.all()))


def test_a_sample_is_asked_for_as_a_proportion(tap, sandbox):
    sandbox.events.generate(400)
    assert 0 < len(tap.run(sample_percent=25).records) < 200
    assert sandbox.requests[0].json["subset"] == {"type": "SAMPLE", "proportion": 0.25}


def test_each_credential_enables_a_stream_with_its_own_offset(tap, sandbox):
    secret = sandbox.credentials.master_secret
    sandbox.events.generate(3)
    sandbox.compliance.generate(2)
    first = tap.run(master_secret=secret)
    assert ids(first.records) == ids(sandbox.events.all())
    assert ids(first.records_of("compliance_events")) == ids(sandbox.compliance.all())
    assert all(record["body_event_type"] for record in first.records_of("compliance_events"))

    event = sandbox.compliance.add(type="COMPLIANCE")
    second = tap.run(first.state, master_secret=secret, access_token=None)
    assert [message["record"]["id"] for message in second.of_type("RECORD")] == [event["id"]]
    assert second.offset == first.offset


def test_one_streams_failure_does_not_stop_the_other(tap, sandbox):
    sandbox.events.generate(3)
    result = tap.fail(master_secret=sandbox.credentials.app_secret)
    assert "`compliance_events`" in result.failure and "not the app secret" in result.failure
    assert (len(result.records), result.offset) == (3, sandbox.events.last_offset)


@pytest.mark.parametrize(
    ("filters", "sent"),
    [
        (
            [{"device_types": ["ios", "sms"], "latency": 9, "types": ["OPEN"]}],
            [{"device_types": ["sms"], "latency": 9}],
        ),
        ([{"device_types": ["email"]}, {"users": [{"named_user_id": "ann"}]}], None),
    ],
)
def test_the_compliance_stream_gets_only_the_conditions_that_it_knows(tap, sandbox, filters, sent):
    tap.run(access_token=None, master_secret=sandbox.credentials.master_secret, filters=filters)
    assert sandbox.requests[0].json.get("filters") == sent


def test_a_wrong_token_or_region_fails_at_once_and_names_both(tap, sandbox):
    failure = tap.fail(access_token="not-the-token", region="EU").failure
    assert "401" in failure and "`access_token`" in failure and "`region` is `eu`" in failure
    assert len(sandbox.requests) == 1


def test_each_region_has_its_own_stream_host():
    assert Hosts.of("us").events == "https://connect.urbanairship.com"
    assert Hosts.of("EU").events == "https://connect.asnapieu.com"


BATCHES = {"encoding": {"format": "jsonl"}, "storage": {"root": "file:///unused"}}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"app_key": None}, "`app_key` is missing"),
        ({"access_token": None}, "Give `access_token`"),
        ({"event_type": ["OPEN"]}, "Did you mean `event_types`?"),
        ({"event_types": []}, "`event_types` must not be empty"),
        ({"event_types": ["all", "OPEN"]}, "`all` alone"),
        ({"filters": [{"device_types": []}]}, "`filters[0].device_types` must not be empty"),
        ({"filters": [{"predicates": [{"or": []}]}]}, "`filters[0].predicates[0].or` must not be empty"),
        ({"filters": [{"latncy": 5}]}, "Did you mean `latency`?"),
        ({"filters": [{"users": [{"named_user_id": "\ud83d"}]}]}, "`filters` holds text that is not valid"),
        ({"event_types": ["\udc80"]}, "`event_types` holds text that is not valid Unicode"),
        ({"stream_maps": {"events": {"\ud83d": "id"}}}, "`stream_maps` holds text that is not valid"),
        ({"start_position": "lastest"}, "Did you mean `latest`?"),
        ({"partition_count": 2}, "together"),
        ({"partition_count": 2, "partition_index": 2}, "at most 1"),
        ({"partition_count": 2, "partition_index": 0, "sample_percent": 5}, "cannot sample a partition"),
        ({"sample_percent": 0}, "more than 0"),
        ({"max_poll_seconds": -1}, "at least 0"),
        ({"follow": "ture"}, "true or false"),
        ({"api_url": "http://127.0.0.1:1?x"}, "`api_url` must look like"),
        ({"stream_maps": {"events": {"x": "1 +"}}}, "`stream_maps.events.x` must be one Python expression"),
        ({"stream_maps": {"events": {"id": None}}}, "`stream_maps` is not valid"),
        ({"stream_maps": {"event": {"x": "1"}}}, "Did you mean `events`?"),
        (
            {"batch_config": BATCHES | {"encoding": {"format": "parquet"}}},
            "`batch_config.encoding.format` must be one of `jsonl`",
        ),
        ({"batch_config": BATCHES | {"storage": {}}}, "`batch_config.storage.root` is missing"),
        ({"batch_config": BATCHES | {"batch_size": 0}}, "at least 1"),
        ({"batch_config": BATCHES | {"batchsize": 5}}, "Did you mean `batch_size`?"),
    ],
)
def test_a_wrong_setting_is_refused_before_any_request(tap, sandbox, settings, message):
    result = tap.fail(**settings)
    assert message in result.failure
    assert not sandbox.requests and not result.stdout


def test_follow_lifts_the_caps_unless_they_are_given(tap):
    def limits(**settings):
        return Limits.of(TapAirshipRTDS(config=tap.config(**settings)).config)

    never = float("inf")
    assert limits() == Limits(1_000_000, 300, follow=False)
    assert limits(max_events_per_run=0, max_poll_seconds=0) == Limits(never, never, follow=False)
    assert limits(follow=True) == Limits(never, never, follow=True)
    assert limits(follow=True, max_poll_seconds=5) == Limits(never, 5, follow=True)
