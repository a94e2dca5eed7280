"""The two streams: what tells them apart, and how each is wired to a reader."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from copy import deepcopy
from typing import Any, ClassVar

from singer_sdk import Stream
from singer_sdk.helpers.types import Context

from airship_client.client import Client
from airship_client.credentials import BearerToken, Credentials, MasterSecret
from airship_client.hosts import Hosts
from airship_client.transport import Transport
from tap_airship_rtds import connection
from tap_airship_rtds.batches import BatchWriter
from tap_airship_rtds.output import Output, Writer
from tap_airship_rtds.position import Position
from tap_airship_rtds.queries import ComplianceQuery, EventsQuery, Query
from tap_airship_rtds.reader import Reader
from tap_airship_rtds.records import RecordWriter
from tap_airship_rtds.rows import SCHEMA
from tap_airship_rtds.sdk import InterleavingTap, not_called_unhandled
from tap_airship_rtds.settings import Limits
from tap_airship_rtds.shaping import Shaper


class AirshipStream(Stream):
    primary_keys = ("id",)
    replication_key = "offset"
    is_sorted = True
    check_sorted = False  # Offsets are opaque.

    enabled_by: ClassVar[str]
    query_class: ClassVar[type[Query]]

    def __init__(self, tap: InterleavingTap) -> None:
        super().__init__(tap, schema=deepcopy(SCHEMA))
        self._owner = tap
        self.logger.addFilter(not_called_unhandled)

    @abstractmethod
    def credentials(self) -> Credentials: ...

    def get_records(self, context: Context | None) -> Iterable[dict[str, Any]]:
        """How `--test` and the SDK's dry runs get here. Records are written in bulk, so none is yielded."""
        self._owner.check_selection()
        self._owner.sync_together([self])
        return ()

    @contextmanager
    def reader(self, limits: Limits) -> Iterator[Reader]:
        with ExitStack() as stack:
            stack.enter_context(self.get_sync_timer())
            counter = stack.enter_context(self.get_record_counter())
            shaper = Shaper(self._columns(), self.stream_maps, self.config["omit_nulls"])
            yield Reader(
                name=self.name,
                client=stack.enter_context(closing(self._client())),
                query=self.query_class(self.config),
                position=self._position(),
                start_position=self.config["start_position"],
                limits=limits,
                output=Output(shaper, self._writer(stack), counter),
                logger=self.logger,
            )

    def _client(self) -> Client:
        hosts = Hosts.of(self.config["region"], self.config.get("api_url"))
        transport = Transport(timeout=connection.SILENCE_SECONDS)
        return Client(self.config["app_key"], hosts, self.credentials(), transport=transport)

    def _position(self) -> Position:
        bookmark = {} if self.replication_method == "FULL_TABLE" else self.stream_state
        return Position.load(self.name, bookmark, self.config)

    def _columns(self) -> set[str]:
        """Those selected. A catalog saved by an earlier release may also lack some."""
        return {name for name in self.effective_schema["properties"] if self.mask["properties", name]}

    def _writer(self, stack: ExitStack) -> Writer:
        if config := self.get_batch_config(self.config):
            counter = stack.enter_context(self.get_batch_counter())
            return stack.enter_context(closing(BatchWriter(config, f"{self.tap_name}--{self.name}", counter)))
        return RecordWriter()


class EventsStream(AirshipStream):
    name = "events"
    enabled_by = "access_token"
    query_class = EventsQuery

    def credentials(self) -> Credentials:
        return BearerToken(self.config["access_token"])


class ComplianceEventsStream(AirshipStream):
    name = "compliance_events"
    enabled_by = "master_secret"
    query_class = ComplianceQuery

    def credentials(self) -> Credentials:
        return MasterSecret(self.config["app_key"], self.config["master_secret"])


STREAMS = (EventsStream, ComplianceEventsStream)
