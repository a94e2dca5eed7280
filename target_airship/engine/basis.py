"""Whether the ledger's history of a sync still applies, and what follows if it does not."""

from dataclasses import dataclass

from airship_plugin.errors import Failure
from target_airship.engine import guards
from target_airship.engine.window import Window
from target_airship.input.maps import FILTER
from target_airship.ledger.account import Account, Memory
from target_airship.ledger.outbox import Outbox
from target_airship.rows.identifiers import comparable, digest
from target_airship.rows.values import to_json
from target_airship.syncs.base import Action, Kind, Sync, logger


@dataclass(frozen=True)
class _Change:
    what: str
    needs_consent: bool
    drops: tuple[Action, ...] | None
    """The unsent entries that go with the stored rows; None if both stay."""


class Basis:
    def __init__(self, sync: Sync, account: Account, window: Window, memory: Memory) -> None:
        self._sync = sync
        self._account = account
        self._window = window
        self._memory = memory
        self._once = sync.kind is Kind.ONCE
        self._family = sync.mode if sync.mode in ("stream", "remove") else "model"
        self._key = window.key_signature
        self._where = _selection(sync)

    def establish(self, *, allow_first_run: bool) -> bool:
        """Brings `memory` up to date. False if there is nothing to plan. Raises `Tripped`."""
        sync, memory = self._sync, self._memory
        skips = sync.settings.get("initial") == "skip"
        if not memory.known:
            if guards.needs_history(sync) and not allow_first_run:
                if self._window.read or skips:
                    raise guards.lost_ledger(self._account)
                return False
            memory.recording = skips
        else:
            change = self._change()
            if change and change.needs_consent and not allow_first_run:
                raise guards.changed_basis(self._account, change.what, sync)
            if skips and not (memory.has_begun or memory.recording) and sync.mode != "stream":
                memory.recording = True  # `initial` was corrected after a first run that failed or was empty.
                self._drop_unsent((Action.PUT, Action.NONE))
            if change:
                self._start_again(change)
        self._take_note()
        return True

    def _change(self) -> _Change | None:
        sync, memory = self._sync, self._memory
        if memory.family != self._family and not (self._once and sync.mode == "stream"):
            return _Change(f"mode has changed to `{sync.mode}`", guards.needs_history(sync), tuple(Action))
        # A mirror of state compares whole models, so it comes out right under any key.
        if self._has_new_key and memory.key is not None and (self._once or sync.mode != "mirror"):
            at_stake = self._once or sync.takes_removals or bool(self._account.waiting_keys(1))
            from_rows = (Action.REMOVE if sync.mode == "remove" else Action.PUT, Action.NONE)
            return _Change(f"key has changed from {memory.key} to {self._key}", at_stake, from_rows)
        # Rows that it used to leave out would look new.
        if memory.where != self._where and sync.settings.get("initial") == "skip" and sync.mode != "stream":
            return _Change("`where` or stream map has changed", needs_consent=True, drops=None)
        return None

    @property
    def _has_new_key(self) -> bool:
        return self._key is not None and self._key != self._memory.key

    def _start_again(self, change: _Change) -> None:
        memory = self._memory
        logger.warning(
            "%s: the %s, so it starts again from this run's rows.", self._window.label, change.what
        )
        memory.recording = memory.restarted = self._once
        if change.drops is not None:
            self._account.forget_rows()
            self._drop_unsent(change.drops)
            memory.key = memory.withheld_since = None

    def _drop_unsent(self, actions: tuple[Action, ...]) -> None:
        Outbox(self._account).drop_unsent(actions)
        self._window.drop_retries()

    def _take_note(self) -> None:
        sync, memory = self._sync, self._memory
        if self._has_new_key:
            self._window.drop_retries()
            memory.key, memory.key_since = self._key, self._window.first_seq
        memory.known, memory.family, memory.where = True, self._family, self._where
        memory.recording &= sync.mode != "stream"
        memory.describes_users = sync.kind in (Kind.PROFILE, Kind.MEMBERSHIP) and sync.mode != "remove"


def _selection(sync: Sync) -> str:
    """A digest of what decides which rows are the sync's."""
    wanted = {
        column.lower(): sorted(map(comparable, given if isinstance(given, list) else [given]))
        for column, given in sync.settings.get("where", {}).items()
    }
    mapped = [(name, [sync.mapped[name]]) for name in (FILTER, *wanted) if name in sync.mapped]
    return digest(to_json(parts)) if (parts := sorted([*wanted.items(), *mapped])) else ""


def check_type(memory: Memory, sync: Sync) -> None:
    if memory.type != sync.type:
        raise Failure(
            f"The ledger knows this name as a `{memory.type}` sync, not `{sync.type}`. "
            "Give it another `name`, or drop the old one's memory with --forget."
        )
