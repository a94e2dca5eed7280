"""What Airship holds and was sent, in the terms of a history."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from airship_sandbox import Sandbox
from airship_sandbox.state.audience import sms_address
from airship_sandbox.state.project import ALL_SCOPES
from survival.histories.setup import SMS_SENDER, Fact
from survival.histories.warehouse import PLANS, ROLES, Row, address, device, number

SLOTS = 0, 1

_EVERYONE = [Row(each).person(role) for each in range(200) for role in ROLES]
_OWNERS = {
    spelling: person
    for person in _EVERYONE
    for spelling in (person, address(person), device(person), sms_address(number(person), SMS_SENDER))
}


def prepare(sandbox: Sandbox) -> None:
    """Defines all that a history's syncs can name."""
    project = sandbox.project
    for slot in SLOTS:
        for place in (f"s{slot}_0", f"s{slot}_1"):
            project.attributes[place], project.tag_groups[place] = "text", "active"
            project.sequences.add(place)
        for value in (Row(0, plan).value(slot, column) for plan in PLANS for column in ("plan", "note")):
            project.subscription_lists[value] = list(ALL_SCOPES)


@dataclass(frozen=True)
class Snapshot:
    facts: set[Fact]
    fired: list[Fact]
    """Every event and message so far, as often as it was sent."""
    uninstalled: list[str]
    users: set[str]
    consents: dict[tuple[str, str], bool]
    """By sync type and person, for the addresses and numbers that Airship has."""
    opt_in_texts: int

    @classmethod
    def of(cls, sandbox: Sandbox) -> "Snapshot":
        uninstalls = sandbox.traffic.find("POST", "/api/named_users/uninstall")
        return cls(
            set(_facts(sandbox)),
            list(_fired(sandbox)),
            [person for each in uninstalls if each.applied for person in each.json["named_user_id"]],
            {*sandbox.named_users, *sandbox.audience.held},
            {
                (f"{channel.device_type}_channels", _OWNERS[spelling]): channel.consents()
                for spelling, channel in sandbox.audience.by_address.items()
            },
            len(sandbox.opt_in_texts),
        )


def owner(spelling: str) -> str:
    """The person whose address, number or device it is. Any other text is left as it is."""
    return _OWNERS.get(spelling) or _OWNERS.get(sms_address(spelling, SMS_SENDER), spelling)


def in_slot(slot: int, facts: Iterable[Fact]) -> list[Fact]:
    return [fact for fact in facts if fact.place.startswith(f"s{slot}_")]


def _facts(sandbox: Sandbox) -> Iterator[Fact]:
    channels = {channel.address or channel.id: channel for channel in sandbox.channels.values()}
    for spelling, profile in (sandbox.audience.held | sandbox.named_users | channels).items():
        yield from (Fact(_OWNERS[spelling], name, value) for name, value in profile.attributes.items())
    for person, user in sandbox.named_users.items():
        yield from (Fact(person, group, tag) for group, tags in user.tags.items() for tag in tags)
        for name, scopes in user.subscriptions.items():
            yield from (Fact(person, f"{name[:2]}_{scope}", name) for scope in scopes)
    for name, audience in sandbox.lists.items():
        if not name.startswith("ua_attributes"):
            yield from (Fact(person, name, "") for _, person in audience.rows)


def _fired(sandbox: Sandbox) -> Iterator[Fact]:
    for event in sandbox.custom_events:
        yield _fact(
            event["user"]["named_user_id"], event["body"]["name"], event["body"]["properties"]["plan"]
        )
    for push in (each.payload for each in sandbox.pushes):
        if person := push["audience"].get("named_user"):
            yield _fact(person, push["campaigns"]["categories"][0], push["global_attributes"]["plan"])
        else:
            yield _fact(*push["notification"]["alert"].split())
    for each in sandbox.entrances:
        yield _fact(each.named_user_id, each.triggering_id, each.global_attributes["plan"])


def _fact(person: str, place: str, value: str) -> Fact:
    """A value that is too long for an attribute is fine in a message."""
    return Fact(person, place, "bad" if len(value) > 255 else value)
