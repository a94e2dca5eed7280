"""Hands each record, from Singer messages or plain JSON, to its stream by way of any stream maps."""

import threading
from collections import Counter
from collections.abc import Iterable
from itertools import groupby
from typing import Any

from airship_plugin.errors import Failure, listed
from target_airship.input.batch_files import batch_records
from target_airship.input.evidence import ROW_COUNT, Evidence
from target_airship.input.layout import Layout
from target_airship.input.maps import Maps
from target_airship.input.objects import BadInput, Record
from target_airship.input.stream import Stream

UNNAMED = "rows"

_SHAPES: dict[str, dict[str, type]] = {
    "RECORD": {"stream": str, "record": dict},
    "SCHEMA": {"stream": str, "schema": dict},
    "STATE": {"value": object},
    "ACTIVATE_VERSION": {"stream": str, "version": object},
    "BATCH": {"stream": str, "encoding": dict, "manifest": list},
}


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

    @property
    def with_records(self) -> list[str]:
        """The streams that have had any, before or after the maps."""
        sources = (name for name, source in self._sources.items() if source.evidence.rows)
        return list(dict.fromkeys([*sources, *(name for name, each in self.streams.items() if each.records)]))

    def route(self, objects: list[Record]) -> None:
        if not objects:
            return
        if self.is_singer is None:
            self.is_singer = _is_message(objects[0])
        if self.is_singer:
            self._messages(objects)
        else:
            self._rows(objects)

    def end(self, *, began: bool, torn: bool) -> None:
        if began and not (self.is_singer or self._sources):  # An empty array is a model with no rows.
            self.plain.evidence.announced = True
        for stream in self.streams.values():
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
            self._schema(self.plain.name, {"type": "object", "properties": columns}, [])
            for stream in (*self._sources.values(), *self.streams.values()):
                stream.declare(Layout())  # That schema was only for the stream maps.
        self._records(self.plain.name, rows)

    def _messages(self, messages: list[Record]) -> None:
        for stream, run in groupby(messages, _stream_of_record):
            if stream is None:
                for message in run:
                    self._other(message)
            else:
                alike = list(run)
                self.messages["RECORD"] += len(alike)
                self._records(stream, [message["record"] for message in alike])
                self._sources[stream].evidence.version = alike[-1].get("version")

    def _other(self, message: Record) -> None:
        if not _has_shape(message):
            raise BadInput(
                f"Object {self.messages.total() + 1} of the input is not a Singer message; its keys are "
                f"{listed(message, 10)}. If the input is plain rows, set `input_format: json`."
            )
        self.messages[message["type"]] += 1
        match message["type"]:
            case "STATE":
                self.state = message["value"]
            case "SCHEMA":
                self._schema(message["stream"], message["schema"], _key_properties(message))
                self._sources[message["stream"]].evidence.declare(
                    incremental=bool(message.get("bookmark_properties"))
                )
            case "ACTIVATE_VERSION" if message["stream"] in self._sources:
                self._sources[message["stream"]].evidence.activate(message["version"])
            case "BATCH":
                self._batch(message)

    def _schema(self, name: str, schema: Record, key_properties: list[str]) -> None:
        if not isinstance(schema.get("properties", {}), dict):
            raise BadInput(f"The SCHEMA of `{name}` is not a JSON Schema: its `properties` is not an object.")
        source = self._sources.setdefault(name, Stream(name))
        source.declare(Layout.of_schema(schema, key_properties))
        fed = self._maps.layouts(name, schema, key_properties) if self._maps else {name: source.layout}
        for stream, layout in fed.items():
            self._declare(stream, layout, source)

    def _declare(self, name: str, layout: Layout, source: Stream) -> None:
        stream = self.streams.setdefault(name, Stream(name))
        stream.declare(layout)
        stream.sources.add(source.name)
        # Rows are counted before a map filters them. Where maps merge streams, no one of them proves the whole.
        stream.evidence = source.evidence if len(stream.sources) == 1 else Evidence(announced=True)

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
        records = source.learn(records)
        source.evidence.count(records, source.layout.find(ROW_COUNT))
        fed = self._maps.apply(name, source.layout, records) if self._maps else [(name, records)]
        for stream, mapped in fed:
            if mapped:
                self.streams[stream].receive(mapped)


def _stream_of_record(message: Record) -> str | None:
    stream = message.get("stream")
    is_record = message.get("type") == "RECORD" and type(message.get("record")) is dict
    return stream if is_record and type(stream) is str else None


def _key_properties(schema_message: Record) -> list[str]:
    keys = schema_message.get("key_properties") or []
    return [str(key) for key in (keys if isinstance(keys, list) else [keys])]


def _has_shape(message: Record) -> bool:
    shape = _SHAPES.get(str(message.get("type")))
    return shape is not None and all(key in message and isinstance(message[key], shape[key]) for key in shape)


def _is_message(first: Record) -> bool:
    """A row may have its own `type` and `value` columns, but not those alone."""
    return _has_shape(first) and (first["type"] != "STATE" or len(first) == 2)
