"""Bringing what Airship holds into line with the model: profiles, tags, subscriptions and static lists.

Rule 2: the lines are what Airship has accepted or may have, so only what differs is sent, and only what a request
may have put there is taken away.
"""

import time
from collections.abc import Iterable

import sqlalchemy as sa

from target_airship.ledger.consents import Consents
from target_airship.ledger.departures import Departures
from target_airship.model import Action, Verdict
from target_airship.plan import guards, unsent
from target_airship.plan.context import Context
from target_airship.plan.guards import Guard
from target_airship.plan.identity import Response, Transition
from target_airship.plan.mirroring import Mirroring
from target_airship.plan.planner import Planner
from target_airship.stage.keys import row_key
from target_airship.stage.translator import Staging
from target_airship.state import Phase, SyncState
from target_airship.syncs.base import Sync


class Upsert(Planner):
    kind_of_mode = "model"
    _removals: sa.Subquery | None = None

    @classmethod
    def staging(cls, sync: Sync) -> Staging:
        has_items = bool(sync.items_field)
        return Staging(
            row_key,
            lapses=has_items and not cls.is_mirror and "where" in sync.settings,
            place_for_subject="on_remove" in sync.options,
            absent_items_are_unknown=not cls.is_mirror,
        )

    @classmethod
    def recall(cls, context: Context, state: SyncState) -> None:
        super().recall(context, state)
        if not cls.is_mirror:  # A mirror's input brings those rows anyway.
            unsent.recall_refreshes(context.window, context.ledger, int(time.time()))

    @property
    def _needs_history(self) -> bool:
        return self._sync.subscribes

    @property
    def _takes_departures(self) -> bool:
        return bool(self._departures.gone)

    def _phase_after(self, transition: Transition) -> Phase:
        return self._recording_if_skipped(super()._phase_after(transition))

    def _find_changes(self) -> None:
        sync, diff, first_seq = self._sync, self._diff, self._window.first_seq
        diff.find_changed(sent_after=self._now - unsent.REFRESH_SECONDS, resync=sync.settings["resync"])
        self._departures = departures = Departures(self._held, self._staged, diff)
        departures.find(
            by_absence=self.is_mirror,
            keys_since=first_seq if self._starts_again else self._state.identity_since,
        )
        self._screening.skip_suppressed(revives_from=first_seq if sync.uninstalls else None)
        if not sync.removes_deleted_rows:
            departures.spare_deleted_rows()
        self._weigh_departures()
        if self._takes_departures:
            diff.leave_out(
                departures.find_heirs(trust=bool(sync.items_field) and not sync.settings["resync"])
            )
        if (self._has_problems or self._staged.has_recalled) and not sync.items_field:
            # A retry must not have the last word over a later row about the same subject.
            pages = diff.overtaken_retries(first_seq)
            self._queue.rewrite(
                [(each, sync.without(body, later.split("\n"))) for each, body, later in page]
                for page in pages
            )

    def _weigh_departures(self) -> None:
        pass

    def _queue_changes(self) -> None:
        sync, queue, diff = self._sync, self._queue, self._diff
        by_item = sync.packs_by_item
        order = queue.by_item(self._staged.table, diff.is_to_send) if by_item else []
        if sync.items_field and not by_item:
            order = [self._new.subject]
        queue.add_lines(diff.is_to_send, order=order, novelty=diff.novelty())
        if self._takes_departures and (sync.takes_removals or sync.replaces):
            # An uninstall is about the person, and not about what this sync has given them.
            self._removals = self._departures.to_remove(even_if_never_sent=sync.uninstalls)
            queue.add_removals(self._removals, sync.removal_request(self._context.notes), by_item=by_item)

    def _guards(self) -> Iterable[Guard | None]:
        """Deleted rows say that they are to go. What goes from under a live row may be a slip of the model."""
        leaving = self._departures.count_leaving(only_of_live_rows=True) if self._sync.takes_removals else 0
        if leaving > guards.FEW_ROWS:
            yield guards.removals(self._sync, leaving, self._departures.count_holdings())
        yield from super()._guards()

    def _record(self) -> None:
        staging, new = self.staging(self._sync), self._new
        self._screening.end_revived(self._window.first_seq)
        if self._takes_departures:
            self._departures.hand_over()
            self._departures.forget(apart_from=self._removals)
        if staging.place_for_subject:
            self._held.record(
                self._staged, self._diff.is_fresh & (new.verdict != Verdict.SEND), self._now, body=""
            )
        if staging.lapses:
            self._held.lapse(self._staged)
        if (
            self._is_recording
        ):  # A subscription that counts as sent is skipped by the delivery, and gets its line.
            for page in self._outbox.pages([Action.SEND]):
                Consents(self._ledger.db, self._ledger.app_key).assume_sent(page, self._now)
            self._finish_recording(
                self._why_not_whole(trusted=self._sync.settings["trust_end_of_input"], mirror=self.is_mirror)
            )

    def _stop(self) -> None:
        if self._departures.gone:
            self._queue.add_stopped_departures()


class Mirror(Mirroring, Upsert):
    @property
    def _needs_history(self) -> bool:
        return True

    @property
    def _takes_departures(self) -> bool:
        return bool(self._departures.gone) and not self._is_withholding

    def _response_to(self, part: str) -> Response:
        """Whole models come out right under any key."""
        return Response() if part == "key" else super()._response_to(part)

    def _weigh_departures(self) -> None:
        departures = self._departures
        left_to = departures.leave_to(
            self._ledger.other_mirrors(self._sync.type, live=True) if self._sync.items_field else {}
        )
        self._weigh_proof(gone=departures.gone, leaving=departures.count_leaving())
        if not self._is_withholding:
            self._plan.left_to = left_to

    def _share_leaving(self, held_before: int) -> tuple[int, int]:
        leaving = self._departures.count_leaving(held_before=held_before)
        return leaving, self._departures.count_holdings(held_before=held_before) if leaving else 0

    def _guards(self) -> Iterable[Guard | None]:
        return [*self._removal_guards(), *Planner._guards(self)]

    def _record(self) -> None:
        super()._record()
        self._note_removals_made()

    def _stop(self) -> None:
        pass


class Replace(Mirror):
    """A static list cannot be sent in part, so whatever makes a mirror withhold its removals stops it altogether."""

    _obstacle: Guard | None = None

    @property
    def _needs_history(self) -> bool:
        return False

    def _weigh_departures(self) -> None:
        sync, rows = self._sync, self._staged.count_with(Verdict.SEND)
        never_empty = None if rows else "the model has no usable row, and a static list is never emptied."
        if problem := self._unproven or self._doubt_about_rows() or never_empty:
            self._is_withholding = True
            self._obstacle = Guard(None, 0, f"{guards.nothing_done(sync)}: {problem}")
            return
        self._plan.removals_due_since = self._window.first_seq
        if not (self._held.any() and self._context.notes.get("uploaded", sync.replaces) == sync.replaces):
            self._obstacle = self._context.witness.foreign_list(rows)

    def _guards(self) -> Iterable[Guard | None]:
        return [self._obstacle, *self._removal_guards()]
