"""In `remove` mode a row is a person's request, and they can make the same request again."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from target_airship.input.objects import Record
from target_airship.model import Line
from target_airship.rows import dates
from target_airship.rows.binding import Binding
from target_airship.rows.identifiers import comparable, digest
from target_airship.rows.values import to_json
from target_airship.syncs.base import RowReader

OCCURRED = {"occurred": dates.event_moment}

_FINGERPRINT_LENGTH = 12


def time_reader(binding: Binding) -> Callable[[Record], int]:
    """Gives a record's `occurred` in epoch seconds, or 0."""
    read = binding.fields(OCCURRED)
    return lambda record: max(1, int(when.timestamp())) if (when := read(record).get("occurred")) else 0


def as_requests(binding: Binding, read: RowReader) -> RowReader:
    """Each line gets its record's time or, for want of one, a fingerprint by which to know the record again."""
    read_time = time_reader(binding)

    def read_request(record: Record, subject: str) -> Sequence[Line]:
        source = "" if (occurred := read_time(record)) else _fingerprint(record)
        return [replace(line, occurred=occurred, source=source) for line in read(record, subject)]

    return read_request


def _fingerprint(record: Record) -> str:
    """Columns that start with an underscore are the tap's own, and change from run to run."""
    values = ((name.lower(), comparable(value)) for name, value in record.items() if name[:1] != "_")
    return digest(to_json(sorted(pair for pair in values if pair[1])))[:_FINGERPRINT_LENGTH] + " "
