"""What every way of delivering has in common: it takes the outbox's changes, and files their outcomes there."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

from airship_client.client import Client
from airship_client.errors import AirshipError
from target_airship.ledger.outbox import Outbox
from target_airship.ledger.sync_ledger import SyncLedger
from target_airship.model import Action
from target_airship.plan.guards import Guard
from target_airship.stage.window import Window
from target_airship.syncs import probes
from target_airship.syncs.api import airship_time
from target_airship.syncs.notes import Notes


@dataclass(frozen=True)
class Route:
    """What a delivery works with."""

    config: Mapping[str, Any]
    client: Client
    pool: Executor
    """Shared by all syncs, so that `concurrency` holds for the whole run."""
    stop: threading.Event
    ledger: SyncLedger
    window: Window
    notes: Notes
    save_notes: Callable[[], None]
    on_stop: Callable[[], None]
    """To be called as soon as a signal is noticed, in case a kill follows it."""


class Delivery(ABC):
    """The ledger is used by the calling thread alone."""

    def __init__(self, route: Route) -> None:
        self._route = route
        self._client = route.client
        self._outbox = Outbox(route.ledger)
        self._answered_at = float("-inf")
        self._outage: AirshipError | None = None
        self.done = 0
        """Changes that have an outcome, for showing progress."""
        self.details: dict[str, Any] = {}
        """For the report."""
        self.has_carried_unchanged = False
        """Whether Airship has accepted the rows that had no change as well, as it does with a whole list."""

    @abstractmethod
    def start(self, actions: Sequence[Action]) -> None:
        """Raises what stopped it. Every request that was made has its receipt by then."""

    @property
    def is_processing(self) -> bool:
        """Whether Airship is still at work on what `start` gave it."""
        return False

    def wait(self) -> None:  # noqa: B027 (most are done when `start` returns)
        """Until it is no longer processing."""

    def now(self) -> int | None:
        try:
            if self._client.skew is None:
                self._require_service()
        except AirshipError as error:
            self._outage = error
            return None
        return airship_time(self._client)

    def foreign_list(self, rows: int) -> Guard | None:
        return None

    def _require_service(self) -> None:
        self._client.require_service(probes.NO_CHANNEL)
        self._answered_at = time.monotonic()
