"""Firing messages. A person sees each one, so none goes that is stale, that an earlier run left, or among too many."""

from collections.abc import Iterable
from dataclasses import replace

from target_airship.ledger.staged import Fate
from target_airship.model import Action, KeptRecord, Problem
from target_airship.plan import guards, unsent
from target_airship.plan.context import Context
from target_airship.plan.fire_once import FireOnce, FireOnEntry, FireStream
from target_airship.plan.guards import Guard
from target_airship.stage.keys import message_key
from target_airship.stage.translator import Staging
from target_airship.syncs.base import Sync


class _Messages(FireOnce):
    logs_every_send = True

    @classmethod
    def staging(cls, sync: Sync) -> Staging:
        return replace(super().staging(sync), place_for_anonymous=True)

    @classmethod
    def _fate_of(cls, problem: Problem, record: KeptRecord, context: Context) -> Fate | None:
        return unsent.only_if_released(super()._fate_of(problem, record, context))

    def _may_be_untimely(self, earliest: int, latest: int) -> bool:
        """This machine's clock may be slow, and Airship would send a stale message."""
        return True


class MessageOnce(_Messages):
    @property
    def _has_whole_model(self) -> bool:
        """A message is about the model as it is: a cart that has left it is no longer abandoned."""
        return not self._why_not_whole(trusted=self._sync.settings["trust_end_of_input"], mirror=True)

    def _fates_withdrawn(self) -> list[Fate]:
        return list(Fate) if self._has_whole_model else super()._fates_withdrawn()

    def _drop_unwanted_problems(self) -> None:
        if self._has_whole_model and not self._plan.tripped:
            self._discard_absent(rejected_too=True)
        else:
            super()._drop_unwanted_problems()

    def _guards(self) -> Iterable[Guard | None]:
        return [guards.messages(self._sync, self._outbox.count(Action.SEND)), *super()._guards()]


class MessageOnEntry(FireOnEntry, MessageOnce):
    pass


class MessageStream(_Messages, FireStream):
    @classmethod
    def staging(cls, sync: Sync) -> Staging:
        return replace(super().staging(sync), key=message_key)
