"""Dropping events that Airship sends twice."""

from tap_airship_rtds.rows import Row

REMEMBERED = 200_000


class RecentIds:
    """Remembers at least the last `REMEMBERED` IDs and about twice that at most, in two generations."""

    def __init__(self) -> None:
        self._newer: set[str] = set()
        self._older: set[str] = set()

    def unseen(self, rows: list[Row]) -> list[Row]:
        if len(self._newer) >= REMEMBERED:
            self._older, self._newer = self._newer, set()
        newer, older, fresh = self._newer, self._older, []
        for row in rows:
            if row.id not in newer and row.id not in older:
                newer.add(row.id)
                fresh.append(row)
        return fresh
