"""Lines that were dropped for their size. Each may be a lost event, so it fails one run."""

from tap_airship_rtds import lines
from tap_airship_rtds.position import LongLines, Position


class LongLineLosses:
    """A dropped line's own offset is unknown. Until the position moves past it, the next connection or the next run
    will meet it again, so only then does it count as lost."""

    def __init__(self, position: Position) -> None:
        self._position = position
        self._ahead = 0

    def reconnected(self) -> None:
        self._ahead = 0

    def dropped(self) -> None:
        self._ahead += 1

    def moving_on(self) -> None:
        """Call this before the position takes the offset of a later line."""
        if self._ahead:
            position = self._position
            earlier = position.unreported_long_lines or LongLines(0, after=position.offset)
            position.unreported_long_lines = LongLines(earlier.count + self._ahead, earlier.after)
            self._ahead = 0

    def report(self) -> str | None:
        """Call this before the last STATE, which then no longer holds the loss."""
        lost, self._position.unreported_long_lines = self._position.unreported_long_lines, None
        if lost is None:
            return None
        place = f"after offset {lost.after}" if lost.after else "at the start of the stream"
        return (
            f"Events may be lost: dropped {lost.count:,} line{'s' * (lost.count > 1)} of more than "
            f"{lines.LONGEST_LINE // 2**20} MiB, the first {place}. This run read on and saved its position. "
            "Airship's own events are smaller, so check `api_url` and any proxy."
        )
