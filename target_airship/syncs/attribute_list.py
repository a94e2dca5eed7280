"""Attributes for many users or channels, in one upload."""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any

from airship_client.errors import Invalid
from airship_plugin.errors import Failure, SettingsError, listed
from airship_plugin.settings import setting
from target_airship.input.objects import Record
from target_airship.rows import identifiers as ids
from target_airship.rows import profile
from target_airship.rows.binding import Binding, reader
from target_airship.rows.errors import BadValue
from target_airship.rows.values import Converter
from target_airship.syncs import probes
from target_airship.syncs.base import Api, Line, RowReader
from target_airship.syncs.lists import LIST_OPTIONS, ListSync, csv_line

_PREFIX = "ua_attributes_"
_SNAPSHOT = "snapshot_"
_MOST_COLUMNS = 101
_UNKNOWN_ATTRIBUTE = 40014


class AttributeList(ListSync):
    type = "attribute_list"
    path = "/api/attribute-lists"
    modes = ("upsert",)
    identifiers = {
        "named_user_id": ids.named_user,
        "channel_id": ids.uuid,
        "email_address": ids.email_address,
        "msisdn": ids.msisdn,
    }
    fields = {"sms_sender": ids.identifier}
    companions = {"sms_sender": "msisdn"}
    key_fields = ("sms_sender",)
    options = {
        **LIST_OPTIONS,
        **profile.ATTRIBUTES,
        "snapshot": setting("boolean", "Empty cells remove their attributes."),
    }

    def __init__(self, settings: Mapping[str, Any]) -> None:
        super().__init__(settings)
        if not settings.get("attributes"):
            raise SettingsError("`attributes` is missing, so the sync would send nothing.")
        self.snapshot = self.list_name.startswith(_PREFIX + _SNAPSHOT)
        self._identifier = ""
        self._columns: dict[str, str] = {}
        """The header after the identifier, with the column behind each. It only ever grows."""
        self._narrowest = _MOST_COLUMNS

    @property
    def stores_rows(self) -> bool:
        return False

    @property
    def retries_rows(self) -> bool:
        return not self.snapshot  # A stored row lacks any column mapped since, which would remove it.

    def full_name(self, name: str) -> str:
        bare, snapshot = name.removeprefix(_PREFIX), self.settings.get("snapshot")
        if snapshot:
            return _PREFIX + _SNAPSHOT + bare.removeprefix(_SNAPSHOT)
        if bare.startswith(_SNAPSHOT) and (snapshot is False or bare == name):
            raise SettingsError(
                f"Airship would take `{_PREFIX}{bare}` for a snapshot, whose empty cells remove attributes. "
                "Set `snapshot: true` if that is meant, or give another name in `list`."
            )
        return _PREFIX + bare

    def reader(self, binding: Binding) -> RowReader:
        cells = [
            (name, column, _cell(convert))
            for name, column, convert in profile.attribute_cells(binding, self.settings)
        ]
        if binding.identifier == "msisdn":
            read_sender = binding.fields(self.fields, required=["sms_sender"])
            self._columns.setdefault("sms_sender", "sms_sender")
        self._columns |= {name: column for name, column, _ in cells}
        self._identifier = binding.identifier.replace("named_user_id", "named_user")
        names, read_cells = list(self._columns), reader(cells)
        self._narrowest = min(self._narrowest, len(names))
        by_phone = binding.identifier == "msisdn"

        def read(record: Record, subject: str) -> Sequence[Line]:
            found = read_cells(record) | read_sender(record) if by_phone else read_cells(record)
            return ((None, csv_line((subject, *map(found.get, names))), 0, ""),)

        return read

    def header(self) -> str:
        if len(self._columns) >= _MOST_COLUMNS:
            raise Failure(f"An attribute list can have {_MOST_COLUMNS} columns. Map fewer, or use two syncs.")
        return str(csv_line((self._identifier, *self._columns)))

    def completed(self, lines: list[str]) -> list[str]:
        if self._narrowest == len(self._columns):
            return lines
        width = 1 + len(self._columns)
        return [csv_line(cells + [""] * (width - len(cells))) for cells in csv.reader(lines)]

    def explain(self, error: Invalid) -> str:
        if error.code != _UNKNOWN_ATTRIBUTE:
            return str(error)
        named = [
            name for name in self._columns if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", error.reason)
        ]
        suspects = [f"{name} (column {self._columns[name]})" for name in named or self._columns]
        return (
            f"Airship refused the list because the project lacks {'the attribute' if named else 'one of'} "
            f"{listed(suspects, _MOST_COLUMNS)}. Create it in Airship's dashboard, or take it out of `attributes`."
        )

    def check(self, api: Api) -> Iterator[str]:
        yield from super().check(api)
        yield probes.DEFINITIONS


def _cell(convert: Converter) -> Converter:
    def cell(value: Any) -> Any:
        kind = type(value)
        if kind is dict or kind is list or type(found := convert(value)) is dict:
            raise BadValue("holds an object or array, which an attribute list cannot carry", value)
        if kind is str and "\0" in value:
            raise BadValue("holds a NUL, which CSV cannot carry", value)
        return format(found, "f") if type(found) is Decimal else found

    return cell
