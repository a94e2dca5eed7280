"""The Singer plugin. It takes settings, stream maps and the command line from the SDK, but not its sinks."""

import os
import sys
from collections import Counter
from collections.abc import Callable
from functools import partial
from types import FrameType
from typing import IO, Any, ClassVar

import click
from singer_sdk import Target
from singer_sdk.helpers.capabilities import (
    FLATTENING_CONFIG,
    STREAM_MAPS_CONFIG,
    CapabilitiesEnum,
    PluginCapabilities,
)
from singer_sdk.io_base import SingerReader

from airship_plugin.config import is_true
from airship_plugin.errors import Failure
from airship_plugin.plugin import AirshipPlugin
from target_airship.commands.options import OPTIONS, format_options, operate
from target_airship.input.maps import Maps
from target_airship.settings import SETTINGS
from target_airship.signals import Stop

_DRY_RUN = "TARGET_AIRSHIP_DRY_RUN"


class TargetAirship(AirshipPlugin, Target):
    """Syncs warehouse rows into Airship: users, tags, lists, events and pushes."""

    name = "target-airship"
    config_jsonschema: ClassVar[dict[str, Any]] = SETTINGS
    capabilities: ClassVar[list[CapabilitiesEnum]] = [
        PluginCapabilities.ABOUT,
        PluginCapabilities.STREAM_MAPS,
        PluginCapabilities.FLATTENING,
        PluginCapabilities.BATCH,
        PluginCapabilities.ACTIVATE_VERSION,
        PluginCapabilities.STRUCTURED_LOGGING,
    ]

    def __init__(self, **arguments: Any) -> None:
        self.stop = Stop()
        super().__init__(message_reader=_WholeInput(self._sync), **arguments)
        self.settings = dict(self.config)
        """The config, with what the command line turns on."""

    @classmethod
    def append_builtin_config(cls, config_jsonschema: dict[str, Any]) -> None:
        """Only the built-in settings that have an effect here."""
        for name, rule in (STREAM_MAPS_CONFIG["properties"] | FLATTENING_CONFIG["properties"]).items():
            config_jsonschema["properties"].setdefault(name, rule)

    @classmethod
    def get_singer_command(cls) -> click.Command:
        command = super().get_singer_command()
        command.help = "Sync Singer records or plain JSON from standard input into Airship."
        command.params += [option for options in OPTIONS.values() for option in options]
        command.format_options = partial(format_options, command)  # type: ignore[method-assign]
        return command

    @classmethod
    def invoke(cls, *, about: bool = False, about_format: str | None = None, **options: Any) -> None:
        if about:
            cls.print_about(about_format)
            return
        given = options["config"]
        target = cls(config=given.config, parse_env_config=given.parse_env)
        target.settings |= {name: True for name in ("dry_run", "allow_first_run") if options[name]}
        if is_true(os.environ.get(_DRY_RUN, "")) and not target.settings["dry_run"]:
            raise Failure(f"{_DRY_RUN} is set, but the environment is read only with --config ENV. Add that.")
        if not operate(options, target.settings, target.stop):
            target._sync(options["file_input"])

    def _sync(self, file: IO[str] | None) -> Counter[str]:
        # Here, because SQLAlchemy is slow to import and --about has no use for it.
        from target_airship.commands.sync import SyncCommand

        if not (file := file or sys.stdin):
            raise Failure("Standard input is closed. Pipe rows into it, or name a file with --input.")
        return SyncCommand(self.settings, Maps.of(self.mapper), self.stop).execute(file)

    def _handle_termination(self, signum: int, frame: FrameType | None) -> None:
        """Replaces the SDK's private handler, which drops the batch in flight, prints STATE and exits 0."""
        self.stop.on_signal(signum)


class _WholeInput(SingerReader):
    """Has the SDK's `listen` hand over the whole input, where it would go line by line."""

    def __init__(self, sync: Callable[[IO[str] | None], Counter[str]]) -> None:
        super().__init__()
        self._sync = sync

    def process_lines(self, file_input: IO[str] | None, callbacks: Any) -> Counter[str]:
        return self._sync(file_input)
