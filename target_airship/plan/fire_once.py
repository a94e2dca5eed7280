"""A row fires the first time that its key is seen, and its line is the proof that it has."""

import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import sqlalchemy as sa

from target_airship.ledger.departures import Departures
from target_airship.ledger.lines import Lines
from target_airship.ledger.staged import keyless
from target_airship.ledger.sync_ledger import SyncLedger
from target_airship.ledger.tables import Effect
from target_airship.model import CLOCK_SLACK_SECONDS, DAY, Verdict
from target_airship.plan import guards
from target_airship.plan.context import Context
from target_airship.plan.endless import Endless
from target_airship.plan.guards import Guard
from target_airship.plan.identity import READING, Response, Transition
from target_airship.plan.mirroring import Mirroring
from target_airship.plan.recording import Recording
from target_airship.stage.keys import event_key, firing_key
from target_airship.stage.translator import Staging
from target_airship.state import Phase, SyncState
from target_airship.syncs.base import Sync
from target_airship.syncs.declaring import Scope
from target_airship.wording import counted

REMEMBER_STREAM_KEYS_SECONDS = 7 * DAY


class FireOnce(Recording):
    kind_of_mode = "model"
    fires = True
    scopes = frozenset([Scope.EVERY_SYNC, Scope.FIRING])

    @classmethod
    def staging(cls, sync: Sync) -> Staging:
        return Staging(firing_key, place_for_key=True, only_unknown_keys=True)

    @property
    def _needs_history(self) -> bool:
        return True

    @property
    def _starts_afresh(self) -> bool:
        """Whether even the rows that were due before must now be recorded."""
        return self._transition.response.forgets or self._state.phase in (Phase.NEW, Phase.STARTING)

    def _response_to(self, part: str) -> Response:
        """Rows that the old identity left out, or knew by another key, would look new."""
        if part == "mode":
            return Response(asks=True, forgets=True, records=True)
        has_recorded = self._skips_first_run and self._state.phase is Phase.LIVE
        if self._state.is_recording or not (self._has_history or has_recorded or part == READING):
            return Response(forgets=part == "key" and self._has_history)
        if part == READING:
            return Response(forgets=bool(self._window.layout.position_key), records=True)
        return Response(
            asks=True, forgets=part == "key", records=self._skips_first_run or part in ("key", "api_url")
        )

    def _phase_after(self, transition: Transition) -> Phase:
        return Phase.RECORDING_AGAIN if transition.response.records else super()._phase_after(transition)

    def _choose_records(self) -> None:
        if self._has_problems:
            self._expire_problems()
        super()._choose_records()

    def _expire_problems(self) -> None:
        limits = {"retry_seconds": self._sync.retry_seconds, "lifetime": self._sync.lifetime}
        if self._problems.any_expired(self._now, **limits) and (now := self._context.witness.now()):
            with self._ledger.db.transaction():
                expired = self._problems.expire(self._staged, self._now, airships=now, **limits)
            self._plan.give_up("left unsent by an earlier run, and too late to send", expired)

    def _find_changes(self) -> None:
        self._diff.find_unfired()
        self._skip_suppressed()
        if self._sync.lifetime and not self._is_recording:
            self._check_times()

    def _check_times(self) -> None:
        """Only Airship's clock may give a row up, since this machine's can be wrong."""
        sync, new = self._sync, self._new
        dated = self._diff.is_fresh & (new.verdict == Verdict.SEND) & (new.occurred > 0)
        earliest, latest = self._staged.span_of_times(dated)
        if not (
            earliest and self._may_be_untimely(earliest, latest) and (now := self._context.witness.now())
        ):
            return
        self._staged.skip(dated & (new.occurred < now - sync.lifetime), sync.too_old())
        if reason := sync.too_early():
            self._staged.reject(dated & (new.occurred > now + CLOCK_SLACK_SECONDS), reason)

    def _may_be_untimely(self, earliest: int, latest: int) -> bool:
        """By this machine's clock, which saves a request. If that is wrong, Airship refuses the event itself."""
        return earliest <= self._now - self._sync.lifetime or latest > self._now + CLOCK_SLACK_SECONDS

    @property
    def _fires_now(self) -> sa.ColumnElement[bool]:
        """While recording: only what cannot be recorded, or was due before the recording began."""
        if not self._is_recording:
            return self._new.verdict <= Verdict.REJECT
        was_due = sa.false() if self._starts_afresh else self._problems.was_due(self._new.key)
        return (self._new.verdict <= Verdict.REJECT) & (keyless(self._new.key) | was_due)

    def _queue_changes(self) -> None:
        effect = Effect.NONE if self._window.signature == [] else Effect.STORE
        self._queue.add_lines(self._diff.is_fresh & self._fires_now, body=None, effect=effect)

    def _guards(self) -> Iterable[Guard | None]:
        is_blank = self._window.read and not (
            self._window.known or self._staged.any(self._new.item.is_not(None))
        )
        if self._is_recording and is_blank and not self._why_unfinished():
            yield guards.recorded_nothing(self._sync, self._window.read)

    def _commit_lines(self) -> None:
        stored, staged = self._stored, self._staged
        if self._is_recording and self._starts_afresh and self._has_problems:
            self._problems.guard_all(before_seq=self._window.first_seq)
        if self._window.signature != []:
            stored.note(staged, self._diff.is_fresh & ~self._fires_now, self._now)
            may_yet_fire = self._context.expects_revivals and not self._is_recording
            self._suppressed.note_as_done(stored, self._now, only_requested=may_yet_fire)
        if self._is_recording:
            self._finish_recording(self._why_unfinished())

    def _after_trip(self) -> None:
        """Nothing is kept of a recording, since the next one needs a whole model anyway."""
        if self._is_recording:
            self._plan.is_abandoned = True
            self._queue.clear()

    def _why_unfinished(self) -> str | None:
        """Whoever the first run fails to record would look new to the next."""
        # A tap that has run before sends only an increment, which looks like any other end of input.
        resumes = self._phase is Phase.RECORDING_AGAIN and self._evidence.incremental
        trusted = self._sync.settings["trust_end_of_input"] and not resumes
        return (
            self._why_first_model_is_partial(trusted=trusted)
            or self._missing_keys()
            or self._too_many_bad_rows(self._staged.count_keyless())
        )

    def _missing_keys(self) -> str | None:
        """Such a row could be any event or message, sent or not."""
        if self._window.has_natural_key or not (rows := self._staged.count_keyless()):
            return None
        return (
            f"{counted(rows, 'row has', 'rows have')} no key. Give them one, or leave them out with `where`."
        )

    def _count_idle(self, rows: Counter[str | None]) -> None:
        if self._plan.is_abandoned:
            self._plan.guarded = rows.total() + self._window.known
        elif self._is_recording:
            self._plan.skipped["recorded by the first run"] += rows.pop(None, 0) + self._window.known
            self._skip(rows)
        else:
            super()._count_idle(rows)


class FireOnEntry(Mirroring, FireOnce):
    """A key that leaves a whole model is forgotten, so that it fires again if it comes back."""

    @classmethod
    def staging(cls, sync: Sync) -> Staging:
        """It must see every key, to find those that have left."""
        return replace(super().staging(sync), only_unknown_keys=False)

    def _find_changes(self) -> None:
        super()._find_changes()
        self._departures = Departures(self._stored, self._staged, self._diff)
        self._departures.find_keys()
        self._weigh_proof(gone=self._departures.gone, leaving=self._departures.gone)

    def _doubt_about_rows(self) -> str | None:
        return self._missing_keys() or super()._doubt_about_rows()

    def _share_leaving(self, held_before: int) -> tuple[int, int]:
        return self._departures.count_keys(held_before=held_before)

    def _guards(self) -> Iterable[Guard | None]:
        return [*self._removal_guards(), *super()._guards()]

    def _commit_lines(self) -> None:
        super()._commit_lines()
        if not self._is_withholding:
            self._departures.forget(apart_from=None)
        self._note_removals_made()


class FireStream(Endless, FireOnce):
    """It has no first run and no cap, and remembers a key for a week."""

    @classmethod
    def staging(cls, sync: Sync) -> Staging:
        return Staging(event_key, departures=False, place_for_key=True)

    @classmethod
    def recall(cls, context: Context, state: SyncState) -> None:
        cls.prune(context.ledger, state)
        super().recall(context, state)

    @classmethod
    def prune(cls, ledger: SyncLedger, state: SyncState) -> None:
        if state.identity.get("mode") == cls.kind_of_mode:
            with ledger.db.transaction():
                before = int(time.time()) - REMEMBER_STREAM_KEYS_SECONDS
                Lines(ledger).forget_older_than(before, from_seq=state.identity_since)

    @property
    def _needs_history(self) -> bool:
        return False

    def _response_to(self, part: str) -> Response:
        """Its input is new whatever picks it, so only the meaning of its keys matters."""
        return Response(asks=part in ("key", "api_url") and self._has_history, forgets=part == "key")

    def _phase_after(self, transition: Transition) -> Phase:
        return Phase.LIVE

    def _choose_records(self) -> None:
        # Deleted records are staged only to cancel unsent ones of earlier runs. A record of this input still fires.
        if self._window.stages_cancellations:
            first_seq = self._window.first_seq
            self._skip(self._staged.drop_beside_others(Verdict.DELETE, first_seq, from_seq=first_seq))
        super()._choose_records()

    def _guards(self) -> Iterable[Guard | None]:
        return []
