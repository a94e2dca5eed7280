"""The Singer plugin."""

import io
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import IO, Any, ClassVar

import msgspec
from singer_sdk import Stream
from singer_sdk.helpers.capabilities import CapabilitiesEnum, TapCapabilities
from singer_sdk.singerlib import Catalog

from airship_client.hosts import Hosts
from airship_plugin.errors import Failure, did_you_mean, listed
from airship_plugin.plugin import AirshipPlugin
from airship_plugin.progress import progress
from airship_plugin.stream_maps import writing
from tap_airship_rtds import maps, stdout
from tap_airship_rtds.rest import TABLES
from tap_airship_rtds.rest.stream import RestStream
from tap_airship_rtds.rest.table import Unreadable
from tap_airship_rtds.run import Run
from tap_airship_rtds.sdk import InterleavingTap
from tap_airship_rtds.settings import SETTINGS, Limits, check_together
from tap_airship_rtds.streams import STREAMS, AirshipStream


class TapAirshipRTDS(AirshipPlugin, InterleavingTap):
    """Streams events from Airship's Real-Time Data Streaming API."""

    name = "tap-airship-rtds"
    config_jsonschema = SETTINGS
    message_writer_class = stdout.MessageWriter
    capabilities: ClassVar[list[CapabilitiesEnum]] = [
        each for each in InterleavingTap.capabilities if each is not TapCapabilities.ACTIVATE_VERSION
    ]

    def __init__(self, *, validate_config: bool = True, **others: Any) -> None:
        super().__init__(validate_config=validate_config, **others)
        if validate_config:
            check_together(self.config)
            Hosts.of(self.config["region"], self.config.get("api_url"))

    @classmethod
    def invoke(cls, *, state: IO[str] | None = None, catalog: IO[str] | None = None, **others: Any) -> None:
        super().invoke(state=_readable(state, dict), catalog=_readable(catalog, Catalog.from_dict), **others)

    def discover_streams(self) -> list[Stream]:
        """With no credentials at all, as in `--discover` without a config, both event streams are shown.

        A REST stream exists only if it is listed, so that selecting everything reads no more than was asked for.
        """
        enabled = [stream for stream in STREAMS if stream.enabled_by in self.config]
        events = enabled if enabled or "client_id" in self.config else STREAMS
        tables = (table for name, table in TABLES.items() if name in self.config.get("rest_streams", ()))
        return [*(stream(self) for stream in events), *(RestStream(self, table) for table in tables)]

    def setup_mapper(self) -> None:
        super().setup_mapper()
        maps.check_sources(
            self.config.get("stream_maps", {}), [*(stream.name for stream in STREAMS), *TABLES]
        )

    def load_state(self, state: dict[str, Any]) -> None:
        try:
            super().load_state(state)
        except AttributeError:
            raise Failure("The saved state is damaged: it must be the `value` of a STATE message.") from None
        if state and "bookmarks" not in state:  # Ignoring it would start over, or with `latest` skip events.
            raise Failure("The saved state has no `bookmarks`: it must be the `value` of a STATE message.")
        _refuse_misnamed(state.get("bookmarks", {}))

    def run_discovery(self) -> str:
        stdout.write(f"{(text := self.catalog_json_text)}\n".encode())
        return text

    def sync_together(self, streams: Sequence[Stream]) -> None:
        # To read a stream that the maps remove would move its offset past events that went nowhere.
        streams = [stream for stream in streams if writing(stream.stream_maps)]
        events = [stream for stream in streams if isinstance(stream, AirshipStream)]
        tables = [stream for stream in streams if isinstance(stream, RestStream)]
        if self.config["follow"]:  # The events never end.
            failures = self._read_tables(tables) + self._read_events(events)
        else:  # Events first, since only they are lost by waiting.
            failures = self._read_events(events)
            # STATE no longer holds a loss of events. Log it now, in case the run is killed while it reads the tables.
            if failures and tables:
                self.logger.warning("%s", " ".join(failures))
            failures += self._read_tables(tables)
        if failures:
            raise Failure(" ".join(failures))

    def check_selection(self) -> None:
        needs = {stream.name: f"`{stream.enabled_by}`" for stream in STREAMS}
        for name, need in (needs | dict.fromkeys(TABLES, "to be listed in `rest_streams`")).items():
            entry = self.catalog.get_stream(name)
            if name not in self.streams and entry and entry.metadata.resolve_selection()[()]:
                self.logger.warning("Skipping `%s`, which needs %s.", name, need)
            elif name in self.streams and name in TABLES and not entry:
                self.logger.warning("Skipping `%s`, which the catalog lacks. Run `--discover` again.", name)
        selected = {name: stream for name, stream in self.streams.items() if stream.selected}
        if not selected:
            raise Failure(
                f"The catalog selects no stream. These credentials can read {listed(self.streams)}."
            )
        for name, each in selected.items():
            maps.check_outputs(name, each.stream_maps)
        if not any(writing(stream.stream_maps) for stream in selected.values()):
            raise Failure(
                f"`stream_maps` removes every selected stream ({listed(selected)}), so nothing would be "
                "written. Keep one, or select another."
            )

    def _read_events(self, streams: list[AirshipStream]) -> list[str]:
        if not streams:
            return []
        limits = Limits.of(self.config)
        if sample := streams[0].ABORT_AT_RECORD_COUNT:
            limits = replace(Limits.of({**self.config, "follow": False}), events=sample, is_test=True)
        with ExitStack() as stack:
            readers = [stack.enter_context(each.reader(limits)) for each in streams]
            run = Run(readers, limits, self._save, lambda: self.signalled)
            with progress(self.logger, run.describe):
                return run.run()

    def _read_tables(self, streams: list[RestStream]) -> list[str]:
        failures = []
        for stream in streams:
            try:
                stream.read(self._save)
            except Unreadable as error:
                if self.signalled:
                    self.logger.warning("Stopped by a signal before the end of `%s`.", stream.name)
                    break
                failures.append(f"Stream `{stream.name}`: {error}")
                self.logger.warning("%s", failures[-1])  # Now, since the run may last long.
        return failures

    def _save(self, bookmarks: dict[str, Any]) -> None:
        self.state.setdefault("bookmarks", {}).update(bookmarks)
        self.state_writer.write_state(self.state)


def _refuse_misnamed(bookmarks: dict[str, Any]) -> None:
    """An offset saved under a misspelt stream would be passed over, and the run taken for a first one."""
    names = {stream.name for stream in STREAMS}
    for name in bookmarks.keys() - names - TABLES.keys():
        if fix := did_you_mean(name, names - bookmarks.keys()):
            raise Failure(f"The saved state has a bookmark for `{name}`, which is not a stream.{fix}")


def _readable(file: IO[str] | None, build: Callable[[dict[str, Any]], object]) -> IO[str] | None:
    """The file again, once it is known that the SDK can read it without a traceback."""
    if file is None:
        return None
    try:
        text = file.read().removeprefix("\ufeff")
        build({**msgspec.json.decode(text)})  # Stricter than the SDK: what it takes, the tap can write back.
    except (ValueError, RecursionError) as error:
        raise Failure(f"{file.name} is not valid JSON: {error}.") from None
    except (TypeError, KeyError, AttributeError):
        raise Failure(f"{file.name} is not a Singer {'state' if build is dict else 'catalog'}.") from None
    return io.StringIO(text)
