"""Rule 1: a request never outlives its run. What is left of one is its record, which a later run may take as input."""

from collections import defaultdict
from collections.abc import Callable
from shlex import quote

from target_airship.ledger.lines import Lines
from target_airship.ledger.problems import Problems
from target_airship.ledger.staged import Fate
from target_airship.ledger.sync_ledger import SyncLedger
from target_airship.model import DAY, KEYLESS, Action, KeptRecord, Problem, Standing
from target_airship.plan.context import Context
from target_airship.stage import kept
from target_airship.stage.window import Window
from target_airship.syncs.base import logger

REFRESH_SECONDS = 60 * DAY  # Airship keeps a JSON attribute for 90.


FateOf = Callable[[Problem, KeptRecord, Context], Fate | None]


def fate_of(problem: Problem, record: KeptRecord, context: Context) -> Fate | None:
    """For a row that does not come again. None leaves it as it is."""
    sync, standing = context.sync, problem.standing
    if standing is Standing.REJECTED:
        is_ours = record.stream in ("", sync.settings.get("stream", ""))
        has_key = not (problem.key or "").startswith(KEYLESS)
        return Fate.RETRY if sync.retries_rejected and has_key and is_ours else None
    is_approved = standing is Standing.GUARDED and any(each.run == problem.run for each in context.approvals)
    if standing is Standing.RELEASED or is_approved:
        return Fate.TAKE_AS_ASKED
    return Fate.TAKE if standing is Standing.FAILED and problem.settings == context.settings else Fate.WAIT


def only_if_released(fate: Fate | None) -> Fate | None:
    """For what cannot be taken back."""
    return Fate.WAIT if fate is Fate.TAKE else fate


def recall(context: Context, fate_of: FateOf) -> None:
    """Stage the kept records ahead of the input, so that any later record takes the place of theirs."""
    window, ledger, unusable = context.window, context.ledger, 0
    for page in Problems(ledger).open_pages(before_seq=window.first_seq):
        found = [(problem, kept.decoded(problem.record)) for problem in page if problem.record]
        unusable += sum(not each.record and each.standing is Standing.RELEASED for each in page)
        by_fate: dict[tuple[Fate | None, bool], list[tuple[int, KeptRecord]]] = defaultdict(list)
        for problem, record in found:
            fate = fate_of(problem, record, context)
            by_fate[fate, problem.action is Action.CONSENT].append((problem.seq, record))
        for (fate, only_choices), records in by_fate.items():
            if fate is not None:
                keys = window.add_kept(records, is_taken=fate is not Fate.WAIT, only_choices=only_choices)
                window.staged.note_recalled([(seq, key, int(fate)) for seq, key in keys.items()])
                unusable += (len(records) - len(keys)) * (fate is not Fate.WAIT)
    if unusable:
        logger.warning(
            "%s: Some rows cannot be sent until the tap brings them again (%d in all). They were kept without columns "
            "that the sync now uses, under other stream maps or another kind of mode, or by an older release under "
            "other settings. Run it with --full-refresh, or drop them with --discard.",
            ledger.name,
            unusable,
        )


def recall_refreshes(window: Window, ledger: SyncLedger, now: int) -> None:
    """Stage the rows whose JSON attributes Airship would otherwise drop."""
    unusable = 0
    for page in Lines(ledger).sources_sent_before(now - REFRESH_SECONDS):
        keys = window.add_kept([(seq, kept.decoded(source)) for seq, source in page], is_taken=True)
        window.staged.note_recalled([(seq, key, int(Fate.TAKE)) for seq, key in keys.items()])
        unusable += len(page) - len(keys)
    if unusable:
        logger.warning(
            "%s: %d rows have JSON attributes that Airship will soon drop, and cannot be sent again under the present "
            "settings until the tap brings them. Run it with --full-refresh.",
            ledger.name,
            unusable,
        )


def waiting_message(name: str, rows: int) -> str:
    return (
        f"Unsent rows of an earlier run are waiting: {rows:,} did not come again, and may no longer be wanted. "
        f"Use --retry {quote(name)} to have the next run take them, or --discard {quote(name)} to drop them."
    )
