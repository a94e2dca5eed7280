"""The input that a sync has read and not yet acted on: all of it, or a moment's worth of an endless one."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import msgspec

from airship_plugin.errors import Failure
from target_airship.input.layout import DELETED_AT
from target_airship.input.objects import Record
from target_airship.input.stream import Stream, as_number
from target_airship.ledger.lines import Lines
from target_airship.ledger.problems import Problems
from target_airship.ledger.staged import Fate, Staged
from target_airship.ledger.sync_ledger import SyncLedger
from target_airship.model import Action, KeptRecord, Verdict, opts_in
from target_airship.rows.errors import BadRow
from target_airship.rows.values import encode
from target_airship.stage import kept
from target_airship.stage.spool import Spool
from target_airship.stage.translator import Numbered, Staging, Translation, Translator
from target_airship.state import SyncState
from target_airship.syncs.base import Sync, logger
from target_airship.syncs.notes import Notes
from target_airship.upgrading import old_reading


class Window:
    def __init__(
        self, sync: Sync, ledger: SyncLedger, state: SyncState, notes: Notes, staging: Staging, settings: str
    ) -> None:
        self._sync = sync
        self._ledger = ledger
        self._notes = notes
        self._state = state
        self.made_old_requests = old_reading.made_the_requests(sync, settings, state.rendered_under)
        self.stages_cancellations = has_problems = Problems(ledger).any_open()
        # A record replaces a kept one with its key, even if it fails `where` or the key has fired. Such records are
        # usually not staged, so they must be while the ledger keeps any.
        self._staging = (
            replace(staging, cancellations=True, only_unknown_keys=False) if has_problems else staging
        )
        self._translator: Translator | None = None
        self._logged: list[str] = []
        self._repeats_to_come: Counter[bytes] = Counter()

        self.staged = Staged(ledger, paged=staging.paged)
        self.spool = Spool()
        self.layout = state.layout
        self.first_seq = self.next_seq = Lines(ledger).next_seq(state.next_seq)
        self._signature: list[str] | None = None
        self._kept_signature: list[str] | None = None
        self.columns: set[str] = set()
        self.used: set[str] = set()
        self.dropped: Counter[str] = Counter()
        """By reason, the records that needed no line."""
        self.dropped_kept = 0
        self.known = 0
        """The records that were passed over because their key has fired."""
        self.has_partial_records = self.has_live_rows = self.is_empty_model = self.reads_differently = False

    @property
    def read(self) -> int:
        return self.next_seq - self.first_seq

    @property
    def signature(self) -> list[str] | None:
        """Of the keys of this run's records; None until there is one."""
        return self._kept_signature if self._signature is None else self._signature

    @property
    def translator(self) -> Translator:
        if not self._translator or self._translator.binding.layout is not self.layout:
            self._translator = Translator(self._sync, self.layout, self._notes, self._staging)
            if self.layout.declared:
                self._translator.binding.check()
        return self._translator

    @property
    def has_natural_key(self) -> bool:
        return bool(self._translator and self._translator.key.is_natural)

    @property
    def is_about_users(self) -> bool:
        return not self._translator or self._translator.binding.identifier == "named_user_id"

    def add(self, first_seq: int, records: list[Record]) -> None:
        translator = self.translator
        self._check_key(translator)
        lines = self.translate(
            translator, self._unknown(translator, self._without_repeats(enumerate(records, first_seq)))
        )
        if lines.sendable or lines.unsendable or lines.choices:
            self.spool.add(first_seq, records)
        self.has_live_rows |= translator.has_live_rows
        self._note(translator, records)
        if self._state.upgraded:
            self.reads_differently |= old_reading.differs(self._sync, translator.binding, records)

    def add_kept(
        self, records: Sequence[tuple[int, KeptRecord]], *, is_taken: bool, only_choices: bool = False
    ) -> dict[int, str | None]:
        """Stage what the present settings can read of them, under their old numbers. Returns those, with their keys.

        Records that are not taken are staged only to see whether later ones take their place.
        """
        stream = Stream("", msgspec.structs.replace(self.layout, declared=False))
        read = [*zip(records, stream.learn([each.record for _, each in records]), strict=True)]
        try:
            translator = Translator(
                self._sync, stream.layout, self._notes if is_taken else Notes(), self._staging
            )
        except Failure:
            return {}
        needed, origin = translator.binding.needed, self._sync.origin
        usable = [
            (seq, record) for (seq, each), record in read if each.record and kept.suits(each, needed, origin)
        ]
        for _, record in usable:
            record.update(
                {column: as_number(record[column]) for column in self.layout.decimals & record.keys()}
            )
        lines = translator.translate(usable)
        if only_choices:  # The rest of such a record was replaced by a later one, or had nothing to send.
            lines = Translation([], [], lines.choices, Counter())
        self.staged.add(lines.sendable, lines.unsendable, lines.choices)
        keys = {seq: translator.key_of(seq, record) for seq, record in usable}
        if translator.reads_choices:
            self._add_opt_outs(
                translator,
                [
                    (seq, record)
                    for (seq, each), record in read
                    if each.record and not each.rendered and seq not in keys and kept.suits(each, (), origin)
                ],
            )
        if self.made_old_requests or not is_taken:
            records = [
                (seq, each) for seq, each in records if each.asks_for_removal == origin.asks_for_removal
            ]
            keys |= {seq: self._add_rendered(seq, each, translator) for seq, each in records if each.rendered}
        if usable and is_taken:
            if not translator.key.columns and self.layout.from_singer:
                self._repeats_to_come.update(encode(record) for _, record in usable)
            self.dropped += lines.dropped
            self.dropped_kept += lines.dropped.total()
            self._note(translator, [record for _, record in usable])
        if keys:
            self._translator = self._translator or translator
            self._kept_signature = translator.key.signature(self._sync) if usable else None
        return keys

    def translate(self, translator: Translator, numbered: Numbered) -> Translation:
        lines = translator.translate(numbered)
        self.staged.add(lines.sendable, lines.unsendable, lines.choices)
        self.dropped += lines.dropped
        return lines

    def check_columns(self) -> None:
        """Plain JSON shows its columns only row by row, and a deleted row may show only its key."""
        if self.layout.declared or self.has_live_rows:
            binding = self.translator.binding
            binding.check()
            if binding.by_name != self._logged:
                self._logged = binding.by_name
                logger.info(
                    "%s: fields bound to columns of the same name: %s",
                    self._ledger.name,
                    ", ".join(self._logged),
                )

    def clear(self) -> None:
        self.staged.clear()
        self.spool.clear()
        self.dropped.clear()
        self.first_seq, self.known, self.dropped_kept, self.has_partial_records = self.next_seq, 0, 0, False

    def _add_opt_outs(self, translator: Translator, numbered: list[tuple[int, Record]]) -> None:
        """Of kept records that cannot be sent as they are. Their opt-outs go if a later record takes their place."""
        self.staged.add(
            (), (), [each for each in translator.translate(numbered).choices if not opts_in(each[-1])]
        )
        self.staged.note_recalled(
            [(seq, translator.key_of(seq, record), int(Fate.WAIT)) for seq, record in numbered]
        )

    def _add_rendered(self, seq: int, record: KeptRecord, translator: Translator) -> str:
        key, subject, action, _ = record.rendered[0]
        key = old_reading.key_now(translator, key, subject)
        if action is Action.REMOVE:
            self.staged.add(
                (), [(seq, key, subject, None, "", int(Verdict.DELETE), "deleted, with nothing to remove")]
            )
        else:
            self.staged.add(
                [(seq, key, who, *msgspec.structs.astuple(line)) for _, who, _, line in record.rendered], ()
            )
        return key

    def _without_repeats(self, numbered: Numbered) -> Numbered:
        """A tap sends again what a failed run left. With no key, only its content shows which record that is."""
        if not self._repeats_to_come:
            return numbered
        new = []
        for seq, record in numbered:
            if self._repeats_to_come[text := encode(record)]:
                self._repeats_to_come[text] -= 1
                self.dropped["a repeat of an unsent record"] += 1
            else:
                new.append((seq, record))
        return new

    def _unknown(self, translator: Translator, numbered: Numbered) -> Numbered:
        """Pass over the keys that have fired, without converting and staging their records."""
        key, is_same = translator.key, self._state.identity.get("key") == str(self.signature)
        if not (self._staging.only_unknown_keys and is_same) or key.is_natural or self._state.is_recording:
            return numbered
        numbered = list(numbered)
        try:
            keys = [key.of(seq, record, "") for seq, record in numbered]
        except BadRow:
            return numbered
        known = Lines(self._ledger).known_among(keys)
        unknown = [pair for pair, each in zip(numbered, keys, strict=True) if each not in known]
        self.known += len(numbered) - len(unknown)
        return unknown

    def _note(self, translator: Translator, records: list[Record]) -> None:
        binding = translator.binding
        self.columns.update(binding.layout.columns, binding.used)
        self.used |= binding.used
        if not self.has_partial_records and min(map(len, records)) < len(binding.layout.columns):
            used = {name for name in binding.used if name.lower() != DELETED_AT}
            self.has_partial_records = not all(used <= record.keys() for record in records)

    def _check_key(self, translator: Translator) -> None:
        signature, before = translator.key.signature(self._sync), self._signature
        if before is not None and signature != before and self.layout.from_singer:
            raise Failure(
                f"The stream's key changed from {before} to {signature} in mid-run. Fix it with `key`."
            )
        self._signature = signature
