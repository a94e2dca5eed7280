"""What earlier runs left unsent, and whether it is still wanted.

Such a run held STATE back, so a tap brings its rows again, and they replace what waits. This is about the
rows that do not come again.
"""

import msgspec

from target_airship.ledger.account import Account, Memory
from target_airship.rows.identifiers import digest
from target_airship.rows.values import to_json
from target_airship.syncs.base import Sync

_WHO_AND_WHAT = ("columns", "values", "identifier", "where", "deleted_column")
_ONLY_ABOUT_RUNNING = (
    "mode",
    "initial",
    "in_doubt",
    "trust_end_of_input",
    "max_removed_percent",
    "max_pushes_per_run",
)
_MOST_KEYS = 100_000


class Waiting:
    """The keys whose unsent requests a later record could cancel. If too many to hold, any key may be one."""

    def __init__(self, account: Account, sync: Sync) -> None:
        # Another row about a user is no reason to leave them subscribed, but is to spare them an uninstall.
        cancels = sync.uninstalls if sync.mode == "remove" else sync.mode in ("upsert", "update")
        keys = account.waiting_keys(_MOST_KEYS) if cancels else []
        self._keys, self._are_all = set(keys), len(keys) < _MOST_KEYS

    def __bool__(self) -> bool:
        return bool(self._keys)

    def __contains__(self, key: object) -> bool:
        return key in self._keys or not self._are_all

    def not_among(self, keys: set[str]) -> set[str]:
        return keys - self._keys if self._are_all else set()


def purpose(sync: Sync) -> str:
    """A digest of the settings that decide whom a request is for and what it does, or all that a message says."""
    names = sync.settings.keys() - _ONLY_ABOUT_RUNNING if sync.is_message else _WHO_AND_WHAT
    deciding = {  # Defaults are left out, so that a release with a new setting changes nothing.
        name: given
        for name in names
        if (given := sync.settings.get(name)) and given != sync.options.get(name, {}).get("default")
    }
    return digest(to_json(msgspec.to_builtins([deciding, sync.mapped], order="sorted")))


def are_outdated(sync: Sync, memory: Memory) -> bool:
    return purpose(sync) != memory.purpose
