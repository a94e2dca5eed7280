"""Whether `stream_maps` suits the tap's streams."""

import fnmatch
from collections.abc import Mapping, Sequence
from typing import Any

from singer_sdk.mapper import StreamMap

from airship_plugin.errors import SettingsError, did_you_mean, listed
from airship_plugin.stream_maps import writing


def check_sources(stream_maps: Mapping[str, Any], streams: list[str]) -> None:
    """The SDK ignores a map whose stream is misspelt, so a column meant to be hashed would go out bare."""
    for key, rules in stream_maps.items():
        source = rules.get("__source__", key) if isinstance(rules, dict) else key
        if key != "__else__" and not fnmatch.filter(streams, source):
            fix = did_you_mean(source, streams) or f" The streams are {listed(streams)}."
            raise SettingsError(f"`stream_maps` names `{source}`, which is not a stream.{fix}")


def check_outputs(stream: str, stream_maps: Sequence[StreamMap]) -> None:
    for each in writing(stream_maps):
        if not isinstance(each.stream_alias, str) or not each.stream_alias.strip():
            raise SettingsError(f"`stream_maps` gives `{stream}` the name {each.stream_alias!r}. Use a word.")
        if not each.transformed_schema["properties"]:  # The SDK drops an empty record.
            raise SettingsError(f"`stream_maps` leaves `{each.stream_alias}` no column. Name those to keep.")
