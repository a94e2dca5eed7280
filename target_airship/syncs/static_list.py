"""A static list, replaced by the whole model on every run."""

from collections.abc import Sequence
from typing import Any

from airship_plugin.errors import SettingsError
from target_airship.input.objects import Record
from target_airship.model import Line
from target_airship.rows import identifiers as ids
from target_airship.rows.binding import Binding
from target_airship.syncs.api import Api, found
from target_airship.syncs.audiences import any_device_type
from target_airship.syncs.base import RowReader, Strategy
from target_airship.syncs.lists import LIST_OPTIONS, ListSync, csv_line
from target_airship.syncs.notes import Notes


class StaticList(ListSync):
    type = "static_list"
    path = "/api/lists"
    modes = {"mirror": Strategy.REPLACE}
    identifiers = {"named_user_id": ids.named_user, "channel_id": ids.uuid}
    fields = {"device_type": any_device_type}
    companions = {"device_type": "channel_id"}
    options = LIST_OPTIONS

    @property
    def replaces(self) -> str:
        return self.list_name

    def full_name(self, name: str) -> str:
        if name.startswith("ua_") and self.names_its_list:
            raise SettingsError("`list` cannot start with `ua_`: those names are Airship's own.")
        return f"list_{name}" if name.startswith("ua_") else name

    def reader(self, binding: Binding, notes: Notes) -> RowReader:
        if binding.identifier == "named_user_id":
            return lambda record, user: (Line("", csv_line(("named_user", user))),)
        read_device = binding.fields(self.fields, required=["device_type"])

        def read(record: Record, channel: str) -> Sequence[Line]:
            return (Line("", f"{read_device(record)['device_type']}_channel,{channel}\r\n"),)

        return read

    def describe(self, api: Api) -> dict[str, Any] | None:
        return found(api, f"{self.path}/{self.list_name}")
