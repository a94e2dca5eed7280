"""One run: read the input, have each sync act on it, and pass STATE on once that is safe."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from difflib import get_close_matches
from typing import IO, Any

from airship_plugin.errors import Failure, did_you_mean, listed
from airship_plugin.progress import progress
from target_airship.engine.pipeline import Pipeline, Surroundings, no_temporary_room
from target_airship.input.blocks import blocks
from target_airship.input.maps import Maps
from target_airship.input.objects import Objects, TornInput
from target_airship.input.router import Router
from target_airship.ledger.account import Account
from target_airship.ledger.opening import open_ledger, throwaway_ledger
from target_airship.reporting.tally import STOPPED, Tally
from target_airship.rows.values import to_json
from target_airship.syncs.base import Sync, logger

WINDOW_SECONDS = 0.25
OUTLIVE_FAILED_SYNC_SECONDS = 60.0

_MOST_IN_A_WINDOW = 50_000
_SAME_NAME_MISSPELT = 0.9


class Run:
    def __init__(self, syncs: Sequence[Sync], around: Surroundings, maps: Maps | None) -> None:
        self._syncs = syncs
        self._around = around
        self._config: Mapping[str, Any] = around.config
        named = [sync.settings["stream"] for sync in syncs if "stream" in sync.settings]
        self._router = Router(named, self._config["input_format"], maps, around.stop)
        self._pipelines: list[Pipeline] = []
        self._all_stream = all(sync.mode == "stream" for sync in syncs)
        self._flushed_at = self._last_healthy = time.monotonic()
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
                    if self._read(file, meanwhile):
                        self._finish()
            except Failure as failure:
                self._fail(str(failure))
            except OSError as error:
                self._fail(no_temporary_room(error))

    def _open(self, resources: ExitStack) -> None:
        remembers = ["name" in sync.settings for sync in self._syncs]
        if any(remembers):
            kept = open_ledger(self._config.get("ledger_url"), create=not self._config["dry_run"])
            ledger = resources.enter_context(kept)
        if not all(remembers):
            throwaway = resources.enter_context(throwaway_ledger())
        resources.callback(self._close)
        for sync, tally in zip(self._syncs, self.tallies, strict=True):
            stream = (
                self._router.streams[sync.settings["stream"]]
                if "stream" in sync.settings
                else self._router.plain
            )
            account = Account(
                ledger if "name" in sync.settings else throwaway, self._config["app_key"], tally.name
            )
            self._pipelines.append(Pipeline(sync, tally, stream, account, self._around))

    def _close(self) -> None:
        for pipeline in self._pipelines:
            pipeline.close()

    def _read(self, file: IO[str], meanwhile: Callable[[], None]) -> bool:
        """Whether there is still anything to act on."""
        objects, router = Objects(), self._router
        for block in blocks(file):
            router.route(objects.feed(block))
            if self._around.stop.is_set():
                return self._interrupted()
            hopeless = self._is_hopeless()
            self._flush_streams(at_once=hopeless)
            if hopeless:
                self._require_a_match()
                return False
            meanwhile()
        router.route(objects.feed(b""))
        try:
            objects.finish()
        except TornInput as torn:
            self.errors.append(str(torn))
        router.end(began=objects.began, torn=bool(self.errors))
        return not self._around.stop.is_set() or self._interrupted()

    def _interrupted(self) -> bool:
        if self._config["dry_run"] and self._all_stream:  # It is the only way to end an endless one.
            return True
        if self._all_stream and not any(pipeline.waiting for pipeline in self._pipelines):
            return True
        self._fail("Stopped by a signal before the input was acted on. Nothing is lost: run it again.")
        return False

    def _flush_streams(self, *, at_once: bool) -> None:
        streaming = [pipeline for pipeline in self._pipelines if pipeline.sync.mode == "stream"]
        is_time = at_once or time.monotonic() - self._flushed_at >= WINDOW_SECONDS
        if self._config["dry_run"] or not (
            is_time or any(each.waiting > _MOST_IN_A_WINDOW for each in streaming)
        ):
            return
        for pipeline in streaming:
            pipeline.flush(last=False)
        self._flushed_at = time.monotonic()
        if self._all_stream and not self._unmatched():
            self._pass_state_on()

    def _is_hopeless(self) -> bool:
        """Endless input must not hide a failed sync for ever: a restart takes it up from the last STATE."""
        if not (self.failed or self._unmatched()):
            self._last_healthy = time.monotonic()
            return False
        outlived = self._all_stream and time.monotonic() - self._last_healthy > OUTLIVE_FAILED_SYNC_SECONDS
        return outlived or all(tally.errors for tally in self.tallies)

    def _finish(self) -> None:
        self._check_streams()
        for pipeline in self._pipelines:
            if self._around.stop.is_set() and pipeline.sync.mode != "stream":
                pipeline.tally.fail(STOPPED)
            pipeline.flush(last=True)
        for pipeline in self._pipelines:
            pipeline.finish()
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
        absent = [each for each in self._pipelines if not each.stream.evidence.announced]
        for pipeline in absent:
            name = pipeline.stream.name
            if get_close_matches(name.lower(), [each.lower() for each in unread], cutoff=_SAME_NAME_MISSPELT):
                pipeline.tally.fail(f"The input has no stream `{name}`.{did_you_mean(name, unread)}")
            elif self._router.is_singer:
                logger.warning("%s: the input has no stream `%s`.", pipeline.tally.name, name)
        if unread:
            logger.info("Skipped the streams that no sync names: %s.", listed(unread))

    def _pass_state_on(self) -> None:
        state, self._router.state = self._router.state, None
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
            for each in self._pipelines
        )
