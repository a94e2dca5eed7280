"""Declaring a setting with whether it is part of a sync's identity: what makes a history that sync's own."""

from collections.abc import Mapping
from enum import StrEnum

from airship_plugin.settings import Schema


class Scope(StrEnum):
    """The syncs for which a setting is part of the identity."""

    EVERY_SYNC = "every sync"
    FIRING = "events and messages"
    REMOVING = "`remove` mode"
    UNNAMED = "a sync with no name of its own"


def identifying(rule: Schema, *scopes: Scope) -> Schema:
    return {**rule, "identity": [scope.value for scope in scopes]}


def not_identifying(rules: Mapping[str, Schema]) -> dict[str, Schema]:
    return {name: identifying(rule) for name, rule in rules.items()}
