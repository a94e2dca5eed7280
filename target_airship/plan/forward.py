"""Sending rows as they come, and keeping no lines: endless input of profiles or tags, and attribute lists."""

from target_airship.ledger.staged import Fate
from target_airship.ledger.tables import Effect
from target_airship.plan.endless import Endless
from target_airship.plan.planner import Planner
from target_airship.stage.keys import natural_key, row_key
from target_airship.stage.translator import Staging
from target_airship.syncs.base import Sync


class Forward(Endless):
    """Every record counts, in its order, since each may say something that the others do not."""

    holds_rows = False
    overtaken_by = "key"

    @classmethod
    def staging(cls, sync: Sync) -> Staging:
        return Staging(natural_key, departures=False)

    def _choose_records(self) -> None:
        if self._has_problems or self._window.stages_cancellations:
            # A record that fails `where` is some other record of the person's, unless their kept one fails it too.
            self._skip(self._staged.drop_ignored_unless_kept(self._window.first_seq))
            self._staged.withdraw([Fate.WAIT])
            self._staged.drop_overtaken()

    def _find_changes(self) -> None:
        self._diff.find_all()
        self._skip_suppressed()

    def _queue_changes(self) -> None:
        self._queue.add_lines(self._diff.is_to_send, order=self._sync.order, effect=Effect.NONE, source=None)


class Resend(Planner):
    """The last record of each key goes into one file, which is written from the staged lines."""

    kind_of_mode = "list"
    holds_rows = False
    overtaken_by = "subject"

    @classmethod
    def staging(cls, sync: Sync) -> Staging:
        return Staging(row_key, paged=True)

    def _find_changes(self) -> None:
        self._diff.find_all()
        self._skip_suppressed()

    def _queue_changes(self) -> None:
        self._queue.add_lines(self._diff.is_to_send, effect=Effect.NONE, body=None, request=None)
