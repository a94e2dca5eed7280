"""Keeping records the moment that they are read, for a tap that tells its database they are delivered by then."""

from collections.abc import Callable, Mapping
from contextlib import suppress

from airship_plugin.errors import Failure
from target_airship.input.layout import Layout
from target_airship.input.objects import Record
from target_airship.ledger.problems import Problems
from target_airship.ledger.suppressions import Suppressions
from target_airship.ledger.sync_ledger import SyncLedger
from target_airship.model import Standing
from target_airship.rows.binding import Binding
from target_airship.rows.errors import BadRow
from target_airship.rows.screen import screen
from target_airship.rows.values import Converter, to_json
from target_airship.stage import kept
from target_airship.stage.translator import Numbered
from target_airship.syncs.base import Sync
from target_airship.syncs.notes import Notes


class Safekeeping:
    def __init__(self, ledger: SyncLedger, sync: Sync, *, run: str, settings: str) -> None:
        self._ledger = ledger
        self._sync = sync
        self._run = run
        self._settings = settings

    def keep(self, layout: Layout, numbered: Numbered) -> None:
        """As unsent rows. It works even if the settings do not fit the stream, which is when it matters most."""
        ledger, sync, binding = self._ledger, self._sync, _bound(self._sync, layout)
        is_user = not binding or binding.identifier == "named_user_id"
        subject_of = _reader(binding, binding.identifier if binding else "", sync.identifiers)
        owner_of = _reader(None if is_user else binding, "named_user_id", sync.fields)
        found = [(seq, (subject_of(record), owner_of(record)), record) for seq, record in numbered]
        erased = set()
        # An erased person's records are not kept, unless they may be opt-outs or unsubscribes, which must be sent.
        if not sync.removals_are_objections:
            erased = Suppressions(ledger.db, ledger.app_key).among(
                {who for _, who, _ in found}, is_user=is_user
            )
        columns = {*layout.columns, *(binding.used if binding else ())}
        rows = [
            (seq, *who, to_json(kept.whole(record, columns, sync.origin)))
            for seq, who, record in found
            if who not in erased
        ]
        with ledger.db.transaction():
            Problems(ledger).keep(rows, run=self._run, settings=self._settings)

    def interrupt(self, *, from_seq: int) -> None:
        with self._ledger.db.transaction():
            Problems(self._ledger).mark(Standing.INTERRUPTED, from_seq=from_seq)


def _bound(sync: Sync, layout: Layout) -> Binding | None:
    """With every column that the sync would read, whether or not the stream has it."""
    binding = None
    with suppress(Failure):
        screen(binding := sync.bind(layout), sync.settings)
        sync.reader(binding, Notes())
    return binding


def _reader(
    binding: Binding | None, field: str, converters: Mapping[str, Converter]
) -> Callable[[Record], str]:
    column = binding.columns.get(field) if binding else None

    def read(record: Record) -> str:
        with suppress(BadRow):
            if column and (value := record.get(column)) is not None:
                return converters[field](value) or ""
        return ""

    return read
