import pytest

from airship_sandbox.clock import rest_time
from airship_sandbox.rest.handlebars import render
from airship_sandbox.state.project import TESTERS_SEGMENT, VIP_SEGMENT, WELCOME_TEMPLATE

EMAIL = {
    "message_type": "commercial",
    "subject": "Sale",
    "plaintext_body": "Hello [[ua-unsubscribe]]",
    "sender_name": "Shop",
    "sender_address": "shop@example.com",
    "reply_to": "help@example.com",
}


def push(platform="ios", audience=None, alert="Hi", **more):
    notification = {"alert": alert} if isinstance(alert, str) else {platform: alert}
    audience = audience or {"named_user": "ann"}
    return {"audience": audience, "device_types": [platform], "notification": notification, **more}


def event(**body):
    return {"user": {"named_user_id": "ann"}, "body": {"name": "bought", **body}}


def test_a_push_reaches_the_devices_of_its_platforms_and_comes_back_on_the_stream(sandbox, client):
    phone = sandbox.audience.add_channel("ios", named_user_id="ann")
    sandbox.audience.add_channel("android", named_user_id="ann")
    response = client.post("/api/push", json=push(campaigns={"categories": ["sale"]}))

    assert response.status_code == 202
    assert [(each.channel_id, each.body) for each in sandbox.deliveries] == [(phone.id, "Hi")]
    body, send = client.read_stream()
    assert (body["type"], send["type"], send["user"]["named_user_id"]) == ("PUSH_BODY", "SEND", "ann")
    assert [send["body"]["push_id"]] == response.json()["push_ids"]
    assert send["body"]["campaigns"] == {"categories": ["sale"]}


@pytest.mark.parametrize(
    ("audience", "reached"),
    [
        ({"segment": TESTERS_SEGMENT}, ["ann", "bob"]),
        ({"segment": VIP_SEGMENT}, ["cy"]),
        ({"AND": [{"named_user": ["ann", "cy"]}, {"NOT": {"segment": TESTERS_SEGMENT}}]}, ["cy"]),
    ],
)
def test_a_selector_picks_the_recipients(sandbox, client, audience, reached):
    sandbox.audience.add_named_user("cy").tags["loyalty"] = {"vip"}
    client.post("/api/push", json=push(audience=audience))
    assert [each.named_user_id for each in sandbox.deliveries] == reached


def test_without_imagined_devices_a_user_with_no_channel_gets_nothing(sandbox, client):
    sandbox.audience.imagine_devices = False
    client.post("/api/push", json=push())
    assert (len(sandbox.pushes), sandbox.deliveries) == (1, [])


@pytest.mark.parametrize(
    ("more", "shown"),
    [
        ({}, "Hi {{first_name}}"),
        ({"options": {"personalization": True}}, "Hi Ann"),
        ({"global_attributes": {"x": 1}, "options": {"personalization": False}}, "Hi Ann"),
        ({"global_attributes": {"first_name": "{{city}}"}}, "Hi {{city}}"),
    ],
)
def test_handlebars_is_evaluated_only_when_the_push_turns_it_on(sandbox, client, more, shown):
    sandbox.audience.add_named_user("ann").attributes["first_name"] = "Ann"
    client.post("/api/push", json=push(alert="Hi {{first_name}}", **more))
    assert [each.body for each in sandbox.deliveries] == [shown]


def test_a_template_turns_handlebars_on_for_the_whole_payload(sandbox, client):
    sandbox.audience.add_named_user("ann").attributes["first_name"] = "Ann"
    override = {"template": {"template_id": WELCOME_TEMPLATE}, "extra": {"note": "{{nothing}}"}}
    client.post("/api/push", json=push(alert=override))

    [shown] = sandbox.deliveries
    assert (shown.title, shown.body, shown.fields["extra"]) == ("Welcome", "Hi Ann!", {"note": ""})


@pytest.mark.parametrize(
    ("template", "shown"),
    [
        ("{{a.b}} {{{a.b}}}", "&lt;i&gt; <i>"),
        (r"\{{a.b}}{{! a comment }}", "{{a.b}}"),
        ('{{$def nope "a friend"}}', "a friend"),
        ("{{#if nope}}yes{{else}}no{{/if}}{{#unless nope}}!{{/unless}}", "no!"),
        ("{{#each items}}{{this}},{{/each}}", "1,2,"),
    ],
)
def test_handlebars_renders(template, shown):
    assert render(template, {"a": {"b": "<i>"}, "items": [1, 2]}, as_html=True) == shown


def test_commercial_email_goes_only_to_those_who_opted_in(sandbox, client):
    for name in ("ann", "bob"):
        channel = sandbox.audience.add_channel("email", named_user_id=name)
    channel.registration["commercial_opted_in"] = "2024-01-01T00:00:00"
    client.post("/api/push", json=push("email", {"segment": TESTERS_SEGMENT}, EMAIL))

    assert [(each.named_user_id, each.title) for each in sandbox.deliveries] == [("bob", "Sale")]


@pytest.mark.off_spec
@pytest.mark.parametrize(
    "bad",
    [
        push(audience={"segment": WELCOME_TEMPLATE}),
        push(alert={"template": {"template_id": VIP_SEGMENT}}),
        push(alert={"alert": "Hi", "extras": {}}),
        push(alert={"alert": "Hi", "extra": {"n": 1}}),
        push(alert={"media_attachment": {}}),
        push(alert="{{#if x}}", options={"personalization": True}),
        push(global_attributes={"ua_x": 1}),
        push("sms", alert={"alert": "Hi", "expiry": 200_000}),
        push("email"),
        push("email", alert={**EMAIL, "plaintext_body": "No way out"}),
        push("email", alert={**EMAIL, "html_body": "<p>No way out</p>"}),
        push("email", alert={key: value for key, value in EMAIL.items() if key != "subject"}),
        push(alert={"alert": "Hi"}, device_types=["ios", "android"]),
    ],
)
def test_one_invalid_push_fails_the_whole_request(sandbox, client, bad):
    assert client.post("/api/push", json=[push(), bad]).status_code == 400
    assert not sandbox.pushes


def test_validation_sends_nothing(sandbox, client):
    assert client.post("/api/push/validate", json=push()).json()["ok"]
    assert not sandbox.pushes


def test_a_body_over_5_mib_is_too_large(client):
    assert client.post("/api/push", json=push(alert="x" * 5 * 2**20)).status_code == 413


def test_segments_and_templates_can_be_listed_and_looked_up(sandbox, client):
    template_id = sandbox.project.add_template("Sale", alert="Half off")
    page = client.get("/api/content/templates?page=6&page_size=1").json()

    assert [each["id"] for each in page["content_templates"]] == [template_id]
    assert client.get(f"/api/content/templates/{template_id}").json()["content_template"]["name"] == "Sale"
    assert [each["display_name"] for each in client.get("/api/segments").json()["segments"]] == [
        "Testers",
        "VIP",
    ]
    assert client.get(f"/api/segments/{template_id}").status_code == 404


def test_a_trigger_is_accepted_whether_or_not_a_sequence_has_it(sandbox, client):
    for name in ("welcome", "nope"):
        body = {"audience": {"named_user": "ann"}, "triggering_id": name}
        assert client.post("/api/journeys/trigger", json=body, by=client.token()).status_code == 200
    assert [(each.triggering_id, each.named_user_id) for each in sandbox.entrances] == [("welcome", "ann")]


def test_a_custom_event_comes_back_on_the_stream_with_its_exact_value(sandbox, client):
    body = b'{"user": {"named_user_id": "ann"}, "body": {"name": "bought", "value": 12345678901234567.89}}'
    client.post(
        "/api/custom-events/", data=body, headers={"Content-Type": "application/json"}, by="audience_token"
    )

    assert len(sandbox.custom_events) == 1
    with client.open_stream() as response:
        assert b'"name":"bought","value":12345678901234567.89' in next(response.iter_lines())


@pytest.mark.off_spec
@pytest.mark.parametrize(
    "bad",
    [
        event(name="Bought"),
        event(value="1"),
        event(session_id="s1"),
        event(properties={"a": [{"b": "x" * 256}]}),
        event() | {"user": {}},
        event() | {"occurred": rest_time(0)},
        event() | {"occurred": "2999-01-01T00:00:00"},
    ],
)
def test_one_invalid_event_fails_the_whole_request(sandbox, client, bad):
    assert client.post("/api/custom-events", json=[event(), bad], by="audience_token").status_code == 400
    assert not sandbox.custom_events
