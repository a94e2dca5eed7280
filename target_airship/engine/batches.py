"""Packing entries into as few requests as Airship's limits allow, without reordering any subject's."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from operator import attrgetter

from target_airship.syncs.base import Entry, Kind, RowSync

Batch = list[Entry]

_MOST_CHARACTERS = 1024 * 1024  # Under Airship's 5 MiB even at four bytes a character.

_subject = attrgetter("subject")
_body = attrgetter("body")


def is_ordered(sync: RowSync) -> bool:
    """The changes to one subject's memberships are about different items, or are the same change."""
    return sync.kind is not Kind.MEMBERSHIP


def batches(entries: list[Entry], sync: RowSync) -> Iterator[Batch]:
    """A subject's batches come in order, and far apart, so that others can be in flight between them."""
    repeats = is_ordered(sync) and len(set(map(_subject, entries))) < len(entries)
    for batch in _in_waves(entries, sync) if repeats else _in_any_order(entries, sync):
        yield from _small_enough(batch)


def _in_any_order(entries: list[Entry], sync: RowSync) -> Iterator[Batch]:
    alike: dict[Hashable, Batch] = defaultdict(list)
    for share, entry in zip(map(sync.share, entries), entries, strict=True):
        alike[share].append(entry)
    for group in alike.values():
        size = sync.batch_size(group[0])
        yield from (group[start : start + size] for start in range(0, len(group), size))


def _in_waves(entries: list[Entry], sync: RowSync) -> Iterator[Batch]:
    """An entry joins its subject's last batch if it can, and otherwise one in the next wave."""
    waves: dict[int, list[Batch]] = defaultdict(list)
    filling: dict[tuple[int, Hashable], Batch] = {}
    subject, share, wave, size = None, object(), 0, 0
    batch: Batch = []
    for entry in sorted(entries, key=_subject):
        wanted = sync.share(entry)
        fits = wanted == share and len(batch) < size
        if not fits or (wave and entry.subject != subject):
            wave = wave + 1 if entry.subject == subject else 0
            share, size = wanted, sync.batch_size(entry)
            batch = filling.get((wave, share), [])
            if not 0 < len(batch) < size:
                batch = filling[wave, share] = []
                waves[wave].append(batch)
        batch.append(entry)
        subject = entry.subject
    return (batch for wave in sorted(waves) for batch in waves[wave])


def _small_enough(batch: Batch) -> Iterator[Batch]:
    if len(batch) > 1 and sum(map(len, map(_body, batch))) > _MOST_CHARACTERS:
        for half in halves(batch):
            yield from _small_enough(half)
    else:
        yield batch


def halves(batch: Batch) -> tuple[Batch, Batch]:
    return batch[: len(batch) // 2], batch[len(batch) // 2 :]
