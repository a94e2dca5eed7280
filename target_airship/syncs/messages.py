"""What pushes and sequences have in common: a person sees them, so one too many is worse than one too few."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

from msgspec import Raw

from airship_plugin.errors import Failure
from airship_plugin.settings import Schema, setting
from target_airship.input.layout import Layout
from target_airship.input.objects import Record
from target_airship.model import Change, Line
from target_airship.rows import values
from target_airship.rows.binding import Binding, Reader, reader
from target_airship.rows.errors import BadRow, BadValue
from target_airship.rows.profile import map_setting
from target_airship.syncs import probes
from target_airship.syncs.api import Answer, Api
from target_airship.syncs.base import Content, RowReader
from target_airship.syncs.declaring import identifying, not_identifying
from target_airship.syncs.notes import Notes
from target_airship.syncs.once import RETRY_SECONDS, OnceSync, once_options
from target_airship.syncs.removals import time_reader

Composer = Callable[[Record, str], dict[str, Any]]

_STREAM_MAX_AGE_MINUTES = 60
_MADE_UP = "00000000-0000-4000-8000-000000000000"
_NAME_RULE = "must start with a letter, and not with `ua_`"

PERSONALIZATION = {"personalization": identifying(map_setting("The values for the message's Handlebars"))}
PUSH_EXTRAS = not_identifying(
    {
        "categories": setting(
            "array",
            "Up to 10 campaign categories of at most 64 characters.",
            items={"type": "string", "maxLength": 64, "description": "A category has at most 64 characters."},
            minItems=1,
            maxItems=10,
        ),
        "options": setting("object", "Airship's push options, such as `expiry`."),
    }
)


def message_options(*, most: int) -> dict[str, Schema]:
    return once_options(initial="skip", in_doubt="hold") | not_identifying(
        {
            "max_age_minutes": setting(
                "number",
                "Rows whose `occurred` is older are skipped. 60 in `stream` mode, and no limit elsewhere.",
                exclusiveMinimum=0,
            ),
            "max_pushes_per_run": setting(
                "integer", "If more are due, none is sent.", minimum=0, default=most
            ),
        }
    )


class MessageSync(OnceSync):
    sends = Content.MESSAGES
    most_in_flight = 4

    @property
    def retry_seconds(self) -> int:
        return min(self.lifetime or RETRY_SECONDS, RETRY_SECONDS)

    @property
    def lifetime(self) -> int:
        minutes = self.settings.get(
            "max_age_minutes", _STREAM_MAX_AGE_MINUTES if self.mode == "stream" else 0
        )
        return int(minutes * 60) or bool(minutes)

    def too_old(self) -> str:
        return "older than `max_age_minutes`"

    @abstractmethod
    def composer(self, binding: Binding) -> Composer: ...

    def reader(self, binding: Binding, notes: Notes) -> RowReader:
        compose = self.composer(binding)
        if "max_age_minutes" in self.settings:
            binding.fields({}, present=["occurred"])
        read_time = time_reader(binding) if self.lifetime else lambda record: 0

        def read(record: Record, subject: str) -> Sequence[Line]:
            return (Line(occurred=read_time(record), request=values.to_json(compose(record, subject))),)

        return read


class PushSync(MessageSync):
    def share(self, change: Change) -> Hashable:
        return None

    def send(self, api: Api, batch: Sequence[Change]) -> Answer:
        return self.fire(api, "/api/push", [Raw(change.request) for change in batch])

    def sample(self) -> dict[str, Any] | None:
        """The push for a made-up row. None if such a row will not do."""
        binding = self.bind(Layout())
        compose = self.composer(binding)
        try:
            return compose(
                {column: _MADE_UP if column in self.fields else "1" for column in binding.missing},
                probes.NOBODY,
            )
        except BadRow:
            return None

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
