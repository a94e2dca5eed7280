"""Everything that the tap takes from singer-sdk beyond its public hooks. A test pins each of them."""

import logging
from abc import abstractmethod
from collections.abc import Sequence
from types import FrameType

from singer_sdk import Stream, Tap
from singer_sdk.helpers._batch import BatchConfig, SDKBatchMessage

__all__ = ["BatchConfig", "InterleavingTap", "SDKBatchMessage", "not_called_unhandled"]


class InterleavingTap(Tap):
    signalled = False

    @abstractmethod
    def check_selection(self) -> None: ...

    @abstractmethod
    def sync_together(self, streams: Sequence[Stream]) -> None: ...

    def sync_all(self) -> None:  # type: ignore[misc]
        """The SDK runs one stream after another, and a stream that is followed never ends."""
        self.check_selection()
        selected = [stream for stream in self.streams.values() if stream.selected]
        for stream in selected:
            stream._write_schema_message()
        self.sync_together(selected)

    def _handle_termination(self, signum: int, frame: FrameType | None) -> None:
        """The SDK writes STATE and exits from wherever it was: mid-line, or with a batch unwritten."""
        self.signalled = True


def not_called_unhandled(record: logging.LogRecord) -> bool:
    """Under `--test` the SDK logs this about any failure, ahead of the failure's own message."""
    return not str(record.msg).startswith("An unhandled error occurred")
