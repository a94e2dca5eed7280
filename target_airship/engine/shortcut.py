"""Passing over the rows that have fired already, which is most of a full table on every run.

The diff would reach the same verdict, but only after each row had been converted and staged.
"""

from collections.abc import Iterable

from target_airship.engine.keys import Key
from target_airship.engine.leftovers import Waiting
from target_airship.input.objects import Record
from target_airship.ledger.account import Account, Memory
from target_airship.rows.errors import BadRow
from target_airship.syncs.base import Kind, Sync

Numbered = Iterable[tuple[int, Record]]


class Shortcut:
    def __init__(self, sync: Sync, account: Account, memory: Memory, waiting: Waiting) -> None:
        self._account = account
        self._signature: list[str] | None = None
        self._waiting = waiting
        # A mirror needs every row, to know which are absent.
        if sync.kind is Kind.ONCE and sync.mode == "upsert" and memory.family == "model":
            self._signature = memory.key

    def unfired(self, numbered: Numbered, key: Key) -> Numbered:
        if key.is_natural or key.signature != self._signature:
            return numbered
        numbered = list(numbered)
        try:
            keys = [key.of(seq, record, "") for seq, record in numbered]
        except BadRow:
            return numbered
        fired = self._waiting.not_among(self._account.settled_among(keys))
        return [pair for pair, each in zip(numbered, keys, strict=True) if each not in fired]
