"""Every known error in Airship's OpenAPI files, each with its correction. Nothing else excuses a request."""

from collections.abc import Callable, Iterator
from typing import Any

Spec = dict[str, Any]
Erratum = Callable[[Spec], None]

REST: list[Erratum] = []
RTDS: list[Erratum] = []


def erratum(*files: list[Erratum]) -> Callable[[Erratum], Erratum]:
    def register(correct: Erratum) -> Erratum:
        for file in files:
            file.append(correct)
        return correct

    return register


def nodes(value: Any) -> Iterator[Spec]:
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for child in list(value.values() if isinstance(value, dict) else value):
            yield from nodes(child)


def _schema(spec: Spec, name: str) -> Spec:
    return spec["components"]["schemas"][name]


def _ref(name: str) -> Spec:
    return {"$ref": f"#/components/schemas/{name}"}


def _body(spec: Spec, path: str) -> Spec:
    schema = spec["paths"][path]["post"]["requestBody"]["content"]["application/json"]["schema"]
    return _schema(spec, schema["$ref"].split("/")[-1]) if "$ref" in schema else schema


def _replace(schema: Spec, by: Spec) -> None:
    schema.clear()
    schema.update(by)


def _one_or_many(array: Spec) -> None:
    _replace(array, {"anyOf": [dict(array), array["items"]]})


@erratum(REST, RTDS)
def alternatives_overlap_so_one_of_means_any_of(spec: Spec) -> None:
    for node in nodes(spec):
        if isinstance(node.get("oneOf"), list):
            node["anyOf"] = node.pop("oneOf")


@erratum(RTDS)
def enable_offset_updates_is_described_but_not_declared(spec: Spec) -> None:
    for name in ("eventsRequest", "complianceRequest"):
        _schema(spec, name)["properties"]["enable_offset_updates"] = {"type": "boolean"}


@erratum(RTDS)
def event_types_are_a_closed_list_though_airship_adds_to_them(spec: Spec) -> None:
    del _schema(spec, "eventsRequestFilters")["items"]["properties"]["types"]["items"]["enum"]


@erratum(RTDS)
def the_examples_give_one_filter_or_predicate_without_an_array(spec: Spec) -> None:
    _one_or_many(_schema(spec, "eventsRequestFilters")["items"]["properties"]["predicates"])
    _one_or_many(_schema(spec, "eventsRequestFilters"))


@erratum(REST)
def a_token_request_with_an_assertion_has_no_authorization_header(spec: Spec) -> None:
    spec["paths"]["/token"]["post"]["security"].append({})


@erratum(REST)
def an_assertion_travels_as_a_string(spec: Spec) -> None:
    _replace(_schema(spec, "assertionJwt"), {"type": "string", "pattern": r"^[\w-]+\.[\w-]+\.[\w-]+$"})


@erratum(REST)
def scope_is_declared_as_one_word_but_holds_several(spec: Spec) -> None:
    word = "|".join(_schema(spec, "oauthScope").pop("enum"))
    _schema(spec, "oauthScope")["pattern"] = f"^({word})( ({word}))*$"


@erratum(REST)
def lookups_and_next_pages_use_query_parameters_that_are_not_declared(spec: Spec) -> None:
    undeclared = {
        "/api/named_users": ["id", "start", "limit"],
        "/api/channels": ["start"],
        "/api/segments": ["start"],
        **{path: ["offset"] for path in spec["paths"] if path.startswith("/api/reports/")},
    }
    for path, names in undeclared.items():
        spec["paths"][path]["get"].setdefault("parameters", []).extend(
            {"in": "query", "name": n} for n in names
        )


@erratum(REST)
def attributes_are_nested_one_level_too_deep(spec: Spec) -> None:
    changes = _schema(spec, "attributesObject")["properties"]["attributes"]
    _schema(spec, "namedUserUpdate")["properties"]["attributes"] = changes
    _body(spec, "/api/channels/attributes")["properties"]["attributes"] = changes
    _replace(_body(spec, "/api/named_users/{named_user_id}/attributes"), _ref("attributesObject"))


@erratum(REST)
def a_json_attribute_may_hold_objects(spec: Spec) -> None:
    _schema(spec, "attributesValueObject")["additionalProperties"]["anyOf"].append({"type": "object"})


@erratum(REST)
def the_audience_for_channel_attributes_is_misdeclared(spec: Spec) -> None:
    """Its channels are nested one level too deep, its addresses are UUIDs, and it omits named users."""
    audience = _body(spec, "/api/channels/attributes")["properties"]["audience"]["properties"]
    for name in ("amazon_channel", "android_channel", "ios_channel", "channel"):
        audience[name] = _schema(spec, name)["properties"][name]
    audience["email_address"] = audience["named_user_id"] = _ref("stringArray")


@erratum(REST)
def the_example_for_channel_tags_gives_one_channel_without_an_array(spec: Spec) -> None:
    _one_or_many(_schema(spec, "uuidArrayBig"))


@erratum(REST)
def airships_own_client_tags_one_named_user_without_an_array(spec: Spec) -> None:
    _one_or_many(
        _body(spec, "/api/named_users/tags")["properties"]["audience"]["properties"]["named_user_id"]
    )


@erratum(REST)
def tag_operations_in_a_registration_are_declared_as_bare_groups(spec: Spec) -> None:
    for registration in (_schema(spec, "emailChannelObject"), _body(spec, "/api/channels/sms")):
        registration["properties"]["tag_operations"] = _ref("namedUserTags")


@erratum(REST)
def the_sender_in_an_sms_lookup_is_declared_a_number_though_it_is_text_elsewhere(spec: Spec) -> None:
    for node in nodes(spec["paths"]["/api/channels/sms/{msisdn}/{sender}"]):
        if node.get("name") == "sender":
            node["schema"] = {"type": "string"}


@erratum(REST)
def the_audience_for_sms_tags_has_two_keys_which_are_declared_as_one(spec: Spec) -> None:
    audience = _body(spec, "/api/channels/sms/tags")["properties"]["audience"]
    audience |= {"maxProperties": 2, "required": ["msisdn", "sender"]}


@erratum(REST)
def an_email_update_requires_type_but_declares_device_type(spec: Spec) -> None:
    channel = _schema(spec, "emailChannelUpdateObject")["properties"]["channel"]
    channel["properties"]["type"] = channel["properties"]["device_type"]
    channel["anyOf"] = [{"required": channel.pop("required")}, {"required": ["device_type"]}]


@erratum(REST)
def airships_own_client_sends_one_custom_event_without_an_array(spec: Spec) -> None:
    _one_or_many(_body(spec, "/api/custom-events"))


@erratum(REST)
def custom_events_need_the_app_key_header(spec: Spec) -> None:
    header = {"in": "header", "name": "X-UA-Appkey", "required": True}
    spec["paths"]["/api/custom-events"]["post"].setdefault("parameters", []).append(header)


@erratum(REST)
def an_expiry_or_a_selector_is_declared_an_object_though_it_may_not_be_one(spec: Spec) -> None:
    for name in ("expiryObject", "atomicSelector"):
        del _schema(spec, name)["type"]


@erratum(REST)
def the_selector_for_ios_channels_is_left_out(spec: Spec) -> None:
    _schema(spec, "atomicSelector")["anyOf"].append(_ref("ios_channel"))


@erratum(REST)
def an_ios_badge_may_be_a_word_or_a_step_such_as_plus_one(spec: Spec) -> None:
    for name in ("iosOverrideObject", "iosOverrideWithTemplate"):
        _schema(spec, name)["properties"]["badge"] = {
            "type": ["integer", "string"],
            "pattern": r"^(auto|[-+]\d+)$",
        }
