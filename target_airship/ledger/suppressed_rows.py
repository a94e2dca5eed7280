"""Holding a window's fresh lines against the suppressions."""

import sqlalchemy as sa

from target_airship.ledger.database import Condition
from target_airship.ledger.diff import Diff
from target_airship.ledger.lines import Lines
from target_airship.ledger.scratch import suppressed
from target_airship.ledger.staged import Staged
from target_airship.ledger.suppressions import Suppressions
from target_airship.ledger.sync_ledger import SyncLedger
from target_airship.ledger.tables import outbox, problems, suppressions
from target_airship.model import Action, Verdict

SUPPRESSED = "suppressed: the person was erased"


class SuppressedRows:
    """Unchanged lines need no look, since an erasure deletes the person's lines."""

    def __init__(self, ledger: SyncLedger, staged: Staged, diff: Diff, *, is_user: bool) -> None:
        self._ledger = ledger
        self._db = ledger.db
        self._staged = staged
        self._diff = diff
        self._is_user = is_user
        self._suppressions = Suppressions(ledger.db, ledger.app_key)
        self.erasures = self._suppressions.erasures()
        self._is_needed = self._suppressions.any()
        self._is_own = _can_be_ended_by(ledger)
        self.is_suppressed: Condition = sa.false()

    def skip_suppressed(self, *, revives_from: int | None = None) -> None:
        """A sync that has uninstalled someone brings them back with a live record, from number `revives_from`."""
        if not self._is_needed:
            return
        new = self._staged.c
        stands = [] if revives_from is None else [~(self._is_own & (new.seq >= revives_from))]
        covered = self._suppressions.cover(new, *stands, is_user=self._is_user)
        if self._db.fill(
            suppressed,
            sa.select(new.id).where(self._diff.is_fresh, (new.subject != "") | (new.owner != ""), covered),
        ):
            self.is_suppressed = new.id.in_(sa.select(suppressed))
            self._staged.skip(self.is_suppressed, SUPPRESSED)
            self._diff.leave_out(self.is_suppressed)

    def note_as_done(self, stored: Lines, now: int, *, only_requested: bool = False) -> None:
        """What was skipped counts as done, and must not happen when the suppression ends."""
        new, done = self._staged.c, self.is_suppressed
        if only_requested:
            done &= self._suppressions.cover(new, suppressions.c.is_requested, is_user=self._is_user)
        if self._is_needed:
            stored.note(self._staged, done, now, **stored.anonymous(new))

    def end_revived(self, stored: Lines, now: int, first_seq: int) -> None:
        """From now on any sync may recreate these users. So each gets a line at once, and is uninstalled again when
        their row leaves, even if this sync never gets to send it."""
        new = self._staged.c
        if self._is_needed and self._db.any(self._is_own):
            is_live = self._diff.is_fresh & (new.seq >= first_seq) & (new.verdict <= Verdict.SKIP)
            was_uninstalled = self._suppressions.has(new.subject, self._is_own, is_user=True)
            stored.note(self._staged, is_live & was_uninstalled, now, body="")
            live = sa.select(self._suppressions.hash_of(new.subject, is_user=True)).where(is_live)
            self._end(self._is_own & suppressions.c.user_hash.in_(live))

    def end_reassigned(self) -> None:
        """A channel that a row gives to another user is no longer the erased person's."""
        new = self._staged.c
        if self._is_needed and not self._is_user:
            is_given = self._diff.is_fresh & (new.verdict == Verdict.SEND) & (new.owner != "")
            self._end(
                suppressions.c.hash.in_(
                    sa.select(self._suppressions.hash_of(new.subject, is_user=False)).where(is_given)
                )
            )

    def erasures_to_note(self) -> int | None:
        """The count to put in the outbox's terms: None if a change that must go is about an erased person."""
        if not self._is_needed:
            return self.erasures
        may_be_theirs = (outbox.c.action != Action.SEND) & self._ledger.owns(outbox)
        return (
            None
            if self._db.any(may_be_theirs, self._suppressions.cover(outbox.c, is_user=self._is_user))
            else self.erasures
        )

    def _end(self, condition: Condition) -> None:
        self.erasures += self._suppressions.end(condition)


def _can_be_ended_by(ledger: SyncLedger) -> Condition:
    return ledger.owns(suppressions) & ~suppressions.c.is_requested


def would_revive(ledger: SyncLedger, staged: Staged) -> bool:
    """Whether there is a live record of a user whom this sync has uninstalled."""
    own = _can_be_ended_by(ledger)
    is_suppressed = Suppressions(ledger.db, ledger.app_key).has(staged.c.subject, own, is_user=True)
    return ledger.db.any(own) and staged.any(staged.c.verdict <= Verdict.SKIP, is_suppressed)


def end_unless_pending(ledger: SyncLedger) -> None:
    """An uninstall that only may have arrived suppresses its user for as long as it is still to be sent again."""
    known = Suppressions(ledger.db, ledger.app_key)
    is_open = ledger.owns(problems) & (problems.c.action == Action.REMOVE)
    pending = sa.select(known.hash_of(problems.c.subject, is_user=True)).where(is_open)
    known.end(
        ledger.owns(suppressions) & ~suppressions.c.is_certain & suppressions.c.user_hash.not_in(pending)
    )
