"""What is sent to Airship comes back on its stream."""

import base64
import uuid
from typing import Any

import msgspec

from airship_sandbox.airship import Airship
from airship_sandbox.clock import event_time
from airship_sandbox.rest.values import platform_of
from airship_sandbox.state.messages import Delivery, Push


def echo_push(airship: Airship, push: Push, deliveries: list[Delivery]) -> None:
    about = {"push_id": push.id} | {key: push.payload[key] for key in ["campaigns"] if key in push.payload}
    payload = base64.b64encode(msgspec.json.encode(push.payload)).decode()
    airship.events.add(
        type="PUSH_BODY", body={**about, "resource": "PUSH", "trimmed": False, "payload": payload}
    )
    for each in deliveries:
        who = _who(each.named_user_id, each.channel_id, each.device_type)
        airship.events.add(who, type="SEND", body={**about, "alerting": True})


def echo_custom_event(airship: Airship, event: dict[str, Any], occurred: float) -> None:
    [(selector, key)] = event["user"].items()
    if selector == "named_user_id":
        who = _who(key, None, None)
    elif channel := airship.channels.get(key.lower()):
        who = _who(channel.named_user_id, channel.id, channel.device_type)
    else:
        who = _who(None, key, platform_of(selector))
    airship.events.add(
        who, type="CUSTOM", occurred=event_time(occurred), body={**event["body"], "source": "API"}
    )


def _who(named_user_id: str | None, channel_id: str | None, device_type: str | None) -> dict[str, Any]:
    who: dict[str, Any] = {}
    if channel_id:
        who["device"] = {"channel": channel_id} | (
            {"device_type": device_type.upper()} if device_type else {}
        )
    if named_user_id:
        contact_id = str(uuid.uuid5(uuid.NAMESPACE_OID, named_user_id))
        who["user"] = {"named_user_id": named_user_id, "contact_id": contact_id}
    return who
