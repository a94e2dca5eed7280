"""Each endless sync has a thread of its own, so that a slow one delays neither the input nor the others."""

import threading
import time
from collections import deque
from collections.abc import Sequence
from functools import partial

from target_airship.input.layout import Layout
from target_airship.input.objects import Record
from target_airship.reporting.tally import STOPPED_WHILE_READING
from target_airship.rows.values import encode
from target_airship.signals import Stop
from target_airship.sync_runner import Runner
from target_airship.syncs.profiles import ProfileSync

WINDOW_SECONDS = 0.25

_MOST_IN_A_WINDOW = 50_000
_MOST_BYTES_BEHIND = 16 * 2**20


class Lanes:
    """A **position** counts the lots of records that have been handed out, to any lane."""

    def __init__(self, runners: Sequence[Runner], stop: Stop) -> None:
        self.changed = threading.Condition()
        self.position = 0
        self.is_ending = False
        self.stop = stop
        # Airship may ignore tags for a user whom it does not know yet, so these wait for the profiles.
        profiles = [_Lane(self, each, []) for each in runners if isinstance(each.sync, ProfileSync)]
        others = (each for each in runners if not isinstance(each.sync, ProfileSync))
        self._lanes = profiles + [
            _Lane(self, each, profiles if each.sync.items_field else []) for each in others
        ]
        for lane in self._lanes:
            lane.runner.stream.readers.append(partial(self._hand_out, lane))
            lane.start()

    @property
    def done(self) -> int:
        """The position up to which every lane has acted."""
        return min((lane.done for lane in self._lanes), default=self.position)

    def close(self) -> None:
        """Returns when each has acted on all that it was given, unless the run was stopped."""
        with self.changed:
            self.is_ending = True
            self.changed.notify_all()
        for lane in self._lanes:
            lane.join()
        if bug := next((lane.bug for lane in self._lanes if lane.bug), None):
            raise bug

    def _hand_out(self, lane: "_Lane", records: list[Record]) -> None:
        size = len(records) * len(encode(records[0]))
        with self.changed:
            self.changed.wait_for(lambda: lane.bytes_behind < _MOST_BYTES_BEHIND or lane.bug)
            if lane.bug:
                raise lane.bug
            self.position += 1
            lane.arrived.append((lane.runner.stream.layout, records))
            lane.bytes_behind += size
            self.changed.notify_all()


class _Lane(threading.Thread):
    def __init__(self, lanes: Lanes, runner: Runner, after: Sequence["_Lane"]) -> None:
        super().__init__(daemon=True)
        self._lanes = lanes
        self._after = after
        self.runner = runner
        self.arrived: deque[tuple[Layout, list[Record]]] = deque()
        self.bytes_behind = self.done = 0
        self.bug: BaseException | None = None

    def run(self) -> None:
        try:
            self._work()
        except BaseException as bug:
            with self._lanes.changed:
                self.bug = bug
                self._lanes.changed.notify_all()

    def _work(self) -> None:
        lanes, runner = self._lanes, self.runner
        due, is_ending = time.monotonic() + WINDOW_SECONDS, False
        while not is_ending:
            with lanes.changed:
                lanes.changed.wait_for(
                    lambda: self.arrived or lanes.is_ending, max(0.01, due - time.monotonic())
                )
                lots, position, is_ending = [*self.arrived], lanes.position, lanes.is_ending
                self.arrived.clear()
                self.bytes_behind = 0
                lanes.changed.notify_all()
            for layout, records in lots:
                runner.take(layout, records)
            if is_ending or time.monotonic() >= due or runner.unplanned > _MOST_IN_A_WINDOW:
                self._flush(position, last=is_ending)
                due = time.monotonic() + WINDOW_SECONDS

    def _flush(self, position: int, *, last: bool) -> None:
        lanes = self._lanes
        with lanes.changed:
            lanes.changed.wait_for(
                lambda: (
                    not self.runner.unplanned
                    or all(each.done >= position or each.bug for each in self._after)
                )
            )
        if lanes.stop.is_set() and self.runner.unplanned:
            self.runner.tally.fail(STOPPED_WHILE_READING)
        self.runner.flush(last=last)
        with lanes.changed:
            self.done = position
            lanes.changed.notify_all()
