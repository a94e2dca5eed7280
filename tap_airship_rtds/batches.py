"""Records → JSON Lines files and BATCH messages."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from uuid import uuid4

from isal import igzip
from singer_sdk.metrics import Counter

from airship_plugin.errors import Failure
from tap_airship_rtds import stdout
from tap_airship_rtds.sdk import BatchConfig, SDKBatchMessage


class _Spool:
    """A batch grows on local disk, so that memory stays flat and the storage never holds half a file."""

    def __init__(self, gzipped: bool) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        # Even at its fastest level, the standard library's gzip would take longer than all else together.
        self._gzip = igzip.open(self._file, "wb") if gzipped else None  # type: ignore[no-untyped-call]
        self.count = 0

    def add(self, records: list[Any]) -> None:
        (self._gzip or self._file).write(stdout.encode_lines(records))
        self.count += len(records)

    def copy_to(self, destination: Any) -> None:
        if self._gzip:
            self._gzip.close()
        self._file.seek(0)
        shutil.copyfileobj(self._file, destination)

    def close(self) -> None:
        with self._file:
            if self._gzip:
                self._gzip.close()


class BatchWriter:
    def __init__(self, config: BatchConfig, file_prefix: str, counter: Counter) -> None:
        self._config = config
        self._prefix = (config.storage.prefix or "") + file_prefix
        self._counter = counter
        self._gzipped = config.encoding.compression == "gzip"
        self._spools: dict[str, _Spool] = {}

    def write(self, stream: str, records: list[Any]) -> None:
        while records:
            with self._explained():
                spool = self._spools[stream] = self._spools.get(stream) or _Spool(self._gzipped)
                room = self._config.batch_size - spool.count
                spool.add(records[:room])
            records = records[room:]
            if spool.count == self._config.batch_size:
                self._publish(stream)

    def flush(self) -> None:
        for stream in list(self._spools):
            self._publish(stream)

    def close(self) -> None:
        with self._explained():
            while self._spools:
                self._spools.popitem()[1].close()

    def _publish(self, stream: str) -> None:
        storage = self._config.storage
        name = f"{self._prefix}-{uuid4()}.json{'.gz' if self._gzipped else ''}"
        with self._explained():
            with storage.open(name, "wb") as file:
                self._spools[stream].copy_to(file)
            self._spools.pop(stream).close()
        message = SDKBatchMessage(stream, self._config.encoding, [storage.get_url(name)])
        stdout.MessageWriter().write_message(message)
        self._counter.increment()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Each storage back end has errors of its own.
            raise Failure(f"Cannot write a batch file: {error}. Check `batch_config.storage`.") from None
