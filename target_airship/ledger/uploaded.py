"""What a list's upload means for its rejected rows."""

import time
from collections.abc import Iterable

import sqlalchemy as sa

from target_airship.ledger.comparison import Comparison
from target_airship.ledger.outbox import fit_to_store
from target_airship.ledger.tables import Change, State, Verdict, outbox, refused
from target_airship.syncs.base import Action


class Uploaded(Comparison):
    def drop_retries(self) -> None:
        """They have gone out with the rest."""
        went = sa.exists().where(self._new.key == outbox.c.key, self._new.verdict == Verdict.SEND)
        self._ledger.run(
            outbox.delete().where(self._account.my_outbox, outbox.c.state == State.REJECTED, went)
        )

    def reject(self, pages: Iterable[list[tuple[str, str]]], first_seq: int) -> None:
        """`pages` has (identifier, reason) for the rows that Airship refused."""
        self._ledger.empty(refused)
        for page in pages:
            lines = [(fit_to_store(who), fit_to_store(why)) for who, why in page]
            self._ledger.load(refused, ("subject", "reason"), lines)
        reasons = sa.select(refused.c.subject, sa.func.min(refused.c.reason).label("reason"))
        errors, new = reasons.group_by(refused.c.subject).subquery(), self._new
        self._queue(
            self._table.join(errors, new.subject == errors.c.subject),
            new.verdict == Verdict.SEND,
            order=[],
            line=new,
            item="",
            body=sa.null(),
            action=Action.NONE,
            change=Change.ADDED,
            state=State.REJECTED,
            reason=errors.c.reason,
            since=sa.case((new.seq < first_seq, sa.literal(int(time.time()), sa.BigInteger))),
        )
