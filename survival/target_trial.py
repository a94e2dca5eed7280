"""One sync, struck again and again while its model changes."""

import json
import re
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
_PAUSE_IN_A_STREAM_SECONDS = 0.04


class TargetTrial(Trial):
    def __init__(self, dice: Random, sandbox: Sandbox, folder: Path, case: Case, ledger: Ledger) -> None:
        super().__init__(dice, sandbox, folder)
        self._case = case
        self._ledger = ledger
        self._concurrency = dice.choice([1, 4, 32])
        self.source = Source(dice, updates=case.mode != "remove", deletes=case.acts_on_deletes)
        self._populate_airship()
        self._reference = reference_for(case, self.source, set(self._held()))
        self._has_run = False
        sandbox.latency = dice.choice([0, 0.002])
        sandbox.lists.processing_seconds = dice.choice([0, 0.03])

    def _populate_airship(self) -> None:
        """With what the mode needs to find there, and with bystanders whom nothing may touch."""
        case, give = self._case, self._case.shape.give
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
        request = {"skip": self._dice.choice([0, 0, 1, 2, 5]), "when": self._dice.choice(["before", "after"])}
        self._run(Blow(fault, self._dice, request, has_ledger=True))

    def _finish_round(self) -> None:
        self._change_model(self._dice.choice(["change", "change back", "keep", "keep"]))
        ending = self._run(None)
        if ending.code and "rows are in doubt" in ending.stderr:  # A crash's doubts fail the run after it.
            ending = self._run(None)
        if ending.code:
            raise Broken("A run without a fault failed")
        forbid("STATE was not passed on", len(self.source.log) - self.source.bookmark)
        self._reference.check_complete(self._held(), self._listed_in_doubt(), self._listed_as_rejected())

    def _change_model(self, how: str) -> None:
        if self._has_run and how != "keep":
            (self.source.change if how == "change" else self.source.change_back)()
            self.story.append(f"The model: {how}")

    def _run(self, blow: Blow | None) -> Ending:
        fault, self._has_run = blow and blow.fault, True
        self._reference.offer()
        messages = self.source.extract(self._case.record, whole=self._case.mode == "mirror")
        conditions = Conditions(constants=SHORT_WAITS, pause_at_statement=blow and blow.pause_at_statement)
        process = Process("target", self._folder, self._config(fault), conditions=conditions)
        if blow:
            messages = blow.cut(messages)
            blow.aim(process, self._sandbox, self._ledger.cut)
        with process:
            process.feed(_in_pieces(messages), _PAUSE_IN_A_STREAM_SECONDS * (self._case.mode == "stream"))
            ending = process.end()
        self._note(ending, fault, blow and blow.landing(ending))
        self._ledger.check()
        self.source.resume_from(ending.stdout)
        self._reference.check_harmless(self._held(), may_doubt=bool(fault and fault.leaves_doubt))
        return ending

    def _config(self, fault: Fault | None = None) -> dict[str, Any]:
        keys = self._sandbox.credentials
        return self._project() | {
            "client_id": keys.client_id,
            "client_secret": keys.client_secret,
            "syncs": [self._case.settings],
            "ledger_url": self._ledger.url,
            "allow_first_run": True,
            "max_rejected_percent": 100,
            "max_retries": RETRIES,
            "concurrency": self._concurrency,
            "request_timeout_seconds": patience(fault),
            **{f"{name}_path": str(self._folder / name) for name in ("rejects", "report", "request_log")},
        }

    def _held(self) -> list[Fact]:
        return list(self._case.shape.observe(self._sandbox))

    def _listed_in_doubt(self) -> set[int]:
        status = processes.run("target", self._folder, self._config(), "--status")
        forbid("The ledger does not open", status.code and status.stderr)
        return {int(key) for key in re.findall(r"^  in doubt.*: key (\d+)", status.stderr, re.MULTILINE)}

    def _listed_as_rejected(self) -> set[str]:
        """Keys and identifiers. A line that a full disk has torn lists nobody."""
        listed = set()
        for line in (self._folder / "rejects").read_text().splitlines():
            with suppress(ValueError):
                entry = json.loads(line)
                listed |= {entry["key"], entry["identifier"]} if entry["status"] == "rejected" else set()
        return listed


def _in_pieces(data: bytes) -> list[bytes]:
    size = len(data) // _PIECES_OF_INPUT + 1
    return [data[start : start + size] for start in range(0, len(data), size)]
