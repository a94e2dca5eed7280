"""SMS channels, and the choices that people make for themselves."""

import pytest

from airship_sandbox.state import project

NUMBER = {"msisdn": "15035550100", "sender": "Shop"}
CONSENT = {**NUMBER, "opted_in": "2024-01-02T03:04:05Z"}
LOOK_UP = "/api/channels/sms/15035550100/Shop"
SENDER = {"sender_name": "Shop", "sender_address": "shop@example.com", "reply_to": "help@example.com"}


def texted(sandbox, client, channel_id):
    before = len(sandbox.deliveries)
    client.post(
        "/api/push",
        json={"audience": {"channel": channel_id}, "device_types": ["sms"], "notification": {"alert": "Hi"}},
    )
    return len(sandbox.deliveries) > before


def compliance(client):
    return [each["body"]["event_type"] for each in client.read_stream("/api/events/general")]


def test_a_number_registered_with_consent_gets_messages_and_no_opt_in_text(sandbox, client):
    extras = {"attributes": {"city": "Oslo"}, "tag_operations": {"add": {"crm": ["vip"], "nope": ["x"]}}}
    created = client.post("/api/channels/sms", json={**CONSENT, **extras})
    channel_id = created.json()["channel_id"]
    client.post(
        "/api/named_users/associate",
        json={"channel_id": channel_id, "device_type": "sms", "named_user_id": "ann"},
    )
    client.post("/api/channels/sms/tags", json={"audience": NUMBER, "add": {"interests": ["cats"]}})
    client.put(f"/api/channels/sms/{channel_id}", json={**NUMBER, "timezone": "Europe/Oslo"})

    found = client.get(LOOK_UP).json()["channel"]
    assert (created.status_code, created.json()["attributes"], created.json()["tags"]["ok"]) == (
        201,
        {"ok": True},
        False,
    )
    assert (found["opt_in"], found["opt_in_date"], found["named_user_id"]) == (
        True,
        "2024-01-02T03:04:05",
        "ann",
    )
    assert (found["tag_groups"]["crm"], found["tag_groups"]["interests"]) == (["vip"], ["cats"])
    assert sandbox.audience.sms(**NUMBER).registration["timezone"] == "Europe/Oslo"
    assert (texted(sandbox, client, channel_id), sandbox.opt_in_texts) == (True, [])


def test_each_registration_without_consent_texts_the_person(sandbox, client):
    answers = [client.post("/api/channels/sms", json=NUMBER).json() for _ in range(2)]
    assert [(each.msisdn, each.push_id) for each in sandbox.opt_in_texts] == [
        ("15035550100", each["push_id"]) for each in answers
    ]
    assert (answers[0]["status"], texted(sandbox, client, answers[0]["channel_id"])) == ("pending", False)


@pytest.mark.parametrize(
    ("end", "shown", "event_type"),
    [
        ("/sandbox/people/text_stop", "opt_out_date", "mobile_opt_out"),
        ("/api/channels/sms/opt-out", "opt_out_date", "opted_out"),
        ("/sandbox/people/deactivate_number", "suppression_state", "carrier_deactivation"),
    ],
)
def test_a_number_that_opts_out_or_is_suppressed_gets_nothing(sandbox, client, end, shown, event_type):
    channel_id = client.post("/api/channels/sms", json=CONSENT).json()["channel_id"]
    assert client.post(end, json=NUMBER).ok
    client.put(f"/api/channels/sms/{channel_id}", json={**NUMBER, "locale_country": "NO"})
    assert shown in client.get(LOOK_UP).json()["channel"]
    assert (texted(sandbox, client, channel_id), compliance(client)[1]) == (False, event_type)


def test_any_consent_or_a_keyword_opts_a_number_back_in(sandbox, client):
    sandbox.people.text_join(**NUMBER)
    channel = sandbox.audience.sms(**NUMBER)
    for opt_in in (
        lambda: client.post("/api/channels/sms", json=CONSENT),
        lambda: sandbox.people.text_join(**NUMBER),
    ):
        sandbox.people.text_stop(**NUMBER)
        assert not channel.consents()
        opt_in()
        assert channel.consents()


@pytest.mark.parametrize("end", ["/sandbox/people/reassign_number", "/api/channels/sms/uninstall"])
def test_a_dropped_number_is_unknown_and_unlinked(sandbox, client, end):
    channel = sandbox.audience.add_channel("sms", address="15035550100/Shop", named_user_id="ann")
    client.post(end, json=NUMBER)
    client.post("/api/channels/sms/opt-out", json=NUMBER)
    updated = client.put(f"/api/channels/sms/{channel.id}", json=CONSENT)
    assert (client.get(LOOK_UP).status_code, updated.status_code) == (404, 404)
    assert (sandbox.channels, sandbox.named_users["ann"].channels) == ({}, set())


@pytest.mark.parametrize(
    ("change", "word"), [({"sender": "99999"}, "99999"), ({"msisdn": "05035550100"}, "msisdn")]
)
def test_a_refused_registration_gives_its_reason_under_errors(sandbox, client, change, word):
    sandbox.project.sms_senders.add("Shop")
    response = client.post("/api/channels/sms", json=CONSENT | change)
    assert (response.status_code, word in response.json()["errors"], sandbox.channels) == (400, True, {})


def test_an_old_opt_in_does_not_undo_an_unsubscribe_from_email(sandbox, client):
    consent = {
        "channel": {
            "type": "email",
            "address": "ann@example.com",
            "commercial_opted_in": "2024-01-01T00:00:00Z",
        }
    }
    channel = sandbox.channels[client.post("/api/channels/email", json=consent).json()["channel_id"]]
    assert channel.consents()
    sandbox.people.unsubscribe_from_email("ann@example.com")
    client.put(f"/api/channels/email/{channel.id}", json=consent)
    assert (channel.consents(), channel.consents("transactional")) == (False, True)
    assert "commercial_opted_out" in client.get("/api/channels/email/ann%40example.com").json()["channel"]
    changes = [each["body"] for each in client.read_stream(filters=[{"types": ["SUBSCRIPTION"]}])]
    assert [(each["event_type"], *each["properties"]) for each in changes[:2]] == [
        ("registration", "commercial_opted_in"),
        ("link_unsubscribe", "commercial_opted_out"),
    ]
    sandbox.clock.advance(5)
    sandbox.people.subscribe_to_email("ann@example.com")
    assert channel.consents()


def test_a_person_leaves_a_list_and_only_real_changes_come_back(sandbox, client):
    change = {"scoped": [{"scope": ["app", "email"], "subscription_lists": {"subscribe": ["newsletter"]}}]}
    for _ in range(2):
        client.post("/api/named_users/scoped/ann", json=change)
    leaving = {"named_user_id": "ann", "list_id": "newsletter", "scopes": ["email"]}
    client.post("/sandbox/people/unsubscribe", json=leaving)
    found = client.get("/api/subscription_lists/named_users/ann").json()["subscription_lists"]
    assert found == [{"scope": "app", "list_ids": ["newsletter"]}]
    assert [each["body"] for each in client.read_stream()] == [
        {"enrolled": ["newsletter"], "current": ["newsletter"], "scope": "app"},
        {"enrolled": ["newsletter"], "current": ["newsletter"], "scope": "email"},
        {"canceled": ["newsletter"], "current": [], "scope": "email"},
    ]
    assert (
        client.post("/sandbox/people/unsubscribe", json=leaving | {"named_user_id": "bob"}).status_code == 404
    )


def templated(kind, template_id):
    part = {"template": {"template_id": template_id}}
    if kind == "email":
        part |= {"message_type": "commercial", **SENDER}
    where = {"message": part} if kind == "inbox" else {"notification": {kind: part}}
    platform = "ios" if kind == "inbox" else kind
    return {
        "audience": {"named_user": "ann"},
        "device_types": [platform],
        "global_attributes": {"first_name": "Ann"},
        **where,
    }


@pytest.mark.parametrize(
    ("kind", "template_id", "events"),
    [
        ("ios", project.WELCOME_TEMPLATE, ["SEND", "OPEN"]),
        ("web", project.WEB_TEMPLATE, ["SEND", "WEB_CLICK"]),
        ("email", project.EMAIL_TEMPLATE, ["SEND", "CUSTOM"]),
        ("sms", project.SMS_TEMPLATE, ["SEND", "SHORT_LINK_CLICK"]),
        ("inbox", project.MESSAGE_CENTER_TEMPLATE, ["RICH_DELIVERY", "RICH_READ"]),
    ],
)
def test_a_template_serves_its_own_kind_of_message_which_can_be_opened(
    sandbox, client, kind, template_id, events
):
    for other in sandbox.project.templates:
        status = client.post("/api/push/validate", json=templated(kind, other)).status_code
        assert status == (200 if other == template_id else 400)
    answer = client.post("/api/push", json=templated(kind, template_id)).json()
    assert answer["operation_id"] == sandbox.requests[-1].operation_id
    [delivery] = sandbox.deliveries
    assert (delivery.body[:7], delivery.in_message_center) == ("Hi Ann!", kind == "inbox")
    sandbox.people.open(answer["push_ids"][0])
    told = [
        (each["type"], each["body"].get("triggering_push", each["body"])["push_id"])
        for each in client.read_stream()
    ]
    assert told[1:] == [(each, answer["push_ids"][0]) for each in events]


def test_a_secure_group_can_fail_a_request_that_is_otherwise_good(sandbox, client):
    sandbox.audience.secure_group_fails_request = True
    body = {"tags": {"add": {"crm": ["vip"], "billing": ["paid"]}}}
    refused = client.post("/api/named_users/ann", json=body, by="all_access_token")
    assert (refused.status_code, sandbox.named_users) == (403, {})
    assert client.post("/api/named_users/ann", json=body).ok


def test_a_static_lists_size_counts_channels(sandbox, client):
    for platform in ("ios", "android", "web"):
        sandbox.audience.add_channel(platform, named_user_id="ann")
    sandbox.lists.add("vip")
    client.upload("/api/lists/vip", "named_user,ann\nnamed_user,bob\n")
    assert client.get("/api/lists/vip").json()["channel_count"] == 4


@pytest.mark.parametrize("date", ["0001-01-01T00:00:00", "9999-12-31 23:59:59.999999Z"])
def test_a_consent_may_have_any_date(client, date):
    client.post("/api/channels/sms", json={**NUMBER, "opted_in": date})
    assert client.get(LOOK_UP).json()["channel"]["opt_in_date"] == date[:19].replace(" ", "T")
