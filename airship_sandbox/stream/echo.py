"""What happens in a project comes back on its streams."""

import base64
import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import msgspec

from airship_sandbox.clock import event_time
from airship_sandbox.state.audience import Channel
from airship_sandbox.state.messages import Delivery, Push
from airship_sandbox.stream.log import EventLog

Json = dict[str, Any]


@dataclass
class Echo:
    events: EventLog
    compliance_events: EventLog
    enabled: bool

    def push(self, push: Push, deliveries: list[Delivery]) -> None:
        payload = base64.b64encode(msgspec.json.encode(push.payload)).decode()
        self._add("PUSH_BODY", {}, {**_about(push), "resource": "PUSH", "trimmed": False, "payload": payload})
        for each in deliveries:
            if each.in_message_center:
                self._add("RICH_DELIVERY", _recipient(each), _about(push))
            else:
                self._add("SEND", _recipient(each), {**_about(push), "alerting": True})

    def opening(self, push: Push, delivery: Delivery) -> None:
        """Each kind of message has its own event for this."""
        caused = {"triggering_push": _about(push)}
        if delivery.in_message_center:
            self._add("RICH_READ", _recipient(delivery), _about(push))
        elif delivery.device_type in ("web", "sms"):
            kind = "WEB_CLICK" if delivery.device_type == "web" else "SHORT_LINK_CLICK"
            self._add(kind, _recipient(delivery), _about(push))
        elif delivery.device_type == "email":
            self._add("CUSTOM", _recipient(delivery), {"name": "open", "source": "API", **caused})
        else:
            self._add("OPEN", _recipient(delivery), {"session_id": str(uuid.uuid4()), **caused})

    def custom_event(self, who: Json, body: Json, occurred: float) -> None:
        self._add("CUSTOM", who, {**body, "source": "API"}, occurred=event_time(occurred))

    def subscription_lists(
        self,
        named_user_id: str,
        scope: str,
        enrolled: Iterable[str],
        canceled: Iterable[str],
        current: Iterable[str],
    ) -> None:
        changes = {"enrolled": sorted(enrolled), "canceled": sorted(canceled)}
        if changes := {name: lists for name, lists in changes.items() if lists}:
            who = identified(named_user_id) | {"device": {"named_user_id": named_user_id}}
            self._add("SUBSCRIPTION_LIST", who, {**changes, "current": sorted(current), "scope": scope})

    def registration(self, channel: Channel, registration_type: str, consent: dict[str, str]) -> None:
        self.compliance(channel, "registration", registration_type=registration_type, **_dates(consent))
        if consent and channel.device_type == "email":
            self.subscription(channel, "registration", consent)

    def subscription(self, channel: Channel, event_type: str, consent: dict[str, str]) -> None:
        """A change in an email channel's dates of consent."""
        body = {"event_type": event_type, "identifiers": _identifiers(channel), "properties": _dates(consent)}
        self._add("SUBSCRIPTION", _addressee(channel), body)

    def compliance(self, channel: Channel, event_type: str, **properties: Any) -> None:
        body: Json = {"event_type": event_type, "identifiers": _identifiers(channel)}
        body |= {"properties": properties} if properties else {}
        if event := self._add("COMPLIANCE", _addressee(channel), body):
            self.compliance_events.add(event)

    def _add(self, kind: str, who: Json, body: Json, **envelope: str) -> Json | None:
        return self.events.add(who, type=kind, body=body, **envelope) if self.enabled else None


def identified(
    named_user_id: str | None, channel_id: str | None = None, device_type: str | None = None
) -> Json:
    """An event's `device` and `user`."""
    who: Json = {}
    if channel_id:
        who["device"] = {"channel": channel_id} | (
            {"device_type": device_type.upper()} if device_type else {}
        )
    if named_user_id:
        contact_id = str(uuid.uuid5(uuid.NAMESPACE_OID, named_user_id))
        who["user"] = {"named_user_id": named_user_id, "contact_id": contact_id}
    return who


def _about(push: Push) -> Json:
    return {"push_id": push.id} | {key: push.payload[key] for key in ["campaigns"] if key in push.payload}


def _recipient(delivery: Delivery) -> Json:
    return identified(delivery.named_user_id, delivery.channel_id, delivery.device_type)


def _addressee(channel: Channel) -> Json:
    who, identifiers = (
        identified(channel.named_user_id, channel.id, channel.device_type),
        _identifiers(channel),
    )
    who["device"]["delivery_address"] = identifiers.get("msisdn", channel.address)
    if "sender" in identifiers:
        who["device"]["identifiers"] = {"sender": identifiers["sender"]}
    return who


def _identifiers(channel: Channel) -> Json:
    if channel.device_type == "email":
        return {"address": channel.address}
    return dict(zip(("msisdn", "sender"), channel.number, strict=True))


def _dates(consent: dict[str, str]) -> dict[str, str]:
    return {name: f"{date}.000Z" for name, date in consent.items()}
