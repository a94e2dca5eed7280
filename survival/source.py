"""A warehouse table that keeps changing, and the tap that reads it."""

import json
from collections.abc import Callable, Mapping
from random import Random
from typing import Any

Model = dict[int, int]
"""A value for each row's ID."""

Spelling = Callable[[int, int], dict[str, Any]]
"""A record's cells, from the row's ID and its value."""

VALUES = 3
FIRST_ROWS = 24

_RECORDS_BETWEEN_STATES = 5


def is_bad(row: int) -> bool:
    """Whether the row holds something that cannot be sent, whatever its value."""
    return row % 17 == 7


class Source:
    def __init__(self, dice: Random, *, updates: bool, deletes: bool) -> None:
        self._dice = dice
        self._updates = updates
        self._deletes = deletes
        self._next_row = 0
        self._before: Model = {}
        self.model: Model = {}
        self.log: list[tuple[int, int | None]] = []
        """Every change, as a database's replication log has it. None is a deletion."""
        self.bookmark = 0
        self._become(self._new_rows(FIRST_ROWS))

    def change(self) -> None:
        model = dict(self.model)
        for row in self._dice.sample(sorted(model), len(model) // 2):
            if self._deletes and self._dice.random() < 0.5:
                del model[row]
            elif self._updates:
                model[row] = self._dice.randrange(VALUES)
        self._become(model | self._new_rows(self._dice.randint(4, 12)))

    def change_back(self) -> None:
        before = self._before or self.model
        self._become(before if self._deletes else self.model | before)

    def extract(self, streams: Mapping[str, Spelling], *, whole: bool) -> bytes:
        """Singer messages: the whole model, or the changes since the bookmark, in each of the streams."""
        changes = sorted(self.model.items()) if whole else self.log[self.bookmark :]
        messages = [_schema(stream, spell, whole=whole) for stream, spell in streams.items()]
        for done, (row, value) in enumerate(changes, 1):
            for stream, spell in streams.items():
                cells = {"_sdc_deleted_at": "2024-01-01T00:00:00Z"} if value is None else spell(row, value)
                record = {"id": row, "_row_count": len(changes), **cells}
                messages.append({"type": "RECORD", "stream": stream, "record": record})
            if not whole and done % _RECORDS_BETWEEN_STATES == 0:
                messages.append({"type": "STATE", "value": {"position": self.bookmark + done}})
        messages.append({"type": "STATE", "value": {"position": len(self.log)}})
        return "".join(json.dumps(message) + "\n" for message in messages).encode()

    def resume_from(self, printed: bytes) -> None:
        """Only a whole line that the target printed moves the bookmark."""
        for line in printed.split(b"\n")[:-1]:
            self.bookmark = json.loads(line)["position"]

    def _new_rows(self, count: int) -> Model:
        self._next_row += count
        return {row: self._dice.randrange(VALUES) for row in range(self._next_row - count, self._next_row)}

    def _become(self, model: Model) -> None:
        rows = sorted(model.keys() | self.model.keys())
        self.log += [(row, model.get(row)) for row in rows if model.get(row) != self.model.get(row)]
        self._before, self.model = self.model, model


def _schema(stream: str, spell: Spelling, *, whole: bool) -> dict[str, Any]:
    columns = {name: {} for name in ("id", "_row_count", "_sdc_deleted_at", *spell(0, 0))}
    keys = {"key_properties": ["id"], "bookmark_properties": [] if whole else ["position"]}
    return {"type": "SCHEMA", "stream": stream, "schema": {"properties": columns}, **keys}
