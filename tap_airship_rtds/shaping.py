"""Rows → the records that the user asked for, by selection, stream maps and `omit_nulls`."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import msgspec
from singer_sdk.mapper import SameRecordTransform, StreamMap

from airship_plugin.errors import Failure
from airship_plugin.stream_maps import writing
from tap_airship_rtds.rows import SCHEMA, Row, SparseRow
from tap_airship_rtds.stdout import encode_lines

_decode_lines = msgspec.json.Decoder(float_hook=Decimal).decode_lines


class Shaper:
    def __init__(self, columns: set[str], stream_maps: Sequence[StreamMap], omit_nulls: bool) -> None:
        self._deselected = SCHEMA["properties"].keys() - columns
        self._maps = writing(stream_maps)
        self._omit_nulls = omit_nulls
        # A map must see the null columns too, or an expression that names one would fail.
        self.row_type = SparseRow if omit_nulls and all(map(_changes_nothing, self._maps)) else Row

    def shape(self, rows: list[Row]) -> list[tuple[str, list[Any]]]:
        """Each output stream's name and records."""
        selected = self._selected(rows)
        return [(each.stream_alias, self._mapped(each, selected)) for each in self._maps]

    def _selected(self, rows: list[Row]) -> list[Row]:
        if not self._deselected:
            return rows
        copies = [row.__copy__() for row in rows]  # The reader still needs `offset` and `processed`.
        for column in self._deselected:
            for row in copies:
                setattr(row, column, msgspec.UNSET)  # Which the encoder leaves out.
        return copies

    def _mapped(self, stream_map: StreamMap, rows: list[Row]) -> list[Any]:
        if _changes_nothing(stream_map) and self._omit_nulls == (self.row_type is SparseRow):
            return rows
        # Going through JSON gives a map plain values, as a target would get them.
        records = (transformed(stream_map, record) for record in _decode_lines(encode_lines(rows)))
        kept = [record for record in records if record is not None]
        return list(map(without_nulls, kept)) if self._omit_nulls else kept


def _changes_nothing(stream_map: StreamMap) -> bool:
    return isinstance(stream_map, SameRecordTransform) and not stream_map.flattening_enabled


def without_nulls(record: dict[str, Any]) -> dict[str, Any]:
    return {column: value for column, value in record.items() if value is not None}


def transformed(stream_map: StreamMap, record: dict[str, Any]) -> dict[str, Any] | None:
    try:
        return stream_map.transform(record)
    except Exception as error:  # An expression is the user's own code, and can raise anything.
        which = f"event {record.get('id')}" if "offset" in record else "a record"
        raise Failure(
            f"The stream map of `{stream_map.stream_alias}` failed on {which}: "
            f"{error.__cause__ or error}. Correct `stream_maps`, allowing for null columns."
        ) from None
