"""CSV files, read as they stream by."""

import csv
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, cast

from airship_sandbox.errors import Refusal
from airship_sandbox.routing import Call


def rows(call: Call) -> Iterator[list[str]]:
    with _opened(call) as file:
        # Not utf-8-sig: a BOM becomes part of the first cell, with what follows from that.
        text = io.TextIOWrapper(file, encoding="utf-8", newline="")
        try:
            yield from filter(None, csv.reader(text, strict=True))
        finally:
            text.detach()  # Or the wrapper would close the upload.


def count_rows(call: Call) -> int:
    """Counts line ends outside quotes, many times faster than reading the rows."""
    count, in_quotes, last = 0, False, b"\n"
    with _opened(call) as file:
        while block := file.read(1 << 20):
            parts = block.split(b'"')
            count += b"".join(parts[in_quotes::2]).count(b"\n")
            in_quotes ^= len(parts) % 2 == 0
            last = block[-1:]
    return count + (last != b"\n")


def encode(table: list[list[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(table)
    return text.getvalue().encode()


@contextmanager
def _opened(call: Call) -> Iterator[IO[bytes]]:
    if call.upload is None or not call.headers.get("Content-Type", "").startswith("text/csv"):
        raise Refusal(415, "The Content-Type must be text/csv.")
    call.upload.seek(0)
    zipped = call.headers.get("Content-Encoding") == "gzip"
    try:
        yield cast("IO[bytes]", gzip.GzipFile(fileobj=call.upload, mode="rb")) if zipped else call.upload
    except (csv.Error, UnicodeDecodeError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise Refusal(400, f"Could not read the CSV: {error}") from None
