"""Named users. An uninstall cannot be undone, so it is capped, and one that an earlier run left waits for a person."""

from collections.abc import Iterable

import msgspec
import sqlalchemy as sa

from target_airship.ledger.database import Condition
from target_airship.ledger.lines import is_erased
from target_airship.ledger.outbox import Terms
from target_airship.ledger.staged import Fate
from target_airship.ledger.tables import lines
from target_airship.model import Action, KeptRecord, Problem, Verdict
from target_airship.plan import guards, unsent
from target_airship.plan.context import Context
from target_airship.plan.guards import Guard
from target_airship.plan.identity import Response
from target_airship.plan.planner import Planner
from target_airship.plan.reconcile import Mirror, Reconcile, Upsert
from target_airship.plan.remove_once import ObjectOnce
from target_airship.stage.keys import row_key
from target_airship.stage.translator import Staging
from target_airship.state import SyncState
from target_airship.syncs.base import Sync
from target_airship.syncs.declaring import Scope


class _Users(Reconcile):
    """A row with nothing to send gets a line too, since its user is in the model and can leave it."""

    @classmethod
    def staging(cls, sync: Sync) -> Staging:
        return Staging(row_key, place_for_subject=True)

    def _commit_lines(self) -> None:
        super()._commit_lines()
        has_nothing_to_send = self._diff.is_fresh & (self._new.verdict != Verdict.SEND)
        self._stored.note(self._staged, has_nothing_to_send, self._now, body="")


class UpsertUsers(_Users, Upsert):
    pass


class MirrorUsers(_Users, Mirror):
    pass


class _Uninstalling(Planner):
    @classmethod
    def _asks_for_uninstall(cls, problem: Problem) -> bool:
        return problem.action is Action.REMOVE

    @classmethod
    def recall(cls, context: Context, state: SyncState) -> None:
        super().recall(context, state)
        # A record that was kept before it was planned has only now shown what it asks for.
        context.window.staged.make_deletions_wait()

    @classmethod
    def _fate_of(cls, problem: Problem, record: KeptRecord, context: Context) -> Fate | None:
        fate = super()._fate_of(problem, record, context)
        if not cls._asks_for_uninstall(problem):
            return fate
        # Ledger format 1 kept no record for a rejected removal, which may have been made to clear the user.
        return None if fate is Fate.RETRY and record.rendered else unsent.only_if_released(fate)

    def _guards(self) -> Iterable[Guard | None]:
        return [*super()._guards(), guards.uninstalls(self._sync, self._outbox.count(Action.REMOVE))]

    def _terms(self) -> Terms:
        return msgspec.structs.replace(super()._terms(), uninstalls=True)


class _UninstallingLeavers(_Uninstalling, _Users):
    revives = True

    def _skip_suppressed(self) -> None:
        self._suppressed.skip_suppressed(revives_from=self._window.first_seq)

    def _lines_to_remove(self) -> sa.Subquery:
        """An uninstall is about the person, and not about what this sync has given them."""
        return self._departures.to_remove(even_if_never_sent=True)


class UpsertOrUninstall(_UninstallingLeavers, Upsert):
    pass


class MirrorOrUninstall(_UninstallingLeavers, Mirror):
    pass


class UninstallOnce(_Uninstalling, ObjectOnce):
    scopes = frozenset([Scope.EVERY_SYNC, Scope.REMOVING])

    @classmethod
    def _asks_for_uninstall(cls, problem: Problem) -> bool:
        return True

    @property
    def _needs_history(self) -> bool:
        return True

    @property
    def _matches_count_from(self) -> int:
        """A person's later row that fails `where` is reason enough to spare them a kept request."""
        return self._window.first_seq

    def _response_to(self, part: str) -> Response:
        """The requests that it has met in some milder way are due again."""
        if part == "on_remove":
            effect = "uninstalls the user of each request that comes, also if it has only cleared them before"
            return Response(asks=True, forgets=True, effect=effect)
        return super()._response_to(part)

    @property
    def _lines_to_forget(self) -> Condition:
        """An uninstall erases its line. So does another sync's, which only the line's number tells from ours."""
        if self._transition.forgets_for != ("on_remove",):
            return super()._lines_to_forget
        return ~is_erased | (lines.c.seq >= self._context.notes.uninstalled_before)

    def _commit_lines(self) -> None:
        super()._commit_lines()
        self._context.notes.uninstalled_before = self._window.next_seq

    def _terms(self) -> Terms:
        return msgspec.structs.replace(super()._terms(), on_request=True)
