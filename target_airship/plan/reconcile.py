"""Bringing what Airship holds into line with the model: profiles, tags, subscriptions and static lists.

Rule 2: the lines are what Airship has accepted or may have, so only what differs is sent, and only what a request
may have put there is taken away.
"""

import time
from abc import abstractmethod
from collections.abc import Iterable

import sqlalchemy as sa

from target_airship.ledger.departures import Departures
from target_airship.model import Verdict
from target_airship.plan import guards, unsent
from target_airship.plan.context import Context
from target_airship.plan.guards import Guard
from target_airship.plan.identity import Response
from target_airship.plan.mirroring import Mirroring
from target_airship.plan.planner import Planner
from target_airship.stage.keys import row_key
from target_airship.stage.translator import Staging
from target_airship.state import SyncState
from target_airship.syncs.base import Sync


class Reconcile(Planner):
    kind_of_mode = "model"
    _removals: sa.Subquery | None = None

    @classmethod
    def staging(cls, sync: Sync) -> Staging:
        return Staging(row_key)

    @abstractmethod
    def _find_departures(self, keys_since: int) -> None: ...

    def _weigh_departures(self) -> None:
        """Decide which of those that were found may go."""

    @property
    def _takes_departures(self) -> bool:
        return bool(self._departures.gone)

    @property
    def _takes_removals(self) -> bool:
        return self._sync.takes_removals

    @property
    def _trusts_heirs(self) -> bool:
        """Whether Airship need not be told when a holding only passes from one row to another."""
        return False

    def _find_changes(self) -> None:
        diff, resync = self._diff, self._sync.settings["resync"]
        diff.find_changed(sent_after=self._now - unsent.REFRESH_SECONDS, resync=resync)
        self._departures = Departures(self._stored, self._staged, diff)
        self._find_departures(self._window.first_seq if self._starts_again else self._state.identity_since)
        self._skip_suppressed()
        self._weigh_departures()
        if self._takes_departures:
            diff.leave_out(self._departures.find_heirs(trust=self._trusts_heirs and not resync))
        if self._has_problems or self._staged.has_recalled:
            self._trim_retries()

    def _trim_retries(self) -> None:
        """A retry must not have the last word over a later row about the same subject."""
        self._queue.rewrite(
            [(each, self._sync.without(body, later.split("\n"))) for each, body, later in page]
            for page in self._diff.overtaken_retries(self._window.first_seq)
        )

    def _queue_changes(self) -> None:
        sync, queue, diff = self._sync, self._queue, self._diff
        queue.add_lines(diff.is_to_send, order=sync.order, novelty=diff.novelty(by_key=True))
        if self._takes_departures and self._takes_removals:
            self._removals = self._lines_to_remove()
            queue.add_removals(self._removals, sync.removal_request(self._context.notes), order=sync.order)

    def _lines_to_remove(self) -> sa.Subquery:
        return self._departures.to_remove(even_if_never_sent=False)

    def _commit_lines(self) -> None:
        self._suppressed.end_revived(self._stored, self._now, self._window.first_seq)
        if self._takes_departures:
            self._departures.hand_over()
            self._departures.forget(apart_from=self._removals)


class Sharing(Reconcile):
    """It leaves in place what another live sync of its type holds."""

    shares_holdings = True

    @property
    def reads_other_syncs(self) -> bool:
        return self._takes_departures

    def _lines_to_remove(self) -> sa.Subquery:
        self._plan.left_to = self._departures.leave_to(self._ledger.sharing_syncs(self._sync.type, live=True))
        return super()._lines_to_remove()


class Upsert(Reconcile):
    @classmethod
    def recall(cls, context: Context, state: SyncState) -> None:
        super().recall(context, state)
        unsent.recall_refreshes(context.window, context.ledger, int(time.time()))

    def _find_departures(self, keys_since: int) -> None:
        self._departures.find(by_absence=False, keys_since=keys_since)

    def _guards(self) -> Iterable[Guard | None]:
        """Deleted rows say that they are to go. What goes from under a live row may be a slip of the model."""
        leaving = self._departures.count_leaving(only_of_live_rows=True) if self._takes_removals else 0
        if leaving > guards.FEW_ROWS:
            yield guards.removals(self._sync, leaving, self._departures.count_holdings())
        yield from super()._guards()

    def _after_trip(self) -> None:
        if self._departures.gone:
            self._queue.add_guarded_departures()


class Mirror(Mirroring, Reconcile):
    @property
    def _needs_history(self) -> bool:
        return True

    @property
    def _takes_departures(self) -> bool:
        return bool(self._departures.gone) and not self._is_withholding

    def _response_to(self, part: str) -> Response:
        """Whole models come out right under any key."""
        return Response() if part == "key" else super()._response_to(part)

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

    _nothing_done = guards.LIST_UNCHANGED
    _obstacle: Guard | None = None

    @classmethod
    def staging(cls, sync: Sync) -> Staging:
        return Staging(row_key, paged=True)

    @property
    def _takes_removals(self) -> bool:
        """They need no request, but are counted, and their lines stay until the upload is accepted."""
        return True

    @property
    def _needs_history(self) -> bool:
        return False

    def _weigh_departures(self) -> None:
        sync, rows = self._sync, self._staged.count_with(Verdict.SEND)
        never_empty = None if rows else "the model has no usable row, and a static list is never emptied."
        if problem := self._unproven or self._doubt_about_rows() or never_empty:
            self._is_withholding = True
            self._obstacle = Guard(None, 0, f"{self._nothing_done}: {problem}")
            return
        self._plan.removals_due_since = self._window.first_seq
        if not (self._stored.any() and self._context.notes.uploaded in ("", sync.replaces)):
            self._obstacle = self._context.witness.foreign_list(rows)

    def _guards(self) -> Iterable[Guard | None]:
        return [self._obstacle, *self._removal_guards()]
