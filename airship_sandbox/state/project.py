"""What a customer sets up in the dashboard, and the API can only refer to."""

import uuid
from typing import Any, Literal

from msgspec import Struct

AttributeType = Literal["text", "number", "date", "json"]
TagGroupState = Literal["active", "deactivated", "secure"]
TemplateType = Literal["app", "web", "email", "sms", "message_center"]
Scope = Literal["app", "web", "email", "sms"]

ALL_SCOPES: list[Scope] = ["app", "web", "email", "sms"]
TESTERS_SEGMENT = "00000000-0000-4000-8000-000000000001"
VIP_SEGMENT = "00000000-0000-4000-8000-000000000002"
WELCOME_TEMPLATE = "00000000-0000-4000-8000-000000000011"
WEB_TEMPLATE = "00000000-0000-4000-8000-000000000012"
EMAIL_TEMPLATE = "00000000-0000-4000-8000-000000000013"
SMS_TEMPLATE = "00000000-0000-4000-8000-000000000014"
MESSAGE_CENTER_TEMPLATE = "00000000-0000-4000-8000-000000000015"
CART_AUTOMATION = "00000000-0000-4000-8000-000000000021"
SALE_EXPERIMENT = "00000000-0000-4000-8000-000000000031"


class Segment(Struct, forbid_unknown_fields=True):
    name: str
    criteria: Any  # An audience selector.


class Template(Struct, forbid_unknown_fields=True):
    name: str
    content: dict[str, str]
    type: TemplateType = "app"


class Project(Struct, forbid_unknown_fields=True):
    attributes: dict[str, AttributeType] = {}
    tag_groups: dict[str, TagGroupState] = {}
    subscription_lists: dict[str, list[Scope]] = {}
    segments: dict[str, Segment] = {}
    templates: dict[str, Template] = {}
    sequences: set[str] = set()
    sms_senders: set[str] = set()  # With none, any sender is taken.
    automations: dict[str, dict[str, Any]] = {}  # Airship's pipeline objects, by ID.
    experiments: dict[str, dict[str, Any]] = {}

    def add_segment(self, name: str, criteria: Any) -> str:
        self.segments[segment_id := str(uuid.uuid4())] = Segment(name, criteria)
        return segment_id

    def add_template(self, name: str, type: TemplateType = "app", **content: str) -> str:
        self.templates[template_id := str(uuid.uuid4())] = Template(name, content, type)
        return template_id

    def extend(self, other: "Project") -> None:
        for part in self.__struct_fields__:
            getattr(self, part).update(getattr(other, part))


def default_project() -> Project:
    texts = "first_name", "last_name", "full_name", "email", "city", "country", "loyalty_tier", "plan"
    return Project(
        attributes={
            **dict.fromkeys(texts, "text"),
            **dict.fromkeys(("age", "points", "lifetime_value"), "number"),
            **dict.fromkeys(("birthdate", "account_creation", "last_purchase"), "date"),
            "preferences": "json",
        },
        tag_groups={
            **dict.fromkeys(("interests", "loyalty", "crm"), "active"),
            "retired": "deactivated",
            "billing": "secure",
        },
        subscription_lists={
            name: list(ALL_SCOPES) for name in ("newsletter", "promotions", "product_updates")
        },
        segments={
            TESTERS_SEGMENT: Segment("Testers", {"named_user": ["ann", "bob"]}),
            VIP_SEGMENT: Segment("VIP", {"group": "loyalty", "tag": "vip"}),
        },
        templates=_welcome_templates(),
        sequences={"welcome", "winback"},
        automations={CART_AUTOMATION: _cart_automation()},
        experiments={SALE_EXPERIMENT: _sale_experiment()},
    )


def _welcome_templates() -> dict[str, Template]:
    title, text = "Welcome", "Hi {{first_name}}!"
    return {
        WELCOME_TEMPLATE: Template("Welcome", {"title": title, "alert": text}),
        WEB_TEMPLATE: Template("Web welcome", {"title": title, "alert": text}, "web"),
        EMAIL_TEMPLATE: Template(
            "Email welcome", {"subject": title, "plaintext_body": f"{text} [[ua-unsubscribe]]"}, "email"
        ),
        SMS_TEMPLATE: Template("SMS welcome", {"alert": text}, "sms"),
        MESSAGE_CENTER_TEMPLATE: Template(
            "Inbox welcome", {"title": title, "html_body": text}, "message_center"
        ),
    }


def _cart_automation() -> dict[str, Any]:
    push = {
        "audience": "triggered",
        "device_types": ["ios", "android"],
        "notification": {"alert": "Your cart is waiting"},
        "campaigns": {"categories": ["cart"]},
    }
    trigger = {"custom_event": {"key": "name", "value": {"equals": "added_to_cart"}}}
    return {
        "name": "Abandoned cart",
        "enabled": True,
        "status": "live",
        "immediate_trigger": trigger,
        "outcome": {"push": push},
    }


def _sale_experiment() -> dict[str, Any]:
    texts = {"Percent": "20% off today", "Amount": "$10 off today"}
    return {
        "name": "Sale wording",
        "push_id": "00000000-0000-4000-8000-000000000032",
        "audience": "all",
        "device_types": ["ios", "android"],
        "control": 0.1,
        "variants": [
            {"id": number, "name": name, "weight": 1, "push": {"notification": {"alert": text}}}
            for number, (name, text) in enumerate(texts.items())
        ],
    }
