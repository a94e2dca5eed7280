"""The files that a run writes. They hold users' data, so only their owner may read them."""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from airship_client.secrets import redact
from airship_plugin.errors import Failure
from target_airship.rows.values import respelt_nan, to_json


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class JsonLines:
    def __init__(self, setting: str, path: str, *, append: bool = True) -> None:
        """Opened at once, so that a wrong path is refused before any request."""
        self._setting = setting
        self._path = Path(path).expanduser()
        self._lock = threading.Lock()
        with self._explained():
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._file = open(  # noqa: SIM115 (closed by `close`)
                self._path, "a" if append else "w", buffering=1, encoding="utf-8", opener=_private
            )
            if _ends_mid_line(self._path):  # A full disk tore it, and it must not spoil the next line too.
                self._file.write("\n")

    def write(self, value: Any) -> None:
        self.write_all([respelt_nan(value, str)])

    def write_all(self, values: Iterable[Any]) -> None:
        with self._lock, self._explained():
            self._file.write(redact("".join(to_json(value) + "\n" for value in values)))

    def close(self) -> None:
        with suppress(OSError):  # Each line was flushed, so this could only repeat an error.
            self._file.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Failure(f"Cannot write `{self._setting}` ({self._path}): {error.strerror}.") from None


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _ends_mid_line(path: Path) -> bool:
    if not (path.is_file() and path.stat().st_size and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        file.seek(-1, os.SEEK_END)
        return file.read(1) != b"\n"
