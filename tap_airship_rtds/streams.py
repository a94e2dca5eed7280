"""The two event streams: what tells them apart, and how each is wired to a reader."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from copy import deepcopy
from typing import ClassVar

from airship_client.client import Client
from airship_client.credentials import BearerToken, Credentials, MasterSecret
from airship_client.hosts import Hosts
from airship_client.transport import Transport
from tap_airship_rtds import connection
from tap_airship_rtds.bulk_stream import BulkStream
from tap_airship_rtds.output import Output
from tap_airship_rtds.position import Position
from tap_airship_rtds.queries import ComplianceQuery, EventsQuery, Query
from tap_airship_rtds.reader import Reader
from tap_airship_rtds.rows import SCHEMA
from tap_airship_rtds.sdk import InterleavingTap
from tap_airship_rtds.settings import Limits
from tap_airship_rtds.shaping import Shaper


class AirshipStream(BulkStream):
    primary_keys = ("id",)
    replication_key = "offset"
    is_sorted = True
    check_sorted = False  # Offsets are opaque.

    enabled_by: ClassVar[str]
    query_class: ClassVar[type[Query]]

    def __init__(self, tap: InterleavingTap) -> None:
        super().__init__(tap, deepcopy(SCHEMA))

    @abstractmethod
    def credentials(self) -> Credentials: ...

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
        return Position.load(self.name, self._bookmark(), self.config)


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
