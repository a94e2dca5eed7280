"""One sync's part of the ledger: its lock, its stored state and its name."""

import time
from hashlib import blake2b
from typing import NamedTuple

import msgspec
import sqlalchemy as sa

from airship_plugin.errors import Failure
from target_airship.ledger import tables
from target_airship.ledger.database import Condition, Database
from target_airship.ledger.tables import approvals, header, lines, problems, suppressions, syncs
from target_airship.model import DAY

APPROVAL_SECONDS = MIRROR_LIFE_SECONDS = 8 * DAY  # A week and a day, so that a weekly job is covered.


class Approval(NamedTuple):
    guard: str
    rows: int
    run: str

    @property
    def topic(self) -> str:
        """The guard's name, as a person is told it."""
        return self.guard.partition(":")[0]


class SyncLedger:
    def __init__(self, db: Database, app_key: str, name: str) -> None:
        self.db = db
        self.app_key = app_key
        self.name = name
        self.id = int.from_bytes(blake2b(msgspec.json.encode([app_key, name]), digest_size=6).digest()) >> 1

    def owns(self, table: sa.FromClause) -> Condition:
        return table.c.sync_id == self.id

    def lock(self) -> None:
        if not self.db.try_lock(self.id):
            raise Failure(
                f"Another run of this sync holds the ledger ({self.db.name}). "
                "Wait for it to end, or give the two syncs different names."
            )

    def state(self) -> str | None:
        return self._stored(syncs.c.state)

    def last_run(self) -> str | None:
        return self._stored(syncs.c.last_run)

    def save(self, state: str, *, shared_type: str | None, last_run: str | None = None) -> None:
        row = {"id": self.id, "app_key": self.app_key, "name": self.name, "state": state}
        row |= {"shared_type": shared_type, "ran_at": int(time.time())} | (
            {"last_run": last_run} if last_run else {}
        )
        with self.db.transaction():
            self.db.put(syncs, [row])

    def sharing_syncs(self, sync_type: str, *, live: bool) -> dict[int, str]:
        """By ID, the names of the others that may hold the same as this one. One is `live` if it has run lately."""
        since = time.time() - MIRROR_LIFE_SECONDS if live else 0
        others = (syncs.c.app_key == self.app_key) & (syncs.c.id != self.id) & (syncs.c.ran_at >= since)
        query = sa.select(syncs.c.id, syncs.c.name).where(others, syncs.c.shared_type == sync_type)
        return dict(self.db.all(query))

    def approve(self, approval: Approval, settings: str) -> None:
        with self.db.transaction():
            row = {"sync_id": self.id, **approval._asdict(), "settings": settings, "at": int(time.time())}
            self.db.put(approvals, [row])

    def approvals(self, settings: str) -> list[Approval]:
        """Those that have not lapsed, with age or a change of settings."""
        stands = (approvals.c.settings == settings) & _is_recent()
        with self.db.transaction():
            self.db.run(approvals.delete().where(self.owns(approvals), ~stands))
        return self.pending_approvals()

    def pending_approvals(self) -> list[Approval]:
        """It changes nothing, so these may yet lapse with the settings of the next run."""
        query = sa.select(*approvals.c[Approval._fields]).where(self.owns(approvals), _is_recent())
        return [Approval(*row) for row in self.db.all(query)]

    def withdraw_approvals(self) -> None:
        self.db.run(approvals.delete().where(self.owns(approvals)))

    def use_up(self, guards: list[str]) -> None:
        self.db.run(approvals.delete().where(self.owns(approvals), approvals.c.guard.in_(guards)))

    def take_over(self, old: "SyncLedger", *, shift: int) -> None:
        """Move all that `old` has to this name. Our own problems stay, with `shift` added to their numbers."""
        for sign in (-1, 1):  # By way of negative numbers, so that no two are equal on the way.
            seq = -problems.c.seq if sign < 0 else shift - problems.c.seq
            self.db.run(problems.update().where(self.owns(problems)).values(seq=seq))
        self.db.run(approvals.delete().where(self.owns(approvals) | old.owns(approvals)))
        # This name has sent nothing, so its rows in these tables can go. They could share a key with those of `old`.
        for table in (
            tables.operations,
            tables.runs,
        ):
            self.db.run(table.delete().where(self.owns(table)))
        for table in (*tables.OF_A_SYNC, suppressions):
            self.db.run(table.update().where(old.owns(table)).values(sync_id=self.id))
        self.db.run(syncs.delete().where(syncs.c.id == old.id))

    def has_lines(self) -> bool:
        return self.db.any(self.owns(lines))

    def forget(self) -> None:
        """Drop the sync's history. Consents and suppressions belong to the whole project, so they stay."""
        with self.db.transaction():
            for table in tables.OF_A_SYNC:
                self.db.run(table.delete().where(self.owns(table)))
            self.db.run(syncs.delete().where(syncs.c.id == self.id))
            self.db.run(header.update().values(needs_scrub=True))

    def _stored(self, column: sa.Column[str]) -> str | None:
        found: str | None = self.db.scalar(sa.select(column).where(syncs.c.id == self.id))
        return found


def _is_recent() -> Condition:
    return approvals.c.at > time.time() - APPROVAL_SECONDS


def known_syncs(db: Database, app_key: str | None = None) -> list[SyncLedger]:
    """Those of one project, or of all."""
    query = sa.select(syncs.c.app_key, syncs.c.name).order_by(syncs.c.name)
    return [SyncLedger(db, key, name) for key, name in db.all(query) if app_key in (None, key)]


def syncs_with_open_outbox(db: Database, app_key: str) -> list[SyncLedger]:
    query = sa.select(syncs.c.name).where(
        syncs.c.app_key == app_key, syncs.c.id.in_(sa.select(tables.plans.c.sync_id))
    )
    return [SyncLedger(db, app_key, name) for (name,) in db.all(query)]
