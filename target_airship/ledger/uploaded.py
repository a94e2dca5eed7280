"""What a list's upload means for its rejected rows."""

from collections.abc import Iterable

import sqlalchemy as sa

from target_airship.ledger.comparison import Comparison
from target_airship.ledger.outbox import fit_to_store
from target_airship.ledger.tables import Change, State, Verdict, outbox, refused, replaced, subjects
from target_airship.syncs.base import Action


class Uploaded(Comparison):
    def drop_retries(self) -> None:
        """They have gone out with the rest. What `reject` needs of them stays in `replaced`."""
        went = sa.exists().where(self._new.key == outbox.c.key, self._new.verdict == Verdict.SEND)
        self._set_aside(self._rejected & went)

    def drop_overtaken(self) -> None:
        """A retry must not have the last word over a later row about the same subject."""
        new, theirs = self._new, sa.select(outbox.c.subject).where(self._rejected)
        latest = sa.select(new.subject, sa.func.max(new.seq)).group_by(new.subject)
        if self._ledger.fill(subjects, latest.where(new.verdict == Verdict.SEND, new.subject.in_(theirs))):
            later = sa.exists().where(subjects.c.subject == outbox.c.subject, subjects.c.seq > outbox.c.seq)
            self._ledger.run(outbox.delete().where(self._rejected, later))

    def reject(self, pages: Iterable[list[tuple[str, str]]]) -> None:
        """`pages` has (identifier, reason) for the rows that Airship refused."""
        self._ledger.empty(refused)
        for page in pages:
            lines = [(fit_to_store(who), fit_to_store(why)) for who, why in page]
            self._ledger.load(refused, ("subject", "reason"), lines)
        reasons = sa.select(refused.c.subject, sa.func.min(refused.c.reason).label("reason"))
        errors, new = reasons.group_by(refused.c.subject).subquery(), self._new
        was_retried = (replaced.c.key == new.key) & (replaced.c.seq == new.seq)
        self._queue(
            self._table.join(errors, new.subject == errors.c.subject).outerjoin(replaced, was_retried),
            new.verdict == Verdict.SEND,
            order=[],
            line=new,
            item="",
            body=sa.null(),
            action=Action.NONE,
            change=Change.ADDED,
            state=State.REJECTED,
            reason=errors.c.reason,
            since=replaced.c.since,
            source=replaced.c.source,
        )
