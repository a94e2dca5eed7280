"""Upgrading a ledger of format 1. It fires nothing, removes nothing and has no unchanged row sent again.

That format kept the model as last seen, and the requests that were still to be made. This one keeps what Airship
has accepted, and the records of what it has not.
"""

import time
from collections.abc import Sequence
from itertools import chain, groupby
from types import SimpleNamespace
from typing import Any

import msgspec

from target_airship.input.layout import Layout
from target_airship.ledger import format_1
from target_airship.ledger.consents import Consents, Holding
from target_airship.ledger.database import Database
from target_airship.ledger.erasure import Erasure
from target_airship.ledger.lines import Lines
from target_airship.ledger.sync_ledger import SyncLedger
from target_airship.ledger.tables import Status, lines, problems
from target_airship.model import DAY, Action, Consent, KeptRecord, Line, Standing
from target_airship.plan.unsent import REFRESH_SECONDS
from target_airship.rows.values import decode, to_json
from target_airship.stage import kept
from target_airship.state import Phase, SyncState
from target_airship.syncs.email_channels import EmailChannels, capitals_of, in_lower_case
from target_airship.syncs.named_users import linked_channels
from target_airship.syncs.notes import Notes

_FIRING = ("custom_events", "templated_push", "push", "sequence")
_SHARING = ("tags", "subscription_lists", "email_channels")
_STREAM_KEYS_LASTED = 7 * DAY
_CRASHED = "The run ended while its request was in flight."


def upgrade(db: Database) -> None:
    old = [_OldSync(db, stored) for stored in format_1.old_syncs(db)]
    for each in old:
        each.convert()
    for each in (each for each in old if each.removes and each.type == "named_users"):
        erasure = Erasure(each.ledger)
        if erasure.find(format_1.uninstalled(each.ledger), linked_channels):
            erasure.suppress(is_certain=True, is_requested=True)
            erasure.erase()


class _OldSync:
    def __init__(self, db: Database, stored: Any) -> None:
        self._db = db
        self._last_run = stored.last_run
        self._memory = memory = msgspec.json.decode(stored.memory)
        self._now = int(time.time())
        self.ledger = SyncLedger(db, stored.app_key, stored.name)
        self.type: str = memory["type"]
        self.removes = memory["family"] == "remove"
        self._fires = self.type in _FIRING
        self._holds = memory["family"] == "model" and not self._fires and self.type != "attribute_list"
        self._consents = Consents(db, stored.app_key)

    def convert(self) -> None:
        # Format 1 did not note which syncs were mirrors. Other syncs leave in place what a mirror holds, so taking
        # each for a mirror until it has run removes the least.
        shared_type = self.type if self._holds and self.type in _SHARING else None
        self.ledger.save(to_json(self._state()), shared_type=shared_type, last_run=self._last_run)
        for lot in format_1.old_rows(self.ledger):
            found = {line[1:4]: line for line in map(self._line, lot) if line}
            self._store_lines(list(found.values()))
            self._note_consents(lot)
        # A user who was never delivered got nothing from this sync, so must not be cleared or uninstalled on leaving.
        if self.type == "named_users":
            Lines(self.ledger).forget_keys(format_1.never_delivered(self.ledger))
        entries = (
            SimpleNamespace(**dict(zip(format_1.outbox.c.keys(), row, strict=True)))
            for row in chain.from_iterable(format_1.old_entries(self.ledger))
        )
        for _, of_record in groupby(entries, lambda entry: entry.seq):
            self._convert_entries(list(of_record))

    def _state(self) -> SyncState:
        memory = self._memory
        phase = Phase.LIVE if memory["has_begun"] else Phase.STARTING
        if memory["recording"]:
            phase = Phase.RECORDING_AGAIN if memory["restarted"] else Phase.RECORDING
        identity = {
            "mode": "list" if self.type == "attribute_list" else memory["family"],
            "where": memory["where"],
        }
        return SyncState(
            self.type,
            phase,
            identity | ({} if memory["key"] is None else {"key": str(memory["key"])}),
            identity_since=max(1, memory["key_since"]),
            next_seq=memory["next_seq"],
            layout=msgspec.convert(memory["layout"], Layout),
            removals_due_since=memory["withheld_since"],
            notes=msgspec.convert(memory["notes"], Notes),
            upgraded=True,
            rendered_under=(memory["purpose"], ""),
        )

    def _line(self, row: Sequence[Any]) -> tuple[Any, ...] | None:
        """For the columns of `lines`."""
        key, subject, item, body, owner, seq, first_seq, due_at, settled, waits = row
        is_accepted = bool(settled) and not waits
        status, at, source = Status.ACCEPTED, self._now, None
        if not self._holds:  # It has not fired, or been removed, unless Airship accepted that.
            if not is_accepted:
                return None
            body = None
        # Format 1 kept no subject for an event or message. It dated only the keys of `stream` mode, which expire.
        if self._fires:
            subject, seq, at = "", seq if due_at else 0, due_at - _STREAM_KEYS_LASTED if due_at else at
        elif self._holds:
            status, body = (
                Status.ACCEPTED if is_accepted and body is not None else Status.UNCERTAIN,
                body or "",
            )
            if due_at:
                at, source = due_at - REFRESH_SECONDS, self._rendered(key, [(subject, item, body, owner)])
        key, subject = self._respelt(key, subject)
        return (
            self.ledger.id,
            key,
            subject,
            item,
            body,
            owner,
            0,
            source,
            seq,
            first_seq,
            int(status),
            at,
            None,
        )

    def _respelt(self, key: str, subject: str) -> tuple[str, str]:
        if self.type != EmailChannels.type:
            return key, subject
        return in_lower_case(key) if key == subject else key, in_lower_case(subject)

    def _store_lines(self, rows: list[tuple[Any, ...]]) -> None:
        if self.type == EmailChannels.type:  # Two spellings of an address are now one line.
            self._db.put(lines, [dict(zip(lines.c.keys(), row, strict=True)) for row in rows])
        else:
            self._db.load(lines, lines.c.keys(), rows)

    def _note_consents(self, lot: Sequence[Sequence[Any]]) -> None:
        if not (self._holds and self.type in (EmailChannels.type, "subscription_lists")):
            return
        sent = [
            (subject, item, body, settled and not waits) for _, subject, item, body, *_, settled, waits in lot
        ]
        holdings: list[Holding] = [(self._respelt("", subject)[1], item) for subject, item, *_ in sent]
        known = self._consents.of(holdings)
        for holding, (subject, _, body, is_accepted) in zip(holdings, sent, strict=True):
            self._note_consent(known[holding], subject, body, is_accepted)
        self._consents.store(known)

    def _note_consent(self, consent: Consent, subject: str, body: str | None, is_accepted: bool) -> None:
        if self.type != EmailChannels.type:
            consent.opted_in_at = self._now if is_accepted else consent.opted_in_at
            return
        consent.capitals = list(dict.fromkeys([*consent.capitals, capitals_of(subject)]))
        for topic, choice in EmailChannels.choices_in(
            decode(body)["channel"] if body and is_accepted else {}
        ).items():
            consent.choices[topic] = max(choice, consent.choices.get(topic, 0))

    def _convert_entries(self, entries: list[Any]) -> None:
        """Those of one record make one problem."""
        worst = max(entries, key=lambda entry: ("due", "rejected", "sending", "in doubt").index(entry.state))
        source = next((entry.source for entry in entries if entry.source), None)
        removals = [entry for entry in entries if entry.action == "remove"]
        if self._holds:  # What is still to be removed is still held.
            held = [
                (
                    each.key,
                    each.subject,
                    each.item,
                    each.body or "",
                    each.owner,
                    each.seq,
                    each.seq,
                    0,
                    False,
                    True,
                )
                for each in removals
            ]
            self._db.put(
                lines, [dict(zip(lines.c.keys(), self._line(row) or (), strict=True)) for row in held]
            )
        # The settings that made its requests are not known, so it waits for a person.
        standing = Standing.GUARDED
        if worst.state in ("sending", "in doubt"):
            standing = Standing.IN_DOUBT
        elif worst.state == "rejected" or (source and worst.since):
            standing = Standing.REJECTED
        key, subject = self._respelt(worst.key, worst.subject)
        problem = {
            "sync_id": self.ledger.id,
            "seq": worst.seq,
            "key": key,
            "subject": subject,
            "owner": worst.owner,
        }
        problem |= {
            "action": Action.REMOVE if removals else Action.SEND,
            "standing": standing,
            "reason": _CRASHED if worst.state == "sending" else worst.reason,
            "since": worst.since,
            "reported": standing is not Standing.IN_DOUBT
            or (worst.state == "in doubt" and bool(worst.reported)),
            "occurred": 0,
            "run": "",
            "at": self._now,
            "settings": "",
            "record": self._adopted(source) if source else self._record_for(worst.key, entries),
        }
        self._db.put(problems, [problem])

    def _adopted(self, source: str) -> str:
        return to_json(msgspec.structs.replace(kept.decoded(source), asks_for_removal=self.removes))

    def _record_for(self, key: str, entries: list[Any]) -> str | None:
        """A row that is compared as a whole needs all its lines, and not only those that were still to be sent."""
        found = (
            format_1.old_rows_of(self.ledger, key)
            if self._holds
            else [each for each in entries if each.action != "none"]
        )
        if parts := [
            (each.subject, each.item, each.body, each.owner) for each in found if each.body is not None
        ]:
            return self._rendered(key, parts)
        if self._holds and any(entry.action == "remove" for entry in entries) and not found:
            return to_json(
                KeptRecord(
                    {}, [], {}, rendered=[(*self._respelt(key, entries[0].subject), Action.REMOVE, Line())]
                )
            )
        return None

    def _rendered(self, key: str, parts: list[tuple[str, str, str, str]]) -> str:
        rendered = [
            (*self._respelt(key, subject), Action.SEND, Line(item, body, owner=owner))
            for subject, item, body, owner in parts
        ]
        return to_json(KeptRecord({}, [], {}, asks_for_removal=self.removes, rendered=rendered))
