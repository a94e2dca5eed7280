"""What a client asks of the stream, and which events that selects."""

import json
from collections.abc import Iterable
from contextlib import suppress
from itertools import compress
from random import random
from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta

from airship_sandbox.clock import parse_time
from airship_sandbox.shapes import Omittable, Some, Strict, given, listed
from airship_sandbox.stream.log import Page
from airship_sandbox.stream.predicates import Predicate, dig

Platform = Literal["android", "ios", "amazon", "web", "email", "sms", "open"]
Milliseconds = Annotated[int, Meta(ge=0)]


class Filter(Strict):
    """An event passes if it meets every condition; it meets an array if it meets any item."""

    types: Omittable[Some[str]] = UNSET
    device_types: Omittable[Some[Platform]] = UNSET
    devices: Omittable[Some[dict[Literal["channel", "named_user_id"], str]]] = UNSET
    users: Omittable[Some[dict[Literal["contact_id", "named_user_id"], str]]] = UNSET
    notifications: Omittable[Annotated[dict[Literal["push_id", "group_id"], str], Meta(max_length=1)]] = UNSET
    predicates: Omittable[Predicate | Some[Predicate]] = UNSET
    latency: Omittable[Milliseconds] = UNSET

    @property
    def looks_inside(self) -> bool:
        conditions = self.device_types, self.devices, self.users, self.notifications, self.predicates
        return given(*conditions, self.latency) > 0

    def passes(self, event: Any, now: float) -> bool:
        device, body = dig(event, "device"), dig(event, "body")
        pushes = body, dig(body, "triggering_push"), dig(body, "last_delivered")
        return (
            (not self.types or dig(event, "type") in self.types)
            and (not self.device_types or str(dig(device, "device_type")).lower() in self.device_types)
            and (not self.devices or _any_holds([device], self.devices))
            and (not self.users or _any_holds([dig(event, "user")], self.users))
            and (not self.notifications or _any_holds(pushes, [self.notifications]))
            and (not self.predicates or any(test.holds(event) for test in listed(self.predicates)))
            and (self.latency is UNSET or _age(event, now) * 1000 <= self.latency)
        )


class Subset(Strict):
    type: Literal["PARTITION", "SAMPLE"]
    count: Omittable[Annotated[int, Meta(ge=1)]] = UNSET
    selection: Omittable[Annotated[int, Meta(ge=0)]] = UNSET
    proportion: Omittable[Annotated[float, Meta(ge=0, le=1)]] = UNSET

    def __post_init__(self) -> None:
        if self.type == "SAMPLE":
            if self.proportion is UNSET or given(self.count, self.selection):
                raise ValueError("A SAMPLE takes a proportion and nothing else")
        elif self.count is UNSET or self.selection is UNSET or self.proportion is not UNSET:
            raise ValueError("A PARTITION takes a count and a selection and nothing else")
        elif self.selection >= self.count:
            raise ValueError("selection must be less than count")

    def keeps(self, shard: int) -> bool:
        if self.count:
            return shard % self.count == self.selection
        return random() < (self.proportion or 0)


class Query(Strict):
    start: Omittable[Literal["EARLIEST", "LATEST"]] = UNSET
    resume_offset: Omittable[str] = UNSET
    filters: Omittable[Filter | Some[Filter]] = UNSET
    subset: Omittable[Subset] = UNSET
    enable_offset_updates: bool = False

    def __post_init__(self) -> None:
        if given(self.start, self.resume_offset) > 1:
            raise ValueError("Give start or resume_offset, not both")

    @property
    def named_types(self) -> set[str]:
        return {kind for each in listed(self.filters) for kind in each.types or ()}

    def select(self, page: Page, now: float) -> list[bytes]:
        filters = listed(self.filters)
        keep: Iterable[bool] | None = None
        if any(each.looks_inside for each in filters):
            keep = (_passes_any(filters, line, now) for line in page.lines)
        elif filters and all(each.types for each in filters):
            keep = map({"", *self.named_types}.__contains__, page.types)  # No event need be decoded.
        if self.subset:
            in_subset = map(self.subset.keeps, page.shards)
            keep = map(all, zip(keep, in_subset, strict=True)) if keep else in_subset
        return list(compress(page.lines, keep)) if keep else page.lines


def _passes_any(filters: list[Filter], line: bytes, now: float) -> bool:
    try:
        event = json.loads(line)
    except (ValueError, RecursionError):
        return True  # A test added this line in order to see it arrive.
    return any(each.passes(event, now) for each in filters)


def _any_holds(objects: Iterable[Any], wanted: list[dict[Any, str]]) -> bool:
    return any(
        all(dig(each, key) == value for key, value in one.items()) for each in objects for one in wanted
    )


def _age(event: Any, now: float) -> float:
    with suppress(TypeError, ValueError):
        return now - parse_time(dig(event, "occurred"))
    return 0
