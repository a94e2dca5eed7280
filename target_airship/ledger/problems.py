"""The rows that Airship has not accepted: rejected, unsent or in doubt."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from target_airship.ledger.database import Condition, Query, columns
from target_airship.ledger.scratch import changed, merged
from target_airship.ledger.staged import Fate, Staged, keyless
from target_airship.ledger.sync_ledger import SyncLedger
from target_airship.ledger.tables import Status, lines, problems
from target_airship.model import DAY, UNSENT, Action, Problem, Standing

KEEP_IN_DOUBT_SECONDS = 30 * DAY

_is_unsent = problems.c.standing.in_(UNSENT)
_is_mirrors_removal = (problems.c.action == Action.REMOVE) & problems.c.record.is_(None)
_is_rejected = problems.c.standing == Standing.REJECTED
_is_in_doubt = problems.c.standing == Standing.IN_DOUBT


def _is_unreported(only: Standing | None) -> Condition:
    return ~problems.c.reported & (problems.c.standing == only if only else sa.true())


class Problems:
    def __init__(self, ledger: SyncLedger) -> None:
        self._ledger = ledger
        self._db = ledger.db
        self._mine = ledger.owns(problems)
        self._open = self._mine & ~_is_in_doubt  # Those that may yet be sent.

    # Reading.

    def any_open(self) -> bool:
        return self._db.any(self._open)

    def count_by_standing(self) -> Counter[str]:
        query = sa.select(problems.c.standing, sa.func.count()).where(self._mine)
        return Counter(dict(self._db.all(query.group_by(problems.c.standing))))

    def any_guarded(self) -> bool:
        return self._db.any(
            self._mine, problems.c.standing == Standing.GUARDED, problems.c.record.is_not(None)
        )

    def count_waiting(self, *, before_seq: int, run: str) -> int:
        """The unsent rows of earlier runs that this one has not taken."""
        earlier = (problems.c.seq < before_seq) & (problems.c.run != run)
        return self._db.count(problems, self._mine, _is_unsent, earlier, ~_is_mirrors_removal)

    def open_pages(self, *, before_seq: int) -> Iterator[list[Problem]]:
        return self._pages(self._open & (problems.c.seq < before_seq))

    def unreported(self, only: Standing | None) -> Iterator[list[Problem]]:
        return self._pages(self._mine & _is_unreported(only))

    def rejected_or_in_doubt(self) -> Iterator[list[Problem]]:
        return self._pages(self._mine & ~_is_unsent)

    def record_of(self, seq: int) -> str | None:
        found: str | None = self._db.scalar(
            sa.select(problems.c.record).where(self._mine, problems.c.seq == seq)
        )
        return found

    def was_due(self, key: sa.ColumnElement[str]) -> Condition:
        """Whether a run meant to send this row, and nobody has stopped it since."""
        meant = problems.c.standing.in_([Standing.REJECTED, Standing.FAILED, Standing.RELEASED])
        return sa.exists().where(self._mine, problems.c.key == key, meant, problems.c.key.is_not(None))

    # A run's changes. Call them in a transaction.

    def keep(self, rows: Sequence[tuple[int, str, str, str]], *, run: str, settings: str) -> None:
        """Keep each (seq, subject, owner, record) as unsent, before anything is known of what it asks for."""
        alike = self._unplanned(run, settings)
        self._db.load(
            problems, (*alike, "seq", "subject", "owner", "record"), [(*alike.values(), *row) for row in rows]
        )

    def mark(self, standing: Standing, *, from_seq: int) -> None:
        self._update(_is_unsent & (problems.c.seq >= from_seq), standing=standing)

    def guard_all(self, *, before_seq: int) -> None:
        """Have every open problem wait for a person, as if a guard had stopped it."""
        self._update(
            ~_is_in_doubt & (problems.c.seq < before_seq),
            standing=Standing.GUARDED,
            since=None,
            reported=True,
        )

    def drop_rejected(self, *, before_seq: int) -> None:
        self._db.run(problems.delete().where(self._mine, _is_rejected, problems.c.seq < before_seq))

    def learn_keys(self, staged: Staged) -> None:
        """The present settings may give a kept record another key than it had."""
        recalled = staged.recalled.c
        key = sa.select(recalled.key).where(recalled.seq == problems.c.seq).scalar_subquery()
        self._update(key.is_not(None) & key.is_distinct_from(problems.c.key), key=key)

    def keep_merged(self, *, run: str, settings: str) -> None:
        """A record that was completed from earlier ones must not lose what they gave it, once they are dropped."""
        values = self._unplanned(run, settings) | {"subject": "", "owner": "", **dict(merged.c.items())}
        self._db.insert(problems, values, merged, on_conflict=lambda row: {"record": row.record})

    def drop_replaced(self, staged: Staged) -> None:
        """Those whose key a later record has, and those with no key, which nothing could replace.

        A record that has a change of its own, as `Queue.note_rows` has found, stays until that has an outcome.
        """
        later = sa.exists().where(staged.c.key == problems.c.key, staged.c.seq > problems.c.seq)
        is_waiting = sa.exists().where(
            staged.recalled.c.seq == problems.c.seq, staged.recalled.c.fate == Fate.WAIT
        )
        self._drop_idle(problems.c.key.in_(sa.select(staged.c.key)) & later)
        self._drop_idle(keyless(problems.c.key) & problems.c.reported & _is_rejected & ~is_waiting)

    def drop_taken(self, staged: Staged, first_seq: int) -> None:
        """Those that this window took as input, and that turned out to need no request."""
        taken = sa.select(staged.recalled.c.seq).where(staged.recalled.c.fate != Fate.WAIT)
        self._drop_idle(problems.c.seq.in_(taken))
        self._drop_idle(problems.c.seq >= first_seq)

    def drop_absent(self, first_seq: int, *, rejected_too: bool) -> int:
        """Of earlier runs. Returns how many unsent rows that drops, apart from a mirror's removals."""
        absent = problems.c.seq < first_seq
        if rejected_too:
            self._drop_idle(absent & _is_rejected)
        self.drop_mirrors_removals(first_seq)
        return self._drop_idle(absent & _is_unsent)

    def drop_mirrors_removals(self, first_seq: int) -> None:
        """Those that earlier runs left unsent. A mirror finds them anew, and no other mode asks for them."""
        self._drop_idle((problems.c.seq < first_seq) & _is_unsent & _is_mirrors_removal)

    def any_expired(self, now: int, *, retry_seconds: int, lifetime: int) -> bool:
        return self._db.any(self._expired(now, retry_seconds, lifetime, now))

    def expire(self, staged: Staged, now: int, *, airships: int, retry_seconds: int, lifetime: int) -> int:
        """Give up on old events and messages. `airships` is the time there. Returns how many were unsent."""
        expired = self._expired(now, retry_seconds, lifetime, airships)
        staged.drop(staged.c.seq.in_(sa.select(problems.c.seq).where(expired)))
        # Record the key of each rejected row that is given up on. If the model still has the row, the next run would
        # otherwise take it for new and start its retries again.
        line = columns(problems.c, "sync_id", "key", "subject", "owner", "occurred", "seq")
        line |= {"item": "", "first_seq": problems.c.seq, "status": Status.RECORDED, "at": now}
        has_no_line = ~sa.exists().where(self._ledger.owns(lines), lines.c.key == problems.c.key)
        given_up = expired & _is_rejected & ~keyless(problems.c.key) & has_no_line
        self._db.insert(lines, line, problems, given_up, on_conflict=lambda _: {})
        self._db.run(problems.delete().where(expired, _is_rejected))
        return self._db.run(problems.delete().where(expired))

    def prune(self, now: int) -> None:
        old = _is_in_doubt & problems.c.reported & (problems.c.since < now - KEEP_IN_DOUBT_SECONDS)
        self._db.run(problems.delete().where(self._mine, old))

    def mark_reported(self, now: int, only: Standing | None) -> None:
        self._update(_is_unreported(only), reported=True, since=sa.func.coalesce(problems.c.since, now))

    # A person's changes.

    def release(self, *, in_doubt_too: bool) -> int:
        released: Condition = _is_unsent
        if in_doubt_too:
            keys = sa.select(problems.c.key).where(self._mine, _is_in_doubt)
            self._set_status(keys, Status.LAPSED)
            released |= _is_in_doubt
        return self._update(
            released, standing=Standing.RELEASED, at=int(time.time()), since=None, reported=True
        )

    def discard(self) -> int:
        """A row that was released from doubt counts as fired again."""
        fired = sa.select(problems.c.key).where(
            self._mine, problems.c.standing == Standing.RELEASED, problems.c.action == Action.SEND
        )
        self._set_status(fired, Status.UNCERTAIN)
        return self._db.run(problems.delete().where(self._mine, _is_unsent))

    def _set_status(self, keys: Query, status: Status) -> None:
        fired = self._ledger.owns(lines) & lines.c.body.is_(None)
        self._db.run(lines.update().where(fired, lines.c.key.in_(keys)).values(status=status))

    def _expired(self, now: int, retry_seconds: int, lifetime: int, airships: int) -> Condition:
        too_long = sa.func.coalesce(problems.c.since, problems.c.at) < now - retry_seconds
        too_late = problems.c.occurred.between(1, airships - lifetime) if lifetime else sa.false()
        return self._open & (too_long | too_late)

    def _unplanned(self, run: str, settings: str) -> dict[str, Any]:
        unsent = {
            "action": Action.SEND.value,
            "standing": Standing.FAILED.value,
            "reported": True,
            "at": int(time.time()),
        }
        return unsent | {
            "sync_id": self._ledger.id,
            "occurred": 0,
            "run": run,
            "settings": settings,
        }

    def _drop_idle(self, condition: Condition) -> int:
        is_idle = ~sa.exists().where(changed.c.seq == problems.c.seq)
        return self._db.run(problems.delete().where(self._open, condition, is_idle))

    def _update(self, condition: Condition, **values: Any) -> int:
        return self._db.run(problems.update().where(self._mine, condition).values(values))

    def _pages(self, condition: Condition) -> Iterator[list[Problem]]:
        query = sa.select(*problems.c[Problem.__struct_fields__]).where(condition)
        return self._db.pages(query, Problem, bulky=problems.c.record)
