"""Rounds of the shop's campaigns, each to new customers and among visits that no message caused."""

import base64
import itertools
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import msgspec

from airship_sandbox.stream.campaigns import CAMPAIGNS, Campaign, Channel, Message
from airship_sandbox.stream.made_up import CATEGORIES, Dice, Json, device_of
from airship_sandbox.stream.recipient import Recipient, Step, visit

VISITORS_A_ROUND = 250
STORIES_AT_ONCE = 100


class Happening(NamedTuple):
    """An event that has no ID and no time yet."""

    type: str
    who: Json
    body: Json


Story = Iterator[Happening]  # One customer's events, in order.


class Shop:
    """Every push and group ID ends in `node`, as Airship's time-based UUIDs share an ending."""

    def __init__(self, dice: Dice, node: str) -> None:
        self._dice, self._node = dice, node
        self._customers = itertools.count()

    def round(self) -> Iterator[Happening]:
        """Every campaign once, with many customers' stories under way at any moment."""
        waiting: list[Callable[[], Story]] = [partial(self._visitor, n) for n in range(VISITORS_A_ROUND)]
        announcements: list[Happening] = []
        for campaign in CAMPAIGNS:
            pushes = self._pushes(campaign)
            announcements += _push_bodies(campaign, pushes)
            waiting += self._audience(campaign, pushes)
        self._dice.shuffle(waiting)
        under_way: list[Story] = [iter(announcements)]
        while waiting or under_way:
            if waiting and len(under_way) < STORIES_AT_ONCE:
                under_way.append(waiting.pop()())
            turn = int(self._dice.random() * len(under_way))
            if happening := next(under_way[turn], None):
                yield happening
            else:
                del under_way[turn]

    def stray(self, kind: str) -> Happening:
        """An event of a type that no story has."""
        dice = self._dice
        if kind == "COMPLIANCE":
            body = {"event_type": "registration", "properties": {"registration_type": "create"}}
            return Happening(kind, self._newcomer(dice.choice(("email", "sms"))), body)
        screen = {"viewed_screen": dice.choice(CATEGORIES), "duration": dice.randrange(60_000)}
        session = {"session_id": dice.uuid()}
        return Happening(kind, self._newcomer("push"), session | (screen if kind == "SCREEN_VIEWED" else {}))

    def _pushes(self, campaign: Campaign) -> list[Json]:
        """How events refer to each of the campaign's messages."""
        shared: Json = {"campaigns": {"categories": self._dice.sample(CATEGORIES, 2)}}
        if campaign.resource != "PUSH":
            shared["group_id"] = self._id()
        return [
            {"push_id": self._id()} | shared | ({"variant_id": message.variant} if message.variant else {})
            for message in campaign.messages
        ]

    def _audience(self, campaign: Campaign, pushes: list[Json]) -> Iterator[Callable[[], Story]]:
        sent = list(zip(campaign.messages, pushes, strict=True))
        for _, of_variant in itertools.groupby(sent, lambda each: each[0].variant):
            steps = list(of_variant)
            for place in range(max(message.audience for message, _ in steps)):
                yield partial(self._messaged, steps, place)
        for place in range(campaign.held_out):
            yield partial(self._held_out, *sent[0], buys=place < campaign.held_out_bought)

    def _messaged(self, steps: list[tuple[Message, Json]], place: int) -> Story:
        customer = next(self._customers)
        for message, push in steps:
            if place < message.audience:
                who = device_of(self._dice, customer, message.channel)
                yield from _by(who, Recipient(self._dice, message, push, place, who["device"]).messaged())

    def _held_out(self, message: Message, push: Json, *, buys: bool) -> Story:
        who = self._newcomer(message.channel)
        return _by(who, Recipient(self._dice, message, push, 0, who["device"]).held_out(buys=buys))

    def _visitor(self, number: int) -> Story:
        who = self._newcomer("push" if number % 10 else "web", named=bool(number % 3))
        last_delivered = {
            "push_id": self._id(),
            "campaigns": {"categories": self._dice.sample(CATEGORIES, 2)},
        }
        custom_events = ["browsed", "starred_product", "added_to_cart", "purchased"][: number % 5]
        return _by(who, visit(self._dice, who["device"], {"last_delivered": last_delivered}, custom_events))

    def _newcomer(self, channel: Channel, *, named: bool = True) -> Json:
        return device_of(self._dice, next(self._customers), channel, named=named)

    def _id(self) -> str:
        return self._dice.uuid()[: -len(self._node)] + self._node


def _by(who: Json, steps: Iterator[Step]) -> Story:
    return (Happening(kind, who, body) for kind, body in steps)


def _push_bodies(campaign: Campaign, pushes: list[Json]) -> Iterator[Happening]:
    """One for the campaign, and one for each step that has a name."""
    contents = [_content(message) for message in campaign.messages]
    named: Json = {"name": campaign.name}
    match campaign.resource:
        case "PUSH":
            yield _push_body(pushes[0], "PUSH", contents[0] | {"options": {"message_name": campaign.name}})
            return
        case "EXPERIMENTS":
            named["variants"] = [{"push": content} for content in contents]
        case "PIPELINES":
            named["outcome"] = {"push": contents[0]}
        case "IN_APP_AUTOMATION":
            named |= contents[0]
    yield _push_body({"group_id": pushes[0]["group_id"]}, campaign.resource, named)
    for message, push, content in zip(campaign.messages, pushes, contents, strict=True):
        if message.name:
            yield _push_body(push, "PUSH", content | {"options": {"message_name": message.name}})


def _push_body(ids: Json, resource: str, payload: Json) -> Happening:
    encoded = base64.b64encode(msgspec.json.encode(payload)).decode()
    return Happening("PUSH_BODY", {}, ids | {"resource": resource, "trimmed": False, "payload": encoded})


def _content(message: Message) -> Json:
    """The push, as the REST API took it."""
    text = message.text
    contents: dict[Channel, Json] = {
        "push": {"notification": {"alert": text}},
        "web": {"notification": {"web": {"alert": text}}},
        "email": {"notification": {"email": {"subject": text, "plaintext_body": text}}},
        "sms": {"notification": {"sms": {"alert": text, "shorten_links": True}}},
        "in_app": {"in_app": {"alert": text, "display_type": "banner"}},
        "message_center": {"message": {"title": text, "body": text}},
    }
    platforms = [message.channel] if message.channel in ("web", "email", "sms") else ["ios", "android"]
    return {"audience": "all", "device_types": platforms} | contents[message.channel]
