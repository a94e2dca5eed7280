"""A payload → a name, a title and a text."""

import base64
import json

import pytest

from tap_airship_rtds.message_text import message_text

PUSH = {"notification": {"alert": "Half price", "ios": {"title": "Sale"}}}


def encoded(payload) -> str:
    return base64.b64encode(payload if isinstance(payload, bytes) else json.dumps(payload).encode()).decode()


@pytest.mark.parametrize(
    "payload",
    [
        PUSH | {"options": {"message_name": "Spring"}},
        [PUSH | {"options": {"message_name": "Spring"}}, {"notification": {"alert": "Another"}}],
        {"name": "Spring", "push": PUSH | {"options": {"message_name": "Inner"}}},
        {"name": "Spring", "outcome": {"push": PUSH}},
        {"name": "Spring", "outcome": [{"push": [PUSH]}]},
        {"name": "Spring", "variants": [{"name": "A", "push": PUSH}, {"push": {"in_app": {"alert": "B"}}}]},
    ],
    ids=["push", "pushes", "schedule", "automation", "outcomes", "experiment"],
)
def test_the_push_is_found_in_each_resource(payload):
    assert message_text(encoded(payload)) == ("Spring", "Sale", "Half price")


@pytest.mark.parametrize(
    ("push", "title"),
    [
        ({"notification": {"ios": {"alert": {"title": "T", "body": "text"}}}}, "T"),
        ({"notification": {"alert": "", "web": {"title": "T", "alert": "text"}}}, "T"),
        ({"notification": {"android": {"template": {"fields": {"title": "T", "alert": "text"}}}}}, "T"),
        ({"notification": {"email": {"subject": "T", "html_body": "<p>", "plaintext_body": "text"}}}, "T"),
        ({"notification": {"sms": {"alert": "text"}}}, None),
        ({"notification": {"mms": {"subject": "T", "fallback_text": "text"}}}, "T"),
        ({"notification": {"open::toaster": {"title": "T", "alert": "text"}}}, "T"),
        ({"message": {"title": "T", "body": "text"}}, "T"),
        ({"in_app": {"alert": "text"}}, None),
    ],
)
def test_the_title_and_text_are_found_on_each_channel(push, title):
    assert message_text(encoded(push)) == (None, title, "text")


@pytest.mark.parametrize("name", ["?>a", "?>ab", "???>>>~"])
def test_padding_may_be_missing_and_the_alphabet_may_be_that_for_urls(name):
    payload = encoded({"name": name}).rstrip("=")
    assert (
        message_text(payload).name == message_text(payload.replace("+", "-").replace("/", "_")).name == name
    )


@pytest.mark.parametrize(
    "payload",
    [encoded(PUSH)[:-10], "not base64 é", "A", "", encoded(b"\xff\xfe"), encoded(7), encoded(b"[" * 10**5)],
    ids=["trimmed", "text", "short", "empty", "bytes", "number", "deep"],
)
def test_a_payload_that_cannot_be_decoded_gives_nothing(payload):
    assert message_text(payload) == (None, None, None)


def test_only_text_that_a_database_can_store_comes_out():
    payload = {"name": 7, "message": {"title": "a\0b", "body": "half \ud83d"}}
    assert message_text(encoded(payload)) == (None, "a\ufffdb", "half \ufffd")
