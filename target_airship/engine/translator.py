"""Records → the lines that are staged. This is the hot loop; it does no I/O."""

from collections import Counter
from collections.abc import Container, Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from airship_plugin.errors import listed
from target_airship.engine.keys import row_key
from target_airship.engine.spool import Source
from target_airship.input.layout import Layout
from target_airship.input.objects import Record
from target_airship.ledger.tables import KEYLESS, Verdict
from target_airship.rows.errors import BadRow, BadValue, Deleted, DeletedElsewhere, Ignored, Skip, Unsaid
from target_airship.rows.identifiers import digest
from target_airship.rows.screen import screen
from target_airship.rows.values import to_json
from target_airship.syncs.base import Kind, Sync

Lines = list[tuple[Any, ...]]

_VERDICTS: dict[type, Verdict] = {
    Skip: Verdict.SKIP,
    Deleted: Verdict.DELETE,
    DeletedElsewhere: Verdict.DELETE,
    Ignored: Verdict.IGNORE,
}


class Translation(NamedTuple):
    sendable: Lines
    others: Lines
    dropped: Counter[str]
    """By reason, the records that need no line."""
    deleted: int


class Translator:
    """Made anew for each layout of the stream."""

    def __init__(self, sync: Sync, layout: Layout, waiting: Container[str | None] = ()) -> None:
        """`waiting` has the keys that earlier runs left unsent."""
        self._sync = sync
        self._waiting = waiting
        self.binding = binding = sync.bind(layout)
        self._screen = screen(binding, sync.settings)
        self._read = sync.reader(binding)
        self.key = row_key(sync, binding)  # Last, when the binding has every field that the sync requires.
        self._column = binding.columns.get(binding.identifier, "")
        self._identify = sync.identifiers.get(binding.identifier)

    def translate(self, numbered: Iterable[tuple[int, Record]]) -> Translation:
        sendable: Lines = []
        others: Lines = []
        dropped: Counter[str] = Counter()
        deleted = 0
        screen, subject_of, key_of, read = self._screen, self._subject, self.key.of, self._read
        for seq, record in numbered:
            try:
                if screen:
                    screen(record)
                subject = subject_of(record)
                key = key_of(seq, record, subject)
                if not (lines := read(record, subject)):
                    raise self._why_nothing(record)
                for item, body, due_at, owner in lines:
                    sendable.append((seq, key, subject, item, body, due_at, owner))
            except (BadRow, Skip) as why:
                deleted += isinstance(why, Deleted)
                if line := self._unsendable(seq, record, why):
                    others.append(line)
                else:
                    dropped[str(why)] += 1
        return Translation(sendable, others, dropped, deleted)

    def is_blank(self, record: Record) -> bool:
        """Whether it names nobody, as the row that stands for an empty model does."""
        subject, key = self._what_is_known(0, record)
        return subject is None if self._identify else key is None

    def source(self, record: Record) -> Source:
        used = self.binding.used
        kept = {column: record[column] for column in record if column in used}
        return Source(kept, sorted(used - record.keys()), self._sync.mapped)

    def _why_nothing(self, record: Record) -> Skip:
        column = self.binding.columns.get(self._sync.items_field)
        if self._sync.mode == "upsert" and column and column not in record:
            return Unsaid("lacks the column, so changes nothing")
        return Skip("nothing to send")

    def _subject(self, record: Record) -> str:
        if not self._identify:
            return ""
        try:
            if (value := record.get(self._column)) is not None and (subject := self._identify(value)):
                return subject  # type: ignore[no-any-return]
        except BadValue as error:
            raise error.in_column(self._column) from None
        if self._sync.settings["skip_anonymous"]:
            # A message's key is noted all the same: gaining an identifier does not make its row new.
            raise (Skip if self._sync.is_message else Ignored)("no identifier")
        raise BadRow(f"Column `{self._column}` is empty. To pass over such rows, set `skip_anonymous: true`.")

    def _what_is_known(self, seq: int, record: Record) -> tuple[str | None, str | None]:
        subject = key = None
        with suppress(BadRow, Skip):
            subject = self._subject(record)
        if subject is not None or not self.key.is_natural:
            with suppress(BadRow):
                key = self.key.of(seq, record, subject or "")
        return subject, key

    def _unsendable(self, seq: int, record: Record, why: Exception) -> tuple[Any, ...] | None:
        """The record's line, if it needs one."""
        verdict = _VERDICTS.get(type(why), Verdict.REJECT)
        if isinstance(why, Unsaid) or (verdict >= Verdict.DELETE and self._sync.mode == "stream"):
            return None
        subject, key = self._what_is_known(seq, record)
        # Rows with one identifier need not be one row, so `where` comes first. But it does cancel a retry.
        if isinstance(why, Ignored | DeletedElsewhere) and self.key.is_natural:
            if key not in self._waiting:
                return None
            verdict = Verdict.IGNORE
        if verdict is Verdict.DELETE and (key is None or not record.keys() >= set(self.key.columns)):
            key, verdict = None, Verdict.REJECT
            why = BadRow(f"The row is deleted, but lacks part of its key ({listed(self.key.columns)}).")
        if key is None and verdict is not Verdict.REJECT:
            return None
        item = "" if key and verdict <= Verdict.SKIP and self._holds_its_place(subject) else None
        body = None if verdict is Verdict.REJECT else ""
        key = key or KEYLESS + digest(to_json(self.source(record).record))
        return seq, key, subject or "", item, body, 0, "", int(verdict), str(why).replace("\0", "")

    def _holds_its_place(self, subject: str | None) -> bool:
        """A row with nothing to send still keeps its user in the model, or its key from firing later."""
        sync = self._sync
        return sync.kind is Kind.ONCE or (
            sync.kind is Kind.PROFILE and subject is not None and sync.mode != "remove"
        )
