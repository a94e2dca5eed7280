"""Rule 3: a history belongs to one sync. What a sync's identity is, and what follows when part of it changes."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

import msgspec

from target_airship.input.maps import FILTER
from target_airship.rows.identifiers import comparable, digest
from target_airship.rows.values import to_json
from target_airship.settings import sync_schema
from target_airship.syncs.base import Sync
from target_airship.syncs.declaring import Scope

Identity = dict[str, str]
"""By the name of a setting, its value or a digest of it."""

READING = "reading"
"""Stands for a part that changes when an upgrade has made the sync read its rows differently."""

_READABLE = ("mode", "key", "api_url", "stream", "deleted_column", "list", "on_remove")
_LIST_SYNTAX = str.maketrans("[]", "()", "'")
_NO_CHANGE_OF_SETTINGS = ("name", "renamed_from", "resync")


@dataclass(frozen=True)
class Response:
    """What a strategy does when a part of its identity has changed."""

    asks: bool = False
    """It trips a guard first."""
    forgets: bool = False
    """Its lines are dropped."""
    records: bool = False
    """It takes down a whole model before it fires again."""
    effect: str = ""
    """What follows, in words, where those for the above would mislead."""


@dataclass(frozen=True)
class Transition:
    changes: tuple[str, ...] = ()
    """What has changed and matters, in words."""
    response: Response = Response()
    may_be_another_job: bool = False
    is_first_run_flag_enough: bool = True
    forgets_for: tuple[str, ...] = ()
    """The parts whose change makes it forget."""


def identity_of(sync: Sync, *, kind_of_mode: str, key: list[str] | None, api_url: str) -> Identity:
    """Every part that counts for any sync, since a sync can gain or lose its name. `key` is None if not known."""
    parts = {name: _spelt(sync.settings.get(name)) for name in scopes(sync)}
    parts |= {"mode": kind_of_mode, "where": _selection(sync), "api_url": api_url, "key": str(key)}
    return {
        name: part for name, part in parts.items() if name != "type" and (name != "key" or key is not None)
    }


def scopes(sync: Sync) -> dict[str, list[str]]:
    declared = {name: rule["identity"] for name, rule in sync_schema(type(sync))["properties"].items()}
    return {name: found for name, found in declared.items() if found} | {"api_url": [Scope.EVERY_SYNC]}


def compare(
    before: Identity,
    now: Identity,
    scopes: Mapping[str, list[str]],
    respond: Callable[[str], Response],
    *,
    counted: Collection[Scope],
    may_be_shared: bool,
) -> Transition:
    """A part that either side lacks is adopted. `may_be_shared` is for an unnamed sync that has a history."""
    transition = Transition()
    for name in (name for name in now if before.get(name, now[name]) != now[name]):
        counts = scopes.get(name, [Scope.EVERY_SYNC])
        response = respond(name) if any(scope in counted for scope in counts) else Response()
        is_shared = may_be_shared and Scope.UNNAMED in counts
        if response != Response() or is_shared:
            transition = _joined(
                transition, name, _in_words(name, before[name], now[name]), response, is_shared
            )
    return transition


def reverses_rows(before: Identity, now: Identity) -> bool:
    """Whether a row that asked for something now asks for its removal, or the other way round."""
    kinds = {before.get("mode", now["mode"]), now["mode"]}
    return len(kinds) > 1 and "remove" in kinds


def settings_digest(sync: Sync, api_url: str) -> str:
    """Of all that a run's requests depend on. Defaults are left out, so that a new setting changes nothing."""
    rules = sync_schema(type(sync))["properties"]
    given = {name: value for name, value in sync.settings.items() if value != rules[name].get("default")}
    settings = {name: value for name, value in given.items() if name not in _NO_CHANGE_OF_SETTINGS}
    return digest(to_json(msgspec.to_builtins([settings, dict(sync.mapped), api_url], order="sorted")))


def _joined(so_far: Transition, name: str, words: str, new: Response, is_shared: bool) -> Transition:
    old, asks = so_far.response, new.asks or is_shared
    # --allow-first-run passes a new mode, key or `where`. But a second job is started with that flag too, so it
    # does not pass a change that could be another job's, unless passing it would only record rows.
    is_covered = not asks or (name in ("mode", "key", "where") and (new.records or not is_shared))
    return Transition(
        (*so_far.changes, words),
        Response(
            old.asks or asks, old.forgets or new.forgets, old.records or new.records, old.effect or new.effect
        ),
        so_far.may_be_another_job or is_shared,
        so_far.is_first_run_flag_enough and is_covered,
        so_far.forgets_for + (name,) * new.forgets,
    )


def _in_words(name: str, before: str, now: str) -> str:
    if name == READING:
        return "rows are read differently since the upgrade"
    what = {"key": "key", "mode": "kind of mode", "where": "`where` or its stream map's filter"}.get(
        name, f"`{name}`"
    )
    before, now = (text.translate(_LIST_SYNTAX) if name == "key" else text for text in (before, now))
    return f"{what} has changed" + f" from {before or 'none'} to {now or 'none'}" * (name in _READABLE)


def _spelt(value: Any) -> str:
    if isinstance(value, str) or not value:
        return value or ""
    return digest(to_json(msgspec.to_builtins(value, order="sorted")))


def _selection(sync: Sync) -> str:
    """A digest of `where`, with the stream maps that filter rows or compute its columns."""
    wanted = {
        column.lower(): sorted(map(comparable, given if isinstance(given, list) else [given]))
        for column, given in sync.settings.get("where", {}).items()
    }
    mapped = [(name, [sync.mapped[name]]) for name in (FILTER, *wanted) if name in sync.mapped]
    return digest(to_json(parts)) if (parts := sorted([*wanted.items(), *mapped])) else ""
