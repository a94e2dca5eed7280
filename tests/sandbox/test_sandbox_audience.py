from decimal import Decimal

import pytest

CHANNEL = "11111111-1111-4111-8111-111111111111"


def setting(**values):
    return [{"action": "set", "key": key, "value": value} for key, value in values.items()]


def tagging(*names, **changes):
    return {"audience": {"named_user_id": list(names)}, **changes}


def email(address="ann@example.com", **fields):
    return {"channel": {"type": "email", "address": address, **fields}}


def test_an_update_creates_the_user_and_a_lookup_shows_it(sandbox, client):
    attributes = setting(first_name="Ann", points="12", lifetime_value=0.1, birthdate="1990-02-03 00:00:00")
    client.post("/api/named_users/a%2Fb", json={"attributes": attributes, "tags": {"set": {"crm": ["x"]}}})

    assert sandbox.named_users["a/b"].attributes["lifetime_value"] == Decimal("0.1")
    user = client.get("/api/named_users/", params={"id": "a/b"}).json()["named_user"]
    assert user["tags"] == {"crm": ["x"]}
    assert user["attributes"] == {
        "first_name": "Ann",
        "points": 12,
        "lifetime_value": 0.1,
        "birthdate": "1990-02-03T00:00:00",
    }
    assert client.get("/api/named_users", params={"id": "A/B"}).status_code == 404


@pytest.mark.parametrize(
    ("key", "value", "reason"),
    [
        ("shoe_size", 1, "Attribute not found"),
        ("ua_country", "US", "reserved"),
        ("points", "many", "Unable to parse number"),
        ("birthdate", "1990-02-03", "Unable to parse date"),
        ("birthdate", "1990-02-03T00:00:00+02:00", "Unable to parse date"),
        ("city", "x" * 256, "255"),
        ("preferences", {"a": 1}, "instance ID"),
        ("preferences#app", "text", "does not suit"),
        ("preferences#app", {"exp": 99_999_999_999}, "731 days"),
    ],
)
def test_a_bad_attribute_is_a_warning_inside_a_200(sandbox, client, key, value, reason):
    response = client.post(
        "/api/named_users/ann", json={"attributes": setting(first_name="Ann", **{key: value})}
    )

    assert response.status_code == 200
    assert f"'{key}'" in response.json()["attribute_warnings"]
    assert reason in response.json()["attribute_warnings"]
    assert sandbox.named_users["ann"].attributes == {"first_name": "Ann"}


def test_a_json_attribute_expires_after_90_days(sandbox, client):
    client.post("/api/named_users/ann", json={"attributes": setting(**{"preferences#app": {"dark": True}})})
    assert client.get("/api/named_users?id=ann").json()["named_user"]["attributes"]
    sandbox.clock.advance(91 * 86400)
    assert client.get("/api/named_users?id=ann").json()["named_user"]["attributes"] == {}


def test_attributes_alone_do_not_create_a_user(sandbox, client):
    response = client.post("/api/named_users/ann/attributes", json={"attributes": setting(city="Oslo")})
    assert "does not exist" in response.json()["warnings"]
    assert not sandbox.named_users


@pytest.mark.off_spec
@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("ann", {}),
        ("ann", {"attributes": setting(city=True)}),
        ("ann", {"attributes": [*setting(city="Oslo"), {"action": "remove", "key": "city"}]}),
        ("ann", {"associate": [{"channel_id": CHANNEL}]}),
        ("ann", {"associate": [{"email_address": "ann@example.com"}]}),
        ("%20ann", {"attributes": setting(city="Oslo")}),
        ("tags", {"attributes": setting(city="Oslo")}),
        ("tags", tagging("ann", add={"crm": ["a"]}, set={"crm": ["b"]})),
        ("tags", tagging("ann", add={"crm": ["a"]}, remove={"crm": ["a"]})),
        ("tags", tagging("ann", add={"crm": ["x" * 129]})),
        ("tags", tagging("ann", add={"crm": [str(n) for n in range(101)]})),
        ("tags", tagging(*map(str, range(1001)), add={"crm": ["a"]})),
        ("tags", tagging("ann", "bob ", add={"crm": ["a"]})),
        ("tags", tagging("ann", add={"nope": ["a"]})),
        ("uninstall", {"named_user_id": [str(n) for n in range(101)]}),
        ("scoped/ann", {"scoped": [{"scope": ["app"], "subscription_lists": {"subscribe": ["nope"]}}]}),
    ],
)
def test_an_invalid_request_is_refused_whole_with_its_reason_in_details(sandbox, client, path, body):
    response = client.post(f"/api/named_users/{path}", json=body)

    assert response.status_code == 400
    assert response.json()["ok"] is False
    assert response.json()["details"]["error"]
    assert not sandbox.named_users


def test_tags_are_added_removed_and_replaced_by_group(sandbox, client):
    client.post(
        "/api/named_users/tags", json=tagging("ann", "bob", add={"crm": ["a", "b"], "loyalty": ["vip"]})
    )
    client.post("/api/named_users/tags", json=tagging("ann", add={"crm": ["c"]}, remove={"crm": ["a"]}))
    client.post("/api/named_users/tags", json=tagging("bob", set={"crm": ["z"], "loyalty": []}))

    assert sandbox.named_users["ann"].tags == {"crm": {"b", "c"}, "loyalty": {"vip"}}
    assert sandbox.named_users["bob"].tags == {"crm": {"z"}}


def test_tags_can_be_made_to_ignore_unknown_users(sandbox, client):
    sandbox.audience.tags_create_users = False
    assert client.post("/api/named_users/tags", json=tagging("ann", add={"crm": ["a"]})).json() == {
        "ok": True
    }
    assert not sandbox.named_users


def test_without_history_tagged_users_are_counted_and_not_kept(sandbox, client):
    sandbox.keep_history = False
    client.post("/api/named_users/tags", json=tagging("ann", "bob", add={"crm": ["a"]}))
    assert (sandbox.totals["tagged"], sandbox.named_users) == (2, {})


def test_unusable_tag_groups_are_named_in_a_warning(sandbox, client):
    groups = {name: ["a"] for name in ("crm", "nope", "retired")}
    response = client.post("/api/named_users/tags", json=tagging("ann", add=groups))

    assert "do not exist: nope" in response.json()["tag_warnings"]
    assert "are deactivated: retired" in response.json()["tag_warnings"]
    assert sandbox.named_users["ann"].tags == {"crm": {"a"}}


def test_a_secure_tag_group_needs_the_master_secret(client):
    body = tagging("ann", add={"billing": ["paid"]})
    assert client.post("/api/named_users/tags", json=body, by="all_access_token").status_code == 403
    assert client.post("/api/named_users/tags", json=body).json() == {"ok": True}


def test_a_channel_has_one_owner_and_is_uninstalled_with_them(sandbox, client):
    channel = {"channel_id": CHANNEL, "device_type": "ios"}
    client.post("/api/named_users/associate", json={**channel, "named_user_id": "ann"})
    client.post("/api/named_users/bob", json={"associate": [channel]})
    client.post("/api/named_users/disassociate", json={**channel, "named_user_id": "ann"})
    assert (sandbox.named_users["ann"].channels, sandbox.named_users["bob"].channels) == (set(), {CHANNEL})

    client.post("/api/named_users/uninstall", json={"named_user_id": ["bob"]})
    assert (list(sandbox.named_users), sandbox.channels) == (["ann"], {})


def test_subscriptions_are_kept_by_scope(client):
    for scope, action in [(["app", "email"], "subscribe"), (["app"], "unsubscribe")]:
        change = {"scope": scope, "subscription_lists": {action: ["newsletter"]}}
        client.post("/api/named_users/scoped/ann", json={"scoped": [change]})

    found = client.get("/api/subscription_lists/named_users/ann").json()["subscription_lists"]
    assert found == [{"scope": "email", "list_ids": ["newsletter"]}]
    assert client.get("/api/subscription_lists").json()["subscription_lists"][0]["list_id"] == "newsletter"


def test_a_channel_is_reached_only_under_its_own_platform(sandbox, client):
    sandbox.audience.add_channel("ios", CHANNEL)
    for selector, tag in [("ios_channel", "right"), ("android_channel", "wrong")]:
        client.post("/api/channels/tags", json={"audience": {selector: [CHANNEL]}, "add": {"crm": [tag]}})
    client.post(
        "/api/channels/attributes", json={"audience": {"channel": [CHANNEL]}, "attributes": setting(age=3)}
    )

    channel = client.get(f"/api/channels/{CHANNEL}").json()["channel"]
    assert (channel["tag_groups"], channel["attributes"]) == ({"crm": ["right"]}, {"age": 3})


def test_a_listing_comes_a_page_at_a_time(sandbox, client):
    ids = sorted(sandbox.audience.add_channel("web").id for _ in range(3))
    first = client.get("/api/channels?limit=2").json()
    second = client.get(first["next_page"].removeprefix(sandbox.url)).json()

    assert [each["channel_id"] for each in first["channels"] + second["channels"]] == ids
    assert "next_page" not in second


def test_an_email_address_has_one_channel(sandbox, client):
    created = client.post("/api/channels/email", json=email() | {"attributes": {"city": "Oslo"}})
    again = client.post("/api/channels/email", json=email() | {"tag_operations": {"add": {"crm": ["a"]}}})
    channel_id = created.json()["channel_id"]
    opt_out = {"device_type": "email", "commercial_opted_out": "2024-01-01T00:00:00"}
    client.put(f"/api/channels/email/{channel_id}", json={"channel": opt_out})
    client.post(
        "/api/channels/email/tags",
        json={"audience": {"email_address": "ann@example.com"}, "add": {"crm": ["b"]}},
    )

    assert (created.status_code, again.status_code, list(sandbox.channels)) == (201, 200, [channel_id])
    channel = client.get("/api/channels/email/ann%40example.com").json()["channel"]
    assert (channel["tag_groups"], channel["attributes"]) == ({"crm": ["a", "b"]}, {"city": "Oslo"})
    assert channel["commercial_opted_out"] == "2024-01-01T00:00:00"


def test_an_opt_in_and_an_opt_out_cannot_share_a_request(client):
    body = email(commercial_opted_in="2024-01-01T00:00:00", commercial_opted_out="2024-02-01T00:00:00")
    assert client.post("/api/channels/email", json=body).status_code == 400


def test_a_channel_still_being_created_needs_its_device_type_to_be_associated(sandbox, client):
    sandbox.audience.channel_creation_seconds = 60
    link = {
        "channel_id": client.post("/api/channels/email", json=email()).json()["channel_id"],
        "named_user_id": "ann",
    }

    assert client.post("/api/named_users/associate", json=link).status_code == 400
    assert client.post("/api/named_users/associate", json=link | {"device_type": "email"}).status_code == 200
