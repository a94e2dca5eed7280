"""What pushes and sequences have in common: a person sees them, so one too many is worse than one too few."""

import time
from abc import abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

from msgspec import Raw

from airship_plugin.errors import Failure
from airship_plugin.settings import Schema, setting
from target_airship.input.objects import Record
from target_airship.rows import dates, values
from target_airship.rows.binding import Binding, Reader, reader
from target_airship.rows.errors import BadValue, Skip
from target_airship.rows.profile import map_setting
from target_airship.syncs.base import Api, Entry, Line, RowReader
from target_airship.syncs.once import RETRY_SECONDS, OnceSync, once_options

Composer = Callable[[Record, str], dict[str, Any]]

_STREAM_MAX_AGE_MINUTES = 60
_NAME_RULE = "must start with a letter, and not with `ua_`"

PERSONALIZATION = {"personalization": map_setting("The values for the message's Handlebars")}
PUSH_EXTRAS = {
    "categories": setting(
        "array",
        "Up to 10 campaign categories of at most 64 characters.",
        items={"type": "string", "maxLength": 64, "description": "A category has at most 64 characters."},
        minItems=1,
        maxItems=10,
    ),
    "options": setting("object", "Airship's push options, such as `expiry`."),
}


def message_options(*, most: int) -> dict[str, Schema]:
    return once_options(initial="skip", in_doubt="hold") | {
        "max_age_minutes": setting(
            "number",
            "Rows whose `occurred` is older are skipped. 60 in `stream` mode, and no limit elsewhere.",
            exclusiveMinimum=0,
        ),
        "max_pushes_per_run": setting("integer", "If more are due, none is sent.", minimum=0, default=most),
    }


class MessageSync(OnceSync):
    is_message = True
    most_in_flight = 4

    @property
    def retry_seconds(self) -> int | None:
        return min(self._max_age_seconds or RETRY_SECONDS, RETRY_SECONDS)

    @property
    def _max_age_seconds(self) -> int:
        minutes = self.settings.get(
            "max_age_minutes", _STREAM_MAX_AGE_MINUTES if self.mode == "stream" else 0
        )
        return int(minutes * 60) or bool(minutes)

    @abstractmethod
    def composer(self, binding: Binding) -> Composer: ...

    def reader(self, binding: Binding) -> RowReader:
        compose, max_age = self.composer(binding), self._max_age_seconds
        needed = ["occurred"] if "max_age_minutes" in self.settings else []
        read_time = binding.fields({"occurred": dates.moment} if max_age else {}, present=needed)

        def read(record: Record, subject: str) -> Sequence[Line]:
            now, occurred = time.time(), read_time(record).get("occurred")
            too_late = int(occurred.timestamp() if occurred else now) + max_age if max_age else 0
            if max_age and too_late < now:
                raise Skip("older than `max_age_minutes`")
            return (("", values.to_json(compose(record, subject)), too_late, ""),)

        return read


class PushSync(MessageSync):
    def share(self, entry: Entry) -> Hashable:
        return None

    def send(self, api: Api, batch: Sequence[Entry]) -> None:
        self.fire(api, "/api/push", [Raw(entry.body) for entry in batch])

    def envelope(self, device_types: Sequence[str]) -> dict[str, Any]:
        parts = {
            "device_types": list(device_types),
            "campaigns": (categories := self.settings.get("categories")) and {"categories": categories},
            "options": self.settings.get("options"),
        }
        return {name: part for name, part in parts.items() if part}


def _is_legal(name: str) -> bool:
    return name[:1].isalpha() and not name.startswith("ua_")


_any_object = values.json_object()


def global_attributes(value: Any) -> Mapping[str, Any] | None:
    found: dict[str, Any] | None = _any_object(value)
    for name in found or ():
        if not _is_legal(name):
            raise BadValue(f"holds a name that {_NAME_RULE}", name)
    return found


def personalization(binding: Binding) -> Reader:
    """The mapped columns, over any object in the field `global_attributes`."""
    mapped = binding.mapped("personalization")
    for name, column in mapped.items():
        if not _is_legal(name):
            raise Failure(
                f"Column `{column}` cannot be sent as `{name}`: a name in `personalization` {_NAME_RULE}."
            )
    read_object = binding.fields({"global_attributes": global_attributes})
    read_columns = reader([(name, column, values.any_json()) for name, column in mapped.items()])
    return lambda record: {**read_object(record).get("global_attributes", {}), **read_columns(record)}
