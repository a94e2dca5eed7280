"""From checked settings to a client and syncs, refusing what cannot work before any request is made."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from airship_client.client import Client
from airship_client.credentials import BearerToken, Credentials, MasterSecret, OAuth
from airship_client.hosts import Hosts
from airship_client.pace import Pace
from airship_client.transport import Exchange, Transport
from airship_plugin.config import checked, tidied
from airship_plugin.errors import SettingsError, did_you_mean, listed
from target_airship.input import maps
from target_airship.input.layout import Layout
from target_airship.input.router import UNNAMED
from target_airship.ledger.database import Database
from target_airship.ledger.opening import Location
from target_airship.rows import values
from target_airship.rows.binding import named_pairs
from target_airship.rows.identifiers import digest
from target_airship.settings import SYNC_SETTINGS, sync_schema
from target_airship.syncs import TYPES
from target_airship.syncs.base import Content, Strategy, Sync
from target_airship.syncs.notes import Notes

Config = Mapping[str, Any]

_CREDENTIALS = {
    "master_secret": "`master_secret`",
    "access_token": "`access_token`",
    "client_id": "OAuth (`client_id`)",
}


def connect(config: Config, stop: threading.Event, observer: Callable[[Exchange], None] | None) -> Client:
    hosts = Hosts.of(config["region"], config.get("api_url"))
    return Client(
        config["app_key"],
        hosts,
        _credentials(config, hosts),
        transport=Transport(
            connections=config["concurrency"], timeout=config["request_timeout_seconds"], observer=observer
        ),
        pace=Pace(config.get("max_requests_per_second"), stop),
        max_retries=config["max_retries"],
    )


def locate(config: Config, stop: threading.Event) -> Location:
    return Location(config.get("ledger_url"), _upgrade, stop)


def _upgrade(db: Database) -> None:
    from target_airship.upgrading.ledger import upgrade  # Needed once in a ledger's life.

    upgrade(db)


def _credentials(config: Config, hosts: Hosts) -> Credentials:
    given = [name for name in (*_CREDENTIALS, "client_secret", "private_key") if config.get(name)]
    match given:
        case ["master_secret"]:
            return MasterSecret(config["app_key"], config["master_secret"])
        case ["access_token"]:
            return BearerToken(config["access_token"])
        case ["client_id", proof] if proof not in _CREDENTIALS:
            return OAuth(hosts, config["app_key"], config["client_id"], **{proof: config[proof]})
    raise SettingsError(
        "Give one kind of credentials: `master_secret`, or `access_token`, or `client_id` with either "
        f"`client_secret` or `private_key`. Found {listed(given)}."
    )


def configured_syncs(config: Config, credentials: Credentials) -> list[Sync]:
    syncs = [
        _sync(given, f"syncs[{index}]", config, credentials) for index, given in enumerate(config["syncs"])
    ]
    if twice := _repeated(sync.settings["name"] for sync in syncs if "name" in sync.settings):
        raise SettingsError(f"More than one sync is named {listed(twice)}. Give each its own `name`.")
    former = [sync.settings["renamed_from"] for sync in syncs if "renamed_from" in sync.settings]
    if twice := _repeated([*former, *(sync.settings["name"] for sync in syncs if "name" in sync.settings)]):
        raise SettingsError(
            f"`renamed_from` names {listed(twice)}, which another sync here has or takes over as well."
        )
    if twice := _repeated(sync.replaces for sync in syncs if sync.replaces):
        raise SettingsError(
            f"More than one sync would replace the list {listed(twice)}, and only the last would count. "
            "Give each its own `list`."
        )
    streams = dict.fromkeys(sync.settings.get("stream", UNNAMED) for sync in syncs)
    maps.require_readers(config.get("stream_maps") or {}, streams)
    return syncs


def _repeated(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


def _sync(given: dict[str, Any], place: str, config: Config, credentials: Credentials) -> Sync:
    kind = _type_of(given, place)
    settings = checked(sync_schema(kind), {**given, "type": kind.type}, place)
    settings = values.decode(values.encode(settings))  # Its numbers become exact, as those in records are.
    settings["resync"] |= config["resync"]
    has_own_name = "name" in settings
    if "stream" in settings:
        settings.setdefault("name", settings["stream"])
    with _placed(place):
        _check_mode(kind, settings)
        _check_fields(kind, settings)
        _check_attributes(settings)
        _check_access(kind, credentials)
        sync = kind(settings, _mapped(config, settings.get("stream", UNNAMED)), has_own_name)
        if "name" not in settings and (need := _need_of_history(sync)):
            raise SettingsError(f"the sync needs a `name`, under which the ledger will remember {need}.")
        sync.reader(sync.bind(Layout()), Notes())  # A trial, for the faults that need no columns to show.
    return sync


def _mapped(config: Config, stream: str) -> dict[str, str]:
    shared = values.to_json(config.get("stream_map_config"))
    return {
        column: digest(expression + shared * ("config" in expression))[:8]
        for column, expression in maps.expressions(config.get("stream_maps") or {}, stream).items()
    }


@contextmanager
def _placed(place: str) -> Iterator[None]:
    try:
        yield
    except SettingsError as error:
        raise SettingsError(f"In `{place}`: {error}") from None


def _type_of(given: dict[str, Any], place: str) -> type[Sync]:
    name = tidied(SYNC_SETTINGS["type"], given.get("type") or given.get("stream"))
    if isinstance(name, str) and name in TYPES:
        return TYPES[name]
    problem = "is not a sync type" if given.get("type") else "is missing"
    raise SettingsError(
        f"`{place}.type` {problem}.{did_you_mean(str(name), TYPES)} The types are {listed(TYPES)}."
    )


def _check_mode(kind: type[Sync], settings: Config) -> None:
    if "mode" not in settings:
        raise SettingsError(
            f"`mode` must be given for `{kind.type}`: `mirror` to remove what leaves the model, `upsert` to add, "
            "`remove` to take away, or `stream`."
        )


def _check_fields(kind: type[Sync], settings: Config) -> None:
    columns, constants, fields = (
        settings.get("columns", {}),
        settings.get("values", {}),
        [*kind.identifiers, *kind.fields_in(settings["mode"])],
    )
    for setting, names in (("columns", columns), ("values", constants)):
        for name in (name for name in names if name not in fields):
            fix = did_you_mean(name, fields) or f" Its fields are {listed(fields)}."
            raise SettingsError(f"`{setting}.{name}` is not a field of `{kind.type}`.{fix}")
    for name in constants:
        if name in kind.identifiers:
            raise SettingsError(
                f"`values.{name}`: an identifier cannot be a constant. Name its column in `columns`."
            )
        if columns.get(name):
            raise SettingsError(f"`{name}` is in both `columns` and `values`. Keep one.")


def _check_attributes(settings: Config) -> None:
    if (given := settings.get("attributes") or {}) == settings.get("tag_groups") == "all":
        raise SettingsError("only one of `attributes` and `tag_groups` can be `all`.")
    for name in settings.get("attribute_types", {}) if given != "all" else ():
        if name not in (mapped := named_pairs(given)):
            raise SettingsError(
                f"`attribute_types.{name}` is not in `attributes`.{did_you_mean(name, mapped)}"
            )


def _check_access(kind: type[Sync], credentials: Credentials) -> None:
    if credentials.setting not in kind.access.credentials:
        allowed = " or ".join(_CREDENTIALS[name] for name in kind.access.credentials)
        raise SettingsError(
            f"Airship does not take {_CREDENTIALS[credentials.setting]} for `{kind.type}`. Use {allowed}."
        )


def _need_of_history(sync: Sync) -> str | None:
    if sync.mode == "mirror":
        return "what the mirror holds"
    if sync.strategy is Strategy.FIRE_ONCE or (
        sync.strategy is Strategy.FIRE_STREAM and "key" in sync.settings
    ):
        return "which rows have fired"
    if sync.content is Content.SUBSCRIPTIONS and sync.strategy is Strategy.UPSERT:
        return "whom it has subscribed, so as not to undo their unsubscribing"
    if "renamed_from" in sync.settings:
        return "the history that it takes over"
    removes_deleted_rows = sync.takes_removals and sync.content is not Content.ADDRESSES
    if sync.content is Content.UNINSTALLS or (removes_deleted_rows and "deleted_column" in sync.settings):
        return "what there is to remove"
    return None
