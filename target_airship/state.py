"""What a sync carries from one run to the next, beside its lines."""

from enum import StrEnum
from typing import Any

import msgspec

from target_airship.input.layout import Layout
from target_airship.ledger.sync_ledger import SyncLedger
from target_airship.syncs.notes import Notes


class Phase(StrEnum):
    NEW = "new"  # The ledger has no history of it.
    STARTING = "starting"  # It may run, but no run with rows has ended well.
    RECORDING = "recording"  # It is taking down a first whole model, and must not fire.
    RECORDING_AGAIN = "recording again"  # The same, after a change of identity.
    LIVE = "live"


RECORDING_PHASES = Phase.RECORDING, Phase.RECORDING_AGAIN


class Trip(msgspec.Struct, frozen=True):
    """A guard that has stopped a run."""

    guard: str
    rows: int
    run: str
    settings: str
    """A digest of the sync's settings in that run."""


class SyncState(msgspec.Struct, frozen=True):
    type: str
    phase: Phase = Phase.NEW
    identity: dict[str, str] = {}
    identity_since: int = 0
    """The first record that was read under this identity."""
    next_seq: int = 1
    layout: Layout = Layout()
    """Of the last input, for reading kept records in a run that has none."""
    version: Any = None
    """The table version that the last input's records carried."""
    removals_due_since: int | None = None
    """The first record read since a mirror's removals were last carried out, if any have been due."""
    tripped: Trip | None = None
    notes: Notes = msgspec.field(default_factory=Notes)
    renamed_from: str = ""
    """The name whose history it has taken over."""
    upgraded: bool = False
    """Its lines were written in ledger format 1, which read some values differently."""

    rendered_under: tuple[str, str] = ("", "")
    """For the requests that format 1 kept: its own digest of the settings, and ours once a run has matched that."""

    @property
    def is_recording(self) -> bool:
        return self.phase in RECORDING_PHASES

    @classmethod
    def of(cls, ledger: SyncLedger, type_if_new: str = "") -> "SyncState":
        return msgspec.json.decode(stored, type=cls) if (stored := ledger.state()) else cls(type_if_new)
