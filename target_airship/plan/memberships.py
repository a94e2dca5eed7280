"""Tags and subscriptions. A row holds any number of them, and several rows or syncs can hold the same."""

import msgspec

from target_airship.ledger.consents import Consents
from target_airship.ledger.outbox import Terms
from target_airship.model import Action
from target_airship.plan.reconcile import Mirror, Reconcile, Sharing, Upsert
from target_airship.plan.recording import Recording
from target_airship.plan.remove_once import ObjectOnce
from target_airship.stage.keys import row_key
from target_airship.stage.translator import Staging
from target_airship.syncs.base import Sync


class _Memberships(Reconcile):
    @property
    def _trusts_heirs(self) -> bool:
        return True

    def _trim_retries(self) -> None:
        """One membership overwrites no other, so a retry can go as it is."""


class UpsertMemberships(_Memberships, Upsert):
    @classmethod
    def staging(cls, sync: Sync) -> Staging:
        return Staging(row_key, lapses="where" in sync.settings, absent_items_are_unknown=True)

    def _commit_lines(self) -> None:
        super()._commit_lines()
        if self.staging(self._sync).lapses:
            self._stored.lapse(self._staged)


class MirrorMemberships(_Memberships, Sharing, Mirror):
    def _terms(self) -> Terms:
        others = self._ledger.sharing_syncs(self._sync.type, live=False) if self._takes_departures else {}
        return msgspec.structs.replace(super()._terms(), mirrors=list(others))


class _Subscribing(Recording):
    logs_every_send = True

    @property
    def _needs_history(self) -> bool:
        """Subscribing every row again would bring back those who have left."""
        return True

    def _commit_lines(self) -> None:
        super()._commit_lines()
        if self._is_recording:
            # Once it is marked as sent before, the delivery skips each subscription, which gives it its line.
            for page in self._outbox.pages([Action.SEND]):
                Consents(self._ledger.db, self._ledger.app_key).assume_sent(page, self._now)
            trusted = self._sync.settings["trust_end_of_input"]
            self._finish_recording(self._why_first_model_is_partial(trusted=trusted))


class UpsertSubscriptions(_Subscribing, UpsertMemberships):
    pass


class MirrorSubscriptions(_Subscribing, MirrorMemberships):
    pass


class Unsubscribe(ObjectOnce):
    logs_every_send = True
