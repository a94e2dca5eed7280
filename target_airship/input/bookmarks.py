"""What the tap's latest STATE says of each stream."""

from collections.abc import Container
from typing import Any

from target_airship.input.objects import Record


class Bookmarks:
    def __init__(self) -> None:
        self._by_id: Record = {}
        self._syncing: object = None
        self._ids: dict[str, str] = {}

    def update(self, state: Any) -> None:
        if isinstance(state, dict) and isinstance(bookmarks := state.get("bookmarks"), dict):
            self._by_id, self._syncing = bookmarks, state.get("currently_syncing")

    def begin(self, stream: str, streams: Container[str]) -> None:
        """Call as the stream's rows begin: some taps keep its bookmark under an ID that is not its name."""
        if stream not in self._by_id and isinstance(self._syncing, str) and self._syncing not in streams:
            self._ids[stream] = self._syncing

    def end(self, stream: str, streams: Container[str]) -> None:
        """A tap that reads a log names no stream as current, so find the ID by its form: `<database>-<stream>`."""
        for each in self._by_id:
            if each.endswith(f"-{stream}") and each not in streams:
                self._ids.setdefault(stream, each)

    def of(self, stream: str) -> set[str] | None:
        """The keys that have a value; None if it has no bookmark."""
        bookmark = self._by_id.get(stream, self._by_id.get(self._ids.get(stream, stream)))
        if not isinstance(bookmark, dict):
            return None
        return {key for key, value in bookmark.items() if value is not None}
