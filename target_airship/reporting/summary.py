"""A run in a few lines, for standard error and for alerts."""

from collections.abc import Iterator, Sequence

from target_airship.reporting.tally import OUTCOMES, Tally
from target_airship.rows.values import to_json
from target_airship.wording import counted

_LONGEST_SAMPLE = 600


def summary(tallies: Sequence[Tally], *, dry_run: bool) -> list[str]:
    return [line for tally in tallies for line in _lines(tally, dry_run)]


def _lines(tally: Tally, dry_run: bool) -> Iterator[str]:
    verdict = "failed" if tally.errors else "dry run" if dry_run else "ok"
    came = f"read {tally.read:,}" + (
        f" and {tally.from_ledger:,} from the ledger" if tally.from_ledger else ""
    )
    yield f"{tally.name} ({tally.type}, {tally.mode}) {verdict}: {came}; {', '.join(_outcomes(tally, dry_run))}"
    if tally.withheld_removals:
        yield f"  withheld {counted(tally.withheld_removals, 'removal')}"
    if tally.waiting:
        yield f"  waiting: {counted(tally.waiting)} of earlier runs"
    yield from (
        f"  left {count:,} in place that the sync `{name}` holds" for name, count in tally.left_to.items()
    )
    if tally.advice:
        yield f"  {tally.advice}"
    for outcome, reasons in (("skipped", tally.skip_reasons), ("rejected", tally.rejection_reasons)):
        yield from (f"  {outcome} {rows:,}: {reason}" for reason, rows in reasons.commonest(3))
    if upload := tally.details.get("upload"):
        yield f"  uploaded {counted(upload['rows'])} to the list {upload['list']}: {upload['status']}"
    for sample in tally.details.get("sample_requests", ()):
        body = to_json(sample["body"])
        yield f"  {sample['method']} {sample['path']} {body[:_LONGEST_SAMPLE]}{'…' * (len(body) > _LONGEST_SAMPLE)}"


def _outcomes(tally: Tally, dry_run: bool) -> Iterator[str]:
    for name in OUTCOMES:
        count = f"{tally.counts[name]:,}"
        if dry_run and name == "sent":
            split = (
                f" ({tally.added:,} added, {tally.changed:,} changed)" if tally.added or tally.changed else ""
            )
            yield f"would send {count}{split}"
        elif dry_run and name == "removed":
            yield f"would remove {count}"
        elif tally.counts[name] or name != "unsent":
            yield f"{name.replace('_', ' ')} {count}"


def failure_message(tallies: Sequence[Tally], general: Sequence[str]) -> str:
    """Each cause once, with the syncs that it hit."""
    causes: dict[str, list[str]] = {error: [] for error in general}
    for tally in tallies:
        for error in (error for error in tally.errors if error not in general):
            causes.setdefault(error, []).append(f"`{tally.name}`")
    return "\n".join(
        f"Sync {', '.join(names)}: {error}" if names else error for error, names in causes.items()
    )
