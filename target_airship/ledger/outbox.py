"""The changes that Airship has yet to accept, and what became of each attempt."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import starmap
from typing import Any, NamedTuple

import msgspec
import sqlalchemy as sa

from airship_client.secrets import redact
from target_airship.ledger.account import Account
from target_airship.ledger.staged import Staged
from target_airship.ledger.tables import Change, State, keyless, outbox, repeated, retries
from target_airship.syncs.base import DAY, Action, Entry

KEEP_IN_DOUBT_SECONDS = 30 * DAY

_ENTRY = [
    sa.func.coalesce(outbox.c.body, "").label(name) if name == "body" else outbox.c[name]
    for name in Entry.__struct_fields__
]
_CRASHED = "The run ended while its request was in flight."
_SUSPENDED = "The row was rejected earlier, and cannot be retried under the present settings."


class Standing(NamedTuple):
    change: Change
    state: State
    """The worst among the row's entries."""
    from_input: bool


Census = Counter[Standing]


class Failed(msgspec.Struct, array_like=True):
    """An entry that is rejected or in doubt."""

    id: int
    seq: int
    key: str
    subject: str
    action: str
    state: str
    reason: str | None
    since: int | None
    source: str | None


class Outbox:
    def __init__(self, account: Account) -> None:
        self._account = account
        self._ledger = account.ledger
        self._mine = account.my_outbox
        self._due = account.my_due
        self._rejected = account.my_rejected
        self._unreported = self._mine & ~outbox.c.reported

    def sources_to_retry(self, rejected_after: int, *, also_due: bool) -> Iterator[list[tuple[int, str]]]:
        """Pages of (seq, source) for the rejected rows, which go through the sync again as input."""
        unsent = self._account.my_unsent if also_due else self._rejected
        stored = unsent & outbox.c.source.is_not(None) & (outbox.c.since > rejected_after)
        query = sa.select(outbox.c.seq, sa.func.max(outbox.c.source)).where(stored, ~keyless(outbox.c.key))
        self._ledger.fill(retries, query.group_by(outbox.c.seq))
        return self._ledger.pages(sa.select(retries), tuple[int, str])

    def revive(self, now: int) -> None:
        """Take up what earlier runs left."""
        self._mark(outbox.c.state == State.SENDING, State.IN_DOUBT, reason=_CRASHED, since=now)
        self._mark(self._rejected & outbox.c.source.is_(None) & (outbox.c.action != Action.NONE), State.DUE)

    def suspend_retries(self) -> None:
        """Those that an outage cut short stand rejected again."""
        retry = outbox.update().where(self._due, outbox.c.source.is_not(None))
        self._ledger.run(retry.values(state=State.REJECTED, reason=_SUSPENDED, reported=True))

    def prune(self, now: int, retry_seconds: int | None) -> None:
        old = (outbox.c.state == State.IN_DOUBT) & (outbox.c.since < now - KEEP_IN_DOUBT_SECONDS)
        if retry_seconds is not None:
            old |= (outbox.c.state == State.REJECTED) & (outbox.c.since < now - retry_seconds)
        self._ledger.run(outbox.delete().where(self._mine, outbox.c.reported, old))

    def drop_late(self, now: int, first_seq: int) -> tuple[int, int]:
        """Drop events and messages whose time has passed. Returns how many were from the input, and all."""
        late = self._due & outbox.c.due_at.between(1, now)
        from_input = self._ledger.run(outbox.delete().where(late, outbox.c.seq >= first_seq))
        return from_input, from_input + self._ledger.run(outbox.delete().where(late))

    def drop_unsent(self, actions: Sequence[Action]) -> None:
        self._ledger.run(outbox.delete().where(self._account.my_unsent, outbox.c.action.in_(actions)))

    def count_due(self, action: Action) -> int:
        return self._ledger.count(outbox, self._due, outbox.c.action == action)

    def due(self, actions: Sequence[Action]) -> Iterator[list[Entry]]:
        query = sa.select(*_ENTRY).where(self._due, outbox.c.action.in_(actions))
        return self._ledger.pages(query, Entry)

    def sample(self, actions: Sequence[Action], size: int) -> list[Entry]:
        """Due entries from anywhere that are not retries, and that no entry must precede."""
        untried = self._due & outbox.c.action.in_(actions) & outbox.c.since.is_(None)
        some = self._ledger.all(
            sa.select(outbox.c.subject).where(untried).order_by(sa.func.random()).limit(size)
        )
        firsts = (
            sa.select(sa.func.min(outbox.c.id))
            .where(self._due, outbox.c.subject.in_([subject for (subject,) in some]))
            .group_by(outbox.c.subject)
        )
        return list(
            starmap(Entry, self._ledger.all(sa.select(*_ENTRY).where(untried, outbox.c.id.in_(firsts))))
        )

    def delivered(self, ids: list[int]) -> None:
        self._ledger.run(outbox.delete().where(self._ledger.among(outbox.c.id, ids)))

    def all_delivered(self, actions: Sequence[Action]) -> None:
        self._ledger.run(outbox.delete().where(self._due, outbox.c.action.in_(actions)))

    def set_state(self, ids: list[int], state: State, reason: str | None = None) -> None:
        chosen = self._ledger.among(outbox.c.id, ids)
        self._ledger.run(outbox.update().where(chosen).values(state=state, reason=fit_to_store(reason)))

    def drop_overtaken(self, staged: Staged) -> None:
        """In a stream, a rejected record is replaced by a later one for its key in the same window."""
        if staged.find_repeated_keys():
            later = sa.exists().where(repeated.c.key == outbox.c.key, repeated.c.seq > outbox.c.seq)
            self._ledger.run(outbox.delete().where(self._rejected, later))

    def census(self, first_seq: int, *, line_a_row: bool = False) -> Census:
        """The rows not yet reported on."""
        from_input = (outbox.c.seq >= first_seq).label("from_input")
        if line_a_row:
            each_row = sa.select(outbox.c.change, outbox.c.state, from_input)
        else:
            worst = (sa.func.min(outbox.c.change).label("change"), sa.func.max(outbox.c.state).label("state"))
            each_row = sa.select(*worst, from_input).group_by(outbox.c.seq)
        each = each_row.where(self._unreported).subquery()
        counts = self._ledger.all(sa.select(each, sa.func.count()).group_by(*each.c))
        return Counter(
            {
                Standing(Change(change), State(state), bool(read)): count
                for change, state, read, count in counts
            }
        )

    def unreported(self) -> Iterator[list[Failed]]:
        """Pages of the entries that were rejected or left in doubt since the last report."""
        return self._failed(~outbox.c.reported)

    def failed(self) -> Iterator[list[Failed]]:
        return self._failed(sa.true())

    def mark_reported(self, sources: dict[int, str | None], now: int) -> None:
        """`sources` has the record behind each entry, by ID, where it is known."""
        source = sa.func.coalesce(sa.bindparam("record", type_=sa.Text), outbox.c.source)
        update = outbox.update().where(outbox.c.id == sa.bindparam("entry"))
        update = update.values(reported=True, source=source, since=sa.func.coalesce(outbox.c.since, now))
        self._ledger.run(update, [{"entry": entry, "record": record} for entry, record in sources.items()])

    def rows_by_state(self) -> Counter[str]:
        query = sa.select(outbox.c.state, sa.func.count(outbox.c.seq.distinct())).where(self._mine)
        return Counter(dict(self._ledger.all(query.group_by(outbox.c.state))))

    def _failed(self, condition: sa.ColumnElement[bool]) -> Iterator[list[Failed]]:
        failed = self._mine & (outbox.c.state != State.DUE) & condition
        return self._ledger.pages(sa.select(*outbox.c[Failed.__struct_fields__]).where(failed), Failed)

    def _mark(self, condition: sa.ColumnElement[bool], state: State, **values: Any) -> None:
        self._ledger.run(
            outbox.update().where(self._mine, condition).values(state=state, reported=False, **values)
        )


def fit_to_store(text: str | None) -> str | None:
    """Airship's words may repeat our credentials, and PostgreSQL cannot store a NUL."""
    return text and redact(text).replace("\0", "\ufffd")
