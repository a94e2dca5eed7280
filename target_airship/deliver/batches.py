"""Packing changes into as few requests as Airship's limits allow, without reordering any subject's."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from operator import attrgetter

from target_airship.model import Change, Order
from target_airship.syncs.base import RowSync

Batch = list[Change]

_MOST_CHARACTERS = 1024 * 1024  # Under Airship's 5 MiB even at four bytes a character.

_subject = attrgetter("subject")
_request = attrgetter("request")


def batches(changes: list[Change], sync: RowSync) -> Iterator[Batch]:
    """A subject's batches come in order, and far apart, so that others can be in flight between them."""
    repeats = sync.order is Order.AS_READ and len(set(map(_subject, changes))) < len(changes)
    for batch in _in_waves(changes, sync) if repeats else sync.regroup([*_in_any_order(changes, sync)]):
        yield from _small_enough(batch)


def _in_any_order(changes: list[Change], sync: RowSync) -> Iterator[Batch]:
    alike: dict[Hashable, Batch] = defaultdict(list)
    for share, change in zip(map(sync.share, changes), changes, strict=True):
        alike[share].append(change)
    for group in alike.values():
        size = sync.batch_size(group[0])
        yield from (group[start : start + size] for start in range(0, len(group), size))


def _in_waves(changes: list[Change], sync: RowSync) -> Iterator[Batch]:
    """A change joins its subject's last batch if it can, and otherwise one in the next wave."""
    waves: dict[int, list[Batch]] = defaultdict(list)
    filling: dict[tuple[int, Hashable], Batch] = {}
    subject, share, wave, size = None, object(), 0, 0
    batch: Batch = []
    ordered = sorted(changes, key=_subject)
    for change, wanted in zip(ordered, map(sync.share, ordered), strict=True):
        if wanted != share or len(batch) >= size or (wave and change.subject != subject):
            wave = wave + 1 if change.subject == subject else 0
            share, size = wanted, sync.batch_size(change)
            batch = filling.get((wave, share), [])
            if not 0 < len(batch) < size:
                batch = filling[wave, share] = []
                waves[wave].append(batch)
        batch.append(change)
        subject = change.subject
    return (batch for wave in sorted(waves) for batch in waves[wave])


def _small_enough(batch: Batch) -> Iterator[Batch]:
    if len(batch) > 1 and sum(map(len, map(_request, batch))) > _MOST_CHARACTERS:
        for half in halves(batch):
            yield from _small_enough(half)
    else:
        yield batch


def halves(batch: Batch) -> tuple[Batch, Batch]:
    return batch[: len(batch) // 2], batch[len(batch) // 2 :]
