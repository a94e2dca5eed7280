"""The figures behind the Reports API, added up from the event stream."""

import base64
import json
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from airship_sandbox.clock import parse_time
from airship_sandbox.stream.log import EventLog

Json = dict[str, Any]

# The count that each type of event adds to, for its message and for its day.
_OF_MESSAGE = {"RICH_DELIVERY": "rich", "RICH_READ": "rich_read", "WEB_CLICK": "clicks"}
_OF_DAY = {"SEND": "sends", "OPEN": "opens", "FIRST_OPT_IN": "optins", "UNINSTALL": "optouts"}
_COUNTED = {"PUSH_BODY", "WEB_SESSION", *_OF_MESSAGE, *_OF_DAY}
_ONE_RECIPIENT = "named_user", "channel", "ios_channel", "android_channel", "amazon_channel"


@dataclass(slots=True)
class Activity:
    id: str
    type: str
    time: float
    is_experiment: bool
    payload: str


class Reports:
    """Catches up with the stream when it is asked, so that a backlog which nobody reports on costs nothing."""

    def __init__(self, events: EventLog) -> None:
        self.in_plan = True
        self.activities: dict[str, Activity] = {}
        self.by_message: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.by_day: Counter[tuple[str, str, str]] = Counter()  # By date, platform and name of the count.
        self._events = events
        self._position = 0

    def catch_up(self) -> None:
        page = self._events.since(self._position)
        self._position = page.end
        for line, kind in zip(page.lines, page.types, strict=True):
            if kind in _COUNTED:
                self._count(kind, json.loads(line))

    def _count(self, kind: str, event: Json) -> None:
        body, platform = event.get("body", {}), event.get("device", {}).get("device_type", "").lower()
        day = event["occurred"][:10]
        if kind == "PUSH_BODY":
            self._log(body, parse_time(event["occurred"]))
        if kind in _OF_DAY:
            self.by_day[day, platform, _OF_DAY[kind]] += 1
        if kind in _OF_MESSAGE:
            self.by_message[_message_id(body)][_OF_MESSAGE[kind]] += 1
        if kind == "SEND" and platform not in ("email", "sms"):
            count = "web" if platform == "web" else "alerting" if body.get("alerting", True) else "silent"
            self.by_message[_message_id(body)][count] += 1
        if kind == "WEB_SESSION" and "triggering_push" in body:
            self.by_message[_message_id(body["triggering_push"])]["sessions"] += 1
        if kind == "OPEN" and (push := body.get("triggering_push") or body.get("last_delivered")):
            counts = ("direct" if "triggering_push" in body else "indirect"), "influenced"
            self.by_message[_message_id(push)].update(counts)
            self.by_day.update((day, platform, count) for count in counts)

    def _log(self, body: Json, time: float) -> None:
        payload, message_id = body.get("payload", ""), _message_id(body)
        if message_id and _is_logged(payload):
            kind, is_experiment = (
                "GROUP" if "group_id" in body else "PUSH",
                body.get("resource") == "EXPERIMENTS",
            )
            self.activities.setdefault(message_id, Activity(message_id, kind, time, is_experiment, payload))


def _message_id(push: Json) -> str:
    return str(push.get("group_id") or push.get("push_id", ""))


def _is_logged(payload: str) -> bool:
    """The activity log leaves out a push to one recipient, and one that asks for it."""
    try:
        push = json.loads(base64.b64decode(payload + "=="))
    except ValueError:
        return True
    match push:
        case {"options": {"omit_from_activity_log": True}}:
            return False
        case {"audience": dict(audience)}:
            return not any(isinstance(audience.get(selector), str) for selector in _ONE_RECIPIENT)
    return True
