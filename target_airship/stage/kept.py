"""The records that the ledger keeps for a later run."""

from collections.abc import Collection, Iterable, Mapping

import msgspec

from target_airship.input.objects import Record, lenient
from target_airship.model import KeptRecord


def decoded(stored: str) -> KeptRecord:
    return msgspec.convert(lenient.decode(stored), KeptRecord)


def whole(record: Record, columns: Iterable[str], mapped: Mapping[str, str], stream: str) -> KeptRecord:
    """An unsent record keeps every column, since the settings under which it finally goes may need any."""
    return KeptRecord(record, [name for name in columns if name not in record], dict(mapped), stream)


def trimmed(kept: KeptRecord, used: Collection[str]) -> KeptRecord:
    """A rejected record may stay for long and is shown to people, so it keeps only the columns in use."""
    wanted = {name.lower() for name in used}
    record = {name: value for name, value in kept.record.items() if name.lower() in wanted}
    return msgspec.structs.replace(
        kept, record=record, absent=sorted(name for name in kept.absent if name.lower() in wanted)
    )


def suits(kept: KeptRecord, needed: Collection[str], mapped: Mapping[str, str]) -> bool:
    """Whether these settings can read it. What other stream maps made of a record is not the record."""
    known = {name.lower() for name in (*kept.record, *kept.absent)}
    return kept.mapped == mapped and {name.lower() for name in needed} <= known
