"""Bringing what Airship holds into line with the model: profiles, tags, subscriptions and static lists.

Rule 2: the lines are what Airship has accepted or may have, so only what differs is sent, and only what a request
may have put there is taken away.
"""

import time
from abc import abstractmethod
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


class Reconcile(Planner):
    kind_of_mode = "model"
    _removals: sa.Subquery | None = None

    @abstractmethod
    def _find_departures(self, keys_since: int) -> None: ...

    @abstractmethod
    def _weigh_departures(self) -> None: ...

    @property
    def _takes_departures(self) -> bool:
        return bool(self._departures.gone)

    @property
    def reads_other_syncs(self) -> bool:
        return self._takes_departures and self.shares_holdings(self._sync)

    def _phase_after(self, transition: Transition) -> Phase:
        return self._recording_if_skipped(super()._phase_after(transition))

    def _find_changes(self) -> None:
        sync, diff, first_seq = self._sync, self._diff, self._window.first_seq
        diff.find_changed(sent_after=self._now - unsent.REFRESH_SECONDS, resync=sync.settings["resync"])
        self._departures = Departures(self._stored, self._staged, diff)
        self._find_departures(first_seq if self._starts_again else self._state.identity_since)
        self._suppressed.skip_suppressed(revives_from=first_seq if sync.uninstalls else None)
        self._weigh_departures()
        if self._takes_departures:
            diff.leave_out(
                self._departures.find_heirs(trust=bool(sync.items_field) and not sync.settings["resync"])
            )
        if (self._has_problems or self._staged.has_recalled) and not sync.items_field:
            # A retry must not have the last word over a later row about the same subject.
            pages = diff.overtaken_retries(first_seq)
            self._queue.rewrite(
                [(each, sync.without(body, later.split("\n"))) for each, body, later in page]
                for page in pages
            )

    def _queue_changes(self) -> None:
        sync, queue, diff = self._sync, self._queue, self._diff
        queue.add_lines(diff.is_to_send, order=self._delivery_order(), novelty=diff.novelty(by_key=True))
        if self.reads_other_syncs:
            self._plan.left_to = self._departures.leave_to(self._ledger.sharing_syncs(sync.type, live=True))
        if self._takes_departures and (sync.takes_removals or sync.replaces):
            # An uninstall is about the person, and not about what this sync has given them.
            self._removals = self._departures.to_remove(even_if_never_sent=sync.uninstalls)
            queue.add_removals(
                self._removals, sync.removal_request(self._context.notes), by_item=sync.packs_by_item
            )

    def _commit_lines(self) -> None:
        self._suppressed.end_revived(self._window.first_seq)
        if self._takes_departures:
            self._departures.hand_over()
            self._departures.forget(apart_from=self._removals)
        if self.staging(self._sync).place_for_subject:
            self._stored.note(
                self._staged, self._diff.is_fresh & (self._new.verdict != Verdict.SEND), self._now, body=""
            )
        if self._is_recording:
            # Only subscriptions have `initial: skip`. Marked as sent already, each is skipped and gets its line.
            for page in self._outbox.pages([Action.SEND]):
                Consents(self._ledger.db, self._ledger.app_key).assume_sent(page, self._now)
            self._finish_recording(
                self._why_first_model_is_partial(trusted=self._sync.settings["trust_end_of_input"])
            )


class Upsert(Reconcile):
    @classmethod
    def staging(cls, sync: Sync) -> Staging:
        lapses = bool(sync.items_field) and "where" in sync.settings
        return Staging(
            row_key,
            lapses=lapses,
            place_for_subject="on_remove" in sync.options,
            absent_items_are_unknown=True,
        )

    @classmethod
    def recall(cls, context: Context, state: SyncState) -> None:
        super().recall(context, state)
        unsent.recall_refreshes(context.window, context.ledger, int(time.time()))

    @classmethod
    def shares_holdings(cls, sync: Sync) -> bool:
        return not sync.removes_deleted_rows

    @property
    def _needs_history(self) -> bool:
        return self._sync.subscribes

    def _find_departures(self, keys_since: int) -> None:
        self._departures.find(by_absence=False, keys_since=keys_since)

    def _weigh_departures(self) -> None:
        if not self._sync.removes_deleted_rows:
            self._departures.spare_all_but_the_replaced()

    def _guards(self) -> Iterable[Guard | None]:
        """Deleted rows say that they are to go. What goes from under a live row may be a slip of the model."""
        leaving = self._departures.count_leaving(only_of_live_rows=True) if self._sync.takes_removals else 0
        if leaving > guards.FEW_ROWS:
            yield guards.removals(self._sync, leaving, self._departures.count_holdings())
        yield from super()._guards()

    def _commit_lines(self) -> None:
        super()._commit_lines()
        if self.staging(self._sync).lapses:
            self._stored.lapse(self._staged)

    def _after_trip(self) -> None:
        if self._departures.gone:
            self._queue.add_guarded_departures()


class Mirror(Mirroring, Reconcile):
    @classmethod
    def staging(cls, sync: Sync) -> Staging:
        return Staging(row_key, place_for_subject="on_remove" in sync.options)

    @classmethod
    def shares_holdings(cls, sync: Sync) -> bool:
        return bool(sync.items_field)

    @property
    def _needs_history(self) -> bool:
        return True

    @property
    def _takes_departures(self) -> bool:
        return bool(self._departures.gone) and not self._is_withholding

    def _response_to(self, part: str) -> Response:
        """Whole models come out right under any key."""
        return Response() if part == "key" else super()._response_to(part)

    def _rivals(self) -> list[int]:
        return list(self._ledger.sharing_syncs(self._sync.type, live=False)) if self.reads_other_syncs else []

    def _find_departures(self, keys_since: int) -> None:
        self._departures.find(by_absence=True, keys_since=keys_since)

    def _weigh_departures(self) -> None:
        self._weigh_proof(gone=self._departures.gone, leaving=self._departures.count_leaving())

    def _share_leaving(self, held_before: int) -> tuple[int, int]:
        leaving = self._departures.count_leaving(held_before=held_before)
        return leaving, self._departures.count_holdings(held_before=held_before) if leaving else 0

    def _guards(self) -> Iterable[Guard | None]:
        return [*self._removal_guards(), *super()._guards()]

    def _commit_lines(self) -> None:
        super()._commit_lines()
        self._note_removals_made()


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
        if not (self._stored.any() and self._context.notes.get("uploaded", sync.replaces) == sync.replaces):
            self._obstacle = self._context.witness.foreign_list(rows)

    def _guards(self) -> Iterable[Guard | None]:
        return [self._obstacle, *self._removal_guards()]
