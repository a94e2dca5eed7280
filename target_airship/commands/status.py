"""--status: what the ledger holds for each sync."""

from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

from target_airship.commands.output import say
from target_airship.configure import locate
from target_airship.ledger.lines import Lines
from target_airship.ledger.outbox import Outbox
from target_airship.ledger.problems import Problems
from target_airship.ledger.sync_ledger import SyncLedger, known_syncs
from target_airship.model import UNSENT, Outcome, Standing
from target_airship.reporting.files import timestamp
from target_airship.reporting.tally import OUTCOMES, Reasons
from target_airship.signals import Stop
from target_airship.state import SyncState
from target_airship.wording import counted


def status(config: Mapping[str, Any], stop: Stop) -> None:
    with locate(config, stop).for_reading() as db:
        known = known_syncs(db, config["app_key"])
        say(f"The ledger ({db.name}) knows {counted(len(known), 'sync')} of this project.")
        for line in (line for ledger in known for line in _status(ledger)):
            say(line)


def _status(ledger: SyncLedger) -> Iterator[str]:
    problems, state = Problems(ledger), SyncState.of(ledger)
    counts, open_changes = problems.count_by_standing(), Outbox(ledger).count_by_outcome()
    in_doubt = counts[Standing.IN_DOUBT] + open_changes[Outcome.IN_DOUBT]
    unsent = (
        sum(counts[each] for each in UNSENT)
        + open_changes[Outcome.UNSENT]
        + open_changes[Outcome.UNCONFIRMED]
    )
    yield (
        f"{ledger.name} ({state.type}): holds {counted(Lines(ledger).count_rows())}; "
        f"rejected {counts[Standing.REJECTED]:,}, in doubt {in_doubt:,}, unsent {unsent:,}"
    )
    if open_changes:
        yield "  a run is sending, or died while it was; the next run finishes its accounts"
    if state.is_recording:
        yield "  its first run is not finished, so it sends nothing yet"
    for approval in ledger.pending_approvals():
        yield f"  approved: the guard on {approval.topic} lets it pass once; --discard withdraws that"
    if stored := ledger.last_run():
        last = msgspec.json.decode(stored)
        outcomes = ", ".join(f"{name.replace('_', ' ')} {last[name]:,}" for name in ("read", *OUTCOMES))
        yield f"  last run {'ok' if last['ok'] else 'failed'} at {last['ended']}: {outcomes}"
        yield from (f"    {error}" for error in last["errors"])
    reasons = Reasons()
    for problem in (problem for page in problems.rejected_or_in_doubt() for problem in page):
        if problem.standing is Standing.REJECTED:
            reasons.add(problem.reason or "")
        else:
            since = f" since {timestamp(problem.since)}" if problem.since else ""
            yield f"  in doubt{since}: key {problem.key}" + (
                f", to {problem.subject}" if problem.subject else ""
            )
    yield from (f"  rejected {count:,}: {reason}" for reason, count in reasons.commonest())
