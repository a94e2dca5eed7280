"""Suppressing uninstalled users, and taking all that is readable about them out of the ledger."""

import time
from collections.abc import Callable, Iterable
from typing import Any

import msgspec
import sqlalchemy as sa

from target_airship.ledger.consents import Consents
from target_airship.ledger.database import Condition, Database, Query, columns
from target_airship.ledger.lines import Lines, is_erased
from target_airship.ledger.scratch import key_parts, links, people
from target_airship.ledger.suppressions import Suppressions
from target_airship.ledger.sync_ledger import SyncLedger, known_syncs
from target_airship.ledger.tables import Status, header, history, lines, problems, runs, suppressions, syncs
from target_airship.model import Action

Linked = Callable[[str], Iterable[str]]
"""From the body of a named user's line to the channels that it links to them."""

_ERASED = "A message that named an erased person was removed."


class Erasure:
    """Its methods act on the people that `find` last found. Use it in a transaction that is `alone`."""

    def __init__(self, ledger: SyncLedger) -> None:
        self._ledger = ledger
        self._db = ledger.db
        self._suppressions = Suppressions(ledger.db, ledger.app_key)
        self._project = [ledger.id, *(each.id for each in known_syncs(ledger.db, ledger.app_key))]
        self._users = sa.select(people.c.id).where(people.c.is_user)
        self._channels = sa.select(people.c.id).where(~people.c.is_user)

    def find(self, subjects: Query, linked: Linked, *, are_users: bool = True) -> bool:
        """These named users with their channels, or these channels."""
        each = subjects.distinct().subquery()
        subject = each.c[0] if are_users else sa.func.lower(each.c[0])
        found = sa.select(subject, sa.literal(are_users), subject.label("named_user")).where(each.c[0] != "")
        if (has_any := bool(self._db.fill(people, found.distinct()))) and are_users:
            self._add_channels(linked)
        return has_any

    def _add_channels(self, linked: Linked) -> None:
        db, ours = self._db, lines.c.sync_id.in_(self._project)
        owned = (
            sa.select(sa.func.lower(table.c.subject), table.c.owner).where(
                table.c.sync_id.in_(self._project), table.c.owner.in_(self._users)
            )
            for table in (lines, history, problems)
        )
        db.fill(links, sa.union(*owned))
        linking = ours & lines.c.subject.in_(self._users) & lines.c.body.contains('"associate"')
        for lot in db.scan(sa.select(lines.c.subject, lines.c.body).where(linking)):
            db.load(
                links, links.c.keys(), [(channel, user) for user, body in lot for channel in linked(body)]
            )
        channel = sa.func.lower(links.c.channel)
        has_other_owner = ours & (lines.c.owner != "") & ~sa.exists().where(people.c.id == lines.c.owner)
        given_away = sa.select(lines.c.subject).where(
            has_other_owner, lines.c.subject.in_(sa.select(channel).correlate(None))
        )
        db.run(links.delete().where(channel.in_(given_away) | (channel == "")))
        found = {"id": channel, "is_user": False, "named_user": links.c.named_user}
        db.insert(people, found, links, on_conflict=lambda _: {})

    def suppress(self, *, is_certain: bool, is_requested: bool) -> None:
        def updates(found: Any) -> dict[str, Any]:
            flags = {name: suppressions.c[name] | found[name] for name in ("is_certain", "is_requested")}
            return flags | {
                "sync_id": sa.case((suppressions.c.is_requested, suppressions.c.sync_id), else_=found.sync_id)
            }

        user = self._suppressions.hash_of(people.c.named_user, is_user=True)
        channel = self._suppressions.hash_of(people.c.id, is_user=False)
        row: dict[str, Any] = {
            "hash": sa.case((people.c.is_user, user), else_=channel),
            "user_hash": user,
        }
        row |= {
            "sync_id": self._ledger.id,
            "is_certain": is_certain,
            "is_requested": is_requested,
            "at": int(time.time()),
        }
        self._db.insert(suppressions, row, people, on_conflict=updates)
        self._suppressions.note_change()

    def distrust_lines(self) -> None:
        """Airship may have lost what the syncs gave these people."""
        held = self._about_them(lines) & lines.c.body.is_not(None) & (lines.c.status == Status.ACCEPTED)
        self._db.run(lines.update().where(held).values(status=Status.UNCERTAIN))

    def erase(self) -> None:
        db = self._db
        theirs = self._about_them(lines) | self._keyed_by_them()
        is_channel = (lines.c.owner != "") | lines.c.subject.in_(self._channels)
        channels = sa.select(lines.c.subject, lines.c.item).where(theirs, is_channel).distinct()
        Consents(db, self._ledger.app_key).forget_opt_ins([tuple(each) for each in db.all(channels)])
        # That an event has fired or a removal was made must be remembered, or it would happen again.
        known = ("occurred", "source", "status", "at", "seq")
        done = sa.select(lines).where(theirs, lines.c.body.is_(None)).subquery()
        line = columns(done.c, "sync_id", "first_seq", *known) | Lines(self._ledger).anonymous(done.c)
        db.insert(lines, line, done, on_conflict=lambda new: {name: new[name] for name in known})
        db.run(lines.delete().where(theirs))

        quoted = sa.literal('"') + people.c.id + '"'
        unread = (
            problems.c.key.is_(None)
            & (problems.c.subject == "")
            & sa.exists().where(db.contains(problems.c.record, quoted))
        )
        db.run(
            problems.delete().where(
                self._about_them(problems) | (problems.c.sync_id.in_(self._project) & unread)
            )
        )

        is_uninstall = self._ledger.owns(history) & (history.c.action == Action.REMOVE)
        blank = dict.fromkeys(("key", "subject", "item", "owner"), "") | {"reason": None}
        db.run(history.update().where(self._about_them(history), is_uninstall).values(blank))
        db.run(history.delete().where(self._about_them(history)))
        self._erase_from_errors()
        db.run(header.update().values(needs_scrub=True))

    def _about_them(self, table: sa.Table) -> Condition:
        is_theirs = table.c.subject.in_(self._users) | table.c.owner.in_(self._users)
        return table.c.sync_id.in_(self._project) & (
            is_theirs | sa.func.lower(table.c.subject).in_(self._channels)
        )

    def _keyed_by_them(self) -> Condition:
        """Ledger format 1 did not note whom an event or message was for, but its key may say."""
        unnamed = lines.c.sync_id.in_(self._project) & (lines.c.subject == "") & ~is_erased
        self._db.empty(key_parts)
        for lot in self._db.scan(sa.select(lines.c.key).where(unnamed, lines.c.key.startswith('["'))):
            self._db.load(key_parts, ("key", "part"), [(key, part) for (key,) in lot for part in _parts(key)])
        compound = sa.select(key_parts.c.key).where(key_parts.c.part.in_(self._users))
        return unnamed & (lines.c.key.in_(self._users) | lines.c.key.in_(compound))

    def _erase_from_errors(self) -> None:
        """A failure's message can quote an ID, as part of a URL for example, and there it may be escaped."""
        for table, column, which in (
            (runs, runs.c.report, runs.c.sync_id),
            (syncs, syncs.c.last_run, syncs.c.id),
        ):
            names_them = self._db.contains(column, sa.literal("%")) | sa.exists().where(
                self._db.contains(column, people.c.id)
            )
            failed = which.in_(self._project) & ~column.contains('"errors":[]')
            for *key, stored in self._db.all(sa.select(*table.primary_key, column).where(failed, names_them)):
                report = msgspec.json.decode(stored) | {"errors": [_ERASED]}
                same = (part == value for part, value in zip(table.primary_key, key, strict=True))
                self._db.run(
                    table.update().where(*same).values({column: msgspec.json.encode(report).decode()})
                )


def _parts(key: str) -> list[str]:
    try:
        return msgspec.json.decode(key, type=list[str])
    except msgspec.DecodeError:
        return []


def scrub_if_needed(db: Database) -> None:
    """The flag is cleared last, so that a run that dies first leaves the work to the next."""
    ((erasures, is_needed),) = db.all(sa.select(header.c.erasures, header.c.needs_scrub))
    if is_needed and db.scrub():
        with db.transaction():
            db.run(header.update().where(header.c.erasures == erasures).values(needs_scrub=False))
