"""One sync's part of the ledger: its lock, what it remembers of itself, and how to forget it."""

from hashlib import blake2b
from typing import Any

import msgspec
import sqlalchemy as sa

from airship_plugin.errors import Failure
from target_airship.input.layout import Layout
from target_airship.ledger.database import Database
from target_airship.ledger.tables import State, keyless, outbox, rows, syncs
from target_airship.rows.values import to_json
from target_airship.syncs.base import Action


class Memory(msgspec.Struct):
    type: str
    known: bool = False
    """A first run has been allowed."""
    has_begun: bool = False
    """A first model has been recorded, or sent by a run that ended well."""
    family: str = ""
    """What its stored rows mean: a `model`, rows to `remove`, or the recent keys of a `stream`."""
    key: list[str] | None = None
    key_since: int = 0
    """The first record that was read under this key."""
    where: str = ""
    """A digest of the setting, with the stream map's filter."""
    purpose: str = ""
    """A digest of the settings under which its waiting requests were written."""
    recording: bool = False
    """It is still taking down a first whole model, and must not fire."""
    restarted: bool = False
    """That is because its key, mode or `where` changed."""
    next_seq: int = 1
    unconfirmed_since: int = 0
    """The first record read since a run last ended well. A tap sends these again."""
    layout: Layout = Layout()
    withheld_since: int | None = None
    """The first record read since a mirror's removals were last carried out, if any have been due."""
    describes_users: bool = False
    notes: dict[str, Any] = {}
    """Whatever the sync type wants to keep."""


class Account:
    def __init__(self, ledger: Database, app_key: str, name: str) -> None:
        self.ledger = ledger
        self.app_key = app_key
        self.name = name
        self.id = int.from_bytes(blake2b(to_json([app_key, name]).encode(), digest_size=6).digest()) >> 1
        self.my_rows = rows.c.sync_id == self.id
        self.my_outbox = outbox.c.sync_id == self.id
        self.my_due = self.my_outbox & (outbox.c.state == State.DUE)
        self.my_rejected = self.my_outbox & (outbox.c.state == State.REJECTED)
        self.my_unsent = self.my_outbox & outbox.c.state.in_([State.DUE, State.REJECTED])

    def lock(self) -> None:
        if not self.ledger.try_lock(self.id):
            raise Failure(
                f"Another run of this sync holds the ledger ({self.ledger.name}). "
                "Wait for it to end, or give the two syncs different names."
            )

    def recall(self) -> Memory | None:
        stored = self.ledger.scalar(sa.select(syncs.c.memory).where(syncs.c.id == self.id))
        return msgspec.json.decode(stored, type=Memory) if stored else None

    def remember(self, memory: Memory, last_run: dict[str, Any] | None = None) -> None:
        values = {"memory": to_json(memory)} | ({"last_run": to_json(last_run)} if last_run else {})
        insert = self.ledger.upsert(syncs).values(id=self.id, app_key=self.app_key, name=self.name, **values)
        self.ledger.run(insert.on_conflict_do_update(index_elements=[syncs.c.id], set_=values))

    def forget_rows(self) -> None:
        self.ledger.run(rows.delete().where(self.my_rows))

    def forget(self) -> None:
        with self.ledger.transaction():
            self.forget_rows()
            self.ledger.run(outbox.delete().where(self.my_outbox))
            self.ledger.run(syncs.delete().where(syncs.c.id == self.id))

    def last_run(self) -> dict[str, Any] | None:
        stored = self.ledger.scalar(sa.select(syncs.c.last_run).where(syncs.c.id == self.id))
        return msgspec.json.decode(stored, type=dict[str, Any]) if stored else None

    def settled_among(self, keys: list[str]) -> set[str]:
        chosen = self.my_rows & rows.c.settled & self.ledger.among(rows.c.key, keys)
        return {key for (key,) in self.ledger.all(sa.select(rows.c.key).where(chosen))}

    def waiting_keys(self, most: int) -> list[str]:
        return [key for (key,) in self.ledger.all(sa.select(outbox.c.key).where(self.my_outbox).limit(most))]

    def rows_held(self) -> int:
        waiting = self.my_outbox & (outbox.c.action != Action.REMOVE)
        keys = sa.union(
            sa.select(rows.c.key).where(self.my_rows),
            sa.select(outbox.c.key).where(waiting, ~keyless(outbox.c.key)),
        )
        return self.ledger.count(keys.subquery()) + self.ledger.count(outbox, waiting, keyless(outbox.c.key))


def accounts(ledger: Database, app_key: str) -> list[Account]:
    names = ledger.all(sa.select(syncs.c.name).where(syncs.c.app_key == app_key).order_by(syncs.c.name))
    return [Account(ledger, app_key, name) for (name,) in names]
