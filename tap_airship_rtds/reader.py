"""One stream, from its saved position to the end of the run."""

import logging
import threading
from datetime import datetime
from itertools import groupby
from typing import Any
from urllib.parse import urlsplit

from airship_client.client import Client
from airship_client.errors import AirshipError, NotFound, StatusError
from airship_plugin.errors import Failure, listed
from tap_airship_rtds.connection import Connection, Ended, Opened
from tap_airship_rtds.dating import Dating
from tap_airship_rtds.head import Head
from tap_airship_rtds.lag import Lag
from tap_airship_rtds.lines import LONGEST_LINE, LineSplitter
from tap_airship_rtds.long_lines import LongLineLosses
from tap_airship_rtds.output import Output
from tap_airship_rtds.parse import KeepAlive, NotAnEvent, parse
from tap_airship_rtds.peek import Peek
from tap_airship_rtds.position import EARLIEST, LATEST, Gap, Position
from tap_airship_rtds.queries import Query, unentitled_types
from tap_airship_rtds.reconnect import Attempts
from tap_airship_rtds.repeats import RecentIds
from tap_airship_rtds.rows import Row
from tap_airship_rtds.settings import Limits
from tap_airship_rtds.window import Window, says_expired

_MOST_BAD_LINES_LOGGED = 20
_STOPPED_IN_SILENCE = "Stopped at `max_poll_seconds` before a keep-alive could show how far behind it is."
_IF_ONLY_QUIET = "An empty stream can take 90 s to send a keep-alive: allow for that in `max_poll_seconds`."


class Reader:
    """`step` handles whatever its connection has brought, and waits for the network only to `peek`."""

    def __init__(
        self,
        *,
        name: str,
        client: Client,
        query: Query,
        position: Position,
        start_position: str,
        limits: Limits,
        output: Output,
        logger: logging.Logger,
    ) -> None:
        self.name = name
        self.position = position
        self.output = output
        self.failures: list[str] = []
        self.done = False
        self._client = client
        self._query = query
        self._start_position = start_position
        self._limits = limits
        self._logger = logger
        self._attempts = Attempts(limits.follow, limits.is_test)
        self._head = Head()
        self._peek = Peek(client, query.path)
        self._window = Window(position, self._peek, logger)
        self._dating = Dating(position, self._peek, self._head, limits.follow)
        self._lag = Lag(position, self._peek)
        self._long_lines = LongLineLosses(position)
        self._recent = RecentIds()
        self._repeats = self._bad_lines = 0
        self._offset_expired = self._project_was_empty = False
        self._first_opened_at: datetime | None = None

    def start(self, wake: threading.Event) -> None:
        self._wake = wake
        self._connect()

    def step(self) -> bool:
        """False if there was nothing to do."""
        match self._connection.take():
            case None:
                return False
            case Opened(server_time):
                self._head.set_clock(server_time)
                self._on_open()
            case bytes(chunk):
                self._on_chunk(chunk)
            case Ended(error):
                self._on_end(error)
        return True

    def out_of_time(self) -> None:
        """Ends the stream's run, unless its last attempt is too young to be judged."""
        attempts = self._attempts
        if attempts.failing and not self._is_open:
            self._fail(attempts.complaint)
        elif attempts.heard_on_this_one:
            self._stop_at_time_cap()
        elif not attempts.may_yet_answer:
            self._judge_silence()

    def interrupt(self, outcome: str) -> None:
        if self._attempts.failing and not self._attempts.ever_heard:
            self._fail(self._attempts.complaint)
        elif not (self._first_opened_at or self._attempts.ever_heard):
            self._fail(f"{outcome} Airship had not yet answered, so nothing was read.")
        else:
            if not self._attempts.failing:
                self._locate_last_offset()
            self._finish(outcome)

    def prepare_for_state(self) -> None:
        self.output.flush()
        self._dating.complete()

    def describe(self) -> str:
        counts = {"repeats dropped": self._repeats, "bad lines passed": self._bad_lines}
        extras = "".join(f", {count:,} {what}" for what, count in counts.items() if count)
        return f"{self.output.count:,} events{extras}"

    def close(self) -> None:
        self._connection.close()

    # Connecting

    def _connect(self, delay: float = 0) -> None:
        start = self._start()
        self._logger.debug("Connecting in %.1f s with %s.", delay, start)
        self._connection = Connection(
            self._client, self._query.path, self._query.body(start), self._wake, delay
        )
        self._splitter = LineSplitter(self._on_long_line)
        self._long_lines.reconnected()
        self._attempts.begins_in(delay)
        self._awaiting_first_line = self._is_silent = True
        self._is_open = False

    def _start(self) -> dict[str, str]:
        return EARLIEST if self._offset_expired else self.position.start(self._first_start)

    @property
    def _first_start(self) -> str:
        """All that comes to an empty project is new, and `latest` would skip the first of it."""
        return "earliest" if self._project_was_empty else self._start_position

    def _on_open(self) -> None:
        self._is_open = True
        self._attempts.opened()
        if self._first_opened_at and self._start() == LATEST:
            missed = Gap(self._first_opened_at, self._head.now())
            self._logger.warning(
                "Events processed %s are skipped: `latest` was cut before any offset.", missed
            )
        self._first_opened_at = self._first_opened_at or self._head.now()
        # Only now is the offset given up: if `earliest` is refused too, the fault lies elsewhere.
        if self._offset_expired:
            self._offset_expired = False
            self._window.offset_expired(self._head.now())

    def _on_end(self, error: Exception | None) -> None:
        match error:
            case None | AirshipError(transient=True):
                self._retry(error)
            case StatusError():
                self._on_refusal(error)
            case _:
                raise error

    def _retry(self, error: AirshipError | None) -> None:
        delay = self._attempts.ended(error)
        if self._attempts.hopeless:
            self._fail(self._attempts.complaint)
            return
        level = logging.WARNING if self._attempts.failing else logging.INFO
        self._logger.log(level, "Reconnecting in %.1f s. %s", delay, error or "Airship ended the stream.")
        self._connect(delay)

    def _on_refusal(self, error: StatusError) -> None:
        if says_expired(error) and self.position.offset and not self._offset_expired:
            self._logger.warning("Restarting from the earliest event. %s", error)
            self._offset_expired = True
            self._connect()
        elif lacking := unentitled_types(error):
            self._on_unentitled(lacking)
        elif isinstance(error, NotFound) and not self.position.offset:
            self._on_no_data(error)
        else:
            self._fail(str(error))

    def _on_unentitled(self, lacking: list[str]) -> None:
        if self._query.drop_default_types(lacking):
            self._logger.warning("Going on without %s, to which the token is not entitled.", listed(lacking))
            self._connect()
        else:
            self._fail(
                f"`access_token` is not entitled to the event types {listed(lacking)}. Choose others in "
                "`event_types` and `filters`, or ask Airship to add them to your plan."
            )

    def _on_no_data(self, error: NotFound) -> None:
        if urlsplit(self._client.hosts.events).path and "data" not in error.reason.lower():
            # Airship gives a 404 for an unknown path too, and only a path in `api_url` can make it unknown.
            self._fail(f"{error} Check the path in `api_url`: the tap adds `{self._query.path}` to it.")
        elif self._limits.follow:
            self._attempts.ever_heard = self._project_was_empty = True
            self._retry(error)
        else:
            self._finish(f"It seems that there is no data for this project yet. {error}", logging.WARNING)

    # Reading

    def _on_chunk(self, chunk: bytes) -> None:
        self._is_silent = self._is_silent and chunk.isspace()
        try:
            block = self._splitter.feed(chunk)
        except Failure as endless_line:
            self._fail(str(endless_line))
        else:
            self._on_lines(parse(block, self.output.row_type))

    def _on_lines(self, lines: list[Any]) -> None:
        for kind, alike in groupby(lines, type):
            for item in [list(alike)] if kind is self.output.row_type else alike:
                match item:
                    case _ if self.done:
                        return
                    case KeepAlive():
                        self._on_keep_alive(item)
                    case NotAnEvent():
                        self._on_bad_line(item)
                    case rows:
                        self._on_events(rows)

    def _on_events(self, rows: list[Row]) -> None:
        self._on_heard(rows[0].offset, rows[0].processed)
        while rows and not self.done:
            room = int(min(len(rows), self._limits.events - self.output.count))
            self._write(rows[:room])
            rows = rows[room:]

    def _write(self, rows: list[Row]) -> None:
        fresh = self._recent.unseen(rows)
        self._repeats += len(rows) - len(fresh)
        self.output.write(fresh)
        self._dating.pass_events(rows)
        if self._head.reached_by(rows) and not self._limits.follow:
            self._catch_up()
        elif self.output.count >= self._limits.events:
            self._stop_at_cap("max_events_per_run")

    def _on_keep_alive(self, line: KeepAlive) -> None:
        self._on_heard(line.offset, None)
        stood_still = self._dating.pass_keep_alive(line, self._first_start)
        # On a busy stream that the filter does not match, keep-alives move for ever and no event comes.
        at_head = stood_still or self._head.is_new(self._dating.locate_if_due())
        if at_head and not self._limits.follow:
            self._catch_up()

    def _on_heard(self, offset: str | None, processed: datetime | None) -> None:
        self._attempts.heard()
        self._note_losses(offset, processed)

    def _note_losses(self, offset: str | None, processed: datetime | None) -> None:
        """Those that lie between the position and this line, which comes next."""
        self._long_lines.moving_on()
        if self._awaiting_first_line and offset != self.position.offset:
            self._window.resumed(processed, self._head.now())
        self._awaiting_first_line = False

    def _on_long_line(self, size: int) -> None:
        self._long_lines.dropped()
        self._on_bad_line(NotAnEvent(None, f"the limit is {LONGEST_LINE:,} bytes", size))

    def _on_bad_line(self, line: NotAnEvent) -> None:
        self._bad_lines += 1
        if self._bad_lines <= _MOST_BAD_LINES_LOGGED:  # Without its text, which may be personal data.
            after = self.position.offset
            self._logger.warning("Passed a line of %d bytes after offset %s: %s.", line.size, after, line.why)
        if line.offset:
            self._note_losses(line.offset, None)
            self.position.offset = line.offset

    # Ending

    def _judge_silence(self) -> None:
        """A hang looks just like a quiet stream whose first keep-alive is not yet due."""
        self._take_first_lines()
        if self.done or self._attempts.heard_on_this_one:
            return
        if not (self._is_open and self._is_silent):
            self._fail(self._attempts.complaint)
        elif self._start() == LATEST or self._peek.finds_quiet(self._query.body(self._start())):
            self._locate_last_offset()
            self._finish(_STOPPED_IN_SILENCE, logging.WARNING)
        else:
            self._take_first_lines()
            if not (self.done or self._attempts.heard_on_this_one):
                self._fail(f"{self._attempts.complaint} {_IF_ONLY_QUIET}")

    def _take_first_lines(self) -> None:
        """They may have come while the run was peeking: one step for the opening, one for the bytes."""
        for _ in range(2):
            if not self.done:
                self.step()

    def _stop_at_time_cap(self) -> None:
        self._locate_last_offset()
        self._stop_at_cap("max_poll_seconds")

    def _locate_last_offset(self) -> None:
        self._connection.close()  # First, in case Airship allows no other.
        self._dating.locate()

    def _catch_up(self) -> None:
        self._lag.caught_up()
        self._finish("Caught up.")

    def _stop_at_cap(self, cap: str) -> None:
        self._connection.close()  # Before the lag is looked up, in case Airship allows no other.
        if self._dating.is_exact and (read_to := self.position.read_to):
            behind = self._lag.measure(read_to, self._head.now(), self._query.body(self._start()))
            self.failures += filter(None, [self._lag.complaint(behind)])
            self._finish(f"Stopped at `{cap}`, {behind} behind the stream.", logging.WARNING)
        else:
            self._finish(f"Stopped at `{cap}` with no event to show how far behind it is.", logging.WARNING)

    def _finish(self, outcome: str, level: int = logging.INFO) -> None:
        self._logger.log(level, "%s Read %s.", outcome, self.describe())
        if self.position.start(self._start_position) == LATEST:
            self.failures.append(
                "Airship gave no offset, so this `latest` run could not save its place and the next would "
                "skip the events in between. Raise `max_poll_seconds`, or start from `earliest`."
            )
        self._stop()

    def _fail(self, why: str) -> None:
        self.failures.append(why)
        self._stop()

    def _stop(self) -> None:
        self.done = True
        self._connection.close()
        self.failures += filter(None, [self._window.report(), self._long_lines.report()])
