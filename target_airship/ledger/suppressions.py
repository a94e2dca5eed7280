"""The erased people, whom no sync may bring back. The ledger knows them only by hashes."""

from collections.abc import Collection
from typing import Any

import sqlalchemy as sa

from target_airship.ledger.database import Condition, Database
from target_airship.ledger.hashes import hashed
from target_airship.ledger.tables import header, suppressions


class Suppressions:
    """A named user's ID is case-sensitive. Channel IDs, addresses and numbers, all called channels here, are not."""

    def __init__(self, db: Database, app_key: str) -> None:
        self._db = db
        self._user, self._channel = (f"{app_key} {kind} " for kind in ("user", "channel"))

    def any(self) -> bool:
        return self._db.any(suppressions.c.hash.is_not(None))

    def erasures(self) -> int:
        """A count that rises whenever the suppressions change."""
        return int(self._db.scalar(sa.select(header.c.erasures)))

    def note_change(self) -> None:
        self._db.run(header.update().values(erasures=header.c.erasures + 1))

    def hash_of(self, subject: Any, *, is_user: bool) -> sa.ColumnElement[str]:
        text = (
            sa.literal(self._user) + subject
            if is_user
            else sa.literal(self._channel) + sa.func.lower(subject)
        )
        return self._db.hashed(text)

    def has(self, subject: Any, *conditions: Condition, is_user: bool) -> Condition:
        return sa.exists().where(suppressions.c.hash == self.hash_of(subject, is_user=is_user), *conditions)

    def cover(self, line: Any, *conditions: Condition, is_user: bool) -> Condition:
        """Whether a line is about a suppressed person. A channel that a row gives to another user is theirs now."""
        subject = self.has(line.subject, *conditions, is_user=is_user)
        if is_user:
            return subject
        return sa.case((line.owner == "", subject), else_=self.has(line.owner, *conditions, is_user=True))

    def among(self, people: Collection[tuple[str, str]], *, is_user: bool) -> set[tuple[str, str]]:
        """`cover`, for (subject, owner) pairs."""
        hashes = {pair: self._hash(pair[1] or pair[0], is_user=is_user or bool(pair[1])) for pair in people}
        query = sa.select(suppressions.c.hash).where(
            self._db.among(suppressions.c.hash, list(hashes.values()))
        )
        found = {each for (each,) in self._db.all(query)}
        return {pair for pair, each in hashes.items() if each in found}

    def find(self, anyone: str) -> Any:
        """The stored row for a named user or a channel, if there is one."""
        found = self._db.all(sa.select(suppressions).where(suppressions.c.hash.in_(self._hashes(anyone))))
        return found[0] if found else None

    def end_for(self, anyone: str) -> bool:
        hashes = self._hashes(anyone)
        return self.end(suppressions.c.hash.in_(hashes) | suppressions.c.user_hash.in_(hashes))

    def end(self, condition: Condition) -> bool:
        if ended := self._db.run(suppressions.delete().where(condition)):
            self.note_change()
        return bool(ended)

    def copy_from(self, other: Database) -> None:
        """Bring a throwaway ledger up to date with the lasting one."""
        if (erasures := int(other.scalar(sa.select(header.c.erasures)))) == self.erasures():
            return
        with self._db.transaction(), other.transaction(writes=False):
            self._db.run(suppressions.delete())
            for lot in other.scan(sa.select(suppressions)):
                self._db.load(suppressions, suppressions.c.keys(), lot)
            self._db.run(header.update().values(erasures=erasures))

    def _hashes(self, anyone: str) -> list[str]:
        return [self._hash(anyone, is_user=is_user) for is_user in (True, False)]

    def _hash(self, subject: str, *, is_user: bool) -> str:
        # `bytes.lower` leaves all but ASCII alone, as SQL's `lower` does here.
        return hashed(self._user + subject if is_user else self._channel + subject.encode().lower().decode())
