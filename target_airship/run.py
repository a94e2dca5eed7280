"""One run: read the input, have each sync act on it, and pass STATE on once that is safe."""

import sys
import time
from collections import Counter, deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from difflib import get_close_matches
from functools import cache, partial
from typing import IO, Any

from airship_plugin.errors import Failure, did_you_mean, listed
from airship_plugin.progress import progress
from target_airship.input.blocks import blocks
from target_airship.input.maps import Maps
from target_airship.input.objects import Objects, TornInput
from target_airship.input.router import Router
from target_airship.lanes import Lanes
from target_airship.ledger.database import Database
from target_airship.ledger.erasure import scrub_if_needed
from target_airship.ledger.opening import Location, throwaway
from target_airship.plan.strategies import planner_for
from target_airship.reporting.tally import STOPPED, STOPPED_WHILE_READING, Tally
from target_airship.rows.values import to_json
from target_airship.sync_runner import Databases, Runner, Shared, no_temporary_room
from target_airship.syncs.base import Sync, logger
from target_airship.syncs.lists import ListSync

OUTLIVE_FAILED_SYNC_SECONDS = 60.0

_LAST_RECORDS_SECONDS = 5.0
_SAME_NAME_MISSPELT = 0.9


class Run:
    def __init__(self, syncs: Sequence[Sync], shared: Shared, location: Location, maps: Maps | None) -> None:
        self._syncs = syncs
        self._shared = shared
        self._location = location
        self._config: Mapping[str, Any] = shared.config
        named = [sync.settings["stream"] for sync in syncs if "stream" in sync.settings]
        self._router = Router(named, self._config["input_format"], maps, shared.stop)
        self._runners: list[Runner] = []
        self._in_turn: list[Runner] = []
        """Those that act one after another when the input has ended. The rest have lanes."""
        self._all_endless = all(planner_for(sync).is_endless for sync in syncs)
        self._states: deque[tuple[int, Any]] = deque()
        """Those not yet passed on, each with the position that the lanes must reach first."""
        self._last_healthy = time.monotonic()
        self.tallies = [Tally(sync.label(index), sync.type, sync.mode) for index, sync in enumerate(syncs)]
        self.errors: list[str] = []
        """The failures that are no one sync's."""

    @property
    def messages(self) -> Counter[str]:
        return self._router.messages

    @property
    def failed(self) -> bool:
        return bool(self.errors) or any(tally.errors for tally in self.tallies)

    def execute(self, file: IO[str], meanwhile: Callable[[], None]) -> None:
        """`meanwhile` is called often while the input is read."""
        with ExitStack() as resources:
            try:
                self._open(resources)
                with progress(logger, self._describe):
                    self._lanes = Lanes(
                        [each for each in self._runners if each not in self._in_turn], self._shared.stop
                    )
                    try:
                        goes_on = self._read(file, meanwhile)
                    finally:
                        self._lanes.close()
                    if goes_on and self._may_act():
                        self._finish()
            except Failure as failure:
                self._fail(str(failure))
            except OSError as error:
                self._fail(no_temporary_room(error))
        for tally in self.tallies:
            if tally.after_state:
                tally.fail(tally.after_state)

    def _open(self, resources: ExitStack) -> None:
        is_dry, location = self._config["dry_run"], self._location
        names = [
            sync.settings[each]
            for sync in self._syncs
            for each in ("name", "renamed_from")
            if each in sync.settings
        ]

        def lasting() -> Database:
            db = resources.enter_context(location.opened())
            resources.callback(self._tidy, db)
            return db

        @cache
        def common() -> Database:
            types = {sync.type for sync in self._syncs}
            return (
                resources.enter_context(location.copy_for(self._config["app_key"], names, types))
                if is_dry
                else lasting()
            )

        def databases(sync: Sync, *, has_lane: bool) -> Databases:
            if "name" in sync.settings:
                return Databases(
                    lasting() if has_lane else common(), records_to=for_records if is_dry else None
                )
            source = (
                common()
                if is_dry or (names and not has_lane)
                else resources.enter_context(location.for_reading())
            )
            return Databases(resources.enter_context(throwaway()), suppressions_from=source)

        closing = ExitStack()  # The runners close before their databases.
        for_records = cache(lambda: closing.enter_context(location.opened()))
        try:
            for sync, tally in zip(self._syncs, self.tallies, strict=True):
                stream = (
                    self._router.streams[sync.settings["stream"]]
                    if "stream" in sync.settings
                    else self._router.plain
                )
                has_lane = planner_for(sync).is_endless and not is_dry
                self._runners.append(
                    runner := Runner(sync, tally, stream, databases(sync, has_lane=has_lane), self._shared)
                )
                if not has_lane:
                    self._in_turn.append(runner)
                    stream.readers.append(partial(_hand_over, runner))
        finally:
            resources.enter_context(closing)
            resources.callback(self._close)

    def _close(self) -> None:
        for runner in self._runners:
            runner.close()

    def _tidy(self, db: Database) -> None:
        try:
            scrub_if_needed(db)
            db.shrink()
        except Failure as failure:
            if not self.failed:
                logger.warning("%s The next run will tidy it.", failure)

    def _read(self, file: IO[str], meanwhile: Callable[[], None]) -> bool:
        """Whether there is still anything to act on."""
        objects, router = Objects(), self._router
        stopped_at = None
        for block in blocks(file):
            router.route(objects.feed(block))
            if any(runner.is_losing_records for runner in self._runners):
                raise Failure(
                    "Stopped reading, before the tap could tell its database that the changes are delivered."
                )
            if self._shared.stop.is_set():
                stopped_at = stopped_at or time.monotonic()
                # Such a tap takes what it has written for delivered, so what is in the pipe must be kept too.
                if not (
                    block and self._confirms_early and time.monotonic() - stopped_at < _LAST_RECORDS_SECONDS
                ):
                    return True
            elif self._is_hopeless():
                self._require_a_match()
                return False
            elif self._all_endless and not self._unmatched():
                self._pass_state_on()
            meanwhile()
        router.route(objects.feed(b""))
        try:
            objects.finish()
        except TornInput as torn:
            self.errors.append(str(torn))
        router.end(began=objects.began, torn=bool(self.errors))
        return True

    @property
    def _confirms_early(self) -> bool:
        return any(runner.stream.evidence.confirms_early for runner in self._runners)

    def _may_act(self) -> bool:
        """A signal is the only way to end endless input, and so is no failure if nothing is left to send."""
        if self._shared.stop.is_set() and not self._all_endless:
            self._fail(STOPPED_WHILE_READING)
            return False
        return True

    def _is_hopeless(self) -> bool:
        """Endless input must not hide a failed sync for ever: a restart takes it up from the last STATE."""
        if not (self.failed or self._unmatched()):
            self._last_healthy = time.monotonic()
            return False
        outlived = self._all_endless and time.monotonic() - self._last_healthy > OUTLIVE_FAILED_SYNC_SECONDS
        return outlived or (all(tally.errors for tally in self.tallies) and not self._confirms_early)

    def _finish(self) -> None:
        """In the config's order, except that lists in a row are processed side by side and uninstalls come last."""
        self._check_streams()
        # A plan that brings uninstalled users back ends their suppression, so it is made before others skip them.
        revivers = [each for each in self._in_turn if each.planner.revives]
        for runner in () if self._shared.stop.is_set() else revivers:
            runner.revive()
        for runner in self._in_turn:
            for earlier in () if isinstance(runner.sync, ListSync) else self._in_turn:
                earlier.wait()
            if self._shared.stop.is_set() and not runner.is_endless:
                runner.tally.fail(STOPPED)
            if any(self.errors or each.tally.errors or each.lacks_proof for each in revivers):
                runner.expect_revivals()
            runner.flush(last=True)
        for runner in self._in_turn:
            runner.wait()
        for runner in self._runners:
            runner.finish()
        self._pass_state_on()

    def _unmatched(self) -> list[str]:
        """The streams that have records, if no sync reads any that was seen."""
        seen = self._router.streams.values()
        matched = any(stream.readers and stream.evidence.announced for stream in seen)
        return [] if matched else self._router.with_records

    def _require_a_match(self) -> None:
        if seen := self._unmatched():
            wanted = [sync.settings["stream"] for sync in self._syncs if "stream" in sync.settings]
            if mapped_away := [name for name in wanted if name in seen]:
                raise Failure(
                    f"No sync reads anything: `stream_maps` removes or renames {listed(mapped_away)}."
                )
            hint = next(filter(None, (did_you_mean(name, seen) for name in wanted)), "")
            raise Failure(
                f"No sync reads any stream of the input, which has {listed(seen)}; the syncs name {listed(wanted)}."
                f"{hint} Set each sync's `stream` to the exact name."
            )

    def _check_streams(self) -> None:
        self._require_a_match()
        unread = [
            stream.name for stream in self._router.streams.values() if stream.records and not stream.readers
        ]
        absent = [each for each in self._runners if not each.stream.evidence.announced]
        for runner in absent:
            name = runner.stream.name
            if get_close_matches(name.lower(), [each.lower() for each in unread], cutoff=_SAME_NAME_MISSPELT):
                runner.tally.fail(f"The input has no stream `{name}`.{did_you_mean(name, unread)}")
            elif self._router.is_singer:
                logger.warning("%s: the input has no stream `%s`.", runner.tally.name, name)
        if unread:
            logger.info("Skipped the streams that no sync names: %s.", listed(unread))

    def _pass_state_on(self) -> None:
        if self._router.state is not None:
            if self._states and self._states[-1][0] == self._lanes.position:
                self._states.pop()
            self._states.append((self._lanes.position, self._router.state))
            self._router.state = None
        # A lane notes a failure before it counts its window as done, so this is read before the tallies are.
        state, done = None, self._lanes.done
        while self._states and self._states[0][0] <= done:
            _, state = self._states.popleft()
        undone = self.failed or any(tally.counts["unsent"] or tally.holds_state for tally in self.tallies)
        if state is None or undone or self._config["dry_run"]:
            return
        try:
            sys.stdout.write(to_json(state) + "\n")
            sys.stdout.flush()
        except OSError as error:
            raise Failure(f"Cannot write STATE to standard output: {error.strerror}.") from None

    def _fail(self, message: str) -> None:
        self.errors.append(message)
        for tally in self.tallies:
            tally.fail(message)

    def _describe(self) -> str:
        return "; ".join(
            f"{each.tally.name}: read {each.tally.read:,}, delivered {each.progress:,}"
            for each in self._runners
        )


def _hand_over(runner: Runner, records: list[Any]) -> None:
    runner.take(runner.stream.layout, records)
