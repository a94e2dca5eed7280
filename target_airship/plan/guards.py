"""Rule 4: one kind of guard, and one way past it. Each says what it found, and what approving it will do."""

from collections.abc import Iterable
from dataclasses import dataclass
from shlex import quote

from target_airship.ledger.sync_ledger import Approval
from target_airship.plan.identity import Identity, Transition
from target_airship.rows.identifiers import digest
from target_airship.syncs.base import Sync
from target_airship.wording import counted

FEW_ROWS = 10
NOTHING_SENT = "Nothing was sent or removed"
LIST_UNCHANGED = "The list was left as it was"
_FULL_REFRESH = "with --full-refresh if the tap is incremental"


@dataclass(frozen=True)
class Guard:
    """One that would trip. It stops all that the sync was about to do."""

    name: str | None
    """None if no approval will do."""
    rows: int
    message: str

    def is_covered_by(self, approvals: Iterable[Approval]) -> bool:
        """An approval stretches to a tenth more rows, since a model goes on changing while a person decides."""
        return any(each.guard == self.name and self.rows * 10 <= each.rows * 11 for each in approvals)


def is_too_many(part: int, whole: int, percent: float) -> bool:
    """A few rows are no sign of anything, unless they are all that there is."""
    return part * 100 > whole * percent and (part > FEW_ROWS or part >= whole)


def _approve(sync: Sync) -> str:
    return f"--approve {quote(sync.settings.get('name', 'NAME'))}"


def lost_ledger(sync: Sync, ledger: str, rows: int) -> Guard:
    initial = sync.settings.get("initial")
    would = "would record its first model" if initial == "skip" else f"would act on {counted(rows)}"
    return Guard(
        "a lost ledger",
        rows,
        f"Nothing was sent: the ledger ({ledger}) does not know this sync, which {would}. If it has run under another "
        "name, give that in `renamed_from`. If it has run with another ledger, point `ledger_url` at that."
        + " To record these rows without sending them, set `initial: skip`."
        * (initial == "send")
        + " If this is its first run, run once with --allow-first-run (under Meltano, "
        f"TARGET_AIRSHIP_ALLOW_FIRST_RUN=true) or use {_approve(sync)}, and run it {_FULL_REFRESH}.",
    )


def changed_identity(sync: Sync, transition: Transition, identity: Identity, rows: int) -> Guard:
    response = transition.response
    if response.effect:
        effect = f"{response.effect} ({counted(rows)} in this run); run it {_FULL_REFRESH}"
    elif response.records:
        effect = f"records the next whole model and fires nothing for it; run it {_FULL_REFRESH}"
    elif response.forgets:
        effect = f"forgets what it has sent, so removes none of that, and takes {counted(rows)} for new"
    else:
        effect = f"keeps its history, and acts on {counted(rows)}"
    return Guard(
        "its identity:" + digest(str(sorted(identity.items()))),
        rows,
        f"Nothing was sent: the sync's {' and its '.join(transition.changes)}, so its history may not apply."
        + " If this is a second job that reads the same stream, give it a `name` of its own."
        * transition.may_be_another_job
        + " If this is another Airship, give it a ledger of its own."
        * any("api_url" in each for each in transition.changes)
        + f" Change it back, or use {_approve(sync)}: the sync then {effect}.",
    )


def removals(sync: Sync, leaving: int, held: int, nothing_done: str = NOTHING_SENT) -> Guard | None:
    if not leaving or not is_too_many(leaving, held, limit := sync.settings["max_removed_percent"]):
        return None
    return Guard(
        "removals",
        leaving,
        f"{nothing_done}: {leaving:,} of the {held:,} entries that it holds would go, which is "
        f"more than `max_removed_percent` ({limit:g}). If the model is right, {_approve(sync)} lets the next run go "
        "ahead. For a model that is meant to turn over, set `max_removed_percent: 100` on the sync.",
    )


def foreign_list(sync: Sync, *, maker: str | None, size: int, rows: int) -> Guard | None:
    """For a static list that the sync has no history of. `maker` is the other sync that created it, if one did."""
    loss, limit = max(0, size - rows), sync.settings["max_removed_percent"]
    if maker is None and not is_too_many(loss, size, limit):
        return None
    why = (
        f"That is a loss of more than `max_removed_percent` ({limit:g})"
        if maker is None
        else f"The sync `{maker}` made it"
    )
    return Guard(
        "its list",
        loss,
        f"{LIST_UNCHANGED}: `{sync.replaces}` has {size:,} channels in Airship, and this sync, which has no "
        f"history of it, would replace them with {counted(rows)}. {why}. Give another `list`, or use {_approve(sync)} "
        "to take it over.",
    )


def messages(sync: Sync, due: int) -> Guard | None:
    if due <= (most := sync.settings["max_pushes_per_run"]):
        return None
    return Guard(
        "messages",
        due,
        f"Nothing was sent: {due:,} messages are due, which is more than `max_pushes_per_run` ({most:,}). If they "
        f"should all go out, use {_approve(sync)}. If the model is wrong, fix it and use --discard. If it is right and "
        "none should go, drop the sync's history with --forget and make a first run with `initial: skip`, "
        f"{_FULL_REFRESH}.",
    )


def uninstalls(sync: Sync, due: int) -> Guard | None:
    if due <= (most := sync.settings["max_uninstalls_per_run"]):
        return None
    return Guard(
        "uninstalls",
        due,
        f"Nothing was sent: {due:,} uninstalls are due, which is more than `max_uninstalls_per_run` ({most:,}). "
        f"They cannot be undone. If they are right, use {_approve(sync)}.",
    )


def recorded_nothing(sync: Sync, read: int) -> Guard:
    return Guard(
        "an empty first run",
        0,
        f"The first run is not finished, so nothing will be sent yet: it read {counted(read)} and recorded none, so "
        "all of them would look new once the model or `where` was put right. Check both. If none of these rows is the "
        f"sync's, use {_approve(sync)}.",
    )
