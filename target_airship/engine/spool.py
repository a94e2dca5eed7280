"""The window's records on disk, in case Airship rejects one and it has to be kept for a later run."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from tempfile import TemporaryFile
from typing import NamedTuple

from target_airship.input.objects import Record, lenient
from target_airship.rows.values import encode


class Source(NamedTuple):
    """What is kept of a rejected record."""

    record: Record
    """Without the columns that the sync did not use."""
    absent: list[str]
    """The columns in use that it lacked. What it held in any other column is not known."""
    mapped: dict[str, str]
    """The stream maps that it had been through."""

    @classmethod
    def of(cls, stored: str) -> "Source":
        return cls(*lenient.decode(stored))

    def suits(self, columns: set[str], mapped: dict[str, str]) -> bool:
        known = {name.lower() for name in (*self.record, *self.absent)}
        return mapped == self.mapped and {name.lower() for name in columns} <= known


class Spool:
    def __init__(self) -> None:
        self._file = TemporaryFile()  # noqa: SIM115 (closed by `close`)
        self._first_seqs: list[int] = []
        self._chunks: list[tuple[int, int, Callable[[Record], Source]]] = []
        self._size = 0
        self._load = lru_cache(maxsize=4)(self._read)

    def add(self, first_seq: int, records: Sequence[Record], trim: Callable[[Record], Source]) -> None:
        """`trim` is applied to a record only when it is asked for."""
        size = self._file.write(encode(records))
        self._first_seqs.append(first_seq)
        self._chunks.append((self._size, size, trim))
        self._size += size

    def get(self, seq: int) -> Source | None:
        if (index := bisect_right(self._first_seqs, seq) - 1) < 0:
            return None
        records, place = self._load(index), seq - self._first_seqs[index]
        return self._chunks[index][2](records[place]) if place < len(records) else None

    def clear(self) -> None:
        self._file.seek(0)
        self._file.truncate()
        self._first_seqs, self._chunks, self._size = [], [], 0
        self._load.cache_clear()

    def close(self) -> None:
        with suppress(OSError):  # Whatever it could not write is no longer wanted.
            self._file.close()

    def _read(self, index: int) -> list[Record]:
        start, size, _ = self._chunks[index]
        self._file.seek(start)
        return list(lenient.decode(self._file.read(size).decode()))
