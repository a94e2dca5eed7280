"""A window's records on disk, for those that turn out to need keeping."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import groupby
from tempfile import TemporaryFile

import msgspec
from isal import isal_zlib

from target_airship.input.objects import Record, lenient
from target_airship.rows.values import encode

_encode_lines = msgspec.json.Encoder(decimal_format="number").encode_lines


class Spool:
    """A chunk is some records with consecutive numbers, one a line."""

    def __init__(self) -> None:
        self._file = TemporaryFile()  # noqa: SIM115 (closed by `close`)
        self._first_seqs: list[int] = []
        self._ends = [0]
        self._lines = lru_cache(maxsize=2)(lambda index: self._read(index).split(b"\n"))

    def add(self, first_seq: int, records: Sequence[Record]) -> None:
        try:
            chunk = _encode_lines(records)
        except ValueError:  # One of them holds NaN.
            chunk = b"".join(encode(record) + b"\n" for record in records)
        self._append(first_seq, chunk)

    def get(self, seq: int) -> Record | None:
        if (index := bisect_right(self._first_seqs, seq) - 1) < 0:
            return None
        lines, place = self._lines(index), seq - self._first_seqs[index]
        return lenient.decode(lines[place].decode()) if place < len(lines) and lines[place] else None

    def packed(self, seqs: Iterator[int] | None) -> Iterator[tuple[int, bytes]]:
        """(first seq, chunk) for the ledger, with only these records, given in order; None for all of them."""
        if seqs is None:
            chunks = ((first, self._read(index)) for index, first in enumerate(self._first_seqs))
        else:
            by_chunk = groupby(seqs, lambda seq: bisect_right(self._first_seqs, seq) - 1)
            chunks = (self._only(index, set(wanted)) for index, wanted in by_chunk if index >= 0)
        return ((first, isal_zlib.compress(chunk, 1)) for first, chunk in chunks)

    def unpack(self, first_seq: int, packed: bytes) -> None:
        self._append(first_seq, isal_zlib.decompress(packed))

    def clear(self) -> None:
        self._file.seek(0)
        self._file.truncate()
        self._first_seqs, self._ends = [], [0]
        self._lines.cache_clear()

    def close(self) -> None:
        with suppress(OSError):  # Whatever it could not write is no longer wanted.
            self._file.close()

    def _append(self, first_seq: int, chunk: bytes) -> None:
        self._file.seek(self._ends[-1])
        self._ends.append(self._ends[-1] + self._file.write(chunk))
        self._first_seqs.append(first_seq)

    def _read(self, index: int) -> bytes:
        self._file.seek(self._ends[index])
        return self._file.read(self._ends[index + 1] - self._ends[index])

    def _only(self, index: int, seqs: set[int]) -> tuple[int, bytes]:
        first = self._first_seqs[index]
        return first, b"\n".join(
            line if seq in seqs else b"" for seq, line in enumerate(self._lines(index), first)
        )
