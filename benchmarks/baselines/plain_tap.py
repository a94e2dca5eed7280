"""The same records as tap-airship-rtds, the way the SDK's guide would have them written.

It is spared the tap's other work: no reconnecting, repairing or dropping of repeats.
"""

import base64
import json
from decimal import Decimal
from importlib.resources import files
from itertools import islice

import requests
from singer_sdk import Stream, Tap

SCHEMA = json.loads((files("tap_airship_rtds.schemas") / "events.json").read_text())
DEVICE_ATTRIBUTES = (
    "app_package_name",
    "app_version",
    "locale_language_code",
    "locale_country_code",
    "iana_timezone",
)
_COLUMNS = list(SCHEMA["properties"])
BODY_COLUMNS = {
    column: column.removeprefix("body_")
    for column in _COLUMNS[_COLUMNS.index("body_session_id") : _COLUMNS.index("body_enrolled")]
}


def flatten(event):
    device, user, body = event.get("device", {}), event.get("user", {}), event.get("body", {})
    attributes = device.get("attributes", {})
    trigger, last = body.get("triggering_push", {}), body.get("last_delivered", {})
    push = body if "push_id" in body or "group_id" in body else trigger or body
    return {
        **{name: event.get(name) for name in ("id", "type", "offset", "occurred", "processed")},
        "named_user_id": user.get("named_user_id") or device.get("named_user_id") or device.get("named_user"),
        "contact_id": user.get("contact_id"),
        "device_channel": device.get("channel"),
        "device_type": device.get("device_type"),
        "device_delivery_address": device.get("delivery_address"),
        "device_os": attributes.get("device_os"),
        "device_model": attributes.get("device_model"),
        **{f"device_{name}": attributes.get(name) for name in DEVICE_ATTRIBUTES},
        "device_push_opt_in": {"true": True, "false": False}.get(attributes.get("push_opt_in")),
        "body_push_id": push.get("push_id"),
        "body_experiment_id": push.get("experiment_id")
        or event.get("experiments", event).get("experiment_id"),
        **labels("body", push),
        "from_automation": "group_id" in push,
        "body_triggering_push_id": trigger.get("push_id"),
        "body_triggering_push_time": trigger.get("time"),
        **labels("body_triggering_push", trigger),
        "body_last_delivered_push_id": last.get("push_id"),
        "body_last_delivered_time": last.get("time"),
        **labels("body_last_delivered", last),
        **{column: body.get(field) for column, field in BODY_COLUMNS.items()},
        **{
            f"body_{name}": body.get("subscription_lists", body).get(name)
            for name in ("enrolled", "canceled")
        },
        "body_current": body.get("current") if event["type"] == "SUBSCRIPTION_LIST" else None,
        "body_original_url": body.get("properties", {}).get("original_url"),
        **message(json.loads(base64.b64decode(body["payload"])) if "payload" in body else {}),
        "raw": event,
    }


def message(payload):
    """Looks only where the sandbox's pushes have them."""
    push = payload.get("variants", [payload.get("outcome", {})])[0].get("push", payload)
    notification = push.get("notification", {})
    parts = [notification, *notification.values(), push.get("message"), push.get("in_app")]

    def first(*keys):
        return next(
            (part[key] for part in parts if isinstance(part, dict) for key in keys if key in part), None
        )

    return {
        "body_message_name": payload.get("name") or push.get("options", {}).get("message_name"),
        "body_title": first("title", "subject"),
        "body_text": first("alert", "plaintext_body", "body"),
    }


def labels(prefix, push):
    return {
        f"{prefix}_group_id": push.get("group_id"),
        f"{prefix}_variant_id": str(push["variant_id"]) if "variant_id" in push else None,
        f"{prefix}_campaign_categories": push.get("campaigns", {}).get("categories"),
    }


class Events(Stream):
    name = "events"
    schema = SCHEMA
    primary_keys = ("id",)
    replication_key = "offset"
    is_sorted = True
    check_sorted = False

    def get_records(self, context):
        headers = {
            "Authorization": f"Bearer {self.config['access_token']}",
            "X-UA-Appkey": self.config["app_key"],
            "Accept": "application/vnd.urbanairship+x-ndjson; version=3;",
        }
        url, body = f"{self.config['api_url']}/api/events", {"start": "EARLIEST"}
        with requests.post(url, json=body, headers=headers, stream=True, timeout=90) as response:
            response.raise_for_status()
            lines = filter(None, response.iter_lines(chunk_size=2**16))
            for line in islice(lines, self.config["max_events_per_run"]):
                yield flatten(json.loads(line, parse_float=Decimal))


class PlainTap(Tap):
    name = "plain-tap"

    def discover_streams(self):
        return [Events(self)]


if __name__ == "__main__":
    PlainTap.cli()
