"""The part of an upgrade from ledger format 1 that has to wait for the sync's first input, and its SCHEMA."""

from target_airship.ledger.format_1 import respell_lines
from target_airship.ledger.sync_ledger import SyncLedger
from target_airship.plan.identity import READING, Identity
from target_airship.rows.identifiers import storable
from target_airship.stage.window import Window
from target_airship.state import SyncState
from target_airship.upgrading import old_reading


def catch_up(state: SyncState, now: Identity, window: Window, ledger: SyncLedger, *, fires: bool) -> Identity:
    """Respell the stored keys as they are read today. Returns the identity to compare the present one with."""
    if not (state.upgraded and window.read):
        return state.identity
    translator, before = window.translator, dict(state.identity)
    had_position = before.get("key") == str(
        sorted(name.lower() for name in window.layout.position_key or ["-"])
    )
    is_by_subject = translator.key.is_natural and len(translator.key.columns) == 1

    def respelt(key: str, subject: str, is_held: bool) -> tuple[str, str] | None:
        # An ID that was sent as "42.00" is now read as 42, which is another user to Airship. Respelt, the line would
        # claim that 42 has the value. Left as it is, it would cause a removal. So it is dropped.
        if (new_subject := old_reading.subject_now(translator.binding, subject)) != subject and is_held:
            return None
        return storable(new_subject) if had_position else old_reading.key_now(
            translator, key, subject
        ), new_subject

    if had_position and (fires or is_by_subject):
        before["key"] = now["key"]
    if before.get("key") == now["key"] and not (had_position and fires):
        respell_lines(ledger, respelt)
    return before | {READING: "old"} if window.reads_differently or (had_position and fires) else before
