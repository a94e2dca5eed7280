"""Hands each record, from Singer messages or plain JSON, to its stream by way of any stream maps."""

import logging
import threading
from collections import Counter
from collections.abc import Iterable
from itertools import groupby
from typing import Any

from airship_plugin.errors import Failure, listed
from target_airship.input.batch_files import batch_records
from target_airship.input.bookmarks import Bookmarks
from target_airship.input.evidence import ROW_COUNT, Evidence
from target_airship.input.layout import DELETED_AT, Layout, unmarked
from target_airship.input.maps import Maps
from target_airship.input.messages import are_singer, names, stream_of_record, type_of
from target_airship.input.objects import BadInput, Record
from target_airship.input.stream import Stream
from target_airship.input.taps import Column, columns_of

UNNAMED = "rows"

_OTHER = "OTHER"
_MOST_TYPES_NAMED = 10
_IF_ROWS = "If the input is plain rows, set `input_format: json`."

logger = logging.getLogger("target-airship")


class Router:
    def __init__(
        self, named: Iterable[str], input_format: str, maps: Maps | None, stop: threading.Event
    ) -> None:
        """`named` are the streams that the syncs name. `maps` is None if nothing is mapped."""
        self._named = list(dict.fromkeys(named))
        self._maps = maps
        self._stop = stop
        self._sources: dict[str, Stream] = {}
        self.streams = {name: Stream(name) for name in (*self._named, UNNAMED)}
        self.plain = self.streams[self._named[0] if len(self._named) == 1 else UNNAMED]
        self.is_singer = {"singer": True, "json": False}.get(input_format)
        self.state: Any = None
        self.messages: Counter[str] = Counter()
        self._bookmarks = Bookmarks()
        self._undecided: list[Record] = []
        self._passed_over: list[str] = []

    @property
    def with_records(self) -> list[str]:
        """The streams that have had any, before or after the maps."""
        sources = (name for name, source in self._sources.items() if source.evidence.rows)
        return list(dict.fromkeys([*sources, *(name for name, each in self.streams.items() if each.records)]))

    def route(self, objects: list[Record]) -> None:
        if not objects:
            return
        if self.is_singer is None:
            self._undecided += objects
            self.is_singer = are_singer(self._undecided)
            if self.is_singer is None:
                return
            objects, self._undecided = self._undecided, []
        if self.is_singer:
            self._messages(objects)
        else:
            self._rows(objects)

    def end(self, *, began: bool, torn: bool) -> None:
        if self._undecided:
            self._rows(self._undecided)
        if self._passed_over and self.messages.total() == self.messages[_OTHER]:
            raise BadInput(
                f"The input has only messages of the types {listed(self._passed_over)}. {_IF_ROWS}"
            )
        if began and not (self.is_singer or self._sources):  # An empty array is a model with no rows.
            self.plain.evidence.announced = True
        if self.is_singer:
            for name, source in self._sources.items():
                self._bookmarks.end(name, self._sources)
                source.evidence.end(source.layout.columns, self._bookmarks.of(name))
        for stream in self.streams.values():
            self._merge_evidence(stream)
            stream.evidence.torn = torn

    def _rows(self, rows: list[Record]) -> None:
        if len(self._named) > 1:
            raise Failure(
                f"Plain JSON has no stream names, but the syncs name {listed(self._named)}. "
                "Give them all the same `stream`, or use one config for each."
            )
        if self.plain.name not in self._sources:
            # The SDK flattens only the objects that a schema leaves out.
            nested = {name for row in rows for name, value in row.items() if isinstance(value, dict)}
            columns = {
                name: {"type": ["string", "null"]} for row in rows for name in row if name not in nested
            }
            self._schema(self.plain.name, {"type": "object", "properties": columns}, [], [])
            for stream in (*self._sources.values(), *self.streams.values()):
                stream.declare(Layout())  # That schema was only for the stream maps.
        self._records(self.plain.name, rows)

    def _messages(self, messages: list[Record]) -> None:
        for stream, run in groupby(messages, stream_of_record):
            if stream is None:
                for message in run:
                    self._other(message)
            else:
                alike = list(run)
                self.messages["RECORD"] += len(alike)
                self._records(stream, [message["record"] for message in alike])
                self._sources[stream].evidence.version = alike[-1].get("version")

    def _other(self, message: Record) -> None:
        match kind := type_of(message):
            case None:
                raise BadInput(
                    f"Object {self.messages.total() + 1} of the input is not a Singer message; its keys are "
                    f"{listed(message, 10)}. {_IF_ROWS}"
                )
            case "STATE":
                self.state = message["value"]
                self._bookmarks.update(self.state)
            case "SCHEMA":
                keys, bookmarked = names(message, "key_properties"), names(message, "bookmark_properties")
                self._schema(message["stream"], message["schema"], keys, bookmarked)
            case "ACTIVATE_VERSION":
                if source := self._sources.get(message["stream"]):
                    self._begin(source, by_activation=True)
                    source.evidence.activate(message["version"])
            case "BATCH":
                self._batch(message)
            case _:
                self._pass_over(kind)
                kind = _OTHER
        self.messages[kind] += 1

    def _pass_over(self, kind: str) -> None:
        if kind not in self._passed_over and len(self._passed_over) < _MOST_TYPES_NAMED:
            self._passed_over.append(kind)
            logger.info("Passing over messages of the unknown type %s.", listed([kind]))

    def _schema(self, name: str, schema: Record, key_properties: list[str], bookmarked: list[str]) -> None:
        if not isinstance(schema.get("properties", {}), dict):
            raise BadInput(f"The SCHEMA of `{name}` is not a JSON Schema: its `properties` is not an object.")
        if properties := schema.get("properties"):
            schema = schema | {"properties": {unmarked(column): rule for column, rule in properties.items()}}
        key_properties = [*map(unmarked, key_properties)]
        source = self._sources.setdefault(name, Stream(name))
        source.declare(Layout.of_schema(schema, key_properties))
        if self.is_singer:
            source.evidence.declare(source.layout.columns, bookmarked)
        fed = self._maps.layouts(name, schema, key_properties) if self._maps else {name: source.layout}
        for stream, layout in fed.items():
            self._declare(stream, layout, source)

    def _declare(self, name: str, layout: Layout, source: Stream) -> None:
        stream = self.streams.setdefault(name, Stream(name))
        stream.declare(layout)
        stream.sources.add(source.name)
        # Rows are counted before a map filters them. Where maps merge streams, no one of them proves the whole.
        stream.evidence = source.evidence if len(stream.sources) == 1 else Evidence(announced=True)
        self._merge_evidence(stream)

    def _merge_evidence(self, stream: Stream) -> None:
        if len(stream.sources) > 1:
            for name in sorted(stream.sources):
                stream.evidence.merge(self._sources[name].evidence)

    def _begin(self, source: Stream, *, by_activation: bool) -> None:
        if not source.evidence.rows:
            self._bookmarks.begin(source.name, self._sources)
            source.evidence.begin(self._bookmarks.of(source.name), by_activation=by_activation)

    def _batch(self, message: Record) -> None:
        for url in message["manifest"]:
            for records in batch_records(str(url), message["encoding"]):
                if self._stop.is_set():  # No STATE after this message may be passed on.
                    raise Failure("Stopped by a signal inside a batch file. Nothing is lost: run it again.")
                if records:
                    self._records(message["stream"], records)

    def _records(self, name: str, records: list[Record]) -> None:
        if not (source := self._sources.get(name)):
            raise BadInput(
                f"A record of `{name}` came before its SCHEMA. The tap must send the SCHEMA first."
            )
        self._begin(source, by_activation=False)
        if source.evidence.change_capture:
            _mark_deletions(records, source.layout)
        records = source.learn(records)
        source.evidence.count(records, source.layout.find(ROW_COUNT))
        fed = self._maps.apply(name, source.layout, records) if self._maps else [(name, records)]
        for stream, mapped in fed:
            if mapped:
                self.streams[stream].receive(mapped)


def _mark_deletions(records: list[Record], layout: Layout) -> None:
    """Some taps have their own name for `_sdc_deleted_at`."""
    for column in columns_of(Column.DELETION, layout.columns):
        if column.lower() != DELETED_AT:
            for record in records:
                record[DELETED_AT] = record.get(column) or record.get(DELETED_AT)
