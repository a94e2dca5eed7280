"""--audit: reading Airship's named users back, and comparing them with the ledger. --repair corrects the ledger."""

import time
from collections import Counter
from collections.abc import Mapping
from contextlib import ExitStack, closing
from functools import partial
from typing import Any

from airship_client.client import Client
from airship_client.errors import AirshipError
from airship_plugin.errors import Failure
from airship_plugin.progress import progress
from target_airship.audit.comparison import DRIFT, Finding, Kind, Standard
from target_airship.audit.repair import Repair, lock_syncs
from target_airship.audit.scope import Scope, Source, survey
from target_airship.audit.walk import Audience, walk
from target_airship.commands.output import say
from target_airship.commands.stopping import obey
from target_airship.configure import configured_syncs, connect, locate
from target_airship.ledger.database import Database
from target_airship.ledger.opening import throwaway
from target_airship.reporting.files import JsonLines
from target_airship.signals import Stop
from target_airship.syncs.base import logger
from target_airship.syncs.named_users import NamedUsers
from target_airship.wording import counted

SETTLE_SECONDS = 10 * 60
"""How long Airship may take to show what it has accepted."""

_UNLISTED = (Kind.MATCHING, Kind.ERASED)

Counts = Counter[tuple[Source, Kind]]


def audit(config: Mapping[str, Any], stop: Stop, *, repair: bool) -> None:
    corrects, app_key, location = repair and not config["dry_run"], config["app_key"], locate(config, stop)
    with ExitStack() as resources:
        client = resources.enter_context(closing(connect(config, stop, None)))
        syncs = configured_syncs(config, client.credentials)
        db = resources.enter_context(location.opened_if_present() if corrects else location.for_reading())
        settled_before = int(time.time()) - SETTLE_SECONDS
        surveyed = partial(survey, db, app_key, client.hosts.rest, syncs, settled_before=settled_before)
        if corrects:
            lock_syncs(db, app_key)
        with db.transaction(writes=False):  # Before the long read, which would be in vain.
            _require_something_to_compare(db, surveyed())
        path = config.get("plan_path")
        plan = resources.enter_context(closing(JsonLines("plan_path", path, append=False))) if path else None
        audience = _read(client, resources.enter_context(throwaway("the audit's temporary file")), stop)
        counts: Counts = Counter()
        with db.transaction(writes=False):
            scope = surveyed()
            standard = Standard(scope, int(time.time()), settled_before, audience.shows_json)
            repairs = Repair(db, scope) if corrects else None
            for user, comparison, findings in walk(db, app_key, audience, standard):
                obey(stop)
                for finding in findings:
                    counts[finding.source, finding.kind] += 1
                if plan and (rows := [_row(user, each) for each in findings if each.kind not in _UNLISTED]):
                    plan.write_all(rows)
                if repairs:
                    repairs.add(user, comparison, findings)
        if repairs:
            repairs.apply()
    _summarise(audience, scope, counts)
    _conclude(counts, path, repairs)


def _require_something_to_compare(db: Database, scope: Scope) -> None:
    if not any(source.is_compared for source in scope.sources.values()):
        raise Failure(
            " ".join(
                [
                    f"There is nothing to audit: the ledger ({db.name}) knows no sync of this project that holds "
                    "named users' tags, attributes or subscriptions. Check `ledger_url`, or run such a sync first.",
                    *scope.notes,
                ]
            )
        )


def _read(client: Client, scratch: Database, stop: Stop) -> Audience:
    audience = Audience(scratch)
    try:
        with progress(logger, lambda: f"Read {audience.count:,} named users"):
            audience.read(client, partial(obey, stop))
    except AirshipError as error:
        raise Failure(NamedUsers.access.explained(error, client.credentials)) from None
    return audience


def _row(user: str, finding: Finding) -> dict[str, Any]:
    row = {"sync": finding.source.ledger.name, "finding": finding.kind.value, "identifier": user}
    details = {
        "key": finding.line and finding.line.key,
        "item": finding.item,
        "sent": finding.sent,
        "found": finding.found,
    }
    return row | {name: detail for name, detail in details.items() if detail is not None}


def _summarise(audience: Audience, scope: Scope, counts: Counts) -> None:
    say(f"Airship has {audience.count:,} named users.")
    compared = [source for source in scope.sources.values() if source.is_compared]
    for source in compared:
        shown = (kind for kind in Kind if counts[source, kind] or kind in (Kind.MATCHING, *DRIFT))
        say(
            f"{source.ledger.name} ({source.state.type}): "
            + ", ".join(f"{kind} {counts[source, kind]:,}" for kind in shown)
        )
    for note in scope.notes:
        say(note)
    keys = (key for source in compared for key in source.state.notes.attribute_keys.values())
    if not audience.shows_json and any("#" in key for key in keys):
        say("JSON attributes were not compared, since Airship listed none for any user.")
    if any(kind is Kind.UNSETTLED for _, kind in counts):
        say(
            f"What is unsettled cannot be judged yet: it changed in the last {SETTLE_SECONDS // 60} minutes, "
            "or a row about that user is rejected or unsent."
        )


def _conclude(counts: Counts, plan_path: str | None, repairs: Repair | None) -> None:
    drift = sum(count for (_, kind), count in counts.items() if kind in DRIFT)
    listing = f"{plan_path} lists them." if plan_path else "Set `plan_path` to have them listed."
    if not drift:
        unsettled = sum(count for (_, kind), count in counts.items() if kind is Kind.UNSETTLED)
        say(
            "Found no drift"
            + f", but could not yet judge {counted(unsettled, 'value')}" * bool(unsettled)
            + "."
        )
    elif repairs:
        say(
            f"Corrected the ledger for {counted(drift - repairs.left, 'value')}, and sent nothing. {listing} "
            "Each sync's next whole model sends what is missing or different and removes the extra tags. If its "
            "tap is incremental, use --full-refresh."
        )
        if repairs.left:
            raise Failure(
                f"Left {counted(repairs.left, 'value')} alone, since sending their rows again would bring back what a "
                "`remove` sync has taken away, or overwrite what a stream or list has set. Take that out of the "
                "model, and its next run sends those rows."
            )
    else:
        raise Failure(
            f"Airship has drifted from the ledger in {counted(drift, 'value')}. {listing} To have each sync's "
            "next whole model put them right, use --audit --repair."
        )
