"""Records → the lines that are staged. This is the hot loop; it does no I/O."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from msgspec.structs import astuple

from airship_plugin.errors import listed
from target_airship.input.layout import Layout
from target_airship.input.objects import Record
from target_airship.model import KEYLESS, Verdict, opts_in
from target_airship.rows.binding import Binding
from target_airship.rows.errors import (
    Anonymous,
    BadRow,
    BadValue,
    Deleted,
    DeletedElsewhere,
    Ignored,
    Skip,
    Unsaid,
)
from target_airship.rows.identifiers import digest
from target_airship.rows.screen import screen
from target_airship.rows.values import to_json
from target_airship.stage.keys import Key
from target_airship.syncs.base import Sync
from target_airship.syncs.notes import Notes

Rows = list[tuple[Any, ...]]
Numbered = Iterable[tuple[int, Record]]

_VERDICTS: dict[type, Verdict] = {
    Skip: Verdict.SKIP,
    Deleted: Verdict.DELETE,
    DeletedElsewhere: Verdict.DELETE,
    Ignored: Verdict.IGNORE,
    Anonymous: Verdict.IGNORE,
}


@dataclass(frozen=True)
class Staging:
    """What a strategy needs to have staged."""

    key: Callable[[Sync, Binding], Key]
    departures: bool = True
    """The records that are deleted or fail `where`."""
    lapses: bool = False
    """Even those that fail `where` under a natural key, which may be some other row of the same person."""
    cancellations: bool = False
    """Every deleted or failing record that has a key, since it may take the place of a kept one."""
    place_for_key: bool = False
    """A line for a row with nothing to send, so that its key does not fire later."""
    place_for_anonymous: bool = False
    """The same for a row with no identifier, so that gaining one does not make it new."""
    place_for_subject: bool = False
    """A line for a row with nothing to send, so that its subject stays in the model."""
    absent_items_are_unknown: bool = False
    """Nothing for a record that lacks the column of tags or lists, which does not say that it has none."""
    only_unknown_keys: bool = False
    """Nothing for a row whose key the ledger has, which is most of a full table on every run."""
    paged: bool = False
    """The staged lines are read back page by page, to write a file."""


class Translation(NamedTuple):
    """Rows for the columns of `ledger.staged`."""

    sendable: Rows
    unsendable: Rows
    choices: Rows
    dropped: Counter[str]
    """By reason, the records that need no line."""


class Translator:
    """Made anew for each layout of the stream."""

    def __init__(self, sync: Sync, layout: Layout, notes: Notes, staging: Staging) -> None:
        self._sync = sync
        self._staging = staging
        self.binding = binding = sync.bind(layout)
        self._screen = screen(binding, sync.settings)
        self._read = sync.reader(binding, notes)
        self._read_choices = sync.choice_reader(binding)
        self.reads_choices = bool(self._read_choices)
        # The key is made from the binding's columns, so it comes after the readers, which bind the required fields.
        self.key = staging.key(sync, binding)
        self._column = binding.columns.get(binding.identifier, "")
        self._identify = sync.identifiers.get(binding.identifier)
        self.has_live_rows = False

    def translate(self, numbered: Numbered) -> Translation:
        found = Translation([], [], [], Counter())
        screen, subject_of, key_of, read = self._screen, self._subject, self.key.of, self._read
        add, has_choices = found.sendable.append, self.reads_choices
        for seq, record in numbered:
            try:
                if screen:
                    screen(record)
                subject = subject_of(record)
                key = key_of(seq, record, subject)
                if not (lines := read(record, subject)):
                    raise self._why_nothing(record)
                for line in lines:
                    add((seq, key, subject, *astuple(line)))
                if has_choices:
                    found.choices.extend(self._choices(seq, record, key, subject))
            except (BadRow, Skip) as why:
                self._set_aside(seq, record, why, found)
        self.has_live_rows |= bool(found.sendable)
        return found

    def key_of(self, seq: int, record: Record) -> str | None:
        return self._what_is_known(seq, record)[1]

    def is_blank(self, record: Record) -> bool:
        """Whether it names nobody, as the row that stands for an empty model does."""
        subject, key = self._what_is_known(0, record)
        return subject is None if self._identify else key is None

    def _why_nothing(self, record: Record) -> Skip:
        column = self.binding.columns.get(self._sync.items_field)
        if self._staging.absent_items_are_unknown and column and column not in record:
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
            raise (Skip if self._staging.place_for_anonymous else Anonymous)("no identifier")
        raise BadRow(f"Column `{self._column}` is empty. To pass over such rows, set `skip_anonymous: true`.")

    def _what_is_known(self, seq: int, record: Record) -> tuple[str | None, str | None]:
        subject = key = None
        with suppress(BadRow, Skip):
            subject = self._subject(record)
        if subject is not None or not self.key.is_natural:
            with suppress(BadRow):
                key = self.key.of(seq, record, subject or "")
        return subject, key

    def _choices(self, seq: int, record: Record, key: str, subject: str) -> Sequence[tuple[Any, ...]]:
        return (
            [(seq, key, *each) for each in self._read_choices(record, subject)] if self._read_choices else ()
        )

    def _set_aside(self, seq: int, record: Record, why: Exception, found: Translation) -> None:
        """A record with nothing to send may still need a line, to say that its row is bad or has left."""
        verdict, staging = _VERDICTS.get(type(why), Verdict.REJECT), self._staging
        self.has_live_rows |= verdict is not Verdict.DELETE
        # Under a natural key, several rows of one person share a key. A deleted row that fails `where` may thus not
        # be the row that was synced, so it is ignored and removes nothing.
        if isinstance(why, DeletedElsewhere) and self.key.is_natural:
            verdict = Verdict.IGNORE
        is_foreign = verdict is Verdict.IGNORE and self.key.is_natural and not staging.lapses
        is_unwanted = is_foreign or (verdict >= Verdict.DELETE and not staging.departures)
        needs_no_line = isinstance(why, Unsaid) or (is_unwanted and not staging.cancellations)
        if needs_no_line and not self._read_choices:
            found.dropped[str(why)] += 1
            return
        subject, key = self._what_is_known(seq, record)
        if (
            verdict is Verdict.DELETE
            and staging.departures
            and (key is None or not record.keys() >= set(self.key.columns))
        ):
            key, verdict = None, Verdict.REJECT
            why = BadRow(f"The row is deleted, but lacks part of its key ({listed(self.key.columns)}).")
        has_place = verdict <= Verdict.SKIP and (
            staging.place_for_key or (staging.place_for_subject and subject)
        )
        item = "" if key and has_place else None
        if key is None and verdict is Verdict.REJECT:
            key = KEYLESS + digest(to_json(self._sync.keep(self.binding, record).record))
        # Its opt-outs count, whatever else is the matter with it.
        if type(why) is not Ignored:
            choices = self._choices(seq, record, key or subject or "", subject or "")
            found.choices.extend(each for each in choices if not opts_in(each[-1]))
        if needs_no_line or key is None:
            found.dropped[str(why)] += 1
        else:
            found.unsendable.append(
                (seq, key, subject or "", item, self._owner(record), int(verdict), str(why).replace("\0", ""))
            )

    def _owner(self, record: Record) -> str:
        """So that a rejected row about a channel is erased with its user."""
        if self.binding.identifier != "named_user_id" and (
            column := self.binding.columns.get("named_user_id")
        ):
            with suppress(BadRow):
                return self._sync.fields["named_user_id"](record.get(column) or "") or ""
        return ""
