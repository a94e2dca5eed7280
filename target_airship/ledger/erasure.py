"""What an uninstall does to the other syncs: any request of theirs would bring the user back."""

from collections.abc import Sequence

import sqlalchemy as sa

from target_airship.ledger.account import Account, accounts
from target_airship.ledger.tables import outbox, rows
from target_airship.syncs.base import Action


class Erasure:
    def __init__(self, account: Account) -> None:
        self._account = account
        self._ledger = account.ledger
        others = [each for each in accounts(self._ledger, account.app_key) if each.id != account.id]
        self._others = [each.id for each in others]
        # The keys of events, messages and removals stay, or these would be acted on a second time.
        self._describing = [
            each.id for each in others if (memory := each.recall()) and memory.describes_users
        ]

    def prepare(self) -> int:
        """Should the run die before `complete`, the others no longer trust what they sent these users.

        Returns how many of their lines are about them.
        """
        is_due = self._account.my_due & (outbox.c.action == Action.REMOVE)
        users = sa.select(outbox.c.subject).where(is_due)
        theirs = rows.c.sync_id.in_(self._describing) & (rows.c.subject.in_(users) | rows.c.owner.in_(users))
        return self._ledger.run(rows.update().where(theirs).values(settled=False))

    def complete(self, users: Sequence[str]) -> None:
        among = self._ledger.among
        for table, syncs in ((rows, self._describing), (outbox, self._others)):
            theirs = among(table.c.subject, users) | among(table.c.owner, users)
            self._ledger.run(table.delete().where(table.c.sync_id.in_(syncs), theirs))
