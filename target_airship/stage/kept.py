"""The records that the ledger keeps for a later run."""

from collections.abc import Collection, Iterable

import msgspec

from target_airship.input.objects import Record, lenient
from target_airship.model import KeptRecord


def decoded(stored: str) -> KeptRecord:
    return msgspec.convert(lenient.decode(stored), KeptRecord)


def whole(record: Record, columns: Iterable[str], origin: KeptRecord) -> KeptRecord:
    """An unsent record keeps every column, since the settings under which it finally goes may need any."""
    return msgspec.structs.replace(
        origin, record=record, absent=[name for name in columns if name not in record]
    )


def trimmed(kept: KeptRecord, used: Collection[str]) -> KeptRecord:
    """A rejected record may stay for long and is shown to people, so it keeps only the columns in use."""
    wanted = {name.lower() for name in used}
    record = {name: value for name, value in kept.record.items() if name.lower() in wanted}
    return msgspec.structs.replace(
        kept, record=record, absent=sorted(name for name in kept.absent if name.lower() in wanted)
    )


def suits(kept: KeptRecord, needed: Collection[str], origin: KeptRecord) -> bool:
    """Whether these settings can read it. What other stream maps made of a record is not the record."""
    known = {name.lower() for name in (*kept.record, *kept.absent)}
    is_alike = (kept.mapped, kept.asks_for_removal) == (origin.mapped, origin.asks_for_removal)
    return is_alike and {name.lower() for name in needed} <= known
