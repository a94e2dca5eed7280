"""Which stored lines no record stands behind any more, and what Airship loses by that."""

from collections import Counter

import sqlalchemy as sa

from target_airship.ledger.database import Condition, columns
from target_airship.ledger.diff import Diff
from target_airship.ledger.lines import Lines, is_erased
from target_airship.ledger.scratch import gone, heirs, leaving, subjects
from target_airship.ledger.staged import Staged, keyless
from target_airship.ledger.tables import Effect, Status, lines, outbox
from target_airship.model import Action, Verdict

_EVER = 2**62
_LINE = ("key", "subject", "item")


def _same_holding(one: sa.FromClause, other: sa.FromClause) -> Condition:
    return (one.c.subject == other.c.subject) & (one.c.item == other.c.item)


class Departures:
    """A line is **gone** when its row has left or no longer has it. A **holding** is a subject, or one of its tags
    or subscriptions, and several rows can have the same. It is **leaving** when all its lines are gone."""

    def __init__(self, stored: Lines, staged: Staged, diff: Diff) -> None:
        self._stored = stored
        self._db = stored.db
        self._staged = staged
        self._new = staged.c
        self._diff = diff
        self.gone = 0

    def find(self, *, by_absence: bool, keys_since: int) -> None:
        """`keys_since` is the first record that was read under the present key."""
        new, db = self._new, self._db
        if not self._may_have_gone():
            return
        # A rejected row has not left, so its lines must stay. If it has no key, any line of its subject could be its
        # own, so all of those stay. If it has one, the same goes for the subject's lines from before the key changed.
        before = sa.func.max(sa.case((keyless(new.key), _EVER), else_=keys_since))
        is_rejected = new.verdict == Verdict.REJECT
        db.fill(subjects, sa.select(new.subject, before).where(is_rejected).group_by(new.subject))
        has_no_record = (
            ~sa.exists().where(self._diff.same_line).correlate(lines)
            & ~sa.exists().where(is_rejected, new.key == lines.c.key)
            & ~sa.exists().where(subjects.c.subject == lines.c.subject, lines.c.first_seq < subjects.c.seq)
        )
        spoken_of = lines.c.key.in_(sa.select(new.key).where(new.verdict != Verdict.IGNORE))
        if self._find(has_no_record if by_absence else spoken_of & has_no_record):
            is_gone = sa.exists().where(*(gone.c[name] == lines.c[name] for name in _LINE))
            theirs = sa.select(gone.c.subject)
            remaining = sa.select(lines.c.subject, lines.c.item).where(
                self._stored.mine, lines.c.subject.in_(theirs), ~is_gone
            )
            arriving = sa.select(new.subject, new.item).where(self._diff.is_fresh, new.subject.in_(theirs))
            db.fill(leaving, sa.except_(sa.select(gone.c.subject, gone.c.item), remaining, arriving))

    def find_keys(self) -> None:
        """For lines that are known by their key alone, of a whole model."""
        has_row = sa.exists().where(self._new.key == lines.c.key, self._new.verdict <= Verdict.SKIP)
        self._find(~has_row & ~is_erased)
        self._db.empty(leaving)

    def _find(self, condition: Condition) -> int:
        new = self._new
        row_seq = sa.func.max(lines.c.seq).over(partition_by=lines.c.key)
        is_live = sa.exists().where(new.key == lines.c.key, new.verdict <= Verdict.SKIP)
        parts = (
            *lines.c["subject", "item", "key", "body", "owner", "status", "first_seq"],
            row_seq,
            lines.c.at,
        )
        self.gone = self._db.fill(gone, sa.select(*parts, is_live).where(self._stored.mine, condition))
        return self.gone

    def _may_have_gone(self) -> bool:
        """False if every stored line has a staged one. Two counts show that much quicker than a search would."""
        if not (stored := self._stored.count()):
            return False
        has_place, table = self._new.item.is_not(None), self._staged.table
        unknown = self._db.count(
            table, has_place, self._diff.is_fresh, ~sa.exists().where(self._diff.same_line)
        )
        return self._db.count(table, has_place) - unknown != stored

    def leave_to(self, mirrors: dict[int, str]) -> Counter[str]:
        """Spare the holdings that these other syncs have. Returns how many, by their name."""
        spared: Counter[str] = Counter()
        for sync_id, name in mirrors.items() if self.gone else ():
            is_theirs = (lines.c.sync_id == sync_id) & lines.c.subject.in_(
                sa.select(leaving.c.subject).correlate(None)
            )
            theirs = sa.select(lines.c.subject, lines.c.item).where(is_theirs)
            spared[name] = self._db.run(leaving.delete().where(sa.tuple_(*leaving.c).in_(theirs)))
        return +spared

    def spare_all_but_the_replaced(self) -> None:
        """Leave in Airship what goes only because its row was deleted, and what a rejected row may hold."""
        if self.gone:
            is_replaced = sa.exists().where(_same_holding(gone, leaving), gone.c.is_live)
            self._db.run(
                leaving.delete().where(~is_replaced | leaving.c.subject.in_(sa.select(subjects.c.subject)))
            )

    def leave_to_opt_outs(self) -> None:
        """A deleted row's line goes only when its opt-out has arrived, since a retry may need it for the address."""
        if not self.gone:
            return
        is_consent = self._stored.ledger.owns(outbox) & (outbox.c.action == Action.CONSENT)
        unclaimed = sa.select(*gone.c[_LINE]).where(~sa.exists().where(_same_holding(gone, leaving)))
        is_last = is_consent & sa.tuple_(*outbox.c[_LINE]).in_(unclaimed)
        if self._db.run(outbox.update().where(is_last).values(effect=Effect.DROP)):
            theirs = sa.select(*outbox.c[_LINE]).where(is_consent, outbox.c.effect == Effect.DROP)
            self._db.run(gone.delete().where(sa.tuple_(*gone.c[_LINE]).in_(theirs)))

    def count_leaving(self, *, held_before: int = _EVER, only_of_live_rows: bool = False) -> int:
        if not self.gone:
            return 0
        counts = (gone.c.first_seq < held_before) & (gone.c.is_live if only_of_live_rows else sa.true())
        return self._db.count(leaving, sa.exists().where(_same_holding(gone, leaving), counts))

    def count_holdings(self, *, held_before: int = _EVER) -> int:
        held = sa.select(lines.c.subject, lines.c.item).where(
            self._stored.mine, lines.c.first_seq < held_before
        )
        return self._db.count(held.distinct().subquery())

    def count_keys(self, *, held_before: int) -> tuple[int, int]:
        """How many are gone, and how many there were."""
        count = self._db.count
        return count(gone, gone.c.first_seq < held_before), count(
            lines, self._stored.mine, lines.c.first_seq < held_before
        )

    def to_remove(self, *, even_if_never_sent: bool) -> sa.Subquery:
        """One gone line for each holding that is leaving."""
        was_sent = sa.true() if even_if_never_sent else gone.c.status != Status.RECORDED
        place = sa.func.row_number().over(partition_by=(gone.c.subject, gone.c.item), order_by=gone.c.key)
        ranked = (
            sa.select(gone, place.label("place"))
            .where(sa.exists().where(_same_holding(gone, leaving)), was_sent)
            .subquery()
        )
        return sa.select(ranked).where(ranked.c.place == 1).subquery()

    def find_heirs(self, *, trust: bool) -> Condition:
        """New lines for a holding whose old line is gone. Airship may have it, whatever becomes of their request.

        With `trust`, an heir to an accepted line needs no request. Returns the condition that says so.
        """
        if not self.gone:
            return sa.false()
        new = self._new
        is_same = (
            (gone.c.status == Status.ACCEPTED)
            & (gone.c.body == new.body)
            & (new.occurred == 0)
            & sa.literal(trust)
        )
        status = sa.func.min(sa.case((is_same, Status.ACCEPTED), else_=Status.UNCERTAIN))
        found = sa.select(new.id, status, sa.func.max(gone.c.at), sa.func.min(gone.c.first_seq)).group_by(
            new.id
        )
        is_new = self._diff.is_fresh & ~sa.exists().where(self._diff.same_line)
        self._db.fill(
            heirs,
            found.where(is_new, _same_holding(gone, self._staged.table), gone.c.status != Status.RECORDED),
        )
        return new.id.in_(sa.select(heirs.c.id).where(heirs.c.status == Status.ACCEPTED))

    def hand_over(self) -> None:
        """Store the heirs' lines."""
        if not self.gone:
            return
        new = self._new
        line = columns(new, *_LINE, "owner", "occurred", "seq")
        line |= {"sync_id": self._stored.ledger.id, "body": sa.func.coalesce(new.body, "")}
        line |= columns(heirs.c, "status", "at", "first_seq")
        self._db.insert(
            lines, line, self._staged.table.join(heirs, heirs.c.id == new.id), on_conflict=lambda _: {}
        )
        was_sent = sa.exists().where(_same_holding(gone, lines), gone.c.status != Status.RECORDED)
        never_sent = self._stored.mine & (lines.c.status == Status.RECORDED)
        self._db.run(lines.update().where(never_sent, was_sent).values(status=Status.UNCERTAIN))

    def forget(self, *, apart_from: sa.Subquery | None) -> None:
        """Drop the gone lines, apart from those that stay until Airship has accepted their removal."""
        if self.gone:
            dropped: sa.SelectBase = sa.select(*gone.c[_LINE])
            if apart_from is not None:
                dropped = sa.except_(sa.select(*gone.c[_LINE]), sa.select(*apart_from.c[_LINE]))
            self._db.run(lines.delete().where(self._stored.mine, sa.tuple_(*lines.c[_LINE]).in_(dropped)))
