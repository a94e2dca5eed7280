"""The generated backlog tells a story that could have happened."""

from collections import Counter

import pytest

from airship_sandbox import Sandbox
from airship_sandbox.stream.backlog import SCRIPTED_ROUNDS, events_in_a_round
from airship_sandbox.stream.campaigns import CAMPAIGNS

SENDS = ("SEND", "IN_APP_MESSAGE_DISPLAY", "RICH_DELIVERY")
RESPONSES = ("SEND_REJECTED", "WEB_CLICK", "SHORT_LINK_CLICK", "IN_APP_MESSAGE_RESOLUTION", "RICH_READ")
ROUNDS = SCRIPTED_ROUNDS + 1  # So that the last is a replay.


def generated(count, **options):
    log = Sandbox().events
    log.generate(count, **options)
    return log.all()


@pytest.fixture(scope="module")
def events():
    return generated(ROUNDS * events_in_a_round(), hours=0.1)


def test_every_response_follows_a_send_of_its_push_to_its_device(events):
    sent, responses = {}, 0
    for event in events:
        body = event["body"]
        if event["type"] in SENDS:
            key = body["push_id"], event["device"]["channel"]
            assert key not in sent
            sent[key] = event["occurred"]
        elif push := body if event["type"] in RESPONSES else body.get("triggering_push"):
            assert sent[push["push_id"], event["device"]["channel"]] <= event["occurred"]
            responses += 1
    assert responses > 5000


def test_each_round_sends_each_message_to_its_audience(events):
    sends = Counter(event["body"]["push_id"] for event in events if event["type"] in SENDS)
    declared = [message.reached + message.failed for campaign in CAMPAIGNS for message in campaign.messages]
    assert sorted(sends.values()) == sorted(declared * ROUNDS)


@pytest.mark.parametrize("types", [["PUSH_BODY"], ["COMPLIANCE"], ["OPEN", "SCREEN_VIEWED"]])
def test_a_backlog_of_some_types_has_those_alone(types):
    events = generated(300, types=types)
    assert (len(events), {event["type"] for event in events}) == (300, set(types))


def test_an_empty_backlog():
    assert generated(0) == []
