"""Reading one declared table from Airship into Singer messages."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from singer_sdk.metrics import Counter

from airship_client.client import Client
from airship_client.errors import AirshipError, Denied
from airship_plugin.progress import progress
from tap_airship_rtds.bulk_stream import BulkStream
from tap_airship_rtds.rest import access
from tap_airship_rtds.rest.output import Record, TableOutput, VersionedWriter
from tap_airship_rtds.rest.periods import Coverage
from tap_airship_rtds.rest.table import Period, Table, Unreadable, Wanted
from tap_airship_rtds.sdk import InterleavingTap

_RECORDS_A_WRITE = 100


class RestStream(BulkStream):
    def __init__(self, tap: InterleavingTap, table: Table) -> None:
        super().__init__(tap, table.schema, table.name)
        self.primary_keys = table.key
        self.replication_key = table.dated_by
        self._table = table
        self._count = 0

    def read(self, save: Callable[[dict[str, Any]], None]) -> None:
        """`save` takes bookmarks by stream. Raises `Unreadable`."""
        with ExitStack() as stack:
            stack.enter_context(self.get_sync_timer())
            stack.enter_context(progress(self.logger, lambda: f"{self.name}: {self._count:,} records"))
            counter = stack.enter_context(self.get_record_counter())
            client = stack.enter_context(
                closing(access.client_for(self._table, self.config, self._signalled))
            )
            output = self._output(stack)
            for period, bookmarks in self._parts():
                self._copy(self._records(client, period), output, counter)
                if self.ABORT_AT_RECORD_COUNT:  # `--test` reads a sample, which must not pass for the whole.
                    break
                output.activate()
                save(bookmarks)
        self.logger.info("Read %s records of `%s`.", f"{self._count:,}", self.name)

    def _signalled(self) -> bool:
        return self._owner.signalled

    def _parts(self) -> Iterator[tuple[Period | None, dict[str, Any]]]:
        """Each period to read, with the bookmarks to save after it. A table without dates is one part."""
        if not (dated_by := self._table.dated_by):
            yield None, {}
            return
        now = datetime.now(UTC)
        coverage = Coverage.load(self._bookmark(), self.config, now)
        for period in coverage.periods_up_to(now):
            yield period, {self.name: coverage.bookmark(dated_by, period.end)}

    def _output(self, stack: ExitStack) -> TableOutput:
        # A batch file's records carry no version, so activating one would drop them all.
        is_versioned = not self._table.dated_by and not self.get_batch_config(self.config)
        writer = VersionedWriter(time.time_ns() // 10**6) if is_versioned else self._writer(stack)
        return TableOutput(self.stream_maps, self.config["omit_nulls"], writer)

    def _copy(self, records: Iterable[Record], output: TableOutput, counter: Counter) -> None:
        records = islice(records, self.ABORT_AT_RECORD_COUNT)
        while block := list(islice(records, _RECORDS_A_WRITE)):
            output.write(block)
            counter.increment(len(block))
            self._count += len(block)
        output.flush()

    def _records(self, client: Client, period: Period | None) -> Iterator[Record]:
        selected = self._columns()
        columns = [column for column in self._table.columns if column.name in selected]
        try:
            for item in self._table.fetch(client, Wanted(selected, period)):
                record = {column.name: column.value(item) for column in columns}
                if lacking := [name for name in self._table.key if record.get(name, "") is None]:
                    raise KeyError(lacking[0])
                yield record
        except Denied as error:
            raise Unreadable(f"{error}{access.advice(self._table, error, client)}") from None
        except AirshipError as error:
            raise Unreadable(str(error)) from None
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
            raise Unreadable(
                f"Airship listed an item of a shape that its specs do not allow ({error!r})."
            ) from None
