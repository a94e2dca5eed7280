"""After each window: counting what became of each row, telling of the problems, and judging the sync."""

import time
from collections.abc import Mapping
from typing import Any

from airship_plugin.errors import listed
from target_airship.ledger.lines import Lines
from target_airship.ledger.outbox import Outbox
from target_airship.ledger.problems import Problems
from target_airship.ledger.sync_ledger import SyncLedger
from target_airship.model import KEYLESS, Action, Novelty, Outcome, Problem, Standing
from target_airship.plan.guards import is_too_many
from target_airship.plan.plan import Plan
from target_airship.plan.planner import Planner
from target_airship.plan.unsent import waiting_message
from target_airship.recovery import Results
from target_airship.reporting.files import JsonLines, timestamp
from target_airship.reporting.tally import COUNTED_AS, STOPPED, Tally
from target_airship.stage import kept
from target_airship.syncs.base import Sync, logger

_MOST_LOGGED = 20
_REJECTIONS_THAT_END_A_STREAM = 50


class Reporter:
    def __init__(
        self,
        sync: Sync,
        tally: Tally,
        ledger: SyncLedger,
        config: Mapping[str, Any],
        run: str,
        rejects: JsonLines | None,
        planner: type[Planner],
    ) -> None:
        self._sync = sync
        self._tally = tally
        self._ledger = ledger
        self._problems = Problems(ledger)
        self._percent = config["max_rejected_percent"]
        self._run = run
        self._rejects = None if config["dry_run"] else rejects
        self._planner = planner
        self._doubts_logged = 0
        self._has_told_of_waiting = False

    def count_plan(self, plan: Plan) -> None:
        tally = self._tally
        tally.from_ledger += plan.from_ledger
        tally.counts["unsent"] += plan.guarded
        tally.withheld_removals += plan.withheld_removals
        tally.left_to += plan.left_to
        tally.holds_state |= plan.holds_state
        for reason, rows in plan.skipped.items():
            tally.skip(reason, rows)
        for fault in [plan.tripped.message] if plan.tripped else plan.faults:
            tally.fail(fault)

    def count_as_unsent(self, plan: Plan) -> None:
        """The ledger has failed with the outcomes in it, and only the next run can find them."""
        self._tally.counts.update(unsent=plan.queued, unchanged=plan.unchanged)

    def count_results(self, plan: Plan, results: Results, carried_unchanged: bool) -> None:
        tally = self._tally
        tally.counts["sent" if carried_unchanged else "unchanged"] += plan.unchanged
        for result, rows in results.rows.items():
            is_removal, name = result.action is Action.REMOVE, COUNTED_AS[result.outcome]
            if plan.tripped and is_removal:
                tally.withheld_removals += rows
                # A mirror's removal is no row to keep, since its next model decides anew.
                if result.is_extra and not self._planner.keeps_unsent:
                    continue
            tally.from_ledger += rows * result.is_extra
            if result.outcome is Outcome.ACCEPTED and not is_removal:
                tally.added += rows * (result.novelty is Novelty.ADDED)
                tally.changed += rows * (result.novelty is not Novelty.ADDED)
            tally.counts["removed" if is_removal and name == "sent" else name] += rows
        for reason, rows in results.skip_reasons.items():
            tally.skip_reasons.add(reason, rows)
        if results.sent_since_erased:
            # Only the log names them, since a failure's message is kept in the ledger.
            logger.error(
                "%s: erased while a request was on its way: %s",
                tally.name,
                listed(results.sent_since_erased, 100),
            )
            tally.fail(
                "Another run erased someone while a request about them was on its way, which may have created them "
                "again. The log names them. Have them uninstalled again, with a later `occurred`."
            )

    def report_doubts_of_dead_run(self) -> None:
        """Its rejections need no telling, since this run tries them again."""
        doubts = [each for page in self._problems.unreported(Standing.IN_DOUBT) for each in page]
        self._tally.from_ledger += len(doubts)
        self._tally.counts["in_doubt"] += len(doubts)
        if doubts:
            self.report_problems(first_seq=0, only=Standing.IN_DOUBT)

    def report_problems(self, *, first_seq: int, only: Standing | None = None) -> None:
        now, has_any = int(time.time()), False
        for page in self._problems.unreported(only):
            has_any = True
            for problem in page:
                self._tell(problem, now, is_from_input=problem.seq >= first_seq)
        if has_any:
            with self._ledger.db.transaction():
                self._problems.mark_reported(now, only)

    def judge_window(self, *, before_seq: int) -> None:
        """An endless sync is never judged at its end."""
        tally = self._tally
        if tally.counts["unsent"] and not tally.errors:
            tally.fail(STOPPED)
        delivers = tally.counts["sent"] or tally.counts["unchanged"]
        if (
            tally.newly_rejected >= _REJECTIONS_THAT_END_A_STREAM
            and len(tally.rejection_reasons) == 1
            and not delivers
        ):
            self._judge_rejections()
        if tally.read and not self._has_told_of_waiting:
            self._has_told_of_waiting = True
            if waiting := self._problems.count_waiting(before_seq=before_seq, run=self._run):
                logger.warning(
                    "%s: %s Stop this run first.", tally.name, waiting_message(tally.name, waiting)
                )

    def write_plan(self, file: JsonLines) -> None:
        for page in Outbox(self._ledger).listing():
            file.write_all(
                {
                    "sync": self._tally.name,
                    "action": self._sync.verb(action),
                    "identifier": subject or None,
                    "key": key,
                }
                | ({"item": self._sync.describe_item(item)} if item else {})
                for _, action, subject, key, item in page
            )

    def judge(self, *, before_seq: int) -> None:
        tally, counts = self._tally, self._tally.counts
        if counts["in_doubt"] and not self._planner.is_endless:
            tally.fail(
                f"Some rows are in doubt ({counts['in_doubt']:,}): their request may have reached Airship, so they "
                "will not be sent again. --status lists them."
            )
        if counts["unsent"] and not tally.errors:
            tally.fail(STOPPED)
        if not tally.errors:
            self._judge_rejections()
        tally.waiting = self._problems.count_waiting(before_seq=before_seq, run=self._run)
        if tally.waiting and not tally.errors:
            tally.after_state = waiting_message(tally.name, tally.waiting)
        tally.advice = self._sync.advice(tally.counts["sent"])

    def _judge_rejections(self) -> None:
        tally = self._tally
        standing = self._problems.count_by_standing()[Standing.REJECTED] if self._planner.holds_rows else 0
        held = Lines(self._ledger).count_rows() if standing else 0
        new = min(tally.newly_rejected, tally.read)  # Refused removals count too, and can outnumber the rows.
        if is_too_many(new, tally.read, self._percent):
            what = f"{new:,} of the {tally.read:,} rows read were rejected"
        elif is_too_many(standing := min(standing, held), held, self._percent):
            what = f"{standing:,} of the {held:,} rows that it holds stand rejected"
        else:
            return
        reasons = [reason for reason, _ in tally.rejection_reasons.commonest(1)]
        example = f"Most often: {reasons[0].rstrip('.')}." if reasons else "--status shows why."
        tally.fail(
            f"{what}, which is more than `max_rejected_percent` ({self._percent:g}). {example} Fix the rows or the "
            "sync, or create in Airship's dashboard whatever Airship says is missing, and run again."
        )

    def _tell(self, problem: Problem, now: int, *, is_from_input: bool) -> None:
        tally, planner = self._tally, self._planner
        key = None if (problem.key or KEYLESS).startswith(KEYLESS) else problem.key
        if problem.standing is Standing.REJECTED:
            kinds = len(tally.rejection_reasons)
            tally.rejection_reasons.add(problem.reason or "")
            # Without a model to stand in, a record that is rejected again counts again.
            has_model = planner.holds_rows and not planner.is_endless
            tally.newly_rejected += problem.since is None or (is_from_input and not has_model)
            # An endless run may never come to its summary.
            if planner.is_endless and kinds < len(tally.rejection_reasons) <= _MOST_LOGGED:
                logger.warning("%s: rejected a row. %s", tally.name, problem.reason)
        elif self._doubts_logged < _MOST_LOGGED or planner.is_endless:
            self._doubts_logged += 1
            logger.warning("%s: the row with key %s is in doubt. %s", tally.name, key, problem.reason)
        if self._rejects:
            row = kept.decoded(problem.record).record or None if problem.record else None
            where = {
                "at": timestamp(now),
                "run": self._run,
                "sync": tally.name,
                "key": key,
                "identifier": problem.subject or None,
            }
            self._rejects.write(where | {"status": problem.standing, "reason": problem.reason, "row": row})
