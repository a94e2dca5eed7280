"""What a customer sets up in the dashboard, and the API can only refer to."""

import uuid
from typing import Any, Literal

from msgspec import Struct

AttributeType = Literal["text", "number", "date", "json"]
TagGroupState = Literal["active", "deactivated", "secure"]
Scope = Literal["app", "web", "email", "sms"]

ALL_SCOPES: list[Scope] = ["app", "web", "email", "sms"]
TESTERS_SEGMENT = "00000000-0000-4000-8000-000000000001"
VIP_SEGMENT = "00000000-0000-4000-8000-000000000002"
WELCOME_TEMPLATE = "00000000-0000-4000-8000-000000000011"


class Segment(Struct, forbid_unknown_fields=True):
    name: str
    criteria: Any  # An audience selector.


class Template(Struct, forbid_unknown_fields=True):
    name: str
    content: dict[str, str]
    type: Literal["app", "email", "sms"] = "app"


class Project(Struct, forbid_unknown_fields=True):
    attributes: dict[str, AttributeType] = {}
    tag_groups: dict[str, TagGroupState] = {}
    subscription_lists: dict[str, list[Scope]] = {}
    segments: dict[str, Segment] = {}
    templates: dict[str, Template] = {}
    sequences: set[str] = set()

    def add_segment(self, name: str, criteria: Any) -> str:
        self.segments[segment_id := str(uuid.uuid4())] = Segment(name, criteria)
        return segment_id

    def add_template(self, name: str, type: Literal["app", "email", "sms"] = "app", **content: str) -> str:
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
        templates={
            WELCOME_TEMPLATE: Template("Welcome", {"title": "Welcome", "alert": "Hi {{first_name}}!"})
        },
        sequences={"welcome", "winback"},
    )
