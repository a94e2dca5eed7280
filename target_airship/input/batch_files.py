"""The records in the files of a BATCH message."""

import zlib
from collections.abc import Iterator
from functools import partial
from urllib.parse import unquote, urlsplit

from target_airship.input.blocks import BLOCK_BYTES
from target_airship.input.objects import BadInput, Objects, Record, TornInput


def batch_records(url: str, encoding: Record) -> Iterator[list[Record]]:
    import fsspec

    name = f"the batch file {urlsplit(url).path}"  # Without its query, which can hold a signature.
    if encoding.get("format") != "jsonl":
        raise BadInput(f"Cannot read {name}: set the tap's `batch_config.encoding.format` to `jsonl`.")
    compression = "gzip" if encoding.get("compression") == "gzip" else None
    objects = Objects(name)
    try:
        system, path = fsspec.core.url_to_fs(unquote(url) if url.startswith("file:") else url)
        with system.open(path, "rb", compression=compression) as file:
            for block in iter(partial(file.read, BLOCK_BYTES), b""):
                yield objects.feed(block)
        yield objects.feed(b"")
        objects.finish()
    except (OSError, EOFError, ImportError, ValueError, zlib.error, TornInput) as error:
        raise BadInput(f"Cannot read {name}: {error}") from None
