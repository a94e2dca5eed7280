"""Standard output: whole lines, at once, or a clear failure."""

import os
import select
import sys
from contextlib import suppress

import msgspec
from singer_sdk.singerlib import Message
from singer_sdk.singerlib.encoding.base import GenericSingerWriter

from airship_plugin.errors import Failure

_PIPE_BYTES = 2**20

encode_lines = msgspec.json.Encoder(enc_hook=str, decimal_format="number").encode_lines


class MessageWriter(GenericSingerWriter[bytes, Message]):
    """Sends the SDK's own messages the same way as records."""

    def serialize_message(self, message: Message) -> bytes:
        return encode_lines([message.to_dict()])

    def write_message(self, message: Message) -> None:
        write(self.format_message(message))


def write(lines: bytes) -> None:
    if sys.stdout is None:  # How Python shows that it was closed before the program began.
        raise Failure("Cannot write to standard output: it is closed. Send it to a target or a file.")
    rest = memoryview(lines)
    try:
        while rest:  # When unbuffered, as under Meltano, a signal cuts a write short.
            rest = rest[sys.stdout.buffer.write(rest) :]
        sys.stdout.buffer.flush()
    except OSError as error:
        raise _lost("its reader has gone" if isinstance(error, BrokenPipeError) else error.strerror) from None


def check_open() -> None:
    """Notices a closed pipe while there is nothing to write to it."""
    with suppress(OSError, AttributeError):  # Not a real file, or a system without `poll`.
        poller = select.poll()
        poller.register(sys.stdout, select.POLLERR | select.POLLHUP)
        if any(events & (select.POLLERR | select.POLLHUP) for _, events in poller.poll(0)):
            raise _lost("its reader has gone")


def widen_pipe() -> None:
    """Lets a whole block into the pipe at once, so that the tap and its target work side by side."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):  # Not a pipe.
            fcntl.fcntl(sys.stdout, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)


def _lost(why: str | None) -> Failure:
    # Python flushes standard output once more as it exits, and would print that second error.
    with suppress(OSError), open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), sys.stdout.fileno())
    return Failure(f"Cannot write to standard output: {why}. The next run resumes from the last saved STATE.")
