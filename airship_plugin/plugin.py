"""The behaviour that both plugins add to the SDK's: checked settings and one-message failures."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click
from singer_sdk.exceptions import ConfigValidationError
from singer_sdk.plugin_base import PluginBase, _ConfigInput

from airship_client.errors import AirshipError
from airship_client.secrets import redact
from airship_plugin import config as settings
from airship_plugin.errors import Failure, SettingsError
from airship_plugin.stream_maps import check_rules

_INSIDE = ("properties", "additionalProperties")


class AirshipPlugin(PluginBase):
    """List it before the SDK's class among a plugin's bases."""

    package_name = "airship-singer"

    def __init__(
        self,
        *,
        config: dict[str, Any] | None = None,
        parse_env_config: bool = False,
        validate_config: bool = True,
        **others: Any,
    ) -> None:
        schema = self.settings_schema()
        given = dict(config or {})
        if parse_env_config:
            given |= settings.read_environment(schema, self.name.upper().replace("-", "_") + "_")
        given = settings.checked(schema, given) if validate_config else settings.tidied(schema, given)
        super().__init__(config=given, validate_config=validate_config, **others)

    @classmethod
    def settings_schema(cls) -> dict[str, Any]:
        """The plugin's own settings with the SDK's built-in ones."""
        cls.append_builtin_config(cls.config_jsonschema)
        # The SDK's rules for what is inside crash the validator on a wrong `__else__`.
        known = cls.config_jsonschema["properties"]
        known["stream_maps"] = {key: rule for key, rule in known["stream_maps"].items() if key not in _INSIDE}
        return cls.config_jsonschema

    def setup_mapper(self) -> None:
        check_rules(self.config.get("stream_maps", {}))
        try:
            super().setup_mapper()
        except Failure:
            raise
        except ConfigValidationError as error:
            raise SettingsError(f"{error}: {'; '.join(error.errors)}.") from None
        except Exception as error:  # An alias is the user's own code, and can raise anything.
            raise SettingsError(f"`stream_maps` is not valid: {error}") from None

    @classmethod
    def cb_config(cls, ctx: click.Context, param: click.Option, value: tuple[str, ...]) -> _ConfigInput:
        files = [settings.read_file(path) for path in value if path != "ENV"]
        merged = {name: setting for file in files for name, setting in file.items()}
        return _ConfigInput(config=merged, parse_env="ENV" in value)

    @classmethod
    def get_singer_command(cls) -> click.Command:
        for handler in logging.getLogger().handlers:
            handler.setFormatter(_Redacting(handler.formatter or logging.Formatter()))
        cls.logger.addFilter(_not_about_settings)
        command = super().get_singer_command()
        command.callback = cls._one_message()(cls.invoke)
        for option in command.params:  # `--config`, `--test` and `--discover` do their work in these.
            option.callback = option.callback and cls._one_message()(option.callback)
        return command

    @classmethod
    @contextmanager
    def _one_message(cls) -> Iterator[None]:
        try:
            yield
        except (Failure, AirshipError) as failure:
            cls.logger.error("%s", failure)
            raise click.exceptions.Exit(1) from None


class _Redacting(logging.Formatter):
    """Masks secrets in the finished line, tracebacks and other libraries' debug output included."""

    def __init__(self, inner: logging.Formatter) -> None:
        super().__init__()
        self._inner = inner

    def format(self, record: logging.LogRecord) -> str:
        return redact(self._inner.format(record))


def _not_about_settings(record: logging.LogRecord) -> bool:
    """The SDK says that it skips the environment, which we have read for it, and that `--discover` lacks
    settings, which it does not need."""
    return not str(record.msg).startswith(("Skipping parse of env var", "Config validation failed"))
