"""What each stream asks Airship for."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

from airship_client.errors import StatusError
from tap_airship_rtds.settings import DEFAULT_EVENT_TYPES

Json = dict[str, Any]

_NOT_ENTITLED = re.compile(r"not entitled:?\s*\[?(\w+(?:\s*,\s*\w+)*)")


class Query(ABC):
    path: ClassVar[str]

    def __init__(self, config: Mapping[str, Any]) -> None:
        self._given_filters: list[Json] = config.get("filters") or [{}]
        self._subset = _subset(config)

    def body(self, start: Mapping[str, str]) -> Json:
        filters = self._filters()
        # An empty filter passes every event, and so then do the filters as a whole.
        parts = {"filters": filters if all(filters) else None, "subset": self._subset}
        return {**start, "enable_offset_updates": True} | {name: part for name, part in parts.items() if part}

    def drop_default_types(self, lacking: list[str]) -> bool:
        """Stop asking for these types. False if the user asked for one, or nothing would be left to read."""
        return False

    @abstractmethod
    def _filters(self) -> list[Json]: ...


class EventsQuery(Query):
    path = "/api/events"

    def __init__(self, config: Mapping[str, Any]) -> None:
        super().__init__(config)
        chosen = _upper(config.get("event_types", []))
        self._types = [] if chosen == ["ALL"] else chosen or list(DEFAULT_EVENT_TYPES)
        self._asked_for = {*chosen, *(name for each in self._given_filters for name in _own_types(each))}

    def drop_default_types(self, lacking: list[str]) -> bool:
        left = [name for name in self._types if name not in lacking]
        if not left or left == self._types or self._asked_for.intersection(lacking):
            return False
        self._types = left
        return True

    def _filters(self) -> list[Json]:
        typed = [(each, _own_types(each) or self._types) for each in self._given_filters]
        return [each | {"types": types} if types else each for each, types in typed]


class ComplianceQuery(Query):
    path = "/api/events/general"

    def _filters(self) -> list[Json]:
        """Only the conditions that this stream knows, so that a filter meant for `events` hides nothing."""
        return [_compliance_part(each) for each in self._given_filters]


def unentitled_types(error: StatusError) -> list[str]:
    match = _NOT_ENTITLED.search(error.reason) if error.status == 403 else None
    return _upper(match[1].split(",")) if match else []


def _compliance_part(conditions: Json) -> Json:
    kinds = [kind for kind in conditions.get("device_types", ()) if kind in ("email", "sms")]
    part = {"device_types": kinds or None, "latency": conditions.get("latency")}
    return {name: value for name, value in part.items() if value is not None}


def _subset(config: Mapping[str, Any]) -> Json | None:
    if "partition_count" in config:
        count, index = int(config["partition_count"]), int(config["partition_index"])
        return {"type": "PARTITION", "count": count, "selection": index}
    if "sample_percent" in config:
        return {"type": "SAMPLE", "proportion": config["sample_percent"] / 100}
    return None


def _own_types(conditions: Json) -> list[str]:
    return _upper(conditions.get("types", []))


def _upper(names: list[str]) -> list[str]:
    return list(dict.fromkeys(name.strip().upper() for name in names))
