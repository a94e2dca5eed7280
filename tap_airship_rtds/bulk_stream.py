"""What all of the tap's streams have in common: the tap reads them, and they write their records in bulk."""

from collections.abc import Iterable
from contextlib import ExitStack, closing
from typing import Any

from singer_sdk import Stream
from singer_sdk.helpers.types import Context

from tap_airship_rtds.batches import BatchWriter
from tap_airship_rtds.output import Writer
from tap_airship_rtds.records import RecordWriter
from tap_airship_rtds.sdk import InterleavingTap, not_called_unhandled


class BulkStream(Stream):
    def __init__(self, tap: InterleavingTap, schema: dict[str, Any], name: str | None = None) -> None:
        super().__init__(tap, schema, name)
        self._owner = tap
        self.logger.addFilter(not_called_unhandled)

    def get_records(self, context: Context | None) -> Iterable[dict[str, Any]]:
        """How `--test` and the SDK's dry runs get here. Records are written in bulk, so none is yielded."""
        self._owner.check_selection()
        self._owner.sync_together([self])
        return ()

    def _bookmark(self) -> dict[str, Any]:
        return {} if self.replication_method == "FULL_TABLE" else self.stream_state

    def _columns(self) -> set[str]:
        """Those selected. A catalog saved by an earlier release may also lack some."""
        return {name for name in self.effective_schema["properties"] if self.mask["properties", name]}

    def _writer(self, stack: ExitStack) -> Writer:
        if config := self.get_batch_config(self.config):
            counter = stack.enter_context(self.get_batch_counter())
            return stack.enter_context(closing(BatchWriter(config, f"{self.tap_name}--{self.name}", counter)))
        return RecordWriter()
