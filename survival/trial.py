"""What the tap's trials and the target's have in common."""

from abc import ABC, abstractmethod
from pathlib import Path
from random import Random
from urllib.request import ProxyHandler, build_opener

from airship_sandbox import Sandbox
from survival.faults import TIMEOUT_SECONDS, Fault, Landing
from survival.processes import Ending, wait_until

SHORT_WAITS = {
    "airship_client.pace.FIRST_DELAY_SECONDS": 0.004,
    "airship_client.pace.LONGEST_DELAY_SECONDS": 0.02,
    "target_airship.deliver.list_api.FIRST_POLL_SECONDS": 0.01,
    "target_airship.deliver.list_api.TIMESTAMP_RESOLUTION_SECONDS": 0,
    "target_airship.lanes.WINDOW_SECONDS": 0.01,
    "tap_airship_rtds.run.STATE_EVERY_SECONDS": 0.02,
}

_LOG_LINES_KEPT = 25


class Trial(ABC):
    """One story, all of it from a seed: rounds of runs that are struck, each ended by runs that are not."""

    def __init__(self, dice: Random, sandbox: Sandbox, folder: Path) -> None:
        self._dice = dice
        self._sandbox = sandbox
        self._folder = folder
        self.story: list[str] = []
        self.struck = 0
        self.landings: list[Landing] = []

    def play(self, rounds: list[list[Fault]]) -> None:
        for faults in rounds:
            for fault in faults:
                self._run_struck(fault)
                self.struck += 1
            self._finish_round()

    @abstractmethod
    def _run_struck(self, fault: Fault) -> None: ...

    @abstractmethod
    def _finish_round(self) -> None: ...

    def _project(self) -> dict[str, str]:
        return {"api_url": self._sandbox.url, "app_key": self._sandbox.credentials.app_key}

    def _note(self, ending: Ending, fault: Fault | None, landing: Landing | None) -> None:
        self._let_airship_finish()
        if landing:
            self.landings.append(landing)
        what = f"{fault}, {landing.moment if landing else 'which missed'}" if fault else "no fault"
        self.story.append(f"A run with {what}: status {ending.code}")
        self.story += [f"    {line}" for line in ending.stderr.splitlines()[-_LOG_LINES_KEPT:]]
        ending.require_decent()

    def _let_airship_finish(self) -> None:
        """A dead process's requests may still be in their sockets. One of ours queues behind them."""
        build_opener(ProxyHandler({})).open(f"{self._sandbox.url}/sandbox/counts").close()
        wait_until(lambda: not self._sandbox.traffic.in_flight, "the last requests")
        self._sandbox.faults.clear()


def patience(fault: Fault | None) -> float:
    """The seconds to wait for an answer. Only a run that is meant to time out can."""
    return TIMEOUT_SECONDS if fault is Fault.TIMEOUT else 600
