"""A sync's stored lines, and the changes to them that need no request."""

from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa

from target_airship.ledger.database import Condition, columns
from target_airship.ledger.scratch import kept
from target_airship.ledger.staged import Staged, keyless
from target_airship.ledger.sync_ledger import SyncLedger
from target_airship.ledger.tables import HAS_SOURCE, IS_DRIFTED, Status, lines, problems
from target_airship.model import Verdict

ERASED = "\n"
"""Starts the hashed key of an erased person's line. Real keys are printable."""

EXTRA = "(extra) "
"""Starts the key of a line that a repair added. No row has that key, so a whole model takes the line away."""

EVERY_LINE = sa.literal(True)
is_extra = (lines.c.key >= EXTRA) & (lines.c.key < EXTRA.replace(" ", "!"))
is_erased = (lines.c.key >= ERASED) & (lines.c.key < chr(ord(ERASED) + 1))

# Spelt as the partial indexes are, so that those are used.
has_source = sa.literal_column(HAS_SOURCE, sa.Boolean)
is_drifted = sa.literal_column(IS_DRIFTED, sa.Boolean)


class Lines:
    def __init__(self, ledger: SyncLedger, *, disowned: Condition | None = None) -> None:
        """Lines that are `disowned` are about to be forgotten, and count for nothing meanwhile."""
        self.ledger = ledger
        self.db = ledger.db
        self.mine: Condition = ledger.owns(lines) if disowned is None else ledger.owns(lines) & ~disowned

    def any(self) -> bool:
        return self.db.any(self.mine)

    def has_erased(self) -> bool:
        return self.db.any(self.mine, is_erased)

    def count(self) -> int:
        return self.db.count(lines, self.mine)

    def count_rows(self) -> int:
        """With the problems, which may have no line yet."""
        theirs = self.ledger.owns(problems)
        is_known = problems.c.key.is_not(None) & ~keyless(problems.c.key)
        keys = sa.union(
            sa.select(lines.c.key).where(self.mine), sa.select(problems.c.key).where(theirs, is_known)
        )
        return self.db.count(keys.subquery()) + self.db.count(problems, theirs, ~is_known)

    def next_seq(self, after_input: int) -> int:
        """The first number that is free. Kept records and a repair's lines take theirs outside any plan."""
        kept_last = sa.select(sa.func.max(problems.c.seq)).where(self.ledger.owns(problems))
        added_last = sa.select(sa.func.max(lines.c.seq)).where(self.mine, is_extra)
        ((*taken,),) = self.db.all(sa.select(kept_last.scalar_subquery(), added_last.scalar_subquery()))
        return max(after_input, *((last or 0) + 1 for last in taken))

    def known_among(self, keys: list[str]) -> set[str]:
        query = sa.select(lines.c.key).where(self.mine, self.db.among(lines.c.key, keys))
        return {key for (key,) in self.db.all(query)}

    def sources_sent_before(self, time: int) -> Iterator[list[tuple[int, str]]]:
        """Pages of (seq, source), apart from the rows that have a problem to retry."""
        is_retried = sa.exists().where(
            self.ledger.owns(problems), problems.c.key == lines.c.key, problems.c.record.is_not(None)
        )
        due = sa.select(lines.c.seq, sa.func.max(lines.c.source)).group_by(lines.c.seq)
        if self.db.fill(kept, due.where(self.mine, has_source, lines.c.at <= time, ~is_retried)):
            yield from self.db.pages(sa.select(kept), tuple[int, str], bulky=kept.c.record)

    def note(self, staged: Staged, condition: Condition, now: int, **values: Any) -> int:
        """Store staged lines that were not sent, unless the ledger has them."""
        new = staged.c
        line = columns(new, "key", "subject", "item", "owner", "occurred", "seq")
        line |= {
            "sync_id": self.ledger.id,
            "first_seq": new.seq,
            "status": Status.RECORDED,
            "at": now,
        } | values
        has_line = new.item.is_not(None) & condition
        # In key order, so that the table's pages are filled one after another.
        return self.db.insert(lines, line, staged.table, has_line, order=[new.key], on_conflict=lambda _: {})

    def anonymous(self, line: Any) -> dict[str, Any]:
        """A line's columns, with nothing readable left in them."""
        hashed = self.db.hashed
        return {
            "key": sa.literal(ERASED) + hashed(line.key),
            "item": hashed(line.subject + "\t" + line.item),
            "subject": "",
            "owner": "",
        }

    def lapse(self, staged: Staged) -> None:
        """Note the rows that fail `where`, so that they act again when they match."""
        failing = sa.select(staged.c.key).where(staged.c.verdict == Verdict.IGNORE)
        theirs: Condition = lines.c.key.in_(failing)
        if self.has_erased():
            theirs |= lines.c.key.in_(
                failing.with_only_columns(sa.literal(ERASED) + self.db.hashed(staged.c.key))
            )
        self.db.run(
            lines.update()
            .where(self.mine, lines.c.status != Status.LAPSED, theirs)
            .values(status=Status.LAPSED)
        )

    def adopt_fingerprints(
        self, staged: Staged, fingerprints: sa.ColumnElement[str], unchanged: Condition
    ) -> None:
        """Give a fingerprint to each line that has none.

        Such a line has nothing to compare its row with, so the row counts as unchanged. Storing the row's fingerprint
        now lets a later run see a change.
        """
        new = staged.c
        if self.db.any(self.mine, lines.c.source.is_(None)) and self.db.any(new.source != ""):
            has_none = sa.exists().where(self.mine, lines.c.key == new.key, lines.c.source.is_(None))
            line = columns(new, "key", "subject", "item", "owner", "occurred", "seq")
            line |= {"sync_id": self.ledger.id, "first_seq": 0, "status": 0, "at": 0, "source": fingerprints}
            is_stored = sa.exists().where(
                self.mine, *(lines.c[name] == new[name] for name in ("key", "subject", "item"))
            )
            self.db.insert(
                lines,
                line,
                staged.table,
                has_none,
                is_stored,
                unchanged,
                on_conflict=lambda found: {"source": found.source},
            )

    def forget_keys(self, keys: sa.SelectBase) -> None:
        self.db.run(lines.delete().where(self.mine, lines.c.key.in_(keys)))

    def forget_disowned(self) -> None:
        self.db.run(lines.delete().where(self.ledger.owns(lines), ~self.mine))

    def forget_older_than(self, time: int, *, from_seq: int) -> None:
        self.db.run(lines.delete().where(self.mine, lines.c.at < time, lines.c.seq >= from_seq))
