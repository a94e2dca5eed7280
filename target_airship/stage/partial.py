"""Completing partial records. Change capture leaves out large columns that did not change, so the last record for
a key may lack what an earlier one brought, and sending only the last would lose it."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice
from operator import itemgetter
from typing import Any

from target_airship.input.layout import DELETED_AT
from target_airship.input.objects import Record, lenient
from target_airship.ledger.problems import Problems
from target_airship.ledger.siblings import Siblings
from target_airship.ledger.sync_ledger import SyncLedger
from target_airship.model import Verdict
from target_airship.rows.values import to_json
from target_airship.stage import kept
from target_airship.stage.window import Window
from target_airship.syncs.base import Sync

_AT_A_TIME = 200


def complete(window: Window, sync: Sync, ledger: SyncLedger) -> None:
    """Call it when the repeated keys have been found."""
    siblings, problems, translator = Siblings(ledger, window.staged), Problems(ledger), window.translator

    def record_of(seq: int) -> Record | None:
        stored = problems.record_of(seq) if seq < window.first_seq else None
        return kept.decoded(stored).record if stored else window.spool.get(seq)

    # A JSON attribute is refreshed from its row's last record, which must therefore not lose it.
    with ledger.db.transaction(writes=False):
        stored = ((key, kept.decoded(source)) for key, source in siblings.sources())
        for lot in _lots(
            (key, 0, int(Verdict.SEND), to_json(each.record))
            for key, each in stored
            if kept.suits(each, (), sync.origin)
        ):
            siblings.add(lot)
    found = (
        (key, seq, verdict, to_json(record_of(seq) or {})) for seq, key, verdict in siblings.in_input_order()
    )
    for lot in _lots(found):
        siblings.add(lot)
    columns = {name for name in translator.binding.used if name.lower() != DELETED_AT}
    with ledger.db.transaction(writes=False):
        rows = (_completed(records, columns) for _, records in groupby(siblings.by_key(), itemgetter(0)))
        for lot in _lots(filter(None, rows)):
            siblings.add_merged(
                [(seq, to_json(kept.whole(record, window.columns, sync.origin))) for seq, record in lot]
            )
    siblings.unstage_merged()
    for page in siblings.merged():
        window.translate(translator, [(seq, kept.decoded(stored).record) for seq, stored in page])


def _completed(records: Iterable[Any], columns: set[str]) -> tuple[int, Record] | None:
    """The last of a key's records with what it lacks, if it lacks anything."""
    known: Record = {}
    last = None
    for _, seq, verdict, text in records:
        record = lenient.decode(text)
        inherited = (
            {}
            if verdict == Verdict.DELETE
            else {name: known[name] for name in (columns & known.keys()) - record.keys()}
        )
        last = (seq, record | inherited) if inherited else None
        if verdict == Verdict.DELETE:
            known = {}
        elif verdict != Verdict.REJECT:  # A bad value must not spoil the records after it.
            known = record | inherited
    return last


def _lots(items: Iterable[Any]) -> Iterator[list[Any]]:
    rest = iter(items)
    return ([*chain([first], islice(rest, _AT_A_TIME - 1))] for first in rest)
