"""The checks that stand between a wrong input and harm. Each says what it withheld, and how to go on."""

from collections.abc import Mapping
from typing import Any

from airship_plugin.errors import Failure
from target_airship.input.evidence import ROW_COUNT, Evidence
from target_airship.ledger.account import Account
from target_airship.syncs.base import Kind, Sync

_FEW_REMOVALS = 10
_HOW_TO_PROVE = f"Add `count(*) over () as {ROW_COUNT}` to the model, and run it again"
_FULL_REFRESH = "and with --full-refresh if the tap is incremental"
_ALLOW = "run once with TARGET_AIRSHIP_ALLOW_FIRST_RUN=true under Meltano, or with --allow-first-run"


class Tripped(Failure):
    pass


def needs_history(sync: Sync) -> bool:
    return sync.mode != "stream" and (
        sync.kind is Kind.ONCE or (sync.mode == "mirror" and sync.kind is not Kind.LIST)
    )


def lost_ledger(account: Account) -> Tripped:
    return Tripped(
        f"Nothing was sent: the ledger ({account.ledger.name}) does not know this sync. If it has run before, "
        f"point `ledger_url` at the ledger that it used. If this is its first run, {_ALLOW}, {_FULL_REFRESH}."
    )


def changed_basis(account: Account, what: str, sync: Sync) -> Tripped:
    if sync.mode == "stream":
        outcome = "forgets which rows it has seen"
    else:
        outcome = "starts again from the model as it is" + ", firing nothing for it" * (
            sync.kind is Kind.ONCE
        )
    return Tripped(
        f"Nothing was sent: the sync's {what}, so the ledger ({account.ledger.name}) cannot tell old rows from new. "
        f"Change it back, or {_ALLOW}, {_FULL_REFRESH}: the sync then {outcome}."
    )


def cut_off(evidence: Evidence, sync: Sync, *, empty: bool) -> str | None:
    """What shows that the model is not whole, with the way out."""
    if sync.mode == "mirror" and evidence.incremental:
        return "the stream is incremental, so absent rows have not left. Replicate the full table, or use `upsert`."
    if contradiction := evidence.contradiction(empty=empty):
        refresh = " with --full-refresh" if evidence.incremental else ""
        return (
            f"the model is not whole: {contradiction}. The tap was probably cut off; run it again{refresh}."
        )
    return None


def unproven(evidence: Evidence, sync: Sync, *, empty: bool, trusted: bool) -> str | None:
    """Why the model cannot be taken for whole, with the way out."""
    if problem := cut_off(evidence, sync, empty=empty):
        return problem
    if evidence.proves_whole(trusted=trusted, empty=empty):
        return None
    if not evidence.rows:
        return (
            "no rows arrived, which is also what a failed tap looks like. Check the tap and `stream`. "
            f"A model that is really empty can say so with one row whose `{ROW_COUNT}` is 0 and other columns null."
        )
    if sync.settings["trust_end_of_input"]:
        return (
            f"the end of input cannot show whether an incremental tap sent all its rows. {_HOW_TO_PROVE} with "
            "--full-refresh; or drop the sync's memory with --forget and make a first run with --full-refresh."
        )
    return (
        f"nothing proves that the model is whole. {_HOW_TO_PROVE}. If the tap can never be cut off, "
        "you can set `trust_end_of_input: true` on the sync instead."
    )


def too_many_bad_rows(rejected: int, rows: int, config: Mapping[str, Any]) -> str | None:
    if rejected * 100 <= rows * config["max_rejected_percent"]:
        return None
    return (
        f"{rejected:,} of {rows:,} rows fail local checks, which is more than `max_rejected_percent` "
        f"({config['max_rejected_percent']:g}). Fix the rows, or raise it."
    )


def too_many_removals(removals: int, held: int, sync: Sync) -> str | None:
    limit = sync.settings["max_removed_percent"]
    if removals * 100 <= held * limit or (removals <= _FEW_REMOVALS and removals < held):
        return None
    return (
        f"{removals:,} of the {held:,} entries that it holds would go, which is more than `max_removed_percent` "
        f"({limit:g}). If the model is right, run once with `max_removed_percent: 100` on the sync."
    )


def never_empty(rows: int) -> None:
    if not rows:
        raise Tripped(
            "The list was left as it was: the model has no usable row, and a static list is never emptied."
        )


def cap_messages(due: int, sync: Sync) -> None:
    if sync.mode != "stream" and due > (most := sync.settings["max_pushes_per_run"]):
        raise Tripped(
            f"Nothing was sent: {due:,} messages are due, which is more than `max_pushes_per_run` ({most:,}). "
            "If they should all go out, raise it. If none should, drop the sync's memory with --forget and "
            f"make a first run with `initial: skip`, {_FULL_REFRESH}."
        )


def cap_uninstalls(due: int, sync: Sync) -> None:
    if sync.uninstalls and due > (most := sync.settings["max_uninstalls_per_run"]):
        raise Tripped(
            f"Nobody was uninstalled: {due:,} uninstalls are due, which is more than `max_uninstalls_per_run` "
            f"({most:,}). They cannot be undone. If they are right, raise it."
        )
