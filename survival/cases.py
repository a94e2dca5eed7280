"""Each sync type in each of its modes: how a row is spelt for it, and where its effect shows in Airship."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from airship_sandbox import Sandbox
from airship_sandbox.state.project import TESTERS_SEGMENT, WELCOME_TEMPLATE
from survival.source import is_bad

Fact = tuple[str, str]
"""Whom, and what Airship holds for them. Of an event or message: the row that fired it, and nothing."""

UNKNOWN = "00000000-0000-4000-8000-00000000dead"
PLANS = ("newsletter", "promotions", "product_updates")
"""A row's value, by a name that also serves as a tag and as one of the sandbox's subscription lists."""

_TOO_LONG = "x" * 300


@dataclass(frozen=True)
class Shape:
    settings: Mapping[str, Any]
    subject: Callable[[int], str]
    cells: Callable[[str, str, bool], dict[str, Any]]
    """A record, from its subject, its value and whether it is to be a bad one."""
    observe: Callable[[Sandbox], Iterable[Fact]]
    fires: bool = False
    give: Callable[[Sandbox, str, str], object] | None = None
    """Puts a fact into Airship behind the target's back."""


@dataclass(frozen=True)
class Case:
    type: str
    mode: str
    options: Mapping[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        return " ".join([self.type, self.mode, *(f"{name}={value}" for name, value in self.options.items())])

    @property
    def shape(self) -> Shape:
        return SHAPES[self.type]

    @property
    def settings(self) -> dict[str, Any]:
        may_turn_over = self.mode == "mirror" or self.type in ("tags", "subscription_lists")
        lenient = {"max_removed_percent": 100} if may_turn_over else {}
        sync = {"stream": "rows", "type": self.type, "mode": self.mode}
        return {**sync, **lenient, **self.shape.settings, **self.options}

    @property
    def harmless_edit(self) -> dict[str, Any]:
        """A setting that makes no difference to these models, though the target cannot know that."""
        return {"max_pushes_per_run": 999} if self.type == "push" else {"skip_anonymous": True}

    @property
    def is_membership(self) -> bool:
        return self.type in ("tags", "subscription_lists")

    @property
    def acts_on_deletes(self) -> bool:
        removes = self.is_membership or "on_remove" in self.options
        return self.mode == "mirror" or (removes and self.mode in ("upsert", "update"))

    @property
    def skips_first_model(self) -> bool:
        default = "send" if self.type == "custom_events" else "skip"
        return self.shape.fires and self.mode != "stream" and self.options.get("initial", default) == "skip"

    @property
    def resends(self) -> bool:
        return self.options.get("in_doubt", "resend" if self.type == "custom_events" else "hold") == "resend"

    def is_refused(self, row: int) -> bool:
        return is_bad(row) and not (self.type == "named_users" and self.mode == "remove")

    def record(self, row: int, value: int) -> dict[str, Any]:
        return self.shape.cells(self.shape.subject(row), PLANS[value], self.is_refused(row))

    def fact(self, row: int, value: int) -> Fact:
        return self.shape.subject(row), "" if self.shape.fires or self.type == "static_list" else PLANS[value]


@dataclass(frozen=True)
class Several:
    """Syncs of different types in one run, with one input and one ledger. All are mirrors, or none is."""

    cases: tuple[Case, ...]
    type = "several syncs"

    def __str__(self) -> str:
        return " + ".join(map(str, self.cases))


def _user(row: int) -> str:
    return f"u{row}"


def _shared_user(row: int) -> str:
    """Two rows to a user, so that one may leave while the other still holds the same tag."""
    return f"b{row}" if is_bad(row) else f"u{row // 2}"


def _profile(identifier: str, **constants: str) -> Callable[[str, str, bool], dict[str, Any]]:
    return lambda who, plan, bad: {identifier: who, "plan": {} if bad else plan, **constants}


def _plans(profiles: Mapping[str, Any]) -> list[Fact]:
    return [(who, each.attributes["plan"]) for who, each in profiles.items() if "plan" in each.attributes]


def _fired(names: Iterable[str]) -> list[Fact]:
    return [(name, "") for name in names]


def _members(box: Sandbox) -> list[Fact]:
    return _fired(who for each in box.lists.values() for _, who in each.rows)


_PLAN = {"attributes": ["plan"], "attribute_types": {"plan": "text"}}

SHAPES = {
    "named_users": Shape(
        _PLAN,
        _user,
        _profile("named_user_id"),
        lambda box: _plans(box.named_users),
        give=lambda box, who, plan: box.audience.add_named_user(who).attributes.update(plan=plan),
    ),
    "channels": Shape(
        _PLAN,
        lambda row: f"11111111-0000-4000-8000-{row:012}",
        _profile("channel_id", device_type="ios"),
        lambda box: _plans(box.channels),
    ),
    "email_channels": Shape(
        _PLAN,
        lambda row: f"u{row}@example.com",
        _profile("email_address"),
        lambda box: _plans(box.audience.by_address),
    ),
    "sms_channels": Shape(
        _PLAN,
        lambda row: f"1503555{row:04}",
        _profile("msisdn", sms_sender="12345", opted_in="2024-01-31T09:30:00Z"),
        lambda box: _plans({each.number[0]: each for each in box.channels.values() if each.opt_in}),
    ),
    "tags": Shape(
        {},
        _shared_user,
        lambda who, tag, bad: {"named_user_id": who, "group": "unknown" if bad else "crm", "tags": tag},
        lambda box: [(who, tag) for who, user in box.named_users.items() for tag in user.tags.get("crm", ())],
        give=lambda box, who, tag: box.audience.add_named_user(who).tags.setdefault("crm", set()).add(tag),
    ),
    "subscription_lists": Shape(
        {"values": {"scopes": ["app"]}},
        _shared_user,
        lambda who, name, bad: {"named_user_id": who, "lists": "unknown" if bad else name},
        lambda box: [(who, name) for who, user in box.named_users.items() for name in user.subscriptions],
        give=lambda box, who, name: box.audience.add_named_user(who).subscriptions.update({name: {"app"}}),
    ),
    "static_list": Shape(
        {}, _user, lambda who, _, bad: {"named_user_id": _TOO_LONG if bad else who}, _members
    ),
    "attribute_list": Shape(
        _PLAN, _user, _profile("named_user_id"), lambda box: _plans(box.audience.held | box.named_users)
    ),
    "custom_events": Shape(
        {},
        _user,
        lambda who, name, bad: {"named_user_id": who, "event_name": _TOO_LONG if bad else name},
        lambda box: _fired(event["user"]["named_user_id"] for event in box.custom_events),
        fires=True,
    ),
    "templated_push": Shape(
        {"personalization": {"first_name": "plan"}},
        _user,
        lambda who, plan, bad: {
            "named_user_id": who,
            "plan": plan,
            "template_id": UNKNOWN if bad else WELCOME_TEMPLATE,
        },
        lambda box: _fired(push.payload["audience"]["named_user"] for push in box.pushes),
        fires=True,
    ),
    "push": Shape(
        {"body": "{{ row.who }} {{ row.plan }}", "max_pushes_per_run": 1000},
        _user,
        lambda who, plan, bad: {"who": who, "plan": plan, "segment_id": UNKNOWN if bad else TESTERS_SEGMENT},
        lambda box: _fired(push.payload["notification"]["alert"].split()[0] for push in box.pushes),
        fires=True,
    ),
    "sequence": Shape(
        {"values": {"triggering_id": "welcome"}},
        _user,
        lambda who, plan, bad: {"named_user_id": who, "entrance_id": _TOO_LONG if bad else plan},
        lambda box: _fired(entrance.named_user_id for entrance in box.entrances),
        fires=True,
    ),
}

_CLEAR, _UNINSTALL, _SEND = {"on_remove": "clear"}, {"on_remove": "uninstall"}, {"initial": "send"}

CASES = [
    Case("named_users", "upsert", _CLEAR),
    Case("named_users", "update"),
    Case("named_users", "mirror", _CLEAR),
    Case("named_users", "mirror", _UNINSTALL),
    Case("named_users", "remove", _UNINSTALL),
    Case("named_users", "stream"),
    *(Case("channels", mode) for mode in ("update", "stream")),
    *(Case("email_channels", mode) for mode in ("upsert", "stream")),
    *(Case("sms_channels", mode) for mode in ("upsert", "stream")),
    *(Case("tags", mode) for mode in ("mirror", "upsert", "remove", "stream")),
    *(Case("subscription_lists", mode) for mode in ("mirror", "upsert", "remove", "stream")),
    Case("static_list", "mirror"),
    Case("attribute_list", "upsert"),
    Case("custom_events", "upsert"),
    Case("custom_events", "upsert", {"in_doubt": "hold"}),
    Case("custom_events", "stream"),
    *(Case("templated_push", mode) for mode in ("upsert", "mirror", "stream")),
    Case("templated_push", "upsert", _SEND),
    Case("push", "upsert"),
    Case("push", "mirror", _SEND),
    *(Case("sequence", mode) for mode in ("upsert", "stream")),
    Case("sequence", "mirror", _SEND),
]

SEVERAL = [
    Several(
        (
            Case("named_users", "mirror", _CLEAR),
            *(Case(kind, "mirror") for kind in ("templated_push", "static_list", "tags")),
        )
    ),
    Several(
        (
            Case("templated_push", "upsert", _SEND),
            *(Case(kind, "upsert") for kind in ("custom_events", "subscription_lists")),
        )
    ),
    Several(tuple(Case(kind, "stream") for kind in ("tags", "sequence", "custom_events"))),
]
