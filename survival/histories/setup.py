"""A sync's settings, the changes that an operator makes to them, and what a row then asks of Airship."""

from dataclasses import dataclass, replace
from random import Random
from typing import Any, NamedTuple

from airship_sandbox.state.project import TESTERS_SEGMENT, WELCOME_TEMPLATE
from survival.histories.warehouse import ROLES, Row

MODES = {
    "named_users": ("upsert", "update", "mirror", "remove", "stream"),
    "channels": ("update", "stream"),
    "email_channels": ("upsert", "stream"),
    "sms_channels": ("upsert", "stream"),
    "tags": ("mirror", "upsert", "remove", "stream"),
    "subscription_lists": ("mirror", "upsert", "remove", "stream"),
    "custom_events": ("upsert", "stream"),
    "static_list": ("mirror",),
    "attribute_list": ("upsert",),
    "templated_push": ("upsert", "mirror", "stream"),
    "push": ("upsert", "mirror"),
    "sequence": ("upsert", "mirror", "stream"),
}
MESSAGES = "templated_push", "push", "sequence"
SCOPES = "app", "email"
SMS_SENDER = "12345"

_HARMLESS = {"resync": True, "skip_anonymous": True}
_OF_MIRRORS = {"max_removed_percent": 100, "trust_end_of_input": True}
_HARMLESS_BY_TYPE: dict[str, dict[str, Any]] = {
    "named_users": {"max_uninstalls_per_run": 1, "on_empty": "remove", **_OF_MIRRORS},
    "tags": _OF_MIRRORS,
    "subscription_lists": _OF_MIRRORS,
    "channels": {"on_empty": "remove"},
    "static_list": {"wait_minutes": 5, **_OF_MIRRORS},
    "attribute_list": {"wait_minutes": 5, "changed_only": True},
    "templated_push": {"max_pushes_per_run": 2, "options": {"expiry": 60}, "device_types": ["ios"]},
    "push": {"max_pushes_per_run": 2, "title": "News", "categories": ["news"]},
    "sequence": {"max_pushes_per_run": 2, "max_age_minutes": 600},
}
"""Settings that can stop a run or alter a request, but do not alter what a row asks for."""


class Fact(NamedTuple):
    """Something that Airship holds, or an event or message that it was sent."""

    person: str
    place: str
    """The attribute, tag group, scope, list, event or message. It starts with the slot of its sync."""
    value: str

    def __repr__(self) -> str:
        return f"{self.person} {self.place}={self.value}"


@dataclass(frozen=True)
class Setup:
    slot: int
    type: str
    mode: str
    name: str | None
    renamed_from: str | None = None
    table: int = 0
    role: str = ROLES[0]
    """The columns that name the person."""
    column: str = "plan"
    """The column that holds the value."""
    variant: int = 0
    """Which of two attributes, tag groups, scopes, lists or texts."""
    keyed_by_person: bool = False
    where: bool = False
    filter: bool = False
    deleted_column: bool = False
    on_remove: str | None = None
    occurred: bool = False
    initial: str | None = None
    in_doubt: str | None = None
    harmless: frozenset[str] = frozenset()

    @classmethod
    def draw(cls, dice: Random, slot: int, kind: str) -> "Setup":
        setup = cls(slot, kind, dice.choice(MODES[kind]), dice.choice([None, *[f"sync{slot}"] * 3]))
        if kind == "named_users":
            setup = replace(setup, on_remove=dice.choice(["clear", "uninstall", "uninstall"]))
        if setup.fires:
            resend = "resend" if kind == "custom_events" else "hold"
            setup = replace(setup, initial=dice.choice(["send", "skip"]), in_doubt=resend)
        for _ in range(dice.randrange(4)):
            setup = setup.changed(dice, may_mirror=True)
        return replace(setup, renamed_from=None)

    def changed(self, dice: Random, *, may_mirror: bool) -> "Setup":
        """With one setting changed."""
        modes = [mode for mode in MODES[self.type] if mode != self.mode and (may_mirror or mode != "mirror")]
        harmless = dice.choice([*_HARMLESS, *_HARMLESS_BY_TYPE.get(self.type, ())])
        if self.type == "push" and harmless == "skip_anonymous":  # It has no identifier.
            harmless = "resync"
        changes: list[dict[str, Any]] = [
            *(
                {flag: not getattr(self, flag)}
                for flag in ("keyed_by_person", "where", "filter", "deleted_column")
            ),
            {"role": _other(ROLES, self.role)},
            {"column": _other(("plan", "note"), self.column)},
            {"variant": 1 - self.variant},
            {"table": 1 - self.table},
            {"name": f"{self.known_as}_", "renamed_from": self.known_as},
            *[{"harmless": self.harmless ^ {harmless}}] * 2,
            *([{"mode": dice.choice(modes)}] * 2 if modes else []),
        ]
        if self.type == "named_users":
            changes += [
                {"on_remove": each} for each in ("nothing", "clear", "uninstall") if each != self.on_remove
            ]
        if self.type == "subscription_lists":
            changes += [{"occurred": not self.occurred}] * 2
        if self.fires:
            changes += [
                {"initial": _other(("send", "skip"), self.initial)},
                {"in_doubt": _other(("hold", "resend"), self.in_doubt)},
            ]
        changed = replace(self, **dice.choice(changes))
        if changed.mode == "remove" and changed.on_remove == "nothing":
            return replace(changed, on_remove="clear")
        # A sync without a name is known by its stream, so on another it would be another sync.
        return (
            replace(changed, name=changed.name or self.known_as) if changed.table != self.table else changed
        )

    @property
    def stream(self) -> str:
        return f"table{self.slot}{'ab'[self.table]}"

    @property
    def known_as(self) -> str:
        return self.name or self.stream

    @property
    def place(self) -> str:
        return f"s{self.slot}_{SCOPES[self.variant] if self.type == 'subscription_lists' else self.variant}"

    @property
    def is_message(self) -> bool:
        return self.type in MESSAGES

    @property
    def fires(self) -> bool:
        return self.is_message or self.type == "custom_events"

    @property
    def has_consent(self) -> bool:
        return self.type in ("email_channels", "sms_channels")

    @property
    def names_users(self) -> bool:
        return self.type not in ("channels", "push")

    @property
    def uninstalls(self) -> bool:
        return self.on_remove == "uninstall" and self.mode != "stream"

    @property
    def kind_of_mode(self) -> str:
        return self.mode if self.mode in ("remove", "stream") else "keep"

    @property
    def key(self) -> str:
        return self.role if self.keyed_by_person else "id"

    def matches(self, row: Row) -> bool:
        return row.is_gold or not (self.where or self.filter)

    def is_live(self, row: Row) -> bool:
        """Whether the row asks for its fact. In `remove` mode, even a deleted row is a request."""
        has_left = row.is_deleted or (self.deleted_column and row.is_closed)
        return self.matches(row) and (self.mode == "remove" or not has_left)

    def fact(self, row: Row) -> Fact:
        """What a live row asks for. In `remove` mode, it asks for that to go."""
        value = "" if self.type == "static_list" else row.value(self.slot, self.column)
        return Fact(row.person(self.role), self.place, "bad" if row.is_bad and value else value)

    def settings(self) -> dict[str, Any]:
        harmless = _HARMLESS | _HARMLESS_BY_TYPE.get(self.type, {})
        common = {
            "stream": self.stream,
            **{name: getattr(self, name) for name in ("type", "mode", "name", "renamed_from", "in_doubt")},
            "initial": self.initial if self.mode != "stream" else None,
            "on_remove": self.on_remove if self.mode != "stream" else None,
            "key": [self.key] if self.keyed_by_person else None,
            "where": {"tier": "gold"} if self.where else None,
            "deleted_column": "closed" if self.deleted_column else None,
            **{name: harmless[name] for name in sorted(self.harmless)},
        }
        return {name: value for name, value in (common | self._content()).items() if value is not None}

    def stream_maps(self) -> dict[str, Any]:
        return {self.stream: {"__filter__": "tier == 'gold'"}} if self.filter else {}

    def _content(self) -> dict[str, Any]:
        role, column, place = self.role, self.column, self.place
        user, attribute, detail = {"named_user_id": role}, {"attributes": {place: column}}, {"plan": column}
        match self.type:
            case "named_users" | "attribute_list":
                return {"columns": user, **attribute}
            case "channels":
                return {
                    "columns": {"channel_id": f"{role}_device"},
                    "values": {"device_type": "ios"},
                    **attribute,
                }
            case "email_channels":
                dates = {"commercial_opted_in": "consented", "commercial_opted_out": "objected"}
                return {"columns": {"email_address": f"{role}_email", **user, **dates}, **attribute}
            case "sms_channels":
                columns = {
                    "msisdn": f"{role}_phone",
                    **user,
                    "opted_in": "consented",
                    "opted_out": "objected",
                }
                return {"columns": columns, "values": {"sms_sender": SMS_SENDER}, **attribute}
            case "tags":
                return {"columns": {**user, "tags": column}, "values": {"group": place}}
            case "subscription_lists":
                occurred = {"occurred": "consented"} if self.occurred and self.mode != "remove" else {}
                return {
                    "columns": {**user, "lists": column, **occurred},
                    "values": {"scopes": SCOPES[self.variant]},
                }
            case "static_list":
                return {"columns": user, "list": place}
            case "custom_events":
                return {"columns": user, "values": {"event_name": place}, "properties": detail}
            case "templated_push":
                template = {"template_id": WELCOME_TEMPLATE}
                return {"columns": user, "values": template, "categories": [place], "personalization": detail}
            case "push":
                body = f"{{{{ row.{role} }}}} {place} {{{{ row.{column} }}}}"
                return {"values": {"segment_id": TESTERS_SEGMENT}, "body": body}
            case _:
                occurred = {"occurred": "_read_at"} if "max_age_minutes" in self.harmless else {}
                return {
                    "columns": user | occurred,
                    "values": {"triggering_id": place},
                    "personalization": detail,
                }


def _other(pair: tuple[str, ...], one: str | None) -> str:
    return pair[1 - pair.index(one)]
