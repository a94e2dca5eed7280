"""Email addresses and phone numbers. One is opted out when its row moves on to another, but not when its row leaves."""

from target_airship.plan.reconcile import Sharing, Upsert


class UpsertAddresses(Sharing, Upsert):
    logs_every_send = True

    def _weigh_departures(self) -> None:
        self._departures.spare_all_but_the_replaced()

    def _commit_lines(self) -> None:
        self._departures.leave_to_opt_outs()
        super()._commit_lines()
