"""One sync or several, struck again and again while their model changes."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from random import Random
from typing import Any

from airship_sandbox import Sandbox
from survival import Broken, forbid, processes
from survival.cases import PLANS, Case, Fact
from survival.faults import RETRIES, Blow, Fault
from survival.inside import Conditions
from survival.ledgers import Ledger
from survival.processes import Ending, Process
from survival.reference import reference_for
from survival.source import Source
from survival.trial import SHORT_WAITS, Trial, patience

_MOST_ROWS = 150
_PIECES_OF_INPUT = 4
_SHARE_FOLLOWED_BY_AN_EDIT = 1 / 3
_PAUSE_IN_A_STREAM_SECONDS = 0.04


class TargetTrial(Trial):
    """Each sync reads the one model, from a stream that is named after its type."""

    def __init__(
        self, dice: Random, sandbox: Sandbox, folder: Path, cases: Sequence[Case], ledger: Ledger
    ) -> None:
        super().__init__(dice, sandbox, folder)
        self._cases = cases
        self._ledger = ledger
        self._concurrency = dice.choice([1, 4, 32])
        self._modes = {case.mode for case in cases}
        deletes = all(case.acts_on_deletes for case in cases)
        self.source = Source(dice, updates="remove" not in self._modes, deletes=deletes)
        for case in cases:
            self._populate_airship(case)
        self._references = [(case, reference_for(case, self.source, set(self._held(case)))) for case in cases]
        self._has_run = self._is_edited = False
        sandbox.latency = dice.choice([0, 0.002])
        sandbox.lists.processing_seconds = dice.choice([0, 0.03])

    def _populate_airship(self, case: Case) -> None:
        """With what the mode needs to find there, and with bystanders whom nothing may touch."""
        give = case.shape.give
        if give:
            give(self._sandbox, "bystander", PLANS[0])
        if case.mode == "remove" and case.is_membership:
            for row in range(_MOST_ROWS):
                for plan in PLANS:
                    give(self._sandbox, case.shape.subject(row), plan)
        elif case.type == "named_users" and case.mode in ("update", "remove"):
            for row in range(_MOST_ROWS):
                self._sandbox.audience.add_named_user(case.shape.subject(row))
                if case.mode == "remove":
                    give(self._sandbox, case.shape.subject(row), PLANS[0])

    def _run_struck(self, fault: Fault) -> None:
        self._change_model(self._dice.choice(["change", "change", "change", "change back", "keep"]))
        request = {
            "skip": self._dice.choice([0, 1, 1, 2, 3, 5]),
            "when": self._dice.choice(["before", "after"]),
        }
        self._run(Blow(fault, self._dice, request, has_ledger=True))
        if self._dice.random() < _SHARE_FOLLOWED_BY_AN_EDIT:
            self._is_edited = not self._is_edited
            self.story.append("A harmless setting was changed")

    def _finish_round(self) -> None:
        self._change_model(self._dice.choice(["change", "change back", "keep", "keep"]))
        ending = self._run(None)
        if ending.code and "rows are in doubt" in ending.stderr:  # A crash's doubts fail the run after it.
            ending = self._run(None)
        if ending.code:
            raise Broken("A run without a fault failed")
        forbid("STATE was not passed on", len(self.source.log) - self.source.bookmark)
        status = processes.run("target", self._folder, self._config(), "--status")
        forbid("The ledger does not open", status.code and status.stderr)
        for case, reference in self._references:
            in_doubt = _listed_in_doubt(case, status.stderr)
            reference.check_complete(self._held(case), in_doubt, self._listed_as_rejected(case))

    def _change_model(self, how: str) -> None:
        if self._has_run and how != "keep":
            (self.source.change if how == "change" else self.source.change_back)()
            self.story.append(f"The model: {how}")

    def _run(self, blow: Blow | None) -> Ending:
        fault, self._has_run = blow and blow.fault, True
        for _, reference in self._references:
            reference.offer()
        streams = {case.type: case.record for case in self._cases}
        messages = self.source.extract(streams, whole="mirror" in self._modes)
        conditions = Conditions(constants=SHORT_WAITS, pause_at_statement=blow and blow.pause_at_statement)
        process = Process("target", self._folder, self._config(fault), conditions=conditions)
        if blow:
            messages = blow.cut(messages)
            blow.aim(process, self._sandbox, self._ledger.cut)
        with process:
            process.feed(_in_pieces(messages), _PAUSE_IN_A_STREAM_SECONDS * ("stream" in self._modes))
            ending = process.end()
        self._note(ending, fault, blow and blow.landing(ending))
        self._ledger.check()
        self.source.resume_from(ending.stdout)
        for case, reference in self._references:
            reference.check_harmless(self._held(case), may_doubt=bool(fault and fault.leaves_doubt))
        return ending

    def _config(self, fault: Fault | None = None) -> dict[str, Any]:
        keys = self._sandbox.credentials
        return self._project() | {
            "client_id": keys.client_id,
            "client_secret": keys.client_secret,
            "syncs": [
                case.settings | {"stream": case.type} | (case.harmless_edit if self._is_edited else {})
                for case in self._cases
            ],
            "ledger_url": self._ledger.url,
            "allow_first_run": True,
            "max_rejected_percent": 100,
            "max_retries": RETRIES,
            "concurrency": self._concurrency,
            "request_timeout_seconds": patience(fault),
            **{f"{name}_path": str(self._folder / name) for name in ("rejects", "report", "request_log")},
        }

    def _held(self, case: Case) -> list[Fact]:
        return list(case.shape.observe(self._sandbox))

    def _listed_as_rejected(self, case: Case) -> set[str]:
        """Keys and identifiers. A line that a full disk has torn lists nobody."""
        listed = set()
        for line in (self._folder / "rejects").read_text().splitlines():
            with suppress(ValueError):
                entry = json.loads(line)
                if (entry["sync"], entry["status"]) == (case.type, "rejected"):
                    listed |= {entry["key"], entry["identifier"]}
        return listed


def _listed_in_doubt(case: Case, status: str) -> set[int]:
    """The keys in the indented lines under the sync's name."""
    section = "".join(re.findall(rf"^{case.type} .*\n((?:  .*\n)*)", status, re.MULTILINE))
    return {int(key) for key in re.findall(r"^  in doubt.*: key (\d+)", section, re.MULTILINE)}


def _in_pieces(data: bytes) -> list[bytes]:
    size = len(data) // _PIECES_OF_INPUT + 1
    return [data[start : start + size] for start in range(0, len(data), size)]
