"""Records → the lines that are staged. This is the hot loop; it does no I/O."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from target_airship.engine.keys import row_key
from target_airship.input.layout import Layout
from target_airship.input.objects import Record
from target_airship.ledger.tables import KEYLESS, Verdict
from target_airship.rows.errors import BadRow, BadValue, Deleted, Ignored, Skip
from target_airship.rows.identifiers import digest
from target_airship.rows.screen import screen
from target_airship.rows.values import to_json
from target_airship.syncs.base import Kind, Sync

Lines = list[tuple[Any, ...]]

_VERDICTS: dict[type, Verdict] = {Skip: Verdict.SKIP, Deleted: Verdict.DELETE, Ignored: Verdict.IGNORE}


class Translator:
    """Made anew for each layout of the stream."""

    def __init__(self, sync: Sync, layout: Layout) -> None:
        self._sync = sync
        self.binding = binding = sync.bind(layout)
        self.key = row_key(sync, binding)
        self._screen = screen(binding, sync.settings)
        self._read = sync.reader(binding)
        self._column = binding.columns.get(binding.identifier, "")
        self._identify = sync.identifiers.get(binding.identifier)

    def translate(self, numbered: Iterable[tuple[int, Record]]) -> tuple[Lines, Lines, Counter[str]]:
        """The lines to send, the other lines to stage, and the reasons of the records that need no line."""
        sendable: Lines = []
        others: Lines = []
        dropped: Counter[str] = Counter()
        add, screen, subject_of, key_of, read = (
            sendable.append,
            self._screen,
            self._subject,
            self.key.of,
            self._read,
        )
        for seq, record in numbered:
            try:
                if screen:
                    screen(record)
                subject = subject_of(record)
                key = key_of(record, subject)
                if not (lines := read(record, subject)):
                    raise Skip("nothing to send")
                for item, body, due_at, owner in lines:
                    add((seq, key, subject, item, body, due_at, owner))
            except (BadRow, Skip) as why:
                if line := self._unsendable(seq, record, why):
                    others.append(line)
                else:
                    dropped[str(why)] += 1
        return sendable, others, dropped

    def is_blank(self, record: Record) -> bool:
        """Whether it names nobody, as the row that stands for an empty model does."""
        subject, key = self._what_is_known(record)
        return subject is None if self._identify else key is None

    def source(self, record: Record) -> Record:
        """The record without the columns that the sync does not use."""
        return {column: value for column, value in record.items() if column in self.binding.used}

    def _subject(self, record: Record) -> str:
        if not self._identify:
            return ""
        try:
            if (value := record.get(self._column)) is not None and (subject := self._identify(value)):
                return subject  # type: ignore[no-any-return]
        except BadValue as error:
            raise error.in_column(self._column) from None
        if self._sync.settings["skip_anonymous"]:
            raise Ignored("no identifier")
        raise BadRow(f"Column `{self._column}` is empty. To pass over such rows, set `skip_anonymous: true`.")

    def _what_is_known(self, record: Record) -> tuple[str | None, str | None]:
        subject = key = None
        with suppress(BadRow, Skip):
            subject = self._subject(record)
        if subject is not None or not self.key.is_natural:
            with suppress(BadRow):
                key = self.key.of(record, subject or "")
        return subject, key

    def _unsendable(self, seq: int, record: Record, why: Exception) -> tuple[Any, ...] | None:
        if isinstance(why, Ignored | Deleted) and self._sync.mode == "stream":
            return None
        if isinstance(why, Ignored) and self.key.is_natural:  # Another row may have the same identifier.
            return None
        subject, key = self._what_is_known(record)
        verdict = _VERDICTS.get(type(why), Verdict.REJECT)
        body = None if verdict is Verdict.REJECT else ""
        if key is None and verdict is Verdict.DELETE:
            verdict, body, why = Verdict.REJECT, None, BadRow("The row is deleted, but lacks its key.")
        if key is None and verdict is not Verdict.REJECT:
            return None
        item = "" if key and verdict <= Verdict.SKIP and self._holds_its_place(subject) else None
        key = key or KEYLESS + digest(to_json(self.source(record)))
        return seq, key, subject or "", item, body, 0, "", int(verdict), str(why).replace("\0", "")

    def _holds_its_place(self, subject: str | None) -> bool:
        """A row with nothing to send still keeps its user in the model, or its key from firing later."""
        sync = self._sync
        return sync.kind is Kind.ONCE or (
            sync.kind is Kind.PROFILE and subject is not None and sync.mode != "remove"
        )
