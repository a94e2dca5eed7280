"""The input that a sync has read and not yet acted on: all of it, or a moment's worth in `stream` mode."""

import time
from collections import Counter
from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from airship_plugin.errors import Failure
from target_airship.engine import guards
from target_airship.engine.leftovers import Waiting, are_outdated
from target_airship.engine.shortcut import Shortcut
from target_airship.engine.spool import Source, Spool
from target_airship.engine.translator import Translator
from target_airship.input.layout import Layout
from target_airship.input.objects import Record
from target_airship.input.stream import Stream
from target_airship.ledger.account import Account, Memory
from target_airship.ledger.outbox import Outbox
from target_airship.ledger.staged import Staged
from target_airship.syncs.base import Kind, Sync, logger


class Window:
    def __init__(self, sync: Sync, label: str, stream: Stream, account: Account, memory: Memory) -> None:
        self._sync = sync
        self.label = label
        self.stream = stream
        self.staged = Staged(account, paged=sync.kind is Kind.LIST)
        self.spool = Spool()
        self.first_seq = self.next_seq = memory.next_seq
        self._waiting = Waiting(account, sync)
        self._shortcut = Shortcut(sync, account, memory, self._waiting)
        self.dropped: Counter[str] = Counter()
        self._is_empty_model = False
        self.key_signature: list[str] | None = None
        """Of the records read in this run; None until there is one."""
        self._translator: Translator | None = None
        self._has_live_rows = False
        self._logged: list[str] = []

    @property
    def read(self) -> int:
        return self.next_seq - self.first_seq

    @property
    def may_repeat_subjects(self) -> bool:
        return bool(self.read) and not self._current().key.is_natural

    def add(self, records: list[Record]) -> int:
        """Returns how many of them are rows."""
        translator = self._current()
        if self.stream.evidence.claims_empty and translator.is_blank(records[0]):
            self._is_empty_model = True
            return 0
        self._check_key(translator)
        numbered = self._shortcut.unfired(enumerate(records, self.next_seq), translator.key)
        lines = translator.translate(numbered)
        self.staged.add(lines.sendable, lines.others)
        if lines.sendable or lines.others:
            self.spool.add(self.next_seq, records, translator.source)
        self.dropped += lines.dropped
        self.next_seq += len(records)
        self._has_live_rows |= len(records) > lines.deleted
        return len(records)

    def add_retries(self, outbox: Outbox, memory: Memory) -> None:
        """Rejected rows go in first, under their old numbers, so that any newer record replaces them."""
        stream, limit, unfit = Stream("", replace(memory.layout, columns=())), self._sync.retry_seconds, 0
        is_outdated = are_outdated(self._sync, memory)  # That includes a retry that an outage cut short.
        for page in outbox.sources_to_retry(int(time.time()) - limit if limit else 0, also_due=is_outdated):
            sources = {seq: Source.of(stored) for seq, stored in page}
            unfit += len(page) - self._retry(sources, stream, memory.key)
        if unfit:
            logger.warning(
                "%s: %d rejected rows were stored without columns that the sync now uses, or under other stream "
                "maps, so cannot be retried until the tap sends them again. Run it with --full-refresh.",
                self.label,
                unfit,
            )

    def _retry(self, sources: dict[int, Source], stream: Stream, key: list[str] | None) -> int:
        records = stream.learn([source.record for source in sources.values()])
        try:
            translator = Translator(self._sync, stream.layout)
        except Failure:
            return 0
        needed, numbered = translator.binding.needed, zip(sources, records, strict=True)
        fit = (
            [pair for pair in numbered if sources[pair[0]].suits(needed, self._sync.mapped)]
            if translator.key.signature == key
            else []
        )
        lines = translator.translate(fit)
        self.staged.add(lines.sendable, lines.others)
        return len(fit)

    def drop_retries(self) -> None:
        """For when they were read under a key that no longer applies."""
        self.staged.drop_before(self.first_seq)

    def check_columns(self) -> None:
        """Plain JSON shows its columns only row by row, and a deleted row may show only its key."""
        if self.stream.layout.declared or self._has_live_rows:
            binding = self._current().binding
            binding.check()
            if binding.by_name != self._logged:
                self._logged = binding.by_name
                logger.info(
                    "%s: fields bound to columns of the same name: %s", self.label, ", ".join(self._logged)
                )

    def cut_off(self) -> str | None:
        return guards.cut_off(self.stream.evidence, self._sync, empty=self._is_empty_model)

    def unproven(self, *, trusted: bool) -> str | None:
        return guards.unproven(self.stream.evidence, self._sync, empty=self._is_empty_model, trusted=trusted)

    def missing_keys(self) -> str | None:
        """Such a row could be any event or message, sent or not."""
        if (
            not self.read
            or self._current().key.is_natural
            or not (rows := self.staged.rejected(keyless_only=True))
        ):
            return None
        return f"{rows:,} rows have no key. Give them one, or leave them out with `where`."

    def keep_last_of_each_key(self) -> int:
        """Returns how many records another one replaced."""
        if self._sync.mode == "stream" and not self._sync.stores_rows:  # Each record counts.
            return 0
        yields = bool(self.read and self._waiting) and self._current().key.is_natural
        overruled = self.staged.drop_ignored_beside_others(self.first_seq) if yields else 0
        return overruled + self.staged.keep_last_of_each_key(self.first_seq)

    def too_many_bad_rows(self, config: Mapping[str, Any], *, keyless_only: bool = False) -> str | None:
        if not (rejected := self.staged.rejected(keyless_only=keyless_only)):
            return None
        return guards.too_many_bad_rows(
            rejected, self.read - self.dropped.total() - self.staged.ignored(), config
        )

    def layout_or(self, remembered: Layout) -> Layout:
        return self.stream.layout if self.stream.layout.columns else remembered

    def clear(self) -> None:
        self.staged.clear()
        self.spool.clear()
        self.dropped.clear()
        self.first_seq = self.next_seq

    def _current(self) -> Translator:
        if not self._translator or self._translator.binding.layout is not self.stream.layout:
            self._translator = Translator(self._sync, self.stream.layout, self._waiting)
            if self.stream.layout.declared:
                self._translator.binding.check()
        return self._translator

    def _check_key(self, translator: Translator) -> None:
        signature, before = translator.key.signature, self.key_signature
        if before is not None and signature != before and self.stream.layout.from_singer:
            raise Failure(
                f"The stream's key changed from {before} to {signature} in mid-run. Fix it with `key`."
            )
        self.key_signature = signature
