"""Reading the input without blocking on it, so that signals and timers are heard while it is idle."""

import io
import os
import threading
from collections.abc import Iterator
from functools import partial
from queue import Empty, Queue
from typing import IO

from airship_plugin.errors import Failure

BLOCK_BYTES = 256 * 1024
IDLE_SECONDS = 0.05
_BLOCKS_AHEAD = 8


def blocks(file: IO[str]) -> Iterator[bytes]:
    """The input as it arrives, with an empty block for each moment in which nothing did."""
    arrived: Queue[bytes | OSError] = Queue(_BLOCKS_AHEAD)
    threading.Thread(target=_pump, args=(_read_later(file), arrived), daemon=True).start()
    while True:
        try:
            block = arrived.get(timeout=IDLE_SECONDS)
        except Empty:
            yield b""
            continue
        if isinstance(block, OSError):
            raise Failure(f"Cannot read the input: {block.strerror}.")
        if not block:
            return
        yield block


def _read_later(file: IO[str]) -> Iterator[bytes]:
    if isinstance(file, io.StringIO):
        return iter(lambda: file.read(BLOCK_BYTES).encode(), b"")
    # The thread can outlast the run, and must not go on to read whichever file next gets the descriptor's number.
    return _read_and_close(os.dup(file.fileno()))


def _read_and_close(descriptor: int) -> Iterator[bytes]:
    try:
        # Unbuffered: a thread that holds the buffer's lock would abort the interpreter's exit.
        yield from iter(partial(os.read, descriptor, BLOCK_BYTES), b"")
    finally:
        os.close(descriptor)


def _pump(read: Iterator[bytes], arrived: Queue[bytes | OSError]) -> None:
    try:
        for block in read:
            arrived.put(block)
        arrived.put(b"")
    except OSError as error:
        arrived.put(error)
