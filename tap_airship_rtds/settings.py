"""The tap's settings. `--about` and the manual come from this declaration."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from math import inf
from typing import Any

from airship_plugin.errors import SettingsError
from airship_plugin.settings import PROJECT_SETTINGS, Schema, closed, secret, setting, token
from tap_airship_rtds.rest import TABLES
from tap_airship_rtds.rest.periods import FIRST_RUN_DAYS
from tap_airship_rtds.rest.table import moment

DEFAULT_EVENT_TYPES = (
    "SEND",
    "PUSH_BODY",
    "OPEN",
    "CLOSE",
    "CONTROL",
    "RICH_DELIVERY",
    "RICH_READ",
    "RICH_DELETE",
    "IN_APP_MESSAGE_DISPLAY",
    "IN_APP_MESSAGE_RESOLUTION",
    "IN_APP_MESSAGE_EXPIRATION",
    "WEB_CLICK",
    "WEB_SESSION",
    "CUSTOM",
    "SEND_REJECTED",
    "SEND_ABORTED",
    "SHORT_LINK_CLICK",
    "RICH_CONTROL",
    "IN_APP_MESSAGE_CONTROL",
    "FIRST_OPEN",
    "FIRST_OPT_IN",
    "UNINSTALL",
    "SUBSCRIPTION",
    "SUBSCRIPTION_LIST",
)
_DEFAULT_MAX_EVENTS = 1_000_000
_DEFAULT_MAX_SECONDS = 300
_FIRST_REPORTS = datetime(2000, 1, 1, tzinfo=UTC)  # A mistyped year would cost thousands of requests.

_NAME = {"type": "string", "minLength": 1}
_OBJECT = {"type": "object", "minProperties": 1}
_DEVICE_TYPE = {"type": "string", "enum": ["ios", "android", "amazon", "web", "email", "sms", "open"]}


def _list_of(items: Schema) -> Schema:
    return {"type": "array", "items": items}


_FILTER = closed(
    {
        "types": _list_of(_NAME),
        "device_types": _list_of(_DEVICE_TYPE),
        "devices": _list_of(_OBJECT),
        "users": _list_of(_OBJECT),
        # Airship's specification has one object here, and its own client sends a list of them.
        "notifications": {"type": ["object", "array"], "minProperties": 1},
        "latency": {"type": "integer", "minimum": 0},
        "predicates": _list_of(_OBJECT),
    }
)

# The SDK's own schema for this lets through much that it then crashes on.
_BATCH_CONFIG = closed(
    {
        "encoding": closed(
            {
                "format": setting("string", "Events vary too much in shape for Parquet.", enum=["jsonl"]),
                "compression": setting("string", "How each file is compressed.", enum=["gzip", "none"]),
            },
            "format",
        ),
        "storage": closed(
            {
                "root": setting("string", "The folder or URL that takes the files.", minLength=1),
                "prefix": setting("string", "The start of each file's name."),
                "params": setting("object", "Options for the storage's fsspec driver."),
            },
            "root",
        ),
        "batch_size": setting("integer", "The most records in one file.", minimum=1),
    },
    "encoding",
    "storage",
) | {"description": "Write JSON Lines files and BATCH messages in place of RECORD messages."}

# `event_types` and the caps declare no default, because it matters whether the user gave them.
SETTINGS = closed(
    {
        **PROJECT_SETTINGS,
        "access_token": token("A Real-Time Data Streaming token. Enables the stream `events`."),
        "master_secret": token(
            "The project's master secret. Enables the stream `compliance_events`, and serves `rest_streams`."
        ),
        "client_id": setting(
            "string",
            "An OAuth client's ID, for `rest_streams`. Give `client_secret` or `private_key` with it.",
        ),
        "client_secret": token("The secret of that OAuth client."),
        "private_key": secret("The private key of that OAuth client, as PEM text."),
        "rest_streams": setting(
            "array",
            "The streams to read from the REST API, such as `messages` and `named_users`. By default, none.",
            items={"type": "string", "enum": list(TABLES)},
        ),
        "start_date": setting(
            "string",
            "The first day of `messages` and `daily_totals`, such as 2025-01-31. "
            f"By default, {FIRST_RUN_DAYS} days before their first run.",
        ),
        "start_position": setting(
            "string",
            "Where to begin when there is no saved offset.",
            enum=["earliest", "latest"],
            default="earliest",
        ),
        "event_types": setting(
            "array",
            "The event types to read, or `all` for every type. "
            f"By default, the {len(DEFAULT_EVENT_TYPES)} types about messages and consent.",
            items=_NAME,
            minItems=1,
        ),
        "filters": setting(
            "array",
            "Airship's own filter objects. An event is read if it passes any of them. "
            "`event_types` applies to each that names no `types`.",
            items=_FILTER,
        ),
        "partition_count": setting("integer", "Split the stream into this many disjoint parts.", minimum=1),
        "partition_index": setting("integer", "The part that this job reads, counted from 0.", minimum=0),
        "sample_percent": setting(
            "number",
            "Read a random sample of this size. Not with partitions.",
            exclusiveMinimum=0,
            maximum=100,
        ),
        "max_events_per_run": setting(
            "integer",
            "End a stream's run after this many events; 0 for no cap. "
            f"By default {_DEFAULT_MAX_EVENTS:,}, or 0 with `follow`.",
            minimum=0,
        ),
        "max_poll_seconds": setting(
            "number",
            "End the run after this many seconds; 0 for no cap. "
            f"By default {_DEFAULT_MAX_SECONDS}, or 0 with `follow`.",
            minimum=0,
        ),
        "follow": setting("boolean", "Keep reading until signalled.", default=False),
        "omit_nulls": setting(
            "boolean", "Leave null columns out of records, which makes loading faster.", default=False
        ),
        "batch_config": _BATCH_CONFIG,
    },
    "app_key",
)


@dataclass(frozen=True)
class Limits:
    events: float
    seconds: float
    follow: bool
    is_test: bool = False

    @classmethod
    def of(cls, config: Mapping[str, Any]) -> "Limits":
        follow = config["follow"]
        events = config.get("max_events_per_run", 0 if follow else _DEFAULT_MAX_EVENTS)
        seconds = config.get("max_poll_seconds", 0 if follow else _DEFAULT_MAX_SECONDS)
        return cls(events or inf, seconds or inf, follow)


def check_together(config: Mapping[str, Any]) -> None:
    """The mistakes that lie between settings, where a schema's message would not help."""
    count, index = config.get("partition_count"), config.get("partition_index")
    types = {name.strip().lower() for name in config.get("event_types", ())}
    _check_credentials(config)
    _check_start_date(config)
    if (count is None) != (index is None):
        raise SettingsError("Give `partition_count` and `partition_index` together.")
    if count is not None and index >= count:
        raise SettingsError(f"`partition_index` counts from 0, so must be at most {count - 1}.")
    if count is not None and "sample_percent" in config:
        raise SettingsError(
            "Airship cannot sample a partition. Remove `sample_percent` or `partition_count`."
        )
    if "all" in types and len(types) > 1:
        raise SettingsError("`event_types` must be `all` alone, or a list of types without it.")
    for name, value in config.items():
        _refuse_broken_text(name, value)
    _refuse_empty_lists(config.get("filters") or None, "filters")


def _check_credentials(config: Mapping[str, Any]) -> None:
    oauth = [name for name in ("client_id", "client_secret", "private_key") if name in config]
    if oauth and (oauth[0] != "client_id" or len(oauth) != 2):
        raise SettingsError("Give `client_id` with either `client_secret` or `private_key`.")
    if (
        "access_token" not in config
        and "master_secret" not in config
        and not (oauth and config.get("rest_streams"))
    ):
        raise SettingsError(
            "Give `access_token` to read `events`, `master_secret` to read `compliance_events`, or both. "
            "An OAuth client reads only the streams listed in `rest_streams`."
        )


def _check_start_date(config: Mapping[str, Any]) -> None:
    if "start_date" not in config:
        return
    if "rest_streams" not in config:
        raise SettingsError("`start_date` is only for `rest_streams`. Events begin at `start_position`.")
    try:
        is_sensible = _FIRST_REPORTS <= moment(config["start_date"]) <= datetime.now(UTC)
    except (ValueError, OverflowError):
        is_sensible = False
    if not is_sensible:
        raise SettingsError(
            f"`start_date` must be a day from {_FIRST_REPORTS.year} to today, such as 2025-01-31."
        )


def _refuse_broken_text(name: str, value: object) -> None:
    """JSON can spell half a surrogate pair, which no request or Singer message can carry."""
    try:
        json.dumps(value, ensure_ascii=False, default=str).encode()
    except UnicodeEncodeError:
        raise SettingsError(
            f"`{name}` holds text that is not valid Unicode, such as half an emoji. Correct it."
        ) from None


def _refuse_empty_lists(value: object, place: str) -> None:
    """Airship answers 400 to one at any depth."""
    match value:
        case []:
            raise SettingsError(f"`{place}` must not be empty. To set no such condition, leave it out.")
        case list():
            for index, item in enumerate(value):
                _refuse_empty_lists(item, f"{place}[{index}]")
        case dict():
            for name, item in value.items():
                _refuse_empty_lists(item, f"{place}.{name}")
