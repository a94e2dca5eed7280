"""The input that a sync has read and not yet acted on: all of it, or a moment's worth in `stream` mode."""

import time
from collections import Counter

from airship_plugin.errors import Failure
from target_airship.engine.shortcut import Shortcut
from target_airship.engine.spool import Spool
from target_airship.engine.translator import Translator
from target_airship.input.layout import Layout
from target_airship.input.objects import Record, lenient
from target_airship.input.stream import Stream
from target_airship.ledger.account import Account, Memory
from target_airship.ledger.outbox import Outbox
from target_airship.ledger.staged import Staged
from target_airship.ledger.tables import Verdict
from target_airship.syncs.base import Kind, Sync, logger

_VERDICT = -2


class Window:
    def __init__(self, sync: Sync, label: str, stream: Stream, account: Account, memory: Memory) -> None:
        self._sync = sync
        self._label = label
        self.stream = stream
        self.staged = Staged(account, paged=sync.kind is Kind.LIST)
        self.spool = Spool()
        self.first_seq = self.next_seq = memory.next_seq
        self._shortcut = Shortcut(sync, account, memory)
        self.dropped: Counter[str] = Counter()
        self.is_empty_model = False
        self.key_signature: list[str] | None = None
        """Of the records read in this run; None until there is one."""
        self._translator: Translator | None = None
        self._has_live_rows = False
        self._logged: list[str] = []

    @property
    def read(self) -> int:
        return self.next_seq - self.first_seq

    def add(self, records: list[Record]) -> int:
        """Returns how many of them are rows."""
        translator = self._current()
        if self.stream.evidence.claims_empty and translator.is_blank(records[0]):
            self.is_empty_model = True
            return 0
        self._check_key(translator)
        numbered = self._shortcut.unfired(enumerate(records, self.next_seq), translator.key)
        sendable, others, dropped = translator.translate(numbered)
        self.staged.add(sendable, others)
        if sendable or others:
            self.spool.add(self.next_seq, records, translator.source)
        self.dropped += dropped
        self.next_seq += len(records)
        self._has_live_rows = self._has_live_rows or len(records) > sum(
            line[_VERDICT] == Verdict.DELETE for line in others
        )
        return len(records)

    def add_retries(self, outbox: Outbox, memory: Memory) -> None:
        """Rejected rows go in first, under their old numbers, so that any newer record replaces them."""
        stream, limit = Stream("", memory.layout), self._sync.retry_seconds
        for page in outbox.sources_to_retry(int(time.time()) - limit if limit else 0):
            seqs, sources = zip(*page, strict=True)
            records = stream.learn([lenient.decode(source) for source in sources])
            try:
                translator = Translator(self._sync, stream.layout)
            except Failure:  # The settings no longer fit the old columns.
                return
            if translator.key.signature == memory.key:
                sendable, others, _ = translator.translate(zip(seqs, records, strict=True))
                self.staged.add(sendable, others)

    def check_columns(self, *, more_may_come: bool) -> None:
        """Plain JSON shows its columns only row by row, and a deleted row may show only its key."""
        layout = self.stream.layout
        if layout.declared or self._has_live_rows:
            binding = self._current().binding
            binding.check(only_typos=more_may_come and not layout.declared)
            if binding.by_name != self._logged:
                self._logged = binding.by_name
                logger.info(
                    "%s: fields bound to columns of the same name: %s", self._label, ", ".join(self._logged)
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
            self._translator = Translator(self._sync, self.stream.layout)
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
