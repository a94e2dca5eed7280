"""The SDK's stream maps: what they say of a stream, and their output as if it had been parsed from JSON."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from datetime import date, time
from decimal import Decimal
from fnmatch import fnmatch
from typing import Any

from singer_sdk.exceptions import MapExpressionError, StreamMapConfigError
from singer_sdk.mapper import CustomStreamMap, PluginMapper, RemoveRecordTransform, StreamMap

from airship_plugin.errors import Failure, SettingsError, did_you_mean, listed
from airship_plugin.stream_maps import writing
from target_airship.input.layout import DELETED_AT, Layout
from target_airship.input.objects import Record

FILTER = "__filter__"

_FAULTS = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


class Maps:
    def __init__(self, mapper: PluginMapper) -> None:
        self._mapper = mapper
        self._filtered = {
            _fed_by(name, definition)
            for name, definition in mapper.stream_maps_dict.items()
            if isinstance(definition, dict) and FILTER in definition
        }

    @classmethod
    def of(cls, mapper: PluginMapper) -> "Maps | None":
        """None if it would leave every record as it is."""
        drops_others = mapper.default_mapper_type is RemoveRecordTransform
        flattens = mapper.flattening_options and mapper.flattening_options.enabled
        return cls(mapper) if mapper.stream_maps_dict or flattens or drops_others else None

    def layouts(self, source: str, schema: Record, key_properties: list[str]) -> dict[str, Layout]:
        """Takes in a SCHEMA. Returns the streams that its records will feed."""
        with _explained(source):
            self._mapper.register_raw_stream_schema(source, {"properties": {}} | schema, key_properties)
        for each in self._of(source):
            if not isinstance(each, CustomStreamMap) and each.stream_alias in self._filtered:
                raise Failure(
                    f"The stream `{source}` would get past the `{FILTER}` in `stream_maps`, whose map reads another "
                    f"stream or a copy. Check its name and `__source__`, or give `{source}` a map of its own."
                )
        return {
            each.stream_alias: Layout.of_schema(
                each.transformed_schema, each.transformed_key_properties or []
            )
            for each in self._of(source)
        }

    def apply(self, source: str, layout: Layout, records: list[Record]) -> Iterator[tuple[str, list[Record]]]:
        for each in self._of(source):
            # `__else__: __NULL__` must not make a deleted row look alive.
            is_mapped = DELETED_AT in expressions(self._mapper.stream_maps_dict, each.stream_alias)
            marker = None if is_mapped else layout.find(DELETED_AT)
            mapped = []
            with _explained(source):
                for record in records:
                    if (kept := each.transform(dict(record))) is not None:
                        mapped.append(_as_parsed(kept) | ({marker: record.get(marker)} if marker else {}))
            yield each.stream_alias, mapped

    def _of(self, source: str) -> list[StreamMap]:
        return writing(self._mapper.stream_maps[source])


def expressions(stream_maps: Mapping[str, Any], stream: str) -> dict[str, str]:
    """By lower-cased column, and for `FILTER`: all that the maps which may feed this stream say of it."""
    feeding = [
        {column.lower(): expression for column, expression in definition.items() if expression != column}
        for name, definition in stream_maps.items()
        if isinstance(definition, dict) and _may_feed(name, definition, stream)
    ]
    # A map that leaves a column alone is listed too: swapping it for one that computes the column is a change.
    return {
        column: repr([each.get(column, column) for each in feeding]) for column in set[str]().union(*feeding)
    }


def require_readers(stream_maps: Mapping[str, Any], streams: Collection[str]) -> None:
    """The SDK ignores a map for the wrong stream, and its filter with it."""
    for name, definition in stream_maps.items():
        if isinstance(definition, dict) and not any(_may_feed(name, definition, each) for each in streams):
            fed = _fed_by(name, definition)
            raise SettingsError(
                f"`stream_maps.{name}` would have no effect: no sync has `stream: {fed}`."
                f"{did_you_mean(fed, streams)} The syncs read {listed(streams)}."
            )


def _fed_by(name: str, definition: Mapping[str, Any]) -> str:
    return str(name if "__source__" in definition else definition.get("__alias__", name))


def _may_feed(name: str, definition: Mapping[str, Any], stream: str) -> bool:
    fed = _fed_by(name, definition)
    is_computed = fed != name and ("__stream_name__" in fed or fed[:1] in "'\"")
    return is_computed or stream == fed or fnmatch(stream, fed)


def _as_parsed(value: Any) -> Any:
    if value is None or isinstance(value, str | int | Decimal):
        return value
    if isinstance(value, dict):
        return {str(name): _as_parsed(item) for name, item in value.items()}
    if isinstance(value, list | tuple | set):
        return [_as_parsed(item) for item in value]
    if isinstance(value, float):
        return Decimal(repr(value))
    if isinstance(value, date | time):
        return value.isoformat()
    raise TypeError(f"it gives a `{type(value).__name__}`, which JSON cannot hold. Wrap it in str().")


@contextmanager
def _explained(stream: str) -> Iterator[None]:
    try:
        yield
    except (MapExpressionError, StreamMapConfigError, *_FAULTS) as error:
        raise Failure(f"The stream map of `{stream}` failed: {error.__cause__ or error}") from None
