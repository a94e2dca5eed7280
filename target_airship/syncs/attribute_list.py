"""Attributes for many users or channels, in one upload."""

import csv
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from airship_client.errors import Invalid
from airship_plugin.errors import Failure, SettingsError, listed
from airship_plugin.settings import setting
from target_airship.input.objects import Record
from target_airship.model import Line
from target_airship.rows import identifiers as ids
from target_airship.rows import profile
from target_airship.rows.binding import Binding, Cell, reader
from target_airship.rows.errors import BadValue
from target_airship.rows.values import Converter, decode, to_json
from target_airship.syncs import probes
from target_airship.syncs.api import (
    Api,
)
from target_airship.syncs.base import RowReader, Strategy
from target_airship.syncs.declaring import not_identifying
from target_airship.syncs.lists import LIST_OPTIONS, ListSync, csv_line
from target_airship.syncs.notes import ListHeader, Notes
from target_airship.syncs.profiles import ATTRIBUTES, without_later

_PREFIX = "ua_attributes_"
_SNAPSHOT = "snapshot_"
_MOST_COLUMNS = 101
_UNKNOWN_ATTRIBUTE = 40014


def _grow(header: ListHeader, binding: Binding, cells: list[Cell]) -> list[str]:
    before = len(header.columns) if header.identifier else None
    if binding.identifier == "msisdn":
        header.columns.setdefault("sms_sender", "sms_sender")
    header.columns |= {name: column for name, column, _ in cells}
    header.identifier = binding.identifier.replace("named_user_id", "named_user")
    header.has_grown |= before not in (None, len(header.columns))
    return list(header.columns)


class AttributeList(ListSync):
    type = "attribute_list"
    path = "/api/attribute-lists"
    modes = {"upsert": Strategy.RESEND}
    identifiers = {
        "named_user_id": ids.named_user,
        "channel_id": ids.uuid,
        "email_address": ids.email_address,
        "msisdn": ids.msisdn,
    }
    fields = {"sms_sender": ids.identifier}
    companions = {"sms_sender": "msisdn"}
    key_fields = ("sms_sender",)
    options = (
        LIST_OPTIONS
        | ATTRIBUTES
        | not_identifying(
            {
                "snapshot": setting("boolean", "Empty cells remove their attributes."),
                "changed_only": setting(
                    "boolean",
                    "Upload only the rows that differ from those that Airship last accepted.",
                    default=False,
                ),
            }
        )
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.settings.get("attributes"):
            raise SettingsError("`attributes` is missing, so the sync would send nothing.")
        if self.settings["changed_only"] and not ("name" in self.settings and self.settings["wait_minutes"]):
            raise SettingsError(
                "`changed_only` needs a `name` and some `wait_minutes`, to learn and remember what Airship accepts."
            )

    @property
    def strategy(self) -> Strategy:
        return Strategy.UPSERT if self.settings["changed_only"] else Strategy.RESEND

    @property
    def uploads_every_row(self) -> bool:
        return not self.settings["changed_only"]

    @property
    def is_snapshot(self) -> bool:
        return self.list_name.startswith(_PREFIX + _SNAPSHOT)

    @property
    def retries_rejected(self) -> bool:
        return not self.is_snapshot  # A kept row lacks any column mapped since, which would remove it.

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

    def reader(self, binding: Binding, notes: Notes) -> RowReader:
        """A body is a line of CSV. With `changed_only` it is JSON, to mean the same under a later run's header."""
        cells = [
            (name, column, _cell(convert))
            for name, column, convert in profile.attribute_cells(binding, self.settings)
        ]
        by_phone = binding.identifier == "msisdn"
        read_sender = binding.fields(self.fields, required=["sms_sender"] * by_phone)
        names, read_cells = _grow(notes.header, binding, cells), reader(cells)
        if binding.identifier == "named_user_id":  # For an audit, since the sync may keep no lines.
            notes.attribute_keys = {name: name for name in names}
        empty = dict.fromkeys(name for name, _, _ in cells) if self.is_snapshot else {}

        def read_csv(record: Record, subject: str) -> Sequence[Line]:
            row = read_cells(record) | read_sender(record) if by_phone else read_cells(record)
            return (Line("", csv_line((subject, *map(row.get, names)))),)

        def read_json(record: Record, subject: str) -> Sequence[Line]:
            body = {"subject": subject, **read_sender(record), "attributes": empty | read_cells(record)}
            return (Line("", to_json(body)),)

        return read_json if self.settings["changed_only"] else read_csv

    def without(self, body: str, later: Sequence[str]) -> str:
        return body if self.is_snapshot or not self.settings["changed_only"] else without_later(body, later)

    def header(self, notes: Notes) -> str:
        if len((header := notes.header).columns) >= _MOST_COLUMNS:
            raise Failure(f"An attribute list can have {_MOST_COLUMNS} columns. Map fewer, or use two syncs.")
        return str(csv_line((header.identifier, *header.columns)))

    def csv_lines(self, bodies: list[str], notes: Notes) -> list[str]:
        names = list((header := notes.header).columns)
        if self.settings["changed_only"]:
            rows = (
                (body["subject"], {"sms_sender": body.get("sms_sender")} | body.get("attributes", {}))
                for body in map(decode, bodies)
            )
            return [csv_line((subject, *map(cells.get, names))) for subject, cells in rows]
        if not header.has_grown:
            return bodies
        return [csv_line(cells + [""] * (1 + len(names) - len(cells))) for cells in csv.reader(bodies)]

    def explain(self, error: Invalid, notes: Notes) -> str:
        if error.code != _UNKNOWN_ATTRIBUTE:
            return str(error)
        columns = notes.header.columns
        named = [name for name in columns if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", error.reason)]
        suspects = [f"{name} (column {columns[name]})" for name in named or columns]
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
