"""Which staged lines are fresh: new to the ledger, or different from its own."""

from collections.abc import Iterator

import sqlalchemy as sa

from target_airship.ledger.database import Condition
from target_airship.ledger.lines import ERASED, Lines
from target_airship.ledger.scratch import fresh, neighbours, requested
from target_airship.ledger.staged import Staged
from target_airship.ledger.tables import Status, lines, problems
from target_airship.model import Novelty, Verdict


class Diff:
    """Each `find_…` fills the temporary table `fresh`, and returns its size."""

    def __init__(self, stored: Lines, staged: Staged) -> None:
        self._stored = stored
        self._db = stored.db
        self._staged = staged
        self._new = new = staged.c
        self._same_key = stored.mine & (lines.c.key == new.key)
        self.same_line = self._same_key & (lines.c.subject == new.subject) & (lines.c.item == new.item)
        self.is_fresh = new.id.in_(sa.select(fresh.c.id))
        self.is_to_send = self.is_fresh & (new.verdict <= Verdict.REJECT)

    def find_all(self) -> int:
        return self._find(self._new.verdict <= Verdict.REJECT)

    def find_changed(self, *, sent_after: int, resync: bool) -> int:
        """Those that Airship is not known to hold.

        A line has a `source` if Airship lets its value expire, so it counts as held only if sent after `sent_after`.
        """
        new = self._new
        is_same = (lines.c.body == new.body) & (lines.c.occurred >= new.occurred)
        is_current = lines.c.source.is_(None) | (lines.c.at > sent_after)
        is_held = (lines.c.status == Status.ACCEPTED) & is_same & is_current & sa.literal(not resync)
        has_place = (new.verdict == Verdict.SKIP) & (lines.c.status != Status.UNCERTAIN)
        return self._find(~sa.exists().where(self.same_line, is_held | has_place))

    def find_unfired(self) -> int:
        """Those whose key is new. The subject does not count: an event must not fire again for another user."""
        is_new = ~sa.exists().where(self._same_key, lines.c.status != Status.LAPSED)
        if self._stored.has_erased():
            is_new &= ~sa.exists().where(self._stored.mine, lines.c.key == self._erased_key())
        return self._find(is_new)

    def weigh_requests(self) -> None:
        """Note for each key whether any of its records asks anew. Call it before repeated keys are dropped."""
        new = self._new
        # A request is new if it is later than the stored one. If that gave no time, the time it was sent stands in.
        known_until = sa.case((lines.c.occurred > 0, lines.c.occurred), else_=lines.c.at)
        is_seen = (new.source == "") | self._db.contains(lines.c.source, new.source)
        covers = (lines.c.status != Status.LAPSED) & (known_until >= new.occurred)
        is_new = ~self._has_line(covers & (is_seen | lines.c.source.is_(None)))
        unseen = sa.func.aggregate_strings(sa.case((self._has_line(is_seen), ""), else_=new.source), "")
        each = sa.select(new.key, unseen, sa.func.max(sa.case((is_new, 1), else_=0)))
        self._db.fill(requested, each.where(new.verdict == Verdict.SEND).group_by(new.key))

    def find_requested(self, *, resync: bool) -> int:
        asks_anew = sa.exists().where(requested.c.key == self._new.key, requested.c.is_new >= int(not resync))
        return self._find(asks_anew | (self._new.verdict == Verdict.REJECT))

    def fingerprints(self, most_characters: int) -> sa.ColumnElement[str]:
        """Of every record that has asked for a staged line."""
        new = self._new
        known = sa.select(sa.func.substr(lines.c.source, 1, most_characters)).where(self.same_line)
        unseen = sa.select(requested.c.unseen).where(requested.c.key == new.key).scalar_subquery()
        every = unseen + new.source + sa.func.coalesce(known.scalar_subquery(), "")
        return sa.case((new.source != "", every))

    def novelty(self, *, by_key: bool) -> sa.ColumnElement[int]:
        """`by_key` takes a line for changed if its row had any line, and not only if it had this one."""
        if not self._stored.any():
            return sa.literal(int(Novelty.ADDED))
        has_lapsed = self._has_line(lines.c.status == Status.LAPSED)
        is_known = sa.exists().where(self._same_key) if by_key else self._has_line(sa.true())
        return sa.case((has_lapsed, Novelty.RETURNED), (is_known, Novelty.CHANGED), else_=Novelty.ADDED)

    def overtaken_retries(self, first_seq: int) -> Iterator[list[tuple[int, str, str]]]:
        """Pages of (ID, body, later bodies on a line each), for retries that a later row about their subject has
        passed. A kept record is passed by what was read after it, and one in the input by what follows it there."""
        new, follower, other = self._new, self._staged.table.alias(), neighbours.c
        was_problem = sa.exists().where(self._stored.ledger.owns(problems), problems.c.key == new.key)
        is_retry = self.is_fresh & (new.verdict == Verdict.SEND) & ((new.seq < first_seq) | was_problem)
        theirs = self._stored.mine & lines.c.subject.in_(sa.select(new.subject).where(is_retry))
        accepted = sa.select(*lines.c["subject", "item", "key", "body", "seq"]).where(
            theirs, lines.c.status == Status.ACCEPTED, lines.c.body != ""
        )
        if not (self._db.any(is_retry) and self._db.fill(neighbours, accepted)):
            return
        follows = sa.exists().where(follower.c.key == other.key, follower.c.seq > new.seq)
        is_later = sa.case((new.seq < first_seq, other.seq > new.seq), else_=follows)
        is_another_row = (other.subject == new.subject) & (other.item == new.item) & (other.key != new.key)
        query = sa.select(
            new.id, sa.func.min(new.body), sa.func.aggregate_strings(other.body, "\n")
        ).group_by(new.id)
        with self._db.transaction(writes=False):
            yield from map(list, self._db.scan(query.where(is_retry, is_another_row, is_later)))

    def leave_out(self, condition: Condition) -> None:
        """Of `fresh`, by a condition on the staged lines."""
        self._db.run(fresh.delete().where(fresh.c.id.in_(sa.select(self._new.id).where(condition))))

    def _find(self, differs: Condition) -> int:
        new = self._new
        counts = new.item.is_not(None) | (new.verdict == Verdict.REJECT)
        return self._db.fill(fresh, sa.select(new.id).where(counts, differs))

    def _has_line(self, condition: Condition) -> Condition:
        found: Condition = sa.exists().where(self.same_line, condition)
        if self._stored.has_erased():
            erased = self._stored.anonymous(self._new)
            same = (lines.c.key == erased["key"]) & (lines.c.item == erased["item"])
            found |= sa.exists().where(self._stored.mine, same, condition)
        return found

    def _erased_key(self) -> sa.ColumnElement[str]:
        return sa.literal(ERASED) + self._db.hashed(self._new.key)
